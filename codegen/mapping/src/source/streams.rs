//! Plans a source that reads other contracts. Each input stands as a table of its fields, so expressions need no other rules.

use super::fit::Site;
use crate::planner::{Inputs, Planner};
use eventpact_model::database::{Column, ColumnType, Dialect, Table};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Span};
use eventpact_model::plan::types::{column_type, describe};
use eventpact_model::plan::{ColumnRef, Enrichment, Expr, RelationId, Value};
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{Contract, Key, Kind, Scope, Shape, Status, Stream, Type};
use eventpact_model::syntax::{Source, StreamSource, Text};

pub fn enrichment(
    entry: &Entry,
    source: &StreamSource,
    model: &Model,
    diagnostics: &mut Diagnostics,
) -> Option<Enrichment> {
    let mut planner = Planner::new(entry, Inputs::Streams(model));
    let enrichment = planner.enrichment(source);
    planner.finish(enrichment, diagnostics)
}

/// A field of an input, as a column.
pub struct InputField<'c> {
    pub declared: &'c Type,
    pub sql: ColumnType,
    pub nullable: bool,
    /// It, or a record around it, travels as a claim check.
    pub withheld: bool,
}

/// Follows a path such as `device.os` through records.
pub fn field_at<'c>(contract: &'c Contract, path: &str) -> Option<InputField<'c>> {
    let mut record = Some(contract.root());
    let (mut declared, mut nullable, mut withheld) = (None, false, false);
    for name in path.split('.') {
        let field = record?.field(name)?;
        nullable |= field.ty.is_optional();
        withheld |= field.claim_check;
        declared = Some(field.ty.required());
        record = match field.ty.required() {
            Type::Named(name) => Some(&contract.types[name]),
            _ => None,
        };
    }
    let sql = match record.map(|definition| &definition.shape) {
        _ if withheld => ColumnType::Other,
        Some(Shape::Enum { symbols, .. }) => ColumnType::Enum {
            name: None,
            labels: symbols.iter().map(|s| s.name.clone()).collect(),
        },
        Some(_) => ColumnType::Other,
        None => match declared? {
            Type::Fixed(size) => ColumnType::Bytes { fixed_length: Some(*size) },
            scalar => column_type(scalar),
        },
    };
    Some(InputField { declared: declared?, sql, nullable, withheld })
}

pub fn contract_name(reference: &str) -> &str {
    reference.split('@').next().unwrap_or_default().trim()
}

fn as_table(contract: &Contract, named: &Span) -> Table {
    let columns = contract.fields().iter().filter_map(|field| {
        let InputField { sql: ty, nullable, .. } = field_at(contract, &field.name)?;
        let origin = field.origin.0.as_ref().unwrap_or(named).clone();
        Some(Column {
            name: field.name.clone(),
            ty,
            declared: field.ty.to_string(),
            nullable,
            formula: None,
            origin,
        })
    });
    Table {
        dialect: Dialect::Postgres,
        schema: None,
        name: contract.name.clone(),
        columns: columns.collect(),
        primary_key: contract.key_fields().iter().map(|field| field.name.clone()).collect(),
        unique_keys: Vec::new(),
        conflicts: Vec::new(),
        indexes: Vec::new(),
        sparse_indexes: Vec::new(),
        foreign_keys: Vec::new(),
        partitioned: false,
        partition_of: None,
        inherits: Vec::new(),
        replication: Default::default(),
        former_columns: Vec::new(),
        procedural_before: 0,
        origin: named.clone(),
    }
}

/// Whether `input` is `contract`, or is filled from it in any number of steps.
fn feeds_on(model: &Model, input: &Entry, contract: &Contract) -> bool {
    let mut seen = vec![input];
    for at in 0.. {
        let Some(entry) = seen.get(at) else { break };
        let Some(Source::Streams(source)) = entry.source.as_ref().filter(|_| !entry.imported)
        else {
            continue;
        };
        let joined = source.joins.iter().map(|join| join.target.as_ref().unwrap_or(&join.alias));
        for next in joined.chain([&source.contract]).filter_map(|name| model.find(name).ok()) {
            if seen.iter().all(|known| !std::ptr::eq(*known, next)) {
                seen.push(next);
            }
        }
    }
    seen.iter().any(|entry| entry.contract.reference() == contract.reference())
}

impl<'a> Planner<'a> {
    fn enrichment(&mut self, source: &StreamSource) -> Option<Enrichment> {
        self.open_root(&source.contract, &source.joins, source.filter.as_ref())?;
        let time = source.time.as_ref().map(|text| self.event_time(text));
        let fields = self.fields(&self.contract.record, &source.select, &source.contract.span);
        let time = time.map_or(Some(None), |time| time.map(Some))?;
        Some(Enrichment {
            contract: self.contract.reference(),
            inputs: self.streams.iter().map(|input| input.reference()).collect(),
            query: self.query(fields, time.as_ref())?,
            time,
        })
    }

