//! Ways to build a typed expression, and what follows from its form.

use super::types::{Digits, TEXT};
use super::{ColumnRef, Expr, ExprKind, Nulls, Operator};
use crate::database::ColumnType;

impl Expr {
    /// For a result that is null exactly if an operand is.
    pub fn strict(kind: ExprKind, ty: ColumnType) -> Self {
        let mut expr = Self { kind, ty, nullable: false };
        expr.nullable = expr.operands().iter().any(|operand| operand.nullable);
        expr
    }

    pub fn negated(self) -> Self {
        Self::strict(ExprKind::Not(self.into()), ColumnType::Bool)
    }

    pub fn null_test(self) -> Self {
        Self { kind: ExprKind::IsNull(self.into()), ty: ColumnType::Bool, nullable: false }
    }

    pub fn test(self, operator: Operator, right: Self) -> Self {
        Self::strict(ExprKind::Binary(self.into(), operator, right.into()), ColumnType::Bool)
    }

    /// Balanced, so that many tests do not make a deep expression.
    pub fn combined(mut tests: Vec<Self>, operator: Operator) -> Option<Self> {
        if tests.len() < 2 {
            return tests.pop();
        }
        let right = tests.split_off(tests.len() / 2);
        Some(Self::combined(tests, operator)?.test(operator, Self::combined(right, operator)?))
    }

    /// Null unless the condition is true.
    pub fn only_if(self, condition: Self) -> Self {
        let null = Self { ty: self.ty.clone(), ..Self::null() };
        let (arms, otherwise) = (vec![(condition, self)], null.clone().into());
        Self { kind: ExprKind::Case { subject: None, arms, otherwise }, ..null }
    }

    pub fn null() -> Self {
        Self { kind: ExprKind::Null, ty: TEXT, nullable: true }
    }

    pub fn literal(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// As in SQL, null and quoted text take their type from their surroundings.
    pub fn is_untyped(&self) -> bool {
        self.kind == ExprKind::Null || self.literal().is_some() && self.ty == TEXT
    }

    /// A constant needs only the digits that it has.
    pub fn digits(&self) -> Option<Digits> {
        let declared = Digits::of(&self.ty)?;
        Some(self.literal().map_or(declared, digits))
    }

    /// The columns whose null makes the whole value null.
    pub fn needed_columns(&self) -> Vec<&ColumnRef> {
        use ExprKind::*;
        use Operator::*;
        match &self.kind {
            Column(column) => vec![column],
            In(value, _) | Between { value, .. } => value.needed_columns(),
            Call(function, arguments) => match function.signature().nulls {
                Nulls::Strict => arguments.iter().flat_map(Self::needed_columns).collect(),
                Nulls::First => arguments[0].needed_columns(),
                Nulls::Skipped => Vec::new(),
            },
            Binary(_, And | Or | Distinct, _) | IsNull(_) | Case { .. } | Routine(..) => Vec::new(),
            Aggregate { .. } | Collect(_) | Subquery(_) => Vec::new(),
            _ => self.operands().into_iter().flat_map(Self::needed_columns).collect(),
        }
    }

    pub fn enum_column(&self) -> Option<(&ColumnRef, &[String])> {
        match (&self.kind, &self.ty) {
            (ExprKind::Column(column), ColumnType::Enum { labels, .. }) => Some((column, labels)),
            (ExprKind::Cast(inner), &TEXT) => inner.enum_column(),
            _ => None,
        }
    }
}

/// The digits that a number's text has.
pub fn digits(number: &str) -> Digits {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    Digits {
        whole: whole.trim_start_matches(['-', '0']).len() as u32,
        fraction: fraction.len() as u32,
    }
}

#[test]
fn a_call_needs_the_columns_whose_null_it_passes_on() {
    use super::{Function, RelationId};
    let column = |name: &str| {
        let kind = ExprKind::Column(ColumnRef { relation: RelationId::ROOT, column: name.into() });
        Expr { kind, ty: TEXT, nullable: true }
    };
    let needed = |function| {
        let call = Expr::strict(ExprKind::Call(function, vec![column("a"), column("b")]), TEXT);
        String::from_iter(call.needed_columns().iter().map(|own| &*own.column))
    };
    assert_eq!([Function::Trim, Function::NullIf, Function::Coalesce].map(needed), ["ab", "a", ""]);
}
