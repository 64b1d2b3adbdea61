//! A stream of events with their envelopes and different keys. Each has passed the checks of `encode`.

use super::dice::Style;
use super::values::Values;
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::format::descriptor;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Envelope, Field};
use eventpact_wire::dynamic::{Codec, Part};
use eventpact_wire::{Error, ErrorKind};
use serde_json::{Value, json};
use std::collections::HashSet;

pub const UNSATISFIABLE: &str = "unsatisfiable-contract";

/// With this many draws for each key that is known, one that is left is all but sure to be found.
const DRAWS_FOR_A_KEY: usize = 20;
/// Of the smallest event, whose size depends on its key.
const LAST_TRIES: usize = 20;

pub struct Events<'a> {
    entry: &'a Entry,
    codec: Codec,
    values: Values<'a>,
    edge_cases: bool,
    made: u32,
    keys: HashSet<String>,
    keys_repeat: bool,
}

impl<'a> Events<'a> {
    pub fn new(entry: &'a Entry, seed: u64, edge_cases: bool) -> Result<Self, Box<Diagnostic>> {
        let codec = Codec::new(&descriptor(&entry.contract, &entry.wire));
        Ok(Self {
            codec: codec.map_err(|error| refusal(entry, &error))?,
            values: Values::new(entry, seed)?,
            entry,
            edge_cases,
            made: 0,
            keys: HashSet::new(),
            keys_repeat: false,
        })
    }

    /// How many keys there were, if the events needed more.
    pub fn exhausted_keys(&self) -> Option<usize> {
        self.keys_repeat.then_some(self.keys.len())
    }

    /// The next event. One that is too large gives way to ever smaller ones.
    pub fn make(&mut self) -> Result<Value, Box<Diagnostic>> {
        let (wanted, next_best) = match (self.edge_cases, self.made) {
            (false, 0) => (Style::Full, Style::Usual),
            (false, _) => (Style::Usual, Style::Usual),
            (true, 0) => (Style::Highest, Style::Edges),
            (true, 1) => (Style::Lowest, Style::Edges),
            (true, _) => (Style::Edges, Style::Edges),
        };
        let smaller = [next_best, next_best, Style::Bare].into_iter();
        let mut result = self.attempt(wanted);
        for style in smaller.chain([Style::Least; LAST_TRIES]) {
            result = result.or_else(|_| self.attempt(style));
        }
        // The limit may leave no room for a new key.
        if result.is_err() && !self.keys.is_empty() {
            self.keys_repeat = true;
            result = self.attempt(Style::Least);
        }
        self.made += 1;
        result.map_err(|error| refusal(self.entry, &error))
    }

    fn attempt(&mut self, style: Style) -> Result<Value, Error> {
        let mut state = self.values.state(style);
        let key = self.give_new_key(&mut state);
        let event = self.enveloped(state, key.as_ref().is_some_and(|key| self.keys.contains(key)));
        self.codec.validate(Part::Value, &event)?;
        let body = self.codec.encode(Part::Value, &event)?;
        self.codec.check_size(&self.codec.frame(Part::Value, Some(0), &body)?)?;
        self.keys.extend(key);
        Ok(event)
    }

    /// Returns the key, unless it is generated.
    fn give_new_key(&mut self, state: &mut Value) -> Option<String> {
        let fields = Some(self.entry.contract.key_fields()).filter(|it| !it.is_empty())?;
        let text =
            |state: &Value| Value::from_iter(fields.iter().map(|it| state[&it.name].clone()));
        let mut key = text(state).to_string();
        while self.keys.contains(&key) && !self.keys_repeat {
            self.values.dice.spread += 1;
            for field in &fields {
                state[&field.name] = self.values.anew(field);
            }
            key = text(state).to_string();
            self.keys_repeat = self.keys.contains(&key)
                && self.values.dice.spread as usize > DRAWS_FOR_A_KEY * (self.keys.len() + 10);
        }
        self.values.dice.spread = 0;
        Some(key)
    }

    fn enveloped(&mut self, state: Value, is_known: bool) -> Value {
        let (envelope, dice) = (self.entry.contract.envelope, &mut self.values.dice);
        let op = match dice.style {
            _ if envelope == Envelope::None => return state,
            Style::Edges => dice.pick(&["INSERT", "UPDATE", "UPDATE", "DELETE"]),
            Style::Bare | Style::Least => "INSERT",
            _ if is_known => "UPDATE",
            Style::Usual => dice.pick(&["INSERT", "INSERT", "UPDATE"]),
            Style::Full | Style::Highest | Style::Lowest => "INSERT",
        };
        match (envelope, op) {
            (Envelope::BeforeAfter, "DELETE") => json!({"op": op, "before": state, "after": null}),
            (Envelope::BeforeAfter, _) => {
                let before = if op == "UPDATE" { self.earlier(&state) } else { None };
                let op = if before.is_some() { op } else { "INSERT" };
                json!({"op": op, "before": before, "after": state})
            }
            (_, "DELETE") => json!({"op": op, "after": null}),
            _ => json!({"op": op, "after": state}),
        }
    }

    /// The state with another value in one field, if any can have another.
    fn earlier(&mut self, state: &Value) -> Option<Value> {
        let contract = &self.entry.contract;
        let key = contract.key_fields();
        let mut fields = Vec::from_iter(contract.fields().iter().filter(|it| !key.contains(it)));
        let start = self.values.dice.below(fields.len().max(1));
        fields.rotate_left(start);
        fields
            .sort_by_key(|Field { name, .. }| name.ends_with("_id") || name.starts_with("created"));
        fields.into_iter().find_map(|field| {
            let value = Some(self.values.anew(field)).filter(|it| *it != state[&field.name])?;
            let mut before = state.clone();
            before[&field.name] = value;
            Some(before)
        })
    }
}

fn refusal(Entry { contract, .. }: &Entry, error: &Error) -> Box<Diagnostic> {
    let message =
        format!("even the smallest event of `{}` is refused: {error}", contract.reference());
    let found = Diagnostic::error(UNSATISFIABLE, message);
    Box::new(match error.kind() {
        ErrorKind::TooLarge => found
            .at(contract.origin("max_event_bytes"))
            .help("raise `max_event_bytes`, or make a large field optional or a `claim_check`"),
        _ => found.at(contract.origin("fields")),
    })
}
