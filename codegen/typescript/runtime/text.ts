// Text from bytes, and values from the text that JSON, Protobuf's strings and keys share.

import { Buffer, isUtf8 } from "node:buffer";
import { Decimal, parseUnscaled } from "./decimal.js";
import { fail } from "./errors.js";
import { parseDate, parseLocal, parseTime, parseTimestamp, Timestamp } from "./time.js";
import type { Scalar } from "./types.js";

export function asBuffer(bytes: Uint8Array): Buffer {
  if (Buffer.isBuffer(bytes)) return bytes;
  if (!ArrayBuffer.isView(bytes)) throw new TypeError("expected bytes: give the Kafka client no deserializer");
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Node decodes what is not UTF-8 as U+FFFD, so only a text with that character needs a second look. */
export function checkedText(text: string, bytes: Buffer, start: number, end: number): string {
  return text.includes("\uFFFD") && !isUtf8(bytes.subarray(start, end)) ? fail("the text is not UTF-8") : text;
}

export function utf8(bytes: Buffer, start: number): string {
  return checkedText(bytes.toString("utf8", start), bytes, start, bytes.length);
}

const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$/;

/** In lower case with hyphens, or null. */
export function canonicalUuid(text: string): string | null {
  if (UUID.test(text)) return text;
  const bare = text.toLowerCase().replace(/^\{(.{36})\}$|^urn:uuid:(.{36})$/, "$1$2");
  const uuid = bare.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12})$/, "$1-$2-$3-$4-$5");
  return UUID.test(uuid) ? uuid : null;
}

export function parseUuid(text: string): string {
  return canonicalUuid(text) ?? fail("not a UUID");
}

export function int32(value: number): number {
  return (value | 0) === value ? value | 0 : fail("not a whole number of 32 bits");
}

export function int64(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail("not a whole number of 64 bits");
}

/** A copy, so that an event neither keeps its message in memory nor changes with it. */
export function ownBytes(bytes: Uint8Array, size?: number): Uint8Array {
  return size === undefined || bytes.length === size ? new Uint8Array(bytes) : fail(`not exactly ${size} byte(s)`);
}

function base64(text: string): Buffer {
  // Node skips what it cannot decode.
  const bytes = Buffer.from(text, "base64");
  const canonical = bytes.toString("base64");
  return canonical === text.padEnd(canonical.length, "=") ? bytes : fail("not base64");
}

function integer(text: string): bigint {
  return /^[+-]?\d{1,40}$/.test(text) ? BigInt(text) : fail("not an integer in the field's range");
}

export function parser(type: Scalar): (text: string) => unknown {
  switch (type.kind) {
    case "int32":
      return (text) => int32(Number(integer(text)));
    case "int64":
      return (text) => int64(integer(text));
    case "bytes":
      return (text) => ownBytes(base64(text), type.size);
    case "decimal": {
      const { precision, scale } = type;
      return (text) => new Decimal(parseUnscaled(text, precision, scale), scale);
    }
    case "uuid":
      return parseUuid;
    case "date":
      return parseDate;
    case "time":
      return parseTime;
    case "localTimestamp":
      return parseLocal;
    case "timestamp":
      return parseTimestamp;
    case "timestampMillis":
      return (text) => new Timestamp(parseTimestamp(text).epochMilliseconds);
    default:
      return (text) => text;
  }
}
