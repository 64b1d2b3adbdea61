//! The stored code that a statement can set off: routines, triggers, rules and views.

use super::names::{Piece, Scope};
use crate::ddl::catalog::{Catalog, Id};
use crate::ddl::read::cursor::Cursor;
use crate::ddl::read::split::Statement;
use eventpact_model::database::history::mentions;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub type Code = Rc<[Piece]>;

pub struct Trigger {
    name: String,
    /// `None` if code made it for tables that it found at run time.
    pub table: Option<Id>,
    /// Some of `INSERT`, `UPDATE` and `DELETE`.
    pub events: Vec<&'static str>,
    /// It can change the row that fires it.
    pub is_before: bool,
    pub code: Code,
}

#[derive(Default)]
pub struct Hooks {
    /// By name in lower case. Overloads and earlier versions count too, unless a definition replaces them.
    routines: BTreeMap<String, Vec<Code>>,
    pub triggers: Vec<Trigger>,
    /// By name in lower case, what each reads.
    pub views: BTreeMap<String, Vec<Id>>,
}

impl Hooks {
    pub fn may_change(statement: &Statement) -> bool {
        let words = ["TRIGGER", "RULE", "VIEW", "FUNCTION", "PROCEDURE", "DO", "SELECT", "CALL"];
        !statement.starts(&["INSERT"]) && statement.head.iter().any(|it| words.contains(&&**it))
    }

    pub fn is_routine(&self, name: &str) -> bool {
        self.routines.contains_key(name)
    }

    /// The routines that the pieces call, at any depth.
    pub fn called<'a>(&'a self, pieces: impl Iterator<Item = &'a Piece>) -> Vec<&'a Piece> {
        let mut names: Vec<String> = pieces.flat_map(Piece::calls).collect();
        let (mut seen, mut called) = (BTreeSet::new(), Vec::new());
        while let Some(name) = names.pop() {
            let Some(versions) = self.routines.get(&name).filter(|_| seen.insert(name)) else {
                continue;
            };
            for piece in versions.iter().flat_map(|code| code.iter()) {
                names.extend(piece.calls());
                called.push(piece);
            }
        }
        called
    }

    pub fn learn(&mut self, catalog: &Catalog, mut cursor: Cursor, own: Vec<Piece>) {
        let verb = cursor.eat_any("CREATE|DROP|DO|SELECT|CALL");
        let replaces = cursor.sees("OR REPLACE");
        if matches!(verb, Some("DO" | "SELECT" | "CALL")) {
            return self.learn_from_code(catalog, own);
        }
        cursor.until("TRIGGER|RULE|VIEW|FUNCTION|PROCEDURE|TABLE|INDEX|TYPE");
        let kind = cursor.eat_any("TRIGGER|RULE|VIEW|FUNCTION|PROCEDURE");
        cursor.eat("IF NOT EXISTS|IF EXISTS");
        let Ok(name) = cursor.qualified().map(|name| name.name.to_lowercase()) else { return };
        match (verb, kind) {
            (Some("CREATE"), Some("FUNCTION" | "PROCEDURE")) => {
                let versions = self.routines.entry(name).or_default();
                // Only a routine with no parameters has no overloads.
                if cursor.sees("( )") || !replaces && cursor.dialect.is_mysql() {
                    versions.clear();
                }
                versions.push(own.into());
            }
            (Some("CREATE"), Some("VIEW")) => {
                let scopes = own.iter().map(|piece| Scope::new(catalog, piece, None));
                self.views.insert(name, scopes.flat_map(|it| it.within(0..usize::MAX)).collect());
            }
            (Some(verb), Some(kind @ ("TRIGGER" | "RULE"))) => {
                let head = if kind == "RULE" && verb == "CREATE" {
                    cursor.until("TO")
                } else {
                    cursor.until("ON")
                };
                cursor.skip();
                let table = cursor.qualified().ok().and_then(|name| catalog.require(&name).ok());
                self.triggers.retain(|it| it.name != name || table.is_some() && it.table != table);
                if verb == "CREATE" && table.is_some() {
                    self.triggers.push(Trigger::new(name, table, head, own.into()));
                }
            }
            _ => {}
        }
    }

    /// Helpers such as "add the `updated_at` trigger to this table" are common.
    fn learn_from_code(&mut self, catalog: &Catalog, own: Vec<Piece>) {
        let pieces = Vec::from_iter(own.iter().chain(self.called(own.iter())));
        let words =
            own.iter().flat_map(|piece| &piece.tokens).map(|token| token.text.to_lowercase());
        let words = Vec::from_iter(words).join(" ");
        let named = catalog.tables().filter(|(_, table)| mentions(&words, &table.name.name));
        let mut tables = Vec::from_iter(named.map(|(id, _)| Some(id)));
        if tables.is_empty() {
            tables.push(None);
        }
        let mut made = Vec::new();
        for piece in pieces.into_iter().filter(|it| it.holds("CREATE TRIGGER|REPLACE TRIGGER")) {
            let mut head = piece.at(0);
            head.find("TRIGGER");
            let code: Code = Rc::new([Piece {
                tokens: piece.tokens.clone(),
                written: piece.written.clone(),
                dialect: piece.dialect,
            }]);
            let (name, head) = ({ head }.name().unwrap_or_default(), head.until("ON"));
            made.extend(
                tables.iter().map(|table| Trigger::new(name.clone(), *table, head, code.clone())),
            );
        }
        self.triggers.extend(made);
    }
}

impl Trigger {
    /// `head` says when it fires.
    fn new(name: String, table: Option<Id>, head: Cursor, code: Code) -> Self {
        let fires =
            |event: &&'static str| head.has(event) || *event == "DELETE" && head.has("TRUNCATE");
        let events = ["INSERT", "UPDATE", "DELETE"].into_iter().filter(fires).collect();
        Self { name, table, events, is_before: head.has("BEFORE"), code }
    }
}
