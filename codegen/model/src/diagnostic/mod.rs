//! Findings and where they point. Every stage takes a [`Diagnostics`] and adds to it, so one run reports everything.

mod credentials;
mod evidence;
mod position;
pub mod terminal;

pub use credentials::masked;
pub use evidence::{Affected, Altered, Evidence, RowWitness, TableRow, Witness};
pub use position::{Origin, SourceFile, Span, Spanned};

/// Only an error fails a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Notice,
}

/// One problem, with its position and its remedy.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// A stable id: users filter and waive by it.
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    pub at: Option<Span>,
    /// Other places that explain it, each with a label.
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    /// `name@version`.
    pub contract: Option<String>,
    /// A field path such as `lines.quantity`.
    pub path: Option<String>,
    pub consumers: Vec<Affected>,
    pub witness: Option<Box<Evidence>>,
}

impl Diagnostic {
    pub fn new(severity: Severity, rule: &'static str, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity,
            message: masked(message),
            help: None,
            at: None,
            related: Vec::new(),
            notes: Vec::new(),
            contract: None,
            path: None,
            consumers: Vec::new(),
            witness: None,
        }
    }

    pub fn error(rule: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, rule, message)
    }

    pub fn warning(rule: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, rule, message)
    }

    /// Takes a [`Span`] or an [`Origin`].
    pub fn at<'a>(mut self, span: impl Into<Option<&'a Span>>) -> Self {
        self.at = span.into().cloned();
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn related<'a>(
        mut self,
        span: impl Into<Option<&'a Span>>,
        label: impl Into<String>,
    ) -> Self {
        self.related.extend(span.into().map(|span| (span.clone(), label.into())));
        self
    }

    pub fn contract(mut self, reference: impl ToString) -> Self {
        self.contract = Some(reference.to_string());
        self
    }

    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Helps with a name that is not among `known`: the nearest one, or else the choice.
    pub fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        const LISTED: usize = 20;
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        if let Some(nearest) = nearest(name, &known) {
            self.help(format!("did you mean `{nearest}`?"))
        } else if known.is_empty() {
            self
        } else {
            let more = if known.len() > LISTED { ", ..." } else { "" };
            self.help(format!("expected one of {}{more}", quoted(known.iter().take(LISTED))))
        }
    }
}

/// The name that `name` most likely misspells.
pub fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let fold = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    let name = fold(name);
    let allowed = (name.len() / 3).clamp(1, 8);
    known
        .iter()
        .map(|known| (fold(known), *known))
        .filter(|(folded, _)| folded.len().abs_diff(name.len()) <= allowed)
        .map(|(folded, known)| (strsim::osa_distance(&name, &folded), known))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, known)| known)
}

/// `` `a`, `b` ``, for messages.
pub fn quoted<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// Everything that a run has found so far.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    found: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.found.push(diagnostic);
    }

    /// A stage compares this before and after a step to learn whether the step failed.
    pub fn errors(&self) -> usize {
        self.errors
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.found.iter()
    }

    /// Runs `step`, and names `contract` in what it finds.
    pub fn about<T>(&mut self, contract: impl ToString, step: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.found.len();
        let result = step(self);
        for diagnostic in &mut self.found[before..] {
            diagnostic.contract.get_or_insert_with(|| contract.to_string());
        }
        result
    }

    /// By position. A fault in a shared type or table is found once per contract that uses it, and kept once.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        fn key(d: &Diagnostic) -> impl Ord + '_ {
            (d.at.as_ref().map(|at| (at.path(), at.range().start)), d.rule, &d.message)
        }
        self.found.sort_by(|a, b| key(a).cmp(&key(b)));
        self.found.dedup_by(|a, b| key(a) == key(b));
        self.found
    }
}

/// In the order in which they were found.
impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.found.into_iter()
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, found: I) {
        found.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}
