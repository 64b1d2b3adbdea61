contract: ledger_single
owner: catalog
topic: ledger_single
format: avro
framing: single_object
key: [id]
registry: {subject: ledger_single-value}
types:
  State: {symbols: [UNKNOWN, PAID, OPEN], default: UNKNOWN}
  Side: {symbols: [DEBIT, CREDIT]}
  Payment: {one_of: {cash: bool, card: string, points: int64}}
  Note: {fields: {text: string, stars: {type: int32, default: 3}}}
fields:
  id: int64
  amount: decimal(12, 4)
  name: {type: string, aliases: [title]}
  at: timestamp
  memo: optional<string>
  state: State
  side: Side
  payment: Payment
  notes: {type: list<Note>, claim_check: true}
  fee: {type: "decimal(4, 2)", default: 1.5}
  since: {type: timestamp, default: "2024-01-15T12:00:00.000001Z"}
  limit: {type: int64, default: 9007199254740993}
  origin: {type: Point, default: {x: 1, y: 2}}
  extra: optional<bytes>
