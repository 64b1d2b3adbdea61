//! Reads one version's event, and gives its shared fields in the form in which they equal the other version's.

use crate::rollout::fields::{Fields, Form, Pair, Record};
use anyhow::{Context, Result};
use eventpact_model::format::{Wire, descriptor};
use eventpact_model::schema::{Contract, Envelope, Stream};
use eventpact_wire::dynamic::{Codec, Part};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::collections::HashMap;

pub struct Reader<'a> {
    fields: &'a Fields<'a>,
    /// 0 for the old version, and 1 for the new.
    side: usize,
    has_envelope: bool,
    wire: Wire,
    codec: Codec,
}

/// An event's claim-check bodies, by their hashes.
type Bodies<'a> = HashMap<String, &'a [u8]>;

impl<'a> Reader<'a> {
    pub fn new(fields: &'a Fields<'a>, side: usize, contract: &Contract) -> Result<Self> {
        let (wire, has_envelope) = (Wire::new(contract), contract.envelope != Envelope::None);
        let codec = Codec::new(&descriptor(contract, &wire))?;
        Ok(Self { fields, side, has_envelope, wire, codec })
    }

    /// Of an event that the tables give.
    pub fn decode_state(&self, payload: &[u8]) -> Result<Value> {
        let event = self.decode(Part::Value, payload)?;
        Ok(self.state(event, Stream::Changelog).unwrap_or_default())
    }

    /// An event's own fields. `None` if it deletes its key from a changelog.
    pub fn state(&self, mut event: Value, stream: Stream) -> Option<Value> {
        match self.has_envelope {
            false => Some(event),
            true if !event["after"].is_null() => Some(event["after"].take()),
            true => (stream == Stream::AppendOnly).then(|| event["before"].take()),
        }
    }

    /// A value for each shared field, which is null at the `skipped` places.
    pub fn shared(
        &self,
        state: &Value,
        bodies: &[Vec<u8>],
        skipped: &[usize],
    ) -> Result<Vec<Value>> {
        let bodies = bodies.iter().map(|body| (hex::encode(Sha256::digest(body)), &**body));
        let (record, bodies) = (&self.fields.records[0], bodies.collect());
        let value = |(place, pair)| match skipped.contains(&place) {
            true => Ok(Value::Null),
            false => self.member(record, pair, state, &bodies),
        };
        record.pairs.iter().enumerate().map(value).collect()
    }

    fn decode(&self, part: Part, message: &[u8]) -> Result<Value> {
        Ok(self.codec.decode(part, self.codec.unframe(part, message)?.1)?)
    }

    /// A union has a null for each branch that is not taken.
    fn member(
        &self,
        record: &Record,
        pair: &Pair,
        whole: &Value,
        bodies: &Bodies,
    ) -> Result<Value> {
        let member = pair.members[self.side];
        let value = &whole[member.name];
        if member.claim_check && !value.is_null() {
            let body = self.body(record.names[self.side], member.name, value, bodies)?;
            return self.common(&pair.form, &body["value"], bodies);
        }
        self.common(&pair.form, value, bodies)
    }

    fn body(&self, holder: &str, field: &str, check: &Value, bodies: &Bodies) -> Result<Value> {
        let body = self.wire.body_of(holder, field);
        let bytes = check["sha256"].as_str().and_then(|hash| bodies.get(hash));
        let (body, bytes) = body.zip(bytes).with_context(|| format!("`{field}` has no body"))?;
        self.decode(Part::Body(body), bytes)
    }

    fn common(&self, form: &Form, value: &Value, bodies: &Bodies) -> Result<Value> {
        let text = || value.as_str().map_or_else(|| value.to_string(), String::from);
        let float = || text().parse::<f64>();
        Ok(match (form, value) {
            (Form::Items(form), Value::Array(items)) => {
                items.iter().map(|item| self.common(form, item, bodies)).collect::<Result<_>>()?
            }
            (Form::Items(form), Value::Object(map)) => {
                let entry = |(key, item)| Ok((key, self.common(form, item, bodies)?));
                map.iter().map(entry).collect::<Result<_>>()?
            }
            (_, Value::Null) | (Form::Same | Form::Items(_), _) => value.clone(),
            (Form::Members(place), _) => {
                let record = &self.fields.records[*place];
                let member = |pair| self.member(record, pair, value, bodies);
                record.pairs.iter().map(member).collect::<Result<_>>()?
            }
            (Form::Text, _) => text().into(),
            (Form::Number, _) => trimmed(&text(), usize::MAX),
            (Form::Milliseconds, _) => trimmed(text().trim_end_matches('Z'), 3),
            (Form::Float32, _) => (float()? as f32).to_string().into(),
            (Form::Float64, _) => float()?.to_string().into(),
        })
    }
}

/// With at most so many `digits` after the point, and no zeros at their end.
fn trimmed(text: &str, digits: usize) -> Value {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    format!("{whole}.{}", fraction.get(..digits).unwrap_or(fraction).trim_end_matches('0')).into()
}
