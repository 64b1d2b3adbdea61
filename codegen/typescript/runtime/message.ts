// A Kafka message from any client, and what a decoder makes of it.

import { Buffer } from "node:buffer";
import { DecodeError } from "./errors.js";
import { asBuffer, canonicalUuid } from "./text.js";

type Text = Uint8Array | string;
type HeadersByName = { readonly [name: string]: Text | readonly Text[] | null | undefined };

/** A message as Kafka's clients give it, with its key and value as bytes. */
export interface Message {
  readonly key?: Uint8Array | null | undefined;
  /** Null is a tombstone. Some clients give that as `undefined`. */
  readonly value: Uint8Array | null | undefined;
  /** An object, a `Map`, or a list of pairs or of objects. Of a repeated header the last counts. */
  readonly headers?:
    | HeadersByName
    | Iterable<readonly [Text, Text | null | undefined] | HeadersByName>
    | null
    | undefined;
  /** With `offset`, it orders the events that have no sequence. */
  readonly partition?: number | undefined;
  readonly offset?: bigint | number | string | undefined;
}

/** What happened to a key. `before` is known under `envelope: before_after`, and to a `Table`. */
export type Change<State> =
  | { readonly op: "insert"; readonly before: null; readonly after: State }
  | { readonly op: "update"; readonly before: State | null; readonly after: State }
  | { readonly op: "delete"; readonly before: State | null; readonly after: null };

/** A decoded message. `State` is the contract's record, which is the event unless it has an envelope. */
export interface Received<Key, Event, State = Event> {
  readonly key: Key;
  /** Null for a tombstone. */
  readonly event: Event | null;
  /** Rises with each message of the key, where an outbox wrote it. */
  readonly sequence: bigint | null;
  /** A UUID that is the same in every delivery of one message. */
  readonly id: string | null;
  /** The W3C trace context of the transaction that caused it. */
  readonly traceparent: string | null;
  readonly position: { readonly partition: number; readonly offset: bigint } | null;
  /** What the message says happened, whatever the envelope. The tombstone after an enveloped delete is a second one. */
  change(): Change<State>;
}

export type Headers = ReadonlyMap<string, Buffer | null>;

export function headersOf({ headers }: Message): Headers {
  const found = new Map<string, Buffer | null>();
  const bytes = (text: Text) => (typeof text === "string" ? Buffer.from(text) : asBuffer(text));
  const add = (name: Text, given: HeadersByName[string]) => {
    const value = (Array.isArray(given) ? given.at(-1) : given) ?? null;
    found.set(typeof name === "string" ? name : asBuffer(name).toString(), value === null ? null : bytes(value));
  };
  for (const item of headers && Symbol.iterator in headers ? headers : [headers ?? {}]) {
    if (Array.isArray(item)) add(item[0], item[1]);
    else for (const [name, value] of Object.entries(item)) add(name, value);
  }
  return found;
}

/** What a contract's messages mean. */
export interface Stream {
  readonly hasEnvelope: boolean;
  readonly isChangelog: boolean;
}

export function received<Key, Event, State>(
  { key, event }: { key: Key; event: Event | null },
  { partition, offset }: Message,
  headers: Headers,
  stream: Stream,
): Received<Key, Event, State> {
  const text = (name: string) => headers.get(name)?.toString() ?? null;
  const [id, op] = [text("id"), text("eventpact-op")];
  return {
    key,
    event,
    sequence: sequenceOf(text("eventpact-sequence")),
    id: id === null ? null : canonicalUuid(id),
    traceparent: text("traceparent"),
    position: partition === undefined || offset === undefined ? null : { partition, offset: BigInt(offset) },
    change: () => changeOf(event, op, stream),
  };
}

function sequenceOf(text: string | null): bigint | null {
  if (text === null) return null;
  if (/^\+?\d{1,40}$/.test(text) && BigInt(text) < 1n << 64n) return BigInt(text);
  // An event whose order is unknown must not pass for one that has none.
  throw new DecodeError("malformed", "the header `eventpact-sequence` is not a number");
}

function changeOf<State>(event: unknown, header: string | null, stream: Stream): Change<State> {
  if (event === null) return { op: "delete", before: null, after: null };
  const assumed = header === "INSERT" || header === "UPDATE" ? header : stream.isChangelog ? "UPDATE" : "INSERT";
  const envelope = stream.hasEnvelope ? event : { op: assumed, after: event };
  const { op, before = null, after } = envelope as { op: string; before?: State | null; after: State | null };
  if (op === "DELETE") return { op: "delete", before, after: null };
  if (after === null) throw new DecodeError("malformed", "`after` is null, and `op` is not `DELETE`");
  return op === "INSERT" ? { op: "insert", before: null, after } : { op: "update", before, after };
}
