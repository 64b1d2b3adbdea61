//! PostgreSQL's intervals: months, days and microseconds, which are kept apart because months and days vary in length.

use super::numbers::{Arithmetic, out_of_range};
use super::{Checked, Datum, ill_typed};
use bigdecimal::BigDecimal;
use chrono::{Months, NaiveDateTime, TimeDelta};
use eventpact_wire::plan::Unit;

const SECOND: i128 = 1_000_000;
const DAY: i128 = 86_400 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Interval {
    months: i32,
    days: i32,
    micros: i64,
}

pub fn seconds(micros: i128) -> Datum {
    Datum::Decimal(BigDecimal::new(micros.into(), 6))
}

impl Interval {
    /// `P1M2DT3.000004S`, as the compiler writes it.
    pub fn parse(text: &str) -> Option<Self> {
        let (months, rest) = text.strip_prefix('P')?.split_once('M')?;
        let (days, seconds) = rest.strip_suffix('S')?.split_once("DT")?;
        let micros = seconds.replace('.', "").parse().ok()?;
        Some(Self { months: months.parse().ok()?, days: days.parse().ok()?, micros })
    }

    fn of([months, days, micros]: [i128; 3]) -> Checked<Datum> {
        match (months.try_into(), days.try_into(), micros.try_into()) {
            (Ok(months), Ok(days), Ok(micros)) => {
                Ok(Datum::Interval(Self { months, days, micros }))
            }
            _ => Err(out_of_range()),
        }
    }

    fn parts(self) -> [i128; 3] {
        [self.months.into(), self.days.into(), self.micros.into()]
    }

    /// What intervals are compared by: a month has 30 days.
    pub fn length(self) -> i128 {
        let [months, days, micros] = self.parts();
        (months * 30 + days) * DAY + micros
    }

    pub fn extract(self, unit: Unit) -> Checked<Datum> {
        let [months, days, micros] = self.parts();
        Ok(Datum::Integer(match unit {
            // Here a year has 365.25 days.
            Unit::Epoch => return Ok(seconds(self.length() + months / 12 * 21 * DAY / 4)),
            Unit::Year => months / 12,
            Unit::Month => months % 12,
            Unit::Day => days,
            Unit::Hour => micros / (3600 * SECOND),
            Unit::Minute => micros / (60 * SECOND) % 60,
            Unit::Second => micros / SECOND % 60,
            Unit::Microsecond => micros % (60 * SECOND),
            _ => return Err(ill_typed()),
        }))
    }

    fn added(self, sign: i128, at: NaiveDateTime) -> Option<NaiveDateTime> {
        let [months, days, micros] = self.parts().map(|part| part * sign);
        let count = Months::new(months.unsigned_abs().try_into().ok()?);
        let at =
            if months < 0 { at.checked_sub_months(count) } else { at.checked_add_months(count) };
        at?.checked_add_signed(TimeDelta::microseconds((days * DAY + micros).try_into().ok()?))
    }
}

pub fn arithmetic(operator: Arithmetic, a: &Datum, b: &Datum) -> Checked<Datum> {
    use {Arithmetic::*, Datum::*};
    let sign = if matches!(operator, Subtract) { -1 } else { 1 };
    let between = |length: TimeDelta| {
        let micros = i128::from(length.num_microseconds().ok_or_else(out_of_range)?);
        self::Interval::of([0, micros / DAY, micros % DAY])
    };
    match (a.in_calendar()?, operator, b.in_calendar()?) {
        (Moment(at), Add | Subtract, Interval(by)) => {
            by.added(sign, *at).map(Moment).ok_or_else(out_of_range)
        }
        (Moment(a), Subtract, Moment(b)) => between(*a - *b),
        (Time(a), Subtract, Time(b)) => between(*a - *b),
        (Interval(a), Add | Subtract, Interval(b)) => {
            self::Interval::of([0, 1, 2].map(|at| a.parts()[at] + sign * b.parts()[at]))
        }
        (Interval(a), Multiply, Integer(count)) => {
            self::Interval::of(a.parts().map(|it| it.saturating_mul(*count)))
        }
        _ => Err(ill_typed()),
    }
}
