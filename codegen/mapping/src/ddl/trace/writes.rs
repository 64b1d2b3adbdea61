//! Works out what one statement can write, following foreign keys, generated columns, triggers and routines.

use super::Facts;
use super::clauses::{Clause, Role};
use super::hooks::Hooks;
use super::names::{Piece, Scope};
use super::term::Term;
use crate::ddl::catalog::{Catalog, Field, Id, RelationKind};
use crate::ddl::finish;
use crate::ddl::read::cursor::Cursor;
use crate::ddl::read::split::{Form, Statement};
use crate::ddl::read::types;
use eventpact_model::database::history::mentions;
use eventpact_model::database::lineage::{ColumnId, Writes};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{converts_exactly, holds};
use std::collections::BTreeSet;

/// Actions of `ALTER TABLE` that add rows to a table or take them away.
const MOVES_ROWS: &str = "ATTACH PARTITION|DETACH PARTITION|INHERIT|DROP PARTITION|TRUNCATE PARTITION|\
    EXCHANGE PARTITION|CONVERT TO|CONVERT PARTITION|DISCARD|BLACKHOLE";
/// Where one of these words does not start a statement.
const NO_VERB_AFTER: &str = "FOR|ON|DO|KEY|OR|BEFORE|AFTER|OF|GRANT|REVOKE|,|.";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Insert,
    Update(ColumnId),
    Delete,
}

/// Columns as they were before an `ALTER TABLE`, each with its table.
pub type Columns = Vec<(Id, Field)>;

pub struct Reach<'a> {
    catalog: &'a Catalog,
    hooks: &'a Hooks,
    writes: Writes,
    seen: BTreeSet<(Id, Event)>,
    pending: Vec<(Id, Event)>,
    fired: BTreeSet<(usize, Id)>,
    /// The stored code that it runs, with the table of the trigger that does.
    code: Vec<(&'a Piece, Option<Id>)>,
}

impl<'a> Reach<'a> {
    pub fn new(catalog: &'a Catalog, hooks: &'a Hooks) -> Self {
        let (writes, seen, pending, fired, code) = Default::default();
        Self { catalog, hooks, writes, seen, pending, fired, code }
    }

    pub fn statement(&mut self, cursor: Cursor, statement: &Statement, own: &'a [Piece]) {
        let Some(first) = own.first() else { return };
        let runs_code = cursor.sees("DO|CALL|EXECUTE|BEGIN NOT ATOMIC|DROP OWNED");
        let reads_rows = cursor.sees(
            "INSERT|UPDATE|DELETE|REPLACE|MERGE|COPY|LOAD|TRUNCATE|WITH|SELECT|(|EXPLAIN ANALYZE",
        ) || cursor.sees("SET") && cursor.dialect.is_mysql() && own.len() == 1
            || cursor.sees("CREATE TABLE|CREATE TEMP|CREATE TEMPORARY") && cursor.has("AS|SELECT");
        if runs_code || reads_rows {
            let called = self.hooks.called(own.iter());
            self.code.extend(called.iter().map(|piece| (*piece, None)));
            for piece in own.iter().chain(called) {
                self.writes.anything |= builds_sql(piece);
                self.data(&Scope::new(self.catalog, piece, None));
                let changes_tables = piece.holds("ALTER TABLE|DROP TABLE|ALTER TYPE|RENAME TABLE");
                if runs_code && !is_guarded_creation(own) || changes_tables && !runs_code {
                    self.code_names(piece);
                }
            }
            // Nothing is known of a procedure that the DDL does not define.
            let is_unknown = first.calls().next().is_some_and(|name| !self.hooks.is_routine(&name));
            self.writes.anything |= cursor.sees("DROP OWNED") || cursor.sees("CALL") && is_unknown;
        } else {
            self.definition(cursor, &Scope::new(self.catalog, first, None));
        }
        self.writes.anything |= statement.form == Form::Generator;
    }

    fn code_names(&mut self, piece: &Piece) {
        let words = Vec::from_iter(piece.tokens.iter().map(|token| token.text.to_lowercase()));
        self.named_in(&words.join(" "));
    }

    /// Code can do anything to a table that it names, and to the columns of a type that it names.
    pub fn named_in(&mut self, code: &str) {
        for (id, table) in self.catalog.tables() {
            if mentions(code, &table.name.name) {
                self.anything_to(id);
            }
        }
        if code.contains("rename value") {
            self.of_types(|name| mentions(code, name));
        }
    }

    fn of_types(&mut self, is_meant: impl Fn(&str) -> bool) {
        let catalog = self.catalog;
        for field in catalog.tables().flat_map(|(_, table)| &table.fields) {
            let mut layers = catalog.layers(&field.ty).filter_map(|layer| layer.user);
            if layers.any(|index| is_meant(&catalog.types[index].name.name)) {
                self.writes.columns.insert(field.id);
            }
        }
    }

