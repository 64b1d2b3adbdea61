# Run with `eventpact test`.
x-rows: &rows
  brand: [{id: 1, name: Acme}]
  item:
    - {id: 7, name: Kettle, price: 19.90, listed_on: 2024-02-29, brand_id: 1}
    - {id: 8, name: Prototype, price: 99, brand_id: 1, published: false}
  tag: [{id: 1, name: steel}, {id: 2, name: kitchen}]
  item_tag: [{item_id: 7, tag_id: 1}, {item_id: 7, tag_id: 2}]

tests:
  only published items have events:
    rows: *rows
    events:
      - id: 7
        name: Kettle
        description: null
        price: "19.90"
        listed_on: 2024-02-29
        brand_name: Acme
        tax_status: null
        tags: [kitchen, steel]

  renaming a brand:
    rows: *rows
    statements:
      - UPDATE brand SET name = 'Apex'
    events:
      - {id: 7, brand_name: Apex}

  withdrawing an item:
    rows: *rows
    statements:
      - UPDATE item SET published = false
    events:
      - tombstone: {id: 7}
