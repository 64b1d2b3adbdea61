// Requests to a registry, bounded in time and size. They follow no redirect, and their errors hold no secret.

import { Buffer } from "node:buffer";
import * as http from "node:http";
import * as https from "node:https";
import { unescape as percentDecoded } from "node:querystring";
import { setTimeout as pause } from "node:timers/promises";
import { DecodeError } from "./errors.js";

/** How to reach a registry that speaks Confluent's API. */
export interface RegistryOptions {
  /** It may have a path, and a user and password. */
  readonly url: string;
  readonly user?: string | undefined;
  readonly password?: string | undefined;
  /** A bearer token, in place of a password. */
  readonly token?: string | undefined;
  /** The context that holds the subjects and ids, where the registry has contexts. */
  readonly context?: string | undefined;
  /** The authorities to trust, as PEM. */
  readonly ca?: string | undefined;
  /** The client's certificate, as PEM. */
  readonly cert?: string | undefined;
  /** Its private key, as PEM. */
  readonly key?: string | undefined;
  /** For each attempt, in milliseconds. The default is 15,000. */
  readonly timeout?: number | undefined;
  /** After the first attempt. The default is 3. */
  readonly retries?: number | undefined;
}

const MAX_REPLY_MB = 16;
const FIRST_PAUSE = 100;
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];

/** What one attempt gave: a reply's JSON, which is null if the registry lacks the thing, or else a fault. */
type Outcome = { readonly json: unknown } | { readonly fault: string; readonly mayPass: boolean };

/** Gets a path's JSON, and `pick`s the answer from it. Null means that the registry has no such thing. */
export type Get = <T>(path: string, pick: (json: unknown) => T | undefined) => Promise<T | null>;

export function client(options: RegistryOptions): Get {
  const url = checked(options.url);
  const { ca, cert, key, timeout = 15_000, retries = 3 } = options;
  const headers = { accept: "application/vnd.schemaregistry.v1+json", ...authorization(options, url) };
  const base = `${url.origin}${url.pathname.replace(/\/+$/, "")}`;
  const { get } = url.protocol === "https:" ? https : http;

  async function attempt(address: string): Promise<Outcome> {
    const signal = AbortSignal.timeout(timeout);
    try {
      return await outcome(
        await new Promise((resolve, reject) => {
          get(address, { headers, signal, ca, cert, key }, resolve).on("error", reject);
        }),
      );
    } catch (error) {
      const { code = "the request failed" } = error as { code?: string };
      if (signal.aborted) return { fault: `no answer within ${timeout} ms`, mayPass: true };
      // The system's errors, such as ECONNREFUSED, and not a refused certificate.
      return { fault: code, mayPass: /^E(?!RR_)/.test(code) };
    }
  }

  return async (path, pick) => {
    const address = `${base}/${path}`;
    for (let tried = 0; ; tried++) {
      const result = await attempt(address);
      const answer = "fault" in result ? undefined : result.json === null ? null : pick(result.json);
      if (answer !== undefined) return answer;
      const { fault, mayPass } = "fault" in result ? result : NO_REGISTRY;
      if (!mayPass || tried >= retries) throw new DecodeError("unavailable", `GET ${address}: ${fault}`);
      await pause(FIRST_PAUSE * 2 ** Math.min(tried, 6) * (1 + Math.random()));
    }
  };
}

const NO_REGISTRY = { fault: "that is not a schema registry's reply, so check the URL", mayPass: false };

function checked(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  // An `@` further on, or a query, is a password that was not encoded.
  if (url && /^https?:$/.test(url.protocol) && !/[?#]/.test(text) && !url.pathname.includes("@")) return url;
  throw new TypeError(
    "the registry's URL must be http:// or https://, a host and at most a path; " +
      "percent-encode a password in it, or set EVENTPACT_REGISTRY_PASSWORD",
  );
}

function authorization({ user, password, token }: RegistryOptions, url: URL): { authorization?: string } {
  const given = user || password ? `${user ?? ""}:${password ?? ""}` : null;
  const login = given ?? ((url.username || url.password) && percentDecoded(`${url.username}:${url.password}`));
  if (login && token) throw new TypeError("the registry has both a password and a token; give one");
  if (login) return { authorization: `Basic ${Buffer.from(login).toString("base64")}` };
  if (token && /[^ -~]/.test(token)) throw new TypeError("the registry's token holds a character that HTTP forbids");
  return token ? { authorization: `Bearer ${token}` } : {};
}

/** The server's words are left out, since it may echo a secret. */
async function outcome(response: http.IncomingMessage): Promise<Outcome> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > MAX_REPLY_MB << 20) return { fault: `the reply is longer than ${MAX_REPLY_MB} MB`, mayPass: false };
    chunks.push(chunk);
  }
  const [status, json] = [response.statusCode ?? 0, parsed(Buffer.concat(chunks).toString())];
  if (status >= 200 && status < 300) return json ? { json } : NO_REGISTRY;
  // A wrong URL's 404 has no such code.
  const code = Number(Object(json).error_code);
  if (status === 404 && code >= 40401 && code <= 40409) return { json: null };
  return { fault: `the registry answered ${status}${hint(status)}`, mayPass: PASSING_STATUSES.includes(status) };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function hint(status: number): string {
  if (status >= 300 && status < 400) return "; give the URL that it redirects to";
  if (status === 401 || status === 403) return "; check the credentials";
  return status === 404 ? "; check the URL's path" : "";
}
