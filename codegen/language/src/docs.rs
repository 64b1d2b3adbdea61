//! Documentation as plain lines, with no control character and no other line end. A language escapes what would end
//! its comment or be read as markup.

use crate::Module;
use eventpact_model::schema::{Contract, Definition, Field, Status};
use serde_json::Value;

pub fn module(module: &Module) -> Vec<String> {
    let Contract { name, version, owner, topic, format, .. } = module.contract;
    let mut text =
        format!("Version {version} of {name}: {format} on the topic {topic}, owned by {owner}.");
    if module.is_narrowed() {
        text += "\n\nIt has only the fields that `consumes` lists in eventpact.yaml.";
    }
    lines(&text)
}

/// Why a whole version should no longer be used, if so.
pub fn deprecation(module: &Module) -> Option<String> {
    match (module.contract.status, &module.contract.sunset) {
        (Status::Deprecated, Some(sunset)) => Some(line(&format!("Its sunset is {sunset}."))),
        _ => None,
    }
}

pub fn definition(name: &str, definition: &Definition) -> Vec<String> {
    described(definition.description.as_deref(), &format!("The type {name}."))
}

/// Without its deprecation, which each language marks in its own way.
pub fn field(field: &Field) -> Vec<String> {
    let mut text = described(field.description.as_deref(), &format!("The field {}.", field.name));
    let mut notes = field.notes(str::to_owned);
    notes.extend(field.pii.then(|| "Personal data.".into()));
    if !notes.is_empty() {
        text.extend([String::new(), line(&notes.join(" "))]);
    }
    text
}

/// The user's description, or else `fallback`.
pub fn described(description: Option<&str>, fallback: &str) -> Vec<String> {
    description.map(lines).filter(|it| !it.is_empty()).unwrap_or_else(|| lines(fallback))
}

fn lines(text: &str) -> Vec<String> {
    let text = Vec::from_iter(text.lines().map(line)).join("\n");
    text.trim().lines().map(str::to_owned).collect()
}

/// Any text on one line. Compilers refuse a byte order mark or a change of text direction, or warn of it.
pub fn line(text: &str) -> String {
    let blank = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
    };
    Vec::from_iter(text.split(blank).filter(|word| !word.is_empty())).join(" ")
}

/// The types have the descriptions already, and they would be most of each revision's text.
pub fn remove_from_avro(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(remove_from_avro),
        Value::Object(members) => {
            members.shift_remove("doc");
            let below = members.iter_mut().filter(|(key, _)| *key != "default");
            below.for_each(|(_, member)| remove_from_avro(member));
        }
        _ => {}
    }
}

#[test]
fn a_default_keeps_a_field_that_is_named_doc() {
    let field = serde_json::json!({"name": "doc", "default": {"doc": 1}});
    let mut schema = serde_json::json!({"doc": "A.", "fields": [field]});
    schema["fields"][0]["doc"] = "B.".into();
    remove_from_avro(&mut schema);
    assert_eq!(schema, serde_json::json!({"fields": [field]}));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_feed_starts_a_line() {
        let text = described(Some("\n a\rb\u{2028}c\0\n\n\td \u{202E}\n"), "");
        assert_eq!(text, ["a b c", "", "d"]);
        assert_eq!(described(Some("\u{FEFF}"), "None."), ["None."]);
    }
}
