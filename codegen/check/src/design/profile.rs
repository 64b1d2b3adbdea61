//! What one contract's events cost: their size, their number, and each relation's part in both.

use eventpact_model::diagnostic::Span;
use eventpact_model::syntax::Capture;
use serde::Serialize;
use std::fmt;

/// A child list up to this long is `few`.
const FEW: f64 = 20.0;
/// Beyond this it is `unbounded`.
const MANY: f64 = 1000.0;
/// From this many keys, one change holds its transaction for a noticeable time.
pub(crate) const WIDE_FAN_OUT: f64 = 10_000.0;
/// Beyond this many rows, reading them for an event is a large part of a small commit.
pub(crate) const MANY_READS: f64 = 1000.0;
/// From this many bytes, a part dominates what every consumer must read.
pub(crate) const LARGE_BYTES: f64 = 16_384.0;

/// A sum, of which some terms may be unknown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub at_least: f64,
    pub known: bool,
}

impl Estimate {
    pub fn value(self) -> Option<f64> {
        self.known.then_some(self.at_least)
    }

    pub fn times(self, other: Self) -> Self {
        Self { at_least: self.at_least * other.at_least, known: self.known && other.known }
    }
}

impl From<Option<f64>> for Estimate {
    fn from(value: Option<f64>) -> Self {
        Self { at_least: value.unwrap_or(0.0), known: value.is_some() }
    }
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Some(value).into()
    }
}

impl std::iter::Sum for Estimate {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(0.0.into(), |sum, term| Self {
            at_least: sum.at_least + term.at_least,
            known: sum.known && term.known,
        })
    }
}

/// To two digits, which is more than an estimate deserves.
pub fn rounded(value: f64) -> String {
    let unit = 10f64.powf(value.max(f64::MIN_POSITIVE).log10().floor() - 1.0).max(0.01);
    let text = format!("{:.2}", (value / unit).round() * unit);
    let text = text.trim_end_matches('0').trim_end_matches('.');
    let whole = text.find('.').unwrap_or(text.len());
    let grouped = |(place, digit)| {
        if place > 0 && place < whole && (whole - place) % 3 == 0 {
            format!(",{digit}")
        } else {
            format!("{digit}")
        }
    };
    text.char_indices().map(grouped).collect()
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.value() {
            Some(value) => f.pad(&rounded(value)),
            None if self.at_least > 0.0 => {
                f.pad(&format!("unknown, at least {}", rounded(self.at_least)))
            }
            None => f.pad("unknown"),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    #[serde(skip)]
    pub capture: Option<Capture>,
    /// Of a usual event, with its envelope and without its claim checks' bodies.
    pub event_bytes: Estimate,
    /// The same with every `max_length` and `max_items` reached.
    #[serde(skip)]
    pub bounded_bytes: f64,
    pub events_per_day: Estimate,
    /// To build one event.
    pub rows_read: Estimate,
    /// Each field's path, and the columns that it is computed from.
    #[serde(skip)]
    pub lineage: Vec<(String, Vec<Lineage>)>,
    /// The root first. Empty without a mapping from tables.
    pub relations: Vec<Relation>,
}

#[derive(Clone, Debug)]
pub struct Lineage {
    pub table: String,
    pub column: String,
    pub is_money: bool,
    /// The table that this column of the root points to, if no join follows it.
    pub dangling: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Root,
    Lookup,
    /// A child whose rows are in the event.
    Child,
    /// The same, where it only links two tables.
    Link,
    /// A child whose rows only make a value: they are counted, summed or tested.
    Aggregate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cardinality {
    One,
    Few,
    Many,
    Unbounded,
    Unknown,
}

/// One use of a table.
#[derive(Clone, Debug, Serialize)]
pub struct Relation {
    pub alias: String,
    pub table: String,
    pub role: Role,
    /// The first field that it fills.
    pub field: Option<String>,
    /// A change to one of these causes events.
    pub columns: Vec<String>,
    /// Its rows for each row of its parent.
    pub rows_per_parent: Option<f64>,
    /// Its rows that are read to build one event.
    pub rows_read: Option<f64>,
    /// The keys that a change to one row re-emits.
    pub fan_out: Option<f64>,
    pub writes_per_day: Option<f64>,
    pub events_per_day: Option<f64>,
    /// What it and the relations below it add to an event, or to a claim check's body.
    pub bytes: Estimate,
    #[serde(skip)]
    pub facts: Facts,
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub origin: Span,
    pub max_items: Option<u32>,
    pub in_claim_check: bool,
    /// It has an identity of its own, and brings text or bytes of any length.
    pub has_documents: bool,
    /// It causes far more events than the root does.
    pub is_hot: bool,
    /// The writer's transaction builds the events.
    pub writes_at_commit: bool,
    /// It is the root, and the event is all of its columns and nothing else.
    pub is_mirrored: bool,
    /// Each as a table and its columns.
    pub missing_indexes: Vec<(String, Vec<String>)>,
}

impl Relation {
    pub fn cardinality(&self) -> Cardinality {
        let bound = self.facts.max_items.map(f64::from);
        match self.rows_per_parent.or(bound) {
            _ if matches!(self.role, Role::Root | Role::Lookup) => Cardinality::One,
            Some(..=FEW) => Cardinality::Few,
            Some(..=MANY) => Cardinality::Many,
            Some(_) => Cardinality::Unbounded,
            None => Cardinality::Unknown,
        }
    }

    /// Whether it makes the event much larger than its root.
    pub(crate) fn is_large(&self) -> bool {
        let many = self.cardinality() == Cardinality::Many;
        let open_ended = self.cardinality() == Cardinality::Unknown;
        self.bytes.at_least >= LARGE_BYTES || self.facts.has_documents && (many || open_ended)
    }
}

impl Profile {
    pub fn bytes_per_day(&self) -> Estimate {
        self.event_bytes.times(self.events_per_day)
    }
}
