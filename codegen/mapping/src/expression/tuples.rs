//! Compares rows of values, as in `(a, b) < (c, d)`.

use super::{binary, refused};
use crate::planner::Refusal;
use eventpact_model::database::Dialect;
use eventpact_model::plan::Expr;
use eventpact_model::plan::Operator::{self, *};

/// Each value but the last is compared twice, and makes the result deeper.
const MAX_VALUES: usize = 16;

pub fn compared(
    left: Vec<Expr>,
    operator: Operator,
    right: Vec<Expr>,
    dialect: Dialect,
) -> Result<Expr, Refusal> {
    let help = format!(
        "compare two rows with the same number of values, at most {MAX_VALUES}, with `=`, `<>`, `<` or `>`"
    );
    let other = || refused::unsupported("this use of a row of values", &help);
    let fits = left.len() == right.len() && left.len() <= MAX_VALUES;
    let mut pairs = left.into_iter().zip(right).rev();
    let (a, b) = pairs.next().filter(|_| fits).ok_or_else(other)?;
    pairs.try_fold(binary(a, operator, b, dialect)?, |rest, (a, b)| {
        let test = |operator| binary(a.clone(), operator, b.clone(), dialect);
        Ok(match operator {
            Equal => test(Equal)?.test(And, rest),
            NotEqual | Distinct => test(operator)?.test(Or, rest),
            Less | LessOrEqual => test(Less)?.test(Or, test(Equal)?.test(And, rest)),
            Greater | GreaterOrEqual => test(Greater)?.test(Or, test(Equal)?.test(And, rest)),
            _ => return Err(other()),
        })
    })
}
