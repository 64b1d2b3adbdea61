//! `sample`. See docs/wire-formats.md.

use eventpact_model::format::json;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Envelope, Format};
use eventpact_project::{Disk, Needs, Project};
use eventpact_tests::random::draft::Draft;
use eventpact_tests::{Scratch, compiled, repository};
use serde_json::{Value, json};
use std::collections::HashSet;

fn contract(rest: &str) -> Scratch {
    Scratch::with(&[("it.yaml", &format!("contract: it\nowner: catalog\ntopic: it\n{rest}\n"))])
}

fn parsed(lines: &[u8]) -> Vec<Value> {
    str::from_utf8(lines).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn events(project: &Scratch, arguments: &str) -> Vec<Value> {
    let arguments = Vec::from_iter(["sample"].into_iter().chain(arguments.split(' ')));
    parsed(&project.run(&arguments).exits(0).stdout)
}

fn different(events: &[Value], pointer: &str) -> HashSet<Value> {
    events.iter().map(|event| event.pointer(pointer).unwrap().clone()).collect()
}

/// Gives plausible events and edge cases to `encode` and to an outside validator of the contract's JSON Schema.
fn assert_valid(project: &Scratch, Entry { contract, wire, .. }: &Entry, seed: u64) {
    let (name, seed) = (contract.reference().to_string(), seed.to_string());
    let sample = |more: &[&str]| {
        let arguments = [&["sample", &name, "--count", "8", "--seed", &seed], more].concat();
        project.run(&arguments).exits(0).never_says("keys repeat").stdout
    };
    let (plausible, edges) = (sample(&[]), sample(&["--edge-cases"]));
    let all = [&plausible[..], &edges].concat();
    assert_eq!(parsed(&all).len(), 16);
    project.pipe(&["encode", &name, "--container"], &all).exits(0);
    let highest = edges.split(|byte| *byte == b'\n').next().unwrap();
    project.pipe(&["encode", &name, "--schema-id", "1"], highest).exits(0);

    let schema = jsonschema::validator_for(&json::schema(wire, &wire.value)).unwrap();
    for event in parsed(&all) {
        let is_finite = !["NaN\"", "Infinity\""].iter().any(|it| event.to_string().contains(it));
        if is_finite || contract.format == Format::Json {
            schema.validate(&event).unwrap_or_else(|error| panic!("{name}: {error}\n{event}"));
        }
    }
    let state = if contract.envelope == Envelope::None { "" } else { "/after" };
    let key = |event: &Value| {
        let fields = contract.key_fields().into_iter();
        Vec::from_iter(fields.map(|it| event.pointer(state).unwrap()[&it.name].clone()))
    };
    let keys = HashSet::<_>::from_iter(parsed(&plausible).iter().map(key));
    assert!(contract.key_fields().is_empty() || keys.len() == 8, "{name}");
}

#[test]
fn the_events_of_every_test_project_are_valid() {
    let folders = std::fs::read_dir(repository("tests/projects")).unwrap();
    let mut count = 0;
    for folder in folders.map(|it| it.unwrap().path()).chain([repository("contracts")]) {
        let loaded = Project::load(&Disk::new(&folder), Needs::Contracts, &mut Default::default());
        let project = Scratch::copy_of(&folder);
        for entry in loaded.unwrap().model.own() {
            assert_valid(&project, entry, 1);
            count += 1;
        }
    }
    assert!(count > 40, "{count}");
}

#[test]
fn the_events_of_random_contracts_are_valid() {
    let seeds = std::env::var("EVENTPACT_SAMPLE_SEEDS").map_or(60, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let valid = |_| {
            let text = Draft::random(rng, ["avro", "protobuf", "json"][seed as usize % 3]).yaml();
            Some((compiled(&text, None)?, text))
        };
        let (model, text) = (0..).find_map(valid).unwrap();
        println!("seed {seed}");
        assert_valid(&Scratch::with(&[("subject.yaml", &text)]), &model.entries[0], seed);
    }
}

#[test]
fn a_seed_decides_the_events_and_a_count_only_their_number() {
    let shop = Scratch::copy_of(&repository("contracts"));
    let many = events(&shop, "cart --count 20 --seed 7");
    assert_eq!(many[..5], events(&shop, "cart@1 --count 5 --seed 7"));
    assert_ne!(many[..5], events(&shop, "cart --count 5 --seed 8"));
    assert_eq!(events(&shop, "cart"), events(&shop, "cart --count 1 --seed 0"));
    assert!(events(&shop, "cart --count 0").is_empty());
    shop.run(&["sample", "carts"]).exits(2).says("did you mean `cart`");
    shop.run(&["sample", "cart", "--count", "99999999999"]).exits(2).says("--count");
}

#[test]
fn an_envelope_agrees_with_its_op() {
    let shop = Scratch::copy_of(&repository("contracts"));
    let (plain, edges) =
        (events(&shop, "cart --count 40"), events(&shop, "cart --count 40 --edge-cases"));
    assert_eq!([different(&plain, "/op").len(), different(&edges, "/op").len()], [2, 3]);
    for event in plain.iter().chain(&edges) {
        let (before, after) = (&event["before"], &event["after"]);
        let is_right = match event["op"].as_str().unwrap() {
            "INSERT" => before.is_null() && after.is_object(),
            "UPDATE" => before["id"] == after["id"] && before != after,
            _ => before.is_object() && after.is_null(),
        };
        assert!(is_right, "{event}");
    }
}

#[test]
fn values_suit_their_names_and_are_nobodys() {
    let project = contract(
        r#"key: [id]
types: {Customer: {fields: {name: string, emailAddress: string, born_on: date}}}
fields:
  id: int64
  customer: Customer
  phone: {type: string, pattern: '^\+[1-9]\d{7,14}$'}
  short_email: {type: string, max_length: 16}
  licence: {type: string, pii: true, pattern: '^L\d{6}$'}
  client_ip: string
  price_currency: string
  unit_price: decimal(12, 4)
  quantity: int32
  stars: {type: int32, min: 4}
  created_at: timestamp
  updated_at: timestamp
  stock_by_country: map<int32>"#,
    );
    for event in events(&project, "it --count 50") {
        let text = |pointer: &str| event.pointer(pointer).unwrap().as_str().unwrap();
        let within = |name: &str, low, high| (low..=high).contains(&event[name].as_i64().unwrap());
        let checks = [
            text("/customer/name").split(' ').count() == 2,
            text("/customer/emailAddress").ends_with("@example.com"),
            text("/short_email").ends_with("@example.com"),
            ("1940".."2010").contains(&text("/customer/born_on")),
            text("/phone").starts_with("+120255501"),
            text("/licence") == "L000000",
            ["192.0.2.", "198.51.100.", "203.0.113."]
                .iter()
                .any(|it| text("/client_ip").starts_with(it)),
            ["EUR", "USD", "GBP", "JPY"].contains(&text("/price_currency")),
            text("/unit_price").ends_with("00"),
            (2.0..=200.0).contains(&text("/unit_price").parse::<f64>().unwrap()),
            within("quantity", 1, 5) && within("stars", 4, 5),
            text("/created_at") < text("/updated_at"),
            event["stock_by_country"]
                .as_object()
                .unwrap()
                .keys()
                .all(|it| it.starts_with(char::is_uppercase)),
        ];
        assert_eq!(checks.iter().position(|holds| !holds), None, "{event}");
    }
}

#[test]
fn edge_cases_reach_each_limit() {
    let fields = "key: generated\nstream: append_only\nfields: {n: int64, few: {type: int32, min: -3, max: 9}, \
        d: 'decimal(38, 38)', x: float64, day: date, note: {type: string, optional: true, max_length: 7}, \
        tags: {type: list<bool>, max_items: 9}}";
    let edges = events(&contract(fields), "it --count 200 --edge-cases");
    let nines = format!("0.{}", "9".repeat(38));
    assert_eq!(
        edges[0],
        json!({"n": i64::MAX, "few": 9, "d": nines, "x": f64::MAX, "day": "9999-12-31", "note": "aé日😀aé日", "tags": vec![true; 9]})
    );
    assert_eq!(
        edges[1],
        json!({"n": i64::MIN, "few": -3, "d": format!("-{nines}"), "x": f64::MIN, "day": "0001-01-01", "note": null, "tags": []})
    );
    assert!(different(&edges, "/n").contains(&json!((1i64 << 53) + 1)));
    assert!(different(&edges, "/note").contains(&json!("")));
    assert!(different(&edges, "/x").contains(&json!("NaN")));
    let on_json =
        events(&contract(&format!("format: json\n{fields}")), "it --count 200 --edge-cases");
    assert!(different(&on_json, "/x").iter().all(Value::is_number));
}

#[test]
fn keys_differ_until_none_is_left() {
    for (ty, count) in [
        ("{type: int32, min: -20, max: 179}", 200),
        ("{type: string, pattern: '^[A-F][0-9]$'}", 60),
        ("{type: string, max_length: 1}", 62),
        ("string", 500),
        ("date", 500),
        ("timestamp", 500),
    ] {
        let project = contract(&format!("key: [country]\nfields: {{country: {ty}}}"));
        for mode in ["", " --edge-cases"] {
            let all = events(&project, &format!("it --count {count}{mode}"));
            assert_eq!(different(&all, "/country").len(), count, "{ty}{mode}");
        }
    }
    let project = contract(
        "key: [side]\ntypes: {Side: {symbols: [UNKNOWN, LEFT, RIGHT]}}\nfields: {side: Side}",
    );
    let outcome =
        project.run(&["sample", "it", "--count", "9"]).exits(0).says("only 3 different key(s)");
    assert_eq!(parsed(&outcome.stdout).len(), 9);
}

#[test]
fn a_claim_check_names_its_contract_and_its_hash() {
    let check = &events(&Scratch::copy_of(&repository("contracts")), "item_reviews")[0]["reviews"];
    let hash = check["sha256"].as_str().unwrap();
    assert_eq!(hex::decode(hash).unwrap().len(), 32);
    assert_eq!(check["uri"], format!("eventpact://com.example.shop.item_reviews.v1/{hash}"));
    assert!(check["size"].as_i64().unwrap() > 0);
}

#[test]
fn events_shrink_to_fit_and_recursion_ends() {
    let tight = contract(
        "key: [id]\nmax_event_bytes: 12\nfields: {id: int64, description: string, tags: list<string>, big: 'optional<fixed(99)>'}",
    );
    let nested = contract(
        "key: [id]\nfields: {id: int64, term: Term}\ntypes:\n  Term: {one_of: {sum: Sum, all: list<Sum>}}\n  \
         Sum: {fields: {left: Term, right: Term, others: {type: map<Sum>, max_items: 1000}}}",
    );
    for project in [tight, nested] {
        let loaded =
            Project::load(&Disk::new(project.root()), Needs::Contracts, &mut Default::default());
        assert_valid(&project, &loaded.unwrap().model.entries[0], 0);
    }
}

#[test]
fn a_contract_with_no_event_is_told_why() {
    let code = "{type: string, pattern: '^[A-Z]{5}$', max_length: 3";
    let doubling = (0..40).map(|n| format!("T{n}: {{fields: {{a: T{0}, b: T{0}}}}}, ", n + 1));
    let doubling = format!(
        "fields: {{id: int64, t: T0}}\ntypes: {{{}T40: {{fields: {{a: bool}}}}}}",
        String::from_iter(doubling)
    );
    for (rest, cause) in [
        (format!("fields: {{id: int64, code: {code}}}}}"), "the constraints of `code`"),
        (
            "max_event_bytes: 20\nfields: {id: uuid}".into(),
            "takes 42 bytes, and `max_event_bytes` is 20",
        ),
        (doubling, "more than 200000 values"),
    ] {
        let outcome = contract(&format!("key: [id]\n{rest}")).run(&["sample", "it"]).exits(1);
        assert!(outcome.says(cause).says("it.yaml:").stdout.is_empty());
    }
    let avoidable = contract(&format!(
        "key: [id]\ntypes: {{T: {{fields: {{code: {code}}}}}}}}}\nfields: {{id: int64, code: {code}, optional: true}}, all: list<T>}}"
    ));
    let event = &events(&avoidable, "it")[0];
    assert_eq!([&event["code"], &event["all"]], [&Value::Null, &json!([])]);
}
