//! Writes a test's `events` into its file, and leaves every other line as it is.

use super::expected::{pairs, spelled};
use anyhow::{Context, Result};
use eventpact_model::diagnostic::{Diagnostic, Span};
use eventpact_model::schema::Contract;
use eventpact_model::syntax::Example;
use eventpact_rehearsal::examples::Sent;
use serde_json::Value;
use std::io::Write;
use std::path::Path;

/// Whole lines, and what replaces them.
pub struct Edit(Span, String);

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The lines of a key and its value, without the comments and blank lines that follow them.
fn lines_of(key: &Span) -> Option<(Span, usize)> {
    let (text, at) = (&key.file().text, key.range().start);
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let depth = Some(at - start).filter(|depth| *depth == indent(&text[start..]))?;
    let (mut end, mut next) = (start, start);
    for line in text[start..].split_inclusive('\n') {
        let is_blank = line.trim().is_empty() || line.trim_start().starts_with('#');
        let is_inside = next == start
            || indent(line) > depth
            || indent(line) == depth && line.trim_start().starts_with(['-', ']']);
        if !is_blank && !is_inside {
            break;
        }
        next += line.len();
        end = if is_blank { end } else { next };
    }
    Some((key.file().span(start..end), depth))
}

/// JSON is YAML, and quotes keep text from being read as anything else.
fn flow(value: &Value) -> String {
    let escaped = |text: &str| {
        let is_odd = |c: char| {
            c.is_control()
                || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
        };
        let quoted = Value::from(text).to_string();
        quoted
            .chars()
            .map(|c| if is_odd(c) { format!("\\u{:04x}", c as u32) } else { c.into() })
            .collect::<String>()
    };
    match value {
        Value::String(text) => escaped(text),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(flow)).join(", ")),
        Value::Object(members) => {
            let key = |name: &String| {
                if eventpact_model::syntax::is_identifier(name) {
                    name.clone()
                } else {
                    escaped(name)
                }
            };
            format!(
                "{{{}}}",
                Vec::from_iter(members.iter().map(|(name, it)| format!(
                    "{}: {}",
                    key(name),
                    flow(it)
                )))
                .join(", ")
            )
        }
        other => other.to_string(),
    }
}

pub fn edit(
    contract: &Contract,
    example: &Example,
    sent: &[Sent],
) -> Result<Edit, Box<Diagnostic>> {
    let key = example.events.as_ref().map(|(key, _)| &key.span).or(example.keys.last());
    let is_own = |(lines, _): &(Span, usize)| lines.range().start > example.name.span.range().start;
    let (lines, depth) = key.and_then(lines_of).filter(is_own).ok_or_else(|| {
        let error =
            Diagnostic::error("invalid-test", "the events cannot be written into this test")
                .at(&example.name.span);
        error.help("put each of its keys on a line of its own, and share none through an anchor")
    })?;
    let expected = example.events.as_ref().map_or(&[][..], |(_, events)| events);
    let mut written = vec![format!("events:{}", if sent.is_empty() { " []" } else { "" })];
    for (node, sent) in pairs(contract, expected, sent) {
        let Some(Value::Object(event)) = sent.map(spelled) else { continue };
        // A field that the test left out, such as one from the clock, stays out.
        let is_state = matches!(sent, Some(Sent::State(_)));
        let names = contract
            .fields()
            .iter()
            .map(|field| &field.name)
            .filter(|_| is_state)
            .chain(event.keys().filter(|_| !is_state));
        for (place, name) in
            names.filter(|name| node.is_none_or(|node| node.get(name).is_some())).enumerate()
        {
            written.push(format!(
                "  {} {name}: {}",
                if place == 0 { '-' } else { ' ' },
                flow(&event[name])
            ));
        }
    }
    let newline = if lines.file().text.contains("\r\n") { "\r\n" } else { "\n" };
    let text: String = written.iter().map(|line| format!("{:depth$}{line}{newline}", "")).collect();
    Ok(match example.events {
        Some(_) => Edit(lines, text),
        None => {
            let (end, before) =
                (lines.range().end, if lines.text().ends_with('\n') { "" } else { newline });
            Edit(lines.file().span(end..end), format!("{before}{text}"))
        }
    })
}

pub fn write(mut edits: Vec<Edit>) -> Result<()> {
    edits.sort_by_key(|Edit(at, _)| (at.path().to_owned(), std::cmp::Reverse(at.range().start)));
    for edits in edits.chunk_by(|a, b| a.0.path() == b.0.path()) {
        let file = edits[0].0.file();
        let mut text = file.text.clone();
        edits.iter().for_each(|Edit(at, lines)| text.replace_range(at.range(), lines));
        let replace = || -> Result<()> {
            let path = Path::new(&file.path).canonicalize()?;
            let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            new.write_all(text.as_bytes())?;
            new.as_file().set_permissions(path.metadata()?.permissions())?;
            Ok(new.persist(path).map(drop)?)
        };
        replace().with_context(|| format!("cannot write {}", file.path))?;
    }
    Ok(())
}
