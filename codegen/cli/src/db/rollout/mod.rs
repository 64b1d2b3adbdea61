//! What a database says about a move to a new version. It only reads.

mod agreement;
mod delivery;
mod join;
mod rows;
#[cfg(feature = "relay")]
pub mod topics;
mod values;

use super::installed::{describe, owed};
use super::output::{Progress, counted, printable};
use super::session::{Session, with_session};
use super::{losses, status};
use crate::invocation::Outcome;
use crate::rollout::{Inspection, Move, Name, Step, Version, Writer};
use eventpact_outbox::operations::{Installed, OLD_LAYOUT, Quarantine, Verify};
use std::time::{Duration, Instant};

/// The least time that a running drain gets for the changes which were queued when the command began.
const DRAIN_TIME: Duration = Duration::from_secs(2);
const BATCH: u32 = 1000;

struct Inspector<'a> {
    change: &'a Move<'a>,
    session: &'a Session<'a>,
    started: Instant,
    found: Inspection,
}

/// A check that it does not reach gets no verdict.
pub fn inspect(change: &Move, url: &str) -> Outcome<Inspection> {
    with_session(&change.project.model, Some(url), async |session| {
        let (started, found) = (Instant::now(), Inspection::default());
        let mut inspector = Inspector { change, session, started, found };
        inspector.run().await?;
        Ok(inspector.found)
    })
}

