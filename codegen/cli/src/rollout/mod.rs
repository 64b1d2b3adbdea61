//! `eventpact rollout`: where a move from one version of a contract to the next stands. It changes nothing.
//!
//! The files say what should be. A database and the topics say what is, and what was not checked is never called fine.

pub mod checks;
mod evidence;
pub mod fields;
mod kafka;
mod next;
mod readers;
mod text;
mod versions;

pub use checks::{Comparison, Inspection, Keys, Name, Step};
pub use kafka::Kafka;
pub use versions::{Version, Writer};

use crate::invocation::{Failure, Invocation, Needs, Outcome};
use crate::output::Format;
use crate::{db, relay};
use anyhow::anyhow;
use eventpact_model::diagnostic::quoted;
use eventpact_model::schema::{Status, Stream, Word};
use eventpact_project::Project;
use fields::Fields;
use readers::Reader;
use serde::Serialize;

#[derive(clap::Args)]
pub struct Arguments {
    /// The contract. NAME@VERSION selects the move from that version, or the move to it if it is the newest
    #[arg(value_parser = crate::secrets::contract_name)]
    contract: String,
    /// Check the new version in this database, and compare it with the old one
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// Accept different values in this field, which both versions have
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Accept that the two versions have different sets of keys
    #[arg(long)]
    ignore_keys: bool,
    /// Exit 1 unless every check passes, which means that readers can move to the new version
    #[arg(long)]
    check: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    kafka: Kafka,
}

/// Two versions of a contract.
pub struct Move<'a> {
    pub project: &'a Project,
    pub old: Version<'a>,
    pub new: Version<'a>,
    pub fields: Fields<'a>,
    pub ignored: &'a [String],
    pub ignores_keys: bool,
    pub reads_topics: bool,
    /// Earlier events of append-only streams are left out.
    pub since_ms: Option<i64>,
}

#[derive(Serialize)]
struct Report<'a> {
    from: Version<'a>,
    /// `None` if no move has begun.
    to: Option<Version<'a>>,
    /// The contract's other versions that are not retired.
    others: Vec<Version<'a>>,
    fields: Option<&'a Fields<'a>>,
    #[serde(flatten)]
    inspection: Inspection,
    /// Of `from`.
    readers: Vec<Reader>,
    ready: bool,
    next: Step,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let url = arguments.database.as_deref();
    db::prepare(url)?;
    let project = &invocation.load(Needs::Everything)?;
    let (old, new, others) = versions::choose(project, &arguments.contract)?;
    let change = new.map(|new| Move {
        project,
        old,
        new,
        fields: Fields::new([old.contract, new.contract]),
        ignored: &arguments.ignore,
        ignores_keys: arguments.ignore_keys,
        reads_topics: arguments.kafka.brokers.is_some(),
        since_ms: arguments.kafka.since,
    });
    let readers = readers::of(project, old, new);
    let (inspection, next) = match &change {
        Some(change) => {
            change.refuse_idle_options()?;
            let inspection = change.inspect(url, &arguments.kafka)?;
            let next = next::step(change, &inspection, &readers);
            (inspection, next)
        }
        None => (Inspection::default(), next::without_a_move(old)),
    };
    let (fields, ready) = (change.as_ref().map(|it| &it.fields), inspection.is_ready());
    let report = Report { from: old, to: new, others, fields, inspection, readers, ready, next };
    arguments.format.print(text::report(&report), serde_json::to_value(&report)?)?;
    if arguments.check && !ready { Err(Failure::Findings) } else { Ok(()) }
}

impl Move<'_> {
    fn refuse_idle_options(&self) -> Outcome {
        if self.since_ms.is_some() && self.new.contract.stream == Stream::Changelog {
            let new = self.new;
            return Err(anyhow!("`--since` is for append-only streams; {new} is a changelog, so every key's last event counts").into());
        }
        let shared = self.fields.shared.iter().chain(&self.fields.incomparable);
        let known = Vec::from_iter(shared.map(|field| &field.name));
        let Some(name) = self.ignored.iter().find(|name| !known.contains(name)) else {
            return Ok(());
        };
        let (old, new, known) = (self.old, self.new, quoted(known));
        Err(anyhow!("`{name}` is not a field that {old} and {new} share; those are {known}").into())
    }

    fn inspect(&self, url: Option<&str>, kafka: &Kafka) -> Outcome<Inspection> {
        let new = self.new;
        let unpublished = match new.writer {
            Writer::Elsewhere => Some("another project publishes it".to_owned()),
            _ if new.is(Status::Draft) => Some(format!("{new} is a draft")),
            _ => None,
        };
        let mut found = match url.filter(|_| unpublished.is_none()) {
            Some(url) => db::inspect(self, url)?,
            None => Inspection::default(),
        };
        if unpublished.is_none() {
            match [self.old, new].into_iter().find(|version| !version.is_locked) {
                Some(version) => {
                    let step = Step::run("lock", "record the revision", "eventpact lock");
                    found.problem(Name::Locked, format!("{version} differs from its lock"), step);
                }
                None => found.ok(Name::Locked, "both versions match their locks"),
            }
            if self.reads_topics && found.remedy().is_none() {
                relay::inspect_topics(self, kafka, url, &mut found)?;
            }
        }
        let is_held_up = url.is_some() || self.reads_topics && found.remedy().is_some();
        let rest = match is_held_up {
            true => "not checked until an earlier step is done",
            false => "no database was given; add `--database URL`",
        };
        let names = Name::ALL.iter().copied().filter(|name| self.has_check(*name));
        found.complete(names, |name| {
            unpublished.clone().or_else(|| self.why_unknown(name)).unwrap_or_else(|| rest.into())
        });
        Ok(found)
    }
}
