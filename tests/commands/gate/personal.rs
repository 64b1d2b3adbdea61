//! `pii` follows the data into every field that it fills.

use super::*;

const TABLES: &str = "
CREATE TABLE country (code text PRIMARY KEY);
CREATE TABLE person (
  id int PRIMARY KEY, email text NOT NULL UNIQUE, nick text NOT NULL, active bool NOT NULL, phone text,
  country text NOT NULL REFERENCES country, data jsonb NOT NULL, aliases text[] NOT NULL, team_id int NOT NULL
);
CREATE TABLE former_person (PRIMARY KEY (id)) INHERITS (person);
CREATE TABLE team (id int PRIMARY KEY, lead_id int NOT NULL, billed_to text NOT NULL REFERENCES person (email), cc text NOT NULL);";

const PERSON: &str = "\
contract: person
owner: catalog
topic: person
key: [id]
access: {readers: [], classification: confidential}
types:
  Home: {fields: {country: string}}
  Contact: {fields: {nick: string, email: {type: string, pii: true}}}
fields:
  id: int32
  email: {type: optional<string>, pii: true}
  phone: {type: optional<string>, pii: true}
  ssn: {type: optional<string>, pii: true}
  aliases: {type: list<string>, pii: true}
  home: {type: Home, pii: true}
  contact: Contact
source:
  table: person
  select:
    phone: case when active then phone end
    ssn: data -> 'ids' ->> 'ssn'
    home: {select: {country: country}}
    contact: {select: {nick: nick, email: email}}
";
const CLICK: &str = "contract: click\nowner: search\ntopic: click\nkey: generated\nstream: append_only\nfields:\n  id: int32\n";
const OTHER: &str = "other.yaml";
const GUARDED: &str = "access: {readers: [], classification: confidential}\n";

fn people() -> Scratch {
    let settings =
        format!("{}database: {{dialect: postgres, ddl: [schema.sql]}}\n", Scratch::SETTINGS);
    Scratch::with(&[("eventpact.yaml", &settings), ("schema.sql", TABLES), ("person.yaml", PERSON)])
}

/// Adds a contract whose field `x` has this type and value.
fn with_other(from: &str, ty: &str, value: &str) -> Scratch {
    let project = people();
    project.write("click.yaml", CLICK);
    let stream = if from.starts_with("contract") { "stream: append_only\n" } else { "" };
    project.write(
        OTHER,
        format!(
            "contract: other\nowner: catalog\ntopic: other\nkey: [id]\n{GUARDED}{stream}\
             types:\n  Pair: {{fields: {{nick: string, email: string}}}}\n  Either: {{one_of: {{mail: string, number: int32}}}}\n\
             fields:\n  id: int32\n  x: {{type: '{ty}'}}\nsource:\n  {from}\n  select:\n    x: {value}\n"
        ),
    );
    project
}

fn checked(project: &Scratch) -> Outcome {
    project.run(&["check", "--format", "json"])
}

/// Each error as its rule, contract and path. Whether a joiner can run a source is another matter.
fn errors(outcome: &Outcome) -> Vec<String> {
    let errors = findings(outcome)
        .into_iter()
        .filter(|found| found["severity"] == "error" && found["rule"] != "joiner-limit");
    let words = |found: Value| {
        ["rule", "contract", "path"].map(|key| found[key].as_str().unwrap_or_default()).join(" ")
    };
    errors.map(words).collect()
}

fn first_error(outcome: Outcome) -> Value {
    findings(&outcome.exits(1)).into_iter().find(|found| found["severity"] == "error").unwrap()
}

const OWN: &str = "table: person";
const TEAM: &str = "table: team";
const LED: &str = "table: team\n  join: {lead: {table: person, match: team.lead_id = lead.id}}";
const COPIED: &str = "table: team\n  join: {person: team.cc = person.email}";
const STREAM: &str = "contract: click\n  join: {person: click.id = person.id}";

