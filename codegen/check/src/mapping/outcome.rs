//! Turns what a rehearsal found, or that there was none, into a finding, and applies the contract's waivers to it.

use super::{Assessment, Effect, Producer};
use crate::rules::{self, Affects, Category, data_changed, not_rehearsed, rehearsed};
use crate::{consumers, waivers};
use eventpact_model::diagnostic::{
    Affected, Diagnostic, Evidence, RowWitness, Severity, Span, quoted,
};
use eventpact_model::format::digest;
use eventpact_model::plan::Canonical;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::syntax::{Settings, Waiver};

#[derive(Clone, Debug)]
pub enum Outcome {
    Equal {
        /// What was compared, such as `120 events from 400 rows in 5 tables`.
        covered: String,
        notes: Vec<String>,
    },
    Different(Box<Difference>),
    /// Why changes to the rows no longer become events.
    Stopped(&'static str),
    NotRehearsed {
        why: String,
        help: String,
        at: Option<Span>,
    },
}

#[derive(Clone, Debug)]
pub struct Difference {
    /// Such as `24 of 30 events change, and 2 vanish`.
    pub summary: String,
    /// The paths of the fields that change. Empty if whole events come or go.
    pub fields: Vec<String>,
    pub witness: RowWitness,
    /// The statement that does it. With none, the mapping does.
    pub blame: Option<Span>,
    pub notes: Vec<String>,
}

impl Outcome {
    pub fn not_rehearsed(why: impl Into<String>, help: impl Into<String>) -> Self {
        Self::NotRehearsed { why: why.into(), help: help.into(), at: None }
    }

    /// Points a change that was not rehearsed at its cause.
    pub fn at(mut self, span: &Span) -> Self {
        if let Self::NotRehearsed { at, .. } = &mut self {
            *at = Some(span.clone());
        }
        self
    }
}

impl Assessment<'_> {
    /// Names this change for a waiver. `migration` is the text of the statements that take part in it.
    pub fn digest(&self, migration: &str) -> String {
        let side = |side| match Producer::of(side) {
            Producer::Tables(mapping) => mapping.digest(),
            Producer::Streams(it) => {
                let inputs = it.inputs.iter().map(ToString::to_string);
                let parts = it.query.relations.iter().map(Canonical::canonical);
                let rest = [it.query.value.canonical()]
                    .into_iter()
                    .chain(it.time.iter().map(Canonical::canonical));
                inputs.chain(parts).chain(rest).collect()
            }
            Producer::Application | Producer::Unknown => String::new(),
        };
        let reference = self.new.0.contract.reference();
        digest(&format!("{reference}\n{}\n{}\n{migration}", side(self.old), side(self.new)))
    }

    /// `settings` are the branch's, then the base's.
    pub fn finding(&self, outcome: Outcome, digest: &str, settings: &[&Settings]) -> Diagnostic {
        let contract = &self.new.0.contract;
        let name = &contract.name;
        let affected = |fields: &[String]| self.affected(fields, settings);
        let outcome = match (outcome, &self.doubt.insert) {
            (Outcome::Equal { .. }, Some(at)) => Outcome::not_rehearsed(
                "this statement may insert rows, and each would be an event, also one that replaces an equal row",
                "leave the rows of an append-only stream's table alone",
            )
            .at(at),
            (outcome, _) => outcome,
        };
        let finding = match outcome {
            Outcome::Equal { covered, notes } => {
                let message =
                    format!("`{name}` was rehearsed, and its events stay the same: {covered}");
                let notice = Diagnostic::new(Severity::Notice, rehearsed::RULE.id, message);
                let at = self.doubt.statements.first().or(self.source());
                return Diagnostic { notes, ..notice.at(at).contract(contract.reference()) };
            }
            Outcome::Stopped(why) => {
                let message =
                    format!("changes to the rows of `{name}` no longer become events: {why}");
                let error = Diagnostic::error(data_changed::RULE.id, message).at(self.source());
                let error = error.help("undo that, unless the application now sends every event");
                Diagnostic { consumers: affected(&[]), ..error }
            }
            Outcome::Different(difference) => {
                let Difference { summary, fields, witness, blame, notes } = *difference;
                let subject = match &fields[..] {
                    [] => format!("the events of `{name}`"),
                    fields => format!("{} in `{name}`", quoted(fields)),
                };
                let message = format!("this changes {subject}: in a rehearsal, {summary}");
                let mut error = Diagnostic::error(data_changed::RULE.id, message);
                let place = fields.first().and_then(|path| self.place_of(path)).or(self.source());
                error = match &blame {
                    Some(blame) => error.at(blame).related(place, "the mapping reads it here"),
                    None => error.at(place),
                };
                let what =
                    if blame.is_some() { "the migration or the mapping" } else { "the mapping" };
                Diagnostic {
                    consumers: affected(&fields),
                    path: fields.into_iter().next(),
                    witness: Some(Evidence::Row(witness).into()),
                    notes,
                    ..error.help(format!("correct {what}"))
                }
            }
            Outcome::NotRehearsed { why, help, at } => {
                let message =
                    format!("the events of `{name}` may change, and that was not rehearsed: {why}");
                let mut error = Diagnostic::error(not_rehearsed::RULE.id, message).help(help);
                let first = self.doubt.statements.first().filter(|_| at.is_none());
                error = error.at(at.as_ref().or(first).or(self.source()));
                error.notes.extend(
                    first.map(|_| "this statement can write what the mapping reads".into()),
                );
                error.notes.extend(Some(self.listed(Effect::Doubtful)).filter(|it| !it.is_empty()));
                let fields =
                    Vec::from_iter(self.doubt.fields.iter().filter(|_| !self.doubt.rows).cloned());
                Diagnostic { consumers: affected(&fields), ..error }
            }
        };
        self.waived(finding.contract(contract.reference()), digest)
    }

