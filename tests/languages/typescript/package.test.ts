// What the vectors cannot show: JavaScript's own pitfalls, and the package's API. It runs on ./contracts.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { changedFields, Decimal, type Lookup, type Message, Table, Timestamp } from "contracts";
import { Class, type ClassKey } from "contracts/class/v1";
import { Letter } from "contracts/letter/v1";
import { NodeModules } from "contracts/node_modules/v1";
import { Runtime } from "contracts/runtime/v1";
import { encoded, SCHEMA } from "./messages.js";

const key = Buffer.from('[9007199254740993,"eu"]');
const value = encoded("class");
const known = Class.decoder({ schemaIds: [7] });

for (const [name, { decode }] of Object.entries({ class: known, node_modules: NodeModules, runtime: Runtime })) {
  const bytes = encoded(name);

  test(`${name}: no name or map key reaches a prototype`, () => {
    const event = decode(bytes);
    assert.equal(event?.id, 9007199254740993n);
    assert.deepEqual(
      [...event.counts],
      [
        ["__proto__", -(2n ** 63n)],
        ["constructor", 2n],
      ],
    );
    assert.deepEqual(event.object, {
      proto: "it's `$".concat("{x}` \\"),
      constructor_: "toString",
      toString_: null,
      decode: null,
      class: { $case: "__proto__", value: new Uint8Array([1]) },
      // biome-ignore lint/suspicious/noThenProperty: the contract has this field.
      then: 1,
    });
  });

  test(`${name}: console.log hides personal data`, () => {
    const event = decode(bytes);
    assert.equal(event?.email, "hunter2");
    assert.match(inspect([event]), /region: 'eu',\s+email: <pii>,/);
  });

  test(`${name}: a view into a larger array is read, and not kept`, () => {
    const larger = new Uint8Array([9, ...bytes, 9]);
    const event = decode(larger.subarray(1, -1));
    larger.fill(0);
    assert.deepEqual(event, decode(bytes));
  });
}

test("JSON: absent fields are not inherited, and digits in strings stay text", () => {
  const read = (id: string) => {
    const rest = String.raw`"region":"\"1e5\\","email":"","counts":{},"blob":"AQ","object":{}`;
    return Runtime.decode(Buffer.from(`\0\0\0\0\x07{"id":${id},${rest}}`));
  };
  const event = read("9223372036854775807");
  assert.deepEqual([event?.id, event?.region, event?.object.toString_], [2n ** 63n - 1n, '"1e5\\', null]);
  for (const id of ["9223372036854775808", "9007199254740993.5", '"1"']) assert.throws(() => read(id), { path: "id" });
});

test("JSON: a large integer is exact beside a string of millions of escapes", () => {
  const rest = `"region":"${"\\n".repeat(1e7)}","email":"\\\\\\"1","counts":{},"blob":"","object":{}`;
  const event = Runtime.decode(Buffer.from(`\0\0\0\0\x07{${rest},"id":9007199254740993}`));
  assert.deepEqual([event?.id, event?.region.length, event?.email], [9007199254740993n, 1e7, '\\"1']);
});

test("a fault in a message's key has its path", () => {
  const error = { kind: "malformed", path: "id", message: /^`id`: in the key: / };
  assert.throws(() => known.read({ key: Buffer.from('["x","eu"]'), value }), error);
});

test("messages that miss a schema together share one call of any look-up, and keep their order", async () => {
  const [answers, order] = [[Promise.reject(new Error("down")), SCHEMA], [] as number[]];
  const decoder = Class.decoder({ lookup: () => answers.shift() });
  const batch = () => Promise.allSettled([0, 1, 2].map((at) => decoder.decodeAsync(value).then(() => order.push(at))));
  await batch();
  assert.deepEqual([answers.length, order], [1, []]);
  await batch();
  assert.deepEqual(order, [0, 1, 2]);
});

test("Protobuf: a field of another wire type is refused", () => {
  const regionAsNumber = Buffer.concat([encoded("node_modules"), Buffer.from([0x10, 0])]);
  assert.throws(() => NodeModules.decode(regionAsNumber), { kind: "malformed", path: "region" });
});

