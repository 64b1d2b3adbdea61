contract: person
owner: catalog
status: draft
topic: person
format: json
framing: none
envelope: before_after
key: [id]
fields:
  id: int64
  email: {type: string, pii: true, aliases: [mail]}
  nickname: optional<string>
  seen: optional<timestamp_millis>
  wakes: optional<time>
  balances: {type: "map<decimal(20, 2)>", default: {eur: 1}}
