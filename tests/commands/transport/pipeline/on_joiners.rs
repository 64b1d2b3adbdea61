//! The generated Flink SQL, unchanged, with Kafka, Debezium and PostgreSQL, under the generated ACLs.

use super::Database;
use super::flink::{Flink, client, messages};
use super::worker::{PASSWORD, Worker};
use crate::transport::json;
use eventpact_fixtures::shop::enriched_item_click::v1::EnrichedItemClick;
use eventpact_runtime::kafka::rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use eventpact_tests::servers::{FakeRegistry, Flavour, Kafka, Postgres, fresh_name};
use eventpact_tests::{Scratch, repository};
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

struct Deployment {
    project: Scratch,
    out: Scratch,
    registry: FakeRegistry,
    prefix: String,
    exports: String,
}

impl Deployment {
    fn new(project: Scratch) -> Self {
        let (out, prefix, registry) =
            (Scratch::empty(), fresh_name() + ".", FakeRegistry::start(Flavour::Karapace));
        project.run(&["lock"]).exits(0);
        let folder = out.root().to_str().unwrap();
        project
            .run(&[
                "generate",
                "--out",
                folder,
                "--topic-prefix",
                &prefix,
                "--connect-principal",
                "User:connect",
            ])
            .exits(0);
        for script in ["kafka/topics.sh", "kafka/acls.sh"] {
            Kafka::apply(&out.path(script)).exits(0);
        }
        let exports = project
            .run(&["publish", "--registry", &registry.url, "--topic-prefix", &prefix, "--env"])
            .exits(0)
            .stdout;
        Self { project, out, registry, prefix, exports: String::from_utf8(exports).unwrap() }
    }

    fn flink(&self, team: &str) -> Flink<'_> {
        Flink::start(&self.out, team, &self.exports, &self.registry.url)
    }

    fn id(&self, contract: &str) -> u32 {
        let name = format!("export {}_V1_VALUE_ID=", contract.to_uppercase());
        self.exports.lines().find_map(|line| line.strip_prefix(&name)).unwrap().parse().unwrap()
    }

    /// The body of each key's last event, whose framing must be the contract's.
    fn table(&self, contract: &str) -> BTreeMap<Vec<u8>, Vec<u8>> {
        let framing = [&[0][..], &self.id(contract).to_be_bytes()].concat();
        let last: BTreeMap<_, _> =
            messages(&format!("{}{contract}", self.prefix)).into_iter().collect();
        last.into_iter()
            .filter_map(|(key, value)| {
                Some((key, value?.strip_prefix(&framing[..]).unwrap().to_vec()))
            })
            .collect()
    }
}

/// The engines write a float's digits differently.
fn parsed(body: &[u8]) -> Value {
    let mut event: Value = serde_json::from_slice(body).unwrap();
    event["ratio"] = json!(event["ratio"].as_f64().unwrap() as f32);
    event["kind"].get_mut("heavy").into_iter().for_each(|weight| *weight = json!(weight.as_f64()));
    event
}

