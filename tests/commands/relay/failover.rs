//! A standby takes over, and lacks the last commits, whose events Kafka has.

mod on_failover {
    use crate::relay::eventually;
    use crate::relay::process::Relay;
    use crate::relay::rig::Rig;
    use crate::relay::workload::Load;
    use crate::stress::store::Database;
    use eventpact_tests::servers::Postgres;

    fn standby_of(rig: &Rig) -> Postgres {
        let Database::Postgres(primary) = &rig.store.database else { unreachable!() };
        primary.through("STANDBY")
    }

    fn await_replay(rig: &Rig) {
        let reached = format!(
            "SELECT pg_last_wal_replay_lsn() >= '{}'",
            rig.value("SELECT pg_current_wal_lsn()")
        );
        eventually(|| {
            Some(standby_of(rig).psql(&reached).text())
                .filter(|it| it.trim() == "t")
                .ok_or("behind")
        });
    }

    /// One test, since the standby is promoted once. The first three have their slots there, and the others lose them.
    #[test]
    #[ignore = "needs a standby: tests/run relay-failover"]
    fn a_relay_beside_the_standby_takes_over_and_mends_what_was_lost() {
        let rigs = || ["commit", "queue", "log"].map(|capture| Rig::postgres(capture, "keep"));
        let work = |rig: &Rig| {
            let (relay, mut load) = (rig.relay(), Load::new(rig));
            (0..10).for_each(|_| load.round());
            load.assert_kept("on the primary");
            relay
        };
        let mut all = Vec::from(rigs());
        let mut relays = Vec::from_iter(all.iter().map(work));
        let standby = standby_of(&all[0]);
        let sync = |on| {
            standby
                .psql(format!(
                    "ALTER SYSTEM SET sync_replication_slots = {on}; SELECT pg_reload_conf();"
                ))
                .exits(0)
        };
        sync(true);
        eventually(|| {
            all[0].sql("SELECT pg_log_standby_snapshot()");
            let kept = standby
                .psql("SELECT count(*) FROM pg_replication_slots WHERE synced AND NOT temporary")
                .text();
            if kept.trim() == "4" { Ok(()) } else { Err(kept) }
        });
        sync(false);
        all.extend(rigs());
        relays.extend(all[3..].iter().map(work));
        await_replay(&all[0]);
        let beside_the_standby = |rig: &Rig| {
            Relay::start(rig.relay_command("").env("DATABASE_URL", standby_of(rig).url))
        };
        let mut spares = Vec::from_iter(all.iter().map(beside_the_standby));
        for spare in &mut spares {
            spare.says("waiting");
        }

        standby.psql("ALTER SYSTEM SET primary_conninfo = ''; SELECT pg_reload_conf();").exits(0);
        eventually(|| {
            Some(standby.psql("TABLE pg_stat_wal_receiver").text())
                .filter(String::is_empty)
                .ok_or("receiving")
        });
        for rig in &all {
            rig.sql("UPDATE brand SET name = 'lost' WHERE id = 100");
            assert!(rig.settle().iter().any(|record| record.text().contains("lost")));
        }
        drop(relays);
        standby.psql("SELECT pg_promote()").exits(0);

        for (index, (mut rig, mut spare)) in all.into_iter().zip(spares).enumerate() {
            let server = standby_of(&rig);
            rig.store.url.clone_from(&server.url);
            rig.store.database = Database::Postgres(server);
            spare.says(if index < 3 { "a failover" } else { "is gone" });
            let (mut writers, mut judge) =
                (crate::stress::rounds::Writers::new(&rig.store), rig.judge());
            judge.allows_repeats = true;
            rig.settle();
            judge.assert_kept("after the failover");
            judge.allows_repeats = false;
            (0..10).for_each(|_| writers.round(&[]));
            rig.settle();
            judge.assert_kept("on the new primary");
            spare.stop();
        }
    }
}
