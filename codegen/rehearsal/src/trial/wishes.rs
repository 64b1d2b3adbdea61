//! What the rows of a trial should cover: the columns, joins and conditions of both mappings and of the migration.

use super::{Trial, documents, functions, terms, totals};
use crate::rows::{Crowd, Goal, Schema, Slot, Wishes, literals};
use eventpact_mapping::ddl::trace::{Role, Step, Term};
use eventpact_model::database::lineage::{ColumnId, Names};
use eventpact_model::plan::Expr;
use eventpact_project::Side;

/// A condition with more tests than this does not get every combination of them.
const COMBINED: usize = 4;
const MOST_LOOSE: usize = 60;
const MOST_CROWDS: usize = 60;

struct Builder<'a> {
    trial: &'a Trial<'a>,
    schema: &'a mut Schema,
    wishes: Wishes,
}

/// The column as it is when the rows are loaded.
pub fn slot(trial: &Trial, schema: &Schema, column: ColumnId) -> Option<Slot> {
    let (table, own) = trial.trace.start.find(column)?;
    schema.slot(schema.table(table)?, &own.name)
}

/// Whether the test only joins two tables.
pub fn is_link(test: &Term, table_of: impl Fn(usize) -> Option<usize>) -> bool {
    match test.operands() {
        [a, b] if ["=", "among"].contains(&test.name()) => {
            matches!((a.bare(), b.bare()), (Term::Column(a), Term::Column(b)) if table_of(*a) != table_of(*b))
        }
        _ => false,
    }
}

pub fn of(trial: &Trial, schema: &mut Schema) -> Wishes {
    let trace = trial.trace;
    let mut wishes = Wishes::default();
    wishes
        .tables
        .extend(trial.tables.iter().filter_map(|id| schema.table(trace.start.table_name(*id)?)));
    wishes.columns.extend(trial.flow.keys().filter_map(|column| slot(trial, schema, *column)));
    let mut builder = Builder { trial, schema, wishes };
    // The migration's goals come first, as they may need the one row that can have some key.
    for (number, step) in trace
        .steps
        .iter()
        .enumerate()
        .skip(trial.loaded_at)
        .filter(|(_, step)| step.concerns(trial.tables))
    {
        builder.step(step, trial.decisive.contains(&number));
    }
    builder.mapping(trial.question.old, &trace.base, true);
    builder.mapping(trial.question.new, &trace.end, false);
    builder.wishes.loose.extend(functions::literals(trial.question));
    builder.wishes.loose.truncate(MOST_LOOSE);
    builder.wishes.crowds.truncate(MOST_CROWDS);
    builder.wishes
}