    fn anything_to(&mut self, table: Id) {
        let fields = self.catalog.relations[table].fields.iter();
        let events =
            fields.map(|field| Event::Update(field.id)).chain([Event::Insert, Event::Delete]);
        events.for_each(|event| self.add(table, event));
    }

    fn add(&mut self, table: Id, event: Event) {
        if self.seen.insert((table, event.clone())) {
            self.pending.push((table, event));
        }
    }

    fn update(&mut self, table: Id, name: &str) {
        let relation = &self.catalog.relations[table];
        match self.catalog.field(table, name) {
            Ok(index) => self.add(table, Event::Update(relation.fields[index].id)),
            Err(_) if relation.kind == RelationKind::View => self.anything_to(table),
            Err(_) => {}
        }
    }

    /// The statements on rows, wherever they stand in the piece.
    fn data(&mut self, scope: &Scope) {
        let piece = scope.piece;
        for index in (0..piece.tokens.len()).filter(|index| !piece.follows(*index, NO_VERB_AFTER)) {
            let mut cursor = piece.at(index);
            let verbs = "UPDATE|INSERT|REPLACE|MERGE|COPY|LOAD|DELETE|TRUNCATE";
            let Some(verb) = cursor.eat_any(verbs).filter(|_| !cursor.sees("(")) else { continue };
            let replaces =
                matches!(verb, "REPLACE" | "MERGE" | "LOAD") || cursor.sees("OR REPLACE");
            cursor.until(match verb {
                "UPDATE" => "SET|)",
                "DELETE" => "WHERE|RETURNING|)",
                "TRUNCATE" => ")",
                _ => "(|SELECT|VALUES|VALUE|SET|USING|FROM|TO|)",
            });
            let mut tables = scope.within(index..piece.index(cursor));
            // What follows `USING` is only read, except on MySQL.
            if verb == "DELETE" && !piece.dialect.is_mysql() {
                tables.truncate(1);
            }
            for table in tables.into_iter().filter(|_| !(verb == "COPY" && cursor.has("TO"))) {
                match verb {
                    _ if replaces => self.anything_to(table),
                    "UPDATE" => assigned(cursor).iter().for_each(|name| self.update(table, name)),
                    "DELETE" => self.add(table, Event::Delete),
                    "TRUNCATE" => self.truncate(table, piece.holds("CASCADE")),
                    _ if piece.holds("DO UPDATE|KEY UPDATE") => self.anything_to(table),
                    _ => self.add(table, Event::Insert),
                }
            }
        }
    }

    fn truncate(&mut self, table: Id, cascades: bool) {
        let mut tables = vec![table];
        let mut seen = BTreeSet::from([table]);
        while let Some(table) = tables.pop() {
            self.add(table, Event::Delete);
            let children = self.references(table).into_iter().map(|(child, ..)| child);
            tables.extend(children.filter(|child| cascades && seen.insert(*child)));
        }
    }

    /// DDL that changes rows or values. A column's new type is judged by [`retyped`].
    fn definition(&mut self, cursor: Cursor, scope: &Scope) {
        let piece = scope.piece;
        let tables = scope.within(0..piece.tokens.len());
        if cursor.sees("DROP TABLE") {
            for table in tables {
                // SQLite deletes the rows first, and elsewhere they leave the parent table.
                match cursor.dialect {
                    Dialect::Sqlite => self.cascade(table, &Event::Delete),
                    _ => self.rows_change(table),
                }
            }
        } else if cursor.sees("ALTER IGNORE")
            || cursor.sees("ALTER TABLE") && piece.holds(MOVES_ROWS)
        {
            let parents = (0..piece.tokens.len()).filter(|index| piece.follows(*index, "INHERIT"));
            let parents = parents
                .filter_map(|index| self.catalog.require(&piece.at(index).qualified().ok()?).ok());
            Vec::from_iter(parents)
                .into_iter()
                .chain(tables)
                .for_each(|table| self.rows_change(table));
        } else if cursor.sees("ALTER TYPE") && piece.holds("RENAME VALUE") {
            let name = piece.at(2).qualified().map(|name| name.name).unwrap_or_default();
            self.of_types(|own| own == name);
        } else if let (true, Some(&table)) = (cursor.sees("ALTER TABLE"), tables.first()) {
            for index in (0..piece.tokens.len()).filter(|index| piece.at(*index).sees("ALTER")) {
                self.conversion(table, piece.at(index + 1));
            }
        }
    }

