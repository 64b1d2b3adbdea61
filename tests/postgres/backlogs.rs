//! Keys that wait in the queue a batch to a row, and the workers that publish them at once.

use crate::harness::{DRAIN, NOTHING, rows};
use crate::interleavings::overlapping;
use crate::store::Store;

const WORKER: &str = "BEGIN; SET LOCAL eventpact.worker = on";
const SWEEPS: &str = "SELECT count(*) FROM eventpact.backfills";

/// Adds 30 items of brand 2, and leaves their keys to a drain.
fn queue_items(store: &mut Store) {
    store.outbox.run(
        "BEGIN ISOLATION LEVEL REPEATABLE READ;
         INSERT INTO item SELECT n, 10, 2 FROM generate_series(101, 130) n; COMMIT",
    );
}

/// Only a sweep can find these 30 items.
fn with_unpublished_items() -> Store {
    let mut store = Store::new("commit");
    queue_items(&mut store);
    store.outbox.run("DELETE FROM eventpact.queue");
    store
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn a_new_key_that_changes_between_its_read_and_its_lock_is_read_again() {
    let mut store = Store::new("commit");
    queue_items(&mut store);
    store.outbox.run(
        "CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS $$
         BEGIN
           IF current_setting('test.pause', true) = 'on' THEN PERFORM pg_advisory_xact_lock(7); END IF;
           RETURN NULL;
         END $$;
         CREATE TRIGGER pause BEFORE INSERT ON eventpact.state EXECUTE FUNCTION pause();
         SELECT pg_advisory_lock(7)",
    );
    let mut drain = store.outbox.database.client();
    overlapping(&mut drain, &["SET test.pause = on", DRAIN], &mut store.outbox.client, |writer| {
        rows(writer, "UPDATE item SET price = 11 WHERE id = 102");
        // These two write no event, so only their state rows tell the drain.
        rows(writer, "DELETE FROM item WHERE id = 103");
        rows(writer, "UPDATE item SET price = 0 WHERE id = 104");
        rows(writer, "SELECT pg_advisory_unlock(7)");
    });
    store.check("changes behind the read");
    assert_eq!(store.outbox.take().len(), 28);
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn a_queued_fan_out_is_counted_by_its_keys_and_taken_in_any_batch() {
    let mut store = Store::new("queue");
    queue_items(&mut store);
    store.check("more items");
    store.outbox.run("UPDATE brand SET name = 'renamed' WHERE id = 2");
    store.outbox.run("SELECT eventpact.drain(12)");
    let sizes = "SELECT cardinality(packed) FROM eventpact.queue WHERE lane = 'item@1' ORDER BY id";
    assert_eq!(store.outbox.run(sizes), ["12", "7"]);
    let status = store.outbox.db(&["status", "--format", "json"]).exits(0).json();
    assert_eq!(status["contracts"][0]["queued"], 19);
    let drift = "BEGIN ISOLATION LEVEL REPEATABLE READ;
        SELECT value, count(*) FROM jsonb_each_text((eventpact.verify('item@1')).keys) GROUP BY 1; COMMIT";
    assert_eq!(store.outbox.run(drift), ["pending|19"]);

    store.outbox.take();
    for (batch, written) in [(5, 5), (10, 10), (10, 4)] {
        store.outbox.run(&format!("SELECT eventpact.drain({batch})"));
        assert_eq!(
            store.outbox.take().iter().filter(|it| it.contract == "item@1").count(),
            written
        );
    }
    store.check("fan-out");
    assert_eq!(
        store.outbox.run("SELECT id FROM eventpact.outbox GROUP BY id HAVING count(*) > 1"),
        NOTHING
    );
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn workers_take_different_batches_and_a_sweep_outlasts_them() {
    let mut store = with_unpublished_items();
    store.outbox.run("SELECT eventpact.backfill('item@1', NULL, 0)");
    let step = "SELECT written FROM eventpact.backfill('item@1', 'next', 11)";
    assert_eq!(
        store.outbox.run(&format!("BEGIN; SET LOCAL eventpact.ahead = 8; {step}; COMMIT")),
        ["0"]
    );

    let [mut first, mut second, mut drain] = [(); 3].map(|()| store.outbox.database.client());
    assert_eq!(rows(&mut first, &format!("{WORKER}; {step}")), ["8"]);
    assert_eq!(rows(&mut second, &format!("{WORKER}; {step}")), ["11"]);
    assert_eq!(rows(&mut second, &format!("{step}; COMMIT")), ["11"]);
    assert_eq!(store.outbox.run(SWEEPS), ["1"]);

    // The sweep may not end while a worker could still fail.
    overlapping(&mut drain, &[step], &mut store.outbox.client, |watcher| {
        assert_eq!(rows(watcher, SWEEPS), ["1"]);
        rows(&mut first, "ROLLBACK");
    });
    assert_eq!(store.outbox.take().len(), 30);
    store.check("a sweep in rounds");
    assert_eq!(store.outbox.run(SWEEPS), ["0"]);
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn the_commands_write_on_as_many_connections_as_they_are_told() {
    let mut store = with_unpublished_items();
    // Each batch notes how many hold the drain's lock beside it.
    store.outbox.run(
        "CREATE TABLE seen (workers bigint);
         CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
         BEGIN
           PERFORM pg_sleep(0.2);
           INSERT INTO public.seen SELECT count(*) FROM pg_locks k JOIN pg_database d ON d.oid = k.database
           WHERE d.datname = current_database() AND k.locktype = 'advisory' AND k.granted
             AND k.classid = hashtext('eventpact')::oid AND k.objid = 0;
           RETURN NULL;
         END $$;
         CREATE TRIGGER note AFTER INSERT ON eventpact.outbox EXECUTE FUNCTION note()",
    );
    let most =
        "WITH all_seen AS (DELETE FROM seen RETURNING workers) SELECT max(workers) FROM all_seen";
    let backfill = ["backfill", "item", "--batch", "2", "--workers", "3"];
    store.outbox.db(&backfill).exits(0).says("wrote 30 events");
    assert_eq!(store.outbox.run(most), ["3"]);

    for workers in ["1", "2"] {
        store.outbox.run(&format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE brand SET name = '{workers}' WHERE id = 2; COMMIT"
        ));
        store.outbox.db(&["drain", "--batch", "4", "--workers", workers]).exits(0);
        assert_eq!(store.outbox.run(most), [workers]);
        store.check("a drain");
    }
}
