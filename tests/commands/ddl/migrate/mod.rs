//! Projects whose tables come from a `migrate` command.

mod command;
mod gate;
mod orms;

use crate::rehearsal::{server, settings};
use eventpact_tests::servers::provided;
use eventpact_tests::{Outcome, Scratch, eventpact, repository};
use std::ops::Deref;
use std::process::Command;

/// A git repository with an application at its top, and the project in `contracts`.
struct Repository {
    files: Scratch,
    dialect: &'static str,
}

impl Deref for Repository {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.files
    }
}

/// A migration tool that runs each file of `db` once. `sql` reads a script from its input.
const TOOL: &str = r#"echo ran >>"$RUNS"
merged=$(echo 'CREATE TABLE IF NOT EXISTS migrations (name varchar(80)); SELECT name FROM migrations;' | sql)
for file in db/*.sql; do
  case $merged in *"$file"*) continue ;; esac
  { cat "$file"; echo "INSERT INTO migrations VALUES ('$file');"; } | sql
done
"#;

impl Repository {
    fn new(dialect: &'static str, command: &str, migrations: &str) -> Self {
        let this = Self { files: Scratch::empty(), dialect };
        let migrate = format!(
            "  migrate:\n    command: {command:?}\n    folder: ..\n    migrations: [{migrations}]\n    env: [RUNS]\n"
        );
        this.write("contracts/eventpact.yaml", settings(dialect, "schema.sql") + &migrate);
        this.write(".gitignore", "runs\n");
        this.git(&["init", "-qb", "main"]);
        this
    }

    /// The rehearsals' shop, merged, with [`TOOL`] and the engine's own client.
    fn shop(dialect: &'static str) -> Self {
        let client = match dialect {
            "sqlite" => format!(
                "{:?} -bail -cmd 'PRAGMA synchronous = OFF' \"$EVENTPACT_DB_NAME\"",
                provided("SQLITE3")
            ),
            "postgres" => {
                format!("{:?} -XqAt -v ON_ERROR_STOP=1 \"$DATABASE_URL\"", provided("PSQL"))
            }
            _ => format!(
                "{:?} --no-defaults -N -h \"$EVENTPACT_DB_HOST\" -P \"$EVENTPACT_DB_PORT\" -u \"$EVENTPACT_DB_USER\" \
                 --password=\"$EVENTPACT_DB_PASSWORD\" \"$EVENTPACT_DB_NAME\"",
                provided(&dialect.to_uppercase())
            ),
        };
        let (this, shop) = (
            Self::new(dialect, "sh -e tool.sh", "../db"),
            repository("tests/cases/rehearsal/shop"),
        );
        this.write("tool.sh", format!("sql() {{ {client}; }}\n{TOOL}"));
        this.overlay(&shop.join("migrations"), "db");
        this.write("contracts/item.yaml", std::fs::read(shop.join("item.yaml")).unwrap());
        this.snapshot().merge();
        this
    }

    fn git(&self, words: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.root()).args([
            "-c",
            "user.name=tests",
            "-c",
            "user.email=tests@example.com",
        ]);
        Outcome::of(git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(words), b"").exits(0).text()
    }

    fn merge(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "A change"]);
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = eventpact();
        command.current_dir(self.root()).args(words).env("RUNS", self.path("runs"));
        command.env("EVENTPACT_SCRATCH_URL", server(self.dialect));
        command
    }

    fn run(&self, words: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(words), b"")
    }

    #[track_caller]
    fn snapshot(&self) -> &Self {
        self.run(&["db", "snapshot"]).exits(0);
        self
    }

    fn check(&self) -> Outcome {
        self.run(&["check", "--against", "main"])
    }

    /// Whether the command has run since this was last asked.
    fn has_run(&self) -> bool {
        std::fs::remove_file(self.path("runs")).is_ok()
    }
}
