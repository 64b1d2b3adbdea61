//! MySQL's and MariaDB's `SHOW CREATE`, without what differs from one deployment to the next: the database's name,
//! definers and counters.

use super::outbox::Outboxes;
use super::{Object, ended, order_views};
use crate::scratch::{Refusal, Session};
use regex_lite::Regex;

/// A table may refer to a later one, and an old one may have a zero date for a default.
pub const PREAMBLE: &str = "SET foreign_key_checks = 0, sql_mode = '';\n\n";

/// The SQL modes that change how a routine's text is read.
const SPELLINGS: [&str; 4] = ["ORACLE", "ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "PIPES_AS_CONCAT"];

const TABLES: &str = "SELECT table_type, table_name FROM information_schema.tables \
    WHERE table_schema = database() AND table_type <> 'TEMPORARY' \
    ORDER BY table_type <> 'SEQUENCE', CAST(table_name AS binary)";
const ROUTINES: &str = "SELECT routine_type, routine_name FROM information_schema.routines \
    WHERE routine_schema = database() ORDER BY CAST(routine_type AS binary), CAST(routine_name AS binary)";
/// Triggers fire in the order in which they were made.
const TRIGGERS: &str = "SELECT event_object_table, trigger_name FROM information_schema.triggers \
    WHERE trigger_schema = database() ORDER BY CAST(event_object_table AS binary), \
    CAST(event_manipulation AS binary), CAST(action_timing AS binary), action_order";
const MARKED: &str = "SELECT table_name, column_name FROM information_schema.columns \
    WHERE table_schema = database() AND column_name = 'claim_uri'";

struct Reader<'a> {
    session: &'a mut Session,
    /// Each is taken out of a definition once, but for its first group.
    local: [Regex; 2],
    /// The database's name before a dot, unless a table has that name too.
    qualifier: Option<String>,
}

async fn pairs(session: &mut Session, query: &str) -> Result<Vec<[String; 2]>, Refusal> {
    Ok(session.rows(query).await?.iter().map(|row| [row[0].string(), row[1].string()]).collect())
}

pub async fn objects(session: &mut Session) -> Result<Vec<Object>, Refusal> {
    let setup = "SET @eventpact_mode = @@sql_mode, sql_mode = '', sql_quote_show_create = 1; SELECT database(), ''";
    let [database, _] = pairs(session, setup).await?.pop().unwrap_or_default();
    let outboxes = Outboxes::among(pairs(session, MARKED).await?.into_iter().map(|[name, _]| name));
    let (mut tables, mut routines) =
        (pairs(session, TABLES).await?, pairs(session, ROUTINES).await?);
    let mut triggers = pairs(session, TRIGGERS).await?;
    tables.retain(|[_, name]| !outboxes.own(name));
    routines.retain(|[_, name]| !outboxes.own(name));
    triggers.retain(|[table, name]| !outboxes.own_trigger(name, table));

    let is_clear = tables.iter().all(|[_, name]| *name != database);
    let qualifier = is_clear.then(|| session.dialect.quoted(&database) + ".");
    let local = [
        r"\A(CREATE (?:ALGORITHM=\w+ )?)DEFINER=(?:`[^`]*`|@)+ ",
        r"(?m)^(\) ENGINE=\w+) AUTO_INCREMENT=\d+",
    ];
    let local = local.map(|it| Regex::new(it).expect("a fixed pattern"));
    let mut reader = Reader { session, local, qualifier };
    let (mut objects, mut views) = (Vec::new(), Vec::new());
    for [kind, name] in tables.iter().filter(|[kind, _]| kind != "VIEW") {
        let kind = if kind == "SEQUENCE" { kind } else { "TABLE" };
        let [_, sql] = reader.show(kind, name, 1).await?;
        objects.push(Object { is_table: kind == "TABLE", ..Object::new(sql + ";") });
    }
    objects.push(Object::new("SET foreign_key_checks = 1, sql_mode = DEFAULT;".into()));
    for [kind, name] in &routines {
        objects.push(reader.code(kind, name).await?);
    }
    for [_, name] in tables.into_iter().filter(|[kind, _]| kind == "VIEW") {
        let [_, sql] = reader.show("VIEW", &name, 1).await?;
        views.push((objects.len(), name));
        objects.push(Object::new(sql + ";"));
    }
    for [_, name] in &triggers {
        objects.push(reader.code("TRIGGER", name).await?);
    }
    order_views(&mut objects, &views);
    session.execute("SET sql_mode = @eventpact_mode").await?;
    Ok(objects)
}

impl Reader<'_> {
    /// The column before the definition, and the definition.
    async fn show(
        &mut self,
        kind: &str,
        name: &str,
        column: usize,
    ) -> Result<[String; 2], Refusal> {
        let name = self.session.dialect.quoted(name);
        let row = self.session.rows(format!("SHOW CREATE {kind} {name}")).await?.pop();
        let Some((before, sql)) =
            row.and_then(|row| Some((row[column - 1].string(), row[column].text()?)))
        else {
            return Err(Refusal::new(format!("this user may not see the definition of {name}")));
        };
        let sql = self.local.iter().fold(sql, |sql, local| local.replace(&sql, "$1").into());
        Ok([before, self.qualifier.iter().fold(sql, |sql, qualifier| sql.replace(qualifier, ""))])
    }

    async fn code(&mut self, kind: &str, name: &str) -> Result<Object, Refusal> {
        let [mode, sql] = self.show(kind, name, 2).await?;
        let sql = format!("DELIMITER ;;\n{}\nDELIMITER ;", ended(sql.trim_end_matches(';'), ";;"));
        let modes = Vec::from_iter(SPELLINGS.into_iter().filter(|it| mode.contains(it))).join(",");
        Ok(Object::new(match &*modes {
            "" => sql,
            _ => format!(
                "SET sql_mode = concat(@@sql_mode, ',{modes}');\n{sql}\nSET sql_mode = DEFAULT;"
            ),
        }))
    }
}
