//! What is written for stream processors, and what they are refused. `pipeline::on_joiners` runs the jobs.

mod ksqldb;

use eventpact_tests::Scratch;

const TABLES: &str = "
CREATE TABLE country (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE brand (id int PRIMARY KEY, country_id int NOT NULL, name citext NOT NULL UNIQUE);
CREATE TABLE item (
  id bigint PRIMARY KEY, brand_id int, name text NOT NULL, at timestamptz NOT NULL, big numeric(30, 2) NOT NULL,
  any_size numeric NOT NULL, weight float8 NOT NULL, labels text[] NOT NULL,
  price numeric(10, 2) NOT NULL, day date NOT NULL, seen timestamptz(3) NOT NULL, sold boolean NOT NULL, code text
);
CREATE TABLE part (id int PRIMARY KEY, item_id bigint NOT NULL, name text NOT NULL, weight float8 NOT NULL);
CREATE TABLE coded (id int PRIMARY KEY, code text NOT NULL);
CREATE TABLE loose (item_id bigint NOT NULL);";

fn project(joiners: &str, more: &str, field: &str, value: &str) -> Scratch {
    let settings = format!(
        "{}{joiners}\ndatabase: {{dialect: postgres, ddl: [schema.sql]}}\n",
        Scratch::SETTINGS
    );
    let contract = format!(
        "contract: item\nowner: catalog\ntopic: item\nkey: [id]\n{more}\ntypes: {{Size: {{symbols: [A], default: A}}}}
fields:\n  id: int64\n  x: {field}
source:
  table: item
  capture: stream
  where: item.name <> 'hidden'
  join:
    brand: {{match: item.brand_id = brand.id, optional: true}}
    country: brand.country_id = country.id
  select:\n    x: {value}\n"
    );
    let project = Scratch::with(&[
        ("eventpact.yaml", &settings),
        ("schema.sql", TABLES),
        ("item.yaml", &contract),
    ]);
    project.run(&["lock"]).exits(0);
    project
}

const PARTS: &str = "{table: part, match: part.item_id = item.id, value: part.name}";

#[test]
fn what_an_engine_cannot_do_exactly_is_named_with_a_way_out() {
    for (engine, more, field, value, message) in [
        ("flink", "format: protobuf", "string", "item.name", "Flink cannot write Protobuf"),
        ("flink", "envelope: changelog", "string", "item.name", "tell an insert from an update"),
        (
            "flink",
            "",
            "{type: string, claim_check: true}",
            "item.name",
            "`x`: Flink cannot store the body",
        ),
        (
            "flink",
            "",
            "decimal(30, 2)",
            "item.big",
            "`x`: Flink cannot encode or sort a decimal of more than 18 digits",
        ),
        ("flink", "", "list<string>", "item.labels", "read an array"),
        (
            "flink",
            "",
            "bool",
            "item.any_size > 1",
            "`x`: Flink cannot compute with a decimal of any size",
        ),
        (
            "flink",
            "",
            "bool",
            "item.name < 'b'",
            "`x`: Flink cannot compare text by the database's collation",
        ),
        ("flink", "", "optional<bool>", "brand.name = 'b'", "collation"),
        (
            "flink",
            "",
            "string",
            "split_part(item.name, 'a', 1)",
            "`x`: Flink cannot compute this `split_part`",
        ),
        (
            "flink",
            "",
            "optional<float64>",
            &PARTS.replace("part.name", "sum(part.weight)"),
            "aggregate floats",
        ),
        (
            "flink",
            "",
            "list<string>",
            &PARTS.replace("part.name", "item.name"),
            "`x`: Flink cannot let a nested source read the rows around it",
        ),
        (
            "flink",
            "",
            "int64",
            "{table: loose, match: loose.item_id = item.id, value: count(*)}",
            "tell the rows of `loose` apart",
        ),
    ] {
        let refused =
            project(&format!("joiners: [{engine}]"), more, field, value).run(&["check"]).exits(1);
        refused.says("error[joiner-limit]").says(message).says("= help: ");
    }
}

#[test]
fn a_job_is_written_for_each_engine_that_can_run_it() {
    let (lists, out) = (project("", "", "list<string>", PARTS), Scratch::empty());
    lists
        .run(&["generate", "--out", out.root().to_str().unwrap()])
        .exits(0)
        .says("`x`: ksqlDB cannot");
    assert!(
        out.path("flink/item_v1.sql").exists()
            && !out.path("ksqldb").exists()
            && !out.path("debezium/ksqldb").exists()
    );
    project("joiners: Flink", "", "list<string>", PARTS)
        .run(&["check"])
        .exits(0)
        .never_says("joiner-limit");
    let by_text = PARTS.replace('}', ", order_by: [part.name]}");
    project("joiners: flink", "", "list<string>", &by_text)
        .run(&["check"])
        .exits(0)
        .says("sorts it by its UTF-8 bytes");
    project("", "format: protobuf", "string", "item.name")
        .run(&["check"])
        .exits(1)
        .never_says("ksqlDB");
}

#[test]
fn a_nested_field_of_an_input_is_read_or_refused_by_name() {
    let head = "owner: catalog\nkey: generated\nstream: append_only";
    let visit = format!(
        "contract: visit\ntopic: visit\n{head}\nfields: {{place: Place, origin: optional<Place>}}
types: {{Place: {{fields: {{city: string, country: {{type: string, default: PE}}, tags: list<string>}}}}}}\n"
    );
    let check = |engine: &str, value: &str| {
        let seen = format!(
            "contract: seen\ntopic: seen\n{head}\nfields: {{x: optional<bool>}}\nsource: {{contract: visit, select: {{x: {value} is null}}}}\n"
        );
        let settings = format!("{}joiners: {engine}\n", Scratch::SETTINGS);
        Scratch::with(&[
            ("eventpact.yaml", &settings),
            ("visit.yaml", &visit),
            ("seen.yaml", &seen),
        ])
        .run(&["check"])
    };
    for value in ["visit.place.city", "place.country", "visit.origin.city"] {
        check("flink", value).exits(0).never_says("joiner-limit");
    }
    check("flink", "visit.origin.country")
        .exits(1)
        .says("tell a null `origin.country` from one that an older event lacks");
    check("flink", "visit.place.tags").exits(1).says("Flink cannot read `visit.place.tags`");
    check("ksqldb", "visit.place.city").exits(1).says("ksqlDB cannot");
}

#[test]
fn flink_ranks_nan_as_the_database_does() {
    for (value, comparisons) in [
        ("item.weight > 1.5", 1),
        ("item.weight between 1 and 2", 2),
        ("item.weight in (1, 2, 3)", 3),
        ("case item.weight when 1 then true else false end", 1),
        ("nullif(item.weight, 1) is null", 1),
        ("item.id > 1", 0),
    ] {
        let project = project("joiners: flink", "", "bool", value);
        project.run(&["generate", "--out", "out"]).exits(0);
        let sql = project.read("out/flink/item_v1.sql");
        assert_eq!(sql.matches("THEN (CAST((CAST(").count(), comparisons, "{value}");
    }
}

#[test]
fn a_column_that_is_read_from_now_on_starts_new_topics() {
    let topics = |value| {
        let project = project("joiners: flink", "", "optional<string>", value);
        project.run(&["generate", "--out", "out"]).exits(0);
        super::json(&project, "out/debezium/flink/connector.json")["config"]["transforms.route0.topic.replacement"].clone()
    };
    assert_eq!(topics("country.name"), topics("upper(country.name)"));
    assert_ne!(topics("country.name"), topics("item.name"));
}

mod with_tools {
    use super::*;
    use eventpact_tests::Outcome;

    #[test]
    #[ignore = "needs sh and awk: tests/run tools"]
    fn parameters_stay_text_and_none_may_be_missing() {
        let project = project("joiners: flink", "", "string", "item.name || '${KAFKA_BROKERS}'");
        project.run(&["generate", "--out", "out"]).exits(0);
        let fill = |id: &str| {
            let mut sh = std::process::Command::new("sh");
            sh.current_dir(project.path("out/flink")).args(["fill.sh", "item_v1.sql"]);
            Outcome::of(sh.env("KAFKA_BROKERS", r"it's\&${X}").env("ITEM_V1_VALUE_ID", id), b"")
        };
        assert!(fill("").exits(2).says("ITEM_V1_VALUE_ID is not set").stdout.is_empty());
        fill("7); DROP").exits(2).says("is not a number");
        let job = fill("7").exits(0).says(r"'it''s\&${X}'").says("HEX(7)").text();
        assert_eq!(job.matches("it''s").count(), job.matches("bootstrap.servers").count());
    }
}
