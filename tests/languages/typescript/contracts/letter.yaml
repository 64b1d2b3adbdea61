contract: letter
owner: catalog
status: draft
topic: letter
format: avro
framing: none
key: [id]
fields:
  id: int64
  text: { type: string, claim_check: true }
