# Names that Java or the support code has too.
contract: class
owner: a
status: deprecated
sunset: 2099-01-01
topic: class
key: [id]
format: json
framing: none
envelope: before_after

types:
  Object: { symbols: [symbol, values, String, _] }
  Override:
    one_of: { override: bool, string: string, list: list<List>, url: Url, branch: Object, value: int64 }
  List: { fields: { com: "map<Optional>", java: { type: bytes, deprecated: "" } } }
  Optional: { fields: { a: "optional<Types>", b: "optional<Root>", c: "optional<Framing>", d: "optional<Decoder>" } }
  Types: { fields: { a: "optional<Deprecated>", b: "optional<SuppressWarnings>", c: "optional<Schemas_>" } }
  Url: { fields: { a: "optional<URL>", b: "optional<Record>", c: "optional<TYPES>", d: "optional<Enum>" } }
  URL: { fields: {} }
  Root: { fields: {} }
  Framing: { fields: {} }
  Decoder: { fields: {} }
  Deprecated: { fields: {} }
  SuppressWarnings: { fields: {} }
  Schemas_: { fields: {} }
  Record: { fields: {} }
  TYPES: { fields: {} }
  Enum: { fields: {} }

fields:
  id: int32
  class: { type: int32, default: 1, description: '*/ \u002a/ {@code @see <b>& 日本語 😀' }
  toString: { type: int32, default: 2 }
  hash_code: { type: int32, default: 3 }
  decode: { type: int32, default: 4 }
  decoder: { type: int32, default: 5 }
  yield: { type: int32, default: 6, deprecated: "Use */ {@link nothing}." }
  equals: { type: Override, default: { override: true } }
  email: { type: string, pii: true, optional: true }
