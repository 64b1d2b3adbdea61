//! `eventpact_codegen` in a build script, with the features `protobuf` and `sql`.

use crate::packaging::package::Package;
use crate::packaging::with_tools::{NOTE, TAGGED, shop};
use eventpact_tests::Scratch;

const ALL: &[&str] = &["protobuf", "sql"];

#[test]
#[ignore = "needs git and a crate registry: tests/run installs"]
fn both_features_build_the_shop_with_its_schemas_and_sql() {
    let package = shop("whole-shop", ALL);
    package
        .compiles_with(r#"eventpact_codegen::Builder::new("contracts").schemas().sql().compile()"#);
    package.runs(
        r#"use eventpact_runtime::prelude::*;
        println!("{} {}", item::v1::Item::TOPIC, item_click::v1::ItemClick::TOPIC);"#,
    );
    package.cargo(&["run"]).exits(0).says("shop.item.v1 shop.item-click.v1");
    let built = package.out_dir().join("eventpact");
    package.run(&["generate", "--out", "out"]).exits(0);
    let both = |file: &str| {
        [std::fs::read_to_string(built.join(file)).unwrap(), package.read(&format!("out/{file}"))]
    };
    for file in ["sql/install.sql", "avro/shop.item.v1-value.avsc"] {
        let [built, generated] = both(file);
        assert!(built == generated, "{file} differs");
    }
    // Only the command line formats its Rust.
    let formatted = |text: String| prettyplease::unparse(&syn::parse_file(&text).unwrap());
    let [built, generated] = both("rust/mod.rs").map(formatted);
    let differing = built.lines().zip(generated.lines()).find(|(a, b)| a != b);
    assert!(built == generated, "the Rust differs: {differing:?}");
}

#[test]
#[ignore = "needs git and a crate registry: tests/run installs"]
fn only_its_inputs_rerun_it() {
    let package = shop("watched", ALL);
    package.write("db/0001_shop.sql", package.read("contracts/schema.sql"));
    package.edit("contracts/eventpact.yaml", "[schema.sql]", "[../db]");
    assert!(package.reruns());
    assert!(!package.reruns(), "nothing changed");
    package.write("README.md", "Unrelated.");
    package.runs("println!();");
    assert!(!package.reruns(), "an unrelated edit");

    let reruns_once = |change: &str| {
        assert!(package.reruns(), "{change}");
        assert!(!package.reruns(), "the build after {change}");
    };
    package.edit("contracts/item.yaml", "An item on sale", "An item");
    reruns_once("an edited contract");
    package.write("contracts/more/note.yaml", NOTE);
    reruns_once("an added contract");
    package.run(&["lock"]).exits(0);
    reruns_once("an edited and an added lock");
    package.write("db/0002_note.sql", "CREATE TABLE note (id bigint PRIMARY KEY);");
    reruns_once("an added migration");
    package.write("db/0002_note.sql", "ALTER TABLE item DROP COLUMN listed_on;");
    package.cargo(&["build"]).exits(101).says("listed_on");
}

#[test]
#[ignore = "needs git and a crate registry: tests/run installs"]
fn it_fails_on_a_protobuf_field_until_that_is_locked() {
    let package = Package::new("numbered", ALL);
    package.write("contracts/eventpact.yaml", Scratch::SETTINGS);
    package.write("contracts/note.yaml", format!("format: protobuf\n{NOTE}"));
    package.run(&["lock"]).exits(0);
    package.edit("contracts/note.yaml", "  text: string\n", TAGGED);
    package.cargo(&["build"]).exits(101).says("tag` has no locked Protobuf number");
    package.run(&["lock"]).exits(0);
    package.cargo(&["build"]).exits(0);
}
