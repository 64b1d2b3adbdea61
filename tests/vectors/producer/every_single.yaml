contract: every_single
owner: catalog
topic: every_single
format: avro
framing: single_object
key: [name, token, day, region, small, at, local]
key_format: schema
envelope: before_after
fields:
  name: string
  token: uuid
  day: date
  region: Region
  small: int32
  at: timestamp
  local: local_timestamp
  every: Every
