//! Types regular expressions. PostgreSQL runs any; elsewhere the drain runs those that it reads as PostgreSQL does.

use super::operators::{self, is_mysql};
use super::{literal, refused};
use crate::planner::{Refusal, refusal};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::TEXT;
use eventpact_model::plan::{Expr, Function, Operator};

/// What keeps the drain from giving PostgreSQL's answer.
#[derive(Debug, Default, PartialEq)]
struct Traits {
    /// Why it may not agree on whether there is a match.
    foreign: Option<&'static str>,
    /// It has alternatives or a repeated group. PostgreSQL then takes the longest match, and the drain the first.
    branches: bool,
}

/// The error is why no engine reads it.
fn scan(pattern: &str) -> Result<Traits, &'static str> {
    let (mut traits, mut depth, mut class, mut previous) = (Traits::default(), 0u32, None, '(');
    let mut rest = pattern.char_indices().peekable();
    while let Some((at, mut c)) = rest.next() {
        let after = &pattern[at + c.len_utf8()..];
        let mut foreign = None;
        match (c, class) {
            ('\\', _) => {
                let (_, escaped) = rest.next().ok_or("it ends in a backslash")?;
                let is_shared = "dDntr".contains(escaped)
                    || escaped.is_ascii_punctuation() && !"<>".contains(escaped);
                foreign = (!is_shared).then_some("an escape other than `\\d`");
                c = 'x';
            }
            ('[', None) => class = Some(at + 1 + usize::from(after.starts_with('^'))),
            ('[', Some(_)) => {
                foreign = Some("a bracket in a class");
                let end = after.strip_prefix(':').and_then(|name| name.find(":]"));
                while rest.next_if(|next| end.is_some_and(|end| next.0 < at + end + 4)).is_some() {}
            }
            (']', Some(first)) if at > first => (class, c) = (None, 'x'),
            ('&' | '-' | '~', Some(_)) if after.starts_with(c) => foreign = Some("a doubled sign"),
            (_, Some(_)) => {}
            ('(', _) => {
                depth += 1;
                if rest.next_if(|next| next.1 == '?').is_some() {
                    foreign = (!after.starts_with("?:")).then_some("a flag or a look-around");
                }
            }
            (')', _) => depth = depth.checked_sub(1).ok_or("a parenthesis is never opened")?,
            ('|', _) => traits.branches = true,
            ('*' | '+' | '?' | '{', _) => {
                if c == '{' {
                    let counts = after.split_once('}').map_or("", |(counts, _)| counts);
                    let is_count = |text: &str| text.parse::<u8>().is_ok();
                    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
                    let is_valid = is_count(least) && (most.is_empty() || is_count(most));
                    foreign = (!is_valid).then_some("a brace that is not a count below 256");
                } else if "(|".contains(previous) && !pattern.starts_with("***") {
                    return Err("it repeats nothing");
                }
                traits.branches |= ")*+?}".contains(previous);
            }
            _ => {}
        }
        (traits.foreign, previous) = (traits.foreign.or(foreign), c);
    }
    match (depth, class) {
        (0, None) => Ok(traits),
        _ => Err("a bracket is never closed"),
    }
}

/// `finds` says that the matched text counts, and not only whether there is any.
fn check(pattern: &Expr, folds: bool, finds: bool, dialect: Dialect) -> Result<(), Refusal> {
    let invalid = |why| {
        refusal(
            "invalid-literal",
            format!("this is not a valid regular expression: {why}"),
            "correct it",
        )
    };
    let traits = pattern.literal().map(scan).transpose().map_err(invalid)?;
    let what = match traits {
        _ if dialect == Dialect::Postgres => return Ok(()),
        None => "a computed value",
        Some(Traits { foreign: Some(what), .. }) => what,
        Some(Traits { branches: true, .. }) if finds => "`|`, a repeated group or a lazy count",
        _ if folds && !pattern.literal().is_some_and(str::is_ascii) => "non-ASCII letters",
        _ => return Ok(()),
    };
    let help = "write a constant pattern of characters, classes such as `[a-z0-9]` and counts";
    Err(refused::only_postgres(&format!("this regular expression, which has {what},"), help))
}

/// `citext` and most of MySQL's collations match without regard to case.
fn ignores_case(value: &Expr, dialect: Dialect) -> bool {
    dialect != Dialect::Sqlite
        && matches!(value.ty, ColumnType::Text { case_insensitive: true, .. })
}

