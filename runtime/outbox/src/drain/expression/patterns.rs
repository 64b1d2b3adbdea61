//! Regular expressions. The compiler lets through only those that `regex-lite` reads as PostgreSQL does.

use super::text::{LONGEST, too_long};
use super::{Checked, Datum, Violation};
use regex_lite::{Regex, RegexBuilder};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

thread_local! {
    /// Patterns are constants of the installed mappings, so there are few.
    static COMPILED: RefCell<HashMap<(String, bool), Rc<Regex>>> = RefCell::default();
}

fn compiled(pattern: &str, folds: bool) -> Checked<Rc<Regex>> {
    COMPILED.with_borrow_mut(|all| {
        let key = (pattern.to_owned(), folds);
        if !all.contains_key(&key) {
            let built = RegexBuilder::new(pattern)
                .case_insensitive(folds)
                .dot_matches_new_line(true)
                .build();
            let regex = built.map_err(|_| Violation::new("the regular expression is not valid"))?;
            all.insert(key.clone(), regex.into());
        }
        Ok(all[&key].clone())
    })
}

pub fn matches(text: &Datum, pattern: &Datum, folds: bool) -> Checked<bool> {
    let (Datum::Text(text), Datum::Text(pattern)) = (text, pattern) else {
        return Err(super::ill_typed());
    };
    Ok(compiled(pattern, folds)?.is_match(text))
}

/// What the first group matches, or the whole pattern if it has none.
pub fn substring(text: &str, pattern: &str) -> Checked<Datum> {
    let found = compiled(pattern, false)?
        .captures(text)
        .and_then(|groups| groups.get(usize::from(groups.len() > 1)));
    Ok(found.map_or(Datum::Null, |found| Datum::Text(found.as_str().into())))
}

pub fn replace(text: &str, pattern: &str, with: &str, flags: &str) -> Checked<String> {
    let (regex, mut out, mut copied, mut from) =
        (compiled(pattern, flags.contains('i'))?, String::new(), 0, 0);
    // Unlike `replace_all`, PostgreSQL also takes an empty match that follows another.
    while from <= text.len()
        && let Some(groups) = regex.captures_at(text, from)
        && let Some(whole) = groups.get(0)
    {
        out += &text[copied..whole.start()];
        let mut rest = with.chars().peekable();
        while let Some(c) = rest.next() {
            match rest.next_if(|next| c == '\\' && matches!(next, '1'..='9' | '&' | '\\')) {
                None | Some('\\') => out.push(c),
                Some(group) => {
                    let group = groups.get(group.to_digit(10).unwrap_or(0) as usize);
                    out += group.map_or("", |group| group.as_str());
                }
            }
            if out.len() > LONGEST.max(text.len()) {
                return Err(too_long());
            }
        }
        copied = whole.end();
        let step = text[copied..].chars().next().map_or(1, char::len_utf8);
        from = if flags.contains('g') {
            copied + step * usize::from(whole.is_empty())
        } else {
            usize::MAX
        };
    }
    Ok(out + &text[copied..])
}
