//! `.proto` files of each syntax and edition, with their imports and options.

use super::import;
use eventpact_tests::Scratch;
use serde_json::{Value, json};

fn contract(folder: &Scratch) -> Value {
    folder.run(&["lock"]).exits(0);
    serde_saphyr::from_str(&folder.read("contracts/parcel.yaml")).unwrap()
}

fn types(record: &Value) -> String {
    let shown =
        |(name, field): (&String, &Value)| format!("{name}: {}", field["type"].as_str().unwrap());
    Vec::from_iter(record["fields"].as_object().unwrap().iter().map(shown)).join(", ")
}

const EDITION: &str = r#"// edition = "1999"; {
edition = "2024";
package acme;
import option "google/protobuf/cpp_features.proto";
option features.enforce_naming_style = STYLE_LEGACY;
option features.(pb.cpp).string_type = VIEW;

export message Parcel {
  reserved 9; reserved weight;
  // Its "number".
  int64 id = 1;
  string label = 2 [features.(pb.cpp).string_type = CORD, features.field_presence = IMPLICIT];
  repeated int32 sizes = 3 [features.repeated_field_encoding = EXPANDED];
  map<string, int32> counts = 4;
  .acme.Parcel.Part part = 5 [features = { field_presence: LEGACY_REQUIRED }];
  Part wrapped = 6 [features.message_encoding = DELIMITED];
  oneof via { string door = 7; }
  string note = 8 [default = "a \"; } ]", features.utf8_validation = NONE];
  local message Part { State state = 1; }
}
enum State { option features.enum_type = CLOSED; STATE_OPEN = 1; }
"#;

#[test]
fn an_edition_keeps_the_presence_that_its_features_give() {
    let (folder, outcome) = import("a.proto", EDITION);
    outcome.exits(0).says("`acme.Parcel.wrapped`: no field type is encoded like `group`");
    let parcel = contract(&folder);
    assert_eq!(
        types(&parcel),
        "id: optional<int64>, label: string, sizes: list<int32>, counts: map<int32>, part: Part, door: optional<string>, note: string"
    );
    assert_eq!(parcel["fields"]["id"]["description"], "Its \"number\".");
    assert_eq!(parcel["reserved"], json!({"weight": 9, "wrapped": 6}));
    // A zero id, two sizes that are not packed, and an empty part.
    let read =
        folder.pipe(&["decode", "parcel", "--raw"], &hex::decode("0800180118022a00").unwrap());
    let event = json!({"id": 0, "label": "", "sizes": [1, 2], "counts": {}, "part": {"state": null}, "door": null, "note": "a \"; } ]"});
    assert_eq!(read.exits(0).json(), event);

    import("a.proto", &EDITION.replace("int64 id", "Id id")).1.exits(1).says("a.proto:11:");
    import("a.proto", &EDITION.replace("2024", "2099"))
        .1
        .exits(1)
        .says("a.proto: edition 2099 is not known");
}

#[test]
fn a_files_features_hold_for_its_scalars_and_a_key_is_never_optional() {
    let text = "edition = '2023'; option features.field_presence = IMPLICIT;
        message Parcel { int64 id = 1 [features.field_presence = EXPLICIT]; int32 a = 2; int32 b = 3 [features.field_presence = EXPLICIT]; Parcel up = 4; }";
    let folder = Scratch::empty();
    folder.write("a.proto", text);
    folder.run(&["import", "a.proto", "--key", "id"]).exits(0).says("the presence of `Parcel.id`");
    assert_eq!(
        types(&contract(&folder)),
        "id: int64, a: int32, b: optional<int32>, up: optional<Parcel>"
    );
}

