# Every type that the pattern of usual JSON covers.
contract: flat
owner: shop
status: draft
topic: flat
format: json
framing: none
key: [id]

types:
  Size: { symbols: [S, L], default: S }
  Part: { fields: { name: string, count: optional<int32>, price: "decimal(4, 2)" } }
  Nothing: { fields: {} }

fields:
  id: int64
  parts: list<Part>
  marks: list<optional<bool>>
  blanks: optional<list<Nothing>>
  main: optional<Part>
  size: Size
  at: timestamp
  day: date
  weight: float32
  ratio: float64
  note: { type: string, claim_check: true, optional: true }
