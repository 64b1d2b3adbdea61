contract: tick
owner: catalog
topic: tick
status: draft
format: protobuf
key_format: schema
key: [at]
fields: {at: timestamp}
