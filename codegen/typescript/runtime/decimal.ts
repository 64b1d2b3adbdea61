// Exact decimals, and the way from each format's form to one at a field's precision and scale.

import { endianness } from "node:os";
import { inspect } from "node:util";
import { fail } from "./errors.js";

/** An exact decimal number: `unscaled` with a point before its last `scale` digits. */
export class Decimal {
  readonly unscaled: bigint;
  readonly scale: number;

  /** `new Decimal(1250n, 2)` is 12.50. */
  constructor(unscaled: bigint, scale: number) {
    this.unscaled = unscaled;
    this.scale = scale;
  }

  /** Takes plain digits such as `-12.50`, and keeps their scale. */
  static parse(text: string): Decimal {
    const parts = /^([+-]?\d+)(?:\.(\d+))?$/.exec(text);
    if (!parts) throw new SyntaxError('not a decimal number such as "-12.50"');
    const [, whole, fraction = ""] = parts;
    return new Decimal(BigInt(whole + fraction), fraction.length);
  }

  add(other: Decimal): Decimal {
    const scale = Math.max(this.scale, other.scale);
    return new Decimal(
      rescale(this.unscaled, scale - this.scale) + rescale(other.unscaled, scale - other.scale),
      scale,
    );
  }

  subtract(other: Decimal): Decimal {
    return this.add(new Decimal(-other.unscaled, other.scale));
  }

  multiply(other: Decimal): Decimal {
    return new Decimal(this.unscaled * other.unscaled, this.scale + other.scale);
  }

  /** -1, 0 or 1, whatever the scales. */
  compare(other: Decimal): number {
    return Math.sign(Number(this.subtract(other).unscaled));
  }

  /** The nearest `number`. */
  toNumber(): number {
    return Number(this.toString());
  }

  /** Plain digits, with `scale` of them after the point. */
  toString(): string {
    const isNegative = this.unscaled < 0n;
    const digits = String(isNegative ? -this.unscaled : this.unscaled).padStart(this.scale + 1, "0");
    const point = digits.length - this.scale;
    return `${isNegative ? "-" : ""}${digits.slice(0, point)}${this.scale > 0 ? "." : ""}${digits.slice(point)}`;
  }

  toJSON(): string {
    return this.toString();
  }

  /** Throws for `<` and `>`, which would compare texts. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === "number") throw new TypeError("a Decimal is no number: use compare() or toNumber()");
    return this.toString();
  }

  [inspect.custom](): string {
    return `Decimal(${this})`;
  }
}

/** Adds digits, or takes zeros away. */
export function rescale(unscaled: bigint, digits: number): bigint {
  const factor = 10n ** BigInt(Math.abs(digits));
  if (digits >= 0) return unscaled * factor;
  return unscaled % factor === 0n ? unscaled / factor : fail("the value has more digits than this revision's scale");
}

const WIDE = new BigInt64Array(1);
const HALVES = new Int32Array(WIDE.buffer);
const LOW = endianness() === "LE" ? 0 : 1;

/** `BigInt(safeInteger)` in half the time. */
export function widen(value: number): bigint {
  HALVES[LOW] = value;
  HALVES[1 - LOW] = Math.floor(value / 2 ** 32);
  return WIDE[0] as bigint;
}

/** A `number` holds this many digits exactly. */
const SAFE_DIGITS = 15;

/** The unscaled value of any spelling that the type holds exactly: `12.5`, `+12.500`, or Java's `1.25E+1`. */
export function parseUnscaled(text: string, precision: number, scale: number): bigint {
  // Most texts are short and at the declared scale, and a regular expression would take several times as long.
  const point = scale === 0 ? text.length : text.length - scale - 1;
  if (point < 1 || point + scale > Math.min(precision, SAFE_DIGITS)) return parseAny(text, precision, scale);
  let value = 0;
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (at !== point && digit >= 0 && digit <= 9) value = value * 10 + digit;
    else if (at !== point || text[at] !== ".") return parseAny(text, precision, scale);
  }
  return widen(value);
}

function parseAny(text: string, precision: number, scale: number): bigint {
  const [, sign = "", whole = "", fraction = "", exponent = "0"] =
    /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/.exec(text) ?? [];
  if (whole + fraction === "") fail('not a decimal number such as "-12.50"');
  const digits = (whole + fraction).replace(/^0+/, "");
  if (digits === "") return 0n;
  let count = digits.length;
  while (digits[count - 1] === "0") count--;
  const shift = scale + Number(exponent) + (digits.length - count) - fraction.length;
  if (shift < 0) fail(`decimal(${precision}, ${scale}) holds ${scale} digit(s) after the point, and never rounds`);
  if (count + shift > precision) fail(`a decimal has more than ${precision} digits`);
  return rescale(BigInt(sign + digits.slice(0, count)), shift);
}
