//! Parses the items of `CREATE TABLE (...)` and `ALTER TABLE` into one list of changes.

use super::column::{self, Definition};
use super::constraint::{self, Constraint, Role};
use super::cursor::{Cursor, Outcome};
use super::types::{self, Written};
use eventpact_model::database::replication::Identity;
use eventpact_model::database::{ColumnType, Dialect, TableName};

/// Actions that change no column, key or index.
const POSTGRES_OTHER: &str = "OWNER TO|ENABLE|DISABLE|FORCE|NO FORCE|CLUSTER ON|SET|RESET|OF|NOT OF|\
    ALTER CONSTRAINT|OPTIONS";
const MYSQL_OTHER: &str = "ENABLE|DISABLE|FORCE|ALGORITHM|LOCK|ENGINE|AUTO_INCREMENT|COMMENT|\
    ROW_FORMAT|KEY_BLOCK_SIZE|AVG_ROW_LENGTH|MAX_ROWS|MIN_ROWS|PACK_KEYS|CHECKSUM|COMPRESSION|\
    ENCRYPTION|ENCRYPTED|PAGE_COMPRESSED|PAGE_CHECKSUM|TRANSACTIONAL|DELAY_KEY_WRITE|TABLESPACE|\
    STATS_PERSISTENT|STATS_AUTO_RECALC|STATS_SAMPLE_PAGES|AUTOEXTEND_SIZE|SECONDARY_ENGINE|\
    WITH VALIDATION|WITHOUT VALIDATION|ALTER INDEX|ALTER KEY|ALTER CHECK|ALTER CONSTRAINT|DROP CHECK|\
    ADD SYSTEM VERSIONING|DROP SYSTEM VERSIONING|ADD PERIOD FOR|DROP PERIOD FOR|DISCARD|IMPORT";
const COLUMN_OTHER: &str = "SET DEFAULT|DROP DEFAULT|ADD GENERATED|SET GENERATED|DROP IDENTITY|\
    SET STATISTICS|SET STORAGE|SET COMPRESSION|SET (|RESET|RESTART|\
    SET INCREMENT|SET START|SET MINVALUE|SET MAXVALUE|SET NO|SET CACHE|SET CYCLE|SET VISIBLE|\
    SET INVISIBLE|OPTIONS";
/// The same, where commas continue the action to the end of the statement.
const MYSQL_LAST: &str = "ORDER BY|PARTITION BY|REMOVE PARTITIONING|ADD PARTITION|DROP PARTITION|\
    TRUNCATE PARTITION|COALESCE PARTITION|REORGANIZE PARTITION|EXCHANGE PARTITION|ANALYZE PARTITION|\
    CHECK PARTITION|OPTIMIZE PARTITION|REBUILD PARTITION|REPAIR PARTITION";

#[derive(Debug)]
pub enum Change {
    DropConstraint {
        name: String,
        which: Which,
    },
    DropColumn(String),
    RenameColumn {
        from: String,
        to: String,
    },
    /// MySQL's default for later text columns, and with `convert` for the present ones.
    Collate {
        collation: String,
        convert: bool,
    },
    AddColumn(Definition),
    Like {
        table: TableName,
        indexes: bool,
        generated: bool,
    },
    Redefine(Definition),
    SetType {
        column: String,
        ty: Written,
        collation: Option<String>,
    },
    SetExpression {
        column: String,
        sql: std::ops::Range<usize>,
    },
    DropExpression(String),
    SetNullable {
        column: String,
        nullable: bool,
    },
    AddConstraint(Constraint),
    Validate(String),
    RenameConstraint {
        from: String,
        to: String,
    },
    Inherit {
        parent: TableName,
        attach: bool,
    },
    Partition {
        child: TableName,
        attach: bool,
    },
    SetIdentity {
        identity: Identity,
        index: Option<String>,
    },
    SetLogged(bool),
    Rename(TableName),
    SetSchema(String),
}

/// In MySQL an index and a foreign key can share a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Which {
    Any,
    Index,
    Foreign,
}

#[derive(Debug)]
pub struct Action {
    pub change: Change,
    /// `IF EXISTS` or `IF NOT EXISTS`.
    pub optional: bool,
}

impl Action {
    /// Engines run a statement's actions in passes, whatever their written order.
    pub fn pass(&self) -> u8 {
        match &self.change {
            Change::DropConstraint { .. } | Change::DropColumn(_) => 0,
            Change::RenameColumn { .. } | Change::RenameConstraint { .. } => 1,
            Change::Collate { .. } => 2,
            Change::AddColumn(_) | Change::Like { .. } | Change::Redefine(_) => 3,
            Change::AddConstraint(key) if key.role == Role::Primary => 4,
            Change::AddConstraint(key) if key.role != Role::Foreign => 5,
            Change::Rename(_) | Change::SetSchema(_) => 7,
            _ => 6,
        }
    }
}

