//! Each package is installed as docs/install.md says, and takes a row from PostgreSQL to Kafka.

use super::{command, dist, npm_packages, run, wheel};
use crate::relay::{eventually, process::Relay, topics::Topics};
use eventpact_tests::servers::{Kafka, Postgres, certificate_authority};
use eventpact_tests::{Scratch, repository};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

/// A new project, installed in a database, with one event in its outbox.
struct Service {
    scratch: Scratch,
    database: Postgres,
}

impl Service {
    /// The package must have put its command at `installed/bin/eventpact`.
    fn new(scratch: Scratch) -> Self {
        let service = Self { scratch, database: Postgres::fresh() };
        let (scratch, eventpact) = (&service.scratch, |words| run(&mut service.eventpact(words)));
        // The namespace names the relay's slot, which must be unique on the server.
        let init = format!("init --topic item --namespace {}", service.database.name);
        run(&mut service.eventpact(&init)).exits(0);
        eventpact("lock").exits(0);
        eventpact("check").exits(0);
        eventpact("generate --out out").exits(0);
        // It fails if dist/ is older than the source.
        scratch.run(&["generate", "--out", "out", "--check"]).exits(0);
        scratch.edit("contracts/item.yaml", "decimal(10, 2)", "decimal(12, 4)");
        eventpact("check").exits(1).says("meaning-changed");
        scratch.edit("contracts/item.yaml", "decimal(12, 4)", "decimal(10, 2)");
        eventpact("check --against nowhere").exits(2);

        service.database.psql(scratch.read("contracts/schema.sql")).exits(0);
        eventpact("db install").exits(0);
        eventpact("db bind item --id 1").exits(0);
        let rows =
            "INSERT INTO brand VALUES (1, 'Acme'); INSERT INTO item VALUES (1, 'Kettle', 24.90, 1)";
        service.database.psql(rows).exits(0);
        service
    }

    fn eventpact(&self, words: &str) -> Command {
        let mut command = command(&self.scratch, self.scratch.path("installed/bin/eventpact"));
        command.env("DATABASE_URL", &self.database.url).args(words.split_whitespace());
        command
    }

    fn topics(&self) -> Topics {
        Topics::new(&Kafka::address(), &format!("{}.", self.database.name))
    }

    fn relay(&self, broker: &str, options: &str) -> Command {
        let prefix = &self.database.name;
        self.eventpact(&format!("relay --to kafka://{broker} --topic-prefix {prefix}. {options}"))
    }

    /// The relay must send the event, and end well on SIGTERM.
    fn delivers(&self, relay: &mut Command) {
        let (mut relay, mut topics) = (Relay::start(relay), self.topics());
        let event = eventually(|| {
            relay.assert_running();
            topics.read().pop().ok_or("no event")
        });
        assert!(event.text().contains("Kettle") && event.text().contains("Acme"), "{event:?}");
        relay.stop();
    }
}

#[test]
#[ignore = "needs dist/ and Kafka: tests/run packages"]
fn the_wheel_works() {
    let scratch = Scratch::empty();
    run(command(&scratch, "python3").args(["-m", "venv", "installed"])).exits(0);
    let mut pip = command(&scratch, scratch.path("installed/bin/pip"));
    run(pip.args(["install", "--no-index"]).arg(wheel())).exits(0);
    let service = Service::new(scratch);
    service.delivers(&mut service.relay(&Kafka::address(), "--create-topics"));
}

fn from_npm(packages: &[std::path::PathBuf]) -> Scratch {
    let scratch = Scratch::empty();
    let mut npm = command(&scratch, "npm");
    npm.args(["install", "--global", "--offline", "--ignore-scripts", "--prefix=installed"]);
    run(npm.arg("--cache=cache").args(packages)).exits(0);
    scratch
}

#[test]
#[ignore = "needs dist/ and Kafka: tests/run packages"]
fn the_npm_package_works() {
    let service = Service::new(from_npm(&npm_packages()));
    service.delivers(&mut service.relay(&Kafka::address(), "--create-topics"));
}

#[test]
#[ignore = "needs dist/: tests/run packages"]
fn the_npm_launcher_dies_of_the_signal_that_ends_the_program() {
    let scratch = from_npm(&npm_packages());
    scratch.run(&["init"]).exits(0);
    scratch.run(&["lock"]).exits(0);
    for (name, number) in [("HUP", 1), ("TERM", 15)] {
        // It waits for its input, and handles no signal.
        let mut encode = command(&scratch, scratch.path("installed/bin/eventpact"));
        let mut launcher =
            encode.args(["encode", "item", "--raw"]).stdin(Stdio::piped()).spawn().unwrap();
        let (_input, id) = (launcher.stdin.take(), launcher.id());
        let program = eventually(|| {
            let children = std::fs::read_to_string(format!("/proc/{id}/task/{id}/children"));
            children.unwrap().trim().parse::<u32>()
        });
        run(command(&scratch, "sh").args(["-c", &format!("kill -s {name} {id}")])).exits(0);
        assert_eq!(launcher.wait().unwrap().signal(), Some(number));
        assert!(!std::fs::exists(format!("/proc/{program}")).unwrap());
    }
}

#[test]
#[ignore = "needs dist/: tests/run packages"]
fn the_npm_launcher_alone_names_the_package_that_it_lacks() {
    let scratch = from_npm(&npm_packages()[..1]);
    run(command(&scratch, scratch.path("installed/bin/eventpact")).arg("check"))
        .exits(2)
        .says("the package eventpact-linux-");
}

#[test]
#[ignore = "needs dist/ and Kafka: tests/run packages"]
fn the_archive_works_over_tls_and_refuses_an_unknown_authority() {
    let scratch = Scratch::empty();
    run(command(&scratch, repository("packaging/install")).arg(dist("")).arg("installed/bin"))
        .exits(0);
    let (service, (broker, password)) = (Service::new(scratch), Kafka::encrypted());
    service.topics().create("item");
    let allow = "--add --allow-principal User:connect --operation Write --topic";
    let topic = format!("{}.item", service.database.name);
    Kafka::as_admin(Kafka::program("kafka-acls").args(allow.split(' ')).arg(topic)).exits(0);
    service.scratch.write(
        "kafka.properties",
        format!(
            "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\nsasl.username=connect\n\
             sasl.password={password}\ncompression.type=zstd\n"
        ),
    );
    let relay = || service.relay(&broker, "--kafka-config kafka.properties --listen 127.0.0.1:0");

    // No authority of the system has signed the broker's certificate.
    Relay::start(&mut relay()).health_is(503, "certificate verify failed");
    service.delivers(relay().env("EVENTPACT_KAFKA_SSL_CA_LOCATION", certificate_authority()));
}
