//! The checks that a contract's fields put on the values that fill them.

use super::interval::Interval;
use super::size::Size;
use super::values::Values;
use super::{Check, Column, Search};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::types::Digits;
use eventpact_model::plan::{Expr, RelationId, Value};
use eventpact_model::schema::pattern::{self, Language};
use eventpact_model::schema::{Field, Format, Shape, Type};
use serde_json::Value as Json;

impl<'a> Search<'a> {
    /// Returns the size of the whole state.
    pub(super) fn state(&mut self) -> Size {
        let record = Type::Named(self.entry.contract.record.clone());
        self.value(&self.query.value, &record, None)
    }

    /// `field` is given where the value fills one, and so must meet its constraints.
    fn value(&mut self, value: &'a Value, ty: &Type, field: Option<&Field>) -> Size {
        let ty = ty.required();
        let inner = match ty {
            Type::List(inner) | Type::Map(inner) => inner,
            _ => ty,
        };
        let shape = ty.named().map(|name| &self.entry.contract.types[name].shape);
        let size = match value {
            Value::Scalar { value, ty } | Value::Aggregate { value, ty, .. } => {
                self.scalar(value, ty, field)
            }
            Value::Record { present, fields } => {
                if let Some(present) = present {
                    self.values(present);
                }
                let declared = match shape {
                    Some(Shape::Record { fields }) => &fields[..],
                    _ => &[],
                };
                declared
                    .iter()
                    .zip(fields)
                    .map(|(field, (_, value))| {
                        // Only JSON leaves that to run time.
                        if let Value::Scalar { value, .. } = value
                            && value.nullable
                            && !field.ty.is_optional()
                        {
                            self.report(Check::Cast, value, format!("can lack `{}`", field.name));
                        }
                        self.member(field, value)
                    })
                    .sum()
            }
            Value::Union { branches: given } => {
                let declared = match shape {
                    Some(Shape::Union { branches }) => &branches[..],
                    _ => &[],
                };
                let sizes = given.iter().filter_map(|(name, value)| {
                    let branch = declared.iter().find(|branch| branch.name == *name)?;
                    Some(self.member(&branch.as_field(), value))
                });
                sizes.fold(Size::default(), Size::or)
            }
            Value::List { rows, order, element } => {
                for order in order {
                    self.values(&order.by);
                }
                let each = self.value(element, inner, None);
                self.rows_of(*rows, each, field)
            }
            Value::Row { value, .. } => return self.value(value, ty, field),
            Value::Array { array: json, element: each }
            | Value::Object { object: json, value: each }
                if json.ty == ColumnType::Json =>
            {
                self.values(json);
                self.report(Check::Cast, json, "can be JSON of another kind, or hold a null");
                let outer = self.array.or(Some(json));
                let outer = std::mem::replace(&mut self.array, outer);
                let each = self.value(each, inner, None);
                self.array = outer;
                self.items(self.columns(json), each, field)
            }
            Value::Map { rows, key, value } | Value::Groups { rows, key, value } => {
                let key = self.scalar(key, &Type::String, None);
                let each = [self.framed(key), self.value(value, inner, None)].into_iter().sum();
                self.rows_of(*rows, each, field)
            }
            Value::Array { array, element } => {
                self.values(array);
                if !inner.is_optional() {
                    self.report(Check::NullElement, array, "an element can be null");
                }
                self.report(Check::Dimensions, array, "the array can have more than one dimension");
                self.array = Some(array);
                let each = self.value(element, inner, None);
                self.array = None;
                self.items(self.columns(array), each, field)
            }
            Value::Reason => {
                let reason = "the writer can give a reason that is none of the symbols";
                self.report_columns(Check::Symbol, Vec::new(), reason);
                self.scalar_size(ty, None, Vec::new())
            }
            Value::Constant(json) => self.constant_size(json),
            Value::Null | Value::Copy(_) | Value::Object { .. } => Size::default(),
        };
        self.framed(size)
    }

