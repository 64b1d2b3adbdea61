contract: reading
owner: catalog
status: draft
topic: reading
format: avro
key: [at]
fields:
  at: timestamp
  wide: {type: bytes, avro: {logical_type: decimal, precision: 50, scale: 2}}
  notes: {type: optional<string>, claim_check: true}
