//! Parses a column's definition, with the constraints declared on it.

use super::constraint::{self, Constraint, Role};
use super::cursor::{Cursor, Outcome};
use super::types::{self, Written};
use eventpact_model::database::{ColumnType, Dialect};
use std::ops::Range;

/// What ends the expression after `DEFAULT`.
const AFTER_DEFAULT: &str = "CASE|NOT|NULL|CONSTRAINT|PRIMARY KEY|UNIQUE|CHECK|REFERENCES|COLLATE|\
    GENERATED|AUTO_INCREMENT|COMMENT|FIRST|AFTER|KEY|AS";
/// Clauses that change nothing here: alone, before one value, and before a bracketed group.
const BARE: &str = "NOT DEFERRABLE|DEFERRABLE|INITIALLY DEFERRED|INITIALLY IMMEDIATE|NOT ENFORCED|\
    ENFORCED|NO INHERIT|NULLS NOT DISTINCT|NULLS DISTINCT|STORED|VIRTUAL|PERSISTENT|VISIBLE|INVISIBLE|\
    ASC|AUTOINCREMENT|ASCII|UNICODE|NOT SECONDARY|WITH SYSTEM VERSIONING|WITHOUT SYSTEM VERSIONING|\
    COMPRESSED";
const VALUED: &str = "COMMENT|STORAGE|COMPRESSION|COLUMN_FORMAT|SRID|REF_SYSTEM_ID|ON CONFLICT|=|\
    USING INDEX TABLESPACE|ENGINE_ATTRIBUTE|SECONDARY_ENGINE_ATTRIBUTE";
const GROUPED: &str = "WITH|INCLUDE|OPTIONS";

#[derive(Debug)]
pub struct Definition {
    pub name: String,
    pub at: Range<usize>,
    pub ty: Written,
    pub not_null: bool,
    pub collation: Option<String>,
    pub position: Option<ColumnPosition>,
    pub constraints: Vec<Constraint>,
    /// `PRIMARY KEY DESC`, which keeps a SQLite column from being the row id.
    pub descending: bool,
    /// The words of the expression that the database computes it from.
    pub generated: Option<Vec<String>>,
    /// Where that expression stands, if PostgreSQL computes it on each read.
    pub formula: Option<Range<usize>>,
    pub follows_updates: bool,
}

#[derive(Debug)]
pub enum ColumnPosition {
    First,
    After(String),
}

pub fn read(mut cursor: Cursor) -> Outcome<Definition> {
    let start = cursor.range().start;
    let name = cursor.name()?;
    let at = start..cursor.tokens.first().map_or(start + name.len(), |ty| ty.range.end);
    let ty = types::read(&mut cursor)?;
    read_clauses(cursor, name, ty, at)
}

/// What follows the type, for a column or a domain.
pub fn read_clauses(
    mut cursor: Cursor,
    name: String,
    ty: Written,
    at: Range<usize>,
) -> Outcome<Definition> {
    let mut column = Definition {
        name,
        at,
        not_null: ty.serial,
        ty,
        collation: None,
        position: None,
        constraints: Vec::new(),
        descending: false,
        generated: None,
        formula: None,
        follows_updates: false,
    };
    if column.ty.serial && cursor.dialect.is_mysql() {
        column.constrain(Role::Unique, String::new());
    }
    while !cursor.is_empty() {
        let named = cursor.eat("CONSTRAINT") && !cursor.sees("CHECK");
        let name = if named { cursor.name()? } else { String::new() };
        if !column.read_constraint(&mut cursor, name)? {
            column.read_attribute(&mut cursor)?;
        }
    }
    Ok(column)
}

impl Definition {
    fn constrain(&mut self, role: Role, name: String) {
        self.constraints.push(Constraint::new(role, name, vec![self.name.clone()]));
    }

