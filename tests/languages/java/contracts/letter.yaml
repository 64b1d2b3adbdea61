contract: letter
owner: a
status: draft
topic: letter
key: [id]

fields:
  id: int64
  text: { type: string, claim_check: true }
