// Reads Protobuf with the library's `BinaryReader`. Its `fromBinary` ignores wire types, and so would take a field
// whose type has changed for another value.
//
// A message is first scanned for the places of its fields. Of several, the last scalar counts, and messages merge.

import type { Buffer } from "node:buffer";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { atIndex, atKey, Fault, fail, inField, missing, truncated } from "./errors.js";
import type { Encoding, Framing } from "./framing.js";
import { absent } from "./json.js";
import { ownBytes, parser } from "./text.js";
import { instant } from "./time.js";
import type { Field, RecordShape, Scalar, Shape, Type, UnionShape } from "./types.js";
import { deeper, int32, int64, memoized, once, string, unknownSymbol } from "./types.js";

/** Where a field's values are, each just after its tag. */
type Places = readonly number[];
type Read = (input: Input, places: Places, depth: number) => unknown;

const NOWHERE: Places = [];
/** The place of the outermost message, which has no length before it. */
const BODY = -1;

export function protobuf<T>(type: Type<T>, framing: Framing): Encoding<T> {
  const read = single(type);
  return {
    framing: framing === "confluent" ? "confluent_protobuf" : framing,
    read: (bytes, start) => read(new Input(bytes, start), [BODY], 0) as T,
  };
}

interface Slot {
  readonly at: number;
  readonly wireType: WireType;
  readonly isList: boolean;
  /** Absent where Protobuf has a field and the contract has none, as in a map's entry. */
  readonly field: Field | undefined;
}

/** By field number. */
type Slots = ReadonlyMap<number, Slot>;

class Input extends BinaryReader {
  readonly message: Buffer;
  readonly start: number;

  constructor(message: Buffer, start: number) {
    super(message);
    this.message = message;
    this.start = start;
  }

  /** The places of each slot's field. Under `isOneOf` each field replaces the others. */
  scan(pieces: Places, slots: Slots, isOneOf = false): (number[] | undefined)[] {
    const found = new Array<number[] | undefined>(slots.size);
    let slot: Slot | undefined;
    try {
      for (const piece of pieces) {
        this.pos = piece === BODY ? this.start : piece;
        const end = piece === BODY ? this.len : this.end();
        while (this.pos < end) {
          const [number, wireType] = this.tag();
          slot = slots.get(number);
          if (slot) {
            if (isOneOf && !found[slot.at]) found.fill(undefined);
            found[slot.at] = this.note(found[slot.at], slot, wireType);
          } else this.skip(wireType, number);
          if (this.pos > end) truncated();
          slot = undefined;
        }
      }
    } catch (error) {
      const fault = error instanceof Fault ? error : new Fault("the bytes are cut short, or not Protobuf");
      throw inField(fault, slot?.field);
    }
    return found;
  }

  note(places: number[] | undefined, slot: Slot, wireType: WireType): number[] {
    if (wireType === slot.wireType) {
      const place = this.pass(wireType);
      places?.push(place);
      return places ?? [place];
    }
    if (!slot.isList || wireType !== WireType.LengthDelimited) fail("another type was written");
    const packed = places ?? [];
    const end = this.end();
    while (this.pos < end) packed.push(this.pass(slot.wireType));
    return this.pos === end ? packed : truncated();
  }

  /** Moves past a value, and returns its place. `skip` would slice it out. */
  pass(wireType: WireType): number {
    const place = this.pos;
    if (wireType === WireType.LengthDelimited) this.pos = this.end();
    else if (wireType === WireType.Varint) this.uint32();
    else this.pos += wireType === WireType.Bit64 ? 8 : 4;
    return place;
  }

  /** Reads a length, of which `uint32` drops the upper bits. */
  end(): number {
    const start = this.pos;
    const end = this.uint32() + this.pos;
    const isHuge = this.pos - start > 5 || (this.pos - start === 5 && (this.message[start + 4] ?? 0) > 15);
    return isHuge || end > this.len ? truncated() : end;
  }

  /** Moves to the last of the places, if there is one. */
  seek(places: Places): boolean {
    if (places.length === 0) return false;
    this.pos = places[places.length - 1] as number;
    return true;
  }

  text(places: Places): string {
    try {
      return this.seek(places) ? this.string(true) : "";
    } catch {
      fail("the text is not UTF-8");
    }
  }
}

/** Of one value. A list, a map or an optional is one value only inside a wrapper message. */
function wireTypeOf({ kind }: Shape): WireType {
  if (kind === "bool" || kind === "int32" || kind === "int64" || kind === "enum") return WireType.Varint;
  return kind === "float32" ? WireType.Bit32 : kind === "float64" ? WireType.Bit64 : WireType.LengthDelimited;
}

function isMessage({ kind }: Shape): boolean {
  return kind === "record" || kind === "union" || kind === "timestamp" || kind === "timestampMillis";
}

/** `isSingle` says that a list, a map or an optional stands in a wrapper. */
function slotOf(type: Shape, at: number, isSingle: boolean, field?: Field): Slot {
  const inner = !isSingle && (type.kind === "list" || type.kind === "optional") ? type.item : type;
  return { at, wireType: wireTypeOf(inner), isList: !isSingle && type.kind === "list", field };
}

function named(fields: readonly Field[], isSingle: boolean): Slots {
  return new Map(fields.map((field, at) => [field.number, slotOf(field.type, at, isSingle, field)]));
}

function numbered(types: readonly Shape[], isSingle: boolean): Slots {
  return new Map(types.map((type, at) => [at + 1, slotOf(type, at, isSingle)]));
}