    fn member(&mut self, field: &Field, value: &'a Value) -> Size {
        let path = self.path.iter().chain([&field.name]).map(String::as_str);
        let path = Vec::from_iter(path).join(".");
        let outer = self.path.replace(path);
        let mut size = self.value(value, &field.ty, Some(field));
        if field.claim_check {
            size = self.claim_check(size);
        }
        self.path = outer;
        self.named(&field.name, size)
    }

    fn rows_of(&mut self, rows: RelationId, each: Size, field: Option<&Field>) -> Size {
        self.items(self.links(&self.query[rows]), each, field)
    }

    /// `columns` decide how many items there are.
    fn items(&mut self, columns: Vec<Column>, each: Size, field: Option<&Field>) -> Size {
        let limit = field.and_then(|field| field.max_items);
        if let Some(limit) = limit {
            let reason = format!("can have more than {limit} item(s)");
            self.report_columns(Check::MaxItems, columns.clone(), reason);
        }
        each.repeated(limit, columns)
    }

    fn scalar(&mut self, value: &Expr, ty: &Type, field: Option<&Field>) -> Size {
        let mut values = self.values(value);
        self.calendar(value, &values);
        let is_decimal = matches!(ty, Type::Decimal { .. });
        if values.not_finite && (is_decimal || self.entry.contract.format == Format::Json) {
            self.not_finite(value, values.range);
            values.not_finite = false;
        }
        match ty {
            Type::Decimal { .. } => {
                let scale = Digits::of(&value.ty).map_or(0, |digits| digits.fraction);
                values.range = self.fit(value, values.range.rounded(scale));
            }
            &Type::Fixed(size) if !values.has_length(size) => {
                self.report(Check::FixedSize, value, format!("can have other than {size} byte(s)"));
            }
            Type::Named(name) => match &values.texts {
                Some(texts) if !texts.iter().any(String::is_empty) => {}
                Some(_) => {
                    let reason = "can be empty text, which MySQL stores for an unknown label";
                    self.report(Check::Symbol, value, reason);
                }
                None => {
                    let reason = format!("can be text that is no symbol of `{name}`");
                    self.report(Check::Symbol, value, reason);
                }
            },
            _ => {}
        }
        if let Some(field) = field {
            self.constraints(value, &values, field);
        }
        let limit = field.and_then(|field| field.max_length).map(u64::from);
        self.scalar_size(ty, values.length.into_iter().chain(limit).min(), self.columns(value))
    }

    fn constraints(&mut self, value: &Expr, values: &Values, field: &Field) {
        let is_at_least = Interval::is_at_least as fn(Interval, Interval) -> bool;
        for (check, limit, holds, side) in [
            (Check::Min, &field.min, is_at_least, "below"),
            (Check::Max, &field.max, Interval::is_at_most, "above"),
        ] {
            let Some(limit) = limit else { continue };
            let limit =
                if let Json::String(text) = limit { text.clone() } else { limit.to_string() };
            if !Interval::parse(&limit).is_some_and(|limit| holds(values.range, limit)) {
                self.report(check, value, format!("can be {side} {limit}"));
            } else if values.not_finite {
                self.report(check, value, "can be NaN, which is within no limit");
            }
        }
        if let Some(limit) = field.max_length
            && values.length.is_none_or(|length| length > limit.into())
        {
            let unit = if *field.ty.required() == Type::Bytes { "byte" } else { "character" };
            self.report(Check::MaxLength, value, format!("can have more than {limit} {unit}(s)"));
        }
        if let Some(wanted) = &field.pattern {
            let allowed = Language::new(Some(wanted), None);
            let matches = match &values.texts {
                Some(texts) => texts.iter().all(|text| allowed.contains(text)),
                None => {
                    let length = values.length.and_then(|length| length.try_into().ok());
                    Language::new(values.shape, length).outside(&allowed)
                        == pattern::Search::NoneExists
                }
            };
            if !matches {
                self.report(Check::Pattern, value, "can be text that its pattern does not match");
            }
        }
    }
}
