// avsc declares no types for its low-level reader.

declare module "avsc/lib/utils.js" {
  import type { Buffer } from "node:buffer";

  class Tap {
    constructor(buf: Buffer, pos: number);
    readonly buf: Buffer;
    pos: number;
    /** Whether no read has gone past the end. */
    isValid(): boolean;
    readLong(): number;
    unpackLongBytes(): Buffer;
    readFloat(): number;
    readDouble(): number;
    readString(): string;
  }

  const utils: { Tap: typeof Tap };
  export default utils;
}
