// avsc's low-level reader, with checks that keep time and memory proportional to the length of untrusted bytes.
/// <reference path="./tap.d.ts" preserve="true" />

import type { Buffer } from "node:buffer";
import utils from "avsc/lib/utils.js";
import { fail, truncated } from "../errors.js";
import { checkedText, int32 } from "../text.js";

/** A record without fields takes no bytes, so the length alone does not bound a list of them. */
const WEIGHTLESS_ITEMS = 1 << 16;
const WEIGHTLESS_VALUES = 1 << 17;
const VALUES_PER_BYTE = 64;

export class Input extends utils.Tap {
  /** How many more list items and map entries the bytes may claim to hold. */
  items: number;
  /** The same for fields. */
  values: number;

  constructor(bytes: Buffer, start: number) {
    super(bytes, start);
    this.items = bytes.length - start + WEIGHTLESS_ITEMS;
    this.values = (bytes.length - start) * VALUES_PER_BYTE + WEIGHTLESS_VALUES;
  }

  spend(values: number): void {
    this.values -= values;
    if (this.values < 0) fail("more values than the bytes can hold");
  }

  whole<T>(value: T): T {
    return this.isValid() ? value : truncated();
  }

  boolean(): boolean {
    const byte = this.buf[this.pos++] ?? truncated();
    return byte > 1 ? fail("a boolean is neither 0 nor 1") : byte === 1;
  }

  /** A `number` where `readLong` is exact. */
  long(): number | bigint {
    const start = this.pos;
    const value = this.readLong();
    if (!this.isValid()) truncated();
    if (this.pos - start >= 10 && (this.buf[start + 9] ?? 0) > 1) fail("a long has more than 64 bits");
    if (Math.abs(value) < 2 ** 52) return value;
    this.pos = start;
    return this.unpackLongBytes().readBigInt64LE();
  }

  int(): number {
    return int32(Number(this.long()));
  }

  /** Moves past `size` bytes, or as many as the length before them says, and returns their start. */
  pass(size = Number(this.long())): number {
    if (size < 0) fail("a length is negative");
    if (size > this.buf.length - this.pos) truncated();
    this.pos += size;
    return this.pos - size;
  }

  bytes(size?: number): Buffer {
    return this.buf.subarray(this.pass(size), this.pos);
  }

  string(): string {
    const place = this.pos;
    const start = this.pass();
    this.pos = place;
    return checkedText(this.readString(), this.buf, start, this.pos);
  }

  /** The symbol or branch that follows. The writer's schema has all that it writes, so another index is damage. */
  choice<T>(choices: readonly T[]): T {
    return choices[Number(this.long())] ?? fail("the writer's schema has no symbol or branch of this index");
  }

  /** The number of items in the next block of a list or map. Zero ends it. */
  block(): number {
    const count = Number(this.long());
    // A negative count is followed by the block's size, for readers that skip it.
    if (count < 0) this.pos = this.pass();
    this.items -= Math.abs(count);
    return this.items < 0 ? fail("more items than the bytes can hold") : Math.abs(count);
  }
}
