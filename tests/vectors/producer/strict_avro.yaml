contract: strict_avro
owner: catalog
topic: strict_avro
format: avro
framing: none
key: [small]
fields:
  flag: bool
  small: int32
  name: {type: string, pii: true}
  price: decimal(4, 2)
  token: uuid
  day: date
  clock: time
  region: Region
  maybe: optional<int32>
  nothings: list<Nothing>
  points: list<Point>
  secrets: {type: map<uuid>, pii: true}
  node: optional<Node>