/** Reads a field of a message. */
function field(type: Shape): Read {
  if (type.kind === "list") return list(single(type.item));
  if (type.kind === "map") return map(type.item);
  const read = single(type.kind === "optional" ? type.item : type);
  if (type.kind === "optional") return (input, places, depth) => (places.length ? read(input, places, depth) : null);
  return isMessage(type) ? (input, places, depth) => (places.length ? read(input, places, depth) : missing()) : read;
}

/** Reads one value. Where it has no place, it is the type's zero or an empty message. */
function single(type: Shape): Read {
  switch (type.kind) {
    case "enum":
      return (input, places) => type.symbols.get(input.seek(places) ? input.uint32() : 0) ?? unknownSymbol(type);
    case "record":
      return record(type);
    case "union":
      return union(type);
    case "list":
    case "map":
    case "optional": {
      const [slots, read] = [numbered([type], false), field(type)];
      return (input, places, depth) => read(input, input.scan(places, slots)[0] ?? NOWHERE, depth);
    }
    default:
      return scalar(type);
  }
}

function scalar(type: Scalar): Read {
  switch (type.kind) {
    case "bool":
      return (input, places) => input.seek(places) && input.bool();
    case "int32":
      return (input, places) => (input.seek(places) ? input.int32() : 0);
    case "int64":
      return (input, places) => (input.seek(places) ? BigInt(input.int64()) : 0n);
    case "float32":
      return (input, places) => (input.seek(places) ? input.float() : 0);
    case "float64":
      return (input, places) => (input.seek(places) ? input.double() : 0);
    case "string":
      return (input, places) => input.text(places);
    case "bytes":
      return (input, places) => ownBytes(input.seek(places) ? input.bytes() : new Uint8Array(), type.size);
    case "timestamp":
    case "timestampMillis":
      return timestamp(type.kind === "timestamp");
    default: {
      const parse = parser(type);
      return (input, places) => parse(input.text(places) || missing());
    }
  }
}

function timestamp(hasMicros: boolean): Read {
  const slots = numbered([int64, int32], true);
  return (input, places) => {
    const found = input.scan(places, slots);
    const seconds = input.seek(found[0] ?? NOWHERE) ? Number(input.int64()) : 0;
    const nanos = input.seek(found[1] ?? NOWHERE) ? input.int32() : 0;
    if (nanos < 0 || nanos >= 1e9) fail("a timestamp's nanoseconds are not within a second");
    return instant(seconds * 1000 + Math.floor(nanos / 1e6), hasMicros ? Math.floor(nanos / 1000) % 1000 : 0);
  };
}

function list(read: Read): Read {
  return (input, places, depth) => {
    const items: unknown[] = [];
    try {
      for (const place of places) items.push(read(input, [place], depth));
    } catch (error) {
      throw atIndex(error, items.length);
    }
    return items;
  };
}

function map(item: Shape): Read {
  const [slots, read] = [numbered([string, item], true), single(item)];
  return (input, places, depth) => {
    const entries = new Map<string, unknown>();
    for (const place of places) {
      const found = input.scan([place], slots);
      const key = input.text(found[0] ?? NOWHERE);
      try {
        entries.set(key, read(input, found[1] ?? NOWHERE, depth));
      } catch (error) {
        throw atKey(error, key);
      }
    }
    return entries;
  };
}

function union(type: UnionShape): Read {
  const plan = once(() => ({
    slots: named(type.branches(), true),
    branches: type.branches().map(({ name, type }) => ({ name, read: single(type) })),
  }));
  return (input, places, depth) => {
    const { slots, branches } = plan();
    const found = input.scan(places, slots, true);
    const at = found.findIndex((places) => places);
    const branch = branches[at] ?? fail("the union's branch is absent or unknown");
    try {
      return { $case: branch.name, value: branch.read(input, found[at] ?? NOWHERE, depth) };
    } catch (error) {
      throw inField(error, branch);
    }
  };
}

/** Whether the bytes give a field no value, not even a zero. Null if they always give one. */
function absence({ type, presence }: Field): ((input: Input, places: Places) => boolean) | null {
  if (type.kind === "optional" || type.kind === "list" || type.kind === "map") return null;
  if (presence || isMessage(type)) return (_, places) => places.length === 0;
  const isPlain = type.kind === "string" || (type.kind === "bytes" && type.size === undefined);
  if (isPlain || (wireTypeOf(type) !== WireType.LengthDelimited && type.kind !== "enum")) return null;
  // An enum's number, or the length of a text.
  return (input, places) => !input.seek(places) || input.uint32() === 0;
}

function defaulted(member: Field): Read {
  const [read, isAbsent, fallback] = [field(member.type), absence(member), absent(member)];
  if (member.default === undefined || !isAbsent) return read;
  return (input, places, depth) => (isAbsent(input, places) ? fallback() : read(input, places, depth));
}

const record = memoized((type: RecordShape): Read => {
  const plan = once(() => {
    const { fields, make } = type.layout();
    return { fields, make, slots: named(fields, false), readers: fields.map(defaulted) };
  });
  return (input, places, depth) => {
    const { fields, make, slots, readers } = plan();
    const below = deeper(depth);
    const found = input.scan(places, slots);
    const values = new Array<unknown>(readers.length);
    let at = 0;
    try {
      for (const read of readers) {
        values[at] = read(input, found[at] ?? NOWHERE, below);
        at++;
      }
    } catch (error) {
      throw inField(error, fields[at]);
    }
    return make(values);
  };
});
