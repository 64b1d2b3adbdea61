//! Runs the examples of `eventpact test`: rows that the user wrote, and the events that a mapping makes of them.

pub use crate::trial::compare::{HIDDEN, hide_personal};

use crate::events::{self, Events, Inserts};
use crate::rows::Value;
use crate::scratch::{Refusal, Server, Session};
use crate::script::{self, Runner};
use crate::trial::compare::without_quotes;
use crate::{Source, with_server};
use anyhow::{Result, anyhow};
use eventpact_mapping::ddl::Script;
use eventpact_mapping::ddl::trace::{Step, Trace, steps};
use eventpact_model::database::{ColumnType, Database, find_table};
use eventpact_model::diagnostic::{Diagnostic, SourceFile, Span};
use eventpact_model::syntax::yaml::{self, Node};
use eventpact_model::syntax::{Example, Text};
use eventpact_project::Side;
use serde_json::Value as Json;
use std::collections::BTreeSet;

/// What a key sends.
#[derive(Debug, PartialEq)]
pub enum Sent {
    State(Json),
    /// With the key's fields, like the next.
    Tombstone(Json),
    Violation(Json, String),
}

pub type Outcome = Result<Vec<Sent>, Box<Diagnostic>>;

/// Each side is of the same project. The inner error says why there is no server.
pub fn run(examples: &[(Side, &Example)], source: Source) -> Result<Result<Vec<Outcome>>> {
    let Some((first, tables)) =
        examples.first().and_then(|(side, _)| Some((side, side.project.database.as_ref()?)))
    else {
        return Ok(Ok(Vec::new()));
    };
    let trace = Trace::new(tables.dialect, &first.project.scripts, &[], None);
    let read = examples.iter().flat_map(|(side, _)| &side.mapping.query.relations);
    let read =
        BTreeSet::from_iter(read.filter_map(|relation| trace.base.table(&relation.table.id())));
    let runner = Runner::new(&trace, &read, trace.applied, first.project.model.settings.outbox());
    let all = async |server: &mut Server| {
        let mut outcomes = Vec::new();
        for (side, example) in examples {
            let mut session = server.fresh().await?;
            if let Err(failure) =
                runner.run(&mut session, 0..trace.applied, &mut Default::default()).await
            {
                let at = &trace.steps[failure.step].at;
                return Err(anyhow!(
                    "{}:{} fails on the scratch server: {}",
                    at.path(),
                    at.line_and_column().0,
                    failure.refusal
                ));
            }
            outcomes.push(
                Run { session: &mut session, side: *side, tables, home: trace.home.as_deref() }
                    .example(example)
                    .await,
            );
            session.close().await;
        }
        Ok(outcomes)
    };
    match with_server(tables.dialect, source, all)? {
        Ok(outcomes) => outcomes.map(Ok),
        Err(no_server) => Ok(Err(no_server)),
    }
}

struct Run<'a> {
    session: &'a mut Session,
    side: Side<'a>,
    tables: &'a Database,
    home: Option<&'a str>,
}

