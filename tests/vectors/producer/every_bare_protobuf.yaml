contract: every_bare_protobuf
owner: catalog
topic: every_bare_protobuf
format: protobuf
framing: none
key: generated
stream: append_only
fields:
  every: Every
