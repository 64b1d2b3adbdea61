// Reads a writer's scalar as a reader's so that it keeps its meaning. The specification resolves underlying types,
// which takes a decimal of another scale for another number. Here it is converted, or refused.

import { Decimal, rescale } from "../decimal.js";
import { fail } from "../errors.js";
import { int32, int64, ownBytes, parseUuid } from "../text.js";
import { dateText, fromMicros, instant, localText, timeText } from "../time.js";
import type { Scalar } from "../types.js";
import type { Input } from "./input.js";
import type { Node, ScalarNode } from "./schema.js";

export type Read = (input: Input, depth: number) => unknown;

const PROMOTIONS: Readonly<Record<string, readonly string[]>> = {
  int: ["long", "float", "double"],
  long: ["float", "double"],
  float: ["double"],
  string: ["bytes"],
  bytes: ["string"],
};

export function promotes(written: Node, wanted: Node): boolean {
  return PROMOTIONS[written.kind]?.includes(wanted.kind) ?? false;
}

/** Namespaces do not count. */
export function isNamesake(written: { name: string }, wanted: { name: string }): boolean {
  return written.name.split(".").pop() === wanted.name.split(".").pop();
}

export function label(node: Node): string {
  return "name" in node ? node.name : ("logical" in node && node.logical?.family) || node.kind;
}

/** Parts that do not match fail only where an event has them. */
export function mismatch(written: Node, wanted: Node): Read {
  return () => fail(`\`${label(written)}\` was written, and the reader needs \`${label(wanted)}\``);
}

/** How many digits the reader's scale or unit adds, or null if it cannot read the writer's type. */
function shift(written: ScalarNode, wanted: ScalarNode): number | null {
  if (wanted.kind === "fixed") {
    return written.kind === "fixed" && written.size === wanted.size && isNamesake(written, wanted) ? 0 : null;
  }
  const [was, is] = [written.logical, wanted.logical];
  const fits = written.kind === wanted.kind || promotes(written, wanted);
  // A contract has one form of a decimal or a UUID, and an adopted topic may hold it in a `fixed`.
  if (was && is) return was.family === is.family && (fits || written.kind === "fixed") ? is.digits - was.digits : null;
  return fits && ((was ?? is)?.family !== "decimal" || written.kind === wanted.kind) ? 0 : null;
}

export function scalar(written: ScalarNode, wanted: ScalarNode, type: Scalar): Read {
  const digits = shift(written, wanted);
  if (digits === null) return mismatch(written, wanted);
  const size = written.kind === "fixed" ? written.size : undefined;
  const count = counter(written, digits);
  switch (type.kind) {
    case "bool":
      return (input) => input.boolean();
    case "int32":
      return (input) => int32(Number(input.long()));
    case "int64":
      return (input) => BigInt(count(input));
    case "float32":
    case "float64":
      if (written.kind === "float") return (input) => input.whole(input.readFloat());
      if (written.kind === "double") return (input) => input.whole(input.readDouble());
      return type.kind === "float32" ? (input) => Math.fround(Number(count(input))) : (input) => Number(count(input));
    case "string":
      return (input) => input.string();
    case "bytes":
      return digits === 0 ? (input) => ownBytes(input.bytes(size)) : mismatch(written, wanted);
    case "uuid":
      return (input) => parseUuid(size === undefined ? input.string() : input.bytes(size).toString("hex"));
    case "decimal":
      return decimal(type, size, digits);
    case "date":
      return (input) => dateText(input.int());
    case "time":
      return (input) => timeText(Number(count(input)));
    case "localTimestamp":
      return (input) => localText(fromMicros(count(input)));
    case "timestamp":
      return (input) => fromMicros(count(input));
    case "timestampMillis":
      return (input) => instant(Number(count(input)), 0);
  }
}

/** Adds digits to a count of time, or floors them away as writers do. */
function counter(written: ScalarNode, digits: number): (input: Input) => number | bigint {
  const read = written.kind === "int" ? (input: Input) => input.int() : (input: Input) => input.long();
  if (digits === 0) return read;
  const factor = 10n ** BigInt(Math.abs(digits));
  return (input) => {
    const count = BigInt(read(input));
    return digits > 0 ? int64(count * factor) : count / factor - (count % factor < 0n ? 1n : 0n);
  };
}

function decimal({ precision, scale }: Scalar & { kind: "decimal" }, size: number | undefined, digits: number): Read {
  const limit = 10n ** BigInt(precision);
  const shortLimit = Number(limit);
  const tooLarge = () => fail(`a decimal has more than ${precision} digits`);
  return (input) => {
    const { buf } = input;
    let start = input.pass(size);
    const end = input.pos;
    if (digits === 0 && end > start && end - start <= 6) {
      const short = buf.readIntBE(start, end - start);
      return Math.abs(short) < shortLimit ? new Decimal(BigInt(short), scale) : tooLarge();
    }
    // Other writers pad the two's complement with sign bytes, and some write zero as no bytes.
    const sign = end > start && buf.readInt8(start) < 0 ? 0xff : 0;
    while (start < end && buf[start] === sign) start++;
    if (end - start > 16) tooLarge();
    const bits = BigInt(`0x0${buf.toString("hex", start, end)}`);
    const unscaled = rescale(sign ? bits - (1n << BigInt(8 * (end - start))) : bits, digits);
    return -limit < unscaled && unscaled < limit ? new Decimal(unscaled, scale) : tooLarge();
  };
}
