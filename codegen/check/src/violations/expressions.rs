//! The values of an expression, and the steps in it that can fail. No match on an operation has a wildcard, so a new
//! one does not compile until it is judged here.

use super::interval::Interval;
use super::values::Values;
use super::{Check, Search};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{Digits, describe};
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, Function, Operator, Unit};

/// The most characters that the drain makes out of fewer.
const LONGEST_TEXT: u64 = 1 << 24;

pub(super) fn is_float(ty: &ColumnType) -> bool {
    matches!(ty, ColumnType::Float32 | ColumnType::Float64)
}

/// The values of whichever alternative is taken.
pub(super) fn any_of<'e>(
    ty: &ColumnType,
    all: impl IntoIterator<Item = (&'e Expr, Values)>,
) -> Values {
    let given = all.into_iter().filter(|(value, _)| value.kind != ExprKind::Null);
    given.map(|(_, values)| values).reduce(Values::or).unwrap_or_else(|| Values::typed(ty))
}

/// `nullif(x, 0)`
fn skips_zero(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Call(Function::NullIf, pair) => {
            pair[1].literal().is_some_and(|it| it.parse() == Ok(0.0))
        }
        ExprKind::Cast(inner) => {
            matches!(inner.ty, ColumnType::Integer { .. }) && skips_zero(inner)
        }
        _ => false,
    }
}

