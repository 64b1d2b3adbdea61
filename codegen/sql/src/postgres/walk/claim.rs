//! A `claim_check` field: its body, and the record that stands for it in the event.

use super::{Position, Source, Walk, given_branches, member};
use crate::postgres::encoding::{Place, Slot};
use crate::postgres::{bytes, encoding, string};
use crate::text::{clause, concat, only_if, parenthesised, words};
use eventpact_model::format::avro;
use eventpact_model::plan::Value;
use eventpact_model::schema::{Format, Shape, Type};
use serde_json::Value as Json;

impl Walk<'_> {
    /// What `single_object` framing puts before a record.
    pub fn single_object(&self, record: &str) -> String {
        let fingerprint = avro::fingerprint(&avro::schema(self.wire, record));
        bytes(&[[0xc3, 0x01].as_slice(), &fingerprint.to_le_bytes()].concat())
    }

    /// The record of a body, and the position of its one field.
    fn body_position(&self, holder: &str, at: &Position) -> (&str, Position<'_>) {
        let body = self
            .wire
            .bodies
            .iter()
            .find(|body| body.holder == holder && body.field == at.field.name);
        let record = &body.expect("every claim check has a body").record;
        let field = &self.wire.types[record].fields()[0];
        let (path, element) = (at.path.clone(), at.element.clone());
        (record, Position { slot: Slot::of(field), field, path, depth: at.depth + 1, element })
    }

    /// The stored bytes, or null if the value is. They are in the contract's format even inside a kept state.
    fn body(&self, holder: &str, source: &Source, at: &Position) -> String {
        let (record, at) = self.body_position(holder, at);
        let encoding = encoding::of(self.contract.format, self.pg, &self.wire.types);
        let walk = Walk { encoding: &*encoding, ..*self };
        let value = encoding.place(at.slot, walk.value(source, &at));
        let message = walk.to_bytes(&encoding.record(vec![(at.field, value)]));
        match self.contract.format {
            Format::Avro => concat([self.single_object(record), message]),
            _ => message,
        }
    }

    pub(super) fn claim_check(&self, holder: &str, source: &Source, at: &Position) -> String {
        let alias = at.alias();
        let body = parenthesised(&words([
            clause("SELECT", &self.body(holder, source, at)),
            "OFFSET 0".into(),
        ]));
        let hash = format!("encode(sha256({alias}.body), 'hex')");
        let uri = format!("({} || {hash})", string(&self.contract.claim_uri()));
        let fields = [uri, hash, format!("length({alias}.body)")].map(Source::Sql);
        parenthesised(&words([
            clause("SELECT", &self.value(&Source::Fields(fields.into()), at)),
            clause("FROM", &format!("{body} AS {alias}(body)")),
            format!("WHERE {alias}.body IS NOT NULL"),
        ]))
    }

    /// One query for each claim check in a record. Its rows are the bodies, or null.
    pub fn bodies(&self, record: &str, source: &Source) -> Vec<String> {
        self.bodies_in_record(record, source, None)
    }

    fn bodies_in_record(
        &self,
        record: &str,
        source: &Source,
        outer: Option<&Position>,
    ) -> Vec<String> {
        let mut queries = Vec::new();
        for (index, field) in self.wire.types[record].fields().iter().enumerate() {
            let (source, at) = (member(source, index, &field.name), Position::of(field, outer));
            if field.claim_check {
                queries.push(clause("SELECT", &self.body(record, &source, &at)));
                queries.extend(self.bodies_in(&source, &self.body_position(record, &at).1));
            } else {
                queries.extend(self.bodies_in(&source, &at));
            }
        }
        queries
    }

    fn bodies_in(&self, source: &Source, at: &Position) -> Vec<String> {
        let wrap = |queries: Vec<String>, clauses: String| -> Vec<String> {
            let each = |query: &String| {
                let bodies = format!("unnest(ARRAY{})", parenthesised(query));
                words([clause("SELECT", &bodies), clauses.clone()])
            };
            queries.iter().map(each).collect()
        };
        match (at.slot.ty.required(), source) {
            (_, Source::Constant(Json::Null)) => Vec::new(),
            (_, Source::Mapped(Value::Row { rows, value })) => {
                wrap(self.bodies_in(&(&**value).into(), at), self.printer.rows(*rows, Vec::new()))
            }
            (Type::List(ty) | Type::Map(ty), _) => {
                let inner = at.inside(ty, Place::Element);
                let constant = |json| self.bodies_in(&Source::Constant(json), &inner);
                match source {
                    Source::Mapped(
                        Value::List { rows, element: value, .. } | Value::Map { rows, value, .. },
                    ) => wrap(
                        self.bodies_in(&(&**value).into(), &inner),
                        self.printer.rows(*rows, Vec::new()),
                    ),
                    Source::Mapped(
                        Value::Array { array: whole, element: each }
                        | Value::Object { object: whole, value: each },
                    ) => {
                        let (rows, _, inner) = self.unpacked(whole, at, &inner);
                        wrap(self.bodies_in(&(&**each).into(), &inner), rows.clauses)
                    }
                    Source::Constant(Json::Array(items)) => {
                        items.iter().flat_map(constant).collect()
                    }
                    Source::Constant(Json::Object(map)) => {
                        map.values().flat_map(constant).collect()
                    }
                    _ => Vec::new(),
                }
            }
            (Type::Named(name), _) => match (&self.wire.types[name].shape, source) {
                (Shape::Union { branches }, _) => {
                    // Only the branch that is taken may be evaluated.
                    let (mut queries, mut untaken) = (Vec::new(), "true".to_owned());
                    for (branch, source) in given_branches(branches, source) {
                        let at = at.branch(branch);
                        queries
                            .extend(wrap(self.bodies_in(&source, &at), clause("WHERE", &untaken)));
                        untaken = only_if(
                            untaken,
                            format!("{} IS NULL", parenthesised(&self.value(&source, &at))),
                        );
                    }
                    queries
                }
                (_, Source::Mapped(Value::Record { present: Some(present), .. })) => wrap(
                    self.bodies_in_record(name, source, Some(at)),
                    clause("WHERE", &self.expr(present, at)),
                ),
                _ => self.bodies_in_record(name, source, Some(at)),
            },
            _ => Vec::new(),
        }
    }
}
