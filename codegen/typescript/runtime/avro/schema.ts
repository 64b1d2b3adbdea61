// Parses Avro schemas, and takes their fingerprints. avsc's parser refuses valid ones, such as those with a default
// above 2^53 or the symbol `constructor`, and has no CRC-64-AVRO.

import { Buffer } from "node:buffer";

export type Primitive = "boolean" | "int" | "long" | "float" | "double" | "bytes" | "string";

/** Two logical types of one family differ only in their scale or unit. */
export interface Logical {
  readonly family: "decimal" | "uuid" | "date" | "time" | "timestamp" | "local-timestamp";
  /** After the point, of a decimal or a second. */
  readonly digits: number;
}

export type ScalarNode =
  | { readonly kind: Primitive; readonly logical: Logical | null }
  | { readonly kind: "fixed"; readonly logical: Logical | null; readonly name: string; readonly size: number };

export interface RecordNode {
  readonly kind: "record";
  readonly name: string;
  readonly fields: { readonly name: string; readonly node: Node; readonly hasDefault: boolean }[];
}

export type Node =
  | ScalarNode
  | RecordNode
  | { readonly kind: "null" }
  | { readonly kind: "enum"; readonly name: string; readonly symbols: readonly string[] }
  | { readonly kind: "array" | "map"; readonly item: Node }
  | { readonly kind: "union"; readonly arms: readonly Node[] };

type Attributes = Readonly<Record<string, unknown>>;

const PRIMITIVES: readonly string[] = ["boolean", "int", "long", "float", "double", "bytes", "string"];
const UNITS: Readonly<Record<string, number>> = { millis: 3, micros: 6, nanos: 9 };
const MAX_SCALE = 38;
const MAX_NESTING = 500;

function invalid(reason: string): never {
  throw new SyntaxError(reason);
}

function word(json: unknown, what: string): string {
  return typeof json === "string" ? json : invalid(`${what} must be a string`);
}

function array(json: unknown, what: string): unknown[] {
  return Array.isArray(json) ? json : invalid(`${what} must be an array`);
}

function isCount(json: unknown): json is number {
  return Number.isInteger(json) && (json as number) >= 0;
}

function qualified(name: string, namespace: string): string {
  return name.includes(".") || namespace === "" ? name.replace(/^\.+/, "") : `${namespace}.${name}`;
}

/** The specification says to ignore an unknown or invalid logical type. */
function logical(kind: string, { logicalType, precision, scale = 0 }: Attributes, size?: number): Logical | null {
  if (logicalType === "decimal" && (kind === "bytes" || kind === "fixed")) {
    const capacity = size === undefined ? Infinity : (8 * size - 1) * Math.log10(2);
    if (!isCount(precision) || precision < 1 || precision > capacity) return null;
    if (!isCount(scale) || scale > precision) return null;
    return scale > MAX_SCALE ? invalid(`a scale is above ${MAX_SCALE}`) : { family: "decimal", digits: scale };
  }
  if (logicalType === "uuid" && (kind === "string" || size === 16)) return { family: "uuid", digits: 0 };
  if (logicalType === "date" && kind === "int") return { family: "date", digits: 0 };
  const [, family, unit = ""] = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(`${logicalType}`) ?? [];
  const isValid = kind === (logicalType === "time-millis" ? "int" : "long") && logicalType !== "time-nanos";
  return family && isValid ? { family: family as Logical["family"], digits: UNITS[unit] ?? 0 } : null;
}

/** Throws an error for any text that is no schema. */
export function parseSchema(text: string): Node {
  const names = new Map<string, Node>();

  function define<N extends Node & { name: string }>(node: N): N {
    if (names.has(node.name)) invalid(`\`${node.name}\` is defined twice`);
    names.set(node.name, node);
    return node;
  }

  function named(kind: string, json: Attributes, outer: string, depth: number): Node {
    const name = qualified(word(json.name, "a name"), typeof json.namespace === "string" ? json.namespace : outer);
    if (kind === "enum") {
      return define({ kind, name, symbols: array(json.symbols, "`symbols`").map((it) => word(it, "a symbol")) });
    }
    if (kind === "fixed") {
      const size = isCount(json.size) ? json.size : invalid("`size` must be a whole number");
      return define({ kind, name, size, logical: logical(kind, json, size) });
    }
    const record = define<RecordNode>({ kind: "record", name, fields: [] });
    const namespace = name.slice(0, Math.max(0, name.lastIndexOf(".")));
    for (const field of array(json.fields, "`fields`").map((it): Attributes => Object(it))) {
      const type = node(field.type, namespace, depth);
      record.fields.push({ name: word(field.name, "a name"), node: type, hasDefault: "default" in field });
    }
    return record;
  }

  function node(given: unknown, namespace: string, outer: number): Node {
    const depth = outer < MAX_NESTING ? outer + 1 : invalid("it nests too deeply");
    if (Array.isArray(given)) {
      const arms = given.map((arm) => node(arm, namespace, depth));
      return arms.some((arm) => arm.kind === "union") ? invalid("a union holds a union") : { kind: "union", arms };
    }
    const json: Attributes = typeof given === "string" ? { type: given } : Object(given);
    const kind = json.type ?? invalid("a type is missing");
    if (typeof kind !== "string") return node(kind, namespace, depth);
    if (kind === "null") return { kind };
    if (PRIMITIVES.includes(kind)) return { kind: kind as Primitive, logical: logical(kind, json) };
    if (kind === "array" && "items" in json) return { kind, item: node(json.items, namespace, depth) };
    if (kind === "map" && "values" in json) return { kind, item: node(json.values, namespace, depth) };
    if (/^(record|error|enum|fixed)$/.test(kind) && "name" in json) return named(kind, json, namespace, depth);
    return names.get(qualified(kind, namespace)) ?? names.get(kind) ?? invalid(`\`${kind}\` is not defined`);
  }

  return node(JSON.parse(text), "", 0);
}

/** The specification's Parsing Canonical Form, as a value. */
function canonical(node: Node, defined: Set<Node>): unknown {
  if ("name" in node && defined.has(node)) return node.name;
  defined.add(node);
  switch (node.kind) {
    case "record": {
      const fields = node.fields.map(({ name, node }) => ({ name, type: canonical(node, defined) }));
      return { name: node.name, type: node.kind, fields };
    }
    case "enum":
      return { name: node.name, type: node.kind, symbols: node.symbols };
    case "fixed":
      return { name: node.name, type: node.kind, size: node.size };
    case "array":
      return { type: node.kind, items: canonical(node.item, defined) };
    case "map":
      return { type: node.kind, values: canonical(node.item, defined) };
    case "union":
      return node.arms.map((arm) => canonical(arm, defined));
    default:
      return node.kind;
  }
}

const EMPTY = 0xc15d213aa4d7a795n;

/** CRC-64-AVRO. */
export function fingerprint(schema: Node): bigint {
  let crc = EMPTY;
  for (const byte of Buffer.from(JSON.stringify(canonical(schema, new Set())))) {
    crc ^= BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = crc & 1n ? (crc >> 1n) ^ EMPTY : crc >> 1n;
  }
  return crc;
}
