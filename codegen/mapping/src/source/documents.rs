//! Fills a list, a map or a record from JSON. The DDL says nothing of what is inside, so a member that is missing or of
//! another type is a violation.

use super::fit::Site;
use super::values::Form;
use crate::expression::{convert, json, quoted_text, whole_cast};
use crate::planner::{Planner, every};
use eventpact_model::database::ColumnType;
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::plan::types::{TEXT, column_type};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator, Unit, Value};
use eventpact_model::schema::Type;

/// Of records, lists and maps inside each other. A recursive type has no end.
const MAX_DEPTH: usize = 16;

impl Planner<'_> {
    pub fn unpacked(&mut self, ty: &Type, value: Expr, site: &Site, depth: usize) -> Option<Value> {
        self.expand()?;
        let element = Expr { kind: ExprKind::Element, ty: ColumnType::Json, nullable: false };
        let declared = ty.required();
        let refused = match (self.form(ty), declared) {
            _ if depth == MAX_DEPTH => format!("a type that nests more than {MAX_DEPTH} levels"),
            (Form::Union(_), _) | (_, Type::Bytes | Type::Fixed(_)) => format!("a `{declared}`"),
            (Form::List(inner), _) => {
                let element = self.unpacked(inner, element, site, depth + 1)?.into();
                return Some(Value::Array { array: unless_null(value), element });
            }
            (Form::Map(inner), _) => {
                let each = self.unpacked(inner, element, site, depth + 1)?.into();
                return Some(Value::Object { object: unless_null(value), value: each });
            }
            (Form::Record(name), _) => {
                let contract = self.contract;
                let fields = contract.types[name].fields().iter().map(|field| {
                    let member = json::member(value.clone(), quoted_text(&field.name), false);
                    Some((field.name.clone(), self.unpacked(&field.ty, member, site, depth + 1)?))
                });
                let fields =
                    if depth == 0 { every(fields)? } else { fields.collect::<Option<_>>()? };
                let kind = ExprKind::Call(Function::IsObject, vec![value]);
                let present = Some(Expr { kind, ty: ColumnType::Bool, nullable: false });
                return Some(Value::Record { present, fields });
            }
            (Form::Scalar, _) => {
                let value = self.scalar_in(value, declared);
                let value = value.map_err(|error| self.report(error.at(site.span))).ok()?;
                return Some(Value::Scalar { value, ty: declared.clone() });
            }
        };
        let help = "give it a `select` of its own, and take each value with `->>`";
        let error = Diagnostic::error("type-mismatch", format!("JSON cannot fill {refused}"));
        self.fail(error.at(site.span).help(help))
    }

    fn scalar_in(&self, value: Expr, ty: &Type) -> Result<Expr, crate::planner::Refusal> {
        let parsed = |ty: &ColumnType| whole_cast(json::unquoted(value), ty, self.dialect());
        Ok(match ty {
            // A cast to the field's size would round, where the field's own check refuses.
            Type::Decimal { .. } => parsed(&ColumnType::Decimal(None))?,
            Type::TimestampMillis => {
                let instant = parsed(&column_type(&Type::Timestamp))?;
                Expr::strict(ExprKind::Truncate(Unit::Millisecond, instant.into()), column_type(ty))
            }
            _ => convert(parsed(&column_type(ty))?, &column_type(ty)),
        })
    }
}

/// JSON's null as SQL's.
fn unless_null(value: Expr) -> Expr {
    let kind = Expr::strict(ExprKind::Call(Function::JsonType, vec![value.clone()]), TEXT);
    value.only_if(kind.test(Operator::NotEqual, quoted_text("null")))
}
