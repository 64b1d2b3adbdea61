contract: note
owner: a
status: draft
topic: note
key: [id]
format: avro

fields:
  id: int64
