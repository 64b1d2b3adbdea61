types:
  Color:
    symbols: [UNKNOWN, RED, GREEN]
    default: UNKNOWN
  Region:
    symbols: [EU, US]
  Nothing:
    fields: {}
  Point:
    fields:
      x: int32
      y: float64
  Shape:
    one_of:
      point: Point
      label: string
      sizes: list<int64>
      at: timestamp
      area: decimal(38, 10)
      color: Color
  Node:
    fields:
      next: optional<Node>
  Every:
    fields:
      flag: bool
      small: int32
      large: int64
      single: float32
      double: float64
      text: string
      blob: bytes
      digest: fixed(3)
      token: uuid
      day: date
      clock: time
      instant: timestamp
      millis: timestamp_millis
      local: local_timestamp
      price: decimal(10, 2)
      huge: decimal(38, 0)
      tiny: decimal(38, 38)
      color: Color
      shape: Shape
      maybe: optional<Shape>
      grid: list<list<optional<int32>>>
      counts: map<int64>
