contract: item
owner: catalog
topic: item
key: [id]
fields:
  id: int64
  name: string
  description: optional<string>
  sidebar: optional<string>
  colour: optional<string>
  price: decimal(10, 2)
  cents: int64
  listed_on: date
  brand: string
  tax: optional<string>
  on_hand: optional<int64>
  labels: list<string>
source:
  table: item
  where: item.published
  join:
    brand: item.brand_id = brand.id
    tax: {match: item.tax_id = tax.id, optional: true}
    stock: {match: stock.item_id = item.id, optional: true}
  select:
    name: item.name
    description: item.description
    sidebar: item.sidebar
    colour: item.colour
    price: item.price
    cents: item.cents
    brand: brand.name
    tax: tax.name
    on_hand: stock.on_hand
    labels: {table: label, match: label.item_id = item.id, value: label.word, order_by: [label.id]}
consumers:
  pricing: {team: catalog, uses: [id, price, cents]}
  finder: {team: search, uses: [id, name, description, sidebar, colour, listed_on, brand, tax, on_hand, labels]}
