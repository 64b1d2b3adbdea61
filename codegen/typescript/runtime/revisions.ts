// Reads a framed value or body, whichever revision wrote it. Each writer's schema is resolved once, and kept.

import type { Buffer } from "node:buffer";
import { DecodeError, reported } from "./errors.js";
import { describe, type Encoding, type ReadBody, type SchemaId, unframe } from "./framing.js";

/**
 * Gives the text of a writer's Avro schema, or null if there is none. A registry knows no fingerprints, so one is
 * searched for in the versions of `subject`.
 */
export type Lookup = (
  id: SchemaId,
  subject: string | null,
) => string | null | undefined | PromiseLike<string | null | undefined>;

export class Revisions<T> {
  readonly #encoding: Encoding<T>;
  readonly #subject: string | null;
  readonly #readers = new Map<SchemaId, ReadBody<T>>();
  /** Messages that miss one schema together share a call of the look-up. */
  readonly #pending = new Map<SchemaId, Promise<void>>();
  /** Protobuf and JSON name their fields, so any id will do unless the program lists some. */
  readonly #takesAnyId: boolean;

  constructor(encoding: Encoding<T>, subject: string | null, schemaIds?: Iterable<number>) {
    this.#encoding = encoding;
    this.#subject = subject;
    this.#takesAnyId = !encoding.avro && !schemaIds;
    for (const id of schemaIds ?? []) this.#readers.set(id, encoding.read);
  }

  read(bytes: Buffer, header: Buffer | null): T {
    try {
      const { writer, start } = unframe(this.#encoding.framing, bytes, header);
      if (writer === null || this.#takesAnyId) return this.#encoding.read(bytes, start);
      return (this.#readers.get(writer) ?? this.#locked(writer))(bytes, start);
    } catch (error) {
      throw reported(error);
    }
  }

  learn(id: SchemaId, schema: string): void {
    try {
      const read = this.#encoding.avro?.resolve(schema);
      if (read) this.#readers.set(typeof id === "string" ? id.toLowerCase() : id, read);
    } catch (cause) {
      throw new DecodeError("unknown-schema", `${describe(id)} is not an Avro schema: ${messageOf(cause)}`);
    }
  }

  /** Runs `read`, and again once the look-up has given a schema that it lacked. */
  async fetching<R>(read: () => R, source: () => Lookup | null): Promise<R> {
    try {
      return read();
    } catch (error) {
      const id = error instanceof DecodeError ? error.missingSchema : null;
      if (id === null) throw error;
      const pending = this.#pending.get(id) ?? this.#fetch(id, source).finally(() => this.#pending.delete(id));
      this.#pending.set(id, pending);
      await pending;
      return read();
    }
  }

  #locked(id: SchemaId): ReadBody<T> {
    const { avro } = this.#encoding;
    if (!avro) throw new DecodeError("unknown-schema", `${describe(id)} is not among this decoder's \`schemaIds\``);
    const schema = avro.locked.get(id);
    if (schema === undefined) throw this.#unknown(id, "await decodeAsync() or readAsync(), which look it up");
    const read = avro.resolve(schema);
    this.#readers.set(id, read);
    return read;
  }

  async #fetch(id: SchemaId, source: () => Lookup | null): Promise<void> {
    try {
      const lookup = source();
      if (!lookup) throw this.#unknown(id, "set EVENTPACT_REGISTRY_URL, or give the decoder a `lookup` or that schema");
      const schema = await lookup(id, this.#subject);
      if (typeof schema !== "string") throw this.#unknown(id, "the registry lacks it; check that it is the producer's");
      this.learn(id, schema);
    } catch (cause) {
      if (cause instanceof DecodeError) throw cause;
      throw new DecodeError("unavailable", `cannot look up ${describe(id)}: ${messageOf(cause)}`, { cause });
    }
  }

  /** `remedy` applies if a registry can have the schema. It finds a fingerprint only in a subject. */
  #unknown(id: SchemaId, remedy: string): DecodeError {
    const advice = typeof id === "bigint" && this.#subject === null ? "generate the code from a newer lock" : remedy;
    const reason = `the writer's schema, ${describe(id)}, is not known: ${advice}`;
    return new DecodeError("unknown-schema", reason, { missingSchema: id });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
