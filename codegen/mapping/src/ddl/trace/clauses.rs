//! The conditions and values of a statement, and the queries that ask whether any row meets a condition.

use super::hooks::Hooks;
use super::names::Scope;
use super::term::{Reader, Term};
use crate::ddl::catalog::TEMPORARY;
use indexmap::IndexSet;
use std::ops::Range;

/// Of one statement. A longer one is a list of rows.
const MOST: usize = 400;
/// What ends a condition or a value.
const ENDS: &str = "WHERE|THEN|FROM|GROUP BY|ORDER BY|HAVING|LIMIT|RETURNING|UNION|EXCEPT|INTERSECT|JOIN|LEFT JOIN|\
    LEFT OUTER|INNER|CROSS|RIGHT JOIN|FULL|SET|ON|WHEN|LOOP|FOR|INTO|DO|EXECUTE|BEGIN|AS|,|)|END";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Chooses the rows that are written.
    Filter,
    /// Chooses among values.
    Branch,
    /// A constraint.
    Check,
    Value,
    /// `column is distinct from value`: true where an assignment changes its row.
    Assignment,
}

#[derive(Debug)]
pub struct Clause {
    pub role: Role,
    pub term: Term,
    pub probes: Vec<Probe>,
}

/// A condition, or one of the tests that it combines.
#[derive(Debug)]
pub struct Probe {
    /// As it was written.
    pub shown: String,
    pub term: Term,
    /// Gives 1 or 0 for whether it is true of some row, then the same for not true. It runs before the statement.
    pub sql: String,
}

pub fn of(scope: &Scope, hooks: &Hooks) -> Vec<Clause> {
    let (piece, reader) = (scope.piece, Reader { scope });
    let until_end = |start: usize| {
        let ends =
            reader.find(start..piece.tokens.len(), ENDS).into_iter().map(|(index, ..)| index);
        let mut ends =
            ends.filter(|index| !piece.follows(*index, "DISTINCT") || *index == start + 1);
        start..ends.next().unwrap_or(piece.tokens.len())
    };
    let mut clauses = Vec::new();
    let mut add = |role, range: Range<usize>, term: Option<Term>| {
        let mut probes = Vec::new();
        if matches!(role, Role::Filter | Role::Branch) && term.is_none() {
            let mut tests = IndexSet::from([range.clone()]);
            add_tests(&reader, range.clone(), &mut tests);
            probes.extend(tests.into_iter().filter_map(|test| probe(&reader, hooks, test)));
        }
        clauses.push(Clause { role, term: term.unwrap_or_else(|| reader.read(range)), probes });
    };
    let (is_definition, mut subjects) = (piece.at(0).sees("CREATE|ALTER"), Vec::new());
    let keywords = "WHERE|ON|HAVING|CASE|WHEN|END|IF|IIF|ELSIF|ELSEIF|CHECK|SET|SELECT DISTINCT|SELECT|USING|VALUES|AS (|:=";
    let starts = (0..piece.tokens.len()).filter_map(|index| {
        let mut cursor = piece.at(index);
        Some((cursor.eat_any(keywords)?, piece.index(cursor)))
    });
    for (keyword, start) in starts.take(MOST) {
        let (range, next) = (until_end(start), piece.at(start));
        let mut group = next;
        group.skip();
        let group = start..piece.index(group);
        match keyword {
            "CASE" => subjects.push(!next.sees("WHEN")),
            "END" => _ = subjects.pop(),
            // The value that holds such a `CASE` has its tests.
            "WHEN" if subjects.last() == Some(&true) => {}
            "WHEN" if next.sees("MATCHED|NOT MATCHED") => {}
            "IF" | "IIF" if next.sees("(") && !piece.at(range.end).sees("THEN") => {
                add(Role::Branch, until_end(start + 1), None);
            }
            "IF" if is_definition || next.sees("EXISTS|NOT EXISTS") => {}
            "WHEN" | "IF" | "IIF" | "ELSIF" | "ELSEIF" => add(Role::Branch, range, None),
            "ON" if is_definition && !piece.holds("JOIN") || next.sees("CONFLICT|DUPLICATE|(") => {}
            "WHERE" if piece.at(0).sees("CREATE INDEX|CREATE UNIQUE") => {}
            "WHERE" | "ON" | "HAVING" => add(Role::Filter, range, None),
            "CHECK" => add(Role::Check, group, None),
            "AS (" if is_definition => add(Role::Value, until_end(start), None),
            "AS (" => {}
            "SET" if is_definition && !piece.holds("UPDATE") => {}
            _ => {
                let mut item = range;
                for _ in 0..MOST {
                    match (keyword, reader.read(item.clone())) {
                        ("SET", Term::Call(name, sides)) if name == "=" => {
                            add(
                                Role::Assignment,
                                item.clone(),
                                Some(Term::call("distinct", sides)),
                            );
                        }
                        (_, term) => add(Role::Value, item.clone(), Some(term)),
                    }
                    let end = if piece.at(item.end).sees("AS") { item.end + 2 } else { item.end };
                    if keyword == "USING" || !piece.at(end).sees(",") {
                        break;
                    }
                    item = until_end(end + 1);
                }
            }
        }
    }
    clauses.retain(|clause| clause.term != Term::call(Term::UNKNOWN, []));
    clauses
}

