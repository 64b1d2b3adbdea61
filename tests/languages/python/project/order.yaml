contract: order
owner: shop
status: draft
topic: order
format: avro
framing: confluent
key: [id]
envelope: before_after

types:
  Payment: { one_of: { card: string, points: int64 } }

fields:
  id: int64
  total: decimal(12, 2)
  payment: Payment
  weight: float32
  note: { type: string, claim_check: true, optional: true }
