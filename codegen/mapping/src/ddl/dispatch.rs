//! Decides whether a statement is replayed, skipped or unsupported. Only one that is known to change no table is skipped.

use super::Replay;
use super::catalog::RelationKind;
use super::read::cursor::{Cursor, Outcome};
use eventpact_model::database::Dialect;

/// First words of statements that change no table.
pub const HARMLESS: &str = "INSERT|UPDATE|DELETE|REPLACE|MERGE|COPY|LOAD|TRUNCATE|VALUES|TABLE|GRANT|\
    REVOKE|COMMENT|SECURITY|REASSIGN|ANALYZE|ANALYSE|VACUUM|REINDEX|CLUSTER|REFRESH|OPTIMIZE|REPAIR|\
    CHECK|CHECKPOINT|FLUSH|LOCK|UNLOCK|LISTEN|UNLISTEN|NOTIFY|SHOW|EXPLAIN|DESCRIBE|DESC|DEALLOCATE|\
    DISCARD|PRAGMA|ATTACH|DETACH|RELEASE|INSTALL|IMPORT|CHANGE|STOP|DECLARE|FETCH|CLOSE";
/// Objects whose creation, change or removal changes no table.
const OTHER_OBJECTS: &str = "TRIGGER|EVENT|RULE|POLICY|AGGREGATE|OPERATOR|CAST|LANGUAGE|ROLE|USER|GROUP|\
    DEFAULT PRIVILEGES|SUBSCRIPTION|SERVER|FOREIGN DATA|TABLESPACE|STATISTICS|TEXT SEARCH|\
    CONVERSION|ACCESS METHOD|TRANSFORM|SYSTEM|LARGE OBJECT|ROUTINE|PREPARE|PACKAGE|SPATIAL REFERENCE|\
    FUNCTION|PROCEDURE|EXTENSION|COLLATION|DATABASE|SCHEMA";
/// Words between the verb and the kind of object.
const MODIFIERS: &str = "OR REPLACE|GLOBAL|LOCAL|TEMPORARY|TEMP|UNLOGGED|UNIQUE|FULLTEXT|VECTOR|VIRTUAL|\
    MATERIALIZED|RECURSIVE|CONSTRAINT|TRUSTED|PROCEDURAL|ONLINE|OFFLINE|IGNORE";

