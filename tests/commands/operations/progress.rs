//! Progress bars, on the terminal that util-linux's `script` provides.

use super::shop::Shop;
use eventpact_tests::{Outcome, eventpact};
use std::process::Command;

pub fn a_terminal_gets_a_bar_beside_clean_json(shop: &mut Shop) {
    shop.capture_by_queue();
    shop.install(7);
    shop.add_items(1..=6);
    let queued = shop.count("queue");
    for (arguments, bar) in [
        ("drain", format!("/{queued} changes")),
        ("backfill --workers 1", "3/6 rows".into()),
        ("verify", "3/6 rows".into()),
        ("prune --older-than 0s --by-age-alone", "3/6 events".into()),
    ] {
        let line = format!(r#""$PROGRAM" db {arguments} --batch 3 --format json >result.json"#);
        let mut terminal = Command::new("script");
        terminal.args(["-qec", &line, "/dev/null"]).current_dir(shop.project.root());
        terminal.env("PROGRAM", eventpact().get_program()).env("DATABASE_URL", &shop.url);
        terminal.env("TERM", "xterm").env_remove("NO_COLOR");
        Outcome::of(&mut terminal, b"").exits(0).says(&bar);
        let result: serde_json::Value =
            serde_json::from_str(&shop.project.read("result.json")).unwrap();
        assert!(result.is_object(), "{result}");
    }
    shop.db("verify --batch 3").exits(0).never_says("/6");
}