#[test]
fn imports_are_found_from_the_modules_root_and_well_known_types_keep_their_bytes() {
    let folder = Scratch::empty();
    let known = ["any", "duration", "empty", "field_mask", "struct", "wrappers"];
    let imports =
        String::from_iter(known.map(|name| format!("import 'google/protobuf/{name}.proto';")));
    let fields = ["Any", "Duration", "Empty", "FieldMask", "Struct", "Int64Value"].iter().zip(2..);
    let fields =
        String::from_iter(fields.map(|(ty, n)| format!("google.protobuf.{ty} f{n} = {n};")));
    folder.write(
        "proto/acme/v1/parcel.proto",
        format!(
            "syntax = 'proto3'; package acme.v1; import 'acme/geo/place.proto'; {imports}
          message Events {{ message Parcel {{ acme.geo.Place place = 1; {fields} }} }}"
        ),
    );
    let import = ["import", "proto/acme/v1/parcel.proto", "--message", "Events.Parcel"];
    folder.run(&import).exits(1).says("acme/geo/place.proto").says("-I");
    folder.write(
        "proto/acme/geo/place.proto",
        "\u{feff}edition = '2023';\r\npackage acme.geo; message Place { int32 x = 1; }",
    );
    folder.run(&import).exits(0).says("the place of `Parcel`");
    let bytes = hex::decode("0a0208001a020805320b0a090a016b12041a0268693a020807").unwrap();
    let read = folder.pipe(&["decode", "parcel", "--raw"], &bytes).exits(0).json();
    assert_eq!(
        [
            &read["place"]["x"],
            &read["f3"]["seconds"],
            &read["f6"]["fields"]["k"]["string_value"],
            &read["f7"]["value"]
        ],
        [&json!(0), &json!(5), &json!("hi"), &json!(7)]
    );
    assert_eq!(
        folder.pipe(&["encode", "parcel", "--raw"], read.to_string().as_bytes()).exits(0).stdout,
        bytes
    );
}

#[test]
fn defaults_limits_and_wide_numbers_are_kept() {
    let folder = Scratch::empty();
    folder.write(
        "rules.proto",
        "package buf.validate; import 'google/protobuf/descriptor.proto';
         extend google.protobuf.FieldOptions { optional Rules field = 1159; }
         message Rules { optional Text string = 14; optional Whole int32 = 3; optional int32 ignore = 27; }
         message Text { optional uint64 min_len = 2; optional uint64 max_len = 3; optional string pattern = 6; }
         message Whole { optional int32 lt = 2; optional int32 gte = 5; }",
    );
    folder.write(
        "a.proto",
        "import 'rules.proto';
         message Parcel {
           required uint64 id = 1;
           optional float ratio = 2 [default = 0.1];
           optional string code = 3 [debug_redact = true, (buf.validate.field).string = {min_len: 1, max_len: 8, pattern: '^[A-Z]+$'}];
           optional int32 floor = 4 [(buf.validate.field).int32 = {gte: -2, lt: 10}];
           optional int32 outside = 5 [(buf.validate.field).int32 = {gte: 10, lt: 5}];
           optional int32 unless = 6 [(buf.validate.field) = {ignore: 1, int32: {gte: 1}}];
           optional Sign sign = 7;
           required Parcel inner = 8;
           extensions 100 to 199;
         }
         extend Parcel { optional int32 more = 100; }
         enum Sign { MINUS = -1; }",
    );
    let outcome = folder.run(&["import", "a.proto"]).exits(0);
    outcome
        .says("`string.min_len`")
        .says("validation of `Parcel.outside`")
        .says("the extension `more`")
        .says("`required`");
    let fields = json!({
        "id": {"type": "optional<int64>", "number": 1, "min": 0},
        "ratio": {"type": "float32", "number": 2, "default": 0.1},
        "code": {"type": "optional<string>", "number": 3, "max_length": 8, "pattern": "^[A-Z]+$", "pii": true},
        "floor": {"type": "optional<int32>", "number": 4, "min": -2, "max": 9},
        "outside": {"type": "optional<int32>", "number": 5},
        "unless": {"type": "optional<int32>", "number": 6},
        "sign": {"type": "optional<int32>", "number": 7},
        "inner": {"type": "optional<Parcel>", "number": 8},
    });
    assert_eq!(contract(&folder)["fields"], fields);
}