#[test]
fn a_marked_column_fills_no_unmarked_field() {
    let members =
        |rest: &str| format!("{{table: person, match: person.team_id = team.id, {rest}}}");
    for (from, ty, value, path) in [
        (OWN, "string", "email", "x"),
        (OWN, "string", "nick || md5(lower(email))", "x"),
        (OWN, "bool", "case when email like '%.gov' then true else false end", "x"),
        (OWN, "optional<string>", "phone", "x"),
        (OWN, "string", "country", "x"),
        (OWN, "string", "data", "x"),
        (OWN, "optional<string>", "data ->> 'ids'", "x"),
        (OWN, "list<string>", "aliases", "x"),
        (OWN, "Pair", "{select: {nick: nick, email: email}}", "x.email"),
        (OWN, "Either", "{select: {mail: phone, number: team_id}}", "x.mail"),
        ("table: former_person", "string", "email", "x"),
        (LED, "string", "lead.email", "x"),
        (COPIED, "string", "team.cc", "x"),
        (TEAM, "string", "billed_to", "x"),
        (TEAM, "list<string>", &members("value: person.email"), "x"),
        (TEAM, "list<Pair>", &members("order_by: person.id"), "x.email"),
        (TEAM, "map<string>", &members("key: person.email, value: person.nick"), "x"),
        (TEAM, "optional<string>", &members("value: max(person.email)"), "x"),
        (STREAM, "optional<string>", "upper(email)", "x"),
        (STREAM, "string", "person.home.country", "x"),
        (STREAM, "Pair", "person.contact", "x.email"),
        (STREAM, "list<string>", "person.aliases", "x"),
    ] {
        let project = with_other(from, ty, value);
        let outcome = checked(&project);
        assert_eq!(
            errors(&outcome),
            [format!("pii-unmarked other@1 {path}")],
            "{value}: {}",
            outcome.text()
        );
        project.edit(OTHER, "x: {type:", "x: {pii: true, type:");
        // Where `x` also holds `nick`, its mark now reaches that in turn.
        let left = errors(&checked(&project));
        assert!(left.iter().all(|it| it == "pii-unmarked person@1 contact.nick"), "{left:?}");
    }
}

#[test]
fn what_only_selects_or_orders_rows_and_what_lies_beside_a_mark_is_free() {
    let members = "{table: person, match: person.team_id = team.id, where: person.phone is not null, \
        value: person.nick, order_by: person.email}";
    for (from, ty, value) in [
        (OWN, "string", "nick"),
        (OWN, "bool", "active"),
        (OWN, "optional<string>", "data ->> 'theme'"),
        (TEAM, "string", "cc"),
        (TEAM, "list<string>", members),
        (COPIED, "string", "person.nick"),
        ("table: team\n  join: {country: team.cc = country.code}", "string", "country.code"),
        (STREAM, "string", "person.contact.nick"),
    ] {
        assert_eq!(errors(&checked(&with_other(from, ty, value))), [""; 0], "{value}");
    }
}

#[test]
fn a_key_the_same_contract_and_another_version_are_no_exception() {
    let project = people();
    let head = "owner: catalog\ntopic: other\nkey: [login]\nfields: {login: string}\n";
    project.write(
        OTHER,
        format!("contract: other\n{head}source: {{table: person, select: {{login: email}}}}"),
    );
    assert_eq!(errors(&checked(&project)), ["pii-unmarked other@1 login"]);
    project.write(OTHER, format!("contract: person\nversion: 2\n{}", head.replace("login", "ssn")));
    assert_eq!(errors(&checked(&project)), ["pii-unmarked person@2 ssn"]);

    let project = people();
    project.edit("person.yaml", "nick: nick", "nick: email");
    assert_eq!(errors(&checked(&project)), ["pii-unmarked person@1 contact.nick"]);
}

#[test]
fn a_mark_reaches_back_to_the_stream_that_fills_it() {
    let project = with_other(STREAM, "string", "person.contact.nick");
    project.edit(OTHER, "x: {type:", "x: {pii: true, type:");
    assert_eq!(errors(&checked(&project)), ["pii-unmarked person@1 contact.nick"]);
}

#[test]
fn a_join_to_an_imported_fact_keeps_its_marks_and_its_readers() {
    let producer = people();
    producer.edit("person.yaml", "readers: []", "readers: [search]");
    producer.run(&["lock"]).exits(0);
    let base = Scratch::with(&[("click.yaml", CLICK)]);
    let project = Scratch::copy_of(base.root());
    project.edit("eventpact.yaml", "", &format!("imports: [{:?}]\n", producer.path("lock")));
    let source = "  x: optional<string>\nsource: {contract: click, join: {person: click.id = person.id}, select: {x: person.ssn}}";
    project.write(OTHER, CLICK.replace("click", "other") + source);
    assert_eq!(errors(&checked(&project)), ["pii-unmarked other@1 x"]);
    project.edit(OTHER, "x: optional<string>", "x: {type: optional<string>, pii: true}");
    assert_eq!(errors(&check_against(&project, &base)), ["pii-spread other@1 x"]);
    project.edit(OTHER, "", GUARDED);
    check_against(&project, &base).exits(0);
}

#[test]
fn a_waiver_lasts_through_a_migration_and_ends_with_the_value_that_it_was_for() {
    let base = with_other(OWN, "optional<string>", "right(email, 3)");
    waive(&base, OTHER, &first_error(checked(&base)));
    checked(&base).exits(0).says("waived: Agreed.");
    let changed = |from: &str, to: &str| {
        let project = Scratch::copy_of(base.root());
        project.edit(OTHER, from, to);
        project
    };
    let renamed = changed("right(email", "RIGHT(person.mail");
    renamed.write("schema.sql", format!("{TABLES}ALTER TABLE person RENAME email TO mail;"));
    renamed.edit("person.yaml", "email: email}}", "email: mail}}\n    email: mail");
    check_against(&renamed, &base).exits(0);
    for value in ["email", "right(email, 30)", "right(phone, 3)"] {
        let project = changed("right(email, 3)", value);
        check_against(&project, &base).exits(1).says("a new `reason`");
        project.edit(OTHER, "Agreed.", "Agreed again.");
        assert_eq!(errors(&check_against(&project, &base)), ["not-rehearsed other@1 "]);
    }
    checked(&changed("right(email, 3)", "nick")).exits(0).says("waiver-unused");
    checked(&changed("path: x, ", "")).exits(1).says("needs a `path`");
}

