//! A store with its writers and drains, beside which an operation takes its steps.

use super::reader::Reader;
use crate::stress::blame::{Application, explain, from_server};
use crate::stress::connection::{Connection, Drainer};
use crate::stress::judge::{Fault, Judge};
use crate::stress::store::{Database, Store, program};
use crate::stress::workload::{Failure, WRITERS, Writer, respell};
use eventpact_tests::servers::{Postgres, fresh_name};
use eventpact_tests::{Outcome, Scratch};
use fastrand::Rng;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::Duration;

/// An error is a fault after which the operation cannot go on.
pub type Step<T = ()> = Result<T, (Fault, String)>;

const ENUM: &str = "CREATE TYPE grade AS ENUM ('good', 'fixed');
    ALTER TABLE brand ADD grade grade NOT NULL DEFAULT 'good';";

/// The rows behind the judge's anchors. Every operation leaves them as they are.
pub const ANCHORS: [(&str, &str); 9] = [
    ("country", "200, 'anchor'"),
    ("brand", "200, 'anchor', 200, 'fixed'"),
    ("promo", "'anchor', 'anchor'"),
    ("tag", "200, 'anchor'"),
    ("item", "200, 5, 200, 'anchor'"),
    ("item_tag", "200, 200"),
    ("customer", "200"),
    ("orders", "200, 200, 1"),
    ("order_line", "200, 1, 200, 1"),
];

pub struct Stage<'a> {
    pub server: &'a Postgres,
    pub project: &'a Scratch,
    /// The role that owns the tables, migrates them and runs the command line.
    pub owner: String,
    pub rng: Rng,
    pub judge: Judge<'a>,
    /// A superuser, as the writers are.
    pub admin: Connection,
    /// Drains may fail, because the outbox is being removed or is not whole yet.
    pub lacks_outbox: bool,
    /// What `db status` has had the operator do.
    pub steps: Vec<String>,
    /// Under `capture: log`.
    pub reader: Option<Reader>,
    migrator: Connection,
    application: Application,
    writers: Vec<Writer>,
    drainers: [Drainer; 2],
    /// What this operation has done, to explain a fault.
    trail: Vec<String>,
}

impl<'a> Stage<'a> {
    pub fn new(store: &'a Store, mut rng: Rng) -> Self {
        let Database::Postgres(server) = &store.database else { panic!("not PostgreSQL") };
        let (project, owner) = (&store.projects[0], fresh_name());
        let mut application = Application::default();
        let mut connect = || application.adopt(store.connect());
        let (mut admin, mut migrator) = (connect(), connect());
        let writers = (0..WRITERS).map(|_| Writer::new(connect(), rng.u64(..))).collect();
        admin.run(ENUM);
        let setup = include_str!("setup.sql").replace("@database@", &server.name);
        admin.run(&setup.replace("@owner@", &owner));
        for (table, row) in ANCHORS {
            admin.run(&format!("INSERT INTO {table} VALUES ({row})"));
        }
        migrator.run(&format!("SET ROLE {owner}"));

        project.write("schema.sql", project.read("schema.sql") + ENUM);
        project.edit("item.yaml", "source:", "  grade: {type: string, default: none}\nsource:");
        project.edit("item.yaml", "  select:\n", "  select:\n    grade: brand.grade\n");
        let mut judge = Judge::new(store);
        let item = &mut judge.documents[0].1;
        *item = item.replace("'price',", "'grade', brand.grade, 'price',");

        let mut stage = Self {
            server,
            project,
            owner,
            rng,
            judge,
            admin,
            lacks_outbox: false,
            steps: Vec::new(),
            reader: store.settings.starts_with("log").then(Reader::new),
            migrator,
            application,
            writers,
            drainers: [store.drainer(), store.drainer()],
            trail: Vec::new(),
        };
        for command in ["lock", "db install", "db backfill"] {
            Outcome::of(&mut stage.command(command), b"").exits(0);
        }
        stage.start_relay();
        stage.settle().unwrap();
        stage.steps.clear();
        stage
    }

