contract: every_json
owner: catalog
topic: every_json
format: json
framing: confluent
key: [name, token, day, region, small, at, local]
key_format: schema
fields:
  name: string
  token: uuid
  day: date
  region: Region
  small: int32
  at: timestamp
  local: local_timestamp
  every: Every
