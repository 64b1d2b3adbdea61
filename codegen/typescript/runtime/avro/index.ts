// A record that travels as Avro. Its schemas are parsed on first use.

import { fail } from "../errors.js";
import type { Encoding, Framing, ReadBody } from "../framing.js";
import { once, type RecordShape, type Type } from "../types.js";
import { Input } from "./input.js";
import { record, resolve } from "./resolve.js";
import { parseSchema, type RecordNode } from "./schema.js";

export interface Schemas {
  /** Today's first, and then the lock's others, each with its fingerprint. */
  readonly writers: readonly [readonly [bigint, string], ...(readonly [bigint, string])[]];
  /** Where it is not today's writer's, since the project consumes only some fields. */
  readonly reader?: string;
  /** A claim check's body is named after its field, which an alias can rename. */
  readonly hasAnyName?: boolean;
}

export function avro<T>(type: Type<T>, framing: Framing, { writers, reader, hasAnyName }: Schemas): Encoding<T> {
  const [[, today]] = writers;
  const wanted = once(() => parseSchema(reader ?? today) as RecordNode);
  const resolveWriter = (schema: string): ReadBody<T> => {
    const written = parseSchema(schema);
    const isBody = hasAnyName && written.kind === "record";
    const read = isBody ? record(written, wanted(), type as RecordShape) : resolve(written, wanted(), type);
    return (bytes, start) => {
      const input = new Input(bytes, start);
      const value = read(input, 0) as T;
      const left = bytes.length - input.pos;
      if (left > 0) fail(`the event ends ${left} byte(s) before its message does; was it written with another schema?`);
      return value;
    };
  };
  const current = once(() => resolveWriter(today));
  return {
    framing,
    read: (bytes, start) => current()(bytes, start),
    avro: { locked: new Map(writers), resolve: resolveWriter },
  };
}
