// What generated modules import, as `$`, so that no name of a contract can collide with it.

export { claim } from "./claim.js";
export { decoder } from "./decoder.js";
export type { Encoding } from "./framing.js";
export type * from "./index.js";
export { json } from "./json.js";
export { keyDecoder, text } from "./key.js";
export * from "./types.js";
