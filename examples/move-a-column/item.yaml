contract: item
description: An item on sale, with its brand, tax status and tags resolved.
owner: catalog
topic: shop.item.v1
key: [id]

fields:
  id: int64
  name: string
  description:
    type: string
    optional: true
  price:
    type: decimal(10, 2)
    description: List price in euros, before tax.
  listed_on: date
  brand_name: string
  tax_status:
    type: string
    optional: true
  tags: list<string>

source:
  table: item
  where: item.published
  join:
    brand: item.brand_id = brand.id
    item_price: item_price.item_id = item.id
    tax_status:
      match: item.tax_status_id = tax_status.id
      optional: true
  select:
    price: item_price.amount
    brand_name: brand.name
    tax_status: tax_status.name
    tags:
      table: item_tag
      match: item_tag.item_id = item.id
      join:
        tag: item_tag.tag_id = tag.id
      value: tag.name
      order_by: [tag.name]

consumers:
  search:
    team: discovery
    uses: [id, name, description, brand_name, tags]
  pricing:
    team: checkout
    uses: [id, price, tax_status]
