//! A key's timestamp and bytes have one text: in an event, in a tombstone, and where the application names it.

use super::{Engine, Site, messages};

const KEY: &str = r#"["2024-01-15T12:00:00.250Z","2024-01-15T13:00:00",7]"#;

pub fn round_trip(mut site: Site) {
    let (instant, local, bytes, hash) = match site.engine {
        Engine::Postgres => ("timestamptz", "timestamp(0)", "bytea", "'\\x00ff'"),
        Engine::Mysql => ("timestamp(3)", "datetime", "varbinary(8)", "x'00ff'"),
        Engine::Sqlite => ("timestamptz", "datetime", "blob", "x'00ff'"),
    };
    let tables = format!(
        "CREATE TABLE payment (paid_at {instant} NOT NULL, booked_at {local} NOT NULL, id int NOT NULL, n int NOT NULL, PRIMARY KEY (paid_at, booked_at, id));
         CREATE TABLE file (hash {bytes} NOT NULL PRIMARY KEY, n int NOT NULL);
         CREATE TABLE tick (at {local} NOT NULL PRIMARY KEY, n int NOT NULL);"
    );
    let contract = |name: &str, key: &str, fields: &str, select: &str| {
        format!(
            "contract: {name}\nowner: catalog\ntopic: {name}\nkey: [{key}]\nfields: {{{fields}}}\nsource:\n  table: {name}\n  where: n > 0\n  select: {{{select}}}\n"
        )
    };
    let payment = contract(
        "payment",
        "paid_at, booked_at, id",
        "paid_at: timestamp, booked_at: local_timestamp, id: int32",
        "id: 'cast(id as int32)'",
    );
    let file = contract("file", "hash", "hash: string", "hash: \"encode(hash, 'hex')\"");
    let tick = contract("tick", "at", "at: timestamp", "at: \"at at time zone 'UTC'\"");
    site.run(&tables);
    site.start_over(&tables, &[("payment", &payment), ("file", &file), ("tick", &tick)]);
    site.db("install").exits(0);
    // No session's zone or way of printing bytes may reach a key.
    let paid_at = match site.engine {
        Engine::Postgres => {
            site.run("SET TimeZone = 'Asia/Tokyo'; SET bytea_output = escape");
            "2024-01-15 21:00:00.25"
        }
        Engine::Mysql => {
            site.run("SET time_zone = '+09:00'");
            "2024-01-15 21:00:00.25"
        }
        Engine::Sqlite => "2024-01-15 12:00:00.250",
    };
    site.run(&format!(
        "INSERT INTO payment VALUES ('{paid_at}', '2024-01-15 13:00:00', 7, 1); INSERT INTO file VALUES ({hash}, 1);
         INSERT INTO tick VALUES ('2024-01-15 13:00:00', 1)"
    ));
    let events = [
        r#"00ff {"hash":"00ff"}"#.to_owned(),
        r#"2024-01-15T13:00:00Z {"at":"2024-01-15T13:00:00Z"}"#.into(),
        format!(
            r#"{KEY} {{"paid_at":"2024-01-15T12:00:00.250Z","booked_at":"2024-01-15T13:00:00","id":7}}"#
        ),
    ];
    assert_eq!(messages(&mut site), events);
    site.db("verify").exits(0);

    // A key that the application names is the same key, so an unchanged row gives nothing.
    let named = [
        ("payment", r#"["2024-01-15T12:00:00.250Z","2024-01-15T13:00:00","7"]"#),
        ("file", r#"["00ff"]"#),
        ("tick", r#"["2024-01-15T13:00:00Z"]"#),
    ];
    named.iter().for_each(|(name, key)| emit(&mut site, name, key));
    assert_eq!(messages(&mut site), [""; 0]);

    site.run("DELETE FROM payment; DELETE FROM file; UPDATE tick SET n = 0");
    let deleted = ["00ff", "2024-01-15T13:00:00Z", KEY].map(|key| format!("{key} deleted"));
    assert_eq!(messages(&mut site), deleted);
    site.db("verify").exits(0);

    for name in ["payment", "file", "tick"] {
        site.project.edit(&format!("{name}.yaml"), "  where:", "  capture: manual\n  where:");
    }
    if site.engine == Engine::Sqlite {
        site.project.run(&["check"]).exits(1).says("cannot find a row by the timestamp");
        return;
    }
    site.db("install").exits(0);
    assert_eq!(messages(&mut site), [""; 0]);
    site.run(&format!(
        "INSERT INTO payment VALUES ('{paid_at}', '2024-01-15 13:00:00', 7, 1); INSERT INTO file VALUES ({hash}, 1); UPDATE tick SET n = 1"
    ));
    named.iter().for_each(|(name, key)| emit(&mut site, name, key));
    assert_eq!(messages(&mut site), events);
    site.db("verify").exits(0);
}

/// Events of one timestamp share a key and a sequence, in whatever zone they were written.
pub fn of_an_append_only_stream(mut site: Site) {
    let ty = if site.engine == Engine::Mysql { "timestamp" } else { "timestamptz" };
    let table = format!("CREATE TABLE tick (id bigint NOT NULL PRIMARY KEY, at {ty} NOT NULL);");
    let tick = "contract: tick\nowner: catalog\ntopic: tick\nkind: delta\nscope: internal\nkey: [at]\nfields: {at: timestamp}\nsource: {table: tick}\n";
    site.run(&table);
    site.start_over(&table, &[("tick", tick)]);
    site.db("install").exits(0);
    site.db("drain").exits(0);
    for (id, zone, hour) in [(1, "+00:00", 12), (2, "+09:00", 21)] {
        let offset = if site.engine == Engine::Mysql { "" } else { zone };
        match site.engine {
            Engine::Postgres => site.run(&format!("SET TIME ZONE INTERVAL '{zone}'")),
            Engine::Mysql => site.run(&format!("SET time_zone = '{zone}'")),
            Engine::Sqlite => {}
        }
        site.run(&format!("INSERT INTO tick VALUES ({id}, '2024-01-15 {hour}:00:00{offset}')"));
    }
    let sent = site.messages();
    assert_eq!([&sent[0].1, &sent[1].1], [b"2024-01-15T12:00:00Z"; 2]);
    assert!(sent[0].3 < sent[1].3, "{sent:?}");
}

fn emit(site: &mut Site, name: &str, key: &str) {
    let sql = match site.engine {
        Engine::Postgres => format!("SELECT eventpact.emit('{name}@1', '{key}', NULL, NULL)"),
        Engine::Mysql => format!("CALL eventpact_emit('{name}@1', '{key}', NULL, NULL)"),
        Engine::Sqlite => {
            format!("INSERT INTO eventpact_emit VALUES ('{name}@1', '{key}', NULL, NULL)")
        }
    };
    site.run(&sql);
}
