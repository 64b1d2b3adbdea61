// Keys: a record in the contract's format, or under `key_format: text` one field's text or a JSON array of several.

import type { Buffer } from "node:buffer";
import { fail, inField, reported } from "./errors.js";
import { type Encoding, unframe } from "./framing.js";
import { parse, withDigits } from "./json.js";
import { asBuffer, parser, utf8 } from "./text.js";
import { once, type RecordShape, type Scalar, type Type } from "./types.js";

/** Decodes the keys of one contract. */
export interface KeyDecoder<Key> {
  /** A key's schema never changes, so this needs no look-up. It throws a `DecodeError`. */
  readonly decode: (key: Uint8Array) => Key;
}

export function keyDecoder<Key>(encoding: Encoding<Key>): KeyDecoder<Key> {
  return { decode: (key) => readKey(encoding, asBuffer(key), null) };
}

export function readKey<Key>(encoding: Encoding<Key>, key: Buffer, header: Buffer | null): Key {
  try {
    return encoding.read(key, unframe(encoding.framing, key, header).start);
  } catch (error) {
    throw reported(error, "in the key: ");
  }
}

export function text<Key>(type: Type<Key>): Encoding<Key> {
  const { layout } = type as RecordShape;
  const parsers = once(() => layout().fields.map((field) => parser(field.type as Scalar)));
  const read = (bytes: Buffer, start: number) => {
    const { fields, make } = layout();
    const texts = fields.length === 1 ? [utf8(bytes, start)] : parts(utf8(bytes, start), fields.length);
    const value = (part: string, at: number) => {
      try {
        return parsers()[at]?.(part);
      } catch (error) {
        throw inField(error, fields[at]);
      }
    };
    return make(texts.map(value)) as Key;
  };
  return { framing: "none", read };
}

function parts(key: string, count: number): string[] {
  const wrong = () => fail(`the key is not a JSON array of ${count} strings and integers`);
  const given = parse(key);
  if (!Array.isArray(given) || given.length !== count) return wrong();
  const digits = once(() => withDigits(key).digits ?? []);
  let numbers = 0;
  return given.map((part: unknown) => {
    if (typeof part === "string") return part;
    if (typeof part !== "number" || !Number.isInteger(part)) return wrong();
    numbers++;
    return Number.isSafeInteger(part) ? String(part) : (digits()[numbers - 1] ?? wrong());
  });
}
