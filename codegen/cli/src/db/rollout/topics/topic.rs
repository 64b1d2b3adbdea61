//! One version's topic, as a consumer would have it: the last message of each key, or each event once.

use crate::db::output::Progress;
use crate::db::rollout::join::{Entry, Id, Join, NO_ROOM, ROOM};
use crate::db::rollout::rows::{Row, Rows};
use crate::db::tail::Decoder;
use crate::invocation::{Failure, Outcome};
use crate::rollout::{Version, Writer};
use anyhow::Context;
use eventpact_model::schema::{Contract, Key, Kind, Stream};
use eventpact_relay::kafka::{Reader, Record};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::time::SystemTime;

/// How far apart the two versions' messages of one event may be, in milliseconds.
const SKEW: i64 = 10_000;
/// The sides of [`Topic::entries`].
const TABLES: usize = 0;
const MESSAGES: usize = 1;

pub struct Topic<'a> {
    /// With the deployment's prefix.
    pub name: String,
    reader: Reader,
    messages: Messages<'a>,
    entries: Join<Seen>,
    /// When the tables were read, if they were.
    snapshot_ms: Option<i64>,
    /// The id of an event in the outbox, until it is seen.
    pub awaited: Option<String>,
}

/// Makes sense of a version's messages.
pub struct Messages<'a> {
    pub rows: &'a Rows<'a>,
    pub side: usize,
    pub version: Version<'a>,
    pub decoder: Decoder<'a>,
    /// The registry ids of its schemas, by digest.
    pub ids: Vec<(String, i64)>,
}

#[derive(Serialize, Deserialize)]
struct Seen {
    /// A later message with the same one replaces or repeats it.
    id: Id,
    created_ms: i64,
    /// It was written after the tables were read, and arrived after that too, so no clock alone decides.
    is_newer: bool,
    content: Content,
}

#[derive(Serialize, Deserialize)]
enum Content {
    Deleted,
    /// `whole` is a hash of all its fields.
    Event {
        whole: Id,
        row: Row,
    },
    Bad(Bad),
}

/// A message that is no event of the contract, or that cannot be told to be one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bad {
    pub has_unknown_id: bool,
    partition: i32,
    offset: i64,
    why: String,
}

/// What a walk through a topic has found, besides its events.
#[derive(Default)]
pub struct Contents {
    pub events: u64,
    pub bad: u64,
    pub first_bad: Option<Bad>,
    /// Keys whose last message is not what the tables give. `None` unless those were read.
    pub stale: Option<u64>,
}

impl Entry for Seen {
    fn id(&self) -> Id {
        self.id
    }
}

impl std::fmt::Display for Bad {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "offset {} of partition {}, {}", self.offset, self.partition, self.why)
    }
}

impl<'a> Topic<'a> {
    pub fn new(name: String, reader: Reader, messages: Messages<'a>) -> Self {
        Self { name, reader, messages, entries: Join::new(), snapshot_ms: None, awaited: None }
    }

    /// Returns what takes each event that the tables give now. The topic must have just been read.
    pub fn expect(&mut self) -> impl FnMut(&[u8]) -> anyhow::Result<()> + Send {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
        self.snapshot_ms = Some(now);
        let (Messages { rows, side, version, .. }, entries) = (&self.messages, &mut self.entries);
        move |payload| {
            let state = rows.readers[*side].decode_state(payload)?;
            let id = rows.id(key_of(version.contract, &state));
            let content = event(rows, *side, version.contract, state)?;
            entries
                .add(TABLES, &Seen { id, created_ms: now, is_newer: false, content })
                .context(NO_ROOM)
        }
    }

    /// Takes in what has arrived since the last call, and returns the number of messages.
    pub fn read(&mut self) -> Outcome<u64> {
        let Self { name, reader, messages, entries, snapshot_ms, awaited } = self;
        let since = messages.rows.change.since_ms.map_or(i64::MIN, |since| since - SKEW);
        let (mut progress, mut count) = (Progress::unbounded(name, "messages"), 0);
        reader.read::<Failure>(|record| {
            count += 1;
            progress.reach(count);
            awaited.take_if(|id| record.id == Some(id.as_bytes()));
            if record.created_ms >= since {
                let is_newer = snapshot_ms.is_some_and(|then| record.created_ms >= then);
                entries.add(MESSAGES, &messages.seen(&record, is_newer)?).context(NO_ROOM)?;
            }
            Ok(())
        })
    }