fn random_write(rng: &mut Rng) -> String {
    let mut pick = |choices: &[&str]| rng.choice(choices).unwrap().to_string();
    let item = [
        "1",
        "2",
        "-3",
        "64",
        "8192",
        "-9223372036854775808",
        "9223372036854775807",
        "70000000001",
    ];
    let (small, text) = (
        ["1", "2", "3", "4"],
        [
            "'a'",
            "''",
            "' É\"\\ 😀'",
            "E'x\\n\\x01\\x02'",
            "'hidden_1'",
            "'hiddenx'",
            "repeat('long', 900)",
        ],
    );
    let (tax, code) = (["NULL", "md5('1')::uuid", "md5('2')::uuid"], ["NULL", "'PE'", "'NOR'"]);
    let (id, other) = (pick(&item), pick(&small));
    let row = [
        id.clone(),
        pick(&text),
        pick(&[
            "NULL",
            "'n'",
            "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 300) n)",
        ]),
        pick(&["0", "1.28", "-1.28", "-0.01", "99999999.99", "327.68"]),
        pick(&["true", "true", "true", "false"]),
        pick(&["'SMALL'", "'LARGE'"]),
        pick(&[
            "NULL",
            "NULL",
            "0",
            "0.1",
            "-8",
            "5e-324",
            "1.7976931348623157e308",
            "0.49999999999999994",
            "2.2250738585072014e-308",
        ]),
        pick(&["0", "0.1", "-1e-45", "3.4e38", "16"]),
        pick(&["'1970-01-01'", "'0001-01-01'", "'9999-12-31'", "'2024-02-29'"]),
        pick(&[
            "'2024-03-31 02:30:00.123456+02'",
            "'1969-12-31 23:59:59.999999Z'",
            "'2500-01-01 00:00:00.25Z'",
            "'1900-01-01Z'",
            "'1500-12-31 13:04:05.5Z'",
        ]),
        pick(&["'1969-12-31 23:59:59.999999'", "'1500-12-31 13:04:05'", "'2024-02-29 01:02:03'"]),
        pick(&["'00:00'", "'23:59:59.999999'", "'08:00:00.5'"]),
        pick(&["''", "'\\x00ff80'", "'\\xc3'"]),
        other.clone(),
        pick(&tax),
    ];
    let statements = [
        format!("INSERT INTO item VALUES ({}) ON CONFLICT DO NOTHING", row.join(", ")),
        format!("DELETE FROM item WHERE id = {id}; INSERT INTO item VALUES ({})", row.join(", ")),
        format!("UPDATE item SET brand_id = {other}, tax_id = {} WHERE id = {id}", pick(&tax)),
        format!(
            "UPDATE item SET id = {0} WHERE id = {id} AND NOT EXISTS (SELECT FROM item WHERE id = {0})",
            pick(&item)
        ),
        format!(
            "DELETE FROM {}",
            pick(&[
                &format!("item WHERE id = {id}"),
                &format!("brand WHERE id = {other}"),
                &format!("tag WHERE id = {other}"),
                "country"
            ])
        ),
        format!(
            "INSERT INTO brand VALUES ({other}, {}, {}) ON CONFLICT (id) DO UPDATE SET name = excluded.name, country = excluded.country",
            pick(&["'acme'", "'bolt & co'", "'closed'"]),
            pick(&code)
        ),
        format!(
            "INSERT INTO country VALUES ({}, {}) ON CONFLICT (code) DO UPDATE SET name = excluded.name",
            pick(&code[1..]),
            pick(&text)
        ),
        format!(
            "INSERT INTO tax VALUES ({}, {}) ON CONFLICT (id) DO UPDATE SET rate = excluded.rate",
            pick(&tax[1..]),
            pick(&["0", "0.075", "0.19"])
        ),
        format!(
            "INSERT INTO tag VALUES ({other}, {}) ON CONFLICT (id) DO UPDATE SET name = excluded.name",
            pick(&text)
        ),
        format!(
            "INSERT INTO item_tag SELECT {id}, n, {} FROM generate_series({other}, 4) n ON CONFLICT (item_id, tag_id) DO UPDATE SET rank = excluded.rank",
            pick(&["NULL", "-1", "7", "2147483647"])
        ),
        format!("DELETE FROM item_tag WHERE item_id = {id} AND tag_id <= {other}"),
        format!(
            "INSERT INTO \"Item's label\" VALUES ({id}, {}, {}) ON CONFLICT DO NOTHING",
            pick(&["'en'", "'en-GB'", "'É'", "''"]),
            pick(&text)
        ),
    ];
    format!("{};\n", rng.choice(statements).unwrap())
}

const JOIN: &str = "
    SELECT json_build_array(item.id, country.name, (SELECT count(*) FROM item_tag WHERE item_id = item.id))
    FROM item JOIN brand ON brand.id = brand_id LEFT JOIN country ON code = brand.country
    WHERE published AND item.name <> 'hidden_1' ORDER BY item.id::text";

