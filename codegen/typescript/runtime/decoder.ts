// Decodes the messages of one contract, from any of its revisions.

import { DecodeError } from "./errors.js";
import type { Encoding, SchemaId } from "./framing.js";
import { readKey } from "./key.js";
import { headersOf, type Message, type Received, received, type Stream } from "./message.js";
import { fromEnvironment } from "./registry.js";
import { type Lookup, Revisions } from "./revisions.js";
import { asBuffer } from "./text.js";

export interface DecoderOptions {
  /** Where unknown Avro schemas come from: `EVENTPACT_REGISTRY_URL` by default, and nowhere if null. */
  readonly lookup?: Lookup | null | undefined;
  /** Registry ids that hold exactly the schema of today's writer. For Protobuf and JSON, other ids are then errors. */
  readonly schemaIds?: Iterable<number> | undefined;
}

/**
 * Decodes the messages of one contract, and throws a `DecodeError` for one that it cannot.
 *
 * An Avro message is read only once its writer's schema is known. The async methods fetch it; the others cannot wait.
 */
export interface Decoder<Key, Event, State = Event> {
  /** Decodes a message's value, unless its schema must be fetched first. Only null is a tombstone. */
  readonly decode: (value: Uint8Array | null | undefined) => Event | null;
  /** Like `decode`, and fetches a schema that it has not met. */
  readonly decodeAsync: (value: Uint8Array | null | undefined) => Promise<Event | null>;
  /** Like `decode`, for a whole message: its key and headers too. */
  readonly read: (message: Message) => Received<Key, Event, State>;
  /** Like `read`, and fetches a schema that it has not met. */
  readonly readAsync: (message: Message) => Promise<Received<Key, Event, State>>;
  /** Takes a writer's Avro schema from any source, such as after an error with a `missingSchema`. */
  readonly learn: (id: SchemaId, schema: string) => void;
  /** A new decoder of the same contract, which has learnt nothing. */
  readonly decoder: (options?: DecoderOptions) => Decoder<Key, Event, State>;
}

export interface Contract<Key, Event> extends Stream {
  readonly key: Encoding<Key>;
  readonly value: Encoding<Event>;
  readonly subject: string | null;
}

export function decoder<Key, Event, State>(
  contract: Contract<Key, Event>,
  { lookup, schemaIds }: DecoderOptions = {},
): Decoder<Key, Event, State> {
  const revisions = new Revisions(contract.value, contract.subject, schemaIds);
  const source = lookup === undefined ? fromEnvironment : () => lookup;

  const decode = (value: Uint8Array | null | undefined) =>
    value === null || value === undefined ? null : revisions.read(asBuffer(value), null);

  function read(message: Message): Received<Key, Event, State> {
    const headers = headersOf(message);
    if (!message.key) throw new DecodeError("malformed", "the message has no key");
    const key = readKey(contract.key, asBuffer(message.key), headers.get("__key_schema_id") ?? null);
    const value = message.value ?? null;
    const event = value === null ? null : revisions.read(asBuffer(value), headers.get("__value_schema_id") ?? null);
    return received({ key, event }, message, headers, contract);
  }

  return {
    decode,
    decodeAsync: (value) => revisions.fetching(() => decode(value), source),
    read,
    readAsync: (message) => revisions.fetching(() => read(message), source),
    learn: (id, schema) => revisions.learn(id, schema),
    decoder: (options) => decoder(contract, options),
  };
}
