// Instants, dates and times, from counts and from text. What is finer than the unit is floored.

import { inspect } from "node:util";
import { fail } from "./errors.js";

const DAY_MILLIS = 86_400_000;
/** The days that every language's consumer reads: some 262,000 years on each side of 1970. */
const [FIRST_DAY, LAST_DAY] = [-96_465_292, 95_026_236];

/** An instant, to the microsecond. A `Date` holds only milliseconds. */
export class Timestamp {
  /** Whole milliseconds since 1970-01-01T00:00:00Z, rounded down. */
  readonly epochMilliseconds: number;
  /** What follows that millisecond, from 0 to 999. */
  readonly microsecond: number;

  /** `new Timestamp(Date.now())` is the present. */
  constructor(epochMilliseconds: number, microsecond = 0) {
    this.epochMilliseconds = epochMilliseconds;
    this.microsecond = microsecond;
  }

  /** Takes RFC 3339 with a zone, such as `2024-01-15T12:00:00.000001Z`. */
  static parse(text: string): Timestamp {
    const instant = parseInstant(text);
    if (!instant) throw new SyntaxError(NO_INSTANT);
    return instant;
  }

  get epochMicroseconds(): bigint {
    return BigInt(this.epochMilliseconds) * 1000n + BigInt(this.microsecond);
  }

  /** -1, 0 or 1. */
  compare(other: Timestamp): number {
    return Math.sign(this.epochMilliseconds - other.epochMilliseconds || this.microsecond - other.microsecond);
  }

  /** Drops the microseconds. */
  toDate(): Date {
    return new Date(this.epochMilliseconds);
  }

  /** RFC 3339 in UTC. */
  toString(): string {
    return `${localText(this)}Z`;
  }

  toJSON(): string {
    return this.toString();
  }

  /** Throws for `<` and `>`, which would compare texts. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === "number") throw new TypeError("a Timestamp is no number: use compare() or epochMicroseconds");
    return this.toString();
  }

  [inspect.custom](): string {
    return `Timestamp(${this})`;
  }
}

function checkedDay(day: number): number {
  return day >= FIRST_DAY && day < LAST_DAY + 1 ? day : fail("the date is more than 262,000 years away");
}

export function instant(millis: number, microsecond: number): Timestamp {
  checkedDay(millis / DAY_MILLIS);
  return new Timestamp(millis, microsecond);
}

export function fromMicros(micros: number | bigint): Timestamp {
  if (typeof micros === "number") {
    const millis = Math.floor(micros / 1000);
    return instant(millis, micros - millis * 1000);
  }
  const rest = ((micros % 1000n) + 1000n) % 1000n;
  return instant(Number((micros - rest) / 1000n), Number(rest));
}

function padded(value: number, length: number): string {
  return String(value).padStart(length, "0");
}

export function dateText(day: number): string {
  const date = new Date(checkedDay(day) * DAY_MILLIS);
  const year = date.getUTCFullYear();
  const sign = year < 0 ? "-" : year > 9999 ? "+" : "";
  return `${sign}${padded(Math.abs(year), 4)}-${padded(date.getUTCMonth() + 1, 2)}-${padded(date.getUTCDate(), 2)}`;
}

export function timeText(micros: number): string {
  if (!(micros >= 0 && micros < DAY_MILLIS * 1000)) fail("not a time of day");
  const [seconds, rest] = [Math.floor(micros / 1e6), micros % 1e6];
  const fraction = rest === 0 ? "" : rest % 1000 === 0 ? `.${padded(rest / 1000, 3)}` : `.${padded(rest, 6)}`;
  const [hour, minute] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${padded(hour, 2)}:${padded(minute, 2)}:${padded(seconds % 60, 2)}${fraction}`;
}

export function localText({ epochMilliseconds, microsecond }: Timestamp): string {
  const day = Math.floor(epochMilliseconds / DAY_MILLIS);
  return `${dateText(day)}T${timeText((epochMilliseconds - day * DAY_MILLIS) * 1000 + microsecond)}`;
}

// The patterns only test a text, whose digits are then at known places. Capturing them takes several times as long.
const DATE = String.raw`\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])`;
const MINUTE = String.raw`(?:[01]\d|2[0-3]):[0-5]\d`;
const SECOND = String.raw`:(?:[0-5]\d|60)(?:\.\d+)?`;
const IS_DATE = new RegExp(`^${DATE}$`);
// Java leaves out seconds that are zero.
const IS_TIME = new RegExp(`^${MINUTE}(?:${SECOND})?$`);
const IS_LOCAL = new RegExp(`^${DATE}[Tt ]${MINUTE}(?:${SECOND})?$`);
const IS_INSTANT = new RegExp(`^${DATE}[Tt ]${MINUTE}${SECOND}(?:[Zz]|[+-]${MINUTE})$`);
const NO_INSTANT = 'not an RFC 3339 timestamp with a zone, such as "2024-01-15T12:00:00Z"';
const DAYS_BEFORE = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];

function pair(text: string, at: number): number {
  return (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;
}

/** Days since 1970, or null for a day that its month lacks. `Date` would take that for one of the next month. */
function calendar(text: string): number | null {
  const year = pair(text, 0) * 100 + pair(text, 2);
  const month = pair(text, 5);
  const leap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  const day = (DAYS_BEFORE[month - 1] ?? 0) + (month > 2 ? leap : 0) + pair(text, 8);
  if (day > (DAYS_BEFORE[month] ?? 0) + (month > 1 ? leap : 0)) return null;
  const past = year - 1;
  return past * 365 + Math.floor(past / 4) - Math.floor(past / 100) + Math.floor(past / 400) + day - 719_163;
}

/** Microseconds since midnight. A leap second becomes the last microsecond before it. */
function clock(text: string, start: number, end: number): number {
  const second = start + 6 < end ? pair(text, start + 6) : 0;
  let fraction = 0;
  for (let at = start + 9; at < start + 15; at++) fraction = fraction * 10 + (at < end ? text.charCodeAt(at) - 48 : 0);
  return (pair(text, start) * 60 + pair(text, start + 3)) * 6e7 + Math.min(second * 1e6 + fraction, 6e7 - 1);
}

function combined(text: string, end: number, offsetMinutes: number): Timestamp | null {
  const day = calendar(text);
  if (day === null) return null;
  const micros = clock(text, 11, end);
  const millis = Math.floor(micros / 1000);
  return new Timestamp(day * DAY_MILLIS + millis - offsetMinutes * 60_000, micros - millis * 1000);
}

function parseInstant(text: string): Timestamp | null {
  if (!IS_INSTANT.test(text)) return null;
  const last = text[text.length - 1];
  if (last === "Z" || last === "z") return combined(text, text.length - 1, 0);
  const end = text.length - 6;
  const minutes = pair(text, end + 1) * 60 + pair(text, end + 4);
  return combined(text, end, text[end] === "-" ? -minutes : minutes);
}

export function parseTimestamp(text: string): Timestamp {
  return parseInstant(text) ?? fail(NO_INSTANT);
}

export function parseDate(text: string): string {
  return IS_DATE.test(text) && calendar(text) !== null ? text : fail('not a date such as "2024-01-15"');
}

export function parseTime(text: string): string {
  return IS_TIME.test(text) ? timeText(clock(text, 0, text.length)) : fail('not a time such as "12:00:00"');
}

export function parseLocal(text: string): string {
  const local = IS_LOCAL.test(text) && combined(text, text.length, 0);
  return local ? localText(local) : fail('not a timestamp without a zone, such as "2024-01-15T12:00:00"');
}