    /// Runs an operation and then the operator, with writes before it until the stage has had so many commits.
    pub fn perform(&mut self, operation: fn(&mut Stage) -> Step, commits: usize) {
        self.trail.clear();
        self.admin.run(include_str!("stock.sql"));
        // A queued change to a cold key would repair it later.
        let mut outcome = self.drain();
        while self.committed() < commits && self.judge.faults.is_empty() {
            self.write();
        }
        outcome = outcome.and_then(|()| operation(self)).and_then(|()| self.settle());
        outcome = outcome.and_then(|()| self.verify());
        self.judge.listen();
        self.judge.faults.extend(outcome.err());
        self.judge.allows_repeats = false;
    }

    pub fn drain(&self) -> Step {
        if self.reader.is_some() {
            // It waits for the relay to read the log.
            Outcome::of(&mut self.command("db drain"), b"");
        }
        self.drainers[0].drain(1000).map_err(|error| (Fault::Stuck, format!("a drain: {error}")))
    }

    pub fn committed(&self) -> usize {
        self.writers.iter().map(|writer| writer.committed).sum()
    }

    pub fn note(&mut self, text: &str) {
        self.trail.push(text.chars().take(600).collect());
    }

    /// The operation's steps, and the first fault of each sort.
    pub fn explain(&self) -> String {
        let mut faults = self.judge.faults.clone();
        faults.sort_by_key(|(fault, _)| *fault);
        faults.dedup_by_key(|(fault, _)| *fault);
        let faults = faults.iter().map(|(fault, text)| format!("{fault:?}: {text}\n"));
        self.trail
            .iter()
            .map(|step| format!("  > {step}\n"))
            .chain(faults)
            .chain([self.relay_log()])
            .collect()
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Does something while each writer runs one transaction or more, and up to two drains run.
    pub fn beside<T>(&mut self, action: impl FnOnce(&mut Connection) -> T) -> T {
        let is_done = &AtomicBool::new(false);
        let (application, rng, lacks_outbox) =
            (&self.application, &mut self.rng, self.lacks_outbox);
        let race = rng.bool().then(|| rng.usize(..15));
        scope(|scope| {
            let drainers = self.drainers.iter().zip([3, 1000]).filter(|_| rng.bool());
            let draining = Vec::from_iter(
                drainers
                    .map(|(drainer, batch)| scope.spawn(move || drain(drainer, batch, is_done))),
            );
            let writing = Vec::from_iter(self.writers.iter_mut().map(|writer| {
                let rng = rng.fork();
                scope.spawn(move || write(writer, rng, race, application, is_done))
            }));
            sleep(Duration::from_millis(rng.u64(..12)));
            let outcome = {
                let _done = RaiseOnDrop(is_done);
                action(&mut self.migrator)
            };
            let harm = writing.into_iter().filter_map(|thread| thread.join().unwrap());
            self.judge.faults.extend(harm.map(|text| (Fault::Harm, text)));
            let stuck = draining.into_iter().filter_map(|thread| thread.join().unwrap());
            self.judge.faults.extend(stuck.filter(|_| !lacks_outbox).map(|it| (Fault::Stuck, it)));
            outcome
        })
    }

    pub fn write(&mut self) {
        self.beside(|_| ());
    }

    /// Runs statements beside the writers, in one transaction unless they say otherwise.
    pub fn migrate(&mut self, sql: &str) -> Step {
        self.note(sql);
        for _ in 0..20 {
            let Err(error) = self
                .beside(|migrator| migrator.execute(sql).inspect_err(|_| migrator.run("ROLLBACK")))
            else {
                return Ok(());
            };
            let failure = Failure { error, at_commit: false };
            if !self.application.is_conflict(&failure) {
                return Err((Fault::Harm, format!("the migration: {}", explain(&failure.error))));
            }
        }
        Err((Fault::Harm, "the migration met a conflict every time".into()))
    }

    /// As [`Self::migrate`], as a superuser.
    pub fn administer(&mut self, sql: &str) -> Step {
        self.migrate(&format!("SET LOCAL ROLE NONE; {sql}"))
    }

    /// A statement that changes the events of cold keys through this table.
    pub fn change(&mut self, table: &str) -> String {
        let n = self.rng.u16(2..9999);
        let sql = match table {
            "item" => format!("UPDATE item SET price = {n} WHERE id = 101"),
            "promo" => format!("UPDATE promo SET name = 'c{n}' WHERE code = 'cold'"),
            "orders" | "order_line" => format!(
                "UPDATE orders SET total = {n} WHERE id = 100; UPDATE order_line SET quantity = {n} WHERE order_id = 100"
            ),
            _ => format!("UPDATE {table} SET name = 'c{n}' WHERE id = 100"),
        };
        self.writers[0].renamed.map_or(sql.clone(), |names| respell(&sql, names))
    }

    pub fn touch(&mut self, table: &str) -> Step {
        let change = self.change(table);
        self.migrate(&change)
    }

    /// Has the application and the judge use another name while these steps run.
    pub fn renamed(
        &mut self,
        names: [&'static str; 2],
        steps: impl FnOnce(&mut Self) -> Step,
    ) -> Step {
        let documents = self.judge.documents.clone();
        self.judge.documents.iter_mut().for_each(|(_, sql)| *sql = respell(sql, names));
        self.writers.iter_mut().for_each(|writer| writer.renamed = Some(names));
        let outcome = steps(self);
        self.writers.iter_mut().for_each(|writer| writer.renamed = None);
        self.judge.documents = documents;
        outcome
    }

    /// The command line with these words, as the owner.
    pub fn command(&self, words: &str) -> std::process::Command {
        let mut command = program(self.project);
        let url = self.server.as_role(&self.owner).url + "?sslmode=disable";
        command.env("DATABASE_URL", url).args(words.split(' '));
        command
    }

    /// Runs the command line beside the writers.
    pub fn run(&mut self, words: &str) -> Step {
        self.note(words);
        let mut command = self.command(words);
        succeeded(self.beside(|_| Outcome::of(&mut command, b""))).map(drop)
    }
}

/// A server has few replication slots.
impl Drop for Stage<'_> {
    fn drop(&mut self) {
        if self.reader.take().is_some() {
            Outcome::of(&mut self.command("relay --teardown"), b"");
        }
        self.admin.execute("SELECT pg_drop_replication_slot(current_database())").ok();
    }
}

/// Returns what the program printed.
pub fn succeeded(outcome: Outcome) -> Step<String> {
    match outcome.status {
        Some(0) => Ok(String::from_utf8(outcome.stdout).unwrap()),
        _ => Err((Fault::Stuck, outcome.text())),
    }
}

/// Ends the other threads even after a panic.
struct RaiseOnDrop<'a>(&'a AtomicBool);

