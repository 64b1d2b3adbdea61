//! Dumps that are loaded after later events have left, so that the topics are ahead of the outbox.

use super::{Stage, Step};
use crate::stress::migrations::stage::succeeded;

const DROP_OUTBOX: &str = "DROP SCHEMA eventpact CASCADE";

/// The writers pause only for the `wipe`.
fn restore(stage: &mut Stage, options: &[&str], wipe: &str) -> Step {
    let server = stage.server;
    stage.note(&format!("pg_dump {options:?}"));
    let dump = succeeded(stage.beside(|_| server.pg_dump(options)))?;
    stage.touch("brand")?;
    stage.look()?;

    stage.note(&format!("{wipe}, and load the dump"));
    stage.stop_relay();
    stage.admin.run(wipe);
    let rows = dump.lines().skip_while(|line| !line.starts_with("COPY eventpact.state ")).skip(1);
    let state = Vec::from_iter(
        rows.take_while(|row| *row != "\\.").map(|row| Vec::from_iter(row.split('\t'))),
    );
    stage.judge.forget(|contract, key| {
        state.iter().any(|row| row[..2] == [contract, key] && row[2] != "0")
    });
    stage.judge.allows_repeats = !state.is_empty();
    stage.lacks_outbox = true;
    succeeded(stage.beside(|_| server.psql(format!("BEGIN;\n{dump}\nCOMMIT"))))?;
    stage.lacks_outbox = state.is_empty();
    stage.touch("item")?;
    stage.settle()?;
    stage.lacks_outbox = false;
    Ok(())
}

pub fn everything(stage: &mut Stage) -> Step {
    let wipe = format!("DROP OWNED BY {} CASCADE", stage.owner);
    restore(stage, &[], &wipe)
}

pub fn the_outbox(stage: &mut Stage) -> Step {
    restore(stage, &["--schema=eventpact"], DROP_OUTBOX)
}

pub fn the_outbox_without_rows(stage: &mut Stage) -> Step {
    restore(stage, &["--schema=eventpact", "--schema-only"], DROP_OUTBOX)
}
