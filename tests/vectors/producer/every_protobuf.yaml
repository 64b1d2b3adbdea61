contract: every_protobuf
owner: catalog
topic: every_protobuf
format: protobuf
framing: confluent
key: [name, token, day, region, small, at, local]
key_format: schema
envelope: changelog
fields:
  name: string
  token: uuid
  day: date
  region: Region
  small: int32
  at: timestamp
  local: local_timestamp
  every: Every