    fn read_constraint(&mut self, cursor: &mut Cursor, name: String) -> Outcome<bool> {
        let mysql = cursor.dialect.is_mysql();
        if cursor.eat("NOT NULL") {
            self.not_null = true;
            if !name.is_empty() {
                self.constrain(Role::NotNull, name);
            }
        } else if cursor.eat("PRIMARY KEY") || (mysql && cursor.eat("KEY")) {
            self.descending = cursor.eat("DESC");
            self.constrain(Role::Primary, name);
        } else if cursor.eat("UNIQUE KEY|UNIQUE") {
            self.constrain(Role::Unique, name);
        } else if cursor.eat("SERIAL DEFAULT VALUE") {
            self.not_null = true;
            self.constrain(Role::Unique, name);
        } else if cursor.eat("CHECK") {
            // MariaDB stores and dumps a JSON column as checked text.
            if cursor.group()?.sees("JSON_VALID (") && mysql && self.ty.spelling == "longtext" {
                self.ty = Written::plain(ColumnType::Json, "json");
            }
            self.constrain(Role::Check, name);
        } else if cursor.eat("REFERENCES") {
            let key = Constraint::new(Role::Foreign, name, vec![self.name.clone()]);
            let target = Some(constraint::read_target(cursor)?);
            self.constraints.push(Constraint { target, ..key });
        } else {
            // SQLite lets a constraint be only a name.
            return Ok(cursor.is_empty() && cursor.dialect == Dialect::Sqlite);
        }
        Ok(true)
    }

    fn read_attribute(&mut self, cursor: &mut Cursor) -> Outcome {
        let mysql = cursor.dialect.is_mysql();
        if let Some(clause) = cursor.eat_any("DEFAULT|ON UPDATE") {
            self.follows_updates |= clause == "ON UPDATE";
            skip_expression(cursor);
        } else if cursor.eat("GENERATED ALWAYS AS|GENERATED BY DEFAULT AS|AS") {
            let kind = cursor.eat_any("IDENTITY|ROW START|ROW END");
            self.not_null |= kind.is_some();
            if cursor.sees("(") {
                let expression = cursor.group()?;
                let is_virtual =
                    cursor.dialect == Dialect::Postgres && kind.is_none() && !cursor.sees("STORED");
                self.formula = is_virtual.then(|| expression.range());
                let words = expression.tokens.iter().map(|token| token.text.clone());
                self.generated = kind.is_none().then(|| words.collect());
            }
        } else if mysql && cursor.eat("AUTO_INCREMENT") {
            self.not_null = true;
        } else if cursor.eat("COLLATE") {
            self.collation = Some(cursor.qualified()?.name);
        } else if mysql && cursor.eat("CHARACTER SET|CHAR SET|CHARSET") {
            let set = cursor.name()?;
            self.collation.get_or_insert(set);
        } else if mysql && cursor.eat("BINARY") {
            self.collation = Some("_bin".into());
        } else if mysql && cursor.eat("FIRST") {
            self.position = Some(ColumnPosition::First);
        } else if mysql && cursor.eat("AFTER") {
            self.position = Some(ColumnPosition::After(cursor.name()?));
        } else if cursor.eat("NULL") || cursor.eat(BARE) {
        } else if cursor.eat(VALUED) {
            cursor.eat("=");
            cursor.skip();
        } else if cursor.eat(GROUPED) {
            cursor.group()?;
        } else {
            return Err(cursor.expected("`,` or a clause such as `NOT NULL`"));
        }
        Ok(())
    }
}

fn skip_expression(cursor: &mut Cursor) {
    let mut first = true;
    while !cursor.is_empty() {
        if cursor.eat("CASE") {
            let mut open = 1;
            while open > 0 && !cursor.is_empty() {
                cursor.until("CASE|END");
                open += if cursor.eat_any("CASE|END") == Some("CASE") { 1 } else { -1 };
            }
        } else if cursor.eat("::|.") || first || !cursor.sees(AFTER_DEFAULT) {
            cursor.skip();
        } else {
            break;
        }
        first = false;
    }
}
