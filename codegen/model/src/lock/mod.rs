//! The released revisions of one contract version, and the file that records them.
//!
//! The newest revision is spread over lines, one per field, so that a diff shows just what changed. Each older one is a
//! single line. The checksum line differs for any two changes, so git never merges two of them by itself.

mod pretty;
mod written;

use crate::diagnostic::{Diagnostic, Origin, SourceFile, Span};
use crate::schema::{Contract, Key, Reference, Shape, Type};
use crate::syntax::{is_identifier, is_snake_case, yaml};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The newest `eventpact_lock` that this release reads.
const FORMAT_VERSION: u64 = 1;
const RESTORE: &str = "only `eventpact lock` writes this file: restore it from version control, or rebuild it with \
                       `eventpact lock --against BASE`, where BASE is the branch that you merge into";

pub type Locks = BTreeMap<Reference, Lock>;

#[derive(Clone, Debug, PartialEq)]
pub struct Lock {
    /// Oldest first, and never empty. Revision numbers count from 1.
    pub revisions: Arc<[Contract]>,
    pub origin: Origin,
}

/// The file, in the order of its lines.
#[derive(Serialize)]
struct Written {
    eventpact_lock: u64,
    revision: usize,
    checksum: String,
    current: Value,
    history: Value,
}

fn value(part: &(impl Serialize + ?Sized)) -> Value {
    serde_json::to_value(part).expect("every map in a lock has string keys")
}

pub fn file_name(contract: &Reference) -> String {
    format!("{}.v{}.json", contract.name, contract.version)
}

impl Lock {
    pub fn newest(&self) -> &Contract {
        &self.revisions[self.revisions.len() - 1]
    }

    /// The history of `earlier`, then `contract` unless it is the newest revision already.
    pub fn extended(earlier: Option<&Self>, contract: &Contract) -> Self {
        let lock =
            earlier.cloned().unwrap_or(Self { revisions: [].into(), origin: Default::default() });
        if lock.revisions.last() == Some(contract) {
            return lock;
        }
        let consumers = contract.consumers.own().clone().into();
        let newest = Contract { consumers, ..contract.clone() };
        Self { revisions: lock.revisions.iter().cloned().chain([newest]).collect(), ..lock }
    }

    pub fn to_text(&self) -> String {
        let revision = self.revisions.len();
        let (current, history) = (value(self.newest()), value(&self.revisions[..revision - 1]));
        let checksum = checksum(&current, &history);
        let eventpact_lock = FORMAT_VERSION;
        pretty::print(&value(&Written { eventpact_lock, revision, checksum, current, history }))
    }

    /// Whether both are absent, or one is a clone of the other.
    pub fn is_same(first: Option<&Self>, second: Option<&Self>) -> bool {
        let revisions = |lock: Option<&Self>| lock.map(|it| Arc::as_ptr(&it.revisions).addr());
        revisions(first) == revisions(second)
    }

    pub fn parse(file: &Arc<SourceFile>) -> Result<Self, Box<Diagnostic>> {
        let revisions = written::revisions(&file.text).map_or_else(|| in_any_layout(file), Ok)?;
        let reference = revisions[0].reference();
        if !revisions.iter().all(|it| is_whole(it) && it.reference() == reference) {
            let message = "this lock does not describe a valid contract".into();
            return Err(invalid(message, line_of(file, "\"checksum\"")));
        }
        Ok(Self { revisions, origin: (&line_of(file, "\"revision\"")).into() })
    }
}

fn line_of(file: &Arc<SourceFile>, key: &str) -> Span {
    file.text.find(key).map_or(file.span(0..1), |at| file.span(at..at + key.len()))
}

fn invalid(message: String, at: Span) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("lock-invalid", message).at(&at).help(RESTORE))
}

/// The revisions of a lock that a formatter may have respelled, or what is wrong with it.
fn in_any_layout(file: &Arc<SourceFile>) -> Result<Arc<[Contract]>, Box<Diagnostic>> {
    if let Some(marker) = yaml::conflict_marker(file) {
        return Err(invalid(
            "two branches changed this contract, and its lock has a merge conflict".into(),
            marker,
        ));
    }
    let foreign = || invalid("this file is not an eventpact lock".into(), file.span(0..1));
    let parts: BTreeMap<String, Value> = serde_json::from_str(&file.text).map_err(|error| {
        if error.is_data() {
            return foreign();
        }
        let line: usize = file
            .text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1))
            .map(str::len)
            .sum();
        invalid(
            format!("this lock is not valid JSON: {error}"),
            file.span(line..line + error.column()),
        )
    })?;
    let part = |key: &str| parts.get(key).unwrap_or(&Value::Null);
    match part("eventpact_lock").as_u64() {
        Some(FORMAT_VERSION) => {}
        Some(version) if version > FORMAT_VERSION => {
            let message = format!(
                "this lock is in format {version}, and this eventpact reads format {FORMAT_VERSION}"
            );
            return Err(Diagnostic::error("newer-format", message)
                .at(&line_of(file, "\"eventpact_lock\""))
                .help("upgrade eventpact")
                .into());
        }
        _ => return Err(foreign()),
    }
    let at = line_of(file, "\"checksum\"");
    let (current, history) = (part("current"), part("history"));
    let earlier = history.as_array().map_or(&[][..], Vec::as_slice);
    if *part("checksum") != checksum(current, history) || *part("revision") != earlier.len() + 1 {
        return Err(invalid("this lock was edited: it does not match its checksum".into(), at));
    }
    let revisions = earlier.iter().chain([current]).map(Contract::deserialize);
    revisions
        .collect::<Result<_, _>>()
        .map_err(|error| invalid(format!("a revision in this lock cannot be read: {error}"), at))
}

/// Over the values, not the text, so that line ends and formatters do not matter. It finds accidents; what finds
/// a forged lock is the comparison with the base branch.
fn checksum(current: &Value, history: &Value) -> String {
    crate::format::digest(&format!("{current}{history}"))
}

/// What later stages take for granted. An imported lock is never resolved, and its names reach code and paths.
fn is_whole(contract: &Contract) -> bool {
    let types = &contract.types;
    let is_union = |ty: &Type| matches!(ty, Type::Named(name) if matches!(types.get(name).map(|found| &found.shape), Some(Shape::Union { .. })));
    let well_formed = types.iter().all(|(name, definition)| {
        is_identifier(name)
            && definition.wire_name.iter().flat_map(|name| name.split('.')).all(is_identifier)
            && definition.members().iter().all(|(name, _)| is_identifier(name))
            && definition.member_types().iter().filter_map(|ty| ty.named()).all(|name| types.contains_key(name))
            && !matches!(&definition.shape, Shape::Union { branches } if branches.iter().any(|branch| is_union(&branch.ty)))
    });
    well_formed
        && contract.package().split('.').all(is_snake_case)
        && !contract.topic.contains(['/', '\\'])
        && matches!(types.get(&contract.record).map(|root| &root.shape), Some(Shape::Record { .. }))
        && !matches!(&contract.key, Key::Fields(names) if names.is_empty() || names.len() != contract.key_fields().len())
}
