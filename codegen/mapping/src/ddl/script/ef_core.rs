//! Entity Framework Core's idempotent scripts, in which a test of the history table guards each statement.
//!
//! On a new database every such test passes, so the statements run as if they stood alone. A block that holds more
//! than plain SQL stays as it is, and counts as procedural code.

use super::{Part, after, lines};
use crate::ddl::read::split::{Form, Splitter};
use eventpact_model::database::Dialect;
use std::collections::HashSet;
use std::ops::Range;

const GUARD: &str = "IF NOT EXISTS(SELECT 1 FROM ";
/// The first words of statements that mean the same outside a block.
const PLAIN: &str = "CREATE|ALTER|DROP|RENAME|COMMENT|GRANT|REVOKE|INSERT|UPDATE|DELETE|MERGE|TRUNCATE|WITH|\
    REFRESH|LOCK|ANALYZE|SET|CALL|DO";
/// MySQL has no anonymous blocks, so each is a procedure that is called once.
const MYSQL_OPENING: [&str; 4] = [
    "DROP PROCEDURE IF EXISTS MigrationsScript;",
    "DELIMITER //",
    "CREATE PROCEDURE MigrationsScript()",
    "BEGIN",
];
const MYSQL_CLOSING: [&str; 5] = [
    "END IF;",
    "END //",
    "DELIMITER ;",
    "CALL MigrationsScript();",
    "DROP PROCEDURE MigrationsScript;",
];

type Line<'a> = (Range<usize>, &'a str);

/// The whole script, without the blocks around its statements.
pub fn unwrapped(text: &str, dialect: Dialect) -> Vec<Part> {
    if !text.contains(GUARD) {
        return vec![Part::new(0..text.len())];
    }
    let lines = lines(text).map(|(place, line)| (place, line.trim()));
    let lines = Vec::from_iter(lines.filter(|(_, line)| !line.is_empty()));
    let (mut parts, mut start, mut recorded) = (Vec::new(), 0, HashSet::new());
    for (index, (_, line)) in lines.iter().enumerate() {
        let Some((history, id)) = guard(line) else { continue };
        let Some((whole, body)) = block(&lines, index, dialect) else { continue };
        if whole.start < start || !is_plain(text, body.clone(), dialect) {
            continue;
        }
        parts.push(Part::new(start..whole.start));
        start = whole.end;
        // Scripts that were joined into one file repeat their earlier migrations.
        if !recorded.contains(&(history, id)) {
            let insert = after(text[body.clone()].trim_start(), "INSERT INTO ");
            recorded.extend(insert.filter(|it| it.starts_with(history)).map(|_| (history, id)));
            parts.push(Part::new(body));
        }
    }
    parts.push(Part::new(start..text.len()));
    parts
}

/// The history table and the migration's id. The table may have any name.
fn guard(line: &str) -> Option<(&str, &str)> {
    let (history, test) = line.strip_prefix(GUARD)?.split_once(" WHERE ")?;
    let (column, id) = test.strip_suffix("') THEN")?.split_once(" = '")?;
    let is_id = column.replace(['"', '`', '_'], "").eq_ignore_ascii_case("MigrationId");
    (is_id && !id.contains('\'')).then_some((history, id))
}

/// The block whose guard is that line, and what the guard holds.
fn block(lines: &[Line], guard: usize, dialect: Dialect) -> Option<(Range<usize>, Range<usize>)> {
    let end;
    let (opening, closing) = if dialect.is_mysql() {
        (MYSQL_OPENING.to_vec(), MYSQL_CLOSING.to_vec())
    } else {
        let first = lines[guard.checked_sub(2)?].1;
        end = format!("END {};", first.strip_prefix("DO ")?);
        (vec![first, "BEGIN"], vec!["END IF;", &end])
    };
    let is_at = |start: usize, wanted: &[&str]| {
        lines[start..].iter().take(wanted.len()).map(|(_, line)| line).eq(wanted)
    };
    let first = guard.checked_sub(opening.len()).filter(|first| is_at(*first, &opening))?;
    let last = guard + lines[guard..].iter().position(|(_, line)| *line == closing[1])? - 1;
    is_at(last, &closing).then(|| {
        let whole = lines[first].0.start..lines[last + closing.len() - 1].0.end;
        (whole, lines[guard].0.end..lines[last].0.start)
    })
}

fn is_plain(text: &str, body: Range<usize>, dialect: Dialect) -> bool {
    Splitter::new(text, body, dialect).all(|statement| {
        statement.form == Form::Sql && PLAIN.split('|').any(|verb| statement.starts(&[verb]))
    })
}
