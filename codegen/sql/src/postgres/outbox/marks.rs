//! For each table of a contract, the routine that turns a changed row into marks.

use super::script::Script;
use super::{Mapped, RARE_SETTINGS, TEXT_SETTINGS, blame};
use crate::Dialect;
use crate::edges;
use crate::postgres::key;
use crate::text::{call, comment, enclose, hang, infix, list, only_if, parenthesised};
use eventpact_model::database::{Column, ColumnType, TableName};
use eventpact_model::plan::Relation;
use indexmap::{IndexMap, IndexSet};

/// Each table whose changes the contract follows, with the name of its routine.
pub fn routines(contract: &Mapped) -> IndexMap<TableName, String> {
    let relations = contract.mapping.query.relations.iter();
    let watched = relations.filter(|_| contract.mapping.capture.traces_changes());
    let watched = watched.filter(|it| it.parent.is_none() || !contract.mapping.append_only);
    let tables: IndexSet<TableName> = watched.map(|relation| relation.table.id()).collect();
    let name = |(number, table)| (table, format!("{}_marks_{number}", contract.prefix));
    (1..).zip(tables).map(name).collect()
}

/// Each use of a table in the mapping.
pub fn uses<'a>(contract: &Mapped<'a>, table: &TableName) -> Vec<&'a Relation> {
    let relations = contract.mapping.query.relations.iter();
    relations.filter(|relation| relation.table.id() == *table).collect()
}

pub fn add(contract: &Mapped, script: &mut Script) {
    for (table, name) in routines(contract) {
        let uses = uses(contract, &table);
        let source = Source { contract, table: &table };
        let placing = Vec::from_iter(uses.iter().flat_map(|relation| source.placing(relation)));
        // Each setting costs time for every row, so most tables get none.
        let settings = placing.iter().any(|column| key::needs_settings(&column.ty));
        let body: String = uses.iter().map(|relation| source.marks(relation)).collect();
        script.template(
            &format!("The marks that a change to a row of `{table}` leaves. A row that is not there is null."),
            &name,
            &format!(
                "(was anyelement, now anyelement) RETURNS {0}.mark[]{1}\nLANGUAGE plpgsql",
                contract.pg.schema,
                if settings { format!("\n{TEXT_SETTINGS}\n{RARE_SETTINGS}") } else { String::new() },
            ),
            &format!(
                "DECLARE\n  marks  {}.mark[];\n  fields bigint;\nBEGIN\n  {}RETURN marks;\nEND",
                contract.pg.schema,
                hang(&body)
            ),
        );
    }
}

struct Source<'a> {
    contract: &'a Mapped<'a>,
    table: &'a TableName,
}

impl<'a> Source<'a> {
    /// The columns whose values go into marks: keys, and both sides of joins.
    fn placing(&self, relation: &'a Relation) -> Vec<&'a Column> {
        let edges = &self.contract.edges;
        let pointing = edges.leaving(relation.id).flat_map(|edge| edge.parent_columns());
        edges.target(relation).columns.into_iter().chain(pointing).collect()
    }

    fn column(&self, row: &str, name: &str) -> String {
        format!("({row}).{}", self.contract.pg.column(self.table, name))
    }

    /// Whether one of the columns has changed, by its bytes: equality is missing for json, and overlooks letter case in
    /// some collations. Where it does neither it is quicker.
    fn differs(&self, columns: &[&Column]) -> String {
        let (mut tests, mut others) = (IndexSet::new(), IndexSet::new());
        for Column { name, ty, .. } in columns {
            let exact = match ty {
                ColumnType::Bool | ColumnType::Integer { .. } | ColumnType::Uuid => "",
                ColumnType::Date | ColumnType::Timestamp { .. } => "",
                ColumnType::Text { padded: false, .. } => "::text COLLATE \"C\"",
                _ => {
                    others.insert(name);
                    continue;
                }
            };
            let [was, now] = ["was", "now"].map(|row| self.column(row, name) + exact);
            tests.insert(format!("{was} IS DISTINCT FROM {now}"));
        }
        if !others.is_empty() {
            let image = |row| call("ROW", others.iter().map(|name| self.column(row, name)));
            tests.insert(call("record_image_ne", [image("was"), image("now")]));
        }
        if tests.len() == 1 { infix("OR", tests) } else { parenthesised(&infix("OR", tests)) }
    }

    /// The fields that the changes to these columns can affect.
    fn changed_fields(&self, relation: &Relation, columns: &[&Column]) -> String {
        let mut by_fields = IndexMap::<i64, Vec<&Column>>::new();
        for column in columns {
            let fields = blame::fields(self.contract, relation, &column.name);
            by_fields.entry(fields).or_default().push(column);
        }
        let part = |(fields, columns): (&i64, &Vec<&Column>)| {
            format!("CASE WHEN {} THEN {fields} ELSE 0 END", hang(&self.differs(columns)))
        };
        if columns.is_empty() { "0".into() } else { infix("|", by_fields.iter().map(part)) }
    }

    fn present(&self, row: &str, columns: &[&Column]) -> String {
        infix("AND", columns.iter().map(|c| format!("{} IS NOT NULL", self.column(row, &c.name))))
    }

    /// The links come first: a drain may stop anywhere in a large transaction, and must have waited for them by then.
    fn marks(&self, relation: &'a Relation) -> String {
        let Mapped { pg, edges, .. } = self.contract;
        let (target, alias) = (edges.target(relation), &relation.alias);
        let (own, edge) = (&target.columns, target.edge.map_or(0, |edge| edge.number));
        let mark = |edge: usize, [bucket, key]: [String; 2], fields: String| {
            pg.call("new_mark", [self.contract.name(), edge.to_string(), bucket, key, fields])
        };
        let place = |row| pg.mark(&target, |name| self.column(row, name));
        let when = |row: &str, values: &[&Column], changed: &[&Column]| {
            infix("AND", [self.present(row, values), self.differs(changed)])
        };

        let mut moves = Vec::new();
        for leaving in edges.leaving(relation.id) {
            let pointing = leaving.parent_columns();
            let values = Vec::from_iter(pointing.iter().map(|c| self.column("now", &c.name)));
            let link =
                mark(leaving.number, [pg.bucket(leaving, &values), "NULL".into()], "0".into());
            let purpose = comment(&format!("`{alias}` now refers to a `{}`", leaving.joined.alias));
            let linked = when("now", &pointing, &[&own[..], &pointing].concat());
            moves.push(format!("{purpose}\n{}", only_if(linked, link)));
        }
        let lost =
            own.iter().fold(0, |all, c| all | blame::fields(self.contract, relation, &c.name));
        let left = only_if(when("was", own, own), mark(edge, place("was"), lost.to_string()));
        moves.push(format!("{}\n{left}", comment(&format!("`{alias}` has left its old place"))));

        let placing = self.placing(relation);
        let reads = relation.reads.iter().map(|name| edges::column(relation, name));
        let (moving, others): (Vec<_>, Vec<_>) =
            reads.partition(|read| placing.iter().any(|column| column.name == read.name));
        format!(
            "fields := {};\nIF {} THEN\n  fields := fields | {};\n  marks := marks || array_remove({}, NULL);\nEND IF;\n\
             IF fields <> 0 AND {} THEN\n  marks := marks || {};\nEND IF;\n",
            hang(&self.changed_fields(relation, &others)),
            hang(&self.differs(&moving)),
            hang(&hang(&self.changed_fields(relation, &moving))),
            hang(&enclose("ARRAY[", &list(moves), "]")),
            hang(&self.present("now", own)),
            hang(&mark(edge, place("now"), "fields".into())),
        )
    }
}
