//! Traces migrations that only their own tool can run. Such a command may write anything, and the snapshot says what it
//! leaves. Its files are read only to choose rows that reach its conditions.

use super::lexemes::{Lexeme, plain};
use super::program::{self, Reading};
use super::{Clause, Facts, Role, Step, Term, Trace, Tracer};
use crate::ddl::{Replay, Script};
use eventpact_model::database::lineage::{ColumnId, NamedColumn, NamedTable, Names};
use eventpact_model::database::{ColumnType, Database, Dialect};
use eventpact_model::diagnostic::Span;
use eventpact_model::plan::types::is_number;

/// Identities from here on are given by name, and the replay never reaches them.
const BY_NAME: usize = usize::MAX / 2;
/// How many lexemes after a column's name a constant may still be compared with it.
const NEAR: usize = 8;
/// Of tests that get rows in every combination, and of such groups.
const COMBINED: usize = 4;
const MOST_GROUPS: usize = 40;
/// In the names of the tables where tools note what they have run. Made-up rows would derail the tool.
const BOOKKEEPING: [&str; 7] = [
    "migration",
    "alembic",
    "changelog",
    "schema_history",
    "db_version",
    "schema_version",
    "ar_internal",
];

/// One run of a command.
#[derive(Clone, Copy)]
pub struct Migrated<'a> {
    /// The migrations that it runs.
    pub files: &'a [Script],
    /// The tables that it leaves.
    pub snapshot: &'a Script,
    /// What a finding points at if there is no such file.
    pub at: &'a Span,
}

impl Trace {
    /// `start` has the tables that get the rows. `merged` leads from them to the base's, and `new` on to the branch's.
    pub fn of_commands(
        dialect: Dialect,
        start: &[Script],
        merged: Option<Migrated>,
        new: Option<Migrated>,
    ) -> Self {
        let (mut replay, mut tracer) = (Replay::new(dialect), Tracer::default());
        start.iter().for_each(|script| tracer.follow(&mut replay, script));
        tracer.from = Some(tracer.steps.len());
        let (first, tables) = (replay.names(), crate::ddl::replay(dialect, start));
        let (mut commands, mut unused) = (Vec::new(), BY_NAME);
        let mut run = |names: &Names, migrated: Option<Migrated>| {
            let Some(Migrated { files, snapshot, at }) = migrated else {
                return (names.clone(), tracer.steps.len());
            };
            let from = tracer.steps.len();
            let readings = Vec::from_iter(files.iter().map(|it| program::read(it, dialect)));
            readings.iter().for_each(|reading| tracer.follow(&mut replay, &reading.sql));
            // Nothing says how many rows a statement of the command wrote.
            tracer.steps[from..].iter_mut().for_each(|step| step.facts.counts_rows = false);
            let file = files.first().map_or(at.file(), |script| &script.file);
            let mut step = Step::program(&Script::code(file.clone()), dialect);
            step.at = if files.is_empty() { at.clone() } else { step.at };
            tracer.script += 1;
            (step.script, step.facts) = (tracer.script, guessed(&readings, &first, &tables));
            tracer.steps.push(step);
            commands.push(from..tracer.steps.len());
            let known = [names, &replay.names()];
            (matched(dialect, snapshot, known, from, &mut unused), tracer.steps.len())
        };
        let (base, applied) = run(&first, merged);
        let (end, _) = run(&base, new);
        let home = replay.home_database();
        Self { steps: tracer.steps, applied, start: first, base, end, home, commands }
    }
}

/// A snapshot's names, each with the identity that it has in the first of `known` that has it.
fn matched(
    dialect: Dialect,
    snapshot: &Script,
    known: [&Names; 2],
    born: usize,
    unused: &mut usize,
) -> Names {
    let mut own = Replay::new(dialect);
    own.script(snapshot, None);
    let mut fresh = || {
        *unused += 1;
        *unused
    };
    let mut names = own.names();
    for (name, table) in &mut names.0 {
        table.id = known.iter().find_map(|it| it.table(name)).unwrap_or_else(&mut fresh);
        for column in &mut table.columns {
            let earlier = known.iter().find_map(|it| it.column(name, &column.name));
            (column.id, column.born) =
                earlier.map_or_else(|| (fresh(), born), |it| (it.id, it.born));
        }
    }
    names
}