#[test]
#[ignore = "needs Flink: tests/run joiners"]
fn tables_are_joined_as_the_database_joins_them_also_after_a_restart() {
    let (project, database) = (
        Scratch::copy_of(&repository("tests/flink/project")),
        Database::Postgres(Postgres::fresh()),
    );
    let rename = |text: &str, old: &str, new: &str| {
        text.replace(&format!("contract: {old}\n"), &format!("contract: {new}\n"))
            .replace(&format!("topic: {old}\n"), &format!("topic: {new}\n"))
    };
    project.write(
        "item_json.yaml",
        rename(&project.read("item.yaml"), "item", "item_json") + "format: json\n",
    );
    for name in ["item", "item_json", "brand"] {
        let twin = rename(&project.read(&format!("{name}.yaml")), name, &format!("{name}_twin"));
        project.write(
            &format!("{name}_twin.yaml"),
            twin.replace("capture: stream", "capture: commit"),
        );
    }
    let deployment = Deployment::new(project);
    let Deployment { project, out, registry, prefix, .. } = &deployment;
    database.run(&project.read("schema.sql"));
    project.run(&["db", "install", "--database", database.url()]).exits(0);
    project
        .run(&[
            "publish",
            "--registry",
            &registry.url,
            "--topic-prefix",
            prefix,
            "--database",
            database.url(),
        ])
        .exits(0);
    let rng = &mut Rng::with_seed(6);
    let mut write = |count| database.run(&String::from_iter((0..count).map(|_| random_write(rng))));
    write(150);
    let connectors = ["flink", "ksqldb"].map(|engine| format!("debezium/{engine}/connector.json"));
    for connector in &connectors {
        let (setup, user) = (
            out.read(&connector.replace("connector.json", "setup.sql")),
            &json(out, connector)["config"]["database.user"],
        );
        database.run(&format!("{setup}{setup} ALTER ROLE {user} PASSWORD '{PASSWORD}';"));
    }
    let worker = Worker::start(out, &database, &connectors.each_ref().map(String::as_str));

    let outbox = |contract: &str| -> BTreeMap<Vec<u8>, Vec<u8>> {
        let rows = database.run(&format!(
            "SELECT encode(event_key, 'hex'), encode(substr(payload, 6), 'hex') FROM (
               SELECT DISTINCT ON (event_key) * FROM eventpact.outbox WHERE topic = '{contract}_twin' ORDER BY event_key, sequence DESC
             ) last WHERE payload IS NOT NULL"
        ));
        rows.iter()
            .map(|row| row.split_once('|').unwrap())
            .map(|(key, body)| (hex::decode(key).unwrap(), hex::decode(body).unwrap()))
            .collect()
    };
    let compared = std::cell::Cell::new(0);
    let agree = |flink: &Flink| {
        flink.until(|| {
            worker.until(|| Ok(()));
            let events = |table: BTreeMap<_, Vec<u8>>| {
                Vec::from_iter(table.values().map(|body| parsed(body)))
            };
            let (theirs, ours) =
                (events(deployment.table("item_json")), events(outbox("item_json")));
            if theirs != ours {
                return Err(format!(
                    "{:.3000?}",
                    theirs
                        .iter()
                        .zip(&ours)
                        .find(|(a, b)| a != b)
                        .map(|pair| json!(pair).to_string().replace("long", ""))
                ));
            }
            for contract in ["item", "brand"] {
                let (theirs, ours) = (deployment.table(contract), outbox(contract));
                if theirs != ours {
                    let differing = theirs.values().zip(ours.values()).find(|(a, b)| a != b);
                    return Err(format!(
                        "{contract}: {:?}",
                        differing
                            .map(|(a, b)| [a, b].map(|it| hex::encode(it).replace("6c6f6e67", "")))
                    ));
                }
            }
            let joined =
                theirs.iter().map(|it| json!([it["id"], it["origin"]["country"], it["tag_count"]]));
            assert!(joined.eq(database.run(JOIN).iter().map(|row| row.parse::<Value>().unwrap())));
            compared.set(compared.get() + ours.len());
            Ok(())
        });
    };
    let flink = deployment.flink("catalog");
    for _ in 0..8 {
        agree(&flink);
        write(60);
    }
    let before = flink.checkpoints();
    flink.until(|| {
        Some(())
            .filter(|()| flink.checkpoints().iter().filter(|it| !before.contains(it)).count() >= 3)
            .ok_or("no checkpoint".into())
    });
    write(60);
    agree(&flink);
    drop(flink);
    write(60);
    let flink = deployment.flink("catalog");
    for _ in 0..4 {
        agree(&flink);
        write(60);
    }
    assert_eq!(flink.report().matches("RESTORED").count(), 3);
    assert!(compared.get() > 25, "only {} events were compared", compared.get());

    let topics = json(out, "kafka/topics.json");
    let names =
        topics["topics"].as_array().unwrap().iter().map(|topic| topic["name"].as_str().unwrap());
    for (topic, key) in
        names.filter(|name| name.ends_with(".public.brand")).zip([&b"{\"id\":1}"[..], b"1"])
    {
        let mirrored = messages(topic);
        assert!(mirrored.iter().any(|(own, _)| own == key), "{topic}");
        assert!(
            mirrored
                .iter()
                .flat_map(|(_, value)| value)
                .all(|value| !String::from_utf8_lossy(value).contains("hunter2"))
        );
    }
    let Database::Postgres(server) = &database else { unreachable!() };
    server.psql("TRUNCATE tax").exits(3).says("Use DELETE");

    database.run("DELETE FROM item; INSERT INTO brand VALUES (9, 'a'); ALTER TABLE item DISABLE TRIGGER USER;");
    database.run("INSERT INTO item VALUES (5, 'a', NULL, -2000000, true, 'SMALL', 0, 0, now(), now(), now(), '00:00', '', 9)");
    super::eventually(|| {
        let reason = "contract item@1, field price: it breaks `min`, in the row {\"id\":5}";
        if flink.report().contains(reason) { Ok(()) } else { Err(flink.report()) }
    });
    drop((flink, worker));
    super::eventually(|| {
        if database
            .run(
                "SELECT 1 FROM pg_replication_slots WHERE active AND database = current_database()",
            )
            .is_empty()
        {
            Ok(())
        } else {
            Err("a slot is in use".into())
        }
    });
    database.run(&out.read("debezium/flink/teardown.sql").repeat(2));
}

