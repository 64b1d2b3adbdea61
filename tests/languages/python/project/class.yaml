# Names and text that mean something to Python.
contract: class
owner: shop
status: draft
topic: class
format: json
framing: none
key: [self]
description: "It ends a docstring: \"\"\" \\N{x} \u200B {{x}} \\"

types:
  "True": { symbols: [name, value, mro, _missing_, None] }
  Decoder: { one_of: { branch: string } }
  DeprecationWarning: { fields: { value: { type: string, description: 'It ends in a "quote"' } } }

fields:
  self: int32
  from: "True"
  decode: Decoder
  mro: DeprecationWarning
  __class__: bool
  str: string
  list: { type: list<string>, default: ["'\"\\\n"] }
  dict: { type: map<list<int32>>, default: { doc: [1] } }
  date: optional<date>
  datetime: optional<timestamp>
  field: { type: string, pii: true, aliases: [former] }
  key: { type: float32, default: 0.1 }
