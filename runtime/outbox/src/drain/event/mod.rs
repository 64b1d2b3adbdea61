//! Encodes a key's state as the messages that bring its stream up to date. A state is validated before any is written.

mod kept;
pub mod state;

use super::installed::Contract;
use super::violation::{Checked, Violation};
use eventpact_wire::dynamic::Part;
use eventpact_wire::dynamic::types::{Definition, Field, Type, Types};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// A valid state.
pub struct Built {
    /// With claim checks in place of their bodies.
    state: Value,
    /// Of the state's bytes, whatever its reason.
    pub hash: Vec<u8>,
    /// Each with its URI and the path of its field.
    pub bodies: Vec<(String, String, Vec<u8>)>,
}

pub struct Event {
    pub op: &'static str,
    pub key: Vec<u8>,
    /// `None` is a tombstone.
    pub payloads: Vec<Option<Vec<u8>>>,
    pub kept: Option<Vec<u8>>,
}

impl Contract {
    /// One write can reach several composites, so a reason that is meant for another counts as none.
    pub fn reason<'a>(&'a self, given: Option<&'a str>) -> &'a str {
        let own =
            given.filter(|given| self.plan.foreign_reasons.iter().all(|other| other != given));
        own.or(self.plan.reasons.first().map(String::as_str)).unwrap_or_default()
    }

    pub fn build(&self, mut state: Value) -> Checked<Built> {
        let (plan, mut bodies) = (&self.plan, Vec::new());
        if !plan.bodies.is_empty() {
            self.claim(&Type::Named(plan.state.clone()), &mut state, &mut bodies)?;
        }
        let mut event = self.wrap("INSERT", Value::Null, state.clone());
        plan.codec.validate(Part::Value, &event).map_err(|error| self.in_state(error))?;
        if let Some(first) = plan.reasons.first() {
            let state = if plan.envelope { &mut event["after"] } else { &mut event };
            state["reason"] = first.as_str().into();
        }
        let bytes = plan.codec.encode(Part::Value, &event).map_err(|error| self.in_state(error))?;
        Ok(Built { state, hash: Sha256::digest(bytes).to_vec(), bodies })
    }

    /// `key` has the key's fields. `now` is `None` for a delete. `kept` is what the last event left, if the key is `live` in the stream.
    pub fn event(
        &self,
        key: &Value,
        now: Option<&Built>,
        live: bool,
        kept: Option<&[u8]>,
    ) -> Checked<Event> {
        let (plan, codec) = (&self.plan, &self.plan.codec);
        let op = match (now, live) {
            (None, _) => "DELETE",
            (_, false) => "INSERT",
            _ => "UPDATE",
        };
        let key = codec.encode(Part::Key, key)?;
        let (state, mut payloads) = (now.map(|now| &now.state), Vec::new());
        if now.is_some() || plan.envelope {
            let before = kept
                .filter(|_| plan.before)
                .map(|kept| kept::recall(&codec.types, &plan.state, kept));
            let event = self.wrap(op, before.into(), state.cloned().into());
            let body = codec.encode(Part::Value, &event).map_err(|error| self.in_state(error))?;
            let payload = codec.frame(Part::Value, self.value_id, &body)?;
            codec
                .check_size(&payload)
                .map_err(|error| Violation::from(error).within(largest(state)))?;
            payloads.push(Some(payload));
        }
        // After an envelope's delete too, so that compaction erases the key.
        payloads.extend(now.is_none().then_some(None));
        let kept =
            state.filter(|_| plan.before).map(|state| kept::keep(&codec.types, &plan.state, state));
        Ok(Event { op, key: codec.frame(Part::Key, self.key_id, &key)?, payloads, kept })
    }

    fn wrap(&self, op: &str, before: Value, after: Value) -> Value {
        if !self.plan.envelope {
            return after;
        }
        let before = self.plan.before.then_some(("before", before));
        [("op", op.into())].into_iter().chain(before).chain([("after", after)]).collect()
    }

    fn in_state(&self, error: eventpact_wire::Error) -> Violation {
        if self.plan.envelope { Violation::from(error).unwrapped() } else { error.into() }
    }

    /// Replaces the value of each `claim_check` field with its check.
    fn claim(
        &self,
        ty: &Type,
        value: &mut Value,
        bodies: &mut Vec<(String, String, Vec<u8>)>,
    ) -> Checked<()> {
        let name = match ty {
            Type::Scalar(_) => return Ok(()),
            Type::Optional(inner) => return self.claim(inner, value, bodies),
            Type::List(inner) | Type::Map(inner) => {
                return items(value).try_for_each(|item| self.claim(inner, item, bodies));
            }
            Type::Named(name) => name,
        };
        let codec = &self.plan.codec;
        for field in members(&codec.types, name) {
            let Some(value) = value.get_mut(&field.name).filter(|value| !value.is_null()) else {
                continue;
            };
            let body = self
                .plan
                .bodies
                .iter()
                .find(|(holder, own, _)| holder == name && *own == field.name);
            let Some((.., record)) = body else {
                self.claim(&field.ty, value, bodies).map_err(|fault| fault.within(&field.name))?;
                continue;
            };
            let (part, mut body) =
                (Part::Body(record), Value::from_iter([("value", value.take())]));
            let bytes =
                self.claim(&Type::Named(record.clone()), &mut body, bodies).and_then(|()| {
                    codec.validate(part, &body)?;
                    Ok(codec.frame(part, None, &codec.encode(part, &body)?)?)
                });
            let bytes = bytes.map_err(|fault| fault.unwrapped().within(&field.name))?;
            let sha256 = hex::encode(Sha256::digest(&bytes));
            let uri = format!("{}{sha256}", self.claim_uri);
            *value = json!({"uri": uri, "sha256": sha256, "size": bytes.len()});
            bodies.push((uri, field.name.clone(), bytes));
        }
        Ok(())
    }
}

/// The field to blame for an event's size.
fn largest(state: Option<&Value>) -> &str {
    let fields = state.and_then(Value::as_object).into_iter().flatten();
    fields.max_by_key(|(_, value)| value.to_string().len()).map_or("", |(name, _)| name)
}

/// A record's fields or a union's branches.
fn members<'t>(types: &'t Types, name: &str) -> &'t [Field] {
    match types.get(name) {
        Ok(Definition::Record(members) | Definition::Union(members)) => members,
        _ => &[],
    }
}

/// A list's elements or a map's values.
fn items(value: &mut Value) -> Box<dyn Iterator<Item = &mut Value> + '_> {
    match value {
        Value::Array(items) => Box::new(items.iter_mut()),
        Value::Object(entries) => Box::new(entries.values_mut()),
        _ => Box::new(std::iter::empty()),
    }
}