impl Drop for RaiseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Returns the error of a transaction that failed because of the outbox.
fn write(
    writer: &mut Writer,
    mut rng: Rng,
    race: Option<usize>,
    application: &Application,
    is_done: &AtomicBool,
) -> Option<String> {
    sleep(Duration::from_millis(rng.u64(..12)));
    loop {
        writer.history.clear();
        let is_ours = |it: &Failure| !application.is_conflict(it) && !Application::is_mistake(it);
        if let Some(failure) = writer.attempt(race).err().filter(is_ours) {
            return Some(format!("{}{}", writer.history, explain(&failure.error)));
        }
        pause(rng.u8(1..60), is_done);
        if is_done.load(Relaxed) {
            return None;
        }
    }
}

fn pause(hundredths: u8, is_done: &AtomicBool) {
    for _ in (0..hundredths).take_while(|_| !is_done.load(Relaxed)) {
        sleep(Duration::from_millis(10));
    }
}

/// Returns an error that is not a conflict over a lock.
fn drain(drainer: &Drainer, batch: u32, is_done: &AtomicBool) -> Option<String> {
    let mut idle = 0;
    while !is_done.load(Relaxed) {
        match drainer.step(batch) {
            Ok(true) => continue,
            Err(error)
                if from_server(&error)
                    .is_none_or(|it| !["55P03", "40P01"].contains(&it.code())) =>
            {
                return Some(format!("a drain: {}", explain(&error)));
            }
            _ => idle = (idle + 2).min(30),
        }
        pause(idle, is_done);
    }
    None
}