    /// Shows `each` every event, and whether it is from `--since` on.
    pub fn walk(
        &mut self,
        mut each: impl FnMut(&Row, bool) -> std::io::Result<()>,
    ) -> Outcome<Contents> {
        let since = self.messages.rows.change.since_ms.unwrap_or(i64::MIN);
        let (mut contents, mut stale, mut outcome) = (Contents::default(), 0, Ok(()));
        let whole = |seen: Option<&Seen>| match seen?.content {
            Content::Event { whole, .. } => Some(whole),
            _ => None,
        };
        let take = |[expected, seen]: [Option<&Seen>; 2]| {
            // A key that has changed again since the tables were read is evidently being delivered.
            let is_newer = seen.is_some_and(|it| it.is_newer);
            stale += u64::from(!is_newer && whole(expected) != whole(seen));
            let Some(seen) = seen else { return };
            let is_due = seen.created_ms >= since;
            match &seen.content {
                Content::Event { row, .. } if outcome.is_ok() => {
                    contents.events += u64::from(is_due);
                    outcome = each(row, is_due);
                }
                Content::Bad(bad) if is_due => {
                    contents.bad += 1;
                    let first = contents.first_bad.take().into_iter().chain([bad.clone()]).min();
                    contents.first_bad = first;
                }
                _ => {}
            }
        };
        self.entries.pairs(MESSAGES, ROOM, take).and(outcome).context(NO_ROOM)?;
        Ok(Contents { stale: self.snapshot_ms.map(|_| stale), ..contents })
    }
}

impl Messages<'_> {
    fn seen(&self, record: &Record, is_newer: bool) -> anyhow::Result<Seen> {
        let Record { created_ms, payload, .. } = *record;
        let (contract, key) = (self.version.contract, self.decoder.key(record.key).ok());
        let id = match (&key, record.id) {
            (Some(key), _)
                if contract.stream == Stream::Changelog || contract.key == Key::Generated =>
            {
                self.rows.id(key)
            }
            (None, _) if contract.stream == Stream::Changelog => self.rows.id(record.key),
            (_, Some(id)) => self.rows.id(id),
            // A joiner sends no id, and repeats an event with its time.
            (_, None) => self.rows.id((record.key, payload, created_ms)),
        };
        let content = match payload {
            Some(payload) => self.content(record, key, payload)?,
            None => Content::Deleted,
        };
        Ok(Seen { id, created_ms, is_newer, content })
    }

    /// No reason quotes a value.
    fn content(
        &self,
        record: &Record,
        key: Option<Value>,
        payload: &[u8],
    ) -> anyhow::Result<Content> {
        let Self { rows, side, version, decoder, ids } = self;
        let (partition, offset, contract) = (record.partition, record.offset, version.contract);
        let bad = |has_unknown_id, why: String| {
            Ok(Content::Bad(Bad { has_unknown_id, partition, offset, why }))
        };
        if let Some(id) = decoder.registry_id(payload)
            && ids.iter().all(|(_, known)| *known != id)
        {
            return bad(true, format!("which has the registry id {id}"));
        }
        let Some(key) = key else { return bad(false, "whose key cannot be decoded".into()) };
        let Some(value) = decoder.read(payload, ids) else {
            return bad(false, "whose value cannot be decoded".into());
        };
        // The old version's readers have its events whatever they hold.
        if let (1, Err(error)) = (side, decoder.validate(&value)) {
            // What follows a bracket may be a map's key.
            let path = error.path();
            let field = path.split('[').next().unwrap_or_default();
            return bad(false, format!("which breaks a constraint of `{field}`"));
        }
        let Some(state) = rows.readers[*side].state(value, contract.stream) else {
            return Ok(Content::Deleted);
        };
        let is_keyed = contract.key != Key::Generated && !state.is_null();
        if is_keyed && version.writer != Writer::Tables && key != key_of(contract, &state) {
            return bad(false, "whose key differs from the one in its fields".into());
        }
        let mut content = event(rows, *side, contract, state)?;
        if let (Content::Event { row, .. }, None) = (&mut content, &rows.pairing) {
            row.key = rows.shown(*side, &key);
        }
        Ok(content)
    }
}

fn key_of(contract: &Contract, state: &Value) -> Value {
    contract.key_fields().iter().map(|it| (&*it.name, state[&it.name].clone())).collect()
}

fn event(
    rows: &Rows,
    side: usize,
    contract: &Contract,
    mut state: Value,
) -> anyhow::Result<Content> {
    // The tables do not know why a row changed.
    if let (Kind::Composite, Some(fields)) = (contract.kind, state.as_object_mut()) {
        fields.remove(Contract::REASON);
    }
    Ok(Content::Event { whole: rows.id(&state), row: rows.row(side, &state, &[])? })
}