impl Builder<'_> {
    /// A column that the migration makes stands for the one of its name, which it is most likely copied from.
    fn stand_in(&self, column: ColumnId) -> Option<Slot> {
        let (trace, schema) = (self.trial.trace, &*self.schema);
        slot(self.trial, schema, column).or_else(|| {
            let (table, own) = trace.end.find(column).or(trace.base.find(column))?;
            let namesakes =
                self.wishes.tables.iter().filter_map(|table| schema.slot(*table, &own.name));
            let namesakes =
                Vec::from_iter(namesakes.filter(|slot| self.wishes.columns.contains(slot)));
            let same_table = namesakes
                .iter()
                .find(|slot| schema.tables[schema.columns[**slot].table].name == *table);
            same_table.or(namesakes.first().filter(|_| namesakes.len() == 1)).copied()
        })
    }

    /// Names its columns by their slots, and takes note of its literals and joins.
    fn bind(&mut self, term: &Term) -> Term {
        for part in term.parts() {
            if part.columns().iter().any(|column| slot(self.trial, self.schema, *column).is_none())
            {
                self.wishes.loose.extend(literals(part));
            }
        }
        let own = |column| slot(self.trial, self.schema, column);
        let links = term
            .parts()
            .into_iter()
            .filter(|part| is_link(part, |it| Some(self.schema.columns[own(it)?].table)));
        let links =
            Vec::from_iter(links.filter_map(|link| {
                link.columns().into_iter().map(own).collect::<Option<Vec<_>>>()
            }));
        links.into_iter().for_each(|pair| self.schema.link(vec![pair[0]], vec![pair[1]]));
        let bound = term.with_columns(&|column| {
            self.stand_in(column).map_or(Term::call(Term::UNKNOWN, []), Term::Column)
        });
        let bound = self.without_links(bound);
        self.wishes.values.push(bound.clone());
        for case in bound.parts().into_iter().filter(|part| part.name() == "case") {
            case.operands().chunks_exact(2).for_each(|arm| self.condition(&arm[0], case.columns()));
        }
        bound
    }

    /// Edges see to those.
    fn without_links(&self, term: Term) -> Term {
        match term {
            _ if is_link(&term, |slot| Some(self.schema.columns[slot].table)) => {
                Term::call(Term::UNKNOWN, [])
            }
            Term::Call(name, operands) => {
                Term::call(&name, operands.into_iter().map(|it| self.without_links(it)))
            }
            other => other,
        }
    }

    fn goal(&mut self, term: Term, crossed: Vec<Slot>) {
        let is_new = self
            .wishes
            .goals
            .iter()
            .all(|goal| goal.term != term || goal.crossed != crossed && !crossed.is_empty());
        if is_new && !term.columns().is_empty() {
            self.wishes.goals.push(Goal { term, crossed });
        }
    }

    /// Both of its sides, and those of its tests in every combination.
    fn condition(&mut self, condition: &Term, crossed: Vec<Slot>) {
        self.goal(condition.clone(), crossed);
        self.goal(condition.clone().negated(), Vec::new());
        let tests =
            Vec::from_iter(condition.atoms().into_iter().filter(|test| !test.columns().is_empty()));
        let side = |test: &Term, is_true: bool| {
            if is_true { test.clone() } else { test.clone().negated() }
        };
        let combinations: Vec<u64> = match tests.len() {
            0 | 1 => return,
            ..=COMBINED => (0..1 << tests.len()).collect(),
            count => (0..count.min(64)).flat_map(|bit| [1 << bit, !(1 << bit)]).collect(),
        };
        for bits in combinations {
            let sides = tests
                .iter()
                .take(64)
                .enumerate()
                .map(|(bit, test)| side(test, bits >> bit & 1 == 1));
            self.goal(Term::call("and", sides), Vec::new());
        }
    }

    /// In `a > 3 and b = 'x'`, a row with `a = 3` tells something only if its `b` lets `a` decide.
    fn bounds(&mut self, term: &Term) {
        let tests = term.atoms();
        for (place, test) in tests.iter().enumerate().filter(|_| tests.len() > 1) {
            let ("<" | "<=" | ">" | ">=" | "between", [value, bounds @ ..]) =
                (test.name(), test.operands())
            else {
                continue;
            };
            let others = || {
                tests
                    .iter()
                    .enumerate()
                    .filter(|(own, _)| *own != place)
                    .map(|(_, it)| (*it).clone())
            };
            let choices = if tests.len() <= COMBINED {
                (0..1 << (tests.len() - 1)).collect()
            } else {
                vec![0, u64::MAX]
            };
            for (bound, bits) in
                bounds.iter().flat_map(|it| choices.iter().map(move |bits| (it, bits)))
            {
                let sides = others()
                    .enumerate()
                    .map(|(bit, it)| if bits >> (bit % 64) & 1 == 1 { it } else { it.negated() });
                let on_bound = Term::call("=", [value.clone(), bound.clone()]);
                self.goal(Term::call("and", sides.chain([on_bound])), Vec::new());
            }
        }
        tests.iter().flat_map(|it| it.bare().operands()).for_each(|it| self.bounds(it));
    }

    fn step(&mut self, step: &Step, is_decisive: bool) {
        let clauses = step
            .facts
            .clauses
            .iter()
            .filter(|clause| is_decisive || matches!(clause.role, Role::Check | Role::Value));
        let clauses = Vec::from_iter(clauses.map(|clause| (clause.role, self.bind(&clause.term))));
        let with = |wanted: Role| {
            clauses.iter().filter(move |(role, _)| *role == wanted).map(|(_, term)| term)
        };
        let filter = Term::call("and", with(Role::Filter).cloned());
        let written = Vec::from_iter(with(Role::Assignment).flat_map(Term::columns));
        with(Role::Assignment).for_each(|change| {
            self.goal(Term::call("and", [filter.clone(), change.clone()]), Vec::new())
        });
        self.goal(filter, written.clone());
        let alone = if with(Role::Filter).count() > 1 { written.clone() } else { Vec::new() };
        with(Role::Filter).for_each(|condition| self.condition(condition, alone.clone()));
        with(Role::Branch).for_each(|condition| self.condition(condition, Vec::new()));
        self.wishes.usual.extend(with(Role::Check).cloned());
        // Rows that a migration lists for a table of its own are often matched against existing ones.
        if step.is_rows()
            && step
                .facts
                .writes
                .tables
                .iter()
                .any(|id| self.trial.trace.start.table_name(*id).is_none())
        {
            let values = Term::call("in", with(Role::Value).flat_map(Term::parts).cloned());
            self.wishes.loose.extend(literals(&values));
        }
    }

    fn crowd(&mut self, crowd: Crowd) {
        if !self.wishes.crowds.contains(&crowd) {
            self.wishes.crowds.push(crowd);
        }
    }

    /// Parents whose children's totals lie around each bound that the mapping tests.
    fn totals(&mut self, side: Side, names: &Names) {
        let mapping = side.mapping;
        let fillers =
            terms::fillers(mapping, &side.entry.contract).into_iter().map(|it| (it.scope, it.expr));
        let term = |expr: &Expr| terms::of(expr, mapping, names);
        for (scope, expr) in
            mapping.query.relations.iter().flat_map(terms::conditions).chain(fillers)
        {
            let thresholds = totals::thresholds(expr).into_iter();
            for (rows, count, goal) in thresholds.flat_map(|it| totals::crowds(it, scope, &term)) {
                let link = mapping.query[rows].linked_columns().into_iter().next();
                let column = link.and_then(|(_, own)| super::early::identity(mapping, names, &own));
                if let Some(slot) = column.and_then(|it| self.stand_in(it)) {
                    let goal = goal.map(|it| self.bind(&it));
                    self.crowd(Crowd { slot, count, goal });
                }
            }
        }
    }

    fn mapping(&mut self, side: Side, names: &Names, is_old: bool) {
        let (mapping, contract) = (side.mapping, &side.entry.contract);
        for relation in &mapping.query.relations {
            let own = |column| {
                slot(self.trial, self.schema, super::early::identity(mapping, names, column)?)
            };
            let pairs = relation.linked_columns();
            if let Some((outer, inner)) =
                pairs.iter().map(|(a, b)| own(a).zip(own(b))).collect::<Option<(Vec<_>, Vec<_>)>>()
            {
                if totals::hides_rows(mapping, relation)
                    || relation.multiplies
                        && totals::hides_rows(mapping, &mapping.query[relation.scope])
                {
                    self.wishes.solitary.insert(inner[0]);
                }
                if let Some(limit) = &relation.limit {
                    self.crowd(Crowd {
                        slot: inner[0],
                        count: limit.count as usize + 2,
                        goal: None,
                    });
                }
                self.schema.link(inner, outer);
            }
            let conditions = Vec::from_iter(
                relation.conditions.iter().map(|it| self.bind(&terms::of(it, mapping, names))),
            );
            // Two uses of one table may ask for different rows, and then not all ordinary rows can suit this one.
            let is_shared = mapping
                .query
                .relations
                .iter()
                .filter(|it| it.table.id() == relation.table.id())
                .count()
                > 1;
            let crossed = Vec::from_iter(self.wishes.columns.iter().copied().filter(|_| is_shared));
            self.condition(&Term::call("and", conditions.clone()), crossed);
            self.wishes.usual.extend(conditions.into_iter().filter(|_| is_old));
        }
        self.totals(side, names);
        for (whole, samples) in documents::samples(&mapping.query.value, contract) {
            let whole = self.bind(&terms::of(whole, mapping, names));
            self.wishes.documents.push((whole, samples));
        }
        for filler in terms::fillers(mapping, contract) {
            let term = self.bind(&terms::of(filler.expr, mapping, names));
            if filler.expr.ty == eventpact_model::database::ColumnType::Bool {
                self.condition(&term, Vec::new());
            }
            if super::coverage::is_in_doubt(self.trial.question, &filler.path) {
                self.bounds(&term);
            }
            let constraints = filler
                .field
                .filter(|_| is_old)
                .map(|field| terms::constraints(&term, field, contract));
            self.wishes.usual.extend(constraints.into_iter().flatten());
        }
    }
}