impl Search<'_> {
    pub(super) fn values(&mut self, expr: &Expr) -> Values {
        use ExprKind::*;
        let (ty, operands) = (&expr.ty, expr.operands());
        let mut given = Vec::from_iter(operands.iter().map(|operand| self.values(operand)));
        match &expr.kind {
            Column(_) | Element => self.read(expr),
            Null => Values { range: Interval::whole(0, 0), ..Values::among(Vec::new()) },
            Literal(text) => Values::literal(text, ty),
            Cast(inner) => self.cast(expr, inner, given.remove(0)),
            Not(_) | IsNull(_) | In(..) | Between { .. } => Values::typed(ty),
            Negate(_) => self.number(expr, given[0].range.negated(), &given),
            Binary(left, operator, right) => self.binary(expr, (left, *operator, right), &given),
            Case { subject, .. } => {
                // After the subject come the pairs of WHEN and THEN, and then the ELSE value.
                let mut arms = Vec::from_iter(operands.into_iter().zip(given));
                let otherwise = arms.pop();
                let results = arms.into_iter().skip(1 + usize::from(subject.is_some())).step_by(2);
                any_of(ty, results.chain(otherwise))
            }
            Call(function, arguments) => self.call(expr, *function, arguments, given),
            Extract(unit, inner) => {
                let is_time = matches!(inner.ty, ColumnType::Time { .. });
                if !is_time {
                    self.calendar(inner, &given[0]);
                }
                let (low, high) = match unit {
                    _ if inner.ty == ColumnType::Interval || *unit == Unit::Epoch => {
                        if inner.ty == ColumnType::Interval {
                            self.overflow(expr);
                        }
                        return Values::typed(ty);
                    }
                    Unit::Year => (1, 9999),
                    Unit::IsoYear | Unit::Epoch => (0, 10_000),
                    Unit::Millennium | Unit::Century | Unit::Decade => (0, 999),
                    Unit::Week => (1, 53),
                    Unit::DayOfYear => (1, 366),
                    Unit::DayOfWeek | Unit::IsoDayOfWeek => (0, 7),
                    Unit::Microsecond => (0, 59_999_999),
                    Unit::Quarter => (1, 4),
                    Unit::Month => (1, 12),
                    Unit::Day => (1, 31),
                    Unit::Hour => (0, if is_time { 24 } else { 23 }),
                    Unit::Minute | Unit::Second => (0, 59),
                    Unit::Millisecond => (0, 59_999),
                };
                Values { range: Interval::whole(low, high), ..Values::typed(ty) }
            }
            Truncate(_, inner) => {
                self.calendar(inner, &given[0]);
                Values::typed(ty)
            }
            // The zone's offset can cross the first or the last new year.
            AtTimeZone(..) => self.moved(expr),
            Aggregate { function, .. } => self.aggregate(expr, *function, given),
            Collect(_) => self.grown(expr, None),
            Subquery(_) | Grouped(..) => given.pop().unwrap_or_else(|| Values::typed(ty)),
            Routine(routine, _) => {
                self.report(
                    Check::Argument,
                    expr,
                    format!("`{}` can refuse its arguments", routine.name),
                );
                Values::of(ty, self.dialect)
            }
        }
    }

    fn read(&mut self, column: &Expr) -> Values {
        use ColumnType::*;
        let fault = match (self.dialect, &column.ty) {
            (Dialect::Postgres, _) => None,
            (Dialect::Sqlite, Date | Timestamp { .. }) => {
                Some((Check::Year, "can be in a year outside 1 to 9999"))
            }
            (Dialect::Sqlite, _) => None,
            (_, Date | Timestamp { .. }) => Some((Check::Year, "can be a zero date")),
            (_, Time { .. }) => Some((Check::TimeOfDay, "can be negative, or 24 hours or more")),
            (_, Other) => Some((Check::StoredType, "can hold a value that has no text")),
            _ => None,
        };
        if let Some((check, reason)) = fault {
            self.report(check, column, reason);
        }
        Values::of(&column.ty, self.dialect)
    }

    /// For a date or a time that is published, or that something is computed from.
    pub(super) fn calendar(&mut self, value: &Expr, values: &Values) {
        match value.ty {
            _ if !values.off_calendar => {}
            ColumnType::Time { .. } => self.report(Check::TimeOfDay, value, "can be 24:00"),
            _ => self.report(Check::Year, value, "can be outside the years 1 to 9999"),
        }
    }

    /// For an operation that can take a date or a time out of the calendar.
    pub(super) fn moved(&mut self, expr: &Expr) -> Values {
        self.calendar(expr, &Values { off_calendar: true, ..Values::ANY });
        Values::typed(&expr.ty)
    }

    /// Returns the part of the range that gets past the check.
    pub(super) fn fit(&mut self, expr: &Expr, range: Interval) -> Interval {
        let room = Interval::of(&expr.ty);
        if range.is_within(room) {
            return range;
        }
        self.overflow(expr);
        range.and(room)
    }

    pub(super) fn overflow(&mut self, expr: &Expr) {
        self.report(Check::Overflow, expr, format!("can overflow {}", describe(&expr.ty)));
    }

    /// The result of arithmetic. A computed decimal has room for every result, and floats are checked apart.
    pub(super) fn number(&mut self, expr: &Expr, range: Interval, operands: &[Values]) -> Values {
        let is_integer = matches!(expr.ty, ColumnType::Integer { .. });
        let range = if is_integer { self.fit(expr, range) } else { range };
        let not_finite = operands.iter().any(|operand| operand.not_finite);
        let typed = Values::typed(&expr.ty);
        // On SQLite the operands may have had more digits than their types.
        let length = typed.length.filter(|_| range.is_bounded() || is_float(&expr.ty));
        Values { range, not_finite, length, ..typed }
    }

    pub(super) fn not_finite(&mut self, value: &Expr, range: Interval) {
        let reason = match self.dialect {
            Dialect::Sqlite => "can be infinite",
            _ if range.is_bounded() => "can be NaN",
            _ => "can be NaN or infinite",
        };
        self.report(Check::NotFinite, value, reason);
    }

    fn binary(
        &mut self,
        expr: &Expr,
        (left, operator, right): (&Expr, Operator, &Expr),
        given: &[Values],
    ) -> Values {
        use Operator::*;
        let (a, b) = (given[0].range, given[1].range);
        if matches!(operator, Divide | Remainder) && b.has_zero() && !skips_zero(right) {
            self.report(Check::Division, right, "can divide by zero");
        }
        let range = match operator {
            Add | Subtract | Multiply | Divide if expr.ty == ColumnType::Interval => {
                self.overflow(expr);
                return Values::ANY;
            }
            Add | Subtract
                if matches!(expr.ty, ColumnType::Date | ColumnType::Timestamp { .. }) =>
            {
                return self.moved(expr);
            }
            BitAnd | BitOr => return Values::typed(&expr.ty),
            Matches | MatchesFolded => {
                if right.literal().is_none() {
                    self.report(Check::Argument, right, "the pattern can be invalid");
                }
                return Values::typed(&expr.ty);
            }
            Contains | Overlaps if left.ty != ColumnType::Json => return Values::typed(&expr.ty),
            Subtract if left.ty == ColumnType::Date => {
                self.calendar(left, &given[0]);
                self.calendar(right, &given[1]);
                return self.number(expr, Interval::whole(-3_652_058, 3_652_058), &[]);
            }
            Add => a.plus(b),
            Subtract => a.plus(b.negated()),
            Multiply => a.times(b),
            Divide => a.over(b, Digits::of(&right.ty)),
            Remainder if matches!(expr.ty, ColumnType::Integer { .. }) => {
                a.remainder(b.abs().plus(Interval::whole(-1, -1)))
            }
            Remainder => a.remainder(b),
            Concat => return self.grown(expr, total(given)),
            Like | ILike => {
                let dangles =
                    |text: &String| (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
                if given[1].texts.as_ref().is_none_or(|texts| texts.iter().any(dangles)) {
                    self.report(Check::Argument, right, "the pattern can end in a backslash");
                }
                return Values::typed(&expr.ty);
            }
            JsonMember | JsonText | JsonPath | JsonPathText | HasKey | Contains | Overlaps => {
                self.parse_json(left);
                return Values::typed(&expr.ty);
            }
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Distinct | And
            | Or => return Values::typed(&expr.ty),
        };
        let is_bounded = a.is_bounded() && b.is_bounded();
        if is_float(&expr.ty) {
            if !is_bounded || expr.ty == ColumnType::Float32 {
                self.overflow(expr);
            }
            // Rounding makes the ends uncertain.
            return self.number(expr, Interval::ALL, given);
        }
        if !is_bounded {
            self.report(Check::EngineLimit, expr, "the number can have too many digits");
        }
        self.number(expr, range, given)
    }

    pub(super) fn parse_json(&mut self, json: &Expr) {
        if !json.columns().into_iter().all(|column| self.is_parsed_json(column)) {
            self.report(Check::Cast, json, "can hold JSON with an escape that is no character");
        }
    }

    /// Whether the engine refuses a bad escape when it stores the document, where others keep its text.
    fn is_parsed_json(&self, column: &ColumnRef) -> bool {
        let stored = self.query[column.relation].table.column(&column.column, true);
        self.dialect == Dialect::Mysql
            || self.dialect == Dialect::Postgres
                && stored.is_some_and(|it| it.ty != ColumnType::Json || it.declared == "jsonb")
    }

    /// Text that can be longer than what it is made of.
    pub(super) fn grown(&mut self, expr: &Expr, length: Option<u64>) -> Values {
        if length.is_none_or(|length| length > LONGEST_TEXT) {
            self.report(Check::EngineLimit, expr, "the text can grow past the engine's limit");
        }
        Values::text(length)
    }
}

/// The length of all the pieces together.
pub(super) fn total(pieces: &[Values]) -> Option<u64> {
    pieces.iter().try_fold(0, |sum: u64, piece| sum.checked_add(piece.length?))
}
