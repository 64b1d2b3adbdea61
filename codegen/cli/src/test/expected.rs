//! Compares the events that a test expects with those that were sent. A field that it leaves out is not compared.

use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::schema::{Contract, Type};
use eventpact_model::syntax::Example;
use eventpact_model::syntax::yaml::{self, Node};
use eventpact_rehearsal::examples::{Sent, hide_personal};
use serde_json::{Value, json};

/// An event as a test spells it.
pub fn spelled(sent: &Sent) -> Value {
    match sent {
        Sent::State(state) => state.clone(),
        Sent::Tombstone(key) => json!({"tombstone": key}),
        Sent::Violation(key, _) => json!({"violation": key}),
    }
}

/// `actual`, with what `expected` says in its place where they differ. YAML's `1.5` is the decimal `"1.50"`.
fn overlaid(contract: &Contract, ty: Option<&Type>, expected: &Node, actual: &Value) -> Value {
    let ty = ty.map(Type::required);
    let inner = |name: &str| match ty? {
        Type::List(item) | Type::Map(item) => Some(&**item),
        Type::Named(own) => {
            let definition = &contract.types[own];
            let place = definition.members().iter().position(|(member, _)| *member == name);
            place
                .and_then(|place| definition.member_types().get(place).copied())
                .or(ty.filter(|_| ["tombstone", "violation"].contains(&name)))
        }
        _ => None,
    };
    match (&expected.value, actual) {
        (yaml::Value::Map(entries), Value::Object(members)) => {
            let mut all =
                if matches!(ty, Some(Type::Map(_))) { Default::default() } else { members.clone() };
            for (name, node) in entries.iter() {
                let own = members
                    .get(&name.value)
                    .map_or_else(|| node.json(), |it| overlaid(contract, inner(name), node, it));
                all.insert(name.value.clone(), own);
            }
            all.into()
        }
        (yaml::Value::List(items), Value::Array(given)) if items.len() == given.len() => items
            .iter()
            .zip(given)
            .map(|(node, it)| overlaid(contract, inner(""), node, it))
            .collect(),
        (yaml::Value::Scalar { text, .. }, _)
            if !expected.is_null() && is_same(ty, text, actual) =>
        {
            actual.clone()
        }
        _ => expected.json(),
    }
}

fn is_same(ty: Option<&Type>, text: &str, actual: &Value) -> bool {
    let trimmed = |digits: &str| {
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            digits.into()
        }
    };
    let instant = |text: &str| chrono::DateTime::parse_from_rfc3339(text).ok();
    match (ty, actual) {
        (Some(Type::Decimal { .. }), Value::String(own)) => trimmed(own) == trimmed(text),
        (Some(Type::Timestamp | Type::TimestampMillis), Value::String(own)) => {
            instant(text).is_some_and(|it| instant(own) == Some(it))
        }
        (Some(Type::Uuid), Value::String(own)) => own.eq_ignore_ascii_case(text),
        (Some(Type::Float32 | Type::Float64), Value::Number(own)) => {
            text.parse().ok() == own.as_f64()
        }
        (_, Value::String(own)) => own == text,
        (_, Value::Bool(_) | Value::Number(_)) => actual.to_string().eq_ignore_ascii_case(text),
        _ => false,
    }
}

/// Each event that was sent with what is expected in its place, and then those that are only expected.
pub fn pairs<'a>(
    contract: &Contract,
    expected: &'a [Node],
    sent: &'a [Sent],
) -> Vec<(Option<&'a Node>, Option<&'a Sent>)> {
    let root = Type::Named(contract.record.clone());
    let mut free = Vec::from_iter(expected);
    let mut pairs = Vec::from_iter(sent.iter().map(|sent| (None, Some(sent))));
    let key = |event: &Value| {
        Vec::from_iter(contract.key_fields().iter().map(|field| event[&field.name].clone()))
    };
    for is_exact in [true, false] {
        for (node, sent) in pairs.iter_mut().filter(|(node, _)| node.is_none()) {
            let actual = sent.map(spelled).unwrap_or_default();
            let suits = |node: &&Node| {
                let overlaid = overlaid(contract, Some(&root), node, &actual);
                if is_exact {
                    overlaid == actual
                } else {
                    matches!(sent, Some(Sent::State(_)))
                        && key(&overlaid) == key(&actual)
                        && overlaid.as_object().map(|it| it.len())
                            <= actual.as_object().map(|it| it.len())
                }
            };
            *node = free.iter().position(suits).map(|place| free.remove(place));
        }
    }
    pairs.into_iter().chain(free.into_iter().map(|node| (Some(node), None))).collect()
}

/// `None` if the test passes.
pub fn failure(contract: &Contract, example: &Example, sent: &[Sent]) -> Option<Diagnostic> {
    let root = Type::Named(contract.record.clone());
    let hidden = |mut event: Value| {
        let is_wrapped = event.as_object().is_some_and(|it| {
            it.len() == 1 && it.keys().all(|name| contract.root().field(name).is_none())
        });
        let inner = if is_wrapped {
            event.as_object_mut().and_then(|it| it.values_mut().next())
        } else {
            Some(&mut event)
        };
        inner.into_iter().for_each(|it| hide_personal(contract, &root, it));
        event
    };
    let mut lines = Vec::new();
    for pair in pairs(contract, example.events.as_ref().map_or(&[], |(_, events)| events), sent) {
        match pair {
            (Some(node), Some(sent)) => {
                let actual = spelled(sent);
                let expected = overlaid(contract, Some(&root), node, &actual);
                let shown = [expected.clone(), actual.clone()].map(hidden);
                for (name, value) in
                    expected.as_object().into_iter().flatten().filter(|_| expected != actual)
                {
                    if actual[name] != *value {
                        lines.extend([
                            format!("- {name}: {}", shown[0][name]),
                            format!("+ {name}: {}", shown[1][name]),
                        ]);
                    } else if contract.key_fields().iter().any(|field| field.name == *name) {
                        lines.push(format!("  {name}: {}", shown[1][name]));
                    }
                }
            }
            (Some(node), None) => lines.push(format!("- {}", hidden(node.json()))),
            (None, sent) => {
                let reason = if let Some(Sent::Violation(_, reason)) = sent {
                    format!("  # {reason}")
                } else {
                    String::new()
                };
                let reason = if contract.has_personal_data() {
                    reason.split(['"', '\'']).next().unwrap_or_default()
                } else {
                    &reason
                };
                lines.extend(sent.map(|sent| format!("+ {}{reason}", hidden(spelled(sent)))));
            }
        }
    }
    let name = &example.name.value;
    let (message, help) = match &example.events {
        Some(_) if lines.is_empty() => return None,
        Some(_) => (
            format!("the test `{name}` gives other events"),
            "correct the mapping, or accept the events with `eventpact test --update`",
        ),
        None => (
            format!("the test `{name}` has no `events`"),
            "`eventpact test --update` writes those that the mapping gives",
        ),
    };
    let diff = ["- expected, + sent".to_owned()].into_iter().chain(lines);
    Some(
        Diagnostic::error("test-failed", message)
            .at(&example.name.span)
            .note(Vec::from_iter(diff).join("\n"))
            .help(help),
    )
}
