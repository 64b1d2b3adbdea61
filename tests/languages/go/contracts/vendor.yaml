contract: vendor
owner: catalog
status: draft
topic: vendor
format: protobuf
key: [id]
fields:
  id: int64
