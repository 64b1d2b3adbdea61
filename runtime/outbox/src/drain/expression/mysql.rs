//! MySQL's own functions, as a session with the default language and week computes them.

use super::{Checked, Datum, ill_typed, text};
use bigdecimal::{RoundingMode, Signed};
use chrono::{Datelike, NaiveDate, NaiveDateTime, TimeDelta};

pub fn substring_index<'t>(text: &'t str, separator: &str, count: i128) -> &'t str {
    if count == 0 || separator.is_empty() {
        return "";
    }
    let places = Vec::from_iter(text.match_indices(separator).map(|(at, _)| at));
    match text::at(&places, count - i128::from(count > 0)) {
        Some(at) if count > 0 => &text[..at],
        Some(at) => &text[at + separator.len()..],
        None => text,
    }
}

pub fn find_in_set(item: &str, set: &str) -> i128 {
    let place = set.split(',').position(|own| own == item).filter(|_| !set.is_empty());
    place.map_or(0, |at| at as i128 + 1)
}

pub fn crc32(bytes: &[u8]) -> u32 {
    let shift = |sum: u32, _| (sum >> 1) ^ ((sum & 1) * 0xEDB8_8320);
    !bytes.iter().fold(!0, |sum, byte| (0..8).fold(sum ^ u32::from(*byte), shift))
}

/// Unlike the usual one, it has any length, and a vowel does not part two equal digits.
pub fn soundex(text: &str) -> String {
    let digit = |letter: char| {
        let digits = ('A'..='Z').zip("01230120022455012623010202".chars());
        digits.into_iter().find(|(own, _)| *own == letter).map_or('0', |(_, digit)| digit)
    };
    let letters = text.chars().filter(|c| c.is_ascii_alphabetic() || *c >= 'À');
    let mut letters = letters.map(|c| c.to_ascii_uppercase());
    let Some(first) = letters.next() else { return String::new() };
    let mut digits = vec![digit(first)];
    digits.extend(letters.map(digit).filter(|digit| *digit != '0'));
    digits.dedup();
    format!("{first}{:0<3}", String::from_iter(&digits[1..]))
}

/// `format(number, places)`
pub fn grouped(number: &Datum, places: i128) -> Checked<String> {
    let Datum::Decimal(number) = number else { return Err(ill_typed()) };
    let rounded = number.with_scale_round(places.clamp(0, 30) as i64, RoundingMode::HalfUp);
    let sign = if rounded.is_negative() { "-" } else { "" };
    Ok(format!("{sign}{}", text::thousands(&rounded.abs().to_plain_string())))
}

/// A hundred times the year, plus the week. Without bit 2 of the `mode`, the days before the first week are week 0.
pub fn year_week(date: NaiveDate, mode: i128) -> Checked<i128> {
    let (from_monday, is_whole) = (mode & 1 == 1, matches!(mode & 7, 0 | 2 | 5 | 7));
    let since_first_week = |year| {
        let first = NaiveDate::from_yo_opt(year, 1)?;
        let early = (first.weekday().num_days_from_sunday() + 7 - u32::from(from_monday)) % 7;
        let late = if early > if is_whole { 0 } else { 3 } { 7 } else { 0 };
        Some((year, (date - first + TimeDelta::days(i64::from(early) - late)).num_days()))
    };
    let found = match mode & 2 {
        0 => since_first_week(date.year()),
        _ => [1, 0, -1]
            .iter()
            .find_map(|it| since_first_week(date.year() + it).filter(|it| it.1 >= 0)),
    };
    let (year, days) = found.ok_or_else(ill_typed)?;
    Ok(i128::from(year) * 100 + i128::from(days.div_euclid(7)) + 1)
}

pub fn months_between(from: NaiveDateTime, to: NaiveDateTime) -> i128 {
    if to < from {
        return -months_between(to, from);
    }
    let months = |at: NaiveDateTime| i128::from(at.year()) * 12 + i128::from(at.month());
    months(to) - months(from) - i128::from((to.day(), to.time()) < (from.day(), from.time()))
}

pub fn date_format(at: NaiveDateTime, format: &str) -> Checked<String> {
    let week = |mode| Ok(format!("{:02}", year_week(at.date(), mode)? % 100));
    let year = |mode| Ok(format!("{:04}", year_week(at.date(), mode)? / 100));
    text::filled(format, |code| {
        let pattern = match code {
            'U' => return week(0),
            'u' => return week(1),
            'V' => return week(2),
            'v' => return week(3),
            'X' => return year(2),
            'x' => return year(3),
            'D' => match at.day() {
                1 | 21 | 31 => "%-dst",
                2 | 22 => "%-dnd",
                3 | 23 => "%-drd",
                _ => "%-dth",
            },
            'c' => "%-m",
            'e' => "%-d",
            'f' => "%6f",
            'h' => "%I",
            'i' => "%M",
            'k' => "%-H",
            'l' => "%-I",
            'M' => "%B",
            'r' => "%I:%M:%S %p",
            's' => "%S",
            'W' => "%A",
            _ if "abdHIjmpSTwYy".contains(code) => &format!("%{code}"),
            _ => return Ok(code.into()),
        };
        Ok(at.format(pattern).to_string())
    })
}
