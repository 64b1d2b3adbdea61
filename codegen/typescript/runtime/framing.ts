// The bytes before a body that name the writer's schema.

import type { Buffer } from "node:buffer";
import { DecodeError, fail } from "./errors.js";
import { parseUuid } from "./text.js";

/** Names a writer's schema: a `number` is a registry's id, a `string` its GUID, and a `bigint` an Avro fingerprint. */
export type SchemaId = number | string | bigint;

/** Under Protobuf, Confluent's framing also has message indexes. */
export type Framing = "none" | "confluent" | "confluent_protobuf" | "single_object";

/** Reads the body that starts at `start`. */
export type ReadBody<T> = (bytes: Buffer, start: number) => T;

/** How a value, a key or a claim check's body travels. */
export interface Encoding<T> {
  readonly framing: Framing;
  /** For what today's writer sends. */
  readonly read: ReadBody<T>;
  /** Only Avro needs the writer's schema. */
  readonly avro?: {
    /** The lock's schemas, by fingerprint. */
    readonly locked: ReadonlyMap<SchemaId, string>;
    readonly resolve: (writer: string) => ReadBody<T>;
  };
}

export function describe(id: SchemaId): string {
  if (typeof id === "bigint") return `fingerprint ${id.toString(16).padStart(16, "0")}`;
  return typeof id === "number" ? `registry id ${id}` : `schema GUID ${id}`;
}

interface Frame {
  readonly writer: SchemaId | null;
  readonly start: number;
}

const UNFRAMED: Frame = { writer: null, start: 0 };

/** `header` is where Confluent's newer serializers put the framing. */
export function unframe(framing: Framing, bytes: Buffer, header: Buffer | null): Frame {
  if (framing === "none") return UNFRAMED;
  if (framing === "single_object") {
    if (bytes.length >= 10 && bytes[0] === 0xc3 && bytes[1] === 1) return { writer: fingerprint(bytes), start: 10 };
    unframed(bytes, "`single_object` framing: the bytes C3 01 and a fingerprint");
  }
  const { writer, start } = confluent(header ?? bytes);
  const end = framing === "confluent" ? start : firstMessage(header ?? bytes, start);
  return { writer, start: header ? 0 : end };
}

/** Making a `bigint` takes a tenth of a small event's time, and most messages have the fingerprint of the last. */
let last = { low: 0, high: 0, whole: 0n };

function fingerprint(bytes: Buffer): bigint {
  const low = bytes.readInt32LE(2);
  const high = bytes.readInt32LE(6);
  if (low !== last.low || high !== last.high) last = { low, high, whole: bytes.readBigUInt64LE(2) };
  return last.whole;
}

function confluent(bytes: Buffer): Frame {
  if (bytes.length >= 5 && bytes[0] === 0) return { writer: bytes.readUInt32BE(1), start: 5 };
  if (bytes.length >= 17 && bytes[0] === 1) return { writer: parseUuid(bytes.toString("hex", 1, 17)), start: 17 };
  unframed(bytes, "`confluent` framing: the byte 00 and a registry id");
}

/** The end of the indexes, which must name the first message of the file, in the short or the long form. */
function firstMessage(bytes: Buffer, start: number): number {
  const count = bytes[start];
  if (count === 0) return start + 1;
  if (count === 2 && bytes[start + 1] === 0) return start + 2;
  if (count === undefined || count % 2 === 1 || bytes.length === start + 1) {
    fail("Protobuf message indexes are missing after the registry id");
  }
  throw new DecodeError("unknown-schema", "the message indexes name a Protobuf message other than its file's first");
}

function unframed(bytes: Buffer, expected: string): never {
  if (bytes.length === 0) fail(`the message is empty, which is not a tombstone; expected ${expected}`);
  fail(`the message does not start with ${expected}`);
}
