// How generated code describes a contract's types. Each format compiles its reader from these.

import { inspect } from "node:util";
import type { Decimal } from "./decimal.js";
import { fail } from "./errors.js";
import type { Timestamp } from "./time.js";

export type Scalar =
  | { readonly kind: "bool" | "int32" | "int64" | "float32" | "float64" | "string" | "uuid" }
  | { readonly kind: "date" | "time" | "localTimestamp" | "timestamp" | "timestampMillis" }
  | { readonly kind: "bytes"; readonly size?: number }
  | { readonly kind: "decimal"; readonly precision: number; readonly scale: number };

export interface EnumShape {
  readonly kind: "enum";
  /** By their Protobuf numbers. */
  readonly symbols: ReadonlyMap<number, string>;
  readonly fallback: string | undefined;
}

/** Members are given late, since types may refer to each other. */
export interface RecordShape {
  readonly kind: "record";
  readonly layout: () => { readonly fields: readonly Field[]; readonly make: (values: unknown[]) => unknown };
}

export interface UnionShape {
  readonly kind: "union";
  readonly branches: () => readonly Field[];
}

export type Shape =
  Scalar | EnumShape | RecordShape | UnionShape | { readonly kind: "list" | "map" | "optional"; readonly item: Shape };

/** A shape whose values are `T`. Only the compiler sees `output`, and checks generated interfaces against it. */
export type Type<T> = Shape & { readonly output: T };

/** A record's field or a union's branch. */
export interface Field {
  readonly name: string;
  /** Its Protobuf number. */
  readonly number: number;
  readonly type: Type<unknown>;
  /** As JSON text, which keeps every digit. */
  readonly default?: string;
  readonly aliases?: readonly string[];
  /** Protobuf's writers send it even when it is zero. */
  readonly presence?: boolean;
  readonly pii?: boolean;
}

/** A record with no fields. */
export type Empty = Readonly<Record<string, never>>;

function typed<T>(shape: Shape): Type<T> {
  return shape as Type<T>;
}

export const bool = typed<boolean>({ kind: "bool" });
export const int32 = typed<number>({ kind: "int32" });
export const int64 = typed<bigint>({ kind: "int64" });
export const float32 = typed<number>({ kind: "float32" });
export const float64 = typed<number>({ kind: "float64" });
export const string = typed<string>({ kind: "string" });
export const bytes = typed<Uint8Array>({ kind: "bytes" });
export const uuid = typed<string>({ kind: "uuid" });
export const date = typed<string>({ kind: "date" });
export const time = typed<string>({ kind: "time" });
export const localTimestamp = typed<string>({ kind: "localTimestamp" });
export const timestamp = typed<Timestamp>({ kind: "timestamp" });
export const timestampMillis = typed<Timestamp>({ kind: "timestampMillis" });

export const fixed = (size: number) => typed<Uint8Array>({ kind: "bytes", size });
export const decimal = (precision: number, scale: number) => typed<Decimal>({ kind: "decimal", precision, scale });
export const list = <T>(item: Type<T>) => typed<readonly T[]>({ kind: "list", item });
export const map = <T>(item: Type<T>) => typed<ReadonlyMap<string, T>>({ kind: "map", item });
export const optional = <T>(item: Type<T>) => typed<T | null>({ kind: "optional", item });

export function symbols<T extends string>(numbered: readonly (readonly [number, T])[], fallback?: T): Type<T> {
  return typed({ kind: "enum", symbols: new Map(numbered), fallback });
}

/** What a reader takes for a symbol that it does not know. */
export function unknownSymbol(type: EnumShape): string {
  return type.fallback ?? fail("the symbol is unknown, and the enum has no default");
}

type Branch<F> = F extends Field ? { readonly $case: F["name"]; readonly value: F["type"]["output"] } : never;

export function union<const F extends readonly Field[]>(branches: () => F): Type<Branch<F[number]>> {
  return typed({ kind: "union", branches: once(branches) });
}

/** `make` gives an object with a property for each field, in their order. */
export function record<const F extends readonly Field[], T extends object>(
  members: () => F,
  make: (values: { [At in keyof F]: F[At]["type"]["output"] }) => T,
): Type<T> {
  const plain = make as (values: unknown[]) => T;
  const layout = once(() => {
    const fields = members();
    if (!fields.some((field) => field.pii)) return { fields, make: plain };
    const hiding = { value: withoutPersonalData(fields) };
    return { fields, make: (values: unknown[]) => Object.defineProperty(plain(values), inspect.custom, hiding) };
  });
  return typed({ kind: "record", layout });
}

const HIDDEN = { [inspect.custom]: () => "<pii>" };

function withoutPersonalData(fields: readonly Field[]) {
  return function (this: object) {
    return Object.fromEntries(Object.entries(this).map(([key, value], at) => [key, fields[at]?.pii ? HIDDEN : value]));
  };
}

const MAX_DEPTH = 100;

/** The depth inside one more record. Every cycle of types has a record, so this guards the stack. */
export function deeper(depth: number): number {
  return depth < MAX_DEPTH ? depth + 1 : fail(`records nest more than ${MAX_DEPTH} deep`);
}

export function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

/** One result for each key. A reader that plans its fields on first use can then refer to itself. */
export function memoized<K extends object, V>(make: (key: K) => V): (key: K) => V {
  const made = new WeakMap<K, V>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}
