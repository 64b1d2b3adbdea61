//! Right refactors, and the faults that can be planted in one.

use super::world::{Column, Join, Mapping, Sort, World};
use fastrand::Rng;
use std::fmt;

pub struct Refactor {
    /// Statements that the base has run already.
    pub merged: Vec<String>,
    pub new: Vec<String>,
    pub mapping: Mapping,
}

impl fmt::Display for Refactor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "-- merged\n{}-- new\n{}{}",
            self.merged.concat(),
            self.new.concat(),
            self.mapping.contract()
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    /// In the value that is copied.
    Value,
    /// In which rows are copied.
    Rows,
    Mapping,
    Statement,
}

struct Builder<'a> {
    world: &'a World,
    random: &'a mut Rng,
    /// Until it is planted.
    fault: Option<Fault>,
    refactor: Refactor,
}

/// `None` if the schema does not suit the refactor or the fault that was drawn.
pub fn make(world: &World, has_fault: bool, random: &mut Rng) -> Option<Refactor> {
    let fault = random
        .choice([Fault::Value, Fault::Rows, Fault::Mapping, Fault::Statement])
        .filter(|_| has_fault);
    let refactor = Refactor { merged: Vec::new(), new: Vec::new(), mapping: world.mapping.clone() };
    let mut builder = Builder { world, random, fault, refactor };
    if builder.plants(Fault::Statement) {
        builder.stray_statement()?;
    }
    let stray = builder.refactor.new.len();
    builder.right()?;
    // The copy was made by an earlier merge.
    if builder.random.u8(..4) == 0 && !builder.refactor.new.concat().contains("RENAME") {
        builder.refactor.merged = builder.refactor.new.split_off(stray);
        if stray > 0 || builder.refactor.merged.concat().contains("DROP") {
            return None;
        }
    }
    if builder.plants(Fault::Mapping) {
        builder.wrong_mapping()?;
    }
    builder.fault.is_none().then_some(builder.refactor)
}

impl<'a> Builder<'a> {
    fn plants(&mut self, fault: Fault) -> bool {
        self.fault.take_if(|own| *own == fault).is_some()
    }

    fn run(&mut self, sql: String) {
        self.refactor.new.push(sql + ";\n");
    }

