// Reads JSON with `JSON.parse`. It rounds large integers, so a text that has one is parsed again with its digits kept.

import { parseUnscaled, widen } from "./decimal.js";
import { atIndex, atKey, fail, inField, missing } from "./errors.js";
import type { Encoding, Framing } from "./framing.js";
import { int32, int64, parser, utf8 } from "./text.js";
import type { Field, RecordShape, Shape, Type, UnionShape } from "./types.js";
import { deeper, memoized, once, unknownSymbol } from "./types.js";

interface Parsed {
  readonly root: unknown;
  /** If present, each number in `root` is an index into this. */
  readonly digits: readonly string[] | null;
  /** A reader met an integer that `JSON.parse` may have rounded. */
  isRounded: boolean;
}

type Read = (json: unknown, parsed: Parsed, depth: number) => unknown;

export function json<T>(type: Type<T>, framing: Framing): Encoding<T> {
  const read = reader(type);
  return { framing, read: (bytes, start) => fromText(read, utf8(bytes, start)) as T };
}

/** What a field reads as where an event lacks it. All events share one default. */
export function absent({ type, default: text }: Field): () => unknown {
  if (text !== undefined) return once(() => fromText(reader(type), text));
  return type.kind === "optional" ? () => null : missing;
}

function fromText(read: Read, text: string): unknown {
  const quick: Parsed = { root: parse(text), digits: null, isRounded: false };
  const value = read(quick.root, quick, 0);
  if (!quick.isRounded) return value;
  const exact = withDigits(text);
  return read(exact.root, exact, 0);
}

export function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Its message quotes the text.
    fail("not JSON");
  }
}

const STRING_OR_NUMBER = /"[^"]*"|-?\d[\d.eE+-]*/g;

/** `text` is known to be JSON. */
export function withDigits(text: string): Parsed {
  const digits: string[] = [];
  // A pattern that knew escapes would keep each on its stack, and a long string would overflow that.
  const plain = text.replace(/\\["\\]/g, (pair) => (pair === '\\"' ? "\\u0022" : pair));
  const indexed = plain.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : `${digits.push(token) - 1}`));
  return { root: parse(indexed), digits, isRounded: false };
}

function number(json: unknown, { digits }: Parsed): number {
  if (typeof json !== "number") fail("expected a number");
  return digits ? Number(digits[json]) : json;
}

function long(json: unknown, parsed: Parsed): bigint {
  const value = number(json, parsed);
  if (Number.isSafeInteger(value)) return widen(value);
  if (!(Math.abs(value) <= 2 ** 63 && Number.isInteger(value))) fail("not a whole number of 64 bits");
  if (parsed.digits) return int64(parseUnscaled(parsed.digits[json as number] ?? "", 19, 0));
  parsed.isRounded = true;
  return 0n;
}

function float(value: number, rounded: number): number {
  return Number.isFinite(rounded) && (rounded !== 0 || value === 0) ? rounded : fail("the number is out of range");
}

function string(json: unknown): string {
  return typeof json === "string" ? json : fail("expected a string");
}

/** JSON can escape half of a surrogate pair. */
function unicode(text: string): string {
  return text.isWellFormed() ? text : fail("the text is not Unicode");
}

function object(json: unknown): Record<string, unknown> {
  if (typeof json !== "object" || json === null || Array.isArray(json)) fail("expected an object");
  return json as Record<string, unknown>;
}

function reader(type: Shape): Read {
  switch (type.kind) {
    case "bool":
      return (json) => (typeof json === "boolean" ? json : fail("expected true or false"));
    case "int32":
      return (json, parsed) => int32(number(json, parsed));
    case "int64":
      return long;
    case "float32":
    case "float64": {
      const round = type.kind === "float32" ? Math.fround : Number;
      return (json, parsed) => {
        const value = number(json, parsed);
        return float(value, round(value));
      };
    }
    case "string":
      return (json) => unicode(string(json));
    case "enum": {
      const known = new Set(type.symbols.values());
      return (json) => (known.has(string(json)) ? json : unknownSymbol(type));
    }
    case "optional": {
      const read = reader(type.item);
      return (json, parsed, depth) => (json === null ? null : read(json, parsed, depth));
    }
    case "list":
      return list(reader(type.item));
    case "map":
      return map(reader(type.item));
    case "union":
      return union(type);
    case "record":
      return record(type);
    default: {
      const parseText = parser(type);
      return (json) => parseText(string(json));
    }
  }
}

function list(read: Read): Read {
  return (json, parsed, depth) => {
    if (!Array.isArray(json)) fail("expected an array");
    let at = 0;
    try {
      // In place, since nothing else holds the array.
      for (; at < json.length; at++) json[at] = read(json[at], parsed, depth);
    } catch (error) {
      throw atIndex(error, at);
    }
    return json;
  };
}

function map(read: Read): Read {
  return (json, parsed, depth) => {
    const entries = new Map<string, unknown>();
    for (const [key, value] of Object.entries(object(json))) {
      try {
        entries.set(unicode(key), read(value, parsed, depth));
      } catch (error) {
        throw atKey(error, key);
      }
    }
    return entries;
  };
}

function union(type: UnionShape): Read {
  const branches = once(() => new Map(type.branches().map(({ name, type }) => [name, reader(type)])));
  return (json, parsed, depth) => {
    const [[name, value] = ["", null], second] = Object.entries(object(json));
    const read = branches().get(name);
    if (!read || second) fail("a union has exactly one key, which is a known branch");
    try {
      return { $case: name, value: read(value, parsed, depth) };
    } catch (error) {
      throw inField(error, { name });
    }
  };
}

const record = memoized((type: RecordShape): Read => {
  const plan = () => {
    const { fields, make } = type.layout();
    const steps = fields.map((field, at) => {
      return { at, field, name: field.name, read: reader(field.type), absent: absent(field) };
    });
    // A later entry replaces an earlier one, so a name wins over an alias.
    const aliases = steps.flatMap((step) => (step.field.aliases ?? []).map((alias) => [alias, step] as const));
    return { make, steps, byName: new Map([...aliases, ...steps.map((step) => [step.name, step] as const)]) };
  };
  let planned: ReturnType<typeof plan> | undefined;
  return (json, parsed, depth) => {
    planned ??= plan();
    const { make, steps, byName } = planned;
    const given = object(json);
    const below = deeper(depth);
    const values = new Array<unknown>(steps.length);
    let count = 0;
    let step = steps[0];
    try {
      for (const name in given) {
        // Writers keep the contract's order, which saves a look-up.
        step = steps[count];
        if (step?.name !== name) step = byName.get(name);
        if (step === undefined) continue;
        if (values[step.at] !== undefined) fail("it is given twice");
        values[step.at] = step.read(given[name], parsed, below);
        count++;
      }
      if (count < steps.length) for (step of steps) if (values[step.at] === undefined) values[step.at] = step.absent();
    } catch (error) {
      throw inField(error, step?.field);
    }
    return make(values);
  };
});