    /// `column TYPE type USING value`, or `column SET EXPRESSION`.
    fn conversion(&mut self, table: Id, mut action: Cursor) -> Option<()> {
        action = action.until(",");
        action.eat("COLUMN");
        let name = action.name().ok()?;
        let field = &self.catalog.relations[table].fields[self.catalog.field(table, &name).ok()?];
        if action.sees("TYPE|SET DATA TYPE") && action.find("USING") {
            // Unlike the conversion without `USING`, a cast cuts text short.
            let mut is_plain = action.name().is_ok_and(|own| own == name);
            while is_plain && action.eat("::") {
                let own = finish::column(self.catalog, field).ty;
                is_plain =
                    types::read(&mut action).is_ok_and(|to| !to.array && holds(&own, &to.ty));
            }
            if is_plain && action.is_empty() {
                return None;
            }
        } else if !action.sees("SET EXPRESSION") {
            return None;
        }
        let members = self.catalog.family(table).into_iter();
        let fields = members.flat_map(|member| &self.catalog.relations[member].fields);
        self.writes.columns.extend(fields.filter(|it| it.name == name).map(|it| it.id));
        Some(())
    }

    fn rows_change(&mut self, table: Id) {
        self.writes.tables.extend(self.relatives(table));
    }

    /// The table, its partitions and heirs, and those above it. A query on any of them may return its rows.
    fn relatives(&self, table: Id) -> Vec<Id> {
        let (mut relatives, mut above) = (self.catalog.family(table), vec![table]);
        while let Some(member) = above.pop() {
            above.extend(&self.catalog.relations[member].parents);
            relatives.push(member);
        }
        relatives
    }

    /// Each table with a foreign key to this one, the key's columns, and the key.
    fn references(
        &self,
        table: Id,
    ) -> Vec<(Id, Vec<String>, &'a eventpact_model::database::ForeignKey)> {
        let catalog = self.catalog;
        let constraints =
            catalog.tables().flat_map(|(id, it)| it.constraints.iter().map(move |key| (id, key)));
        let keys =
            constraints.filter_map(|(id, key)| Some((id, key.columns(), key.target.as_ref()?)));
        keys.filter(|(.., key)| catalog.find(&key.table) == Some(table)).collect()
    }

    fn cascade(&mut self, table: Id, event: &Event) {
        for (child, columns, key) in self.references(table) {
            let is_referenced = |column: &ColumnId| {
                let primary = self.catalog.primary_key(table).unwrap_or_default();
                let names = if key.references.is_empty() { &primary } else { &key.references };
                let mut fields =
                    names.iter().filter_map(|name| self.catalog.field(table, name).ok());
                fields.any(|index| self.catalog.relations[table].fields[index].id == *column)
            };
            let acts = match event {
                Event::Insert => false,
                Event::Update(column) => key.acts_on_update && is_referenced(column),
                Event::Delete => key.acts_on_delete,
            };
            match event {
                Event::Delete if key.deletes => self.add(child, Event::Delete),
                _ if acts => columns.iter().for_each(|name| self.update(child, name)),
                _ => {}
            }
        }
    }

    fn follow(&mut self, table: Id, event: &Event) {
        let (catalog, relation) = (self.catalog, &self.catalog.relations[table]);
        if relation.kind == RelationKind::View {
            let read =
                self.hooks.views.get(&relation.name.name.to_lowercase()).into_iter().flatten();
            read.for_each(|source| self.anything_to(*source));
        }
        let updated = relation.fields.iter().find(|field| *event == Event::Update(field.id));
        for relative in self.relatives(table) {
            match updated {
                Some(field) => self.update(relative, &field.name),
                None => self.add(relative, event.clone()),
            }
        }
        match updated {
            None => _ = self.writes.tables.insert(table),
            Some(updated) => {
                self.writes.columns.insert(updated.id);
                let follows = |field: &&Field| field.follows(catalog, table, &updated.name);
                relation
                    .fields
                    .iter()
                    .filter(follows)
                    .for_each(|it| self.add(table, Event::Update(it.id)));
            }
        }
        self.cascade(table, event);
        let word = match event {
            Event::Insert => "INSERT",
            Event::Update(_) => "UPDATE",
            Event::Delete => "DELETE",
        };
        for (index, trigger) in self.hooks.triggers.iter().enumerate() {
            let fires =
                trigger.table.is_none_or(|own| own == table) && trigger.events.contains(&word);
            if !fires || !self.fired.insert((index, table)) {
                continue;
            }
            for piece in trigger.code.iter().chain(self.hooks.called(trigger.code.iter())) {
                self.writes.anything |= builds_sql(piece);
                self.data(&Scope::new(catalog, piece, Some(table)));
                self.code.push((piece, Some(table)));
                if trigger.is_before {
                    set_by_trigger(piece).iter().for_each(|name| self.update(table, name));
                }
            }
        }
    }

