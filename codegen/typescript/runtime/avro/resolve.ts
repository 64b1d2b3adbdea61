// Avro schema resolution: a function that reads one writer's bytes as the contract's types.
//
// The reader's schema decides what matches, and the type beside it what is made.

import { atIndex, atKey, fail, inField, missing } from "../errors.js";
import { absent } from "../json.js";
import type { EnumShape, Field, RecordShape, Scalar, Shape } from "../types.js";
import { deeper, memoized, unknownSymbol } from "../types.js";
import type { Input } from "./input.js";
import { isNamesake, label, mismatch, promotes, type Read, scalar } from "./scalars.js";
import type { Node, RecordNode } from "./schema.js";

/** `field` is the record's field whose whole type this is. */
export function resolve(written: Node, wanted: Node, type: Shape, field?: Field): Read {
  if (written.kind === "union") {
    const arms = written.arms.map((arm) => resolve(arm, wanted, type, field));
    return (input, depth) => input.choice(arms)(input, depth);
  }
  if (wanted.kind === "union") return intoUnion(written, wanted.arms, type, field);
  if ("logical" in written && "logical" in wanted) return scalar(written, wanted, type as Scalar);
  if ("item" in written && "item" in wanted && "item" in type && written.kind === wanted.kind) {
    return (written.kind === "array" ? list : map)(resolve(written.item, wanted.item, type.item));
  }
  if (written.kind === "enum" && wanted.kind === "enum" && isNamesake(written, wanted)) {
    const symbols = written.symbols.map((symbol) => wanted.symbols.includes(symbol) && symbol);
    return (input) => input.choice(symbols) || unknownSymbol(type as EnumShape);
  }
  if (written.kind === "record" && wanted.kind === "record" && isNamesake(written, wanted)) {
    return records(written)(wanted)(type as RecordShape);
  }
  return mismatch(written, wanted);
}

/** The same type is nearest, then one that shares only its unqualified name, and then a promotion. */
function distance(written: Node, arm: Node): number {
  if (written.kind !== arm.kind) return promotes(written, arm) ? 2 : Infinity;
  if (!("name" in written && "name" in arm) || written.name === arm.name) return 0;
  return isNamesake(written, arm) ? 1 : Infinity;
}

function intoUnion(written: Node, arms: readonly Node[], type: Shape, field: Field | undefined): Read {
  const least = Math.min(...arms.map((arm) => distance(written, arm)));
  const arm = arms.find((arm) => least < Infinity && distance(written, arm) === least);
  if (!arm) return () => fail(`\`${label(written)}\` was written, and the reader has no such branch`);
  if (arm.kind === "null") return () => null;
  const required = type.kind === "optional" ? type.item : type;
  if (required.kind !== "union") return resolve(written, arm, required);
  // The schema has the branches in the contract's order, except that the default's is first.
  const [first] = Object.keys(JSON.parse(field?.default ?? "{}"));
  const branches = required.branches().toSorted((a, b) => Number(b.name === first) - Number(a.name === first));
  const branch = branches[arms.filter(({ kind }) => kind !== "null").indexOf(arm)] as Field;
  const read = resolve(written, arm, branch.type);
  return (input, depth) => {
    try {
      return { $case: branch.name, value: read(input, depth) };
    } catch (error) {
      throw inField(error, branch);
    }
  };
}

function list(read: Read): Read {
  return (input, depth) => {
    const items: unknown[] = [];
    for (let count = input.block(); count > 0; count = input.block()) {
      try {
        for (; count > 0; count--) items.push(read(input, depth));
      } catch (error) {
        throw atIndex(error, items.length);
      }
    }
    return items;
  };
}

function map(read: Read): Read {
  return (input, depth) => {
    const entries = new Map<string, unknown>();
    for (let count = input.block(); count > 0; count = input.block()) {
      for (; count > 0; count--) {
        const key = input.string();
        try {
          entries.set(key, read(input, depth));
        } catch (error) {
          throw atKey(error, key);
        }
      }
    }
    return entries;
  };
}

interface Step {
  readonly field: { readonly name: string };
  /** The reader's field, or -1 if it has none. */
  readonly target: number;
  readonly read: Read;
}

/** The writer's fields in their order, and then the defaults of those that it lacks. */
function plan(written: RecordNode, wanted: RecordNode, fields: readonly Field[]): Step[] {
  const present = new Set(written.fields.map(({ name }) => name));
  const filled = new Set<number>();
  const steps = written.fields.map(({ name, node }): Step => {
    const same = fields.findIndex((field) => field.name === name);
    const target = same >= 0 ? same : fields.findIndex((it) => it.aliases?.includes(name) && !present.has(it.name));
    const [field, own] = [fields[target], wanted.fields[target]];
    // Of two former names of one field, the first is read.
    if (!field || !own || filled.has(target)) return { field: { name }, target: -1, read: (it) => skip(it, node, 0) };
    filled.add(target);
    return { field, target, read: resolve(node, own.node, field.type, field) };
  });
  for (const [target, field] of fields.entries()) {
    if (filled.has(target)) continue;
    steps.push({ field, target, read: wanted.fields[target]?.hasDefault ? absent(field) : missing });
  }
  return steps;
}

export function record(written: RecordNode, wanted: RecordNode, type: RecordShape): Read {
  let planned: { steps: Step[]; make: (values: unknown[]) => unknown } | undefined;
  return (input, depth) => {
    planned ??= { steps: plan(written, wanted, type.layout().fields), make: type.layout().make };
    const { steps, make } = planned;
    const below = deeper(depth);
    const values = new Array<unknown>(wanted.fields.length);
    input.spend(steps.length);
    for (const step of steps) {
      try {
        const value = step.read(input, below);
        if (step.target >= 0) values[step.target] = value;
      } catch (error) {
        throw inField(error, step.field);
      }
    }
    return make(values);
  };
}

/** Claim checks share one schema and differ in their types. */
const records = memoized((written: RecordNode) =>
  memoized((wanted: RecordNode) => memoized((type: RecordShape) => record(written, wanted, type))),
);

/** Only the writer's schema shapes what is skipped, so every level counts. */
const MAX_SKIPPED_LEVELS = 600;
const WIDTHS = { null: 0, boolean: 1, float: 4, double: 8 };

function skip(input: Input, node: Node, level: number): unknown {
  if (level > MAX_SKIPPED_LEVELS) fail(`values nest more than ${MAX_SKIPPED_LEVELS} deep`);
  switch (node.kind) {
    case "int":
      return input.int();
    case "long":
      return input.long();
    case "bytes":
    case "string":
      return input.pass();
    case "fixed":
      return input.pass(node.size);
    case "enum":
      return input.choice(node.symbols);
    case "union":
      return skip(input, input.choice(node.arms), level + 1);
    case "record":
      input.spend(node.fields.length);
      for (const field of node.fields) skip(input, field.node, level + 1);
      return null;
    case "array":
    case "map":
      for (let count = input.block(); count > 0; count = input.block()) {
        for (; count > 0; count--) {
          if (node.kind === "map") input.pass();
          skip(input, node.item, level + 1);
        }
      }
      return null;
    default:
      return input.pass(WIDTHS[node.kind]);
  }
}