    fn place_of(&self, path: &str) -> Option<&Span> {
        let first = path.split('.').next()?;
        let selected = match &self.new.0.source {
            Some(eventpact_model::syntax::Source::Tables(source)) => &source.select[..],
            _ => &[],
        };
        let selected = selected.iter().find(|it| it.field.value == first).map(|it| &it.field.span);
        selected.or(self.new.0.contract.root().field(first)?.origin.0.as_ref())
    }

    /// The consumers of either side that use one of the fields, or all of them if there is none.
    fn affected(&self, fields: &[String], settings: &[&Settings]) -> Vec<Affected> {
        let mut affected = Vec::<Affected>::new();
        for Entry { contract, .. } in [self.new.0, self.old.0] {
            let subject = |path: &String| {
                let (holder, member, _) = *contract.follow(path)?.last()?;
                Some(Affects::Users((holder.into(), Some(member.into()))))
            };
            let mut subjects = Vec::from_iter(fields.iter().filter_map(subject));
            subjects.extend(fields.is_empty().then_some(Affects::Everyone));
            for who in subjects
                .iter()
                .flat_map(|it| consumers::affected(it, contract, &contract.consumers, settings))
            {
                if affected.iter().all(|known| known.name != who.name) {
                    affected.push(who);
                }
            }
        }
        affected
    }

    /// Whoever accepts a change of data also accepts not knowing of it, but not the other way round.
    fn waived(&self, mut finding: Diagnostic, digest: &str) -> Diagnostic {
        let names_it = |waiver: &&Waiver| {
            [finding.rule, data_changed::RULE.id].contains(&waiver.rule.as_str())
                && waiver.digest.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(digest))
        };
        let (spent, valid): (Vec<&Waiver>, Vec<_>) = (self.new.0.waivers.iter().filter(names_it))
            .partition(|waiver| waivers::is_among(waiver, &self.old.0.waivers));
        if let Some(waiver) = valid.first() {
            (finding.severity, finding.help) = (Severity::Notice, None);
            return finding.note(format!("waived: {}", waiver.reason));
        }
        let teams =
            indexmap::IndexSet::<_>::from_iter(finding.consumers.iter().map(|who| &who.team));
        let ask = if teams.is_empty() {
            String::new()
        } else {
            format!(", with the consent of {}", quoted(teams))
        };
        let way_out = match spent.is_empty() {
            true => format!(
                "accept it under `waive`{ask}: {{rule: {}, digest: \"{digest}\", reason: ...}}",
                finding.rule
            ),
            false => {
                "give its waiver a new `reason`, since that one was written for an earlier change"
                    .into()
            }
        };
        let help = finding.help.take().unwrap_or_default();
        finding.help(format!("{help}\nor {way_out}"))
    }
}

/// Waivers of data that name no change, and new ones that name another change than this. `digests` are by contract.
pub fn idle_waivers(
    model: &Model,
    base: Option<&Model>,
    digests: &[(String, String)],
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for entry in model.own() {
        let of_data = |it: &&Waiver| {
            rules::find(&it.rule).is_some_and(|rule| rule.category == Category::Data)
        };
        for waiver in entry.waivers.iter().filter(of_data) {
            let (id, reference) = (&waiver.rule.value, entry.contract.reference());
            let merged = base.and_then(|base| base.get(&reference)).map(|it| &it.waivers);
            let matches =
                |own: &String| digests.contains(&(reference.to_string(), own.to_ascii_lowercase()));
            let fault = match &waiver.digest {
                None => {
                    let message = format!(
                        "a waiver of `{id}` needs a `digest`, so that it never covers a later change"
                    );
                    Diagnostic::error(rules::waiver_invalid::RULE.id, message)
                        .help("add the one that the finding's help shows")
                }
                Some(own)
                    if merged.is_some_and(|it| !waivers::is_among(waiver, it)) && !matches(own) =>
                {
                    let message = format!("this waiver of `{id}` is for another change");
                    Diagnostic::warning(rules::waiver_unused::RULE.id, message)
                        .help("its `digest` changes with the mapping and the migration: take the one in the finding's help, or remove the waiver")
                }
                Some(_) => continue,
            };
            found.push(fault.at(&waiver.rule.span).contract(reference));
        }
    }
    found
}
