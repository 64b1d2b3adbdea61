//! Parses a constraint or an index, keeping what it promises about the rows.

use super::cursor::{Cursor, Outcome};
use super::pieces::{column_piece, pieces};
use eventpact_model::database::{Conflict, Dialect, ForeignKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Primary,
    Unique,
    Index,
    Exclusion,
    Foreign,
    Check,
    NotNull,
}

#[derive(Clone, Debug)]
pub struct Constraint {
    pub role: Role,
    /// Empty until the engine has chosen one.
    pub name: String,
    /// In order; `None` is an expression.
    pub parts: Vec<Option<String>>,
    /// What PostgreSQL builds its name from.
    pub labels: Vec<String>,
    /// Other names in it: it goes when such a column does.
    pub uses: Vec<String>,
    /// It leaves rows out, or cannot find a row by its value.
    pub partial: bool,
    /// Where its condition only asks for some of its parts not to be null, their places.
    pub present: Option<Vec<usize>>,
    /// Its parts and condition as SQLite would compare them.
    pub conflict: Conflict,
    /// It may be checked at the commit, so it cannot be a replica identity.
    pub deferrable: bool,
    /// `REPLICA IDENTITY USING INDEX` has named it.
    pub is_identity: bool,
    /// Made by `CREATE INDEX`.
    pub standalone: bool,
    /// An index that MySQL made for a foreign key, and drops when another can serve.
    pub implicit: bool,
    /// Its `columns` stay empty, as `parts` has them.
    pub target: Option<ForeignKey>,
    /// The index that `USING INDEX` adopts, or that MySQL makes for a foreign key.
    pub index: Option<String>,
}

impl Constraint {
    pub fn new(role: Role, name: String, columns: Vec<String>) -> Self {
        let terms = columns.iter().map(|name| vec![column_piece(name)]).collect();
        Self {
            role,
            name,
            conflict: Conflict { terms, filter: Vec::new() },
            parts: columns.iter().cloned().map(Some).collect(),
            labels: columns,
            uses: Vec::new(),
            partial: false,
            present: None,
            deferrable: false,
            is_identity: false,
            standalone: false,
            implicit: false,
            target: None,
            index: None,
        }
    }

    /// The columns before the first expression.
    pub fn columns(&self) -> Vec<String> {
        self.parts.iter().map_while(Clone::clone).collect()
    }

    pub fn is_index(&self) -> bool {
        self.role <= Role::Exclusion
    }

    pub fn is_key(&self) -> bool {
        self.role <= Role::Unique && !self.partial && self.parts.iter().all(Option::is_some)
    }

    /// The columns of an index that leaves out only nulls, and those of them that must be present.
    pub fn sparse(&self) -> Option<(Vec<String>, Vec<String>)> {
        let present = self.present.as_ref()?.iter().map(|place| self.parts.get(*place)?.clone());
        Some((self.columns(), present.collect::<Option<_>>()?))
    }

    /// Reads a condition such as `(a IS NOT NULL) AND b IS NOT NULL`. Brackets make no difference among `AND`s.
    fn present_parts(&self, mut condition: Cursor) -> Option<Vec<usize>> {
        let (mut places, dialect) = (Vec::new(), condition.dialect);
        loop {
            while condition.eat("(") {}
            let name = condition.qualified().ok()?.name;
            let is_it =
                |part: &Option<String>| part.as_ref().is_some_and(|it| dialect.same(it, &name));
            places.push(self.parts.iter().position(is_it)?);
            condition.eat_any("IS NOT NULL|NOTNULL|NOT NULL")?;
            while condition.eat(")") {}
            if !condition.eat("AND") {
                return condition.is_empty().then_some(places);
            }
        }
    }

    /// Reads `(a, lower(b) DESC) INCLUDE (c) WHERE d` and the options among them.
    pub fn read_parts(&mut self, cursor: &mut Cursor) -> Outcome {
        for mut part in cursor.group()?.items() {
            if self.role == Role::Foreign {
                skip_period(&mut part);
            }
            let (column, label) = read_part(part)?;
            if column.is_none() {
                self.uses.extend(part.mentioned());
            }
            self.conflict.terms.push(pieces(part));
            self.parts.push(column);
            self.labels.push(label);
        }
        let mut options = *cursor;
        if options.find("INCLUDE") {
            let included = options.names()?;
            self.uses.extend(included.iter().cloned());
            self.labels.extend(included);
        }
        let mut options = *cursor;
        if options.find("WHERE") {
            self.partial = true;
            self.present = self.present_parts(options);
            self.conflict.filter = pieces(options);
            self.uses.extend(options.mentioned());
        }
        Ok(())
    }
}

/// A temporal foreign key has `PERIOD` before its last column. The word can also be a column's own name.
fn skip_period(part: &mut Cursor) {
    if part.dialect == Dialect::Postgres && part.tokens.len() == 2 {
        part.eat("PERIOD");
    }
}

