//! The README and the task pages, from their first block to their last.

use super::page::{Action, Step, steps};
use super::terminal::{INSTALL, Terminal};
use eventpact_tests::servers::{FakeRegistry, Flavour, Kafka, Postgres};
use eventpact_tests::{files_below, repository};

const FIRST_EVENT: &str = "docs/guide/first-event.md";
/// These follow one deployment of the shop, in this order.
const SHOP: [&str; 4] = [
    "docs/guide/production.md",
    "docs/guide/read-a-topic.md",
    "docs/guide/change-a-table.md",
    "docs/guide/troubleshooting.md",
];
/// The section that compiles a crate, and so runs only in the suite `peers`.
const RUST: &str = "In Rust";
/// The only commands that no test here runs. They build the project and start these tests.
const SET_UP: [&str; 2] =
    ["cargo run -p eventpact --no-default-features -- generate --out generated", "tests/run"];

/// Without their comments.
fn commands(step: &Step) -> Vec<&str> {
    let Action::Run { script, .. } = &step.action else { panic!("{} is an edit", step.place) };
    script.lines().map(|line| line.split(" #").next().unwrap().trim()).collect()
}

/// Without the set-up, and without the contract, which has a test of its own.
fn readme() -> Vec<Step> {
    let mut steps = steps("README.md");
    assert_eq!(commands(&steps.remove(0)), SET_UP);
    steps.retain(|step| !matches!(step.action, Action::Sample));
    steps
}

#[test]
fn every_task_page_has_a_test_that_can_run_its_blocks() {
    let pages = files_below(&repository("docs/guide"));
    let pages = Vec::from_iter(pages.iter().map(|page| format!("docs/guide/{}", page.display())));
    let mut tested = [&SHOP[..], &[FIRST_EVENT]].concat();
    tested.sort_unstable();
    assert_eq!(pages, tested);
    for step in pages.iter().flat_map(|page| steps(page)).chain(readme()) {
        assert!(!matches!(step.action, Action::Sample), "{} names no file", step.place);
    }
}

#[test]
fn a_decoded_event_takes_six_commands_and_no_edit() {
    let steps = steps(FIRST_EVENT);
    let shows_an_event = |step: &Step| match &step.action {
        Action::Run { shown: Some(shown), .. } => shown.contains(r#""name":"Kettle""#),
        _ => false,
    };
    let last = steps.iter().position(shows_an_event).unwrap();
    let commands = Vec::from_iter(steps[..=last].iter().flat_map(commands));
    assert_eq!((commands.len(), commands[0]), (6, INSTALL));
    assert!(!commands.concat().contains([';', '&', '|', '`', '(']), "{commands:?}");
}

/// What the pages need of a clone, with eventpact installed.
fn in_a_clone(database: &Postgres) -> Terminal {
    let mut terminal = Terminal::new("eventpact", database);
    for folder in ["contracts", "examples/move-a-column"] {
        terminal.home.overlay(&repository(folder), &format!("eventpact/{folder}"));
    }
    terminal.run("git init --quiet && git add contracts examples && git commit --quiet -m clone");
    terminal.run(INSTALL);
    terminal
}

fn follow_the_shop(with_rust: bool) {
    let (database, registry) = (Postgres::fresh(), FakeRegistry::start(Flavour::Karapace));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut terminal = in_a_clone(&database);
    terminal.replace("http://localhost:8081", &registry.url);
    terminal.replace("localhost:9092", &Kafka::address());
    terminal.replace("localhost:9464", &listener.to_string());
    for crates in ["runtime", "codegen"] {
        terminal.replace(&format!("../eventpact/{crates}"), &format!("{:?}", repository(crates)));
    }
    for page in SHOP {
        terminal.follow(steps(page).into_iter().filter(|step| with_rust || step.section != RUST));
    }

    // The consumers were made before `price` moved and `colour` was added.
    terminal.newest_program_prints("Kettle costs 19.90");
    if with_rust {
        let read = steps(SHOP[1]).into_iter().rfind(|step| step.section == RUST).unwrap();
        let read = format!("(cd ../pricing\n{}\n)", commands(&read).join("\n"));
        assert_eq!(terminal.run(&read), "Kettle costs 19.90\n");
    }
    // The slot's name holds for the whole server, which later tests share.
    terminal.stop_programs();
    terminal.run("until eventpact relay --teardown; do sleep 0.2; done");
}

mod on_consumers {
    use super::*;

    #[test]
    #[ignore = "needs PostgreSQL and Python: tests/run consumers"]
    fn the_readme_works_as_written() {
        in_a_clone(&Postgres::fresh()).follow(readme());
    }

    #[test]
    #[ignore = "needs PostgreSQL and Python: tests/run consumers"]
    fn the_first_event_works_as_written() {
        let database = Postgres::fresh();
        let tables = "CREATE TABLE brand (id bigint PRIMARY KEY, name text NOT NULL);
            CREATE TABLE item (id bigint PRIMARY KEY, name text NOT NULL, price numeric(10, 2) NOT NULL,
                brand_id bigint NOT NULL REFERENCES brand);
            INSERT INTO brand VALUES (1, 'Acme');
            INSERT INTO item VALUES (1, 'Kettle', 24.90, 1)";
        database.psql(tables).exits(0);
        let before = database.pg_dump(&["--schema-only"]).exits(0).text();
        Terminal::new("service", &database).follow(steps(FIRST_EVENT));
        let after = database.pg_dump(&["--schema-only"]).exits(0).text();
        // Newer releases of pg_dump put a random key into a psql command.
        let sql = |dump: &str| String::from_iter(dump.lines().filter(|it| !it.starts_with('\\')));
        assert_eq!(sql(&before), sql(&after), "the page's last step leaves something behind");
    }

    #[test]
    #[ignore = "needs Kafka, PostgreSQL and Python: tests/run consumers"]
    fn the_shops_pages_work_as_written() {
        follow_the_shop(false);
    }
}

mod with_peers {
    #[test]
    #[ignore = "compiles a crate, and needs Kafka, PostgreSQL and Python: tests/run peers"]
    fn the_shops_pages_work_as_written_with_the_rust_consumer() {
        super::follow_the_shop(true);
    }
}