test("decode names the async form, and needs it only once", async () => {
  const decoder = Class.decoder({ lookup: async () => SCHEMA });
  assert.throws(() => decoder.decode(value), { kind: "unknown-schema", missingSchema: 7, message: /decodeAsync/ });
  assert.deepEqual(await decoder.decodeAsync(value), decoder.decode(value));
  await assert.rejects(Class.decodeAsync(value), { kind: "unknown-schema", message: /EVENTPACT_REGISTRY_URL/ });
  const down: Lookup = () => Promise.reject(new Error("down"));
  await assert.rejects(Class.decoder({ lookup: down }).decodeAsync(value), { kind: "unavailable" });
  assert.throws(() => Runtime.decoder({ schemaIds: [8] }).decode(encoded("runtime")), { kind: "unknown-schema" });
});

test("a store is asked only for a body's URI, and its failure is unavailable", async () => {
  const fetch = async (prefix: string) => {
    // An id of 1, and a claim check with no hash and no size.
    const uri = Buffer.from(prefix + "0".repeat(64));
    const check = Letter.decode(Buffer.from([2, (2 * uri.length) | 0x80, 1, ...uri, 0, 0]))?.text;
    return check?.fetch(() => Promise.reject(new Error("down")));
  };
  await assert.rejects(fetch("eventpact://a.letter.v1/"), { kind: "unavailable", message: /down$/ });
  await assert.rejects(fetch("eventpact://../"), { kind: "malformed", message: /URI/ });
});

test("a writer's schema cannot make a few bytes take for ever", () => {
  let type: unknown = { type: "record", name: "R0", fields: [] };
  for (let level = 1; level < 60; level++) {
    const fields = [
      { name: "a", type },
      { name: "b", type: `R${level - 1}` },
    ];
    type = { type: "record", name: level < 59 ? `R${level}` : "Class", fields };
  }
  const decoder = Class.decoder();
  decoder.learn(7, JSON.stringify(type));
  assert.throws(() => decoder.decode(value), { kind: "malformed", message: /more values/ });
  assert.throws(() => decoder.learn(8, `${"[".repeat(1e5)}${"]".repeat(1e5)}`), { kind: "unknown-schema" });
});

test("headers are read as each client gives them", () => {
  const [name, five] = ["eventpact-sequence", Buffer.from("5")];
  const forms: Message["headers"][] = [
    { [name]: five },
    { [name]: ["4", "5"] },
    [{ [name]: "4" }, { [name]: five }],
    new Map([[Buffer.from(name), five]]),
  ];
  for (const headers of forms) assert.equal(known.read({ key, value, headers }).sequence, 5n);
  const { position } = known.read({ key, value, partition: 0, offset: "9007199254740993" });
  assert.deepEqual(position, { partition: 0, offset: 9007199254740993n });
});

test("a table finds a key by its value, and forgets on request", () => {
  const table = new Table<ClassKey, Class>();
  const state = table.apply(known.read({ key, value }))?.after;
  assert(state);
  assert.equal(table.get({ region: "eu", id: 9007199254740993n }), state);
  assert.equal(table.get(state), state);
  assert.equal(table.get({ region: "eu", id: 9007199254740992n }), undefined);
  assert.deepEqual(changedFields(state, { ...state, counts: new Map(state.counts), region: "us" }), ["region"]);
  assert.equal(table.size, 1);
  table.retain(() => false);
  assert.deepEqual([table.size, [...table.values()]], [0, []]);
});

test("a Decimal is exact, and refuses to be compared as text", () => {
  const [a, b] = [Decimal.parse("0.1"), Decimal.parse("-0.25")];
  assert.equal(`${a.add(b)} ${a.subtract(b)} ${a.multiply(b)}`, "-0.15 0.35 -0.025");
  assert.deepEqual([a.compare(b), a.compare(Decimal.parse("0.100")), b.toNumber()], [1, 0, -0.25]);
  assert.equal(JSON.stringify(b), '"-0.25"');
  assert.throws(() => a < b, TypeError);
  assert.throws(() => Decimal.parse("1,5"), SyntaxError);
});

test("a Timestamp keeps its microseconds, and agrees with Date on every day", () => {
  const instant = Timestamp.parse("1970-01-01 00:59:59.9999999+01:00");
  assert.deepEqual([instant.epochMicroseconds, `${instant}`], [-1n, "1969-12-31T23:59:59.999999Z"]);
  assert.equal(instant.compare(new Timestamp(-1, 998)), 1);
  for (let millis = Date.UTC(1896, 0); millis < Date.UTC(2004, 0); millis += 86_400_001) {
    assert.equal(Timestamp.parse(new Date(millis).toISOString()).toDate().getTime(), millis);
  }
  assert.throws(() => Timestamp.parse("1900-02-29T00:00:00Z"), SyntaxError);
});