impl Replay {
    pub(super) fn statement(&mut self, whole: Cursor) -> Outcome {
        let mut cursor = whole;
        let postgres = cursor.dialect == Dialect::Postgres;
        let verbs = "CREATE|ALTER|DROP|RENAME TABLES|RENAME TABLE|RENAME USER|SELECT|WITH|(|DO|CALL|EXECUTE|\
            BEGIN NOT ATOMIC|PREPARE|SET|RESET|USE|BEGIN|START|SAVEPOINT|COMMIT|END|ROLLBACK|ABORT|SOURCE";
        let Some(verb) = cursor.eat_any(verbs) else { return Err(cursor.expected("a statement")) };
        self.uncommitted |=
            matches!(verb, "CREATE" | "ALTER" | "DROP") && !cursor.dialect.is_mysql();
        match verb {
            "CREATE" => return self.create(cursor),
            "ALTER" => return self.alter(cursor),
            "DROP" => return self.drop(cursor),
            "RENAME TABLES" | "RENAME TABLE" => return self.rename_tables(cursor),
            "SELECT" | "WITH" => return self.select(whole),
            "DO" if postgres => return self.block(whole),
            "CALL" | "EXECUTE" | "BEGIN NOT ATOMIC" => self.ran_code(whole),
            "PREPARE" => self.prepare(cursor),
            "SET" => return self.set(cursor),
            "RESET" if postgres && cursor.sees("search_path|ALL") => {
                self.set_search_path(["public".into()])
            }
            "USE" => {
                let database = cursor.name()?;
                self.databases.insert(database.clone());
                self.catalog.search_path = vec![database];
            }
            "COMMIT" | "END" | "BEGIN" | "START" | "SAVEPOINT" => {
                self.uncommitted &= verb == "SAVEPOINT";
                if matches!(verb, "COMMIT" | "END")
                    && let Some(path) = self.outer_search_path.take()
                {
                    self.catalog.search_path = path;
                }
            }
            "ROLLBACK" | "ABORT" if self.uncommitted => {
                return self.anywhere("it rolls back statements that were already replayed");
            }
            "SOURCE" => return self.anywhere(super::INCLUDES),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn create(&mut self, mut cursor: Cursor) -> Outcome {
        let how = modifiers(&mut cursor);
        let postgres = cursor.dialect == Dialect::Postgres;
        match cursor.eat_any(
            "TABLE|INDEX|VIEW|SEQUENCE|TYPE|DOMAIN|SCHEMA|COLLATION|EXTENSION|FUNCTION|PROCEDURE|PUBLICATION",
        ) {
            Some("TABLE") => self.create_table(cursor, how),
            Some("INDEX") => self.create_index(cursor, how),
            Some("VIEW") => self.create_view(cursor, how),
            Some("SEQUENCE") => {
                self.create_relation(&mut cursor, how, RelationKind::Other).map(drop)
            }
            Some(kind @ ("TYPE" | "DOMAIN")) => self.create_type(cursor, kind == "DOMAIN"),
            Some("SCHEMA") if postgres => self.create_schema(cursor),
            Some("SCHEMA") => Ok(()),
            Some("COLLATION") => self.create_collation(cursor),
            // One that is not understood cannot be called, and changes no table.
            Some("EXTENSION") => self.create_extension(cursor).or(Ok(())),
            Some("PUBLICATION") => self.publication(cursor).or(Ok(())),
            Some(kind) => {
                if kind == "FUNCTION" && postgres {
                    self.create_function(cursor).ok();
                }
                cursor.eat("IF NOT EXISTS");
                self.remember(&cursor.qualified()?.name, cursor);
                Ok(())
            }
            None => other_object(cursor),
        }
    }

    fn alter(&mut self, mut cursor: Cursor) -> Outcome {
        let how = modifiers(&mut cursor);
        let mysql = cursor.dialect.is_mysql();
        match cursor
            .eat_any("TABLE|INDEX|VIEW|SEQUENCE|TYPE|DOMAIN|SCHEMA|FUNCTION|ROUTINE|PUBLICATION")
        {
            Some("TABLE") => self.alter_table(cursor),
            Some("VIEW") if mysql => self.create_view(cursor, how),
            Some(_) if mysql => Ok(()),
            Some("FUNCTION" | "ROUTINE") => self.alter_function(cursor).or(Ok(())),
            Some("PUBLICATION") => self.publication(cursor).or(Ok(())),
            Some("INDEX") => self.alter_index(cursor),
            Some("TYPE" | "DOMAIN") => self.alter_type(cursor),
            Some("SCHEMA") => self.alter_schema(cursor),
            // A view or a sequence that is unknown can stay so.
            Some(_) if cursor.has("RENAME|SET SCHEMA") => self.alter_table(cursor).or(Ok(())),
            Some(_) => Ok(()),
            None => other_object(cursor),
        }
    }

    fn drop(&mut self, mut cursor: Cursor) -> Outcome {
        let how = modifiers(&mut cursor);
        match cursor.eat_any(
            "TABLES|TABLE|INDEX|VIEW|SEQUENCE|TYPE|DOMAIN|SCHEMA|DATABASE|EXTENSION|OWNED|FUNCTION|ROUTINE|PUBLICATION",
        ) {
            Some("INDEX") => self.drop_index(cursor),
            Some("TYPE" | "DOMAIN") => self.drop_types(cursor),
            Some("DATABASE") if !cursor.dialect.is_mysql() => Ok(()),
            Some("SCHEMA" | "DATABASE") => self.drop_schemas(cursor),
            Some("FUNCTION" | "ROUTINE") => self.drop_functions(cursor).or(Ok(())),
            Some("EXTENSION") => {
                self.extensions.retain(|own| !cursor.mentioned().contains(&own.name));
                self.drop_extensions(cursor);
                Ok(())
            }
            Some("OWNED") => {
                self.ran_code(cursor);
                Ok(())
            }
            Some("PUBLICATION") => self.drop_publications(cursor).or(Ok(())),
            Some("SEQUENCE") => Ok(()),
            Some(kind) => self.drop_relations(cursor, how, kind == "VIEW"),
            None => other_object(cursor),
        }
    }

    fn set(&mut self, mut cursor: Cursor) -> Outcome {
        if cursor.dialect.is_mysql() {
            if cursor.eat("STATEMENT")
                && cursor.find("FOR")
                && cursor.sees("CREATE|ALTER|DROP|RENAME")
            {
                return self.statement(cursor);
            }
            if let Ok(variable) = cursor.name() {
                self.remember(&variable, cursor);
            }
            return Ok(());
        }
        let local = cursor.eat_any("LOCAL|SESSION") == Some("LOCAL");
        if cursor.eat("search_path TO|search_path =|SCHEMA") {
            if local && self.outer_search_path.is_none() {
                self.outer_search_path = Some(self.catalog.search_path.clone());
            }
            let schema = |mut item: Cursor| match item.eat("DEFAULT") {
                true => Ok("public".into()),
                false => item.text().or_else(|_| item.name()),
            };
            self.set_search_path(cursor.items().map(schema).collect::<Outcome<Vec<_>>>()?);
        }
        Ok(())
    }

    pub(super) fn set_search_path(&mut self, schemas: impl IntoIterator<Item = String>) {
        let real =
            |schema: &String| !["", "$user", "pg_catalog", "pg_temp"].contains(&schema.as_str());
        self.catalog.search_path = schemas.into_iter().filter(real).collect();
    }
}

/// Takes `OR REPLACE`, `TEMPORARY`, MySQL's `DEFINER = user@host` and the like.
fn modifiers<'a>(cursor: &mut Cursor<'a>) -> Cursor<'a> {
    let start = *cursor;
    loop {
        if cursor.sees("DEFINER|ALGORITHM|SQL SECURITY") {
            cursor.until("VIEW|TRIGGER|FUNCTION|PROCEDURE|EVENT|PACKAGE");
        } else if cursor.sees("FOREIGN TABLE|SPATIAL INDEX|DEFAULT CONVERSION") {
            cursor.skip();
        } else if !cursor.eat(MODIFIERS) {
            return start.before(*cursor);
        }
    }
}

fn other_object(cursor: Cursor) -> Outcome {
    if cursor.sees(OTHER_OBJECTS) {
        Ok(())
    } else {
        Err(cursor.expected("a kind of object such as `TABLE`"))
    }
}
