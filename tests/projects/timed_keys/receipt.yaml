contract: receipt
owner: catalog
topic: receipt
status: draft
key: [paid_at, booked_at, id]
fields: {id: int32, paid_at: timestamp, booked_at: local_timestamp}
