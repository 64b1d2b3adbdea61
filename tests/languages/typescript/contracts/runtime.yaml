contract: runtime
owner: catalog
status: draft
topic: runtime
format: json
key: [id, region]
fields:
  id: int64
  region: string
  email: { type: string, pii: true }
  counts: map<int64>
  blob: bytes
  object: Object
