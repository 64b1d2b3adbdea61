contract: item
owner: catalog
topic: item
key: [id]
fields:
  id: int64
  name: string
  cents: int64
  brand: string
source:
  table: shop_item
  join:
    shop_brand: shop_item.brand_id = shop_brand.id
  select:
    name: shop_item.name
    cents: shop_item.cents
    brand: shop_brand.name
