// What typescript.rs prepares for the tests on ./contracts.

import { readFileSync } from "node:fs";

export const SCHEMA = readFileSync("generated/avro/class-value.avsc", "utf8");

/** One event of the contract, under the registry id 7. */
export function encoded(contract: string): Buffer {
  return readFileSync(`${contract}.bin`);
}
