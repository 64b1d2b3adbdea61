//! Who reads a contract: the consumers in its own file, and those that declare themselves in other repositories.

use super::{Contract, Reference};
use crate::diagnostic::{Origin, Span};
use crate::format::Wire;
use chrono::NaiveDate;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consumer {
    pub team: String,
    /// Field paths. `None` means every field.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub uses: Option<Vec<String>>,
    #[serde(skip)]
    pub origin: Origin,
}

/// Reads as a map of all the consumers, by name. Only those of the contract's own file are compared and serialised, so
/// another repository never makes a revision.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Consumers {
    own: IndexMap<String, Consumer>,
    /// `None` while there are no others.
    #[serde(skip)]
    all: Option<IndexMap<String, Consumer>>,
}

impl Consumers {
    /// Those of the contract's own file.
    pub fn own(&self) -> &IndexMap<String, Consumer> {
        &self.own
    }

    pub fn add(&mut self, declaration: &Declaration) {
        declaration.add_to(self.all.get_or_insert_with(|| self.own.clone()));
    }
}

impl From<IndexMap<String, Consumer>> for Consumers {
    fn from(own: IndexMap<String, Consumer>) -> Self {
        Self { own, all: None }
    }
}

impl PartialEq for Consumers {
    fn eq(&self, other: &Self) -> bool {
        self.own == other.own
    }
}

impl std::ops::Deref for Consumers {
    type Target = IndexMap<String, Consumer>;

    fn deref(&self) -> &Self::Target {
        self.all.as_ref().unwrap_or(&self.own)
    }
}

impl<'a> IntoIterator for &'a Consumers {
    type Item = (&'a String, &'a Consumer);
    type IntoIter = indexmap::map::Iter<'a, String, Consumer>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// What a consumer in another repository says that it reads of one contract.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub team: String,
    pub usage: Usage,
    pub source: Provenance,
}

/// A copy of a consumer's repository stores these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Usage {
    pub contract: String,
    /// `None` if the consumer does not say, which counts for every version.
    pub version: Option<u32>,
    /// Sorted field paths. `None` means every field.
    pub uses: Option<Vec<String>>,
    /// `None` if the consumer's repository holds no lock of the contract.
    pub pinned: Option<Pin>,
}

/// The revision that a consumer's types are generated from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pin {
    pub revision: usize,
    /// Two branches can give one number to different revisions.
    pub digest: String,
}

impl Pin {
    pub fn new(revision: usize, contract: &Contract) -> Self {
        Self { revision, digest: contract.digest(&Wire::new(contract)) }
    }
}

impl Usage {
    pub fn is_about(&self, contract: &Reference) -> bool {
        self.contract == contract.name && self.version.is_none_or(|it| it == contract.version)
    }

    /// `name@N`, or the bare name.
    pub fn target(&self) -> String {
        self.version.map_or(self.contract.clone(), |it| format!("{}@{it}", self.contract))
    }
}

impl Declaration {
    /// Its name among those consumers. Another team's consumer keeps the plain name.
    pub fn name_among(&self, consumers: &IndexMap<String, Consumer>) -> String {
        match consumers.get(&self.name) {
            Some(other) if other.team != self.team => format!("{} ({})", self.name, self.team),
            _ => self.name.clone(),
        }
    }

    /// With a consumer of the same name and team it makes one, which uses the fields of both.
    pub fn add_to(&self, consumers: &mut IndexMap<String, Consumer>) {
        let (team, origin) = (self.team.clone(), (&self.source.listed).into());
        let new = Consumer { team, uses: Some(Vec::new()), origin };
        let consumer = consumers.entry(self.name_among(consumers)).or_insert(new);
        let both = consumer.uses.take().zip(self.usage.uses.clone());
        consumer.uses = both.map(|(known, more)| {
            Vec::from_iter(indexmap::IndexSet::<_>::from_iter(known.into_iter().chain(more)))
        });
    }
}

/// Where a copy is from, and when that was last looked at.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// For people, without credentials.
    pub repository: String,
    pub commit: String,
    /// An ISO date.
    pub confirmed: String,
    /// Its entry in eventpact.yaml.
    pub listed: Span,
}

impl Provenance {
    /// In days, on that ISO date.
    pub fn age(&self, today: &str) -> Option<i64> {
        let [today, then] = [today, &self.confirmed].map(|date| date.parse::<NaiveDate>().ok());
        Some((today? - then?).num_days())
    }

    /// Such as `commit 1a2b3c4, confirmed on 2030-01-31, 3 days ago`.
    pub fn state(&self, today: Option<&str>) -> String {
        let age = match today.and_then(|today| self.age(today)) {
            Some(1) => ", 1 day ago".into(),
            Some(days @ 2..) => format!(", {days} days ago"),
            _ => String::new(),
        };
        format!("commit {:.7}, confirmed on {}{age}", self.commit, self.confirmed)
    }
}