fn add_tests(reader: &Reader, range: Range<usize>, tests: &mut IndexSet<Range<usize>>) {
    let mut pending = vec![range];
    while let Some(range) = pending.pop().filter(|_| tests.len() < MOST) {
        let parts = reader.split(range.clone(), "AND|OR");
        match reader.inside(&range) {
            Some(inside) => pending.push(inside),
            None if parts.len() > 1 => pending.extend(parts),
            None if reader.scope.piece.at(range.start).sees("NOT (") => {
                pending.push(range.start + 1..range.end)
            }
            None => _ = tests.insert(range),
        }
    }
}

/// `None` for a test that reads no table, or that cannot be asked apart from its statement.
fn probe(reader: &Reader, hooks: &Hooks, range: Range<usize>) -> Option<Probe> {
    let (scope, piece) = (reader.scope, reader.scope.piece);
    let dialect = piece.dialect;
    let (mut tables, mut columns, mut words) = (IndexSet::new(), Vec::new(), Vec::new());
    let mut index = range.start;
    while index < range.end {
        let token = &piece.tokens[index];
        if token.is("SELECT") || token.is("OLD") || hooks.is_routine(&token.text.to_lowercase()) {
            return None;
        }
        let column = scope.column(index).filter(|_| !piece.follows(index, "::"));
        words.push(match column {
            None => piece.written[index].clone(),
            Some((id, table, _)) => {
                let field = scope.catalog.relations[table].fields.iter().find(|it| it.id == id)?;
                columns.push(id);
                format!("t{}.{}", tables.insert_full(table).0, dialect.quoted(&field.name))
            }
        });
        index = column.map_or(index + 1, |(.., end)| end);
    }
    // Two aliases of one table would become one row here.
    let is_self_join = tables.len() == 1 && columns.windows(2).any(|pair| pair[0] == pair[1]) && {
        let qualifiers = range.clone().filter(|index| piece.at(index + 1).sees("."));
        IndexSet::<_>::from_iter(qualifiers.map(|index| &piece.tokens[index].text)).len() > 1
    };
    if !(1..=2).contains(&tables.len()) || is_self_join {
        return None;
    }
    let table = |(number, id): (usize, &usize)| {
        let name = &scope.catalog.relations[*id].name;
        let schema =
            name.schema.iter().filter(|schema| !dialect.is_mysql() && *schema != TEMPORARY);
        let parts = Vec::from_iter(schema.chain([&name.name]).map(|part| dialect.quoted(part)));
        format!("{} t{number}", parts.join("."))
    };
    let from = Vec::from_iter(tables.iter().enumerate().map(table)).join(", ");
    let exists = |test: &str| {
        format!(
            "CASE WHEN EXISTS (SELECT 1 FROM {from} WHERE ({}) {test}) THEN 1 ELSE 0 END",
            words.join(" ")
        )
    };
    let spaced = range.clone().map(|index| {
        let touches = index == range.start
            || piece.tokens[index - 1].range.end == piece.tokens[index].range.start;
        format!("{}{}", if touches { "" } else { " " }, piece.written[index])
    });
    Some(Probe {
        shown: spaced.collect(),
        term: reader.read(range),
        sql: format!("SELECT {}, {}", exists("IS TRUE"), exists("IS NOT TRUE")),
    })
}
