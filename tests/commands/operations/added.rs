//! What `add_event` refuses, and the `op` that it fills in.

use super::shop::Shop;
use crate::stress::connection::Engine;

const CONTRACTS: [(&str, &str); 7] = [
    ("state", "key: [id]\nformat: json\nframing: none"),
    ("wrapped", "key: [id]\nformat: json\nframing: none\nenvelope: changelog"),
    ("delta", "key: [id]\nformat: json\nframing: none\nkind: delta"),
    ("click", "key: generated\nformat: json\nframing: none\nstream: append_only"),
    ("avro", "key: [id]\nkey_format: schema"),
    ("proto", "key: [id]\nformat: protobuf"),
    ("single", "key: [id]\nframing: single_object"),
];

/// `sesame`, as a value that no message may show.
const SECRET: &str = "736573616d65";

/// A contract, the key and the payload in hexadecimal, and the op. `-` is null.
fn call(engine: Engine, arguments: &str) -> String {
    let [contract, key, payload, op] = Vec::from_iter(arguments.split(' '))[..] else { panic!() };
    let bytes = |hex: &str| match (hex.replace('S', SECRET), engine) {
        (hex, _) if hex == "-" => "NULL".into(),
        (hex, Engine::Postgres) => format!("'\\x{hex}'"),
        (hex, _) => format!("x'{hex}'"),
    };
    let op = if op == "-" { "NULL".into() } else { format!("'{op}'") };
    let state_key = if contract == "click" { "NULL" } else { "'sesame'" };
    let (key, payload) = (bytes(key), bytes(payload));
    let values = format!("'{contract}@1', {state_key}, {key}, NULL, {payload}, NULL, {op}, NULL");
    match engine {
        Engine::Postgres => format!("SELECT eventpact.add_event({values})"),
        _ => format!("INSERT INTO eventpact_add_event VALUES ({values})"),
    }
}

pub fn an_event_that_does_not_fit_its_contract_is_refused(shop: &mut Shop) {
    for (name, rest) in CONTRACTS {
        let head =
            format!("contract: {name}\nowner: catalog\ntopic: {name}\nfields: {{id: int64}}");
        shop.project.write(&format!("{name}.yaml"), format!("{head}\n{rest}\n"));
    }
    shop.project.run(&["lock"]).exits(0);
    shop.install(7);
    for (arguments, why) in [
        ("state S S sesame", "op must be INSERT, UPDATE or DELETE"),
        ("state S S insert", "in upper case"),
        ("state - S INSERT", "event_key is null"),
        ("state S - UPDATE", "whose op must be DELETE"),
        ("wrapped S - INSERT", "whose op must be DELETE"),
        ("state S S DELETE", "a DELETE must have a null payload"),
        ("click S S DELETE", "a DELETE must have a null payload"),
        ("delta S S UPDATE", "op must be INSERT, unless"),
        ("delta S - DELETE", "has no tombstones"),
        ("delta S - -", "has no tombstones"),
        ("avro 0000000007S S -", "payload must start with the confluent framing"),
        ("avro 0000000007S 00000007 -", "payload must start with the confluent framing"),
        ("avro 0000000007S  -", "payload must start with the confluent framing"),
        ("avro S - DELETE", "event_key must start with the confluent framing"),
        ("proto S 0000000007 -", "message indexes"),
        ("single S 0000000007S -", "single_object framing"),
        ("single S c301S -", "single_object framing"),
    ] {
        let error = shop.sql.execute(&call(shop.engine, arguments)).expect_err(arguments);
        let error = format!("{error:?}");
        assert!(error.contains(why), "{arguments}: {error}");
        assert!(!error.contains("sesame") && !error.contains(SECRET), "{arguments}: {error}");
        assert_eq!(error.contains("22023"), shop.engine == Engine::Postgres, "{error}");
    }
    assert_eq!([shop.count("outbox"), shop.count("state")], [0, 0]);

    let accepted = [
        ("state S S -", "INSERT"),
        ("state S S -", "UPDATE"),
        ("state S S INSERT", "INSERT"),
        ("state S - -", "DELETE"),
        ("state S S -", "INSERT"),
        ("state S - DELETE", "DELETE"),
        ("wrapped S S DELETE", "DELETE"),
        ("wrapped S - DELETE", "DELETE"),
        ("delta S S INSERT", "INSERT"),
        ("delta S S -", "INSERT"),
        ("click S S -", "INSERT"),
        ("click S S UPDATE", "UPDATE"),
        ("click S - DELETE", "DELETE"),
        ("avro 0000000007S 0000000008 -", "INSERT"),
        ("avro 0000000007S 01SSS -", "UPDATE"),
        ("avro 0000000007S - DELETE", "DELETE"),
        ("proto S 000000000700 -", "INSERT"),
        ("single S c301SS -", "INSERT"),
    ];
    for (arguments, _) in accepted {
        shop.sql.run(&call(shop.engine, arguments));
    }
    let ops = shop.sql.rows(&format!("SELECT op FROM {} ORDER BY position", shop.table("outbox")));
    assert_eq!(ops.concat(), accepted.map(|(_, op)| op));
}