/// What the command's files name, and the tests that they seem to make.
fn guessed(readings: &[Reading], names: &Names, tables: &Database) -> Facts {
    let mut facts = Facts::default();
    facts.writes.anything = true;
    let is_named = |name: &str| readings.iter().any(|reading| reading.names_table(name));
    // An ORM reaches the rows that refer to one without naming their table.
    let wanted = tables.tables.iter().filter(|table| {
        let name = table.name.to_lowercase();
        (is_named(&name) || table.foreign_keys.iter().any(|key| is_named(&key.table.name)))
            && !BOOKKEEPING.iter().any(|word| name.contains(word))
    });
    let mut wanted = Vec::from_iter(wanted.filter_map(|it| Some((it, names.0.get(&it.id())?))));
    wanted.sort_by_key(|(table, _)| !is_named(&table.name));
    for (table, own) in wanted {
        facts.tables.insert(own.id);
        let named = own.columns.iter().filter(|it| readings.iter().any(|own| own.names(&it.name)));
        facts.columns.extend(named.map(|column| (column.id, own.id)));
        for passage in readings.iter().flat_map(|reading| &reading.passages) {
            let tests = comparisons(passage, own);
            let mut groups = Vec::from_iter(tests.chunks(COMBINED).map(<[Term]>::to_vec));
            // A filter may also test the row that this one refers to.
            let parents = table.foreign_keys.iter().filter(|key| key.table != table.id());
            for parent in parents.filter_map(|key| names.0.get(&key.table)) {
                let sides = [&tests, &comparisons(passage, parent)]
                    .map(|it| it[..it.len().min(COMBINED / 2)].to_vec());
                groups.extend(sides.iter().all(|it| !it.is_empty()).then(|| sides.concat()));
            }
            let clause = |group| Clause {
                role: Role::Branch,
                term: Term::call("and", group),
                probes: Vec::new(),
            };
            facts.clauses.extend(groups.into_iter().map(clause));
        }
    }
    facts.clauses.iter_mut().skip(MOST_GROUPS).for_each(|clause| clause.role = Role::Value);
    // A constant may reach any column through a variable. Rows take it as one of a column that they do not know.
    let lexemes = readings.iter().flat_map(|reading| &reading.passages).flatten();
    let is_name =
        |text: &str| names.0.values().flat_map(|it| &it.columns).any(|it| it.name == text);
    let constants = lexemes.filter_map(|lexeme| match lexeme {
        Lexeme::Text(text) if text.parse::<f64>().is_ok() => {
            Some(vec![Term::Number(text.clone()), Term::Text(text.clone())])
        }
        Lexeme::Text(text) if !is_name(text) => Some(vec![Term::Text(text.clone())]),
        Lexeme::Number(digits) => Some(vec![Term::Number(digits.clone())]),
        _ => None,
    });
    let term =
        Term::call("in", [Term::Column(ColumnId::MAX)].into_iter().chain(constants.flatten()));
    facts.clauses.push(Clause { role: Role::Value, term, probes: Vec::new() });
    facts
}

/// Each constant that closely follows a column's name, as in `price__gt=100` or `item.state == "sold"`.
fn comparisons(passage: &[Lexeme], table: &NamedTable) -> Vec<Term> {
    let (mut tests, mut subject) = (Vec::new(), None::<(&NamedColumn, &str, usize)>);
    for (place, lexeme) in passage.iter().enumerate() {
        let words = lexeme.words();
        if let Some(column) = table.columns.iter().find(|it| words.contains(&plain(&it.name))) {
            subject = Some((column, "=", place));
        }
        let Some((column, operator, near)) = subject.as_mut().filter(|it| place <= it.2 + NEAR)
        else {
            continue;
        };
        *operator = lexeme.operator().unwrap_or(operator);
        let is_flag = matches!(column.ty, ColumnType::Bool);
        let constant = match lexeme {
            _ if place == *near => continue,
            Lexeme::Number(text) | Lexeme::Text(text) if is_number(&column.ty) => {
                text.parse::<f64>().ok().map(|_| Term::Number(text.clone()))
            }
            Lexeme::Text(text) if !is_flag => Some(Term::Text(text.clone())),
            Lexeme::Word(word) if is_flag => word.to_lowercase().parse().ok().map(Term::Bool),
            _ => None,
        };
        if let Some(test) = constant.map(|it| Term::call(operator, [Term::Column(column.id), it])) {
            tests.extend((!tests.contains(&test)).then_some(test));
            *near = place;
        }
    }
    tests
}
