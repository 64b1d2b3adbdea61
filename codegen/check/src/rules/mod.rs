//! The rules of the gate and of design: one file each, whose doc comment is the page that `eventpact explain` prints.

use super::consumers::{Consumers, Subject};
use super::design::Design;
use super::design::profile::Relation;
use super::diff::Difference;
use eventpact_model::diagnostic::{Severity, Span};
use eventpact_model::format::Wire;
use eventpact_model::schema::{Contract, Field};

macro_rules! rule {
    ($(#[doc = $line:literal])* $id:literal, $category:ident, $judge:expr) => {
        pub static RULE: super::Rule =
            super::Rule { id: $id, category: super::Category::$category, lines: &[$($line),*], judge: $judge };
    };
}

macro_rules! table {
    ($($module:ident),* $(,)?) => {
        pub static RULES: &[&Rule] = &[$(&$module::RULE),*];
    };
}

pub mod access_widened;
pub mod avro_form_changed;
pub mod branch_unknown;
pub mod claim_uri_changed;
pub mod column_in_use;
pub mod compatibility_weakened;
pub mod composite_reason;
pub mod constraint_changed;
pub mod consumer_behind;
pub mod contract_deleted;
pub mod data_changed;
pub mod default_changed;
pub mod draft_again;
pub mod enum_without_default;
pub mod envelope_changed;
pub mod expiring_changelog;
pub mod exposed_foreign_key;
pub mod external_delta;
pub mod field_missing;
pub mod field_renamed;
pub mod float_money;
pub mod format_changed;
pub mod framing_changed;
pub mod hot_join;
pub mod java_name_clash;
pub mod key_changed;
pub mod key_format_changed;
pub mod kind_changed;
pub mod large_before_after;
pub mod large_embedding;
pub mod large_fan_out;
pub mod lock_invalid;
pub mod lock_missing;
pub mod lock_rewritten;
pub mod lock_stale;
pub mod lossy_promotion;
pub mod mapping_changed;
pub mod meaning_changed;
pub mod mirrored_table;
pub mod not_rehearsed;
pub mod null_refused;
pub mod number_changed;
pub mod number_reused;
pub mod oversized_event;
pub mod owner_changed;
pub mod partitions_changed;
pub mod pii_dropped;
pub mod pii_in_key;
pub mod pii_in_public;
pub mod pii_spread;
pub mod pii_unmarked;
pub mod presence_changed;
pub mod principal_added;
pub mod reader_removed;
pub mod registry_drift;
pub mod registry_refusal;
pub mod rehearsed;
pub mod replica_identity;
pub mod retention_shortened;
pub mod retired_early;
pub mod stream_changed;
pub mod streams_read_together;
pub mod symbol_removed;
pub mod symbol_unknown;
pub mod topic_changed;
pub mod type_changed;
pub mod type_renamed;
pub mod unframed_avro_changed;
pub mod unindexed_join;
pub mod unused_field;
pub mod used_field_deprecated;
pub mod used_field_removed;
pub mod value_refused;
pub mod waiver_invalid;
pub mod waiver_unused;

table! {
    field_missing,
    type_changed,
    type_renamed,
    null_refused,
    value_refused,
    symbol_unknown,
    branch_unknown,
    meaning_changed,
    lossy_promotion,
    field_renamed,
    symbol_removed,
    default_changed,
    presence_changed,
    number_changed,
    number_reused,
    constraint_changed,
    registry_refusal,
    registry_drift,
    key_changed,
    key_format_changed,
    format_changed,
    framing_changed,
    envelope_changed,
    unframed_avro_changed,
    avro_form_changed,
    topic_changed,
    kind_changed,
    stream_changed,
    partitions_changed,
    retention_shortened,
    used_field_removed,
    used_field_deprecated,
    consumer_behind,
    claim_uri_changed,
    compatibility_weakened,
    draft_again,
    contract_deleted,
    retired_early,
    reader_removed,
    access_widened,
    principal_added,
    pii_dropped,
    pii_unmarked,
    pii_spread,
    data_changed,
    not_rehearsed,
    column_in_use,
    replica_identity,
    owner_changed,
    mapping_changed,
    rehearsed,
    lock_missing,
    lock_stale,
    lock_rewritten,
    lock_invalid,
    waiver_unused,
    waiver_invalid,
    hot_join,
    large_fan_out,
    large_embedding,
    oversized_event,
    mirrored_table,
    exposed_foreign_key,
    streams_read_together,
    unused_field,
    external_delta,
    composite_reason,
    large_before_after,
    expiring_changelog,
    enum_without_default,
    float_money,
    java_name_clash,
    pii_in_key,
    pii_in_public,
    unindexed_join,
}

pub fn find(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}

pub struct Rule {
    pub id: &'static str,
    pub category: Category,
    lines: &'static [&'static str],
    pub judge: Judge,
}

