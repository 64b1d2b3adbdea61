//! A mark is what a trigger queues to say which rows changed. This finds those rows again, by the engine's own indexes.
//!
//! It holds the values of some columns: for each, the letter of its storage class and its bytes in hexadecimal.

use super::plan::{Column, Type};
use super::session::{Cell, Engine, Row, blob};
use chrono::NaiveDate;

/// How many marks one condition takes. SQLite nests an expression at most 1,000 deep.
pub const AT_ONCE: usize = 250;

/// `None` if a value is null, which no join and no key can have.
pub fn parse(mark: &str) -> Option<Row> {
    cells(mark, false)
}

pub fn cells(mark: &str, nulls: bool) -> Option<Row> {
    let cell = |part: &str| {
        let (class, digits) = part.split_at_checked(1)?;
        let text = Cell::Text(hex::decode(digits).ok()?);
        match (class, text) {
            ("t", text) => Some(text),
            ("n", _) if nulls => Some(Cell::Null),
            ("b", Cell::Text(bytes)) => Some(Cell::Blob(bytes)),
            ("i", text) => text.number().map(Cell::Integer),
            ("r", text) => text.number().map(Cell::Real),
            _ => None,
        }
    };
    mark.split(',').map(cell).collect()
}

pub fn print(cells: &[Cell]) -> String {
    let part = |cell: &Cell| match cell {
        Cell::Null => "n".into(),
        Cell::Integer(_) => format!("i{}", hex::encode_upper(cell.string())),
        Cell::Real(_) => format!("r{}", hex::encode_upper(cell.string())),
        Cell::Text(bytes) => format!("t{}", hex::encode_upper(bytes)),
        Cell::Blob(bytes) => format!("b{}", hex::encode_upper(bytes)),
    };
    cells.iter().map(part).collect::<Vec<String>>().join(",")
}

/// True for the rows that have one of these marks, and for those that the engine takes for equal.
pub fn any_of<'m>(
    engine: Engine,
    columns: &[&Column],
    marks: impl IntoIterator<Item = &'m String>,
) -> String {
    let (mut listed, mut others) = (Vec::new(), Vec::new());
    for cells in marks.into_iter().filter_map(|mark| parse(mark)) {
        let equal = |(column, cell): (&&Column, &Cell)| equal(engine, column, cell);
        let parts: Option<Vec<_>> = columns.iter().zip(&cells).map(equal).collect();
        match parts.as_deref() {
            Some([(left, right)]) if *left == columns[0].sql => listed.push(right.clone()),
            Some(parts) if cells.len() == columns.len() => {
                let parts = parts.iter().map(|(left, right)| format!("{left} = {right}"));
                others.push(parts.collect::<Vec<_>>().join(" AND "));
            }
            _ => {}
        }
    }
    if !listed.is_empty() {
        others.push(format!("{} IN ({})", columns[0].sql, listed.join(", ")));
    }
    if others.is_empty() { "1 = 0".into() } else { format!("({})", others.join(" OR ")) }
}

/// The two sides of an equality.
fn equal(engine: Engine, column: &Column, cell: &Cell) -> Option<(String, String)> {
    let (left, right) = compared(engine, column, cell)?;
    if engine == Engine::Mysql && matches!(column.ty, Type::Instant(_)) && left == column.sql {
        // In the session's zone an hour can repeat, so the range only serves the index.
        let near =
            format!("{left} BETWEEN {right} - INTERVAL 3 HOUR AND {right} + INTERVAL 3 HOUR");
        return Some((format!("{near} AND unix_timestamp({left})"), cell.string()));
    }
    Some((left, right))
}

/// The column and a literal. `None` if no row can have the value.
pub fn compared(engine: Engine, column: &Column, cell: &Cell) -> Option<(String, String)> {
    let sql = column.sql.clone();
    let text = cell.bytes().map(str::from_utf8);
    if engine == Engine::Sqlite {
        let literal = match (cell, text) {
            (Cell::Blob(bytes), _) => blob(bytes),
            (_, Some(Ok(text))) => engine.text(text),
            (Cell::Text(bytes), _) => format!("CAST({} AS TEXT)", blob(bytes)),
            (Cell::Real(number), _) if number.is_infinite() => format!("{}e999", number.signum()),
            _ => cell.text()?,
        };
        return Some((sql, literal));
    }
    if column.ty == Type::Bytes {
        return Some((sql, blob(cell.bytes()?)));
    }
    let text = text?.ok()?;
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    let is_day = || text.get(..10).is_some_and(|day| day.parse::<NaiveDate>().is_ok());
    Some(match column.ty {
        Type::Bool | Type::Integer { .. } | Type::Decimal(_) => {
            (sql, is_number.then(|| text.into())?)
        }
        Type::Float32 | Type::Float64 => {
            (sql, format!("{:e}", text.parse::<f64>().ok().filter(|_| is_number)?))
        }
        Type::Instant(_) if !is_number => return None,
        // A strict session refuses a zero date as a literal.
        Type::Instant(_) if text.parse() == Ok(0.0) => {
            (format!("unix_timestamp({sql})"), "0".into())
        }
        Type::Date | Type::Local(_) if !is_day() => {
            (format!("CAST({sql} AS BINARY)"), blob(text.as_bytes()))
        }
        Type::Instant(_) => (sql, format!("from_unixtime({text})")),
        _ => (sql, engine.text(text)),
    })
}

/// A condition for the rows that follow a mark, or for all rows that have one, and the order in which they do.
pub fn after(engine: Engine, columns: &[&Column], mark: Option<&str>) -> Option<(String, String)> {
    // MySQL sorts an enum by its position, and compares it as text.
    let sorted = |column: &Column, sql: &str| match column.ty {
        Type::Enum(_) if engine == Engine::Mysql => format!("concat({sql})"),
        _ => sql.to_owned(),
    };
    let mut conditions: Vec<String> =
        columns.iter().map(|column| format!("{} IS NOT NULL", column.sql)).collect();
    if let Some(mark) = mark {
        let (mut later, mut from) = (None, None);
        for (column, cell) in columns.iter().zip(parse(mark)?).rev() {
            let (left, right) = compared(engine, column, &cell)?;
            let left = sorted(column, &left);
            later = Some(match later {
                None => format!("{left} > {right}"),
                Some(rest) => format!("({left} > {right} OR {left} = {right} AND {rest})"),
            });
            from = Some(format!("{left} >= {right}"));
        }
        conditions.extend(from.filter(|_| columns.len() > 1).into_iter().chain(later));
    }
    let order: Vec<String> = columns.iter().map(|column| sorted(column, &column.sql)).collect();
    Some((conditions.join(" AND "), order.join(", ")))
}
