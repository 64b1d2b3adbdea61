//! What `add_event` refuses, and the `op` that it fills in. It checks only what is certain without decoding.
//!
//! Programs of every released revision may still be running, so a rule holds for a contract only if it fits them all.

use super::installed_mapping;
use crate::names::quoted;
use crate::text::{case, list};
use eventpact_model::plan::Plan;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{
    Contract, Envelope, Format, Framing, Key, KeyFormat, Status, Stream,
};

/// The arguments of a call, in one engine's SQL.
pub struct Call<'a> {
    /// The contracts whose events an application may add.
    entries: Vec<&'a Entry>,
    contract: &'a str,
    /// What precedes the names `event_key`, `payload` and `op`.
    row: &'a str,
    /// The first bytes of a value, as lower-case hexadecimal text.
    start: fn(&str, usize) -> String,
}

/// A stream on which no event replaces another.
fn only_grows(contract: &Contract) -> bool {
    contract.stream == Stream::AppendOnly && contract.key != Key::Generated
}

fn is_bare(contract: &Contract) -> bool {
    contract.envelope == Envelope::None
}

impl<'a> Call<'a> {
    pub fn new(
        model: &'a Model,
        plan: &Plan,
        contract: &'a str,
        row: &'a str,
        start: fn(&str, usize) -> String,
    ) -> Self {
        let is_added = |it: &&Entry| it.is_published() && installed_mapping(plan, it).is_none();
        Self { entries: model.own().filter(is_added).collect(), contract, row, start }
    }

    /// Conditions, each with what is wrong if it holds. No text has a value.
    pub fn faults(&self) -> Vec<(String, &'static str)> {
        let [key, payload, op] = ["event_key", "payload", "op"].map(|it| self.argument(it));
        let always = [
            (
                format!("{op} NOT IN ('INSERT', 'UPDATE', 'DELETE')"),
                "op must be INSERT, UPDATE or DELETE, in upper case, or null",
            ),
            (format!("{key} IS NULL"), "event_key is null"),
            (
                format!("{payload} IS NULL AND {op} <> 'DELETE'"),
                "a null payload is a tombstone, whose op must be DELETE",
            ),
        ];
        let mut faults = Vec::from(always);
        let mut add = |holds: &dyn Fn(&Contract) -> bool, test: String, fault| {
            faults.extend(self.among(holds).map(|among| (format!("{among} AND {test}"), fault)));
        };
        add(
            &only_grows,
            format!("{payload} IS NULL"),
            "an append-only stream has no tombstones, unless its key is generated",
        );
        add(
            &|it| only_grows(it) && is_bare(it),
            format!("{op} <> 'INSERT'"),
            "on an append-only stream op must be INSERT, unless its key is generated",
        );
        add(
            &is_bare,
            format!("{payload} IS NOT NULL AND {op} = 'DELETE'"),
            "the contract has no envelope, so a DELETE must have a null payload",
        );
        for (framing, of_payload, of_key) in [
            (
                Framing::Confluent,
                "payload must start with the confluent framing: the byte 00 and a registry id",
                "event_key must start with the confluent framing: the byte 00 and a registry id",
            ),
            (
                Framing::SingleObject,
                "payload must start with the single_object framing: the bytes C3 01 and a fingerprint",
                "event_key must start with the single_object framing: the bytes C3 01 and a fingerprint",
            ),
        ] {
            add(&|it| it.framing == framing, self.unframed(&payload, framing), of_payload);
            let frames_key =
                |it: &Contract| it.framing == framing && it.key_format == KeyFormat::Schema;
            add(&frames_key, self.unframed(&key, framing), of_key);
        }
        add(
            &|it| it.framing == Framing::Confluent && it.format == Format::Protobuf,
            format!("length({payload}) = 5"),
            "payload must have the Protobuf message indexes after its registry id",
        );
        faults
    }

    /// The `op` to store. `is_live` tells whether the key is in the stream.
    pub fn op(&self, is_live: &str) -> String {
        let appends = self.among(&|it| only_grows(it) && is_bare(it));
        let arms = [
            Some((format!("{} IS NULL", self.argument("payload")), "'DELETE'".into())),
            appends.map(|among| (among, "'INSERT'".into())),
            Some((is_live.into(), "'UPDATE'".into())),
        ];
        let fitting = case("", &Vec::from_iter(arms.into_iter().flatten()), "'INSERT'");
        format!("coalesce({}, {fitting})", self.argument("op"))
    }

    fn argument(&self, name: &str) -> String {
        format!("{}{name}", self.row)
    }

    /// That the call is for a contract of which this holds. `None` if there is none.
    fn among(&self, holds: &dyn Fn(&Contract) -> bool) -> Option<String> {
        let always_held = |entry: &&&Entry| {
            let locked = entry.lock.iter().flat_map(|lock| lock.revisions.iter());
            locked.filter(|it| it.status != Status::Draft).chain([&entry.contract]).all(holds)
        };
        let names = self.entries.iter().filter(always_held);
        let names = Vec::from_iter(names.map(|it| quoted(&it.contract.reference().to_string())));
        (!names.is_empty()).then(|| format!("{} IN ({})", self.contract, list(names)))
    }

    /// That the bytes start otherwise than the framing, or end inside it.
    fn unframed(&self, bytes: &str, framing: Framing) -> String {
        let starts = |magic: &str, length: usize| {
            let any = "_".repeat(2 * length - magic.len());
            format!("{} NOT LIKE '{magic}{any}'", (self.start)(bytes, length))
        };
        let test = match framing {
            // A registry may also name a schema by a GUID.
            Framing::Confluent => format!("{} AND {}", starts("00", 5), starts("01", 17)),
            _ => starts("c301", 10),
        };
        format!("{bytes} IS NOT NULL AND {test}")
    }
}
