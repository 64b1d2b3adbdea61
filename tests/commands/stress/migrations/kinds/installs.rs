//! Installs.

use super::{Stage, Step};
use crate::stress::migrations::stage::succeeded;
use eventpact_tests::{Outcome, Scratch};

/// Moves some cold items into the stream, or out of it.
fn change_the_filter(stage: &mut Stage) {
    let mut filters = ["item.price > 0", "item.price > 1"];
    if !stage.project.read("item.yaml").contains(filters[0]) {
        filters.reverse();
    }
    stage.project.edit("item.yaml", filters[0], filters[1]);
    let item = &mut stage.judge.documents[0].1;
    *item = item.replace(filters[0], filters[1]);
}

pub fn unchanged(stage: &mut Stage) -> Step {
    stage.run("db install")
}

pub fn mapping(stage: &mut Stage) -> Step {
    change_the_filter(stage);
    stage.run("db install")
}

pub fn description(stage: &mut Stage) -> Step {
    let file = stage.pick(&["item.yaml", "orders.yaml"]);
    let text = stage.project.read(file);
    let contract = &text[text.find("contract:").unwrap()..];
    stage.project.write(file, format!("description: Edition {}.\n{contract}", stage.rng.u32(..)));
    stage.run("lock")?;
    stage.run("db install")
}

pub fn without_backfill(stage: &mut Stage) -> Step {
    change_the_filter(stage);
    stage.run("db install --no-backfill")
}

pub fn inside_a_migration(stage: &mut Stage) -> Step {
    change_the_filter(stage);
    let out = Scratch::empty();
    succeeded(Outcome::of(stage.command("generate --out").arg(out.root()), b""))?;
    let script = out.read("sql/install.sql");
    let (before, after) = (stage.change("item"), stage.change("promo"));
    let migration = format!("BEGIN; ALTER TABLE item ALTER cost SET DEFAULT 0; {before};");
    stage.note(&format!("psql: {migration} install.sql; {after}; COMMIT"));
    let owner = stage.server.as_role(&stage.owner);
    succeeded(stage.beside(|_| owner.psql(format!("{migration}\n{script}\n{after}; COMMIT"))))
        .map(drop)
}

pub fn after_an_uninstall(stage: &mut Stage) -> Step {
    stage.lacks_outbox = true;
    stage.tear_relay_down()?;
    stage.run("db uninstall")?;
    stage.judge.forget(|_, _| false);
    stage.touch("brand")?;
    stage.run("db install")?;
    stage.lacks_outbox = false;
    Ok(())
}
