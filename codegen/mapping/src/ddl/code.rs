//! Records the statements that run code, to explain a name that is missing later. Only code that says "create this unless
//! it exists" is replayed.

use super::Replay;
use super::catalog::{self, Id};
use super::read::cursor::{Cursor, FaultKind, Outcome};
use super::read::split::{Form, Splitter};
use super::read::tokens::{self, TokenKind};
use eventpact_model::database::Procedural;

/// Of one statement and the routines that it calls.
const CODE_BYTES: usize = 1 << 20;

impl Replay {
    /// Keeps the text of a routine, or of a MySQL variable that may be prepared as a statement.
    pub(super) fn remember(&mut self, name: &str, cursor: Cursor) {
        let code = self.at.file().span(cursor.range()).text().to_lowercase();
        self.routines.insert(name.to_lowercase(), code);
    }

    /// The text of a statement and of the remembered things that it names.
    fn code(&self, cursor: Cursor) -> String {
        let mut code = self.at.file().span(cursor.range()).text().to_lowercase();
        let names = cursor.mentioned().into_iter().map(|name| name.to_lowercase());
        let names: std::collections::BTreeSet<String> = names.collect();
        code.extend(
            names.iter().filter_map(|name| self.routines.get(name)).flat_map(|body| ["\n", body]),
        );
        code.truncate(code.floor_char_boundary(CODE_BYTES));
        code
    }

    /// MySQL's `PREPARE name FROM @variable`.
    pub(super) fn prepare(&mut self, mut cursor: Cursor) {
        if let Ok(name) = cursor.name() {
            self.routines.insert(name.to_lowercase(), self.code(cursor));
        }
    }

    pub(super) fn ran_code(&mut self, cursor: Cursor) {
        self.procedural.push(Procedural::new(self.at.clone(), self.code(cursor)));
    }

    /// Whether code has run since a table was created.
    pub(super) fn code_ran_since(&self, id: Id) -> bool {
        self.procedural.len() > self.catalog.relations[id].procedural_before
    }

    pub(super) fn select(&mut self, cursor: Cursor) -> Outcome {
        let (mut into, mut setting) = (cursor, cursor);
        setting.eat("SELECT pg_catalog .|SELECT");
        if setting.eat("set_config") {
            let mut arguments = setting.group()?.items().map(|mut item| item.text().ok());
            if let (Some(Some(name)), Some(Some(path))) = (arguments.next(), arguments.next())
                && name == "search_path"
            {
                self.set_search_path(
                    path.split(',').map(|schema| schema.trim().trim_matches('"').to_owned()),
                );
            }
        } else if !cursor.dialect.is_mysql() && into.find("INTO") && !cursor.has("INSERT|MERGE") {
            let how = into;
            into.eat("TEMPORARY|TEMP|UNLOGGED");
            let how = how.before(into);
            into.eat("TABLE");
            let id = self.create_relation(&mut into, how, catalog::RelationKind::Table)?;
            return id.map_or(Ok(()), |id| self.add_selected(id, cursor, &[], &[]));
        } else {
            // PostGIS adds columns through functions.
            let changes =
                |name: &str| self.routines.contains_key(name) || name.ends_with("geometrycolumn");
            if cursor
                .tokens
                .windows(2)
                .any(|call| call[1].is("(") && changes(&call[0].text.to_lowercase()))
            {
                self.ran_code(cursor);
            }
        }
        Ok(())
    }

    /// PostgreSQL has no `IF NOT EXISTS` for types and constraints, so migrations wrap them in a block
    /// that tests for them or catches the error. Whether or not it runs, they exist afterwards.
    pub(super) fn block(&mut self, cursor: Cursor) -> Outcome {
        let file = self.at.file().clone();
        let body = cursor.tokens.iter().find(|t| {
            t.kind == TokenKind::Text && file.span(t.range.clone()).text().starts_with('$')
        });
        let Some(body) = body else {
            self.ran_code(cursor);
            return Ok(());
        };
        let tag = (body.range.len() - body.text.len()) / 2;
        let script = body.range.start + tag..body.range.end - tag;
        let (mut only_guards, mut understood, mut handler) = (true, true, false);
        for statement in Splitter::new(&file.text, script, cursor.dialect) {
            let tokens = tokens::tokenize(&file.text, &statement, cursor.dialect);
            let mut inner = Cursor { tokens: &tokens, ..cursor };
            while let Some(opening) = inner.eat_any("BEGIN|IF|EXCEPTION WHEN|WHEN") {
                if opening != "BEGIN" {
                    let test = inner.until("THEN");
                    inner.eat("THEN");
                    handler |= opening != "IF";
                    only_guards &= opening != "IF" || is_absence_test(test);
                }
            }
            only_guards &= statement.form == Form::Sql
                && !inner.sees("ELSIF|ELSEIF|FOR|FOREACH|WHILE|LOOP|CASE|RETURN");
            only_guards &= !inner.sees("ELSE") || inner.sees("ELSE RAISE|ELSE NULL");
            handler &= !inner.sees("END");
            if inner.is_empty() || inner.sees("END|NULL|RAISE|ELSE RAISE|ELSE NULL") {
                continue;
            }
            let replayed = only_guards
                && !handler
                && is_creation(inner)
                && match self.statement(inner) {
                    Ok(()) => true,
                    Err(fault) => fault.kind == FaultKind::Exists,
                };
            understood &= replayed;
        }
        if !understood {
            self.ran_code(cursor);
        }
        Ok(())
    }
}

/// `NOT EXISTS (SELECT ... FROM pg_type ...)`, as opposed to a test of data or of a version.
fn is_absence_test(mut test: Cursor) -> bool {
    let catalogs =
        ["pg_type", "pg_enum", "pg_constraint", "pg_class", "pg_indexes", "table_constraints"];
    test.eat("NOT EXISTS")
        && test.group().is_ok_and(|query| {
            query.mentioned().iter().any(|name| catalogs.contains(&name.as_str()))
        })
        && test.is_empty()
}

fn is_creation(mut cursor: Cursor) -> bool {
    match cursor.eat_any("ALTER TABLE|ALTER TYPE") {
        Some("ALTER TYPE") => cursor.has("ADD VALUE"),
        Some(_) => cursor.has("ADD CONSTRAINT") && !cursor.has(","),
        None => cursor.sees("CREATE TYPE|CREATE DOMAIN|CREATE INDEX|CREATE UNIQUE INDEX"),
    }
}