#[derive(Default)]
pub struct Actions {
    pub list: Vec<Action>,
    /// Whether the item being read says `IF [NOT] EXISTS`.
    optional: bool,
}

impl Actions {
    pub fn push(&mut self, change: Change) {
        self.list.push(Action { change, optional: self.optional });
    }

    /// Reads every item that it can, so that one odd column does not hide the others.
    pub fn read_elements(&mut self, elements: Cursor, typed: bool) -> Outcome {
        elements.items().map(|item| self.element(item, typed)).fold(Ok(()), Result::and)
    }

    pub fn read_alterations(&mut self, mut cursor: Cursor) -> Outcome {
        let cursor = if cursor.dialect.is_mysql() { cursor.until(MYSQL_LAST) } else { cursor };
        cursor.items().map(|item| self.alteration(item)).fold(Ok(()), Result::and)
    }

    /// MySQL's `DEFAULT CHARSET = x COLLATE = y`, among other options.
    pub fn read_collation(&mut self, options: Cursor, convert: bool) -> Outcome {
        for phrases in ["COLLATE", "CHARACTER SET|CHARSET"] {
            let mut cursor = options;
            if cursor.find(phrases) {
                cursor.eat("=");
                self.push(Change::Collate { collation: cursor.name()?, convert });
                break;
            }
        }
        Ok(())
    }

    fn define(&mut self, mut column: Definition, change: fn(Definition) -> Change) {
        let constraints = std::mem::take(&mut column.constraints);
        self.push(change(column));
        constraints.into_iter().for_each(|key| self.push(Change::AddConstraint(key)));
    }

    /// The columns of a partition are not `typed`: they only add constraints.
    fn element(&mut self, mut cursor: Cursor, typed: bool) -> Outcome {
        if constraint::is_next(cursor) {
            // SQLite needs no commas between table constraints.
            while !cursor.is_empty() {
                let (constraint, optional) = constraint::read(&mut cursor)?;
                self.optional = optional;
                self.push(Change::AddConstraint(constraint));
                cursor.until("CONSTRAINT|PRIMARY KEY|UNIQUE|FOREIGN KEY|CHECK");
            }
        } else if cursor.dialect != Dialect::Sqlite && cursor.eat("LIKE") {
            let table = cursor.qualified()?;
            let [mut indexes, mut generated] = [cursor.dialect.is_mysql(); 2];
            while let Some(verb) = cursor.eat_any("INCLUDING|EXCLUDING") {
                let (what, is_included) = (cursor.name()?, verb == "INCLUDING");
                if ["all", "indexes"].contains(&what.as_str()) {
                    indexes = is_included;
                }
                if ["all", "generated"].contains(&what.as_str()) {
                    generated = is_included;
                }
            }
            cursor.expect_end()?;
            self.push(Change::Like { table, indexes, generated });
        } else if !typed {
            let name = cursor.name()?;
            cursor.eat("WITH OPTIONS");
            let unused = Written::plain(ColumnType::Other, "");
            let column = column::read_clauses(cursor, name, unused, 0..0)?;
            if column.not_null {
                self.push(Change::SetNullable { column: column.name, nullable: false });
            }
            column.constraints.into_iter().for_each(|key| self.push(Change::AddConstraint(key)));
        } else if !cursor.sees("PERIOD FOR") {
            self.define(column::read(cursor)?, Change::AddColumn);
        }
        Ok(())
    }

