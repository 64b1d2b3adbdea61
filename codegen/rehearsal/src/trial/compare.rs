//! Compares two sets of events in the fields that both revisions have.

use super::counted;
use crate::events::Events;
use crate::rows::Number;
use base64::Engine;
use eventpact_model::diagnostic::Altered;
use eventpact_model::schema::{Contract, Shape, Type};
use eventpact_project::Question;
use indexmap::IndexSet;
use serde_json::Value;
use std::collections::BTreeSet;

/// What a trial is about.
pub enum Focus {
    All,
    Only { fields: BTreeSet<String>, rows: bool },
}

impl Focus {
    pub fn has(&self, path: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only { fields, .. } => {
                fields.iter().any(|own| own == path || own.starts_with(&format!("{path}.")))
            }
        }
    }
}

pub struct Changed {
    pub key: String,
    /// Each with its field's path. Empty if the event comes or goes.
    pub differences: Vec<(String, Altered)>,
}

#[derive(Default)]
pub struct Comparison {
    /// The keys that had an event before.
    pub compared: usize,
    changed: Vec<(usize, Changed)>,
    vanished: usize,
    appeared: usize,
}

impl Comparison {
    pub fn new(question: &Question, before: &Events, after: &Events, focus: &Focus) -> Self {
        let contracts = [&question.old.entry.contract, &question.new.entry.contract];
        let sees_rows = !matches!(focus, Focus::Only { rows: false, .. });
        let mut this = Self::default();
        for key in before.keys().chain(after.keys().filter(|key| !before.contains_key(*key))) {
            let [was, now] =
                [before, after].map(|events| events.get(key).map(|event| event.value.as_ref()));
            this.compared += usize::from(matches!(was, Some(Ok(_))));
            let differences = match (was, now) {
                // No consumer has seen a row that the contract refuses.
                (Some(Err(_)), _) | (None, None | Some(Err(_))) => continue,
                (Some(Ok(was)), Some(Ok(now))) => {
                    let mut found = differences(contracts, was, now);
                    found.retain(|(path, _)| focus.has(path));
                    if found.is_empty() {
                        continue;
                    }
                    found
                }
                _ if !sees_rows => continue,
                (was, _) => {
                    *(if was.is_some() { &mut this.vanished } else { &mut this.appeared }) += 1;
                    Vec::new()
                }
            };
            let size = [was, now]
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.to_string().len())
                .max()
                .unwrap_or(0);
            this.changed.push((size, Changed { key: key.clone(), differences }));
        }
        this
    }

    /// A made-up row is preferred, since the user's own may be personal data.
    pub fn smallest(&self, is_made_up: impl Fn(&str) -> bool) -> Option<&Changed> {
        let mut changed = Vec::from_iter(&self.changed);
        changed.sort_by_key(|(size, _)| *size);
        changed.iter().find(|(_, it)| is_made_up(&it.key)).or(changed.first()).map(|(_, it)| it)
    }

    pub fn summary(&self) -> String {
        let altered = self.changed.len() - self.vanished - self.appeared;
        let counts = [(altered, "change"), (self.vanished, "vanish")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        let mut parts = Vec::from_iter(counts.map(|(count, verb)| {
            let ending = if count > 1 {
                ""
            } else if verb == "vanish" {
                "es"
            } else {
                "s"
            };
            format!("{count} of {} {verb}{ending}", counted(self.compared, "event"))
        }));
        parts.extend(
            (self.appeared > 0).then(|| {
                format!("{} that had no event would get one", counted(self.appeared, "key"))
            }),
        );
        parts.join(", and ")
    }

    /// Empty if whole events come or go.
    pub fn fields(&self) -> Vec<String> {
        let paths =
            self.changed.iter().flat_map(|(_, it)| &it.differences).map(|(path, _)| path.clone());
        Vec::from_iter(IndexSet::<_>::from_iter(
            paths.filter(|_| self.vanished + self.appeared == 0),
        ))
    }
}

/// Each with its field's path in the new contract.
pub fn differences(contracts: [&Contract; 2], was: &Value, now: &Value) -> Vec<(String, Altered)> {
    let types = contracts.map(|contract| Type::Named(contract.record.clone()));
    let mut walk = Walk { contracts, found: Vec::new() };
    walk.values([&types[0], &types[1]], [was, now], "", "");
    walk.found
}

struct Walk<'a> {
    contracts: [&'a Contract; 2],
    found: Vec<(String, Altered)>,
}

