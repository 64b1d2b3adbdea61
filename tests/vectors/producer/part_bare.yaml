contract: part_bare
owner: catalog
topic: part_bare
format: avro
framing: none
key: [id]
types:
  Line:
    fields:
      sku: string
      quantity: int32
fields:
  id: int64
  cost: list<Shape>
  price: decimal(10, 2)
  lines: list<Line>
  receipt: {type: string, claim_check: true}
  returned: {type: list<Line>, claim_check: true, optional: true}
  origin: {type: Point, default: {x: 1, y: 2}}
