//! PostgreSQL's operations on dates and times. An instant is always held in UTC, so no session's zone plays a part.

use super::super::plan::Type;
use super::{Checked, Datum, Violation, ill_typed};
use chrono::{
    Datelike, NaiveDate, NaiveDateTime, NaiveTime, Offset, SubsecRound, TimeDelta, TimeZone,
    Timelike,
};
use eventpact_wire::plan::Unit;
use eventpact_wire::{text, time};

/// ISO 8601, with a space or a `T`. An offset turns the time into UTC, as it does in SQLite.
pub fn parse(written: &str, ty: &Type) -> Option<Datum> {
    let moment = || {
        let with_zone = || {
            let spaced = written.replacen(" +", "+", 1).replacen(" -", "-", 1);
            text::parse_timestamp(&spaced).map(|at| at.naive_utc())
        };
        let midnight = || text::parse_date(written).map(NaiveDateTime::from);
        text::parse_local_timestamp(written).or_else(|_| with_zone()).or_else(|_| midnight()).ok()
    };
    match ty {
        Type::Time(_) => text::parse_time(written).ok().map(Datum::Time),
        Type::Date => {
            moment().filter(|at| at.time() == NaiveTime::MIN).map(|at| Datum::Date(at.date()))
        }
        Type::Instant(_) | Type::Local(_) => moment().map(Datum::Moment),
        _ => None,
    }
}

/// A date plus or minus days, or minus a date.
pub fn days(date: &Datum, other: &Datum, minus: bool) -> Checked<Datum> {
    match (date.in_calendar()?, other.in_calendar()?) {
        (Datum::Date(a), Datum::Date(b)) => Ok(Datum::Integer((*a - *b).num_days().into())),
        (Datum::Date(date), Datum::Integer(days)) => {
            let days = i128::from(time::days(*date)) + if minus { -days } else { *days };
            Ok(Datum::Date(time::from_days(days.try_into().map_err(|_| time::too_far())?)?))
        }
        _ => Err(ill_typed()),
    }
}

pub fn moment(value: &Datum) -> Checked<NaiveDateTime> {
    match *value.in_calendar()? {
        Datum::Date(date) => Ok(date.into()),
        Datum::Time(time) => Ok(NaiveDate::default().and_time(time)),
        Datum::Moment(at) => Ok(at),
        _ => Err(ill_typed()),
    }
}

pub fn extract(unit: Unit, value: &Datum) -> Checked<Datum> {
    if let Datum::Interval(interval) = value {
        return interval.extract(unit);
    }
    let at = moment(value)?;
    Ok(Datum::Integer(match unit {
        Unit::Epoch => {
            return Ok(super::intervals::seconds(at.and_utc().timestamp_micros().into()));
        }
        Unit::Millennium => ((at.year() + 999) / 1000).into(),
        Unit::Century => ((at.year() + 99) / 100).into(),
        Unit::Decade => (at.year() / 10).into(),
        Unit::IsoYear => at.iso_week().year().into(),
        Unit::Week => at.iso_week().week().into(),
        Unit::DayOfYear => at.ordinal().into(),
        Unit::DayOfWeek => at.weekday().num_days_from_sunday().into(),
        Unit::IsoDayOfWeek => at.weekday().number_from_monday().into(),
        Unit::Year => at.year().into(),
        Unit::Quarter => (at.month0() / 3 + 1).into(),
        Unit::Month => at.month().into(),
        Unit::Day => at.day().into(),
        Unit::Hour => at.hour().into(),
        Unit::Minute => at.minute().into(),
        Unit::Second => at.second().into(),
        Unit::Millisecond => (at.second() * 1000 + at.nanosecond() / 1_000_000).into(),
        Unit::Microsecond => (at.second() * 1_000_000 + at.nanosecond() / 1000).into(),
    }))
}

pub fn truncate(unit: Unit, value: &Datum) -> Checked<Datum> {
    let at = moment(value)?;
    let first = |month| NaiveDate::from_ymd_opt(at.year(), month, 1).map(NaiveDateTime::from);
    let start = match unit {
        Unit::Year => first(1),
        Unit::Quarter => first(at.month0() / 3 * 3 + 1),
        Unit::Month => first(at.month()),
        Unit::Week => at.date().week(chrono::Weekday::Mon).checked_first_day().map(Into::into),
        Unit::Day => Some(at.date().into()),
        Unit::Hour => at.date().and_hms_opt(at.hour(), 0, 0),
        Unit::Minute => at.date().and_hms_opt(at.hour(), at.minute(), 0),
        Unit::Second => Some(at.trunc_subsecs(0)),
        Unit::Millisecond => Some(at.trunc_subsecs(3)),
        _ => None,
    };
    start.map(Datum::Moment).ok_or_else(ill_typed)
}

/// An instant as a local time of the zone, or the other way round.
pub fn at_zone(name: &str, value: &Datum, is_instant: bool) -> Checked<Datum> {
    let zone = chrono_tz::TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(name));
    let zone = zone.ok_or_else(|| Violation::new(format!("there is no time zone `{name}`")))?;
    let at = moment(value)?;
    // The tables of summer time end with 2099. A later year follows the last one that has the same calendar.
    let twin = |year| at.with_year(year).filter(|twin| twin.weekday() == at.weekday());
    let ruled =
        if at.year() > 2098 { (2060..=2098).rev().find_map(twin).unwrap_or(at) } else { at };
    if is_instant {
        return Ok(Datum::Moment(at + zone.offset_from_utc_datetime(&ruled).fix()));
    }
    // A time that repeats is the later one, and one that is skipped has the offset from before.
    let before = || zone.offset_from_utc_datetime(&(ruled - TimeDelta::days(1)));
    Ok(Datum::Moment(
        at - zone.offset_from_local_datetime(&ruled).latest().unwrap_or_else(before).fix(),
    ))
}