/// A second version, which takes everything from nested fields: its time, its join, its condition and its values.
const NESTED: &str = "
contract: enriched_item_click
version: 2
owner: discovery
topic: shop.enriched-item-click.v2
key: generated
stream: append_only
format: json
fields: {item_id: int64, session_id: string, item_name: optional<string>, country: string, zone: optional<int32>}
source:
  contract: item_click
  time: item_click.visit.at
  where: item_click.visit.session <> 'robot'
  join: {item: {match: item_click.visit.item = item.id, optional: true}}
  select:
    item_id: visit.item
    session_id: item_click.visit.session
    item_name: item.label.text
    country: item_click.visit.country
    zone: item_click.visit.place.zone
";

const VISIT: &str = "  visit: Visit
types:
  Place: {fields: {zone: int32}}
  Visit: {fields: {item: int64, session: string, at: timestamp_millis, country: {type: string, default: PE}, place: optional<Place>}}
";

fn clicks_carry_the_item_as_it_was(format: &str) {
    let project = Scratch::copy_of(&repository("contracts"));
    std::fs::remove_dir_all(project.path("lock")).unwrap();
    project.write("eventpact.yaml", project.read("eventpact.yaml") + "defaults: {partitions: 3}\n");
    project.write("nested.yaml", NESTED);
    project.write("item_click.yaml", project.read("item_click.yaml") + VISIT);
    project.edit(
        "item.yaml",
        "\nsource:",
        "  label: Label\ntypes: {Label: {fields: {text: string}}}\nsource:",
    );
    project.edit("item.yaml", "  select:\n", "  select:\n    label: {select: {text: item.name}}\n");
    for input in ["item.yaml", "item_click.yaml"] {
        project.write(input, project.read(input) + &format!("format: {format}\n"));
    }
    let deployment = Deployment::new(project);
    let producer: BaseProducer = client().set("partitioner", "murmur2_random").create().unwrap();
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    let send = |contract: &str, key: &str, event: Option<Value>, time: i64| {
        let encode = |event: Value| {
            deployment.project.pipe(
                &["encode", contract, "--schema-id", &deployment.id(contract).to_string()],
                event.to_string().as_bytes(),
            )
        };
        let (value, topic) = (
            event.map(|event| encode(event).exits(0).stdout),
            format!("{}shop.{}.v1", deployment.prefix, contract.replace('_', "-")),
        );
        producer
            .send(BaseRecord {
                payload: value.as_ref(),
                ..BaseRecord::to(&topic).key(key).timestamp(time)
            })
            .unwrap();
        producer.flush(Duration::from_secs(60)).unwrap();
    };
    let item = |id: i64, name: Option<&str>, time| {
        let event = name.map(|name| json!({"id": id, "name": name, "price": "1.00", "listed_on": "2024-01-01", "brand_name": "Acme", "tags": [], "label": {"text": name}}));
        send("item", &id.to_string(), event, time);
    };
    let click = |session: &str, item: i64, time: i64| {
        let (key, at) = (
            eventpact_runtime::Uuid::new_v4().to_string(),
            chrono::DateTime::from_timestamp_millis(time).unwrap(),
        );
        let place = (session == "before").then(|| json!({"zone": 4}));
        let visit =
            json!({"item": item, "session": session, "at": at.to_rfc3339(), "place": place});
        let event = json!({"item_id": item, "session_id": session, "clicked_at": at.to_rfc3339(), "visit": visit});
        // It is sent later than it happened, and the join must go by when it happened.
        send("item_click", &key, Some(event), now());
        (key, at)
    };
    let start = now() - 3_600_000;
    item(1, Some("Kettle"), start);
    item(2, Some("Drill"), start);
    item(1, Some("Théière"), start + 20_000);
    item(2, None, start + 20_000);
    let first = click("before", 1, start + 10_001);
    for (session, item) in [("after", 1), ("deleted", 2), ("unknown", 3)] {
        click(session, item, start + 30_000);
    }

    let flink = deployment.flink("discovery");
    let decoder = eventpact_runtime::Decoder::<EnrichedItemClick>::new()
        .schema_ids([deployment.id("enriched_item_click")]);
    let enriched = |wanted: usize| {
        let mut events = Vec::new();
        // Only clicks go on arriving: the item's topic is quiet.
        flink.until(|| {
            click("later", 1, now());
            let all =
                messages(&format!("{}shop.enriched-item-click.v1", deployment.prefix)).into_iter();
            events = all
                .map(|(key, value)| {
                    (
                        String::from_utf8(key).unwrap(),
                        decoder.decode(value.as_deref()).unwrap().event().unwrap(),
                    )
                })
                .collect();
            events.retain(|(_, event)| event.session_id != "later");
            if events.len() < wanted { Err(format!("{events:?}")) } else { Ok(()) }
        });
        events.sort_by_key(|(_, event)| event.session_id.clone());
        events
    };
    enriched(4);
    let Deployment { project, prefix, registry, .. } = &deployment;
    let rollout = format!(
        "rollout enriched_item_click --check --kafka {} --topic-prefix {prefix} --registry {}",
        Kafka::address(),
        registry.url
    );
    flink.until(|| {
        let outcome = project.run(&Vec::from_iter(rollout.split(' ')));
        if outcome.status == Some(0) { Ok(()) } else { Err(outcome.text()) }
    });
    let nested = BTreeMap::from_iter(messages(&format!("{prefix}shop.enriched-item-click.v2")));
    let value = nested[first.0.as_bytes()].as_ref().unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&value[5..]).unwrap(),
        json!({"item_id": 1, "session_id": "before", "item_name": "Kettle", "country": "PE", "zone": 4})
    );
    item(1, Some("Pot"), now());
    click("renamed again", 1, now() + 1);
    let events = enriched(5);
    let names = Vec::from_iter(
        events.iter().map(|(_, event)| (&*event.session_id, event.item_name.as_deref())),
    );
    assert_eq!(
        names,
        [
            ("after", Some("Théière")),
            ("before", Some("Kettle")),
            ("deleted", None),
            ("renamed again", Some("Pot")),
            ("unknown", None)
        ]
    );
    assert_eq!(
        (&events[1].0, events[1].1.clicked_at, &events[4].1.brand_name),
        (&first.0, first.1, &None)
    );
}

#[test]
#[ignore = "needs Flink: tests/run joiners"]
fn clicks_are_enriched_from_avro_and_from_json() {
    clicks_carry_the_item_as_it_was("avro");
    clicks_carry_the_item_as_it_was("json");
}