impl Inspector<'_> {
    async fn run(&mut self) -> Outcome {
        let (change, outbox) = (self.change, self.session.outbox);
        let has_outbox = outbox.is_installed().await?;
        let all = if has_outbox { outbox.installed().await? } else { Vec::new() };
        self.found.old_is_installed = Some(among(&all, change.old).is_some());
        if change.new.writer == Writer::Joiner {
            return Ok(());
        }
        let problem = match has_outbox {
            true => self.install_problem(&all).await?,
            false => Some(install("the outbox is not installed".into())),
        };
        if let Some((summary, step)) = problem {
            self.found.problem(Name::Installed, summary, step);
            return Ok(());
        }
        let Some(new) = among(&all, change.new) else { return Ok(()) };
        self.found
            .ok(Name::Installed, format!("{} is installed as this checkout has it", change.new));
        self.bound(new);
        if change.why_tables_cannot_compare().is_none() {
            agreement::check(change, self.session, &mut self.found).await?;
        }
        if change.new.writer == Writer::Tables {
            self.filled(new).await?;
            self.valid(new).await?;
        }
        delivery::check(change, self.session, &mut self.found).await
    }

    /// The old version counts too, since the comparison runs its installed mapping.
    async fn install_problem(&self, all: &[Installed]) -> Outcome<Option<(String, Step)>> {
        let (Move { project, old, new, .. }, session) = (self.change, self.session);
        let mend = |problem: &str| {
            let problem = printable(problem);
            Some((problem.clone(), Step::new("mend", problem)))
        };
        // An install would be refused, whichever contract it threatens.
        let threatened = losses::threatened(project, session).await?;
        let install = |summary| match threatened.first() {
            Some(threatened) => mend(&threatened.to_string()),
            None => Some(install(summary)),
        };
        if session.outbox.has_old_layout().await? {
            return Ok(install(OLD_LAYOUT.into()));
        }
        for version in [new, old].into_iter().filter(|version| version.is_published()) {
            let Some((installed, entry)) = among(all, *version).zip(version.entry) else {
                return Ok(install(format!("{version} is not installed")));
            };
            let stamp = status::stamp(project, session, entry);
            let changed = status::changes(installed.stamp.as_ref(), &stamp);
            if !changed.is_empty() {
                return Ok(install(format!("{version} {}", status::outdated(&changed))));
            }
        }
        let names = [old, new].into_iter().filter(|it| it.is_published()).map(|it| it.to_string());
        let names = Vec::from_iter(names);
        let mut obstacles = session.outbox.obstacles().await?.into_iter();
        let obstacle =
            obstacles.find(|it| it.contract.as_ref().is_none_or(|it| names.contains(it)));
        Ok(obstacle.and_then(|obstacle| mend(&obstacle.problem)))
    }

    fn bound(&mut self, new: &Installed) {
        let name = &new.contract;
        if new.unbound.is_empty() {
            let id = new
                .id
                .map_or("needs no registry id".into(), |id| format!("has the registry id {id}"));
            return self.found.ok(Name::Bound, format!("{name} {id}"));
        } else if new.capture.is_none() {
            let summary = format!(
                "{name} has no registry id, which the application needs if it uses the outbox"
            );
            return self.found.unknown(Name::Bound, summary);
        }
        let text = "register its schemas with `eventpact publish --registry URL --database URL`, or bind the ids if they are already registered";
        let step = Step::run("bind", text, super::installed::bind_command(new));
        self.found.problem(Name::Bound, format!("{name} waits for a registry id"), step);
    }

    async fn filled(&mut self, new: &Installed) -> Outcome {
        let (name, outbox) = (&*new.contract, self.session.outbox);
        let backfill =
            |text: &str| Step::run("backfill", text, format!("eventpact db backfill {name}"));
        let drain = || {
            Step::run(
                "drain",
                "write the queued events, and keep the relay or a drain running",
                "eventpact db drain",
            )
        };
        if let Some(sweep) = outbox.sweeps().await?.iter().find(|sweep| sweep.contract == name) {
            self.found.problem(Name::Filled, owed(sweep), backfill("fill the new topic"));
            return Ok(());
        } else if let Some(changes) = self.queued(name).await? {
            let summary = format!("{name} has {} in the queue", counted(changes, "change"));
            self.found.problem(Name::Filled, summary, drain());
            return Ok(());
        }
        let mut progress = Progress::new(name, "rows", outbox.count_rows(name)).await?;
        let (mut verify, mut rows, mut drifted, mut unexplained) =
            (Verify::new(outbox, name), 0, 0, false);
        while let Some(chunk) = verify.advance(BATCH).await? {
            (rows, drifted) = (rows + chunk.rows, drifted + chunk.drift.len() as u64);
            unexplained |= chunk.unexplained;
            progress.reach(rows);
        }
        if drifted > 0 {
            let text = match new.capture.as_deref() {
                Some("manual") => {
                    "make the application report changed keys for this version too, and publish every row"
                }
                _ => "write the events that are missing or stale",
            };
            let summary = format!("{name} differs from the tables in {}", counted(drifted, "key"));
            self.found.problem(Name::Filled, summary, backfill(text));
        } else if unexplained {
            let summary =
                format!("the queue of {name} is too long to tell whether its keys are current");
            self.found.problem(Name::Filled, summary, drain());
        } else {
            self.found.ok(Name::Filled, format!("{name} has no drift in {}", counted(rows, "row")));
        }
        Ok(())
    }

    /// The length of the queue, if it still has a change from before the command. Live writes seldom leave it empty.
    async fn queued(&self, name: &str) -> Outcome<Option<u64>> {
        loop {
            let queues = self.session.outbox.queues().await?;
            let since = self.started.elapsed();
            let queue = queues.iter().find(|queue| queue.contract == name);
            match queue.filter(|queue| queue.oldest_seconds + 0.1 >= since.as_secs_f64()) {
                Some(_) if since < DRAIN_TIME => tokio::time::sleep(DRAIN_TIME / 20).await,
                queue => return Ok(queue.map(|queue| queue.changes)),
            }
        }
    }

    async fn valid(&mut self, new: &Installed) -> Outcome {
        let name = &new.contract;
        let Quarantine { count, latest } = self.session.quarantine(new, 1, false).await?;
        let invalid = self.found.comparison.as_ref().map_or(0, |it| it.invalid_new);
        let summary = match latest.first() {
            Some(key) => {
                format!(
                    "{name} has {} in quarantine, such as {}",
                    counted(count, "key"),
                    describe(key)
                )
            }
            None if invalid > 0 => {
                format!("{name} has no valid event for {}", counted(invalid, "row"))
            }
            None => {
                self.found.ok(Name::Valid, format!("{name} has no key in quarantine"));
                return Ok(());
            }
        };
        let text = format!(
            "correct the rows that `eventpact db status` names, or the contract, and run `eventpact db backfill {name}`"
        );
        self.found.problem(Name::Valid, summary, Step::new("correct_rows", text));
        Ok(())
    }
}

fn among<'a>(all: &'a [Installed], version: Version) -> Option<&'a Installed> {
    all.iter().find(|one| one.contract == version.to_string())
}

fn install(summary: String) -> (String, Step) {
    (summary, Step::run("install", "install this checkout", "eventpact db install"))
}
