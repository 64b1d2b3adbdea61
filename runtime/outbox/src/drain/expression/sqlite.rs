//! SQLite's own functions: its dates with their modifiers, and `printf`.

use super::numbers::out_of_range;
use super::{Checked, Datum, Violation, ill_typed, text, times};
use bigdecimal::{BigDecimal, FromPrimitive, RoundingMode};
use chrono::{Datelike, Months, NaiveDate, NaiveDateTime, SubsecRound, TimeDelta, Timelike};

/// SQLite counts milliseconds, and never rounds up to the next second. A modifier that it cannot read gives null.
pub fn modified(value: &Datum, modifiers: &[Datum]) -> Checked<Datum> {
    let mut at = match value {
        Datum::Time(time) => NaiveDate::from_yo_opt(2000, 1).ok_or_else(ill_typed)?.and_time(*time),
        _ => times::moment(value)?,
    };
    at = if at.nanosecond() > 999_000_000 { at.trunc_subsecs(3) } else { at.round_subsecs(3) };
    for modifier in modifiers {
        let Datum::Text(modifier) = modifier else { return Err(ill_typed()) };
        match moved(at, &modifier.to_ascii_lowercase())? {
            Some(next) => at = next,
            None => return Ok(Datum::Null),
        }
    }
    Datum::Moment(at).in_calendar().cloned()
}

fn moved(at: NaiveDateTime, modifier: &str) -> Checked<Option<NaiveDateTime>> {
    let unknown = || Violation::new("the modifier of a date is not one that a mapping can use");
    let (first, unit) = modifier.split_once(' ').ok_or_else(unknown)?;
    let midnight = |date: Option<NaiveDate>| Ok(date.map(Into::into));
    let millis = match (first, unit.trim_start().strip_suffix('s').unwrap_or(unit.trim_start())) {
        ("start", "of day") => return midnight(Some(at.date())),
        ("start", "of month") => return midnight(at.date().with_day(1)),
        ("start", "of year") => return midnight(at.date().with_ordinal(1)),
        ("weekday", day) => {
            let own = at.weekday().num_days_from_sunday();
            let ahead =
                day.parse().ok().filter(|day: &u32| *day < 7).map(|day| (day + 7 - own) % 7);
            return Ok(ahead.and_then(|days| at.checked_add_signed(TimeDelta::days(days.into()))));
        }
        (_, "second") => 1e3,
        (_, "minute") => 6e4,
        (_, "hour") => 36e5,
        (_, "day") => 864e5,
        (_, "month") => 30.0 * 864e5,
        (_, "year") => 365.0 * 864e5,
        _ => return Err(unknown()),
    };
    let Some(mut count) = first.parse::<f64>().ok().filter(|it| it.is_finite()) else {
        return Ok(None);
    };
    let mut start = Some(at);
    if millis > 864e5 {
        // A day that the month lacks runs over into the next.
        let months = count.trunc() * if unit.contains("year") { 12.0 } else { 1.0 };
        let (by, days) = (Months::new(months.abs() as u32), TimeDelta::days(at.day0().into()));
        let first = at - days;
        start =
            if months < 0.0 { first.checked_sub_months(by) } else { first.checked_add_months(by) };
        (start, count) = (start.and_then(|it| it.checked_add_signed(days)), count.fract());
    }
    let rest = TimeDelta::try_milliseconds((count * millis).round() as i64);
    start
        .zip(rest)
        .and_then(|(at, rest)| at.checked_add_signed(rest))
        .map(Some)
        .ok_or_else(out_of_range)
}

pub fn strftime(at: NaiveDateTime, format: &str) -> Checked<String> {
    text::filled(format, |code| match code {
        'f' => Ok(at.format("%S%.3f").to_string()),
        _ if "deFGgHIjklmMpPRsSTUuVwWY%".contains(code) => {
            Ok(at.format(&format!("%{code}")).to_string())
        }
        _ => Err(ill_typed()),
    })
}

/// One conversion of `printf`. `style` is its flags and its letter, and a negative precision is none.
pub fn printed(value: &Datum, style: &str, width: i128, precision: i128) -> Checked<String> {
    let size = |size: i128| u16::try_from(size).ok().map(usize::from);
    let (width, precision, has) =
        (size(width).unwrap_or(0), size(precision), |c| style.contains(c));
    let sign = |is_negative| match is_negative {
        true => "-",
        false => style.matches(['+', ' ']).next_back().unwrap_or(""),
    };
    let commas = |digits: String| if has(',') { text::thousands(&digits) } else { digits };
    let shown = match value {
        Datum::Text(text) if has('!') => {
            text.chars().take(precision.unwrap_or(usize::MAX)).collect()
        }
        Datum::Text(text) => {
            let kept = text.get(..precision.unwrap_or(usize::MAX).min(text.len()));
            kept.ok_or_else(|| Violation::new("`printf` cuts a character in two"))?.into()
        }
        &Datum::Integer(number) => {
            let (sign, digits) = match style.chars().last() {
                Some('x') => ("", format!("{:x}", number as u64)),
                Some('X') => ("", format!("{:X}", number as u64)),
                Some('o') => ("", format!("{:o}", number as u64)),
                _ => (sign(number < 0), number.unsigned_abs().to_string()),
            };
            let filled = if has('0') { width.saturating_sub(sign.len()) } else { 0 };
            let least = precision.unwrap_or(0).max(filled);
            format!("{sign}{}", commas(format!("{digits:0>least$}")))
        }
        &Datum::Float(number) => {
            let exact = BigDecimal::from_f64(number.abs()).ok_or_else(out_of_range)?;
            // No more than 16 digits count.
            let sure = 16 + exact.fractional_digit_count() - exact.digits() as i64;
            let places = precision.unwrap_or(6) as i64;
            let rounded = exact.with_scale_round(places.min(sure), RoundingMode::HalfUp);
            let (sign, digits) = (sign(number < 0.0), rounded.with_scale(places).to_plain_string());
            let least = if has('0') && !has('-') { width.saturating_sub(sign.len()) } else { 0 };
            format!("{sign}{:0>least$}", commas(digits))
        }
        _ => return Err(ill_typed()),
    };
    let length = if has('!') { shown.chars().count() } else { shown.len() };
    let padding = " ".repeat(width.saturating_sub(length));
    Ok(if has('-') { shown + &padding } else { padding + &shown })
}
