// The error that programs see, and the faults that gather its path on their way out. Neither quotes a value.

import type { SchemaId } from "./framing.js";

/**
 * - `malformed`: no further try will decode the message.
 * - `unknown-schema`: the schema that wrote it is not known.
 * - `missing-body`: the store lacks the body of a claim check.
 * - `unavailable`: the look-up or the store failed, and may succeed later.
 */
export type ErrorKind = "malformed" | "unknown-schema" | "missing-body" | "unavailable";

/** Why a message was not decoded. */
export class DecodeError extends Error {
  override readonly name = "DecodeError";
  readonly kind: ErrorKind;
  /** The contract's names for the place, such as `lines[2].quantity`. It is empty for the message as a whole. */
  readonly path: string;
  /** The writer's schema, if that is all that the decoder lacks. */
  readonly missingSchema: SchemaId | null;

  constructor(
    kind: ErrorKind,
    reason: string,
    details: { path?: string; missingSchema?: SchemaId; cause?: unknown } = {},
  ) {
    super(details.path ? `\`${details.path}\`: ${reason}` : reason, details);
    this.kind = kind;
    this.path = details.path ?? "";
    this.missingSchema = details.missingSchema ?? null;
  }
}

const LONGEST_KEY = 100;

/** Thrown inside a body. It is no `Error`, since a stack trace would be taken before the path is known. */
export class Fault {
  readonly reason: string;
  /** Innermost first. */
  steps: { text: string; isKey?: true }[] = [];

  constructor(reason: string) {
    this.reason = reason;
  }
}

export function fail(reason: string): never {
  throw new Fault(reason);
}

export function missing(): never {
  fail("the field is absent, and has no default");
}

export function truncated(): never {
  fail("the bytes end inside this value");
}

export function inField(error: unknown, field: { name: string; pii?: boolean } | undefined): unknown {
  if (error instanceof Fault && field) {
    if (field.pii) error.steps = error.steps.map((step) => (step.isKey ? { text: "[..]" } : step));
    error.steps.push({ text: `.${field.name}` });
  }
  return error;
}

export function atIndex(error: unknown, index: number): unknown {
  if (error instanceof Fault) error.steps.push({ text: `[${index}]` });
  return error;
}

export function atKey(error: unknown, key: string): unknown {
  const shown = key.length > LONGEST_KEY ? `${key.slice(0, LONGEST_KEY)}...` : key;
  if (error instanceof Fault) error.steps.push({ text: `[${JSON.stringify(shown)}]`, isKey: true });
  return error;
}

/** A fault as programs see it, with `part` before its reason. Any other error stays as it is. */
export function reported(error: unknown, part = ""): unknown {
  if (!(error instanceof Fault)) return error;
  const path = error.steps.reduce((below, step) => step.text + below, "").slice(1);
  return new DecodeError("malformed", part + error.reason, { path });
}
