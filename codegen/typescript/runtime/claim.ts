// A value that travels outside its event. The event carries its hash and size, and no other bytes are decoded for it.

import type { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { DecodeError } from "./errors.js";
import type { Encoding } from "./framing.js";
import { messageOf, Revisions } from "./revisions.js";
import { asBuffer } from "./text.js";
import { int64, record, string, type Type } from "./types.js";

/** Gives the bytes that the producer stored under a URI, or null if there are none. */
export type Store = (uri: string) => Uint8Array | null | undefined | PromiseLike<Uint8Array | null | undefined>;

/** Admits only what a store can safely make a path of, since the URI comes from the event. */
const BODY_URI = /^(eventpact:\/\/\w[\w.]*\/)[0-9a-f]{64}$/;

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

  /**
   * Reads the body from `store`, verifies its size and hash, and decodes it, whichever revision wrote it. If a newer one
   * wrote it in Avro, `store` is also asked for the schema that is stored beside it.
   */
  async fetch(store: Store): Promise<Body> {
    const prefix = BODY_URI.exec(this.uri)?.[1];
    if (!prefix) throw new DecodeError("malformed", "the claim check's URI is not that of a body");
    const bytes = await get(store, this.uri);
    if (!bytes) throw new DecodeError("missing-body", `the store has no ${this.uri}`);
    if (BigInt(bytes.length) !== this.size || createHash("sha256").update(bytes).digest("hex") !== this.sha256) {
      throw new DecodeError("malformed", "the body's size or hash is not the claim check's");
    }
    return this.#revisions.fetching(
      () => this.#revisions.read(bytes, null),
      () => (id) => storedSchema(store, `${prefix}${id.toString(16).padStart(16, "0")}.avsc`),
    );
  }
}

async function get(store: Store, uri: string): Promise<Buffer | null> {
  try {
    const stored = await store(uri);
    return stored ? asBuffer(stored) : null;
  } catch (cause) {
    throw new DecodeError("unavailable", `cannot fetch ${uri}: ${messageOf(cause)}`, { cause });
  }
}

async function storedSchema(store: Store, uri: string): Promise<string> {
  const schema = await get(store, uri);
  if (schema) return schema.toString();
  const reason = `the store has no ${uri}, which is the body's schema; the producer must store it`;
  throw new DecodeError("unknown-schema", reason);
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
