//! The binary operators of a mapping. The match has no wildcard, so one that is left out does not compile.

use super::numbers::{self, Arithmetic};
use super::{Checked, Datum, Expr, Scope, Type, ill_typed, json, patterns, text, times};
use eventpact_wire::plan::Operator;
use std::cmp::Ordering;

impl Scope<'_> {
    pub(super) fn binary(
        &self,
        (left, operator, right): (&Expr, Operator, &Expr),
        ty: &Type,
    ) -> Checked<Datum> {
        use Operator::*;
        let of = &left.ty;
        let strict = |apply: &dyn Fn(&Datum, &Datum) -> Checked<Datum>| {
            let (a, b) = (self.eval(left)?, self.eval(right)?);
            if a.is_null() || b.is_null() { Ok(Datum::Null) } else { apply(&a, &b) }
        };
        let compare = |test: fn(Ordering) -> bool| {
            strict(&|a, b| Ok(a.compare(b, of, self.engine).map(test).into()))
        };
        let compute = |operator| strict(&|a, b| numbers::arithmetic(operator, a, b, ty));
        let test = |holds: &dyn Fn(&Datum, &Datum) -> Checked<bool>| {
            strict(&|a, b| Ok(Some(holds(a, b)?).into()))
        };
        let like = |folds| strict(&|a, b| text::like(a, b, folds));
        match operator {
            Add | Subtract if *of == Type::Date => {
                strict(&|a, b| times::days(a, b, operator == Subtract))
            }
            Add => compute(Arithmetic::Add),
            Subtract => compute(Arithmetic::Subtract),
            Multiply => compute(Arithmetic::Multiply),
            Divide => compute(Arithmetic::Divide),
            Remainder => compute(Arithmetic::Remainder),
            Concat => strict(&|a, b| Ok(text::join("", [a, b]))),
            Equal => compare(Ordering::is_eq),
            NotEqual => compare(Ordering::is_ne),
            Less => compare(Ordering::is_lt),
            LessOrEqual => compare(Ordering::is_le),
            Greater => compare(Ordering::is_gt),
            GreaterOrEqual => compare(Ordering::is_ge),
            Distinct => {
                let (a, b) = (self.eval(left)?, self.eval(right)?);
                let equal = a.compare(&b, of, self.engine).map(Ordering::is_eq);
                Ok(Some(!equal.unwrap_or(a.is_null() && b.is_null())).into())
            }
            Like => like(matches!(of, Type::Text { folds: true, .. })),
            ILike => like(true),
            And => self.connective(left, right, false),
            Or => self.connective(left, right, true),
            JsonMember | JsonPath => strict(&|a, b| json::member(a, b, false)),
            JsonText | JsonPathText => strict(&|a, b| json::member(a, b, true)),
            HasKey => test(&json::has_key),
            Contains if *of == Type::Json => test(&json::contains),
            Contains | Overlaps => test(&|a, b| self.shares(a, b, of, operator == Contains)),
            Matches | MatchesFolded => {
                test(&|a, b| patterns::matches(a, b, operator == MatchesFolded))
            }
            BitAnd | BitOr => strict(&|a, b| match (a, b) {
                (Datum::Integer(a), Datum::Integer(b)) => {
                    Ok(Datum::Integer(if operator == BitAnd { a & b } else { a | b }))
                }
                _ => Err(ill_typed()),
            }),
        }
    }

    /// An operand with the `deciding` value settles the result, even if the other is a violation.
    fn connective(&self, left: &Expr, right: &Expr, deciding: bool) -> Checked<Datum> {
        let deciding = Some(deciding);
        let a = self.eval(left).map(|a| a.truth());
        if a.as_ref().is_ok_and(|a| *a == deciding) {
            return Ok(deciding.into());
        }
        let b = self.eval(right)?.truth();
        Ok(if b == deciding { b } else { a?.and(b) }.into())
    }
}
