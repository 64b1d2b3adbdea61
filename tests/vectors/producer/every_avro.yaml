contract: every_avro
owner: catalog
topic: every_avro
format: avro
framing: confluent
key: [id]
fields:
  id: int64
  every: Every
