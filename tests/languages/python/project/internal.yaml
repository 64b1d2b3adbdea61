contract: internal
owner: shop
status: deprecated
sunset: 2999-01-01
topic: internal
format: protobuf
framing: none
key: [id]

fields:
  id: int64
  count: int32
  names: { type: map<string>, pii: true }
