//! The gate's report. Every format shows the same findings.

mod github;
mod human;
mod json;
mod junit;
mod markdown;
mod place;
mod prose;
mod sarif;

use crate::invocation::{Outcome, print};
use eventpact_model::diagnostic::{Diagnostic, Severity};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    Human,
    /// For scripts
    Json,
    /// Annotations in GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for GitLab, Jenkins and others
    Junit,
    /// A pull-request comment
    Markdown,
}

pub struct Report {
    /// Sorted by position. A waived finding is a notice, with the waiver's reason among its notes.
    pub findings: Vec<Diagnostic>,
    /// What changed without a finding: a contract as `name@version`, and a sentence with names in backticks.
    pub safe_changes: Vec<(String, String)>,
    /// Every contract that was checked, as `name@version`.
    pub contracts: Vec<String>,
    /// What the project was compared with.
    pub base: Option<String>,
    /// Takes the place of the last line, which says what was checked.
    pub summary: Option<String>,
    /// The id, one-line summary and Markdown page of each rule that has a page.
    pub rules: Vec<(&'static str, &'static str, String)>,
}

impl Report {
    fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// For a reader that shows only so many.
    fn gravest_first(&self) -> Vec<&Diagnostic> {
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| finding.severity);
        findings
    }
}

pub fn show(report: &Report, format: Format) -> Outcome {
    print(match format {
        Format::Human => human::render(report),
        Format::Json => json::render(report),
        Format::Github => github::render(report),
        Format::Sarif => sarif::render(report),
        Format::Junit => junit::render(report)?,
        Format::Markdown => markdown::render(report),
    })
}
