//! The `mapping-changed` notice: what changed, whether events are sent again, and what to deploy.

use super::{Assessment, Change, Effect, Outcome, Producer, deployment};
use crate::rules::mapping_changed::RULE;
use eventpact_model::diagnostic::{Diagnostic, Severity, Span};
use eventpact_model::syntax::Source;

/// How many changes a message lists. The rest are counted.
const LISTED: usize = 5;

/// What becomes of the events that were already sent.
#[derive(Clone, Copy, PartialEq)]
enum Earlier {
    Stay,
    MayChange,
    Change,
}

impl Assessment<'_> {
    /// `None` if the mapping is the same. `outcome` settles the doubt, if there is one.
    pub fn notice(&self, outcome: Option<&Outcome>) -> Option<Diagnostic> {
        let (was, now) = (Producer::of(self.old), Producer::of(self.new));
        let was = if let Producer::Tables(was) = was { Some(was) } else { None };
        let mut order = was.map(|was| deployment::order(was, self.new.1)).unwrap_or_default();
        let listed = match self.listed(Effect::None) {
            listed if !listed.is_empty() => listed,
            _ if order.is_empty() => return None,
            _ => "it reads fewer columns for the same values".into(),
        };
        if let Producer::Tables(now) = now {
            order.extend(deployment::for_log(was, now, self.old.1, self.new.1));
        }
        let is_reshaped = self.changes.iter().any(|change| change.effect == Effect::Reshaped);
        let earlier = match outcome {
            _ if matches!(now, Producer::Application) => Earlier::Stay,
            _ if is_reshaped || !self.old.0.is_published() => Earlier::Change,
            Some(Outcome::Different(_)) => Earlier::Change,
            Some(Outcome::NotRehearsed { .. }) => Earlier::MayChange,
            Some(Outcome::Equal { .. } | Outcome::Stopped(_)) | None => Earlier::Stay,
        };
        let contract = &self.new.0.contract;
        let (verdict, help) = advice(&contract.name, now, earlier);
        let message =
            format!("the mapping of `{}` changed, and {verdict}: {listed}", contract.name);
        let notice = Diagnostic::new(Severity::Notice, RULE.id, message).at(self.source());
        Some(
            order
                .into_iter()
                .fold(notice, Diagnostic::note)
                .help(help)
                .contract(contract.reference()),
        )
    }

    /// The changes with at least this effect, the gravest first.
    pub(super) fn listed(&self, least: Effect) -> String {
        let mut changes = Vec::from_iter(self.changes.iter().filter(|it| it.effect >= least));
        changes.sort_by_key(|change| std::cmp::Reverse(change.effect));
        let mut listed =
            Vec::from_iter(changes.into_iter().map(|Change { what, .. }| what.clone()));
        if listed.len() > LISTED {
            let more = format!("and {} more", listed.len() - LISTED);
            listed.splice(LISTED.., [more]);
        }
        listed.join("; ")
    }

    pub(super) fn source(&self) -> Option<&Span> {
        let entry = self.new.0;
        match &entry.source {
            Some(Source::Tables(source)) => Some(&source.span),
            Some(Source::Streams(source)) => Some(&source.span),
            None => entry.contract.root().origin.0.as_ref(),
        }
    }
}

fn advice(name: &str, producer: Producer, earlier: Earlier) -> (&'static str, String) {
    let (joined, sent) = match earlier {
        Earlier::Stay => ("earlier events stay current", "no event will be sent again"),
        Earlier::MayChange => ("earlier events may be out of date", "events may be sent again"),
        Earlier::Change => ("earlier events are out of date", "events will be sent again"),
    };
    match producer {
        Producer::Streams(_) => (
            joined,
            "deploy the new joiner, and replay its inputs to restate earlier events".into(),
        ),
        Producer::Tables(mapping) if !mapping.capture.uses_outbox() => {
            (joined, "deploy the new joiner, which sends every key when it starts afresh".into())
        }
        Producer::Application => (sent, format!("run `eventpact db install --allow {name}`")),
        Producer::Tables(mapping) if mapping.append_only => (
            "no event will be sent again",
            "drain, and run the new install.sql; it applies to the rows that have had no event yet"
                .into(),
        ),
        _ if earlier == Earlier::Stay => (sent, "run the new install.sql".into()),
        _ => (
            sent,
            format!(
                "run the new install.sql; a drain then compares every row of `{name}`, and sends the events that differ"
            ),
        ),
    }
}
