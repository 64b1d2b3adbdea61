//! Fills one declared type from what `select` gives for it. A value can be null only where its type is optional.

use super::fit::Site;
use crate::expression::{arrays, json};
use crate::planner::{Columns, Inputs, Planner};
use eventpact_model::database::ColumnType;
use eventpact_model::diagnostic::{Diagnostic, Span};
use eventpact_model::plan::types::{TEXT, describe};
use eventpact_model::plan::{Expr, ExprKind, Function, RelationId, Take, Value};
use eventpact_model::schema::{Field, Shape, Type};
use eventpact_model::syntax::{Selected, Text};

/// What a declared type needs from a source, whether or not it is optional.
#[derive(Clone, Copy)]
pub enum Form<'t> {
    Scalar,
    Record(&'t str),
    Union(&'t str),
    List(&'t Type),
    Map(&'t Type),
}

impl Planner<'_> {
    pub fn form<'t>(&self, ty: &'t Type) -> Form<'t> {
        match ty.required() {
            Type::List(element) => Form::List(element),
            Type::Map(element) => Form::Map(element),
            Type::Named(name) => match self.contract.types[name].shape {
                Shape::Record { .. } => Form::Record(name),
                Shape::Union { .. } => Form::Union(name),
                Shape::Enum { .. } => Form::Scalar,
            },
            _ => Form::Scalar,
        }
    }

    /// `at` is the key that `selected` stands under, and `field` is given where the value fills one.
    pub fn value(
        &mut self,
        ty: &Type,
        selected: &Selected,
        at: &Span,
        field: Option<&Field>,
    ) -> Option<Value> {
        match selected {
            Selected::Nested(nested) => self.within(|this| this.nested(ty, nested, at)),
            Selected::Expression(text) if text.trim().eq_ignore_ascii_case("default") => {
                self.default(field, text)
            }
            Selected::Expression(text) => {
                if let (Form::Map(element), None) = (self.form(ty), &self.group)
                    && let Some(map) = self.within(|this| {
                        let entries = this.entries(text, element.required(), ty.is_optional())?;
                        Some(entries.and_then(|it| this.map_of_entries(element, it, text)))
                    })
                {
                    return map;
                }
                let value = self.expression(text, ty.required(), self.group.clone().as_deref())?;
                self.filled(ty, value, &Site::written(text))
            }
        }
    }

    fn default(&mut self, field: Option<&Field>, text: &Text) -> Option<Value> {
        match field {
            Some(field) if field.default.is_some() => field.default.clone().map(Value::Constant),
            Some(field) if field.ty.is_optional() => Some(Value::Null),
            _ => self.fail(
                Diagnostic::error("unmapped-field", "this field has no `default` to use")
                    .at(&text.span)
                    .help("declare a `default` for the field; to use a column named `default`, add its table, as in `item.default`"),
            ),
        }
    }

    /// A field that `select` leaves out. Its default never stands in, or dropping a column would change events unnoticed.
    pub fn omitted(&mut self, field: &Field, source: &Span) -> Option<Value> {
        let (name, scope) = (&field.name, self.scope());
        let at = field.origin.0.as_ref().unwrap_or(source);
        if self.group.is_some() {
            let error =
                Diagnostic::error("unmapped-field", format!("nothing fills `{name}`")).at(at);
            return self.fail(error.help(format!("give `{name}` an aggregate in `select`")));
        }
        let (known, own) = (self.found.len(), self.own_binding()?.clone());
        if let Some(value) = self.same_named(name) {
            self.blame_use(known, at);
            let value = value?;
            let column = match (&value.kind, &own.columns) {
                (ExprKind::Column(stored), Columns::Stored) => &stored.column,
                _ => name,
            };
            let sql = format!("{}.{column}", own.alias);
            return self.filled(
                &field.ty,
                value,
                &Site { span: at, sql: &sql, omitted: Some(name) },
            );
        }
        if let Some(error) = self.unknown_in_view(&own, "unmapped-field", name) {
            return self.fail(error.at(at));
        }
        let message = format!("nothing fills `{name}`: {}", self.lacks_column(scope, name));
        let error = Diagnostic::error("unmapped-field", message)
            .at(at)
            .related(source, "a field that `select` leaves out is taken from here");
        let mut error = self.missing_column(error, scope, name)?;
        let joined = self.bindings.iter().rev().find_map(|binding| {
            let table = &self.relation(binding.relation?).table;
            let after_alias =
                name.strip_prefix(&binding.alias).and_then(|rest| rest.strip_prefix('_'));
            let column = table.column(name, false).or_else(|| table.column(after_alias?, false))?;
            Some(format!("{}.{}", binding.alias, column.name))
        });
        let remedy = match (self.form(&field.ty), joined) {
            (_, Some(column)) => format!("add `{name}: {column}` to `select`"),
            (Form::Scalar, _) if field.has_fallback() => {
                format!("give `{name}` an expression in `select`, or `default` if nothing holds it")
            }
            (Form::Scalar, _) => format!("give `{name}` an expression in `select`"),
            _ => format!("give `{name}` a nested source in `select`"),
        };
        let guess = error.help.take().filter(|help| !help.starts_with("expected"));
        self.fail(error.help(guess.map_or(remedy.clone(), |guess| format!("{guess}\n{remedy}"))))
    }

    pub fn filled(&mut self, ty: &Type, mut value: Expr, site: &Site) -> Option<Value> {
        if value.ty == ColumnType::Bool && !ty.is_optional() && self.is_decided(&value) {
            value.nullable = false;
        }
        let streams = matches!(self.inputs, Inputs::Streams(_));
        let form = self.form(ty);
        let help = match (form, &value.kind, &value.ty) {
            (_, ExprKind::Null, _) => return self.require(ty, &value, site).map(|()| Value::Null),
            (Form::Scalar, ..) => {
                let (mut value, ty) = (self.fit(ty, value, site)?, ty.required().clone());
                let rows = if self.group.is_none() { lift_total(&mut value) } else { None };
                return Some(match rows {
                    Some(rows) => Value::Aggregate { rows, value, ty },
                    None => Value::Scalar { value, ty },
                });
            }
            (_, ExprKind::Column(column), _) if streams => {
                let copy = self.copy(ty, column, site);
                return self.require(ty, &value, site).and(copy);
            }
            (Form::List(_), ExprKind::Literal(text), &TEXT) if text == "{}" => {
                return Some(Value::Constant(serde_json::Value::Array(Vec::new())));
            }
            (
                Form::List(_) | Form::Map(_) | Form::Record(_),
                _,
                ColumnType::Json | ColumnType::Text { .. },
            ) if self.group.is_none()
                && !value.has_aggregate()
                && let Ok(value) = json::operand(value.clone(), "", self.dialect()) =>
            {
                self.require(ty, &value, site)?;
                return self.unpacked(ty, value, site, 0);
            }
            (Form::List(element), _, ColumnType::Array(stored))
                if self.group.is_none()
                    && (matches!(self.form(element), Form::Scalar)
                        || **stored == ColumnType::Json) =>
            {
                let each = Expr {
                    kind: ExprKind::Element,
                    ty: (**stored).clone(),
                    nullable: element.is_optional(),
                };
                let each = match self.form(element) {
                    Form::Scalar => self
                        .fit(element, each, &Site { sql: "", ..*site })
                        .map(|value| Value::Scalar { value, ty: element.required().clone() }),
                    _ => self.unpacked(element, each, site, 1),
                };
                // With no rows a list is empty, however it is written.
                let is_of_rows = match &value.kind {
                    ExprKind::Subquery(query) => {
                        query.value.as_ref().is_some_and(Expr::has_aggregate)
                    }
                    _ => value.has_aggregate(),
                };
                let is_filled = is_of_rows && value.nullable && !ty.is_optional();
                let value = if is_filled { arrays::or_empty(value) } else { value };
                self.require(ty, &value, site)?;
                return Some(Value::Array { array: value, element: each?.into() });
            }
            (Form::List(_), ..) => {
                "fill it from an array, from JSON, or from a nested source with a `table` and a `match`"
            }
            (Form::Map(_), ..) => {
                "fill it from JSON, or from a nested source with a `table`, a `match`, a `key` and a `value`"
            }
            (Form::Record(_), ..) => {
                "give it a `select` of its own, with an expression for each field"
            }
            (Form::Union(_), ..) => "give it a `select` of its own, with a value for each branch",
        };
        let message = format!(
            "`{}` is {}, which cannot fill a `{}`",
            site.sql,
            describe(&value.ty),
            ty.required()
        );
        self.fail(self.about(Diagnostic::error("type-mismatch", message), &value, site).help(help))
    }
}

/// Replaces a subquery of aggregates by its value, where the field is no more than that, and returns its rows. It is
/// then the same plan as a nested source, which stream processors can run too.
fn lift_total(value: &mut Expr) -> Option<RelationId> {
    match &mut value.kind {
        ExprKind::Cast(inner) => lift_total(inner),
        ExprKind::Call(Function::Coalesce | Function::Round, arguments)
            if arguments[1..].iter().all(|it| it.literal().is_some()) =>
        {
            lift_total(&mut arguments[0])
        }
        ExprKind::Subquery(query) if query.take == Take::Total => {
            let (rows, inner) = (query.rows, query.value.take()?);
            *value = inner;
            Some(rows)
        }
        _ => None,
    }
}
