//! Takes a history and the gate's findings on its last revision, and holds them to what independent readers get.

use super::reader::{self, Side};
use super::revision::Revision;
use super::survival::{self, Survival};
use eventpact_check::rules;
use eventpact_check::rules::Category;
use eventpact_model::schema::Format;
use eventpact_tests::random::Events;
use eventpact_tests::random::draft::stem;
use serde_json::Value;
use std::collections::BTreeMap;

const EVENTS: usize = 8;

/// What happened, and how often.
#[derive(Default)]
pub struct Tally {
    pub counts: BTreeMap<String, usize>,
    /// The shortest account of each kind of fault.
    pub faults: BTreeMap<String, String>,
}

impl Tally {
    pub fn count(&mut self, what: String, times: usize) {
        *self.counts.entry(what).or_default() += times;
    }

    pub fn keep(&mut self, kind: String, account: String) {
        if self.faults.get(&kind).is_none_or(|kept| kept.len() > account.len()) {
            self.faults.insert(kind, account);
        }
    }
}

pub struct Trial<'a> {
    /// Oldest first.
    pub history: &'a [&'a Revision],
    pub seed: u64,
    pub tally: &'a mut Tally,
}

enum Harm {
    Fails(String),
    Misreads(String),
}

impl<'a> Trial<'a> {
    /// `findings` are as `check --format json` prints them. Returns whether the gate passed.
    pub fn run(&mut self, findings: &[Value]) -> bool {
        let format = self.history[0].contract().format;
        let ruled = findings.iter().filter_map(|it| Some((rules::find(it["rule"].as_str()?)?, it)));
        let ruled: Vec<_> = ruled.filter(|(rule, _)| rule.category.is_directed()).collect();
        let unreadable = ruled.iter().any(|(rule, _)| rule.category == Category::Unreadable);
        let passed = ruled.is_empty();
        for (rule, finding) in ruled {
            self.tally.count(format!("rule {}", rule.id), 1);
            match self.witness(rule.category, finding, unreadable) {
                Ok(None) => {}
                Ok(Some(remark)) => self.tally.count(format!("{remark}: {format} {}", rule.id), 1),
                Err(fault) => self.fault(format!("{fault}: {format} {}", rule.id), finding),
            }
        }
        if passed && let Err((kind, account)) = self.promises() {
            self.fault(format!("passed, but {kind}: {format}"), account);
        }
        self.tally.count(format!("gate {}: {format}", if passed { "passed" } else { "failed" }), 1);
        passed
    }

    fn fault(&mut self, kind: String, account: impl std::fmt::Display) {
        let history: Vec<&str> = self.history.iter().map(|it| it.yaml.as_str()).collect();
        self.tally.count(format!("FAULT {kind}"), 1);
        self.tally.keep(kind, format!("seed {}: {account}\n{}", self.seed, history.join("---\n")));
    }

