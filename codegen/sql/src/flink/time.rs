//! The parts of dates and times, and their counts since 1970.
//!
//! Parts are read from the formatted value: before 1970, Flink's `EXTRACT`, `HOUR` and cast to a date round up.

use crate::joiner::{COMPUTE_EARLIER, Result, refuse};
use eventpact_model::plan::Unit;
use eventpact_model::schema::Type;

fn part(value: &str, pattern: &str) -> String {
    format!("CAST(DATE_FORMAT({value}, '{pattern}') AS BIGINT)")
}

pub fn date_of(timestamp: &str) -> String {
    format!("CAST(DATE_FORMAT({timestamp}, 'yyyy-MM-dd') AS DATE)")
}

/// A date or a time as a count of its unit.
pub fn count_of(value: &str, ty: &Type) -> String {
    let days = |date| format!("CAST(TIMESTAMPDIFF(DAY, DATE '1970-01-01', {date}) AS BIGINT)");
    let (per_second, fraction) = match ty {
        Type::Date => return days(value.to_owned()),
        Type::TimestampMillis => (1000, "SSS"),
        _ => (1_000_000, "SSSSSS"),
    };
    let [hour, minute, second, fraction] = ["H", "m", "s", fraction].map(|it| part(value, it));
    format!(
        "((({} * 24 + {hour}) * 60 + {minute}) * 60 + {second}) * {per_second} + {fraction}",
        days(date_of(value))
    )
}

/// The time of a count whose last `digits` are the fraction of a second. `FROM_UNIXTIME` is Julian before 1582.
pub fn from_count(count: &str, digits: u32) -> String {
    let unit = 10u32.pow(digits);
    let fraction = format!("MOD(MOD({count}, {unit}) + {unit}, {unit})");
    let second = format!("TO_TIMESTAMP_LTZ(({count} - {fraction}) / {unit}, 0)");
    format!(
        "CAST(DATE_FORMAT({second}, 'yyyy-MM-dd HH:mm:ss.') || LPAD(CAST({fraction} AS STRING), {digits}, '0') AS TIMESTAMP(6))"
    )
}

pub fn extracted(value: &str, unit: Unit) -> Result {
    let pattern = match unit {
        Unit::Year => "y",
        Unit::Quarter => "Q",
        Unit::Month => "M",
        Unit::Day => "d",
        Unit::Hour => "H",
        Unit::Minute => "m",
        Unit::Second => "s",
        _ => return refuse(format!("extract the {unit}"), COMPUTE_EARLIER),
    };
    Ok(part(&format!("CAST({value} AS TIMESTAMP(6))"), pattern))
}

pub fn truncated(value: &str, unit: Unit) -> Result {
    let pattern = match unit {
        Unit::Year => "yyyy-01-01 00:00:00",
        Unit::Month => "yyyy-MM-01 00:00:00",
        Unit::Day => "yyyy-MM-dd 00:00:00",
        Unit::Hour => "yyyy-MM-dd HH:00:00",
        Unit::Minute => "yyyy-MM-dd HH:mm:00",
        Unit::Second => "yyyy-MM-dd HH:mm:ss",
        Unit::Millisecond => "yyyy-MM-dd HH:mm:ss.SSS",
        _ => return refuse(format!("find the start of a {unit}"), COMPUTE_EARLIER),
    };
    Ok(format!("CAST(DATE_FORMAT({value}, '{pattern}') AS TIMESTAMP(6))"))
}
