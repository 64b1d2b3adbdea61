// Keeps each key's newest state, although messages may be repeated or arrive late.

import { isDeepStrictEqual } from "node:util";
import type { Change, Received } from "./message.js";

type Applied<Key, State> = Received<Key, unknown, State>;

interface Slot<Key, State> {
  readonly key: Key;
  /** Null once deleted. */
  readonly state: State | null;
  readonly sequence: bigint | null;
  readonly position: Applied<Key, State>["position"];
  /** Of the latest messages that had no sequence. A redelivered one has a new offset. */
  readonly ids: readonly string[];
}

/** Ids remembered for each key. An older duplicate is followed by those after it, so the end is still right. */
const IDS = 16;

/** The properties whose values differ, in the contract's order. A NaN equals a NaN. */
export function changedFields<State extends object>(before: State, after: State): (keyof State)[] {
  return (Object.keys(after) as (keyof State)[]).filter((name) => !isDeepStrictEqual(before[name], after[name]));
}

/**
 * The last state of every key, in memory.
 *
 * Delivery is at least once. A message is ignored unless its sequence is above the key's last one, also after a delete.
 * Without sequences, it is ignored if its `id` was seen, or its offset is not above the last one.
 */
export class Table<Key extends object, State extends object> implements Iterable<[Key, State]> {
  readonly #slots = new Map<string, Slot<Key, State>>();
  /** Taken from a decoded key, since an object that a program gives may have more properties, in any order. */
  #names: (keyof Key)[] | undefined;
  #size = 0;

  /** How many keys have a state. */
  get size(): number {
    return this.#size;
  }

  /**
   * Returns what the message changed here, with the stored state as `before`. That is null for a duplicate, a stale
   * message, the same state again, and a delete of what is not there.
   */
  apply(message: Applied<Key, State>): Change<State> | null {
    const { key, sequence, position, id } = message;
    this.#names ??= Object.keys(key) as (keyof Key)[];
    const text = this.#text(key);
    const slot = this.#slots.get(text);
    if (slot && hasSeen(slot, message)) return null;
    const [before, { after }, ids] = [slot?.state ?? null, message.change(), slot?.ids ?? []];
    this.#slots.set(text, {
      key,
      state: after,
      sequence: sequence ?? slot?.sequence ?? null,
      position: position ?? slot?.position ?? null,
      ids: sequence === null && id !== null ? [...ids, id].slice(-IDS) : ids,
    });
    this.#size += Number(after !== null) - Number(before !== null);
    if (after === null) return before && { op: "delete", before, after };
    if (before === null) return { op: "insert", before, after };
    return isDeepStrictEqual(before, after) ? null : { op: "update", before, after };
  }

  /** The key's state, unless it is deleted or unknown. */
  get(key: Key): State | undefined {
    return this.#slots.get(this.#text(key))?.state ?? undefined;
  }

  /** The keys that have a state, in the order of their first messages. */
  *[Symbol.iterator](): IterableIterator<[Key, State]> {
    for (const { key, state } of this.#slots.values()) if (state !== null) yield [key, state];
  }

  *values(): IterableIterator<State> {
    for (const [, state] of this) yield state;
  }

  /**
   * Forgets the keys for which `keep` is false, to bound memory. A deleted key's state is null. Once a key is
   * forgotten, its next message counts as its first.
   */
  retain(keep: (key: Key, state: State | null) => boolean): void {
    for (const [text, { key, state }] of this.#slots) {
      if (keep(key, state)) continue;
      this.#slots.delete(text);
      if (state !== null) this.#size--;
    }
  }

  #text(key: Key): string {
    return JSON.stringify(this.#names?.map((name) => String(key[name])) ?? []);
  }
}

function hasSeen<Key, State>(slot: Slot<Key, State>, { sequence, position, id }: Applied<Key, State>): boolean {
  if (slot.sequence !== null && sequence !== null) return sequence <= slot.sequence;
  if (id !== null && slot.ids.includes(id)) return true;
  return (
    position !== null && position.partition === slot.position?.partition && position.offset <= slot.position.offset
  );
}