    /// Adds an input. The first one drives, and the others are looked up by key.
    pub fn stream(&mut self, model: &'a Model, name: &Text) -> Option<Table> {
        let entry = match model.find(name) {
            Ok(entry) => Some(entry).filter(|entry| entry.complete)?,
            Err(_) if model.may_hide(contract_name(name)) => {
                return None;
            }
            Err(unknown) => return self.fail(unknown.at(&name.span)),
        };
        let (own, input) = (self.contract, &entry.contract);
        let (reference, team, owner) = (input.reference(), &own.owner, &input.owner);
        let is_state = input.kind != Kind::Delta
            && input.stream == Stream::Changelog
            && input.key != Key::Generated;
        let mut refuse = |rule, message: String, help: &str| {
            self.report(Diagnostic::error(rule, message).at(&name.span).help(help));
        };
        if team != owner && input.scope == Scope::Internal {
            let help = format!("ask `{owner}` for an external contract");
            refuse("forbidden-input", format!("`{reference}` is internal to `{owner}`"), &help);
        } else if !input.may_read(team) {
            let help = format!("ask `{owner}` to add `{team}` to its `access.readers`");
            refuse("forbidden-input", format!("`{team}` may not read `{reference}`"), &help);
        }
        if input.status == Status::Retired
            || input.status == Status::Draft && own.status != Status::Draft
        {
            let message = format!("`{reference}` is {}, so it has no events", input.status);
            refuse("invalid-source", message, "read a version that is active");
        }
        if feeds_on(model, entry, own) {
            let message = format!("`{}` would be filled from its own events", own.reference());
            refuse("invalid-source", message, "read a contract that does not depend on this one");
        }
        if !self.streams.is_empty() && !is_state {
            let message = format!("`{reference}` keeps no state by key, so it cannot be joined");
            let help = "join a fact on a changelog stream, whose key is made of its fields";
            return self
                .fail(Diagnostic::error("invalid-source", message).at(&name.span).help(help));
        }
        self.streams.push(input);
        Some(as_table(input, &name.span))
    }

    fn event_time(&mut self, text: &Text) -> Option<Expr> {
        let time = self.expression(text, &Type::Timestamp, None)?;
        let columns = time.columns();
        let fault = if columns.is_empty() || columns.iter().any(|c| c.relation != RelationId::ROOT)
        {
            "must come from the driving event".into()
        } else if !matches!(time.ty, ColumnType::Timestamp { instant: true, .. }) {
            format!("must be an instant, and this is {}", describe(&time.ty))
        } else if time.nullable {
            "cannot be null".into()
        } else {
            return Some(time);
        };
        let driver = &self.relation(RelationId::ROOT).alias;
        self.fail(
            Diagnostic::error("invalid-event-time", format!("the event time {fault}"))
                .at(&text.span)
                .help(format!(
                    "name a required `timestamp` or `timestamp_millis` field of `{driver}`"
                )),
        )
    }

    /// A record, union, list or map that passes through unchanged.
    pub fn copy(&mut self, ty: &Type, column: &ColumnRef, site: &Site) -> Option<Value> {
        let input = self.streams[column.relation.0];
        let field = field_at(input, &column.column)?;
        let (message, help) = if field.withheld {
            let message =
                format!("`{}` is a claim check, so its value is not in the stream", site.sql);
            (message, "leave it out, and let consumers fetch the body")
        } else if holds((self.contract, ty.required()), (input, field.declared), &mut Vec::new()) {
            return Some(Value::Copy(column.clone()));
        } else {
            let message = format!(
                "`{}` is a `{}` of another shape than `{}`",
                site.sql,
                field.declared,
                ty.required()
            );
            (message, "declare the same members and types, or give a record a `select` of its own")
        };
        self.fail(Diagnostic::error("type-mismatch", message).at(site.span).help(help))
    }
}

/// Whether every value of `from` is one of `to`. `assumed` lists the named pairs already met, so recursion ends.
fn holds<'c>(
    (own, to): (&'c Contract, &'c Type),
    (input, from): (&'c Contract, &'c Type),
    assumed: &mut Vec<(&'c str, &'c str)>,
) -> bool {
    let (to, from) = match (to, from) {
        (Type::Optional(to), from) => return holds((own, to), (input, from.required()), assumed),
        (Type::List(to), Type::List(from)) | (Type::Map(to), Type::Map(from)) => {
            return holds((own, to), (input, from), assumed);
        }
        (Type::Named(to), Type::Named(from)) => (to.as_str(), from.as_str()),
        _ => return to == from,
    };
    if assumed.contains(&(to, from)) {
        return true;
    }
    assumed.push((to, from));
    let mut member = |to, from| holds((own, to), (input, from), assumed);
    match (&own.types[to].shape, &input.types[from].shape) {
        (Shape::Record { fields }, Shape::Record { fields: given }) => fields.iter().all(|field| {
            given.iter().any(|g| g.name == field.name && !g.claim_check && member(&field.ty, &g.ty))
        }),
        (Shape::Union { branches }, Shape::Union { branches: given }) => {
            given.iter().all(|g| branches.iter().any(|b| b.name == g.name && member(&b.ty, &g.ty)))
        }
        (Shape::Enum { symbols, .. }, Shape::Enum { symbols: given, .. }) => {
            given.iter().all(|g| symbols.iter().any(|symbol| symbol.name == g.name))
        }
        _ => false,
    }
}
