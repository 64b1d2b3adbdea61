//! The values that a cast gives, and those that it refuses.

use super::expressions::is_float;
use super::interval::Interval;
use super::values::Values;
use super::{Check, Search};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::Expr;
use eventpact_model::plan::types::{Digits, TEXT, describe, is_text};

fn is_moment(ty: &ColumnType) -> bool {
    matches!(ty, ColumnType::Date | ColumnType::Time { .. } | ColumnType::Timestamp { .. })
}

impl Search<'_> {
    pub(super) fn cast(&mut self, expr: &Expr, inner: &Expr, given: Values) -> Values {
        use ColumnType::*;
        let (from, to) = (&inner.ty, &expr.ty);
        self.calendar(inner, &given);
        match (from, to) {
            (_, Text { max_length, .. }) => {
                let length = given.length.into_iter().chain(max_length.map(Into::into)).min();
                let is_whole = max_length.is_none();
                let texts = given.texts.filter(|_| *to == TEXT && is_text(from));
                Values { texts, shape: given.shape.filter(|_| is_whole), ..Values::text(length) }
            }
            (Bytes { .. }, Bytes { .. }) => given,
            (_, ColumnType::Interval) => Values::ANY,
            (Bytes { .. }, Uuid) if given.has_length(16) => Values::typed(to),
            (Bool | Integer { .. }, Bool) => Values::typed(to),
            (Bool | Integer { .. } | Decimal(_) | Float32 | Float64, _) => {
                self.convert_number(expr, from, given)
            }
            (
                Time { precision } | Timestamp { precision, .. },
                Time { precision: kept } | Timestamp { precision: kept, .. },
            ) if kept < precision => self.moved(expr),
            _ if is_moment(from) => Values::typed(to),
            _ => {
                let reason = format!("can be a value that is not valid as {}", describe(to));
                self.report(Check::Cast, inner, reason);
                let not_finite = is_float(to) || matches!(to, Decimal(_)) && !self.is_drained();
                Values { not_finite, ..Values::typed(to) }
            }
        }
    }

    fn convert_number(&mut self, expr: &Expr, from: &ColumnType, given: Values) -> Values {
        let (to, Values { mut range, mut not_finite, .. }) = (&expr.ty, given);
        if is_float(to) {
            // A float refuses what is too near to zero, as it does what is too large.
            let most = if *to == ColumnType::Float32 { 37 } else { 300 };
            let fits = match Digits::of(from) {
                Some(digits) if self.dialect == Dialect::Sqlite => {
                    range.is_bounded() && digits.fraction <= most
                }
                Some(digits) => digits.whole.max(digits.fraction) <= most,
                None => matches!(from, ColumnType::Float32 | ColumnType::Bool),
            };
            if !fits {
                let reason = format!("can be too large or too small for {}", describe(to));
                self.report(Check::Overflow, expr, reason);
            }
            return Values { range, not_finite, ..Values::typed(to) };
        }
        if not_finite && (self.is_drained() || matches!(to, ColumnType::Integer { .. })) {
            self.not_finite(expr, range);
            not_finite = false;
        }
        if is_float(from) {
            // The float may have been rounded past the range of the number that it was made from.
            range = range.times(Interval::whole(0, 2));
        }
        match Digits::of(to) {
            Some(digits) => {
                let range = self.fit(expr, range.rounded(digits.fraction));
                Values { range, not_finite, ..Values::typed(to) }
            }
            None => Values { range, not_finite, ..Values::ANY },
        }
    }
}