    pub fn altered(&self, mut cursor: Cursor) -> Columns {
        if !cursor.eat("ALTER") || !cursor.find("TABLE") {
            return Columns::new();
        }
        while cursor.eat("IF EXISTS|ONLY") {}
        let table = cursor.qualified().and_then(|name| self.catalog.require(&name));
        let members = table.into_iter().flat_map(|table| self.catalog.family(table));
        members
            .flat_map(|id| self.catalog.relations[id].fields.iter().map(move |it| (id, it.clone())))
            .collect()
    }

    pub fn finish(mut self) -> (Writes, Vec<(&'a Piece, Option<Id>)>) {
        while let Some((table, event)) = self.pending.pop() {
            self.follow(table, &event);
        }
        (self.writes, self.code)
    }
}

/// Adds the columns whose new type, collation or expression may change their values or their order.
pub fn retyped(catalog: &Catalog, before: &Columns, facts: &mut Facts) {
    for (table, was) in before {
        let mut fields = catalog.relations[*table].fields.iter();
        let Some(now) = fields.find(|field| field.id == was.id) else { continue };
        let [from, to] = [was, now].map(|field| finish::column(catalog, field));
        let is_opaque = to.ty == ColumnType::Other && from.declared != to.declared;
        let is_generated_anew = now.generated.is_some() && now.generated != was.generated;
        if !converts_exactly(&from.ty, &to.ty)
            || is_opaque
            || is_generated_anew
            || was.ty.collation != now.ty.collation
        {
            facts.writes.columns.insert(was.id);
        }
        if from.ty != to.ty {
            let term = Term::Cast(Term::Column(was.id).into(), to.ty);
            facts.clauses.push(Clause { role: Role::Value, term, probes: Vec::new() });
        }
    }
}

pub fn counts_rows(cursor: Cursor) -> bool {
    cursor.sees("UPDATE|DELETE|MERGE")
        || cursor.sees("INSERT|REPLACE|WITH")
            && cursor.has("FROM|UPDATE|DELETE")
            && !cursor.has("VALUES")
            && (!cursor.sees("WITH") || cursor.has("INSERT|UPDATE|DELETE"))
}

/// The names on the left in `SET a = 1, (b, c) = (2, 3)`.
fn assigned(mut cursor: Cursor) -> Vec<String> {
    cursor.eat("SET");
    let items = cursor.until("WHERE|RETURNING|)").items();
    items.flat_map(|mut item| item.until("=").mentioned()).collect()
}

/// The columns that a trigger may set in the row that fires it.
fn set_by_trigger(piece: &Piece) -> Vec<String> {
    // An extension's routine gets the names of its columns as arguments.
    let mut arguments = piece.at(0);
    if arguments.find("EXECUTE FUNCTION|EXECUTE PROCEDURE") {
        return arguments.tokens.iter().map(|token| token.text.clone()).collect();
    }
    let is_set = |index: &usize| {
        let is_assigned = piece.at(index + 3).sees(":=")
            || piece.at(index + 3).sees("=")
                && (*index == 0 || piece.follows(*index, "BEGIN|THEN|ELSE|LOOP|SET|,"));
        piece.at(*index).sees("NEW .")
            && (is_assigned || piece.follows(*index, "INTO|STRICT|,") && piece.holds("INTO"))
    };
    (0..piece.tokens.len())
        .filter(is_set)
        .filter_map(|index| piece.at(index + 2).name().ok())
        .collect()
}

fn builds_sql(piece: &Piece) -> bool {
    (0..piece.tokens.len()).any(|index| {
        let mut cursor = piece.at(index);
        cursor.eat("EXECUTE") && !cursor.sees("FUNCTION|PROCEDURE|ON")
    })
}

/// A block that only makes a type, an index or a constraint unless it exists.
fn is_guarded_creation(pieces: &[Piece]) -> bool {
    let acts = "INSERT|UPDATE|DELETE|MERGE|TRUNCATE|DROP|RENAME|PERFORM|CALL|EXECUTE|ALTER COLUMN|USING (|DETACH|ATTACH";
    let is_act =
        |piece: &Piece, index: usize| piece.at(index).sees(acts) && !piece.follows(index, "ON");
    pieces
        .iter()
        .any(|piece| piece.holds("CREATE TYPE|CREATE DOMAIN|INDEX|ADD CONSTRAINT|ADD VALUE"))
        && !pieces.iter().any(|piece| piece.holds("ALTER TABLE") && !piece.holds("ADD CONSTRAINT"))
        && !pieces.iter().any(|piece| (0..piece.tokens.len()).any(|index| is_act(piece, index)))
}
