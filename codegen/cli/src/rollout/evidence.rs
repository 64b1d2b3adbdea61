//! Which checks a move has, what can decide each, and what to say where nothing has.

use super::{Move, Name, Version, Writer};
use eventpact_model::schema::{Status, Stream};

/// What is left to do where no evidence exists.
const BY_HAND: &str = "confirm it yourself, and go on without `--check`";

impl Move<'_> {
    /// Whether the new version's events can pass through this project's outbox.
    pub fn uses_outbox(&self) -> bool {
        match self.new.writer {
            Writer::Joiner => false,
            Writer::Application => self.project.model.settings.database.is_some(),
            _ => true,
        }
    }

    pub fn has_check(&self, name: Name) -> bool {
        match name {
            Name::Installed | Name::Bound | Name::Delivered => self.uses_outbox(),
            Name::Fields => !self.old.is(Status::Retired),
            _ => true,
        }
    }

    /// Why neither the tables nor the topics can show that the versions agree.
    pub fn why_incomparable(&self) -> Option<String> {
        let (old, new) = (self.old, self.new);
        match [old, new].map(|it| it.contract.stream == Stream::Changelog) {
            _ if old.is(Status::Retired) => {
                Some(format!("{old} is retired, so there is nothing to compare with; {BY_HAND}"))
            }
            [true, true] if self.fields.pairing().is_none() => Some(
                "neither version has the other's key fields, so their events cannot be paired; \
                 if a key field was renamed, list its old name in `aliases`, or else "
                    .to_owned()
                    + BY_HAND,
            ),
            [false, false]
                if self.fields.shared.iter().all(|it| self.ignored.contains(&it.name)) =>
            {
                Some(format!(
                    "the versions share no field to compare, so their events cannot be paired; \
                     list a renamed field's old name in `aliases`, or else {BY_HAND}"
                ))
            }
            [true, false] | [false, true] => Some(format!(
                "one version is a changelog and the other append-only, so their events cannot be paired; {BY_HAND}"
            )),
            _ => None,
        }
    }

    /// Why the tables cannot give both versions' events again.
    pub fn why_tables_cannot_compare(&self) -> Option<String> {
        let reason = |version: Version| match version.writer {
            Writer::Tables if version.contract.stream == Stream::Changelog => None,
            Writer::Tables => Some(format!(
                "{version} is append-only, so the tables do not show what its events held"
            )),
            writer => Some(format!("{version} is {writer}")),
        };
        reason(self.new).or_else(|| reason(self.old))
    }

    /// Why a check has no verdict, if that is not for want of a database or of an earlier step.
    pub fn why_unknown(&self, name: Name) -> Option<String> {
        let (old, new) = (self.old, self.new);
        let needs_topics = match (name, new.writer) {
            (Name::Fields, _) => self.why_tables_cannot_compare(),
            (Name::Filled, Writer::Application) => Some(format!(
                "the application must write the events of {new}, beside those of {old}"
            )),
            (Name::Filled, Writer::Joiner) => {
                Some(format!("the job that `generate` writes for {new} must run and catch up"))
            }
            (Name::Valid, Writer::Application | Writer::Joiner) => {
                Some(format!("{new} is {}", new.writer))
            }
            _ => return None,
        };
        let unread = needs_topics.filter(|_| !self.reads_topics);
        let unread = unread.map(|why| format!("{why}; add `--kafka HOST:PORT` to read the topics"));
        match (name, self.why_incomparable()) {
            (Name::Fields, Some(why)) => Some(why),
            (Name::Filled, Some(why)) => Some(format!(
                "{new} is {}, so only the old topic could show what it should have, but {why}",
                new.writer
            )),
            _ => unread,
        }
    }

    /// Completes a step. An append-only topic keeps its mistakes, and starts later than the old one.
    pub fn since_hint(&self) -> &'static str {
        match self.new.contract.stream {
            Stream::AppendOnly => "; to leave out earlier events, add `--since TIME`",
            Stream::Changelog => "",
        }
    }
}
