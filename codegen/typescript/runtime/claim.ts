// A value that travels outside its event. The event carries its hash and size, and no other bytes are decoded for it.

import { createHash } from "node:crypto";
import { DecodeError } from "./errors.js";
import type { Encoding } from "./framing.js";
import { type Lookup, Revisions } from "./revisions.js";
import { asBuffer } from "./text.js";
import { int64, record, string, type Type } from "./types.js";

/** Stands in an event for a body that is stored elsewhere. The body's one field, `value`, has the declared type. */
export class ClaimCheck<Body> {
  /** Names the contract and the body, not a location. */
  readonly uri: string;
  /** The hash of the body, in lower-case hexadecimal. */
  readonly sha256: string;
  /** The length of the body in bytes. */
  readonly size: bigint;
  readonly #revisions: Revisions<Body>;

  constructor(uri: string, sha256: string, size: bigint, revisions: Revisions<Body>) {
    this.uri = uri;
    this.sha256 = sha256;
    this.size = size;
    this.#revisions = revisions;
  }

  /** Decodes the stored bytes, if their size and hash are this check's. They may be of any locked revision. */
  decode(stored: Uint8Array): Body {
    const bytes = asBuffer(stored);
    if (BigInt(bytes.length) !== this.size || createHash("sha256").update(bytes).digest("hex") !== this.sha256) {
      throw new DecodeError("malformed", "the body's size or hash is not the claim check's");
    }
    return this.#revisions.read(bytes, null);
  }

  /** Like `decode`, and asks `lookup` for the fingerprint of an Avro revision that the lock lacks. */
  decodeAsync(stored: Uint8Array, lookup: Lookup): Promise<Body> {
    return this.#revisions.fetching(
      () => this.decode(stored),
      () => lookup,
    );
  }
}

export function claim<Body>(body: Encoding<Body>): Type<ClaimCheck<Body>> {
  // No subject holds the schemas of bodies.
  const revisions = new Revisions(body, null);
  return record(
    () => [
      { name: "uri", number: 1, type: string },
      { name: "sha256", number: 2, type: string },
      { name: "size", number: 3, type: int64 },
    ],
    ([uri, sha256, size]) => new ClaimCheck(uri, sha256, size, revisions),
  );
}
