eventpact: 1
imports: [../producer/lock]
consumes:
  every_avro@1:
  every_bare@1:
  every_bare_json@1:
  every_bare_protobuf@1:
  every_json@1:
  every_protobuf@1:
  every_single@1:
  ledger_avro@1:
  ledger_json@1:
  ledger_protobuf@1:
  ledger_single@1:
  part_avro@1: [price, lines.quantity, returned.quantity, origin.y]
  part_bare@1: [price, lines.quantity, returned.quantity, origin.y]
  part_json@1: [price, lines.quantity, returned.quantity, origin.y]
  part_protobuf@1: [price, lines.quantity, returned.quantity, origin.y]
  part_single@1: [price, lines.quantity, returned.quantity, origin.y]
  strict_avro@1:
  strict_json@1:
  strict_protobuf@1:
