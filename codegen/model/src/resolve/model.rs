//! A project after resolution: what every later stage reads.

use crate::diagnostic::Diagnostic;
use crate::format::Wire;
use crate::lock::Lock;
use crate::schema::{Contract, Declaration, Provenance, Reference, Status};
use crate::syntax::{Settings, Source, Waiver};

#[derive(Clone, Debug)]
pub struct Model {
    pub settings: Settings,
    /// By name and version, imported ones too.
    pub entries: Vec<Entry>,
    /// The names of contracts that an error left out of `entries`.
    pub broken: Vec<String>,
    /// False if a file could not be read at all.
    pub complete: bool,
    /// Locks whose contract has no file.
    pub orphans: Vec<Lock>,
    /// The files of tests.
    pub examples: Vec<crate::syntax::Examples>,
    /// What the copies of the consumers' repositories declare, even about a contract that is missing or closed to them.
    pub declarations: Vec<Declaration>,
    /// The copies of other repositories that were read.
    pub copies: Vec<Provenance>,
}

/// One version of a contract, as it is now.
#[derive(Clone, Debug)]
pub struct Entry {
    pub contract: Contract,
    pub wire: Wire,
    pub source: Option<Source>,
    pub waivers: Vec<Waiver>,
    pub lock: Option<Lock>,
    /// Another service's: it can be joined and consumed, never published or installed.
    pub imported: bool,
    /// The field paths that the project `consumes` of an imported contract. `None` is every field.
    pub uses: Option<Vec<String>>,
    /// False if an error left parts out. What remains is consistent, so that its mapping can still be checked.
    pub complete: bool,
}

impl Entry {
    /// Whether this project writes events to the contract's topic.
    pub fn is_published(&self) -> bool {
        !self.imported && matches!(self.contract.status, Status::Active | Status::Deprecated)
    }

    /// The number of the locked revision that the contract equals now, if it is the newest.
    pub fn locked_revision(&self) -> Option<usize> {
        let revisions = &self.lock.as_ref()?.revisions;
        (revisions.last() == Some(&self.contract)).then_some(revisions.len())
    }
}

impl Model {
    /// The project's own contracts.
    pub fn own(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.imported)
    }

    pub fn declared_on(&self, contract: &Contract) -> Vec<&Declaration> {
        let reference = contract.reference();
        self.declarations.iter().filter(|it| it.usage.is_about(&reference)).collect()
    }

    /// Whether an error that is already reported may be why there is no contract of this name.
    pub fn may_hide(&self, name: &str) -> bool {
        !self.complete || self.broken.iter().any(|broken| broken == name)
    }

    pub fn get(&self, reference: &Reference) -> Option<&Entry> {
        let wanted = (&reference.name, reference.version);
        let index = self
            .entries
            .binary_search_by(|entry| (&entry.contract.name, entry.contract.version).cmp(&wanted));
        index.ok().map(|index| &self.entries[index])
    }

    /// Looks up `name@N`, or a bare name while only one version exists. The caller gives the error its position.
    pub fn find(&self, reference: &str) -> Result<&Entry, Box<Diagnostic>> {
        let reference = reference.trim();
        let (name, version) =
            reference.split_once('@').map_or((reference, None), |(n, v)| (n, Some(v)));
        let start = self.entries.partition_point(|entry| entry.contract.name.as_str() < name);
        let versions: Vec<&Entry> =
            self.entries[start..].iter().take_while(|entry| entry.contract.name == name).collect();
        let wanted =
            |entry: &&Entry| version.is_none_or(|v| v.parse() == Ok(entry.contract.version));
        let error = |message| Diagnostic::error("unknown-contract", message);
        let choice =
            || crate::diagnostic::quoted(versions.iter().map(|entry| entry.contract.reference()));
        match versions.iter().copied().filter(wanted).collect::<Vec<_>>()[..] {
            [entry] => Ok(entry),
            [] if versions.is_empty() => Err(error(format!("there is no contract `{name}`"))
                .suggest(name, self.entries.iter().map(|entry| &entry.contract.name))
                .into()),
            [] => Err(error(format!("there is no `{reference}`"))
                .help(format!("write one of {}", choice()))
                .into()),
            _ => Err(error(format!("`{name}` has several versions"))
                .help(format!("write one of {}", choice()))
                .into()),
        }
    }
}
