contract: item
owner: catalog
topic: item
key: [id]
fields:
  id: int64
  name: string
  tags: list<string>
  lines: list<string>
  notes: list<string>
  stocks: list<string>
source:
  table: item
  capture: log
  select:
    tags: {table: tag, match: tag.item_id = item.id, value: tag.word, order_by: [tag.word]}
    lines: {table: line, match: line.item_id = item.id, value: line.word, order_by: [line.word]}
    notes: {table: note, match: note.item_id = item.id, value: note.word, order_by: [note.word]}
    stocks: {table: stock, match: stock.item_id = item.id, value: stock.word, order_by: [stock.word]}
