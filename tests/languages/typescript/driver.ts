// Runs cases on the generated package, and prints a result for each. tests/vectors/README.md has their forms.

import { readFileSync } from "node:fs";
import {
  ClaimCheck,
  Decimal,
  DecodeError,
  type Decoder,
  type KeyDecoder,
  type Lookup,
  Table,
  Timestamp,
} from "contracts";

interface Case {
  contract: string;
  value?: string | null;
  key?: string;
  messages?: {
    key: string | null;
    value: string | null;
    headers: [string, string | null][];
    partition?: number;
    offset?: number;
  }[];
  bodies?: Record<string, string | null>;
  registry?: boolean;
}

const [cases = "", schemas = ""] = process.argv.slice(2).map((path) => readFileSync(path, "utf8"));
const known: Record<string, string> = JSON.parse(schemas);

const fromFile: Lookup = (id) => {
  if (typeof id === "bigint") return known[`fingerprint:${id.toString(16).padStart(16, "0")}`];
  return known[`${typeof id === "number" ? "id" : "guid"}:${id}`];
};

const bytes = (hex: string | null | undefined) => (typeof hex === "string" ? Buffer.from(hex, "hex") : null);

async function shown(value: unknown, given: Case): Promise<unknown> {
  const all = (values: Iterable<unknown>) => Promise.all([...values].map((item) => shown(item, given)));
  if (typeof value === "bigint" || typeof value === "number") return String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Decimal || value instanceof Timestamp) return value.toString();
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value instanceof Map) return Object.fromEntries((await all(value)) as [string, unknown][]);
  if ("$case" in value && "value" in value) return { [String(value.$case)]: await shown(value.value, given) };
  if (!(value instanceof ClaimCheck)) return all(Object.values(value));
  const { bodies = {} } = given;
  const store = (uri: string) => bytes(bodies[uri.replace(value.uri.slice(0, -64), "")]);
  const parts = [value.uri, value.sha256, value.size];
  if (Object.hasOwn(bodies, value.sha256)) parts.push(await value.fetch(store));
  return all(parts);
}

async function run(given: Case): Promise<unknown> {
  const exported: object[] = Object.values(await import(`contracts/${given.contract.replace("@", "/v")}`));
  const key = bytes(given.key);
  if (key) {
    const keys = exported.find((it) => "decode" in Object(it) && !("read" in it)) as KeyDecoder<unknown>;
    return { key: await shown(keys.decode(key), given) };
  }
  const standard = exported.find((it) => "read" in Object(it)) as Decoder<object, unknown, object>;
  const lookup = given.registry === false ? null : fromFile;
  const decoder = process.env.EVENTPACT_REGISTRY_URL ? standard : standard.decoder({ lookup });
  if (!given.messages) return { event: await shown(await decoder.decodeAsync(bytes(given.value)), given) };

  const table = new Table<object, object>();
  const changes = [];
  for (const { key, value, headers, partition, offset } of given.messages) {
    const pairs = headers.map(([name, value]) => [name, bytes(value)] as const);
    const message = { key: bytes(key), value: bytes(value), headers: pairs, partition, offset };
    changes.push(table.apply(await decoder.readAsync(message))?.op ?? null);
  }
  return { changes, rows: await shown([...table], given) };
}

for (const line of cases.split("\n").filter(Boolean)) {
  const result = await run(JSON.parse(line)).catch((error) => {
    if (!(error instanceof DecodeError)) throw error;
    return { error: error.kind, path: error.path, message: error.message };
  });
  console.log(JSON.stringify(result));
}
