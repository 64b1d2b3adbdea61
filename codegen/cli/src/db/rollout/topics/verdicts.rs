//! What a look at the topics means for each check. Empty topics agree, and prove nothing.

use super::look::Look;
use super::topic::Contents;
use crate::db::output::counted;
use crate::db::rollout::agreement::{judge, reconcile};
use crate::rollout::{Comparison, Inspection, Move, Name, Step, Version, Writer};
use eventpact_model::diagnostic::quoted;

pub struct Evidence<'a> {
    pub change: &'a Move<'a>,
    /// The new version's.
    pub topic: &'a str,
    /// The shared fields whose values are not on the topics.
    pub unread: Vec<&'a String>,
    pub asked_registry: bool,
    pub asked_outbox: bool,
    /// Whether the topic has the newest event that is still in the outbox, if there is one.
    pub has_last_event: Option<bool>,
}

impl Evidence<'_> {
    pub fn judge(&self, look: Look, found: &mut Inspection) {
        let (Look { old, new, comparison, culprits, .. }, topic) = (look, self.topic);
        if let Some(summary) = self.unreadable(self.change.new, &new) {
            return self.invalid(summary, &new, found);
        } else if self.change.new.writer != Writer::Tables {
            match new.events {
                0 => found.unknown(Name::Valid, format!("{topic} has no event to check")),
                count => found.ok(
                    Name::Valid,
                    format!("{topic} has {}, and no other", counted(count, "valid event")),
                ),
            }
        }
        let mut has_caught_up = false;
        if let Some(summary) = self.unreadable(self.change.old, &old) {
            self.uncompared(&format!("{summary}{}", self.change.since_hint()), found);
        } else if let Some(comparison) = comparison {
            has_caught_up = self.compared(&comparison, &culprits, found);
            found.comparison = Some(comparison);
        }
        if self.asked_outbox && self.change.uses_outbox() {
            self.delivered(new.stale, has_caught_up, found);
            if has_caught_up && !found.is_ok(Name::Bound) {
                found.ok(Name::Bound, format!("the events on {topic} have a registered id"));
            }
        }
    }

    fn lacks_ids(&self, contents: &Contents) -> bool {
        !self.asked_registry && contents.first_bad.as_ref().is_some_and(|it| it.has_unknown_id)
    }

    fn unreadable(&self, version: Version, contents: &Contents) -> Option<String> {
        let (first, messages) = (contents.first_bad.as_ref()?, counted(contents.bad, "message"));
        Some(match self.lacks_ids(contents) {
            true => format!(
                "the schema of {messages} of {version} is not known, such as {first}; add `--registry URL`"
            ),
            false => format!(
                "the topic of {version} has {messages} against its contract, such as {first}"
            ),
        })
    }

    fn invalid(&self, summary: String, new: &Contents, found: &mut Inspection) {
        if !self.lacks_ids(new) {
            let (new, since) = (self.change.new, self.change.since_hint());
            let text = format!("correct what writes {new}, and replace those messages{since}");
            return found.problem(Name::Valid, summary, Step::new("correct_events", text));
        }
        if found.comparison.is_none() {
            self.uncompared(&summary, found);
        }
        if self.change.uses_outbox() && !found.is_ok(Name::Delivered) {
            found.unknown(Name::Delivered, &summary);
        }
        found.unknown(Name::Valid, summary);
    }

    fn uncompared(&self, why: &str, found: &mut Inspection) {
        if self.change.why_incomparable().is_none() {
            found.unknown(Name::Fields, why);
        }
        if self.change.new.writer != Writer::Tables {
            found.unknown(Name::Filled, why);
        }
    }

    /// Returns whether the new topic has all that the old one has.
    fn compared(
        &self,
        comparison: &Comparison,
        culprits: &[usize],
        found: &mut Inspection,
    ) -> bool {
        let Self { change, topic, .. } = *self;
        let Move { old, new, .. } = change;
        let (lacking, extra) = (comparison.only_old.count, comparison.only_new.count);
        let (unit, from_tables) = (comparison.unit(), new.writer == Writer::Tables);
        let is_behind = lacking > 0 && !change.ignores_keys;
        if comparison.compared + lacking + extra == 0 {
            self.uncompared(
                "neither topic has an event to compare; run this again after a write",
                found,
            );
            return false;
        } else if comparison.by.is_empty() && lacking > 0 && extra > 0 {
            // An event with a wrong value has no counterpart, so `--ignore-keys` must not accept these.
            let names = Vec::from_iter(culprits.iter().map(|it| &*change.fields.shared[*it].name));
            let (what, flag) = match &names[..] {
                [] => ("some events".into(), "FIELD".into()),
                names => (quoted(names), names.join(",")),
            };
            let paired = counted(comparison.compared, unit);
            let summary = format!("{old} and {new} disagree on {what}; they agree in {paired}");
            found.problem(Name::Fields, summary, reconcile(change, &format!("--ignore {flag}")));
            return false;
        } else if comparison.compared > 0 || extra > 0 && !change.ignores_keys {
            // What the application or a job has yet to write is left to `filled`.
            judge(change, comparison, extra > 0 || from_tables && lacking > 0, &self.unread, found);
        } else {
            self.uncompared(&format!("the topics have no {unit} in common"), found);
        }
        let lacks = counted(lacking, unit);
        if is_behind && !from_tables {
            let summary = format!("{topic} lacks {lacks} of {old}");
            found.problem(Name::Filled, summary, self.fill(unit));
        } else if comparison.compared > 0 && !from_tables {
            let but =
                if lacking > 0 { format!(", apart from {lacks} ignored") } else { String::new() };
            found.ok(Name::Filled, format!("{topic} has every {unit} of {old}{but}"));
        }
        comparison.compared > 0 && !is_behind
    }

    fn fill(&self, unit: &str) -> Step {
        let (Move { old, new, .. }, since) = (self.change, self.change.since_hint());
        let what = match new.writer {
            Writer::Joiner => format!("run the job of {new} until it has caught up"),
            _ => format!("have the application write {new} for every {unit} of {old}"),
        };
        Step::new(
            "fill",
            format!("{what}, or add `--ignore-keys` if it is meant to have fewer{since}"),
        )
    }

    fn delivered(&self, stale: Option<u64>, has_caught_up: bool, found: &mut Inspection) {
        let (Move { old, new, .. }, topic) = (self.change, self.topic);
        let sends = format!("make sure that the relay or the connector sends the events of {new}");
        match (stale, self.has_last_event) {
            (Some(0), _) => found.ok(Name::Delivered, format!("{topic} has what the tables give")),
            (Some(keys), _) => found.problem(
                Name::Delivered,
                format!("{topic} differs from the tables in {}", counted(keys, "key")),
                Step::new("deliver", format!("{sends}; if it does, run `eventpact db backfill {new} --resend`")),
            ),
            _ if found.is_ok(Name::Delivered) => {}
            (_, Some(true)) => {
                found.ok(Name::Delivered, format!("{topic} has the outbox's newest event of {new}"));
            }
            (_, Some(false)) => found.problem(
                Name::Delivered,
                format!("{topic} lacks the outbox's newest event of {new}"),
                Step::new("deliver", sends),
            ),
            _ if has_caught_up => found.ok(
                Name::Delivered,
                format!("the outbox holds no event of {new}, and {topic} is as far as the topic of {old}"),
            ),
            _ => found.unknown(
                Name::Delivered,
                format!("the outbox holds no event of {new} to look for on {topic}; check the connector's metrics"),
            ),
        }
    }
}
