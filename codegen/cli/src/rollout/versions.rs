//! Which two versions of a contract a move is between.

use crate::invocation::{Outcome, find};
use eventpact_model::diagnostic::Span;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Key, Status};
use eventpact_project::Project;
use eventpact_sql::outbox::installed_mapping;
use serde::{Serialize, Serializer};
use serde_json::json;
use std::fmt;

/// It displays as `name@version`.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub contract: &'a Contract,
    /// `None` once a retired version's file is deleted, and only its lock is left.
    pub entry: Option<&'a Entry>,
    pub writer: Writer,
    pub is_locked: bool,
}

/// What makes a version's events.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Writer {
    Tables,
    Application,
    Joiner,
    #[serde(rename = "imported")]
    Elsewhere,
    /// It is retired.
    Nothing,
}

/// The old version, the new one if there is one, and the others that are not retired.
pub fn choose<'a>(
    project: &'a Project,
    reference: &str,
) -> Outcome<(Version<'a>, Option<Version<'a>>, Vec<Version<'a>>)> {
    let (model, reference) = (&project.model, reference.trim());
    let (name, number) =
        reference.split_once('@').map_or((reference, None), |it| (it.0, Some(it.1)));
    let deleted = model.orphans.iter().map(|lock| lock.newest());
    let deleted = deleted.filter(|contract| contract.status == Status::Retired).map(|contract| {
        Version { contract, entry: None, writer: Writer::Nothing, is_locked: true }
    });
    let present = model.entries.iter().map(|entry| Version::of(project, entry));
    let mut all = Vec::from_iter(present.chain(deleted).filter(|it| it.contract.name == name));
    all.sort_by_key(|it| it.number());

    let named = all.iter().find(|it| number.is_some_and(|n| n.parse() == Ok(it.number())));
    let named = match named {
        None if number.is_some() || all.is_empty() => {
            Some(Version::of(project, find(model, reference)?))
        }
        named => named.copied(),
    };
    // Readers go straight to the newest version that is published.
    let successor = |old: &Version| {
        let later = || all.iter().filter(|it| it.number() > old.number() && !old.is(Status::Draft));
        later().rfind(|it| it.is_published()).or(later().find(|it| it.is(Status::Draft))).copied()
    };
    let moving = |old: &Version<'a>| Some((*old, Some(successor(old)?)));
    let pair = match named {
        Some(named) => moving(&named).or_else(|| {
            let earlier = || all.iter().filter(|it| it.number() < named.number());
            let old = earlier().find(|it| it.is_published());
            let old = old.or(earlier().rfind(|it| it.is(Status::Retired)))?;
            (!named.is(Status::Retired)).then_some((*old, Some(named)))
        }),
        None => (all.iter().filter(|it| it.is_published()).find_map(moving))
            .or_else(|| all.iter().rev().find_map(moving)),
    };
    let alone = || named.or(all.iter().find(|it| it.is_published()).copied());
    let (old, new) = pair.unwrap_or_else(|| (alone().unwrap_or(all[all.len() - 1]), None));
    let is_chosen =
        |it: &Version| [Some(old), new].iter().flatten().any(|one| one.number() == it.number());
    all.retain(|it| !it.is(Status::Retired) && !is_chosen(it));
    Ok((old, new, all))
}

impl<'a> Version<'a> {
    fn of(project: &Project, entry: &'a Entry) -> Self {
        let writer = match &entry.source {
            _ if entry.imported => Writer::Elsewhere,
            _ if entry.contract.status == Status::Retired => Writer::Nothing,
            None => Writer::Application,
            Some(_) if installed_mapping(&project.plan, entry).is_some() => Writer::Tables,
            Some(_) => Writer::Joiner,
        };
        let is_locked = entry.locked_revision().is_some();
        Self { contract: &entry.contract, entry: Some(entry), writer, is_locked }
    }

    pub fn number(&self) -> u32 {
        self.contract.version
    }

    pub fn is(&self, status: Status) -> bool {
        self.contract.status == status
    }

    pub fn is_published(&self) -> bool {
        self.is(Status::Active) || self.is(Status::Deprecated)
    }

    pub fn file(&self) -> &str {
        self.contract.origin("contract").map_or("its file", Span::path)
    }

    /// Empty for a generated key.
    pub fn key(&self) -> &'a [String] {
        match &self.contract.key {
            Key::Fields(names) => names,
            Key::Generated => &[],
        }
    }
}

impl fmt::Display for Version<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.contract.reference().fmt(f)
    }
}

impl Serialize for Version<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Contract { status, sunset, topic, stream, .. } = self.contract;
        json!({
            "contract": self.to_string(), "status": status, "sunset": sunset, "topic": topic,
            "stream": stream, "key": self.key(), "writer": self.writer,
        })
        .serialize(serializer)
    }
}

impl fmt::Display for Writer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Tables => "filled from tables",
            Self::Application => "written by the application",
            Self::Joiner => "written by a stream processor",
            Self::Elsewhere => "imported",
            Self::Nothing => "no longer written",
        })
    }
}