impl Walk<'_> {
    fn values(&mut self, types: [&Type; 2], values: [&Value; 2], path: &str, pointer: &str) {
        let (types, [was, now]) = (types.map(Type::required), values);
        let same = match (types, was, now) {
            _ if was == now && types[0] == types[1] && types[0].named().is_none() => true,
            ([Type::List(a), Type::List(b)], Value::Array(was), Value::Array(now))
                if was.len() == now.len() =>
            {
                let pairs = was.iter().zip(now).enumerate();
                pairs.for_each(|(index, (was, now))| {
                    self.values([a, b], [was, now], path, &format!("{pointer}/{index}"))
                });
                true
            }
            ([Type::Map(a), Type::Map(b)], Value::Object(was), Value::Object(now))
                if was.len() == now.len() && was.keys().all(|key| now.contains_key(key)) =>
            {
                was.iter().for_each(|(key, was)| {
                    self.values([a, b], [was, &now[key]], path, &format!("{pointer}/{key}"))
                });
                true
            }
            ([Type::Named(a), Type::Named(b)], Value::Object(_), Value::Object(_)) => {
                self.members([a, b], values, path, pointer)
            }
            _ => was == now || is_same_scalar(types, was, now),
        };
        if !same {
            let altered = Altered {
                pointer: pointer.into(),
                written: Some(was.clone()),
                read: now.clone(),
                expected: None,
            };
            self.found.push((path.into(), altered));
        }
    }

    /// Returns false for unions with different branches.
    fn members(
        &mut self,
        names: [&String; 2],
        [was, now]: [&Value; 2],
        path: &str,
        pointer: &str,
    ) -> bool {
        let below = |name: &str| {
            (
                if path.is_empty() { name.into() } else { format!("{path}.{name}") },
                format!("{pointer}/{name}"),
            )
        };
        let [old, new] = [0, 1].map(|side| &self.contracts[side].types[names[side]]);
        if let (Shape::Union { branches: old }, Shape::Union { branches: new }) =
            (&old.shape, &new.shape)
        {
            let chosen = old
                .iter()
                .find(|it| was.get(&it.name).is_some())
                .zip(new.iter().find(|it| now.get(&it.name).is_some()));
            let Some((a, b)) = chosen.filter(|(a, b)| a.name == b.name) else { return false };
            let (path, pointer) = below(&b.name);
            self.values([&a.ty, &b.ty], [&was[&a.name], &now[&b.name]], &path, &pointer);
        }
        for field in new.fields() {
            let aliases = field.aliases.iter().filter(|alias| new.field(alias).is_none());
            if let Some(earlier) =
                [&field.name].into_iter().chain(aliases).find_map(|name| old.field(name))
            {
                let (path, pointer) = below(&field.name);
                self.values(
                    [&earlier.ty, &field.ty],
                    [&was[&earlier.name], &now[&field.name]],
                    &path,
                    &pointer,
                );
            }
        }
        true
    }
}

/// Whether a field whose type has changed still has its value.
fn is_same_scalar(types: [&Type; 2], was: &Value, now: &Value) -> bool {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let [a, b] = [was, now].map(text);
    let is_number = |ty: &Type| {
        matches!(
            ty,
            Type::Int32 | Type::Int64 | Type::Decimal { .. } | Type::Float32 | Type::Float64
        )
    };
    let encoded = |text: &str| base64::engine::general_purpose::STANDARD.encode(text);
    match types {
        _ if was.is_null() || now.is_null() => false,
        [Type::Float32, _] | [_, Type::Float32] => {
            a.parse::<f32>().is_ok_and(|a| b.parse() == Ok(a))
        }
        [Type::Float64, _] | [_, Type::Float64] => {
            a.parse::<f64>().is_ok_and(|a| b.parse() == Ok(a))
        }
        [from, to] if is_number(from) && is_number(to) => {
            Number::parse(&a).is_some_and(|a| Number::parse(&b) == Some(a))
        }
        [Type::String, Type::Bytes] => encoded(&a) == b,
        [Type::Bytes, Type::String] => a == encoded(&b),
        _ => false,
    }
}

/// A server's message without the values that it quotes.
pub fn without_quotes(message: &str) -> String {
    match (message.split_once(['"', '\'']), message.rsplit_once(['"', '\''])) {
        (Some((before, _)), Some((_, after))) => format!("{before}\"...\"{after}"),
        _ => message.into(),
    }
}

/// Hides the values of the fields that are marked `pii`.
pub fn hide_personal(contract: &Contract, ty: &Type, value: &mut Value) {
    match (ty.required(), value) {
        (Type::List(item), Value::Array(items)) => {
            items.iter_mut().for_each(|it| hide_personal(contract, item, it))
        }
        (Type::Map(item), Value::Object(entries)) => {
            entries.values_mut().for_each(|it| hide_personal(contract, item, it))
        }
        (Type::Named(name), Value::Object(members)) => {
            let definition = &contract.types[name];
            for ((name, _), ty) in definition.members().into_iter().zip(definition.member_types()) {
                match members.get_mut(name).filter(|it| !it.is_null()) {
                    Some(member) if definition.field(name).is_some_and(|it| it.pii) => {
                        *member = HIDDEN.into()
                    }
                    Some(member) => hide_personal(contract, ty, member),
                    None => {}
                }
            }
        }
        _ => {}
    }
}

pub const HIDDEN: &str = "(hidden)";
