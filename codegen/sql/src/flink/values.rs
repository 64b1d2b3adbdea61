//! Walks an event's values with their declared types, checking and encoding each.

use super::encoding::{self, avro_index};
use super::expression::{Printer, Stop, literal, string, type_name};
use super::rows::{Rows, Scope};
use super::stages::Named;
use crate::joiner::{OTHER_CAPTURE, Result, at, refuse};
use crate::text::{case, concat, only_if, parenthesised};
use eventpact_model::database::ColumnType;
use eventpact_model::format::avro::{Arm, Order, arms};
use eventpact_model::plan::{Expr, Value, column_type};
use eventpact_model::schema::{Field, Format, Shape, Type, pattern};
use serde_json::Value as Json;

/// Where a value stands in the event.
#[derive(Clone)]
pub struct Place<'a> {
    pub path: String,
    /// Its constraints also hold for the elements of its list or map.
    pub field: &'a Field,
    pub order: Order<'a>,
    /// Whether the records around it are there. Nothing is computed or checked for one that is not.
    pub guard: Option<String>,
}

/// A value's bytes, which count only if it is there.
struct Piece {
    /// `None` if it always is.
    present: Option<String>,
    bytes: String,
}

impl Piece {
    fn always(bytes: String) -> Self {
        Self { present: None, bytes }
    }
}

impl<'a> Rows<'a> {
    pub fn is_avro(&self) -> bool {
        self.job.entry.contract.format == Format::Avro
    }

    pub fn stop(&self, scope: &Scope, path: &str) -> Stop {
        let field = if path.is_empty() { String::new() } else { format!(", field {path}") };
        Stop {
            place: format!("contract {}{field}", self.job.entry.contract.reference()),
            row: scope.row.clone(),
        }
    }

    /// The same for the stages after the first, where only named values can be seen.
    pub fn late_stop(&self, scope: &Scope, path: &str) -> Stop {
        Stop { row: scope.named_row.to_string(), ..self.stop(scope, path) }
    }

    pub fn expr(&self, scope: &Scope, expr: &Expr, path: &str) -> Result {
        Printer { columns: &scope.columns, aggregates: &[], stop: self.stop(scope, path) }
            .expr(expr)
    }

    /// A record of the wire, from its fields' values.
    pub fn record(
        &mut self,
        scope: &mut Scope,
        name: &str,
        values: &[(String, Value)],
        path: &str,
        guard: Option<String>,
    ) -> Result {
        let mut parts = Vec::new();
        for (field, (_, value)) in self.job.entry.wire.types[name].fields().iter().zip(values) {
            let path =
                if path.is_empty() { field.name.clone() } else { format!("{path}.{}", field.name) };
            let place = Place { path, field, order: Order::of(field), guard: guard.clone() };
            if !self.is_avro() {
                parts.push(format!(
                    "'{}\"{}\":'",
                    if parts.is_empty() { '{' } else { ',' },
                    field.name
                ));
            }
            parts.push(at(&place.path, self.value(scope, &field.ty, value, &place))?);
        }
        parts.push(match (self.is_avro(), parts.is_empty()) {
            (true, _) => "''".into(),
            (false, true) => "'{}'".into(),
            (false, false) => "'}'".into(),
        });
        // One call, since a chain of operators nests as deep as the record is long.
        Ok(crate::text::call("CONCAT", parts))
    }

