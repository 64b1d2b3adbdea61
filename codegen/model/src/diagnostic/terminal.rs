//! Diagnostics for a terminal, in the style of rustc.

use super::{Diagnostic, Severity, Span, masked};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

pub fn render(diagnostics: &[Diagnostic], colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    diagnostics.iter().map(|found| renderer.render(&[group(found)]) + "\n\n").collect()
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Notice => Level::NOTE.with_name("notice"),
    };
    let primary = diagnostic.at.iter().map(|at| snippet(at, AnnotationKind::Primary, None));
    let related = diagnostic
        .related
        .iter()
        .map(|(at, label)| snippet(at, AnnotationKind::Context, Some(label)));
    Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.rule))
        .elements(primary.chain(related))
        .elements(
            diagnostic.witness.iter().map(|witness| {
                Level::NOTE.with_name("witness").message(visible(&witness.to_string()))
            }),
        )
        .elements(
            diagnostic
                .consumers
                .iter()
                .map(|who| Level::NOTE.with_name("affects").message(visible(&who.to_string()))),
        )
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(visible(note))))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(visible(help))))
}

/// Only the span's first line: a dump can hold gigabytes, and a statement hundreds of lines.
fn snippet<'a>(
    at: &'a Span,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let (text, range) = (&at.file().text, at.range());
    let start = text[..range.start].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    let within = |offset: usize| (offset - start).min(line.len());
    Snippet::source(masked(line))
        .path(at.path())
        .line_start(at.line_and_column().0)
        .annotation(kind.span(within(range.start)..within(range.end)).label(label.map(visible)))
}

/// Spells out what XML cannot hold and a terminal would obey.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{fffe}' | '\u{ffff}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
