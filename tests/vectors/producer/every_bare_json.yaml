contract: every_bare_json
owner: catalog
topic: every_bare_json
format: json
framing: none
key: [name]
envelope: before_after
fields:
  name: string
  every: Every