    pub fn value(
        &mut self,
        scope: &mut Scope,
        ty: &'a Type,
        value: &Value,
        place: &Place<'a>,
    ) -> Result {
        let types = &self.job.entry.wire.types;
        let Some(arms) = arms(types, ty, place.order) else {
            return Ok(self.piece(scope, ty, value, place)?.bytes);
        };
        let tagged = |avro: bool, index: usize, name: Option<&str>, bytes: String| match name {
            _ if avro => concat([avro_index(index), bytes]),
            Some(name) => concat([format!("'{{\"{name}\":'"), bytes, "'}'".into()]),
            None => bytes,
        };
        let mut cases = Vec::new();
        let mut add = |this: &mut Self, index, name, ty, value, place: &Place<'a>| {
            let Piece { present, bytes } = this.piece(scope, ty, value, place)?;
            cases.push((
                present.unwrap_or("TRUE".into()),
                tagged(this.is_avro(), index, name, bytes),
            ));
            Ok(())
        };
        match (value, arms.iter().position(|arm| matches!(arm, Arm::Value(_)))) {
            (Value::Null | Value::Constant(Json::Null), _) => {}
            (_, Some(index)) => add(self, index, None, ty.required(), value, place)?,
            (Value::Union { branches }, _) => {
                for (name, value) in branches {
                    for (index, arm) in arms.iter().enumerate() {
                        if let Arm::Branch(branch) = arm
                            && branch.name == *name
                        {
                            let place = Place {
                                path: format!("{}.{name}", place.path),
                                order: Order::of_branch(branch),
                                ..place.clone()
                            };
                            add(self, index, Some(name), &branch.ty, value, &place)?;
                        }
                    }
                }
            }
            _ => return refuse("write this union", "give it a `select` of its branches"),
        }
        let null = arms.iter().position(|arm| matches!(arm, Arm::Null));
        let null =
            null.map(|index| if self.is_avro() { avro_index(index) } else { "'null'".into() });
        Ok(if cases.is_empty() {
            null.unwrap_or_default()
        } else {
            case("", &cases, &null.unwrap_or_default())
        })
    }

    fn piece(
        &mut self,
        scope: &mut Scope,
        ty: &'a Type,
        value: &Value,
        place: &Place<'a>,
    ) -> Result<Piece> {
        let path = &place.path;
        let sql = match (value, ty) {
            (Value::Scalar { value, .. }, _) => self.expr(scope, value, path)?,
            (Value::Aggregate { rows, value, .. }, _) => {
                self.aggregate(scope, *rows, value, path)?
            }
            (Value::Reason, Type::Named(name)) => {
                string(self.job.entry.wire.types[name].members()[0].0)
            }
            (Value::Record { present, fields }, Type::Named(name)) => {
                let own =
                    present.as_ref().map(|present| self.expr(scope, present, path)).transpose()?;
                let both = Vec::from_iter(place.guard.iter().cloned().chain(own.clone()));
                let bytes = self.record(
                    scope,
                    name,
                    fields,
                    path,
                    (!both.is_empty()).then(|| both.join(" AND ")),
                )?;
                return Ok(Piece {
                    present: own.map(|own| scope.stages.read(path, own).to_string()),
                    bytes,
                });
            }
            (Value::List { .. } | Value::Map { .. }, Type::List(inner) | Type::Map(inner)) => {
                return self.collection(scope, inner, value, place).map(Piece::always);
            }
            (Value::Constant(constant), Type::List(_) | Type::Map(_))
                if ["[]", "{}"].contains(&&*constant.to_string()) =>
            {
                return Ok(Piece::always(if self.is_avro() {
                    avro_index(0)
                } else {
                    format!("'{constant}'")
                }));
            }
            (Value::Constant(constant), _) => self::constant(constant, ty)?,
            (Value::Copy(_), _) => {
                return refuse(
                    "pass a record, list, map or union on whole",
                    "select its scalar fields one by one",
                );
            }
            (Value::Groups { .. } | Value::Row { .. }, _) => {
                return refuse("group rows by a key, or choose one of them", OTHER_CAPTURE);
            }
            _ => return refuse("unpack an array or JSON", OTHER_CAPTURE),
        };
        let sql = place.guard.clone().map_or(sql.clone(), |guard| only_if(guard, sql));
        let named = scope.stages.read(path, sql);
        let present = Some(format!("{named} IS NOT NULL"));
        let named = self.checked(scope, named, ty, place)?;
        let bytes = match ty {
            Type::Named(name) => self.symbol(scope, &named, name, path),
            _ if self.is_avro() => encoding::avro(&mut scope.stages, &named, ty)?,
            _ => encoding::json(&named.to_string(), ty)?,
        };
        Ok(Piece { present, bytes: parenthesised(&bytes) })
    }

    fn symbol(&self, scope: &Scope, value: &Named, name: &str, path: &str) -> String {
        let Shape::Enum { symbols, .. } = &self.job.entry.wire.types[name].shape else {
            return "NULL".into();
        };
        let bytes =
            |index, name| if self.is_avro() { avro_index(index) } else { format!("'\"{name}\"'") };
        let arms: Vec<_> = symbols
            .iter()
            .enumerate()
            .map(|(index, it)| (string(&it.name), bytes(index, &it.name)))
            .collect();
        case(
            &value.to_string(),
            &arms,
            &self.late_stop(scope, path).because("the symbol is unknown", "STRING"),
        )
    }

    fn checked(
        &self,
        scope: &mut Scope,
        value: Named,
        ty: &Type,
        Place { path, field, .. }: &Place,
    ) -> Result<Named> {
        let length = match ty {
            Type::Bytes | Type::Fixed(_) => format!("CHAR_LENGTH({value}) / 2"),
            _ => format!("CHAR_LENGTH({value})"),
        };
        let mut broken = Vec::new();
        for (limit, operator, name) in [(&field.min, "<", "min"), (&field.max, ">", "max")] {
            if let Some(limit) = limit {
                broken.push((
                    format!("{value} {operator} {}", constant(limit, ty)?),
                    format!("it breaks `{name}`"),
                ));
            }
        }
        broken.extend(
            field
                .max_length
                .map(|limit| (format!("{length} > {limit}"), "it breaks `max_length`".into())),
        );
        // Java's `$` also matches before a last line break.
        let portable = field.pattern.as_deref().and_then(|text| pattern::portable(text).ok());
        let portable = portable.map(|text| text.replace(r"\$", r"\x24").replace('$', r"\z"));
        broken.extend(portable.map(|text| {
            (format!("NOT REGEXP({value}, {})", string(&text)), "it breaks `pattern`".into())
        }));
        match ty {
            Type::Fixed(size) => {
                broken.push((format!("{length} <> {size}"), format!("it has not {size} bytes")))
            }
            Type::Float32 | Type::Float64 if !self.is_avro() => {
                broken.push((
                    format!("CAST({value} AS STRING) IN ('NaN', 'Infinity', '-Infinity')"),
                    "JSON has no such number".into(),
                ));
            }
            _ => {}
        }
        if broken.is_empty() {
            return Ok(value);
        }
        let (stop, name) = (self.late_stop(scope, path), type_name(&column_type(ty))?);
        let arms: Vec<_> =
            broken.into_iter().map(|(when, reason)| (when, stop.because(&reason, &name))).collect();
        Ok(scope.stages.derive(&value, "checked", case("", &arms, &value.to_string())))
    }
}

/// A scalar in the form that the JSON format gives it.
pub fn constant(value: &Json, ty: &Type) -> Result {
    match (value, column_type(ty)) {
        (Json::Array(_) | Json::Object(_), _) | (_, ColumnType::Bytes { .. }) => {
            refuse("write this default", OTHER_CAPTURE)
        }
        (Json::String(text), ty) => literal(text, &ty),
        (other, ty) => literal(&other.to_string(), &ty),
    }
}
