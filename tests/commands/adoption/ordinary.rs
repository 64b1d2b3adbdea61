//! DDL and YAML as other tools write them, and as people paste them.

use eventpact_tests::Scratch;
use serde_json::{Value, json};

const PARCEL: &str = "contract: parcel\nowner: catalog\ntopic: parcel\nkey: [id]\nfields:\n  id: int64\n  label: string\n";

fn project(dialect: &str, ddl: &str, source: &str) -> Scratch {
    let settings =
        format!("{}database: {{dialect: {dialect}, ddl: [schema.sql]}}\n", Scratch::SETTINGS);
    let parcel = format!("{PARCEL}status: draft\nsource: {source}\n");
    Scratch::with(&[("eventpact.yaml", &settings), ("schema.sql", ddl), ("parcel.yaml", &parcel)])
}

fn table(project: &Scratch, name: &str) -> Value {
    let tables = project.run(&["tables", "--format", "json"]).exits(0).never_says("warning").json();
    tables["tables"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}

/// A migration as `dotnet ef migrations script --idempotent` writes it.
fn migration(dialect: &str, id: &str, statements: &[&str]) -> String {
    let record = format!("INSERT INTO history (migration_id)\n    VALUES ('{id}');");
    let block = |statement: &str| {
        let guard = format!(
            "BEGIN\n    IF NOT EXISTS(SELECT 1 FROM history WHERE migration_id = '{id}') THEN\n    {statement}\n    END IF;"
        );
        match dialect {
            "postgres" => format!("\nDO $EF$\n{guard}\nEND $EF$;\n"),
            _ => format!(
                "\nDROP PROCEDURE IF EXISTS MigrationsScript;\nDELIMITER //\nCREATE PROCEDURE MigrationsScript()\n{guard}\nEND //\nDELIMITER ;\nCALL MigrationsScript();\nDROP PROCEDURE MigrationsScript;\n"
            ),
        }
    };
    statements.iter().copied().chain([&*record]).map(block).collect()
}

#[test]
fn ef_cores_guarded_statements_run_once() {
    for dialect in ["postgres", "mysql"] {
        let first = migration(
            dialect,
            "1_Parcels",
            &["CREATE TABLE parcel (id bigint PRIMARY KEY,\n old text NOT NULL);"],
        );
        let second = migration(
            dialect,
            "2_Label",
            &["ALTER TABLE parcel RENAME COLUMN old TO label;", "ALTER TABLE parcel ADD n int;"],
        );
        let script = format!(
            "CREATE TABLE IF NOT EXISTS history (migration_id varchar(150));\nSTART TRANSACTION;\n{first}{first}{second}COMMIT;\n"
        );
        let project = project(dialect, &script.replace('\n', "\r\n"), "{table: parcel}");
        let columns = table(&project, "parcel")["columns"].take();
        assert!(
            columns.as_array().unwrap().iter().map(|it| &it["name"]).eq(["id", "label", "n"]),
            "{columns}"
        );
        project.run(&["check"]).exits(0).says("no findings");
        project.write(
            "schema.sql",
            script + &migration(dialect, "3_Drop", &["ALTER TABLE parcel DROP COLUMN label;"]),
        );
        project.run(&["check"]).exits(1).says("`label` was dropped here");
    }
}

#[test]
fn a_guard_around_code_is_not_opened_and_init_names_its_line() {
    let folder = Scratch::empty();
    let code = "IF random() > 0.5 THEN\n    CREATE TABLE parcel (id int PRIMARY KEY);\n    END IF;";
    folder.write(
        "script.sql",
        format!("CREATE TABLE history (migration_id text);{}", migration("postgres", "1", &[code])),
    );
    folder
        .run(&["init", "--ddl", "script.sql", "--table", "parcel"])
        .exits(2)
        .says("script.sql:2: this runs procedural code");
}

#[test]
fn a_temporal_foreign_key_is_read_and_a_column_may_be_called_period() {
    let ddl = "CREATE TABLE locker (id int, open daterange, period int UNIQUE, PRIMARY KEY (id, open WITHOUT OVERLAPS));
        CREATE TABLE parcel (id bigint PRIMARY KEY, label text NOT NULL, locker_id int, stored daterange, period int,
          FOREIGN KEY (period) REFERENCES locker (period),
          FOREIGN KEY (locker_id, PERIOD stored) REFERENCES locker (id, PERIOD open) NOT ENFORCED);";
    let project = project("postgres", ddl, "{table: parcel}");
    let keys = table(&project, "parcel")["foreign_keys"].take();
    assert_eq!(
        [&keys[0]["columns"], &keys[1]["columns"]],
        [&json!(["period"]), &json!(["locker_id", "stored"])]
    );
    project.run(&["init", "--table", "parcel", "--name", "other"]).exits(0);
    project.run(&["check"]).exits(0);
}

#[test]
fn money_becomes_a_number_by_a_cast_and_never_by_its_text() {
    let ddl =
        "CREATE TABLE parcel (id bigint PRIMARY KEY, label text NOT NULL, fee money NOT NULL)";
    let project = project("postgres", ddl, "\n  table: parcel\n  select:\n    fee: parcel.fee");
    project.edit("parcel.yaml", "  label:", "  fee: decimal(19, 2)\n  label:");
    project.run(&["check"]).exits(1).says("write `cast(parcel.fee as decimal(19, 2))`");
    project.edit("parcel.yaml", "parcel.fee", "parcel.fee::text::decimal(19, 2)");
    project.run(&["check"]).exits(1).says("currency sign");
    project.edit("parcel.yaml", "::text", "");
    project.run(&["check"]).exits(0);
}

#[test]
fn a_pasted_blank_is_named_at_its_place() {
    let cases = [
        ("contract: ", "contract:\u{a0}", "U+00A0", "parcel.yaml:1:10"),
        ("topic: ", "topic:\u{202f}", "U+202F", "parcel.yaml:3:7"),
        ("fields:", "fields:\u{a0}", "U+00A0", "parcel.yaml:5:8"),
        ("  label: ", "  label:\u{a0}", "U+00A0", "parcel.yaml:7:9"),
        ("  id: ", "  id:\u{3000}", "U+3000", "parcel.yaml:6:6"),
        ("  id", "\u{a0}\u{a0}id", "U+00A0", "parcel.yaml:6:1"),
        ("owner", "\u{200b}owner", "U+200B", "parcel.yaml:2:1"),
        ("int64", "int64\u{200b}", "U+200B", "parcel.yaml:6:12"),
        (" [id]", "\n  -\u{a0}id", "U+00A0", "parcel.yaml:5:4"),
    ];
    for (from, to, blank, place) in cases {
        let text = PARCEL.replacen(from, to, 1);
        Scratch::with(&[("parcel.yaml", &text)]).run(&["lock"]).exits(1).says(blank).says(place);
    }
    let prose = format!("description: Prix\u{a0}: 5\u{a0}kg\n{PARCEL}").replace(": 5", " 5");
    let project = Scratch::with(&[("parcel.yaml", &prose)]);
    project.run(&["lock"]).exits(0).never_says("U+00A0");
    project.edit("parcel.yaml", "[id]", "[id");
    project.run(&["lock"]).exits(1).never_says("U+00A0");
}

#[test]
fn each_new_file_names_a_schema_that_accepts_it() {
    let folder = Scratch::empty();
    folder.run(&["init"]).exits(0);
    folder.write("contracts/.editor/contract.schema.json", "false");
    folder.run(&["init", "--table", "brand"]).exits(0);
    for file in ["eventpact", "item", "brand"] {
        let text = folder.read(&format!("contracts/{file}.yaml"));
        let path =
            text.lines().next().unwrap().strip_prefix("# yaml-language-server: $schema=").unwrap();
        let schema = serde_json::from_str(&folder.read(&format!("contracts/{path}"))).unwrap();
        let editor = jsonschema::validator_for(&schema).unwrap();
        let mut document: Value = serde_saphyr::from_str(&text).unwrap();
        editor.validate(&document).unwrap();
        document["ownr"] = json!("x");
        assert!(!editor.is_valid(&document));
    }
}