    fn alteration(&mut self, mut cursor: Cursor) -> Outcome {
        let (postgres, mysql) = (cursor.dialect == Dialect::Postgres, cursor.dialect.is_mysql());
        self.optional = false;
        if postgres && cursor.eat("SET SCHEMA") {
            self.push(Change::SetSchema(cursor.name()?));
        } else if postgres && let Some(verb) = cursor.eat_any("SET LOGGED|SET UNLOGGED") {
            self.push(Change::SetLogged(verb == "SET LOGGED"));
        } else if postgres && cursor.eat("REPLICA IDENTITY") {
            let (identity, index) = match cursor.eat_any("DEFAULT|FULL|NOTHING|USING INDEX") {
                Some("DEFAULT") => (Identity::Default, None),
                Some("FULL") => (Identity::Full, None),
                Some("NOTHING") => (Identity::Nothing, None),
                Some(_) => (Identity::Index, Some(cursor.name()?)),
                None => return Err(cursor.expected("an identity such as `FULL`")),
            };
            self.push(Change::SetIdentity { identity, index });
        } else if postgres && cursor.sees(POSTGRES_OTHER) {
            return Ok(());
        } else if mysql
            && (cursor.sees(MYSQL_OTHER)
                || cursor.sees("DEFAULT|CHARACTER|CHARSET|COLLATE|CONVERT TO"))
        {
            return self.read_collation(cursor, cursor.has("CONVERT TO"));
        } else if cursor.eat("ADD") {
            cursor.eat("COLUMN");
            self.optional = cursor.eat("IF NOT EXISTS");
            if mysql && cursor.sees("(") {
                self.read_elements(cursor.group()?, true)?;
            } else {
                return self.element(cursor, true);
            }
        } else if cursor.eat("DROP") {
            self.removal(&mut cursor)?;
        } else if cursor.eat("RENAME") {
            self.renaming(&mut cursor)?;
        } else if cursor.eat("ALTER") {
            return self.column_change(cursor);
        } else if mysql && let Some(verb) = cursor.eat_any("MODIFY|CHANGE") {
            cursor.eat("COLUMN");
            self.optional = cursor.eat("IF EXISTS");
            let from = { cursor }.name()?;
            if verb == "CHANGE" {
                cursor.skip();
            }
            let column = column::read(cursor)?;
            self.push(Change::RenameColumn { from, to: column.name.clone() });
            self.define(column, Change::Redefine);
            return Ok(());
        } else if postgres && cursor.eat("VALIDATE CONSTRAINT") {
            self.push(Change::Validate(cursor.name()?));
        } else if postgres && let Some(verb) = cursor.eat_any("INHERIT|NO INHERIT") {
            self.push(Change::Inherit { parent: cursor.qualified()?, attach: verb == "INHERIT" });
        } else if postgres && let Some(verb) = cursor.eat_any("ATTACH PARTITION|DETACH PARTITION") {
            let attach = verb == "ATTACH PARTITION";
            self.push(Change::Partition { child: cursor.qualified()?, attach });
            return Ok(());
        } else {
            return Err(cursor.expected("an action such as `ADD COLUMN`"));
        }
        cursor.expect_end()
    }

    fn removal(&mut self, cursor: &mut Cursor) -> Outcome {
        let mysql = cursor.dialect.is_mysql();
        let kinds =
            if mysql { "CONSTRAINT|PRIMARY KEY|FOREIGN KEY|INDEX|KEY" } else { "CONSTRAINT" };
        let kind = cursor.eat_any(kinds).or_else(|| cursor.eat_any("COLUMN"));
        self.optional = cursor.eat("IF EXISTS");
        let name = if kind == Some("PRIMARY KEY") { "PRIMARY".into() } else { cursor.name()? };
        cursor.eat("CASCADE|RESTRICT");
        self.push(match kind {
            None | Some("COLUMN") => Change::DropColumn(name),
            Some("CONSTRAINT") => Change::DropConstraint { name, which: Which::Any },
            Some("FOREIGN KEY") => Change::DropConstraint { name, which: Which::Foreign },
            Some(_) => Change::DropConstraint { name, which: Which::Index },
        });
        Ok(())
    }

    fn renaming(&mut self, cursor: &mut Cursor) -> Outcome {
        let mysql = cursor.dialect.is_mysql();
        let constraint = cursor.eat(if mysql { "INDEX|KEY" } else { "CONSTRAINT" });
        let column = !constraint && cursor.eat("COLUMN");
        if !constraint && !column && (cursor.eat("TO|AS") || mysql) {
            self.push(Change::Rename(cursor.qualified()?));
            return Ok(());
        }
        self.optional = cursor.eat("IF EXISTS");
        let from = cursor.name()?;
        cursor.expect("TO")?;
        let to = cursor.name()?;
        self.push(match constraint {
            true => Change::RenameConstraint { from, to },
            false => Change::RenameColumn { from, to },
        });
        Ok(())
    }

    fn column_change(&mut self, mut cursor: Cursor) -> Outcome {
        cursor.eat("COLUMN");
        cursor.eat("IF EXISTS");
        let column = cursor.name()?;
        if cursor.eat("SET DATA TYPE|TYPE") {
            let ty = types::read(&mut cursor)?;
            let collation =
                if cursor.eat("COLLATE") { Some(cursor.qualified()?.name) } else { None };
            self.push(Change::SetType { column, ty, collation });
            if cursor.sees("USING") {
                return Ok(());
            }
        } else if let Some(verb) = cursor.eat_any("SET NOT NULL|DROP NOT NULL") {
            self.push(Change::SetNullable { column, nullable: verb == "DROP NOT NULL" });
        } else if cursor.eat("SET EXPRESSION AS") {
            self.push(Change::SetExpression { column, sql: cursor.group()?.range() });
        } else if cursor.eat("DROP EXPRESSION") {
            cursor.eat("IF EXISTS");
            self.push(Change::DropExpression(column));
        } else if cursor.sees(COLUMN_OTHER) {
            return Ok(());
        } else {
            return Err(cursor.expected("a change such as `TYPE` or `SET NOT NULL`"));
        }
        cursor.expect_end()
    }
}
