// The HTTP look-up, on a server in this process.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import { inspect } from "node:util";
import { type RegistryOptions, registry } from "contracts";
import { Class } from "contracts/class/v1";
import { encoded, SCHEMA } from "./messages.js";

type Answer = (response: ServerResponse, count: number) => void;

const value = encoded("class");
const found: Answer = (response) => response.end(JSON.stringify({ schema: SCHEMA }));

async function serve(context: TestContext, answer: Answer, options: Partial<RegistryOptions> = {}, login = "") {
  const requests: string[] = [];
  const server = createServer(({ url, headers }, response) => {
    answer(response, requests.push(`${url} ${headers.authorization}`));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  const url = `http://${login}127.0.0.1:${(server.address() as AddressInfo).port}/api/`;
  const lookup = registry({ url, ...options });
  return { url, requests, lookup, decode: () => Class.decoder({ lookup }).decodeAsync(value) };
}

test("messages that miss a schema together share one request", async (context) => {
  const { requests, decode } = await serve(context, found, { token: "t", context: "staging" });
  await Promise.all([decode(), decode()]);
  assert.equal((await decode())?.region, "eu");
  assert.deepEqual(requests, ["/api/schemas/ids/7?subject=:.staging: Bearer t"]);
});

test("a passing fault is tried again, and a failure is not remembered", async (context) => {
  const answer: Answer = (response, count) => {
    if (count === 1) response.destroy();
    else if (count < 4) response.writeHead(503).end();
    else found(response, count);
  };
  const { requests, decode } = await serve(context, answer, { retries: 1 });
  await assert.rejects(decode(), { kind: "unavailable", message: /503/ });
  assert.equal((await decode())?.region, "eu");
  assert.equal(requests.length, 4);
});

test("only so many unknown ids are remembered", async (context) => {
  const { requests, lookup } = await serve(context, (response) => response.writeHead(404).end('{"error_code":40403}'));
  context.mock.method(performance, "now", () => 0);
  for (const id of [...Array(1002).keys(), 1001, 0]) assert.equal(await lookup(id, null), null);
  assert.equal(requests.length, 1003);
  context.mock.method(performance, "now", () => 5001);
  await lookup(1001, null);
  assert.equal(requests.length, 1004);
});

test("a fingerprint is searched for in the subject's versions, as they are then", async (context) => {
  const replies = [[1, 2], { schema: "syntax = 'proto3';" }, { schema: '{"type": "int"}' }, [1], { schema: '"long"' }];
  const answer: Answer = (response, count) => response.end(JSON.stringify(replies[count - 1]));
  const { requests, lookup } = await serve(context, answer);
  assert.equal(await lookup(0x7275d51a3f395c8fn, "a/b"), '{"type": "int"}');
  // The subject was deleted, and has another first version.
  assert.equal(await lookup(0xd054e14493f41db7n, "a/b"), '"long"');
  assert.equal(await lookup(0x7275d51a3f395c8fn, "a/b"), '{"type": "int"}');
  const paths = ["", "/2", "/1", "", "/1"].map((end) => `/api/subjects/a%2Fb/versions${end} undefined`);
  assert.deepEqual(requests, paths);
});

const FAULTS: [RegExp, Answer][] = [
  [/redirects/, (response) => response.writeHead(302, { location: "/elsewhere" }).end()],
  [/credentials/, (response) => response.writeHead(401).end('{"message":"s3cr/et"}')],
  [/URL's path/, (response) => response.writeHead(404).end()],
  [/not a schema registry/, (response) => response.end("{}")],
  [/16 MB/, (response) => response.end(Buffer.alloc(17 << 20))],
];

for (const [message, answer] of FAULTS) {
  test(`a lasting fault is asked once, and shows no password: ${message.source}`, async (context) => {
    const { requests, decode } = await serve(context, answer, {}, "me:s3cr%2Fet@");
    await assert.rejects(decode(), (error: Error & { kind: string }) => {
      assert.match(error.message, message);
      assert.doesNotMatch(inspect(error), /s3cr/);
      return error.kind === "unavailable";
    });
    assert.deepEqual(requests, [`/api/schemas/ids/7 Basic ${btoa("me:s3cr/et")}`]);
  });
}

test("a reply that never ends runs out of time", async (context) => {
  const { decode } = await serve(context, (response) => response.write("{"), { timeout: 50, retries: 0 });
  await assert.rejects(decode(), { kind: "unavailable", message: /no answer within 50 ms/ });
});

test("settings that cannot work are refused at once", () => {
  for (const login of ["me:s3cret", "http://me:1/s3cret", "http://me:1#s3cret", "http://me:?s3cret"]) {
    assert.throws(() => registry({ url: `${login}@localhost` }), { message: /^the registry's URL(?!.*s3cret)/ });
  }
  assert.throws(() => registry({ url: "http://localhost", token: "a\n" }), /HTTP forbids/);
  assert.throws(() => registry({ url: "http://localhost", password: "a", token: "b" }), /give one/);
});

test("a percent sign that starts no escape is part of the password", async (context) => {
  const { requests, decode } = await serve(context, found, {}, "me:100%@");
  await decode();
  assert.deepEqual(requests, [`/api/schemas/ids/7 Basic ${btoa("me:100%")}`]);
});

test("a variable that should name a PEM file is not quoted, and is read again", async (context) => {
  const { url } = await serve(context, found);
  process.env.EVENTPACT_REGISTRY_URL = url;
  for (const name of ["CA", "CERT", "KEY"].map((ending) => `EVENTPACT_REGISTRY_${ending}`)) {
    for (const given of ["-----BEGIN s3cret", "class.bin"]) {
      process.env[name] = given;
      await assert.rejects(Class.decodeAsync(value), (error: Error) => {
        assert.doesNotMatch(inspect(error), /s3cret/);
        return error.message.endsWith(`${name} names no readable PEM file`);
      });
    }
    delete process.env[name];
  }
  assert.equal((await Class.decodeAsync(value))?.region, "eu");
});
