//! The languages that types are written in, and which of them a run writes.

use crate::output::Sink;
use crate::{Analysis, Purpose};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, quoted};
use eventpact_model::syntax::Text;

const RUST: &str = "rust";

/// Every language besides Rust.
#[cfg(feature = "languages")]
pub const OTHERS: &[eventpact_language::Language] = &[
    eventpact_python::LANGUAGE,
    eventpact_typescript::LANGUAGE,
    eventpact_java::LANGUAGE,
    eventpact_go::LANGUAGE,
];

pub fn language_names() -> Vec<&'static str> {
    let names = [RUST].into_iter();
    #[cfg(feature = "languages")]
    let names = names.chain(OTHERS.iter().map(|language| language.name));
    names.collect()
}

/// A build script writes Rust whatever the project lists, and knows of no other language.
fn listed<'a>(analysis: &'a Analysis) -> Option<&'a [Text]> {
    let listed = analysis.project.model.settings.languages.as_deref();
    listed.filter(|_| analysis.options.purpose != Purpose::Build)
}

pub(super) fn check(analysis: &Analysis) -> Vec<Diagnostic> {
    let known = language_names();
    let is_unknown = |name: &&Text| !known.iter().any(|it| it.eq_ignore_ascii_case(name));
    let error = |name: &Text| {
        Diagnostic::error("invalid-value", format!("there is no language `{}`", name.value))
            .at(&name.span)
            .help(format!("write any of {}, as a list", quoted(&known)))
    };
    listed(analysis).into_iter().flatten().filter(is_unknown).map(error).collect()
}

pub(super) fn files(analysis: &Analysis, diagnostics: &mut Diagnostics, out: &mut dyn Sink) {
    let output = &analysis.options.output;
    let wanted = match (output.languages, listed(analysis)) {
        (Some(names), _) => names.iter().map(String::as_str).collect(),
        (None, Some(names)) => names.iter().map(|name| name.as_str()).collect(),
        (None, None) => vec![RUST],
    };
    let is_wanted = |name: &str| wanted.iter().any(|it| it.eq_ignore_ascii_case(name));
    let entries = analysis.chosen();
    if is_wanted(RUST) {
        let options = eventpact_rust::Options {
            derives: output.derives.into(),
            outbox: analysis.project.model.settings.outbox().into(),
            layout: output.layout,
        };
        let mut parts = eventpact_rust::module(&entries, &options, diagnostics);
        out.parts(eventpact_rust::PATH.into(), &mut parts);
    }
    #[cfg(feature = "languages")]
    for language in OTHERS.iter().filter(|it| is_wanted(it.name)) {
        language.generate(&entries, &mut |name, text| out.file(name, text));
    }
}
