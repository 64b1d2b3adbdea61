//! Docs in which a user's description stays text: no doctest, link, heading or HTML.

use super::code::{Code, verbatim};
use eventpact_model::schema::{Contract, Definition, Field};
use eventpact_wire::scalar::{Scalar, Unit};

/// The user's description, or else `fallback`, so that `missing_docs` has nothing to find.
pub fn described(description: Option<&str>, fallback: String) -> String {
    let Some(description) = description else { return fallback };
    let text = Vec::from_iter(description.lines().map(escaped)).join("\n");
    if text.trim().is_empty() { fallback } else { text.trim().to_owned() }
}

pub fn version(contract: &Contract) -> String {
    let Contract { name, version, owner, topic, format, .. } = contract;
    let (owner, topic) = (code(owner), code(topic));
    format!("Version {version} of `{name}`: `{format}` on the topic {topic}, owned by {owner}.")
}

pub fn definition(name: &str, definition: &Definition) -> String {
    described(definition.description.as_deref(), format!("The type `{name}`."))
}

pub fn field(field: &Field) -> String {
    let unit = field.ty.innermost().scalar().and_then(Scalar::unit).map(|unit| match unit {
        Unit::Millis => "milliseconds",
        Unit::Micros => "microseconds",
        Unit::Nanos => "nanoseconds",
    });
    let mut notes = field.notes(code);
    notes.extend(unit.map(|unit| format!("Encoding floors it to {unit}.")));
    notes.extend(field.pii.then(|| "Personal data, which `Debug` hides.".into()));
    let text = described(field.description.as_deref(), format!("The field `{}`.", field.name));
    if notes.is_empty() { text } else { format!("{text}\n\n{}", notes.join(" ")) }
}

/// rustdoc reads the note as Markdown too.
pub fn deprecation(advice: &str) -> Code {
    match escaped(advice).as_str() {
        "" => verbatim!("#[deprecated]"),
        note => verbatim!("#[deprecated(note = {})]", note),
    }
}

/// One line. Indentation would open a code block, and rustc refuses a lone CR or a change of text direction.
fn flattened(text: &str) -> String {
    let blank = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    text.split(blank).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn code(text: &str) -> String {
    if text.contains('`') { escaped(text) } else { format!("`{}`", flattened(text)) }
}

/// Keeps `code spans` and lists, which mean what the writer meant, and escapes the rest of Markdown.
fn escaped(line: &str) -> String {
    let line = flattened(line);
    let has_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let is_rule = line.chars().all(|c| "-= ".contains(c));
    let (mut out, mut in_span) = (String::new(), false);
    for (index, c) in line.char_indices() {
        let in_word = || {
            line[..index].ends_with(char::is_alphanumeric)
                && line[index + 1..].starts_with(char::is_alphanumeric)
        };
        match c {
            '`' if has_spans => in_span = !in_span,
            _ if in_span => {}
            '_' if in_word() => {}
            '-' | '=' if is_rule => out.push('\\'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '#' | '~' | '|' | '&' => {
                out.push('\\')
            }
            _ => {}
        }
        out.push(c);
    }
    out
}