    fn pick(&mut self, table: &str, test: impl Fn(&Column) -> bool) -> Option<&'a Column> {
        self.random.choice(Vec::from_iter(self.world.of(table).into_iter().filter(|it| test(it))))
    }

    fn mapped(&mut self, table: &str, test: impl Fn(&Column) -> bool) -> Option<&'a Column> {
        let query = self.world.mapping.query();
        self.pick(table, |it| query.contains(&it.full()) && test(it))
    }

    fn spoiled(&mut self, column: &Column) -> Option<String> {
        let name = &column.name;
        let twin = self.pick(column.table, |it| {
            it.sort == column.sort
                && it.name != *name
                && (column.nullable || !it.nullable)
                && (it.positive || !column.positive)
        });
        let (other, value) = (self.pick(column.table, |_| true)?, column.value(self.random));
        Some(match (column.sort, self.random.u8(..7)) {
            (_, 0) => twin?.name.clone(),
            (_, 1) => format!("coalesce({name}, {value})"),
            (_, 2) => {
                format!("CASE WHEN {} THEN {value} ELSE {name} END", other.is_rare(self.random))
            }
            (Sort::Money, 3) if !column.positive => format!("round({name}, 1)"),
            (Sort::Money | Sort::Count, 4) => format!("abs({name})"),
            (Sort::Money | Sort::Count, _) => {
                format!("CASE WHEN {name} > 90000 THEN 90000 ELSE {name} END")
            }
            (Sort::Text, 3) => format!("lower({name})"),
            (Sort::Text, 4) => format!("trim({name})"),
            (Sort::Text, _) => format!("substr({name}, 1, 50)"),
            (Sort::Flag, _) => format!("(NOT {name})"),
            (Sort::Day, _) => {
                format!("CASE WHEN {name} < '1970-01-01' THEN {value} ELSE {name} END")
            }
        })
    }

    /// What is copied from a column.
    fn value(&mut self, column: &Column) -> Option<String> {
        if self.plants(Fault::Value) { self.spoiled(column) } else { Some(column.name.clone()) }
    }

    fn rare(&mut self, table: &str) -> Option<String> {
        let tests = (0..self.random.usize(1..3))
            .map(|_| Some(self.pick(table, |_| true)?.is_rare(self.random)));
        Some(tests.collect::<Option<Vec<_>>>()?.join(" AND "))
    }

    /// Which rows of a table are copied.
    fn rows(&mut self, table: &str) -> Option<String> {
        if !self.plants(Fault::Rows) {
            return Some(String::new());
        }
        Some(match self.random.u8(..4) {
            0 => " WHERE 1 = 0".into(),
            1 => format!(" WHERE {} IS NOT NULL", self.pick(table, |it| it.nullable)?.name),
            _ => format!(" WHERE NOT coalesce({}, false)", self.rare(table)?),
        })
    }

    fn join(&mut self, table: &str, condition: String, optional: bool) {
        self.refactor.mapping.joins.push(Join { table: table.into(), condition, optional });
    }

    fn right(&mut self) -> Option<()> {
        let column = self.mapped("item", |_| true)?;
        match self.random.u8(..10) {
            0 => self.split(&[column]),
            1 => self
                .mapped("item", |it| it.name != column.name)
                .and_then(|other| self.split(&[column, other])),
            2 => {
                let (value, rows) = (self.value(column)?, self.rows("item")?);
                self.add(column, "item.fresh", column.ty(), &format!("{value}{rows}"))
            }
            3 => {
                self.run(format!("ALTER TABLE item RENAME COLUMN {} TO fresh", column.name));
                self.refactor.mapping.replace(&column.full(), "item.fresh");
                Some(())
            }
            4 => {
                let flag = self.mapped("item", |it| it.sort == Sort::Flag)?;
                let (value, rows) = (self.value(flag)?, self.rows("item")?);
                self.add(
                    flag,
                    "(item.fresh = 'ON')",
                    "varchar(8)",
                    &format!("CASE WHEN {value} THEN 'ON' WHEN NOT {value} THEN 'OFF' END{rows}"),
                )
            }
            5 => {
                let money = self.mapped("item", |it| it.sort == Sort::Money)?;
                let (value, rows) = (self.value(money)?, self.rows("item")?);
                self.add(
                    money,
                    "cast(item.fresh / 100.0 as decimal(9, 2))",
                    "bigint",
                    &format!("round({value} * 100){rows}"),
                )
            }
            6 => self.inline("kind", "kind.id = item.kind_id"),
            7 => self.inline("extra", "extra.item_id = item.id"),
            8 => self.extract(column),
            _ => self.swap(),
        }
    }

    /// A new column of the item's takes the place of another.
    fn add(&mut self, old: &Column, read: &str, ty: &str, filled: &str) -> Option<()> {
        self.run(format!("ALTER TABLE item ADD COLUMN fresh {ty}"));
        self.run(format!("UPDATE item SET fresh = {filled}"));
        self.refactor.mapping.replace(&old.full(), read);
        // SQLite and MySQL need a merge of its own for that.
        if self.world.dialect == "postgres" && old.table == "item" && self.random.bool() {
            self.run(format!("ALTER TABLE item DROP COLUMN {}", old.name));
        }
        Some(())
    }

    fn split(&mut self, columns: &[&Column]) -> Option<()> {
        let definitions = Vec::from_iter(columns.iter().map(|it| it.definition())).join(", ");
        let values =
            columns.iter().map(|it| self.value(it)).collect::<Option<Vec<_>>>()?.join(", ");
        let (rows, optional) = (self.rows("item")?, self.random.bool());
        self.run(format!(
            "CREATE TABLE side (item_id integer NOT NULL PRIMARY KEY, {definitions})"
        ));
        self.run(format!("INSERT INTO side SELECT id, {values} FROM item{rows}"));
        columns
            .iter()
            .for_each(|it| self.refactor.mapping.replace(&it.full(), &format!("side.{}", it.name)));
        self.join("side", "side.item_id = item.id".into(), optional);
        Some(())
    }

    fn inline(&mut self, table: &str, link: &str) -> Option<()> {
        let column = self.mapped(table, |_| true)?;
        let (value, rows) = (self.value(column)?, self.rows("item")?);
        self.add(
            column,
            "item.fresh",
            column.ty(),
            &format!("(SELECT {value} FROM {table} WHERE {link}){rows}"),
        )
    }

    fn extract(&mut self, column: &Column) -> Option<()> {
        let (name, value, rows) = (&column.name, self.value(column)?, self.rows("item")?);
        self.run(format!(
            "CREATE TABLE word (id integer NOT NULL PRIMARY KEY, old {0}, word {0})",
            column.ty()
        ));
        self.run(format!("INSERT INTO word SELECT id, {name}, {value} FROM item WHERE id IN (SELECT min(id) FROM item GROUP BY {name})"));
        self.join("word", "item.fresh = word.id".into(), true);
        self.add(
            column,
            "word.word",
            "integer",
            &format!("(SELECT word.id FROM word WHERE word.old = item.{name}){rows}"),
        )
    }

    fn swap(&mut self) -> Option<()> {
        let table = self.random.choice(["part", "extra"])?;
        let values = self
            .world
            .of(table)
            .into_iter()
            .map(|it| self.value(it))
            .collect::<Option<Vec<_>>>()?;
        let (keys, rows) = (self.world.keys(table).0.join(", "), self.rows(table)?);
        self.refactor.new.push(self.world.create(table, "twin"));
        self.run(format!(
            "INSERT INTO twin SELECT {keys}, {} FROM {table}{rows}",
            values.join(", ")
        ));
        self.run(format!("ALTER TABLE {table} RENAME TO retired"));
        self.run(format!("ALTER TABLE twin RENAME TO {table}"));
        Some(())
    }

    fn stray_statement(&mut self) -> Option<()> {
        let table = self.random.choice(["item", "item", "kind", "extra", "part"])?;
        let (column, rare) = (self.mapped(table, |_| true)?, self.rare(table)?);
        let (name, value) = (&column.name, column.value(self.random));
        let statement = match self.random.u8(..6) {
            0 => format!("DELETE FROM {table} WHERE {rare}"),
            1 => format!("UPDATE {table} SET {name} = {}", self.spoiled(column)?),
            2 => format!("UPDATE {table} SET {name} = {} WHERE {rare}", self.spoiled(column)?),
            3 if table == "item" => format!(
                "UPDATE item SET {name} = {value} WHERE kind_id IN (SELECT id FROM kind WHERE {}) AND {rare}",
                self.rare("kind")?
            ),
            4 => {
                let twin = &self
                    .pick(table, |it| {
                        it.sort == column.sort
                            && it.name != *name
                            && !it.positive
                            && !column.positive
                            && it.nullable == column.nullable
                    })?
                    .name;
                let renames = [(&**name, "spare"), (twin, name), ("spare", twin)];
                renames
                    .map(|(from, to)| format!("ALTER TABLE {table} RENAME COLUMN {from} TO {to}"))
                    .join(";\n")
            }
            _ => format!("UPDATE {table} SET {name} = {value} WHERE {rare}"),
        };
        self.run(statement);
        Some(())
    }

    fn wrong_mapping(&mut self) -> Option<()> {
        let (mapping, random) = (&mut self.refactor.mapping, &mut *self.random);
        let [a, b] = [(); 2].map(|()| random.usize(..mapping.fields.len()));
        let (column, value) = (mapping.fields[a].column.clone(), mapping.fields[a].value.clone());
        match random.u8(..8) {
            0 if column.sort == mapping.fields[b].column.sort => {
                mapping.fields[a].value = std::mem::replace(&mut mapping.fields[b].value, value)
            }
            1 => random.choice(&mut mapping.joins)?.optional ^= true,
            2 => mapping.filter = format!("not ({})", mapping.filter),
            3 => mapping.filter = "item.id is not null".into(),
            4 => mapping.filter = mapping.filter.replace(">=", ">"),
            5 => mapping.order += " desc",
            6 => {
                mapping.filter += &format!(" and not coalesce(({value}) = {}, false)", column.rare)
            }
            _ => mapping.fields[a].value = format!("nullif({value}, {})", column.rare),
        }
        Some(())
    }
}
