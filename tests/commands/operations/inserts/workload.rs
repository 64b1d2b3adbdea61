//! Writers that insert, update and delete beside two drains, a first sweep, installs and backfills.
//!
//! Each insert counts up its member's visits in the same transaction, so a member's events must count 1, 2, 3 and so on.

use super::site::{Site, number};
use crate::stress::connection::{Connection, Drainer, Engine};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const WRITERS: u64 = 6;
const MEMBERS: u64 = 5;
/// Of each member, from before the install.
const OLD_ROWS: u64 = 20;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// The statements of one transaction. A writer has a few ids of its own, which it uses again and again.
fn transaction(rng: &mut Rng, engine: Engine, writer: u64) -> String {
    let level =
        ["READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"][rng.usize(..4)];
    let mut sql = match engine {
        Engine::Postgres => format!("BEGIN ISOLATION LEVEL {level};"),
        Engine::Mysql => format!("SET TRANSACTION ISOLATION LEVEL {level}; BEGIN;"),
        Engine::Sqlite => "BEGIN IMMEDIATE;".into(),
    };
    let mut members = Vec::from_iter((0..rng.usize(1..4)).map(|_| rng.u64(1..=MEMBERS)));
    members.sort();
    for member in members {
        let [id, other] = [(); 2].map(|()| 1000 * (writer + 1) + rng.u64(..12));
        let insert = format!(
            "UPDATE member SET visits = visits + 1 WHERE id = {member}; DELETE FROM activity WHERE id = {id};
             INSERT INTO activity SELECT {id}, id, 'post', visits, NULL FROM member WHERE id = {member};"
        );
        sql += &match rng.u8(..10) {
            0 => format!("SAVEPOINT s; {insert} ROLLBACK TO SAVEPOINT s;"),
            1 | 2 => format!("{insert} DELETE FROM activity WHERE id = {id};"),
            3 => format!("{insert} UPDATE activity SET points = 0, member_id = 1 WHERE id = {id};"),
            4 if id != other => {
                format!(
                    "{insert} DELETE FROM activity WHERE id = {other}; UPDATE activity SET id = {other} WHERE id = {id};"
                )
            }
            5 => format!(
                "DELETE FROM activity WHERE id = {id}; INSERT INTO activity VALUES ({id}, {member}, 'ping', 0, NULL);"
            ),
            6 => format!("UPDATE activity SET action = 'post' WHERE id = {id};"),
            _ => insert,
        };
    }
    sql + if rng.u8(..10) == 0 { "ROLLBACK" } else { "COMMIT" }
}

fn write(mut connection: Connection, mut rng: Rng, writer: u64, count: u64) {
    for _ in 0..count {
        let sql = transaction(&mut rng, connection.engine, writer);
        while let Err(error) = connection.execute(&sql) {
            let code = error.as_database_error().and_then(|it| it.code()).unwrap_or_default();
            assert!(code.starts_with("40"), "{sql}\n{error}");
            connection.run("ROLLBACK");
        }
    }
}

pub fn concurrent_inserts_arrive_once_and_in_order(mut site: Site) {
    let (seed, count) =
        (setting("EVENTPACT_STRESS_SEED", 1), setting("EVENTPACT_STRESS_TRANSACTIONS", 240));
    if site.engine == Engine::Sqlite {
        site.run("PRAGMA journal_mode = WAL");
    }
    site.run("DELETE FROM member");
    for member in 1..=MEMBERS {
        site.run(&format!("INSERT INTO member VALUES ({member}, 'someone', {OLD_ROWS})"));
        let rows =
            (1..=OLD_ROWS).map(|n| format!("({}, {member}, 'old', {n})", n * MEMBERS + member));
        site.insert(&Vec::from_iter(rows).join(", "));
    }
    site.db("install").exits(0);

    let (engine, url, is_done) = (site.engine, &site.url, &AtomicBool::new(false));
    std::thread::scope(|scope| {
        let writer = |writer| {
            let rng = Rng::with_seed(seed * 100 + writer);
            scope.spawn(move || write(Connection::open(engine, url), rng, writer, count / WRITERS))
        };
        let writers = Vec::from_iter((0..WRITERS).map(writer));
        for batch in [7, 100] {
            scope.spawn(move || {
                let drainer = Drainer::open(engine, url);
                while !is_done.load(SeqCst) {
                    drainer.drain(batch).unwrap();
                    std::thread::sleep(std::time::Duration::from_millis(20));
                }
            });
        }
        let mut filters = ["activity.action <> 'ping'", "activity.action not in ('ping', 'pong')"];
        let mut outcomes = Vec::new();
        while writers.iter().any(|it| !it.is_finished()) {
            outcomes.extend([site.db("backfill --batch 11"), site.db("verify")]);
            // On MySQL an install steps back for twelve seconds where a table is busy, so it only replaces the plan here.
            site.project.edit("acted.yaml", filters[0], filters[1]);
            filters.reverse();
            outcomes.push(site.db("install"));
        }
        is_done.store(true, SeqCst);
        outcomes.into_iter().for_each(|outcome| drop(outcome.exits(0)));
    });

    let mut counted = BTreeMap::<i64, Vec<i64>>::new();
    for event in site.events() {
        counted.entry(number(&event["member_id"])).or_default().push(number(&event["points"]));
    }
    for row in site.sql.rows("SELECT id, visits FROM member") {
        let [member, visits] = [0, 1].map(|cell| row[cell].parse::<i64>().unwrap());
        let points = &counted[&member];
        let wrong = (1..).zip(points).find(|(place, points)| place != *points);
        assert_eq!((wrong, points.len() as i64), (None, visits), "member {member}, seed {seed}");
    }
    let events: usize = counted.values().map(Vec::len).sum();
    assert!(events as u64 > MEMBERS * OLD_ROWS + count / 2);
    println!("{} {}: {count} transactions, {events} events", site.dialect(), site.capture);
    site.is_settled();
}