#[test]
fn a_marked_field_cannot_be_swapped_for_an_unmarked_one() {
    let base = people();
    let project = with_other(OWN, "optional<string>", "phone");
    project.edit("person.yaml", "case when active then phone end", "null");
    checked(&project).exits(0);
    let found = errors(&check_against(&project, &base));
    assert_eq!(found, ["pii-unmarked other@1 x", "not-rehearsed person@1 "]);
}

#[test]
fn another_contract_takes_personal_data_no_further_without_a_waiver() {
    let base = people();
    for (access, message) in [
        ("", "so every team may now read what only `catalog` could"),
        ("access: {readers: [search], classification: restricted}\n", "so `search` may now read"),
        ("access: {readers: []}\n", "under a lower classification than `person@1` has"),
    ] {
        for from in [OWN, STREAM] {
            let project = with_other(from, "optional<string>", "email");
            project.edit(OTHER, "x: {type:", "x: {pii: true, type:");
            check_against(&project, &base).exits(0);
            project.edit(OTHER, GUARDED, access);
            let outcome = check_against(&project, &base).says(message);
            assert_eq!(errors(&outcome), ["pii-spread other@1 x"]);
            waive(&project, OTHER, &first_error(outcome));
            check_against(&project, &base).exits(0);
            check_against(&project, &project).exits(0).never_says("pii-spread");
        }
    }
}

#[test]
fn a_new_version_a_released_draft_and_a_renamed_column_spread_it_too() {
    let (base, project) = (people(), people());
    let next = "contract: person\nversion: 2\nowner: catalog\ntopic: next\nkey: generated\nfields: {ssn: {type: string, pii: true}}";
    project.write(OTHER, format!("status: draft\n{next}"));
    check_against(&project, &base).exits(0);
    let drafted = Scratch::copy_of(project.root());
    project.write(OTHER, next);
    assert_eq!(errors(&check_against(&project, &drafted)), ["pii-spread person@2 ssn"]);

    let project = with_other(OWN, "optional<string>", "mobile");
    project.edit(OTHER, GUARDED, "");
    project.edit(OTHER, "x: {type:", "x: {pii: true, type:");
    project.write("schema.sql", format!("{TABLES}ALTER TABLE person RENAME phone TO mobile;"));
    project.edit("person.yaml", "then phone", "then mobile");
    assert_eq!(errors(&check_against(&project, &base)), ["pii-spread other@1 x"]);
}

#[test]
fn a_job_does_not_get_another_teams_data_from_a_shared_change_topic() {
    let job = |name: &str, owner: &str, field: &str| {
        format!(
            "contract: {name}\nowner: {owner}\ntopic: {name}\nkey: [id]\n{GUARDED}\
             fields: {{id: int32, {field}}}\nsource: {{table: person, capture: stream}}\n"
        )
    };
    let base = people();
    base.write("person.yaml", job("person", "catalog", "email: {type: string, pii: true}"));
    let project = Scratch::copy_of(base.root());
    project.write(OTHER, job("other", "catalog", "nick: string"));
    check_against(&project, &base).exits(0);
    project.write(OTHER, job("other", "search", "nick: string"));
    assert_eq!(errors(&check_against(&project, &base)), ["pii-spread other@1 person"]);
    check_against(&project, &project).exits(0);
    project.edit("person.yaml", "stream", "commit");
    check_against(&project, &base).exits(0);
}

#[test]
fn marking_what_is_already_published_needs_no_waiver() {
    let base = with_other(OWN, "string", "email");
    base.edit(OTHER, GUARDED, "");
    let project = Scratch::copy_of(base.root());
    project.edit(OTHER, "x: {type:", "x: {pii: true, type:");
    check_against(&project, &base).exits(0);
}

#[test]
fn types_with_more_paths_than_can_be_listed_are_traced() {
    let levels: String = (0..40)
        .map(|n| format!("  T{n}: {{fields: {{a: optional<T{0}>, b: optional<T{0}>}}}}\n", n + 1))
        .collect();
    let version = |number: u32, pii: bool| {
        format!(
            "contract: deep\nversion: {number}\nowner: catalog\ntopic: deep{number}\nkey: generated\nfields: {{top: T0}}\n\
             types:\n{levels}  T40: {{fields: {{ssn: {{type: string, pii: {pii}}}}}}}\n"
        )
    };
    let project =
        Scratch::with(&[("one.yaml", &version(1, true)), ("two.yaml", &version(2, false))]);
    checked(&project).exits(1).says("pii-unmarked");
}
