contract: item
description: An item with the name of its brand.
owner: catalog
topic: kitchen.item.v1
key: [id]
# Plain JSON, so that any consumer can read it with no registry.
format: json
framing: none

fields:
  id: int64
  name: string
  brand_name: string

source:
  table: item
  capture: log
  join:
    brand: item.brand_id = brand.id
  select:
    brand_name: brand.name
