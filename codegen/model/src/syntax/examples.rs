//! A file of tests for `eventpact test`, as written.

use super::Text;
use super::keys::{TEST, TESTS};
use super::yaml::{Node, Value};
use crate::diagnostic::{Diagnostics, Span};

#[derive(Clone, Debug)]
pub struct Examples {
    /// The `tests` key.
    pub span: Span,
    /// Without one, the file's name says which.
    pub contract: Option<Text>,
    pub examples: Vec<Example>,
}

/// Its columns and their values.
pub type ExampleRow = Vec<(Text, Node)>;

#[derive(Clone, Debug)]
pub struct Example {
    pub name: Text,
    /// By table.
    pub rows: Vec<(Text, Vec<ExampleRow>)>,
    pub statements: Vec<Text>,
    /// With its key.
    pub events: Option<(Text, Vec<Node>)>,
    /// Of all its keys.
    pub keys: Vec<Span>,
}

pub(super) fn examples(root: &Node, diagnostics: &mut Diagnostics) -> Option<Examples> {
    let keys = root.section(&TESTS, diagnostics)?;
    let span = keys.entry("tests")?.0.span.clone();
    let contract = keys.text("contract", diagnostics);
    let examples = keys
        .named("tests", diagnostics)
        .into_iter()
        .filter_map(|(name, node)| example(name, node, diagnostics));
    Some(Examples { span, contract, examples: examples.collect() })
}

fn example(name: &Text, node: &Node, diagnostics: &mut Diagnostics) -> Option<Example> {
    let keys = node.section(&TEST, diagnostics)?;
    let mut rows = Vec::new();
    for (table, listed) in keys.named("rows", diagnostics) {
        let listed = listed.items().iter().filter(|row| !row.is_null());
        rows.push((
            table.clone(),
            listed.map(|row| row.entries(diagnostics).into_iter().cloned().collect()).collect(),
        ));
    }
    let statements = keys.get("statements").map_or(&[][..], Node::items);
    let events = keys.entries.iter().find(|(key, _)| key.value == "events");
    Some(Example {
        name: name.clone(),
        rows,
        statements: statements.iter().filter_map(|it| it.sql(diagnostics)).collect(),
        events: events.map(|(key, node)| {
            (key.clone(), node.items().iter().filter(|it| !it.is_null()).cloned().collect())
        }),
        keys: keys.entries.iter().map(|(key, _)| key.span.clone()).collect(),
    })
}

impl Node {
    /// As YAML's JSON schema reads it: only a plain scalar can be a number, a flag or null.
    pub fn json(&self) -> serde_json::Value {
        match &self.value {
            _ if self.is_null() => serde_json::Value::Null,
            Value::Scalar { text, plain } => {
                let typed = serde_json::from_str(text)
                    .ok()
                    .filter(|it: &serde_json::Value| *plain && (it.is_number() || it.is_boolean()));
                typed.unwrap_or_else(|| text.as_str().into())
            }
            Value::List(items) => items.iter().map(Self::json).collect(),
            Value::Map(entries) => {
                entries.iter().map(|(key, node)| (key.value.clone(), node.json())).collect()
            }
        }
    }
}