pub fn test(value: Expr, folds: bool, pattern: Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    let (folds, needs) = (folds || ignores_case(&value, dialect), "a regular expression");
    check(&pattern, folds, false, dialect)?;
    let operator = if folds { Operator::MatchesFolded } else { Operator::Matches };
    let value = operators::text(operators::loose_text(value, dialect), needs)?;
    Ok(value.test(operator, operators::text(pattern, needs)?))
}

/// Checks the arguments of `regexp_replace` or `substring`, and adds the flags that MySQL implies.
pub fn prepare(
    function: Function,
    arguments: &mut Vec<Expr>,
    dialect: Dialect,
) -> Result<(), Refusal> {
    if function == Function::RegexpReplace && is_mysql(dialect) && arguments.len() == 3 {
        if arguments[2].literal().is_none_or(|text| text.contains(['$', '\\'])) {
            let help = "write groups as `\\1`, and give the flags too, such as `'g'`";
            return Err(refused::unsupported("this replacement without flags", help));
        }
        let flags = if ignores_case(&arguments[0], dialect) { "gi" } else { "g" };
        arguments.push(literal::of(flags, TEXT));
    }
    let flags = arguments.get(3).map_or(Some(""), |it| it.literal().filter(|_| it.ty == TEXT));
    match flags {
        Some(flags) if flags.chars().all(|flag| "gi".contains(flag)) => {
            check(&arguments[1], flags.contains('i'), true, dialect)
        }
        _ if dialect == Dialect::Postgres => check(&arguments[1], false, true, dialect),
        _ => Err(refused::only_postgres("a flag other than `g` and `i`", "leave it out")),
    }
}

/// The regular expression that `similar to` stands for.
pub fn similar(pattern: &Expr) -> Result<Expr, Refusal> {
    let text = pattern.literal().filter(|text| !text.contains('\\'));
    let help = "write a regular expression with `~`";
    let text = text.ok_or_else(|| refused::unsupported("this form of `similar to`", help))?;
    let (mut regex, mut in_class) = (String::from("^(?:"), false);
    for c in text.chars() {
        match c {
            _ if in_class => regex.push(c),
            '%' => regex += ".*",
            '_' => regex.push('.'),
            '.' | '^' | '$' => regex.extend(['\\', c]),
            _ => regex.push(c),
        }
        in_class = c == '[' || in_class && c != ']';
    }
    Ok(literal::of(regex + ")$", TEXT))
}

/// The regular expression that SQLite's `glob` stands for.
pub fn glob(pattern: &str) -> String {
    let plain = |c: char| match c.is_ascii_punctuation() && !"<>".contains(c) {
        true => format!("\\{c}"),
        false => c.into(),
    };
    let (mut regex, mut rest) = (String::from("^"), pattern.chars().peekable());
    while let Some(c) = rest.next() {
        match c {
            '*' => regex += ".*",
            '?' => regex.push('.'),
            '[' => {
                regex += if rest.next_if_eq(&'^').is_some() { "[^" } else { "[" };
                regex.extend(rest.next_if_eq(&']').map(plain));
                let mut start = None;
                while let Some(c) = rest.next_if(|c| *c != ']') {
                    let ends = |end: &char| c == '-' && start.is_some() && *end != ']';
                    match rest.next_if(ends) {
                        Some(end) if start.take() <= Some(end) => {
                            regex += &format!("-{}", plain(end))
                        }
                        Some(_) => {}
                        None => {
                            regex += &plain(c);
                            start = Some(c);
                        }
                    }
                }
                regex.extend(rest.next());
            }
            _ => regex += &plain(c),
        }
    }
    regex + "$"
}

#[test]
fn only_what_both_engines_read_alike_is_portable() {
    for pattern in [r"^[^]a-z]+\.\d{2,}$", "(a)(?:b)c*", r"\(x\)+", ""] {
        assert_eq!(scan(pattern), Ok(Traits::default()), "{pattern}");
    }
    for pattern in [r"\w", "(?i)a", "[[:alpha:]]", "a{x}", "[a&&b]", r"(a)\1"] {
        assert!(scan(pattern).unwrap().foreign.is_some(), "{pattern}");
    }
    assert!(["a|b", "(ab)+", "a+?"].iter().all(|it| scan(it).unwrap().branches));
    assert!(["(", "a)", "[a", "a\\", "*a"].iter().all(|it| scan(it).is_err()));
}
