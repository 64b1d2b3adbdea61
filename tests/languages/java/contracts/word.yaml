contract: word
owner: a
status: draft
topic: word
key: [text, count]
format: avro
framing: none

fields:
  text: string
  count: int64
