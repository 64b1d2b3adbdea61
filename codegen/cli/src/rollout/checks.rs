//! What must hold before readers move, and what was found. These types are also the JSON report.

use eventpact_wire::words;
use serde::Serialize;

words! {
    /// In the order in which their problems are mended.
    Name {
        Locked = "locked", Installed = "installed", Bound = "bound", Fields = "fields", Filled = "filled",
        Valid = "valid", Delivered = "delivered",
    }
    Verdict { Ok = "ok", Problem = "problem", Unknown = "unknown" }
}

#[derive(Serialize)]
pub struct Check {
    pub name: Name,
    pub verdict: Verdict,
    pub summary: String,
    /// What mends a problem.
    #[serde(skip)]
    pub step: Option<Step>,
}

#[derive(Clone, Serialize)]
pub struct Step {
    pub id: &'static str,
    pub text: String,
    /// What to run, if that is all that it takes.
    pub command: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Inspection {
    pub checks: Vec<Check>,
    pub comparison: Option<Comparison>,
    /// `None` unless a database was asked.
    #[serde(skip)]
    pub old_is_installed: Option<bool>,
}

/// The events that the two versions give for the same rows, or have on their topics.
#[derive(Default, Serialize)]
pub struct Comparison {
    /// `tables` or `topics`.
    pub source: &'static str,
    /// The fields by which events were paired. Append-only events have none, and pair if all their values agree.
    pub by: Vec<String>,
    /// Pairs of events.
    pub compared: u64,
    /// The shared fields that differ in some pair.
    pub differences: Vec<Difference>,
    pub only_old: Keys,
    pub only_new: Keys,
    /// Rows that break a version, and so give it no event.
    pub invalid_old: u64,
    pub invalid_new: u64,
}

#[derive(Serialize)]
pub struct Difference {
    pub field: String,
    #[serde(flatten)]
    pub keys: Keys,
}

#[derive(Clone, Default, Serialize)]
pub struct Keys {
    pub count: u64,
    /// A few of them as JSON texts, or none if a field of theirs is marked `pii`.
    pub examples: Vec<String>,
}

impl Comparison {
    /// What it counts.
    pub fn unit(&self) -> &'static str {
        if self.by.is_empty() { "event" } else { "key" }
    }
}

impl Step {
    pub fn new(id: &'static str, text: impl Into<String>) -> Self {
        Self { id, text: text.into(), command: None }
    }

    pub fn run(id: &'static str, text: impl Into<String>, command: impl Into<String>) -> Self {
        Self { command: Some(command.into()), ..Self::new(id, text) }
    }
}

impl Inspection {
    pub fn ok(&mut self, name: Name, summary: impl Into<String>) {
        self.add(name, Verdict::Ok, summary.into(), None);
    }

    pub fn problem(&mut self, name: Name, summary: impl Into<String>, step: Step) {
        self.add(name, Verdict::Problem, summary.into(), Some(step));
    }

    pub fn unknown(&mut self, name: Name, summary: impl Into<String>) {
        self.add(name, Verdict::Unknown, summary.into(), None);
    }

    pub fn is_ok(&self, name: Name) -> bool {
        self.checks.iter().any(|check| check.name == name && check.verdict == Verdict::Ok)
    }

    /// It replaces an earlier verdict.
    fn add(&mut self, name: Name, verdict: Verdict, summary: String, step: Option<Step>) {
        self.checks.retain(|check| check.name != name);
        self.checks.push(Check { name, verdict, summary, step });
        self.checks.sort_by_key(|check| check.name);
    }

    /// Each of these that has no verdict yet is unknown.
    pub fn complete(&mut self, names: impl Iterator<Item = Name>, why: impl Fn(Name) -> String) {
        for name in names {
            if self.checks.iter().all(|check| check.name != name) {
                self.unknown(name, why(name));
            }
        }
    }

    /// The step that mends the first problem.
    pub fn remedy(&self) -> Option<&Step> {
        self.checks.iter().find_map(|check| check.step.as_ref())
    }

    pub fn is_ready(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|check| check.verdict == Verdict::Ok)
    }
}
