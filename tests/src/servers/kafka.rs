//! Takes the Kafka broker of `tests/run`, and returns its addresses, its users' settings and Kafka's own programs.

use super::provided;
use crate::Outcome;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// All tests of a run share the broker, so each names its own topics. It creates none by itself.
pub struct Kafka;

impl Kafka {
    /// Here a client needs no login and may do anything.
    pub fn address() -> String {
        provided("KAFKA")
    }

    /// `kafka-topics`, `kafka-configs`, `kafka-acls`, `connect-standalone`, or `tail` or `peer` from tests/kafka.
    pub fn program(name: &str) -> Command {
        Command::new(Self::folder().join(format!("{name}.sh")))
    }

    /// The file with which a client logs in as `admin`, or as a user who has only what ACLs give: `connect`,
    /// `stranger`, or one of the shop's teams.
    pub fn login_file(user: &str) -> PathBuf {
        Self::folder().join(format!("{user}.properties"))
    }

    /// The settings in [`Self::login_file`], with `bootstrap.servers`.
    pub fn login(user: &str) -> BTreeMap<String, String> {
        let text = std::fs::read_to_string(Self::login_file(user)).unwrap();
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        pairs.map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// Runs one of Kafka's tools, or a script that passes its arguments to them.
    pub fn as_admin(command: &mut Command) -> Outcome {
        command.args(["--bootstrap-server", &Self::login("admin")["bootstrap.servers"]]);
        Outcome::of(command.arg("--command-config").arg(Self::login_file("admin")), b"")
    }

    /// Runs a generated `kafka/topics.sh` or `kafka/acls.sh` in its folder, in a locale that knows only ASCII.
    pub fn apply(script: &Path) -> Outcome {
        let mut sh = Command::new("sh");
        sh.current_dir(script.parent().unwrap()).arg(script);
        Self::as_admin(sh.env("KAFKA_BIN", Self::folder()).env("LC_ALL", "C"))
    }

    /// The address at which `connect` logs in with SCRAM-SHA-512 over TLS, and its password.
    pub fn encrypted() -> (String, String) {
        let line = std::fs::read_to_string(Self::folder().join("encrypted")).unwrap();
        line.trim()
            .split_once(' ')
            .map(|(address, password)| (address.into(), password.into()))
            .unwrap()
    }

    pub fn folder() -> PathBuf {
        provided("KAFKA_FOLDER").into()
    }
}
