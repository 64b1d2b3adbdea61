# Names and descriptions that mean something to Go's tools, or that the generated package declares.
contract: internal
owner: catalog
status: draft
topic: internal
format: json
framing: none
key: [id]
description: |
  Text that gofmt rewrites.

  A lone phrase


  ''quoted'' and ``doubled``

  [link]: https://example.com

  +build ignore
  go:build ignore

  Deprecated: it is not.
types:
  Table: {fields: {string: string, go_string: int32, branch: bool, image_url: string}}
  Topic: {symbols: [A, a]}
  TopicA: {fields: {}}
  Decode: {one_of: {key: string, value: int32}}
fields:
  id: int64
  table: optional<Table>
  topic: optional<Topic>
  clash: optional<TopicA>
  decode: optional<Decode>
  old: {type: optional<string>, deprecated: Use id.}
