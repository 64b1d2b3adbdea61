contract: main
owner: catalog
status: draft
topic: main
format: avro
key: [id]
fields:
  id: int64
  groups: {type: list<list<Nothing>>, default: []}
types:
  Nothing: {fields: {}}
