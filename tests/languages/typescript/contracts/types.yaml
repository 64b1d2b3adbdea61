# Names that mean something to JavaScript or to the support code.
types:
  Object:
    description: "*/ @ts-expect-error @deprecated ${x} <b>"
    fields:
      __proto__: { type: string, default: "it's `${x}` \\" }
      constructor: { type: Symbol, default: toString }
      toString: optional<string>
      decode: optional<ReadonlyMap>
      class: optional<Uint8Array>
      then: { type: int32, default: 1, deprecated: "*/ Use none." }
  Symbol:
    symbols: [constructor, toString, __proto__]
  ReadonlyMap: { fields: { a: Promise, b: Record, c: VERSION } }
  Uint8Array: { one_of: { __proto__: bytes, value: map<string> } }
  Promise: { fields: {} }
  Record: { fields: {} }
  VERSION: { fields: {} }
