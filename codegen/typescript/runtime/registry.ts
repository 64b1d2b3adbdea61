// The look-up in a schema registry, and the one that the environment names.

import { readFileSync } from "node:fs";
import { env } from "node:process";
import { fingerprint, parseSchema } from "./avro/schema.js";
import { client, type RegistryOptions } from "./http.js";
import type { Lookup } from "./revisions.js";
import { once } from "./types.js";

/** For how many milliseconds a schema that the registry lacks is not asked for again. */
const UNKNOWN_FOR = 5000;
const MAX_UNKNOWN = 1000;

/** A look-up that fetches each schema once, also when many messages miss it together. */
export function registry(options: RegistryOptions): Lookup {
  const get = client(options);
  const name = options.context?.replace(/^[.:]+|[.:]+$/g, "");
  const context = name ? `:.${name}:` : "";
  const recall = remembering();

  async function search(wanted: bigint, subject: string): Promise<string | null> {
    // A subject that names its context keeps it.
    const path = `subjects/${escaped(subject.startsWith(":.") ? subject : context + subject)}/versions`;
    for (const version of (await get(path, versionsOf)) ?? []) {
      // A version is not remembered, since a subject that is deleted and published again reuses its numbers.
      const text = await get(`${path}/${version}`, schemaOf);
      if (text !== null && fingerprintOf(text) === wanted) return text;
    }
    return null;
  }

  return (id, subject) => {
    if (typeof id === "bigint") return subject === null ? null : recall(`${id} ${subject}`, () => search(id, subject));
    const query = context && `?subject=${escaped(context)}`;
    const path = `schemas/${typeof id === "number" ? "ids" : "guids"}/${escaped(String(id))}${query}`;
    return recall(path, () => get(path, schemaOf));
  };
}

/** Keeps a schema for good, its absence for a while, and a failure not at all. */
function remembering() {
  const answers = new Map<string, Promise<string | null>>();
  /** When each absence is forgotten, soonest first. */
  const unknown = new Map<string, number>();
  return (key: string, fetch: () => Promise<string | null>) => {
    for (const [old, until] of unknown) {
      if (until > performance.now() && unknown.size <= MAX_UNKNOWN) break;
      unknown.delete(old);
      answers.delete(old);
    }
    let answer = answers.get(key);
    if (!answer) {
      answer = fetch();
      answers.set(key, answer);
      answer.then(
        (text) => text ?? unknown.set(key, performance.now() + UNKNOWN_FOR),
        () => answers.delete(key),
      );
    }
    return answer;
  };
}

function escaped(text: string): string {
  return encodeURIComponent(text).replaceAll("%3A", ":");
}

function schemaOf(json: unknown): string | undefined {
  const { schema } = Object(json);
  return typeof schema === "string" ? schema : undefined;
}

/** Newest first. */
function versionsOf(json: unknown): number[] | undefined {
  return Array.isArray(json) && json.every(Number.isInteger) ? json.toSorted((a, b) => b - a) : undefined;
}

/** A subject may also hold schemas that are not Avro. */
function fingerprintOf(text: string): bigint | null {
  try {
    return fingerprint(parseSchema(text));
  } catch {
    return null;
  }
}

/** Null unless `EVENTPACT_REGISTRY_URL` is set. The variables are read when a schema is first missed. */
export const fromEnvironment = once((): Lookup | null => {
  // A secret that was read from a file often ends with its line.
  const get = (name: string) => env[`EVENTPACT_REGISTRY_${name}`]?.replace(/[\r\n]+$/, "") || undefined;
  const url = get("URL");
  if (!url) return null;
  const [ca, cert, key] = ["CA", "CERT", "KEY"].map((name) => pem(name, get(name)));
  const [user, password, token, context] = ["USER", "PASSWORD", "TOKEN", "CONTEXT"].map(get);
  // One file may hold both.
  return registry({ url, user, password, token, context, ca, cert: cert ?? key, key: key ?? cert });
});

/** No error shows the path, since a variable meant for one may hold the key itself. */
function pem(variable: string, path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  try {
    const text = readFileSync(path, "utf8");
    if (text.includes("-----BEGIN ")) return text;
  } catch {
    // Its message quotes the path.
  }
  throw new Error(`EVENTPACT_REGISTRY_${variable} names no readable PEM file`);
}
