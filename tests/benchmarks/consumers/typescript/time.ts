// Times each contract's `decode` beside avsc, @bufbuild/protobuf and JSON.parse, in CPU time and interleaved rounds.
//
// The bare libraries have their default settings, under which avsc and JSON.parse cannot read every 64-bit integer.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import avsc from "avsc";
import { Decimal, Timestamp } from "contracts";

type Decode = (message: Buffer) => unknown;
type Plain = Record<string, never>;

const ROUNDS = 21;
const REPEATS = 60;
const STATUSES = ["", "UNKNOWN", "ACTIVE", "RETIRED"];

const files = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync("typescript/descriptors.binpb")));

/** The library's own reader, and how a program would make exact values of what that gives. */
const FORMATS = {
  avro: {
    bare(kind: string): Decode {
      const type = avsc.Type.forSchema(JSON.parse(readFileSync(`generated/avro/${kind}-avro-value.avsc`, "utf8")));
      return (message) => type.decode(message, 10).value;
    },
    price: (bytes: Buffer) => new Decimal(BigInt(bytes.readIntBE(0, bytes.length)), 2),
    instant: (micros: number) => new Timestamp(Math.floor(micros / 1000), micros % 1000),
    status: (symbol: string) => symbol,
  },
  protobuf: {
    bare(kind: string, name: string): Decode {
      const type = files.getMessage(`bench.${kind}_protobuf.v1.${name}`);
      assert(type);
      return (message) => fromBinary(type, message.subarray(6));
    },
    price: (text: string) => new Decimal(BigInt(text.replace(".", "")), 2),
    instant: ({ seconds, nanos }: { seconds: bigint; nanos: number }) =>
      new Timestamp(Number(seconds) * 1000 + Math.floor(nanos / 1e6), (nanos / 1000) % 1000),
    status: (number: number) => STATUSES[number],
  },
  json: {
    bare: (): Decode => (message) => JSON.parse(message.toString("utf8", 5)),
    price: (text: string) => new Decimal(BigInt(text.replace(".", "")), 2),
    instant: (text: string) => new Timestamp(Date.parse(text), Number(text.slice(23, -1))),
    status: (symbol: string) => symbol,
  },
};

function byHand(
  kind: string,
  { price, instant, status }: (typeof FORMATS)[keyof typeof FORMATS],
  bare: Decode,
): Decode {
  const line = (it: Plain) => ({ sku: it.sku, quantity: it.quantity, price: price(it.price as never) });
  const order = (it: Plain) => ({
    id: BigInt(it.id as never),
    customer: it.customer,
    status: status(it.status as never),
    placedAt: instant((it.placed_at ?? it.placedAt) as never),
    lines: (it.lines as unknown as Plain[]).map(line),
  });
  const item = (it: Plain) => ({
    id: BigInt(it.id as never),
    name: it.name,
    description: it.description,
    brand: it.brand,
    sku: it.sku,
    status: status(it.status as never),
    price: price(it.price as never),
    stock: it.stock,
    published: it.published,
    updatedAt: instant((it.updated_at ?? it.updatedAt) as never),
  });
  const make = kind === "order" ? order : item;
  return (message) => make(bare(message) as Plain);
}

const kept: unknown[] = [];

function nanoseconds(decode: Decode, messages: Buffer[]): number {
  const start = process.cpuUsage();
  for (let repeat = 0; repeat < REPEATS; repeat++) for (const message of messages) kept[0] = decode(message);
  const { user, system } = process.cpuUsage(start);
  return ((user + system) * 1000) / (REPEATS * messages.length);
}

const contracts = [];
for (const kind of ["item", "order"]) {
  for (const [form, format] of Object.entries(FORMATS)) {
    const contract = `${kind}_${form}`;
    const name = contract.replace(/(?:^|_)(.)/g, (_, first) => first.toUpperCase());
    const lines = readFileSync(`messages/${contract}.hex`, "utf8").trim().split("\n");
    const messages = lines.map((line) => Buffer.from(line, "hex"));
    const typed: Decode = (await import(`contracts/${contract}/v1`))[name].decode;
    const bare = format.bare(kind, name);
    const ways = { typed, bare, by_hand: byHand(kind, format, bare) };
    for (const message of messages) assert.deepEqual(typed(message), ways.by_hand(message));
    // All are warmed before any is timed, so that none gains from being the only type that the code has met.
    for (let round = 0; round < 5; round++) for (const way of Object.values(ways)) nanoseconds(way, messages);
    contracts.push({ contract, ways, messages });
  }
}

for (const { contract, ways, messages } of contracts) {
  const rounds = Array.from({ length: ROUNDS }, () => Object.values(ways).map((way) => nanoseconds(way, messages)));
  const median = (at: number) => rounds.map((round) => round[at] ?? 0).sort((a, b) => a - b)[ROUNDS >> 1];
  console.log(
    JSON.stringify({ contract, ...Object.fromEntries(Object.keys(ways).map((way, at) => [way, median(at)])) }),
  );
}