impl Rule {
    pub fn summary(&self) -> &'static str {
        self.lines.first().map_or("", |line| line.trim())
    }

    /// In Markdown, starting with the summary.
    pub fn page(&self) -> String {
        let text: String = self
            .lines
            .iter()
            .map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line)))
            .collect();
        let consequence = match self.is_opt_in() {
            true => "Kind: design. It is off, unless `rules` sets its level.".into(),
            false => self.category.consequence(),
        };
        format!("{text}\n{consequence}\n")
    }

    /// Whether it is silent until `rules` gives it a level. What it finds is true of most healthy projects.
    pub fn is_opt_in(&self) -> bool {
        self.id == unused_field::RULE.id
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Category {
    Unreadable,
    Misread,
    Registry,
    /// A change to the stream that no reader survives.
    Encoding,
    Stream,
    Consumers,
    Policy,
    /// A policy with no exceptions.
    Lifecycle,
    /// A policy about personal data that mappings or teams can break with no new revision. Its waivers go by `path`.
    Exposure,
    /// What consumers read under the same schema. Its waivers go by `digest`.
    Data,
    Lock,
    Advice,
    Design,
    Notice,
}

impl Category {
    pub(crate) fn is_waivable(self) -> bool {
        matches!(
            self,
            Self::Misread
                | Self::Stream
                | Self::Consumers
                | Self::Policy
                | Self::Exposure
                | Self::Data
                | Self::Design
        )
    }

    /// Whether its rules hold only in the directions that the contract promises.
    pub fn is_directed(self) -> bool {
        matches!(self, Self::Unreadable | Self::Misread)
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::Advice | Self::Design => Severity::Warning,
            Self::Notice => Severity::Notice,
            _ => Severity::Error,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::Misread => "misread",
            Self::Registry => "registry",
            Self::Encoding | Self::Stream => "stream",
            Self::Consumers => "consumers",
            Self::Policy | Self::Lifecycle | Self::Exposure => "policy",
            Self::Data => "data",
            Self::Lock => "lock",
            Self::Advice => "warning",
            Self::Design => "design",
            Self::Notice => "notice",
        }
    }

    fn consequence(self) -> String {
        match (self.severity(), self.is_waivable()) {
            (Severity::Error, true) => {
                format!("Kind: {}. It fails the gate unless it is waived.", self.name())
            }
            (Severity::Error, false) => {
                format!("Kind: {}. It fails the gate, and cannot be waived.", self.name())
            }
            (_, true) => {
                "Kind: design. It is a warning, unless `rules` sets its level or it is waived."
                    .into()
            }
            _ => format!("Kind: {}.", self.name()),
        }
    }
}

pub enum Judge {
    /// Looks at one difference between two schemas.
    Difference(fn(&Difference) -> Option<Verdict>),
    /// Looks at a contract's settings against the revision that it replaces.
    Change(fn(&Change) -> Option<Verdict>),
    /// Looks at two revisions, and may object to several of their parts.
    Parts(fn(&Change) -> Vec<Verdict>),
    /// Looks at one contract as it is now.
    Design(fn(&Design) -> Vec<Verdict>),
    /// Needs more than two revisions of a contract, so the gate itself reports it.
    Elsewhere,
}

/// Two revisions of one contract.
pub struct Change<'a> {
    pub old: &'a Contract,
    pub new: &'a Contract,
    pub wires: (&'a Wire, &'a Wire),
    /// Whether `new` is the very next revision.
    pub follows: bool,
    pub differences: &'a [Difference],
    /// The differences of the schema that a registry holds, which has no claim check's body.
    pub registered: &'a [Difference],
    /// Those who were promised `old`.
    pub consumers: &'a Consumers,
    /// Whether any revision up to `new` has a `pii` field. The topic may still hold its events.
    pub had_personal_data: bool,
    /// If `new` has a claim check, the last revision up to `old` that has one.
    pub last_with_bodies: Option<&'a Contract>,
    /// An ISO date. A build has no clock.
    pub today: Option<&'a str>,
}

impl Change<'_> {
    fn verdict(&self, key: &str, message: impl Into<String>, help: impl Into<String>) -> Verdict {
        Verdict::on_key(self.new, key, message, help)
    }

    /// For a setting that must not change at all.
    fn setting<T: PartialEq + std::fmt::Display>(
        &self,
        key: &str,
        of: fn(&Contract) -> T,
        harm: &str,
    ) -> Option<Verdict> {
        let (old, new) = (of(self.old), of(self.new));
        (old != new).then(|| {
            self.verdict(
                key,
                format!("`{key}` changed from `{old}` to `{new}`, so {harm}"),
                format!("keep `{key}: {old}`"),
            )
        })
    }
}

/// What a rule has to say. The gate adds the consumers, the way to waive it, and the witness.
pub struct Verdict {
    pub message: String,
    pub help: String,
    pub path: Option<String>,
    pub at: Option<Span>,
    pub affects: Affects,
}

pub enum Affects {
    Everyone,
    Users(Subject),
    Named(Vec<String>),
}

impl Verdict {
    fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
            path: None,
            at: None,
            affects: Affects::Everyone,
        }
    }

    fn on_key(
        contract: &Contract,
        key: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self { at: contract.origin(key).cloned(), ..Self::new(message, help) }
    }

    fn on_field(path: &str, field: &Field, message: String, help: impl Into<String>) -> Self {
        Self { path: Some(path.into()), at: field.origin.0.clone(), ..Self::new(message, help) }
    }

    fn on_relation(relation: &Relation, message: String, help: impl Into<String>) -> Self {
        let path = relation.field.clone().unwrap_or(relation.alias.clone());
        Self {
            path: Some(path),
            at: Some(relation.facts.origin.clone()),
            ..Self::new(message, help)
        }
    }
}

fn add_beside(old: &str, new: &str) -> String {
    format!("keep it as `{old}`, and add an optional field of `{new}` beside it")
}
