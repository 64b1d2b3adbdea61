//! Doc attributes in which a user's description stays text: no doctest, link, heading or HTML.

use eventpact_model::schema::{Contract, Definition, Field};
use eventpact_wire::scalar::{Scalar, Unit};
use proc_macro2::TokenStream;
use quote::quote;

/// Markdown that the emitter wrote.
pub fn own(markdown: &str) -> TokenStream {
    let lines = markdown.lines().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// The user's description, or else `fallback`, so that `missing_docs` has nothing to find.
pub fn described(description: Option<&str>, fallback: &str) -> TokenStream {
    own(&description_or(description, fallback))
}

fn description_or(description: Option<&str>, fallback: &str) -> String {
    let lines: Vec<String> = description.unwrap_or_default().lines().map(escaped).collect();
    let text = lines.join("\n");
    if text.trim().is_empty() { fallback } else { text.trim() }.to_owned()
}

pub fn version(contract: &Contract) -> TokenStream {
    let Contract { name, version, owner, topic, format, .. } = contract;
    let (owner, topic) = (code(owner), code(topic));
    own(&format!(
        "Version {version} of `{name}`: `{format}` on the topic {topic}, owned by {owner}."
    ))
}

pub fn definition(name: &str, definition: &Definition) -> TokenStream {
    described(definition.description.as_deref(), &format!("The type `{name}`."))
}

pub fn field(field: &Field) -> TokenStream {
    let unit = field.ty.innermost().scalar().and_then(Scalar::unit).map(|unit| match unit {
        Unit::Millis => "milliseconds",
        Unit::Micros => "microseconds",
        Unit::Nanos => "nanoseconds",
    });
    let mut notes = field.notes(code);
    notes.extend(unit.map(|unit| format!("Encoding floors it to {unit}.")));
    notes.extend(field.pii.then(|| "Personal data, which `Debug` hides.".into()));
    let fallback = format!("The field `{}`.", field.name);
    let text = description_or(field.description.as_deref(), &fallback);
    let doc = own(format!("{text}\n\n{}", notes.join(" ")).trim_end());
    let deprecation = field.deprecated.as_deref().map(deprecation);
    quote!(#doc #deprecation)
}

/// rustdoc reads the note as Markdown too.
pub fn deprecation(advice: &str) -> TokenStream {
    match escaped(advice).as_str() {
        "" => quote!(#[deprecated]),
        note => quote!(#[deprecated(note = #note)]),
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
