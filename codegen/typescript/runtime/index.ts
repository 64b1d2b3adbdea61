// What programs import from `contracts`. Each contract's types are in `contracts/NAME/vN`.

export { ClaimCheck, type Store } from "./claim.js";
export { Decimal } from "./decimal.js";
export type { Decoder, DecoderOptions } from "./decoder.js";
export { DecodeError, type ErrorKind } from "./errors.js";
export type { SchemaId } from "./framing.js";
export type { RegistryOptions } from "./http.js";
export type { KeyDecoder } from "./key.js";
export type { Change, Message, Received } from "./message.js";
export { registry } from "./registry.js";
export type { Lookup } from "./revisions.js";
export { changedFields, Table } from "./table.js";
export { Timestamp } from "./time.js";
