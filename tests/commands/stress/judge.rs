//! Takes a store at rest, and returns how its log has broken the promise, judged by joins that were written by hand.

use super::connection::Connection;
use super::log::{Log, Message};
use super::steps::UNFINISHED;
use super::store::Store;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// A value that only stands in columns and tables that no contract means.
pub const POISON: &str = "poison";
/// A key whose state no transaction changes.
const ANCHOR: &str = "200";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// A key's last event is not what the tables hold.
    Stale,
    /// An event shows a state that no transaction committed.
    HalfDone,
    /// An event does not continue its key's last one, by sequence or by `before`.
    Sequence,
    /// An event repeats its key's last one.
    Needless,
    /// An event holds poison, or changes an anchor.
    Wrong,
    /// A write or a migration failed, and would have worked with no outbox.
    Harm,
    /// A command or a drain failed, or the steps that `db status` names did not satisfy it.
    Stuck,
    /// `db verify` disagrees with the judge.
    Disputed,
}

#[derive(Default)]
struct Last {
    /// Null while deleted.
    state: Value,
    sequence: u64,
    /// Its envelope said `DELETE`.
    awaits_tombstone: bool,
    /// So that a key which stays stale counts once.
    found_stale: bool,
}

pub struct Judge<'a> {
    store: &'a Store,
    connection: Connection,
    log: Log,
    /// By contract and key.
    last: BTreeMap<(String, String), Last>,
    anchors: BTreeMap<String, Value>,
    /// See [`Store::documents`].
    pub documents: [(&'static str, String); 2],
    /// The outbox has lost some of its memory, so an event may repeat the last one or have another `before`.
    pub allows_repeats: bool,
    pub events: usize,
    pub faults: Vec<(Fault, String)>,
}

impl<'a> Judge<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self::reading(store, Log::open(store, &mut store.connect()))
    }

    pub fn reading(store: &'a Store, log: Log) -> Self {
        Self {
            store,
            connection: store.connect(),
            log,
            last: BTreeMap::new(),
            anchors: BTreeMap::new(),
            documents: store.documents(),
            allows_repeats: false,
            events: 0,
            faults: Vec::new(),
        }
    }

    pub fn reconnect(&mut self) {
        self.connection = self.store.connect();
    }

    pub fn count(&self, kind: Fault) -> usize {
        self.faults.iter().filter(|(fault, _)| *fault == kind).count()
    }

    /// Reads the log to its end.
    pub fn listen(&mut self) {
        for message in self.log.read(self.store, &mut self.connection) {
            self.hear(message);
        }
    }

    /// An outbox cannot delete a key of which it has no record. So the keys that it no longer knows count as never
    /// published, although their sequences must still rise.
    pub fn forget(&mut self, is_known: impl Fn(&str, &str) -> bool) {
        self.listen();
        for ((contract, key), last) in &mut self.last {
            if !is_known(contract, key) {
                last.state = Value::Null;
            }
        }
    }

    /// Reads the log to its end, and returns the keys whose last event differs from the tables, with what they hold.
    pub fn behind(&mut self) -> Vec<((String, String), Value)> {
        self.listen();
        let mut expected = BTreeMap::new();
        for (name, query) in &self.documents {
            for row in self.connection.rows(query) {
                expected.insert((format!("{name}@1"), row[0].clone()), parse(&row[1]));
            }
        }
        let keys: BTreeSet<_> = expected.keys().chain(self.last.keys()).cloned().collect();
        let differing = |key| {
            let now = expected.remove(&key).unwrap_or_default();
            let said = self.last.get(&key).map_or(&Value::Null, |last| &last.state);
            (unordered(said) != unordered(&now)).then_some((key, now))
        };
        keys.into_iter().filter_map(differing).collect()
    }

    /// Call it when no transaction is open and the queue is drained.
    pub fn check(&mut self) {
        for (key, now) in self.behind() {
            let last = self.last.entry(key.clone()).or_default();
            if !std::mem::replace(&mut last.found_stale, true) {
                self.faults.push((
                    Fault::Stale,
                    format!("{key:?} is {now}, but the log says {}", last.state),
                ));
            }
        }
    }

    #[track_caller]
    pub fn assert_kept(&mut self, circumstances: &str) {
        self.check();
        let first = &self.faults[..self.faults.len().min(5)];
        assert!(first.is_empty(), "{} faults: {first:#?}\n{circumstances}", self.faults.len());
    }

    fn hear(&mut self, Message { contract, key, payload, sequence }: Message) {
        self.events += 1;
        let key = (contract, key);
        let last = self.last.remove(&key).unwrap_or_default();
        let value = parse(&payload);
        let has_envelope = value.get("op").is_some();
        let state = if has_envelope { &value["after"] } else { &value };
        let wrong_before = has_envelope && value["before"] != last.state && !self.allows_repeats;
        let is_repeat = *state == last.state && !last.awaits_tombstone;
        let moves_anchor = key.1 == ANCHOR
            && self.anchors.entry(key.0.clone()).or_insert_with(|| state.clone()) != state;
        let verdicts = [
            (Fault::HalfDone, payload.contains(UNFINISHED) || !adds_up(state)),
            (Fault::Sequence, sequence <= last.sequence || wrong_before),
            (Fault::Sequence, last.awaits_tombstone && !value.is_null()),
            (Fault::Needless, is_repeat && !self.allows_repeats),
            (Fault::Wrong, payload.contains(POISON) || moves_anchor),
        ];
        for (fault, _) in verdicts.into_iter().filter(|(_, found)| *found) {
            let (number, before) = (last.sequence, &last.state);
            self.faults
                .push((fault, format!("{key:?}: #{sequence} {value} follows #{number} {before}")));
        }
        let awaits_tombstone = has_envelope && state.is_null();
        self.last.insert(
            key,
            Last { state: state.clone(), sequence, awaits_tombstone, found_stale: false },
        );
    }
}

fn parse(text: &str) -> Value {
    if text.is_empty() {
        return Value::Null;
    }
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// Every transaction leaves an order's total equal to the sum of its lines.
fn adds_up(state: &Value) -> bool {
    state["lines"].as_array().is_none_or(|lines| {
        lines.iter().map(|line| line["quantity"].as_i64()).sum::<Option<i64>>()
            == state["total"].as_i64()
    })
}

/// With its lists sorted, since MySQL cannot order those of the hand-written joins.
fn unordered(state: &Value) -> Value {
    let mut state = state.clone();
    state.sort_all_objects();
    for name in ["tags", "lines"] {
        if let Some(list) = state.get_mut(name).and_then(Value::as_array_mut) {
            list.sort_by_key(Value::to_string);
        }
    }
    state
}