impl Run<'_> {
    fn refused(&self, what: &str, refusal: &Refusal, at: &Span) -> Box<Diagnostic> {
        let is_personal =
            self.side.entry.contract.has_personal_data() && !refusal.message.contains("constraint");
        let message =
            if is_personal { without_quotes(&refusal.message) } else { refusal.message.clone() };
        Diagnostic::error("invalid-test", format!("the database refuses {what}: {message}"))
            .at(at)
            .into()
    }

    async fn example(&mut self, example: &Example) -> Outcome {
        self.insert(example).await?;
        if self.side.mapping.append_only {
            return self.appended(example).await;
        }
        let mut before = Events::new();
        if !example.statements.is_empty() {
            before = self.events(example).await?;
        }
        for statement in &example.statements {
            self.execute(statement).await?;
        }
        let after = self.events(example).await?;
        let mut sent = Vec::new();
        for event in after
            .values()
            .chain(before.values().filter(|it| it.value.is_ok() && !after.contains_key(&it.key)))
        {
            let key = self.key(event);
            sent.push((
                order(&key),
                match (&event.value, after.contains_key(&event.key)) {
                    (value, true)
                        if before.get(&event.key).is_some_and(|was| was.value == *value) =>
                    {
                        continue;
                    }
                    (_, false) => Sent::Tombstone(key),
                    (Ok(state), _) => Sent::State(state.clone()),
                    (Err(violation), _) => Sent::Violation(key, violation.clone()),
                },
            ));
        }
        sent.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(sent.into_iter().map(|(_, sent)| sent).collect())
    }

    /// Returns the statement's steps.
    async fn execute(&mut self, statement: &Text) -> Result<Vec<Step>, Box<Diagnostic>> {
        let script = Script {
            tool: None,
            ..Script::sql(SourceFile::new("", &statement.value), self.tables.dialect)
        };
        let (steps, outbox) =
            (steps(&script, self.tables.dialect), self.side.project.model.settings.outbox());
        if let Err((_, refusal)) = script::file(self.session, &steps, self.home, outbox).await {
            return Err(self.refused("this statement", &refusal, &statement.span));
        }
        Ok(steps)
    }

    /// An append-only stream's events: of each statement's inserts, or of the rows if there is no statement.
    async fn appended(&mut self, example: &Example) -> Outcome {
        let (mut inserts, mut sent) = (Inserts::default(), Vec::new());
        for statement in [None].into_iter().chain(example.statements.iter().map(Some)) {
            let mut is_plain = true;
            if let Some(statement) = statement {
                is_plain = !Inserts::may_hide(&self.execute(statement).await?);
            }
            let at = &statement.unwrap_or(&example.name).span;
            let events = inserts.look(self.session, self.side).await;
            let events = events.map_err(|refusal| self.refused("the mapping", &refusal, at))?;
            let mut events = events.filter(|_| is_plain).ok_or_else(|| {
                Diagnostic::error("invalid-test", "a test cannot tell which rows this statement inserts")
                    .at(at)
                    .help("give each insert, update and delete an entry of its own, and replace no row or primary key")
            })?;
            events.retain(|_| statement.is_some() || example.statements.is_empty());
            events.sort_by_key(|it| {
                Vec::from_iter(it.source.iter().map(|it| (it.parse::<i64>().ok(), it.clone())))
            });
            sent.extend(events.iter().map(|event| match &event.value {
                Ok(state) => Sent::State(state.clone()),
                Err(violation) => Sent::Violation(self.key(event), violation.clone()),
            }));
        }
        Ok(sent)
    }

    async fn events(&mut self, example: &Example) -> Result<Events, Box<Diagnostic>> {
        let events = events::of(self.session, self.side).await;
        events.map_err(|refusal| self.refused("the mapping", &refusal, &example.name.span))
    }

    fn key(&self, event: &eventpact_outbox::drain::preview::Previewed) -> Json {
        let field = |(key, text): (&eventpact_model::plan::KeyField, &String)| {
            let value = event.value.as_ref().map(|state| state[&key.field].clone());
            (
                key.field.clone(),
                value.unwrap_or_else(|_| Value::Text(text.clone()).converted(&key.value.ty).json()),
            )
        };
        self.side.mapping.key.iter().zip(&event.source).map(field).collect()
    }

    /// Rows may be written in any order, so one that is refused waits for the others.
    async fn insert(&mut self, example: &Example) -> Result<(), Box<Diagnostic>> {
        let mut open = Vec::new();
        for (table, rows) in &example.rows {
            for row in rows {
                open.push((
                    self.statement(table, row)?,
                    row.first().map_or(&table.span, |(column, _)| &column.span),
                ));
            }
        }
        while !open.is_empty() {
            let (count, mut refusals) = (open.len(), Vec::new());
            for (sql, at) in std::mem::take(&mut open) {
                if let Err(refusal) = self.session.execute(&sql).await {
                    refusals.push((refusal, at));
                    open.push((sql, at));
                }
            }
            // A row whose parent is missing may only be waiting for one that is at fault.
            let cause = refusals
                .iter()
                .min_by_key(|(it, _)| it.message.to_lowercase().contains("foreign key"));
            if let Some((refusal, at)) = cause.filter(|_| open.len() == count) {
                return Err(self.refused("this row", refusal, at));
            }
        }
        Ok(())
    }

    fn statement(&self, table: &Text, row: &[(Text, Node)]) -> Result<String, Box<Diagnostic>> {
        let (table, dialect) = (find_table(self.tables, table)?, self.tables.dialect);
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for (name, node) in row {
            let column = table.column(name, false).ok_or_else(|| {
                let error = Diagnostic::error(
                    "unknown-column",
                    format!("`{}` has no column `{}`", table.id(), name.value),
                );
                self.tables.explain_missing_column(error.at(&name.span), table, name)
            })?;
            names.push(dialect.quoted(&column.name));
            values.push(cell(node, &column.ty, dialect.is_mysql())?.sql(dialect));
        }
        let (name, is_postgres) = (
            self.session.table(&table.id()),
            dialect == eventpact_model::database::Dialect::Postgres,
        );
        let overriding = if is_postgres { "OVERRIDING SYSTEM VALUE " } else { "" };
        Ok(match row.is_empty() && !dialect.is_mysql() {
            true => format!("INSERT INTO {name} DEFAULT VALUES"),
            false => format!(
                "INSERT INTO {name} ({}) {overriding}VALUES ({})",
                names.join(", "),
                values.join(", ")
            ),
        })
    }
}

/// Sorts numbers by their value.
fn order(key: &Json) -> Vec<(Option<i64>, String)> {
    key.as_object()
        .into_iter()
        .flatten()
        .map(|(_, value)| (value.as_i64(), value.to_string()))
        .collect()
}

fn cell(node: &Node, ty: &ColumnType, is_mysql: bool) -> Result<Value, Box<Diagnostic>> {
    Ok(match (&node.value, ty) {
        _ if node.is_null() => Value::Null,
        (yaml::Value::List(items), ColumnType::Array(element)) => {
            let items = items
                .iter()
                .map(|item| cell(item, element, is_mysql))
                .collect::<Result<Vec<_>, _>>()?;
            Value::Text(crate::rows::array(&items))
        }
        (yaml::Value::List(_) | yaml::Value::Map(_), _) => Value::Text(node.json().to_string()),
        (_, ColumnType::Bool) if let Some(flag) = node.as_flag() => Value::Bool(flag),
        // SQLite and MySQL keep flags in numbers.
        (yaml::Value::Scalar { text, plain: true }, ColumnType::Integer { .. })
            if let Ok(flag) = text.parse() =>
        {
            Value::Bool(flag)
        }
        (yaml::Value::Scalar { text, .. }, ColumnType::Bytes { .. }) => {
            let digits = text.trim_start_matches("\\x").replace('-', "");
            Value::Bytes(
                hex::decode(digits).map_err(|_| node.mismatch("bytes in hexadecimal digits"))?,
            )
        }
        // MySQL takes an offset, and no `Z`.
        (yaml::Value::Scalar { text, .. }, ColumnType::Timestamp { .. }) if is_mysql => {
            Value::Text(text.trim_end_matches('Z').into())
        }
        (yaml::Value::Scalar { text, .. }, _) => Value::Text(text.clone()),
    })
}
