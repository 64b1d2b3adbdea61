//! `import` of `.proto` files: each side must read the other's bytes.

use super::import;
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};
use serde_json::json;

const ORDER: &str = r#"
syntax = "proto3";
package acme.orders;
import "google/protobuf/timestamp.proto";

// One order.
message Order {
  reserved 2, 4 to 5;
  int64 id = 1;
  State state = 3;
  repeated State past = 6;
  repeated Line lines = 9;
  map<string, int32> counts = 10;
  map<int32, string> notes = 11;
  google.protobuf.Timestamp at = 12;
  uint32 size = 13;
  sint64 delta = 14;
  oneof payment { string card = 15; int64 points = 16; }
  Order parent = 17;
  message Line { optional string sku = 7; }
}
enum State { STATE_NEW = 0; STATE_PAID = 5; }
"#;

#[test]
fn numbers_are_kept_and_both_sides_read_each_other() {
    let (folder, outcome) = import("order.proto", ORDER);
    outcome
        .exits(0)
        .says("like `sint64`")
        .says("the oneof")
        .says("`acme.orders.Order.Line`")
        .says("list of entries");
    let compiled = protox::compile(["order.proto"], [folder.root()]).unwrap();
    let order = DescriptorPool::from_file_descriptor_set(compiled)
        .unwrap()
        .get_message_by_name("acme.orders.Order")
        .unwrap();
    let mut event = json!({
        "id": 7, "past": ["STATE_PAID", "STATE_NEW"], "lines": [{"sku": ""}], "counts": {"a": -1}, "notes": {"3": "x"},
        "at": "2024-01-15T12:00:00.250Z", "size": u32::MAX, "points": 0, "parent": {"state": "STATE_PAID"},
    });
    let without_delta = DynamicMessage::deserialize(order.clone(), &event).unwrap();
    event["delta"] = json!(-3);
    let bytes = DynamicMessage::deserialize(order.clone(), &event).unwrap().encode_to_vec();

    let read = folder.pipe(&["decode", "order", "--raw"], &bytes).exits(0).json();
    assert_eq!(
        [&read["state"], &read["past"], &read["size"]],
        [&json!("NEW"), &json!(["PAID", "NEW"]), &json!(u32::MAX)]
    );
    let ours =
        folder.pipe(&["encode", "order", "--raw"], read.to_string().as_bytes()).exits(0).stdout;
    assert_eq!(
        DynamicMessage::decode(order, &ours[..]).unwrap().encode_to_vec(),
        without_delta.encode_to_vec()
    );

    folder.edit("contracts/order.yaml", "\nfields:\n", "\nfields:\n  gift: bool\n");
    folder.run(&["lock"]).exits(0);
    folder.run(&["check"]).exits(0);
    folder.run(&["generate", "--out", "out"]).exits(0);
    let proto = folder.read("out/proto/acme/orders/order_v1.proto");
    for line in [
        "// One order.",
        "bool gift = 18;",
        "reserved 2, 4, 5, 14;",
        "STATE_NEW = 0;",
        "STATE_PAID = 5;",
    ] {
        assert!(proto.contains(line), "{line}\n{proto}");
    }
    protox::compile(["acme/orders/order_v1.proto"], [folder.path("out/proto")]).unwrap();
    for renumbered in ["PAID: 6", "PAID: 1"] {
        let copy = eventpact_tests::Scratch::copy_of(&folder.path("contracts"));
        copy.edit("order.yaml", "PAID: 5", renumbered);
        copy.run(&["lock"]).exits(1);
    }
}

#[test]
fn a_faulty_file_is_refused_at_its_line() {
    import("a.proto", &ORDER.replace("int64 id", "Id id")).1.exits(1).says("9:3").says("Id");
    import("a.proto", "syntax = \"proto3\";").1.exits(1).says("no message");
}
