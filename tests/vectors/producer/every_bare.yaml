contract: every_bare
owner: catalog
topic: every_bare
format: avro
framing: none
key: [name, token, day, region, small, at, local]
fields:
  name: string
  token: uuid
  day: date
  region: Region
  small: int32
  at: timestamp
  local: local_timestamp
  every: Every
