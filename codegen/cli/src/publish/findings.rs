//! The findings about a registry: drift from the lock, and schemas that it refuses.

use super::subjects::{Schema, Subject};
use super::survey::Survey;
use eventpact_check as check;
use eventpact_check::TypeGraph;
use eventpact_model::diagnostic::{Diagnostic, Severity, SourceFile};
use eventpact_runtime::support::registry::{Reply, Version};
use eventpact_wire::avro::schema::Document;

const DRIFT: &str = "registry-drift";
const REFUSAL: &str = "registry-refusal";

fn finding(
    subject: &Subject,
    severity: Severity,
    rule: &'static str,
    message: String,
) -> Diagnostic {
    let contract = &subject.entry.contract;
    Diagnostic::new(severity, rule, message)
        .at(contract.origin("registry"))
        .contract(contract.reference())
}

pub fn refused(subject: &Subject, schema: &Schema, reason: &str) -> Diagnostic {
    let message = format!("`{}` refuses revision {}: {reason}", subject.name, schema.revision);
    let help = "make the contract compatible with what the subject holds, or give it a new `registry.subject`";
    finding(subject, Severity::Error, REFUSAL, message).help(help)
}

/// The answer 422 is about the request by itself, and no change to the subject would help.
pub fn unreadable(subject: &Subject, schema: &Schema, reply: &Reply) -> Diagnostic {
    let format = subject.entry.contract.format;
    refused(subject, schema, &reply.error().to_string()).help(format!(
        "this is not a compatibility error: check that the registry supports `format: {format}`, and try `--no-metadata`"
    ))
}

pub fn read_only(subject: &Subject, mode: &str) -> Diagnostic {
    let message = format!("`{}` accepts no new schema: its mode is {mode}", subject.name);
    finding(subject, Severity::Error, REFUSAL, message).help("set the subject's mode to READWRITE")
}

/// The gate has never seen a version that somebody else registered. What a registry lets through is only a warning,
/// since no waiver can name that version.
pub fn against_avro(subject: &Subject, schema: &Schema, old: &Version) -> Vec<Diagnostic> {
    let graph = |text: &str| {
        let json = serde_json::from_str(text).ok()?;
        Some(TypeGraph::of_avsc(&Document::parse(&json).ok()?, &SourceFile::new("", text)))
    };
    let Some((theirs, own)) = graph(&old.schema).zip(graph(&schema.text)) else {
        return Vec::new();
    };
    let judge = |as_a_registry| check::schemas(&theirs, &own, schema.level, true, as_a_registry);
    if let Some(first) = judge(true).first() {
        let reason = format!("against version {}, {}", old.version, first.diagnostic.message);
        return vec![refused(subject, schema, &reason)];
    }
    let warning = |found: check::Finding| {
        let message = format!(
            "against version {} of `{}`, {}",
            old.version, subject.name, found.diagnostic.message
        );
        finding(subject, Severity::Warning, DRIFT, message)
    };
    judge(false).into_iter().map(warning).collect()
}

pub fn drift(survey: &Survey) -> Vec<Diagnostic> {
    let (subject, name) = (&survey.subject, &survey.subject.name);
    let drift = |severity, message| finding(subject, severity, DRIFT, message);
    let mut found = Vec::new();
    for version in survey.ahead() {
        let message =
            format!("version {} of `{name}` matches no revision of this contract", version.version);
        let help = "update this checkout; if somebody else registered it, adopt its change or delete that version";
        found.push(drift(Severity::Error, message).help(help));
    }
    if survey.current().is_none() {
        let message = format!("the contract's schema is not in `{name}` yet");
        found.push(
            drift(Severity::Warning, message)
                .help("run `eventpact publish` before a producer uses it"),
        );
    } else if survey.level != Some(subject.level()) && found.is_empty() {
        let level = survey
            .level
            .map_or("no level of its own".into(), |level| format!("the level `{level}`"));
        let message =
            format!("`{name}` has {level}, and the contract asks for `{}`", subject.level());
        found.push(drift(Severity::Warning, message).help("`eventpact publish` sets it"));
    }
    found
}