    fn survival(&self, writer: usize, reader: usize) -> Survival<'a> {
        Survival {
            writer: self.history[writer].wire(),
            reader: self.history[reader].wire(),
            format: self.history[0].contract().format,
            forward: writer > reader,
            adjacent: writer.abs_diff(reader) == 1,
            with_defaults: false,
            bodies: Vec::new(),
        }
    }

    /// Random events survive in every direction that the mode promises.
    fn promises(&mut self) -> Result<(), (&'static str, String)> {
        let (new, mode) = (self.history.len() - 1, self.history[0].contract().compatibility);
        let mode = mode.to_string();
        for old in if mode.ends_with("transitive") { 0 } else { new - 1 }..new {
            for (direction, writer, reader) in [("backward", old, new), ("forward", new, old)] {
                if mode.starts_with(direction) || mode.starts_with("full") {
                    self.random_events(writer, reader)?;
                }
            }
        }
        Ok(())
    }

    fn random_events(&mut self, from: usize, to: usize) -> Result<(), (&'static str, String)> {
        let (writer, reader) = (self.history[from], self.history[to]);
        let (mut survival, mut events) =
            (self.survival(from, to), Events::new(writer.wire(), self.seed));
        survival.with_defaults = true;
        survival.bodies.push((&writer.wire().value, &reader.wire().value));
        let mut next = 0;
        while let Some(&(own, other)) = survival.bodies.get(next) {
            for _ in 0..EVENTS {
                let event = events.record(own);
                let bytes = writer.encode(own, &event);
                if writer.contract().format == Format::Avro {
                    reader::avro::same_as_the_runtime((writer, own), (reader, other), &bytes)
                        .map_err(|account| ("the runtime resolves otherwise", account))?;
                }
                let (kind, harm) =
                    match harm(&mut survival, (writer, own), (reader, other), &event, &bytes) {
                        None => continue,
                        Some(Harm::Fails(harm)) => ("a reader fails", harm),
                        Some(Harm::Misreads(harm)) => ("a reader misreads", harm),
                    };
                return Err((kind, format!("revision {} to {}: {harm}", from + 1, to + 1)));
            }
            self.tally.count("events that survived".into(), EVENTS);
            next += 1;
        }
        Ok(())
    }

    /// A remark, where the harm is real but not plainly of the finding's kind.
    fn witness(
        &self,
        category: Category,
        finding: &Value,
        unreadable: bool,
    ) -> Result<Option<&'static str>, &'static str> {
        let witness = &finding["witness"];
        let hex = witness["bytes"].as_str().ok_or("no witness")?;
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
        let [from, to] = ["writer", "reader"].map(|side| {
            witness[side].as_str().unwrap()["revision ".len()..].parse::<usize>().unwrap() - 1
        });
        let [writer, reader] = [from, to].map(|at| side(self.history[at], &witness["body_of"]));
        let (writer, reader) = writer.zip(reader).ok_or("no such body")?;
        let harm = match &witness["expected"] {
            Value::Null => {
                // A rename in the last step also takes the field from the revisions before.
                let mut survival = Survival { adjacent: true, ..self.survival(from, to) };
                harm(&mut survival, writer, reader, &witness["event"], &bytes)
            }
            expected => harm(&mut self.survival(to, to), writer, reader, expected, &bytes),
        };
        let shows_failure = witness["read"].is_null();
        let is_avro = writer.0.contract().format == Format::Avro;
        Ok(match (category, harm.ok_or("a harmless witness")?) {
            (Category::Misread, _) if shows_failure && unreadable => {
                Some("masked by an unreadable change")
            }
            (Category::Misread, _) if shows_failure => Some("a misread's witness fails"),
            (Category::Misread, _) if witness["difference"].is_null() => {
                return Err("a witness that points at no value");
            }
            (Category::Misread, Harm::Misreads(_)) => None,
            (_, Harm::Misreads(_)) if !shows_failure => Some("an unreadable's witness misreads"),
            (_, Harm::Misreads(_)) => Some("only eventpact's reader fails"),
            (_, Harm::Fails(_)) if !shows_failure => Some("only the other reader fails"),
            _ => (is_avro && reader::avro::library_accepts(writer, reader, &bytes))
                .then_some("apache-avro's own resolution is more lenient"),
        })
    }
}

/// The message's value, or the body of the claim check at the end of a path.
fn side<'a>(revision: &'a Revision, body_of: &Value) -> Option<Side<'a>> {
    let wire = revision.wire();
    let Some(path) = body_of.as_str() else { return Some((revision, &wire.value)) };
    let name = stem(path.rsplit('.').next()?);
    let mut fields =
        wire.types.iter().flat_map(|(holder, it)| it.fields().iter().map(move |f| (holder, f)));
    let (holder, field) = fields.find(|(_, field)| stem(&field.name) == name)?;
    Some((revision, survival::body(wire, holder, field)?))
}

fn harm(
    survival: &mut Survival,
    writer: Side,
    reader: Side,
    meant: &Value,
    bytes: &[u8],
) -> Option<Harm> {
    let record = if std::ptr::eq(survival.writer, writer.0.wire()) { writer.1 } else { reader.1 };
    match reader::read(writer, reader, bytes) {
        Err(error) => Some(Harm::Fails(error)),
        Ok(read) => survival.record((record, meant), (reader.1, &read)).err().map(Harm::Misreads),
    }
}
