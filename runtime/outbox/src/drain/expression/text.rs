//! PostgreSQL's operations on text. Positions count characters, and no result outgrows a limit.

use super::{Checked, Datum, Violation, ill_typed};

/// The most bytes or characters that a function makes out of fewer.
pub const LONGEST: usize = 1 << 26;

pub fn too_long() -> Violation {
    Violation::new(format!("the text would be longer than {LONGEST}"))
}

/// Skips nulls.
pub fn join<'a>(separator: &str, pieces: impl IntoIterator<Item = &'a Datum>) -> Datum {
    let pieces = pieces.into_iter().filter_map(|piece| match piece {
        Datum::Text(text) => Some(&**text),
        _ => None,
    });
    Datum::Text(pieces.collect::<Vec<_>>().join(separator))
}

pub fn length(text: &str) -> i128 {
    text.chars().count() as i128
}

/// Counted from 0. Either end may lie outside the text.
fn part(text: &str, start: i128, end: i128) -> String {
    text.chars().take(end.max(0) as usize).skip(start.max(0) as usize).collect()
}

pub fn substring(text: &str, from: i128, count: Option<i128>) -> Checked<String> {
    match count {
        None => Ok(part(text, from - 1, length(text))),
        Some(..0) => Err(Violation::new("a substring's length is negative")),
        Some(count) => Ok(part(text, from - 1, from - 1 + count)),
    }
}

pub fn left(text: &str, count: i128) -> String {
    part(text, 0, if count < 0 { length(text) + count } else { count })
}

pub fn right(text: &str, count: i128) -> String {
    let length = length(text);
    part(text, if count < 0 { -count } else { length - count }, length)
}

pub fn replace(text: &str, from: &str, to: &str) -> Checked<String> {
    if from.is_empty() {
        return Ok(text.into());
    }
    let added = to.len().saturating_sub(from.len());
    if text.matches(from).count().saturating_mul(added) > LONGEST {
        return Err(too_long());
    }
    Ok(text.replace(from, to))
}

/// As much of the text as fits the width, and the padding that fills the rest.
pub fn padded(text: &str, width: i128, fill: &str) -> Checked<(String, String)> {
    let missing = (width - length(text)).max(0) as usize;
    if missing > LONGEST {
        return Err(too_long());
    }
    Ok((part(text, 0, width), fill.chars().cycle().take(missing).collect()))
}

pub fn split_part(text: &str, separator: &str, position: i128) -> Checked<String> {
    if position == 0 {
        return Err(Violation::new("the position of a part is zero"));
    }
    let parts: Vec<&str> =
        if separator.is_empty() { vec![text] } else { text.split(separator).collect() };
    Ok(at(&parts, position - i128::from(position > 0)).unwrap_or_default().into())
}

/// From 0, or from the end if negative.
pub fn at<T: Copy>(items: &[T], index: i128) -> Option<T> {
    let index = if index < 0 { items.len() as i128 + index } else { index };
    items.get(usize::try_from(index).ok()?).copied()
}

pub fn repeat(text: &str, count: i128) -> Checked<String> {
    let count = count.max(0) as usize;
    if text.len().saturating_mul(count) > LONGEST {
        Err(too_long())
    } else {
        Ok(text.repeat(count))
    }
}

/// A character of `from` that has no partner in `to` is removed.
pub fn translate(text: &str, from: &str, to: &str) -> String {
    let partner =
        |c| from.chars().position(|own| own == c).map_or(Some(c), |at| to.chars().nth(at));
    text.chars().filter_map(partner).collect()
}

/// PostgreSQL ends a line of Base64 after every 76 characters.
pub fn encode(bytes: &[u8], format: &str) -> String {
    if format.eq_ignore_ascii_case("hex") {
        return hex::encode(bytes);
    }
    let line =
        |part: &[u8]| eventpact_wire::text::base64(part) + if part.len() == 57 { "\n" } else { "" };
    bytes.chunks(57).map(line).collect()
}

/// Puts commas between the thousands of an unsigned number.
pub fn thousands(number: &str) -> String {
    let (mut grouped, point) = (number.to_owned(), number.find('.').unwrap_or(number.len()));
    (1..point).rev().skip(2).step_by(3).for_each(|at| grouped.insert(at, ','));
    grouped
}

/// Replaces each `%` and the character after it.
pub fn filled(format: &str, code: impl Fn(char) -> Checked<String>) -> Checked<String> {
    let (mut text, mut rest) = (String::new(), format.chars().peekable());
    while let Some(c) = rest.next() {
        match rest.next_if(|_| c == '%') {
            Some(letter) => text += &code(letter)?,
            None => text.push(c),
        }
    }
    Ok(text)
}

pub fn initcap(text: &str) -> String {
    let before = [' '].into_iter().chain(text.chars());
    text.chars()
        .zip(before)
        .map(|(c, before)| if before.is_alphanumeric() { lower(c) } else { upper(c) })
        .collect()
}

// Databases change case one character for one: `ß` stays.

pub fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

pub fn upper(c: char) -> char {
    let mut upper = c.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(c) } else { c }
}

pub fn like(text: &Datum, pattern: &Datum, folds: bool) -> Checked<Datum> {
    let (Datum::Text(text), Datum::Text(pattern)) = (text, pattern) else {
        return Err(ill_typed());
    };
    let fold = |c| if folds { lower(c) } else { c };
    // What lies between the `%`. `None` is any character.
    let (mut runs, mut run, mut pattern) = (Vec::new(), Vec::new(), pattern.chars().map(fold));
    while let Some(c) = pattern.next() {
        match c {
            '%' => runs.push(std::mem::take(&mut run)),
            '_' => run.push(None),
            '\\' => run.push(Some(
                pattern.next().ok_or_else(|| Violation::new("a pattern ends in a backslash"))?,
            )),
            _ => run.push(Some(c)),
        }
    }
    let text: Vec<char> = text.chars().map(fold).collect();
    let fits = |run: &[Option<char>], start: usize| {
        let part = text.get(start..start + run.len());
        part.is_some_and(|part| {
            part.iter().zip(run).all(|(c, wanted)| wanted.is_none_or(|w| w == *c))
        })
    };
    let reached = runs.iter().enumerate().try_fold(0, |from, (index, run)| {
        let last = if index == 0 { 0 } else { text.len() };
        Some((from..=last).find(|start| fits(run, *start))? + run.len())
    });
    let ends = reached.zip(text.len().checked_sub(run.len())).is_some_and(|(reached, start)| {
        reached <= start && (start == 0 || !runs.is_empty()) && fits(&run, start)
    });
    Ok(Some(ends).into())
}