/// The column, unless the part is an expression, and its share of a generated name.
fn read_part(mut part: Cursor) -> Outcome<(Option<String>, String)> {
    let bracketed = part.sees("(");
    while part.sees("(") {
        let inside = part.group()?;
        if !part.is_empty() && part.tokens[0].kind == super::tokens::TokenKind::Other
            || inside.sees("( ( (")
        {
            return Ok((None, "expr".into()));
        }
        part = inside;
    }
    let name = match part.qualified() {
        Ok(id) => id.name,
        Err(_) if bracketed || part.dialect == Dialect::Sqlite => return Ok((None, "expr".into())),
        Err(fault) => return Err(fault),
    };
    // MySQL's `name(10)` indexes a prefix; where that is unique, so is the column.
    let call = part.sees("(") && (bracketed || !part.dialect.is_mysql());
    if part.sees("(") {
        part.skip();
    }
    let ends = part.is_empty() || part.sees("COLLATE|ASC|DESC|AUTOINCREMENT");
    if ends || !(bracketed || part.dialect == Dialect::Sqlite) {
        Ok(((!call).then(|| name.clone()), name))
    } else if part.eat("::") && super::types::read(&mut part).is_ok() && part.is_empty() {
        Ok((None, name))
    } else {
        Ok((None, "expr".into()))
    }
}

/// Whether a table constraint is next, rather than a column.
pub fn is_next(cursor: Cursor) -> bool {
    cursor.sees("CONSTRAINT|PRIMARY KEY|UNIQUE|FOREIGN KEY|CHECK|NOT NULL")
        || (cursor.dialect == Dialect::Postgres && cursor.sees("EXCLUDE (|EXCLUDE USING"))
        || (cursor.dialect.is_mysql()
            && cursor.sees("KEY|INDEX|FULLTEXT|SPATIAL|VECTOR INDEX|VECTOR KEY|VECTOR ("))
}

/// Also returns whether it says `IF NOT EXISTS`. Options that change nothing stay in the cursor.
pub fn read(cursor: &mut Cursor) -> Outcome<(Constraint, bool)> {
    let mut optional = false;
    let mut name = String::new();
    if cursor.eat("CONSTRAINT") {
        optional = cursor.eat("IF NOT EXISTS");
        if !cursor.sees("PRIMARY KEY|UNIQUE|FOREIGN KEY|CHECK") {
            name = cursor.name()?;
        }
    }
    let kinds =
        "PRIMARY KEY|UNIQUE|FOREIGN KEY|CHECK|NOT NULL|EXCLUDE|KEY|INDEX|FULLTEXT|SPATIAL|VECTOR";
    let kind = cursor.eat_any(kinds).ok_or_else(|| cursor.expected("a constraint"))?;
    let role = match kind {
        "PRIMARY KEY" => Role::Primary,
        "UNIQUE" => Role::Unique,
        "FOREIGN KEY" => Role::Foreign,
        "EXCLUDE" => Role::Exclusion,
        "CHECK" => {
            cursor.group()?;
            return Ok((Constraint::new(Role::Check, name, Vec::new()), optional));
        }
        "NOT NULL" => {
            let mut constraint = Constraint::new(Role::NotNull, name, vec![cursor.name()?]);
            constraint.partial = cursor.has("NOT VALID");
            return Ok((constraint, optional));
        }
        _ => Role::Index,
    };
    let mut constraint = Constraint::new(role, name, Vec::new());
    constraint.partial = matches!(kind, "FULLTEXT" | "SPATIAL" | "VECTOR");
    constraint.deferrable = is_deferrable(*cursor);
    if cursor.dialect.is_mysql() {
        cursor.eat("KEY|INDEX");
        optional |= cursor.eat("IF NOT EXISTS");
        if !cursor.sees("(|USING") {
            let index = cursor.name()?;
            match role {
                Role::Foreign => constraint.index = Some(index),
                _ => constraint.name = index,
            }
        }
    } else if cursor.eat("USING INDEX") {
        constraint.index = Some(cursor.name()?);
        return Ok((constraint, optional));
    }
    cursor.eat("NULLS NOT DISTINCT|NULLS DISTINCT");
    if cursor.eat("USING|TYPE") {
        cursor.name()?;
    }
    constraint.read_parts(cursor)?;
    if role == Role::Foreign {
        cursor.expect("REFERENCES")?;
        constraint.target = Some(read_target(cursor)?);
    }
    Ok((constraint, optional))
}

/// `INITIALLY DEFERRED` implies `DEFERRABLE`.
fn is_deferrable(options: Cursor) -> bool {
    options.has("DEFERRABLE|INITIALLY DEFERRED") && !options.has("NOT DEFERRABLE")
}

/// What follows `REFERENCES`.
pub fn read_target(cursor: &mut Cursor) -> Outcome<ForeignKey> {
    let mut key = ForeignKey {
        columns: Vec::new(),
        table: cursor.qualified()?,
        references: Vec::new(),
        acts_on_delete: false,
        acts_on_update: false,
        deletes: false,
    };
    if cursor.sees("(") {
        for mut item in cursor.group()?.items() {
            skip_period(&mut item);
            key.references.push(item.name()?);
        }
    }
    while let Some(clause) = cursor.eat_any("ON DELETE|ON UPDATE|MATCH") {
        key.deletes |= clause == "ON DELETE" && cursor.sees("CASCADE");
        let acts = cursor.eat("CASCADE|SET NULL|SET DEFAULT");
        if !acts && !cursor.eat("NO ACTION|RESTRICT|FULL|PARTIAL|SIMPLE|NONE") {
            return Err(cursor.expected("an action such as `CASCADE`"));
        }
        key.acts_on_delete |= acts && clause == "ON DELETE";
        key.acts_on_update |= acts && clause == "ON UPDATE";
        if cursor.sees("(") {
            cursor.skip();
        }
    }
    Ok(key)
}
