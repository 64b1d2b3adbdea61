//! Keeps each view's query, and what the names in it meant when it was made.

use super::Replay;
use super::catalog::{Id, RelationKind};
use super::read::cursor::{Cursor, Outcome};
use super::read::tokens::Token;
use eventpact_model::database::history::mentions;
use eventpact_model::database::lineage::ColumnId;
use eventpact_model::database::{Dialect, TableName, View, ViewInput};
use eventpact_model::diagnostic::Span;

pub struct Definition {
    query: Span,
    pub tokens: Vec<Token>,
    pub columns: Vec<String>,
    pub renames: Vec<(String, String)>,
    inputs: Vec<Input>,
    is_materialized: bool,
}

struct Input {
    written: TableName,
    relation: Id,
    fields: Vec<(String, ColumnId)>,
}

impl Replay {
    /// `how` is what stands before `VIEW`.
    pub(super) fn create_view(&mut self, mut cursor: Cursor, how: Cursor) -> Outcome {
        let mut name = cursor;
        if name.eat("IF NOT EXISTS") && self.catalog.find(&name.qualified()?).is_some() {
            return Ok(());
        }
        let Some(id) = self.create_relation(&mut cursor, how, RelationKind::View)? else {
            return Ok(());
        };
        let columns = if cursor.sees("(") { cursor.names()? } else { Vec::new() };
        cursor.find("AS");
        let query =
            cursor.until("WITH CHECK|WITH LOCAL CHECK|WITH CASCADED CHECK|WITH DATA|WITH NO DATA");
        let definition = Definition {
            query: self.at.file().span(query.range()),
            tokens: query.tokens.into(),
            columns,
            renames: Vec::new(),
            inputs: self.inputs(query),
            is_materialized: how.has("MATERIALIZED"),
        };
        self.views.insert(id, definition);
        Ok(())
    }

    /// Whatever stands where a table could, and is the name of one.
    fn inputs(&self, query: Cursor) -> Vec<Input> {
        let starts = (1..query.tokens.len()).filter(|at| {
            ["FROM", "JOIN", "STRAIGHT_JOIN", ",", "("].iter().any(|it| query.tokens[at - 1].is(it))
        });
        let names = starts
            .filter_map(|at| Cursor { tokens: &query.tokens[at..], ..query }.qualified().ok());
        let input = |written: TableName| {
            let relation = self.catalog.find(&written)?;
            let fields = self.catalog.relations[relation].fields.iter();
            Some(Input {
                written,
                relation,
                fields: fields.map(|it| (it.name.clone(), it.id)).collect(),
            })
        };
        std::collections::BTreeSet::from_iter(names).into_iter().filter_map(input).collect()
    }

    /// `shown` gives a relation's name as the finished tables spell it.
    pub(super) fn finished_views(&self, shown: &dyn Fn(&TableName) -> TableName) -> Vec<View> {
        let relations = self.catalog.relations.iter().enumerate();
        let view = |(id, relation): (Id, &super::catalog::Relation)| {
            let own = self.views.get(&id).filter(|_| relation.kind == RelationKind::View)?;
            let mut later = self.procedural[relation.procedural_before..].iter().map(|it| &it.code);
            let is_open = self.unsupported.iter().any(|unread| unread.tables.contains(&id))
                || later.any(|code| mentions(code, "view") && mentions(code, &relation.name.name));
            let obstacle = match own.is_materialized {
                true => Some("is materialized, and its rows change only when it is refreshed"),
                false => {
                    is_open.then_some("may be changed by a statement that could not be replayed")
                }
            };
            Some(View {
                name: shown(&relation.name),
                query: own.query.clone(),
                columns: own.columns.clone(),
                renames: own.renames.clone(),
                inputs: own.inputs.iter().map(|input| self.followed(input, shown)).collect(),
                obstacle,
            })
        };
        relations.filter_map(view).collect()
    }

    /// PostgreSQL and SQLite carry a view along through renames. MySQL looks its names up each time, and so does SQLite
    /// when a table is rebuilt.
    fn followed(&self, input: &Input, shown: &dyn Fn(&TableName) -> TableName) -> ViewInput {
        let (catalog, then) = (&self.catalog, &self.catalog.relations[input.relation]);
        let by_name = catalog.dialect.is_mysql() || then.kind == RelationKind::Dropped;
        let id = match by_name {
            true if catalog.dialect.is_mysql() => {
                let schema = input.written.schema.clone().or(then.name.schema.clone());
                catalog.find(&TableName { schema, ..input.written.clone() })
            }
            true => catalog.holder(&then.name),
            false => Some(input.relation),
        };
        let now = id.map(|id| &catalog.relations[id]);
        let columns = now.filter(|now| now.kind == RelationKind::Table).map(|now| {
            let follow = |(name, id): &(String, ColumnId)| {
                let field = now.fields.iter().find(|field| match by_name {
                    true => catalog.dialect.same(&field.name, name),
                    false => field.id == *id,
                });
                Some((name.clone(), field?.name.clone()))
            };
            let mut columns = Vec::from_iter(input.fields.iter().filter_map(follow));
            // Only SQLite expands a `*` anew.
            for field in now.fields.iter().filter(|_| catalog.dialect == Dialect::Sqlite) {
                if columns.iter().all(|(_, own)| *own != field.name) {
                    columns.push((field.name.clone(), field.name.clone()));
                }
            }
            columns
        });
        let name = now.map_or(&input.written, |now| &now.name);
        ViewInput { written: input.written.clone(), now: shown(name), columns }
    }
}
