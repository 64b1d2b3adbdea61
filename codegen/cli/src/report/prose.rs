//! The plain sentences that the report formats share.

use super::Report;
use eventpact_model::diagnostic::terminal::visible;
use eventpact_model::diagnostic::{Diagnostic, Severity, Span};

pub fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Notice => "notice",
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `Checked 2 contracts against main: 1 error, 1 safe change.`
pub fn summary(report: &Report) -> String {
    if let Some(summary) = &report.summary {
        return summary.clone();
    }
    let levels = [Severity::Error, Severity::Warning, Severity::Notice];
    let counts = levels.map(|level| (report.count(level), severity(level)));
    let counts = counts.into_iter().chain([(report.safe_changes.len(), "safe change")]);
    let counts = counts.filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
    let clean = report.findings.is_empty().then(|| "no findings".to_owned());
    format!(
        "Checked {}{}: {}.",
        counted(report.contracts.len(), "contract"),
        report.base.as_ref().map(|base| format!(" against {}", one_line(base))).unwrap_or_default(),
        clean.into_iter().chain(counts).collect::<Vec<_>>().join(", ")
    )
}

/// `file:line:column`, from the folder that the command ran in.
pub fn position(at: &Span) -> String {
    let (line, column) = at.line_and_column();
    format!("{}:{line}:{column}", at.path())
}

/// The whole finding but for its own position, with `position` spelling the others.
pub fn described(finding: &Diagnostic, position: impl Fn(&Span) -> String) -> String {
    let mut lines = vec![finding.message.clone()];
    lines.extend(finding.related.iter().map(|(at, label)| format!("{}: {label}", position(at))));
    lines.extend(finding.witness.iter().map(|witness| format!("witness: {witness}")));
    lines.extend(finding.consumers.iter().map(|who| format!("affects: {who}")));
    lines.extend(finding.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(finding.help.iter().map(|help| format!("help: {help}")));
    visible(&lines.join("\n"))
}

pub fn one_line(text: &str) -> String {
    visible(text).replace(['\n', '\t'], " ")
}
