//! How two plans of one contract differ in meaning. Spelling does not count.
//!
//! Relations are paired by the way that they are reached, never by alias. Two expressions are the same if they do the
//! same to the same columns of paired relations. A column that has moved leaves a doubt, and one that is renamed none.

use super::columns::{Migration, type_of};
use super::term::{Term, all, groups, term};
use super::{Change, Effect};
use eventpact_model::database::ForeignKey;
use eventpact_model::plan::types::converts_exactly;
use eventpact_model::plan::{
    ColumnRef, Enrichment, Expr, Link, Mapping, Order, Query, Relation, RelationId, Role, Value,
};
use eventpact_model::schema::Contract;
use indexmap::{IndexMap, IndexSet};

pub fn tables(
    old: &Mapping,
    new: &Mapping,
    contract: &Contract,
    migration: Migration,
) -> Vec<Change> {
    let mut comparison = Comparison::new(&old.query, &new.query, contract, Some(migration));
    let (was, now) = (&old.query.root().table, &new.query.root().table);
    let mut keys = old.key.iter().zip(&new.key);
    if migration.is_same_table(was, now)
        || keys.all(|(old, new)| comparison.same(&old.value, &new.value))
    {
        comparison.run();
    } else {
        let what = match was.id() == now.id() {
            true => format!("the table `{}` is replaced", now.id()),
            false => format!("the rows come from `{}` instead of `{}`", now.id(), was.id()),
        };
        return vec![Change { what, effect: Effect::Doubtful, paths: Vec::new() }];
    }
    // The outbox knows by these columns which rows have had their event.
    let mut keys = old.key.iter().zip(&new.key);
    if new.append_only
        && !(old.key.len() == new.key.len()
            && keys.all(|(a, b)| comparison.same(&a.value, &b.value)))
    {
        comparison.stale(format!("the primary key of `{}` changed", now.id()));
    }
    let mut changes = comparison.finish();
    let setting = |key: &str, was: &dyn ToString, now: &dyn ToString| Change {
        what: format!("`{key}` is `{}` instead of `{}`", now.to_string(), was.to_string()),
        effect: Effect::None,
        paths: Vec::new(),
    };
    // The one follows from the other, unless it is stated.
    if old.capture != new.capture {
        changes.push(setting("capture", &old.capture, &new.capture));
    } else if old.on_violation != new.on_violation {
        changes.push(setting("on_violation", &old.on_violation, &new.on_violation));
    }
    changes
}

pub fn streams(old: &Enrichment, new: &Enrichment, contract: &Contract) -> Vec<Change> {
    let mut comparison = Comparison::new(&old.query, &new.query, contract, None);
    comparison.run();
    for (was, now) in comparison.partners.clone() {
        let (was, now) = (&old.inputs[was.0], &new.inputs[now.0]);
        if was != now {
            comparison.stale(format!("it reads `{now}` instead of `{was}`"));
        }
    }
    if !comparison.same_terms(&all(&old.time), &all(&new.time)) {
        comparison.stale("`time` changed".into());
    }
    comparison.finish()
}

struct Comparison<'a> {
    old: &'a Query,
    new: &'a Query,
    /// `None` between streams, whose fields do not move.
    migration: Option<Migration<'a>>,
    /// From the old relation to the new.
    partners: IndexMap<RelationId, RelationId>,
    moves: Vec<(ColumnRef, ColumnRef)>,
    /// The new contract, which knows its fields' former names.
    contract: &'a Contract,
    /// Each with the field that it concerns, if any.
    changes: IndexMap<String, (Effect, String)>,
}

impl<'a> Comparison<'a> {
    fn new(
        old: &'a Query,
        new: &'a Query,
        contract: &'a Contract,
        migration: Option<Migration<'a>>,
    ) -> Self {
        let partners = IndexMap::from([(RelationId::ROOT, RelationId::ROOT)]);
        Self {
            old,
            new,
            migration,
            partners,
            moves: Vec::new(),
            contract,
            changes: IndexMap::new(),
        }
    }

    fn stale(&mut self, what: String) {
        self.note(what, Effect::Doubtful, "");
    }

    fn note(&mut self, what: String, effect: Effect, path: &str) {
        self.changes.insert(what, (effect, path.into()));
    }

    fn run(&mut self) {
        if !self.scope(RelationId::ROOT, RelationId::ROOT) {
            self.stale("`where` changed".into());
        }
        self.value(&self.old.value, &self.new.value, "");
        let (old, new): (Vec<_>, Vec<_>) = self.partners.iter().map(|(a, b)| (*a, *b)).unzip();
        let (from, to): (Vec<_>, Vec<_>) =
            self.moves.iter().map(|(from, to)| (from.relation, to.relation)).unzip();
        let removed = lone_joins(self.old, &old, &from).into_iter().map(|it| (it, "removed"));
        let added = lone_joins(self.new, &new, &to).into_iter().map(|it| (it, "added"));
        for (join, verb) in removed.chain(added) {
            self.stale(format!("the join `{}` is {verb}", join.alias));
        }
    }

    fn finish(self) -> Vec<Change> {
        let change = |(what, (effect, path)): (&String, &(Effect, String))| {
            let paths = Vec::from_iter((!path.is_empty()).then(|| path.clone()));
            Change { what: what.clone(), effect: *effect, paths }
        };
        let mut changes = Vec::from_iter(self.changes.iter().map(change));
        for (from, to) in self.moves.iter().collect::<IndexSet<_>>() {
            let (was, now) = (&self.old[from.relation].table, &self.new[to.relation].table);
            let is_paired = self.partners.get(&from.relation) == Some(&to.relation);
            let is_same =
                self.migration.is_some_and(|it| it.is_same((was, &from.column), (now, &to.column)));
            let (was, now) = (was.id(), now.id());
            let what = match (from.column == to.column && is_paired, was == now) {
                (true, false) => format!("the table `{was}` is now `{now}`"),
                (true, true) => format!("`{was}.{}` is another column of that name", from.column),
                _ => format!("`{was}.{}` moved to `{now}.{}`", from.column, to.column),
            };
            let effect = if is_same && is_paired { Effect::Renamed } else { Effect::Doubtful };
            let filled = self.new.lineage.iter().filter(|(_, columns)| columns.contains(to));
            let paths = filled.filter(|_| is_paired).map(|(path, _)| path.clone()).collect();
            match changes.iter_mut().find(|known| known.what == what) {
                Some(known) if known.effect >= effect && known.paths.is_empty() => {}
                Some(known) => (known.effect, known.paths) = (known.effect.max(effect), Vec::new()),
                None => changes.push(Change { what, effect, paths }),
            }
        }
        changes
    }

    /// Pairs two roots or children and their lookups, and returns whether they select the same rows.
    fn scope(&mut self, old: RelationId, new: RelationId) -> bool {
        self.partners.insert(old, new);
        for was in self.old.lookups(old) {
            let free = |now: &&Relation| self.partners.values().all(|taken| *taken != now.id);
            let mut free: Vec<&Relation> = self.new.lookups(new).filter(free).collect();
            // Of two joins that find the same row, the one of that name is meant.
            free.sort_by_key(|now| now.alias != was.alias);
            let same = free.iter().any(|now| {
                self.partners.insert(was.id, now.id);
                self.attempt(|this| this.same_rows(was, now))
            });
            if same {
                continue;
            }
            self.partners.shift_remove(&was.id);
            let namesake = |now: &&&Relation| now.alias == was.alias;
            if let Some(now) = free.iter().find(namesake) {
                self.partners.insert(was.id, now.id);
                self.stale(format!("the join `{}` changed", now.alias));
            }
        }
        self.attempt(|this| this.same_rows(&this.old[old], &this.new[new]))
    }

    fn same_rows(&mut self, old: &Relation, new: &Relation) -> bool {
        let links = (old.linked_columns(), new.linked_columns());
        let [was, now] = [&links.0, &links.1].map(|links| {
            let ends = links.iter().map(|(a, b)| vec![Term::Column(a), Term::Column(b)]);
            Term::apply("links", ends.map(|ends| Term::apply("=", ends, true)).collect(), false)
        });
        let is_cut_alike = match (&old.limit, &new.limit) {
            (Some(was), Some(now)) => {
                was.count == now.count && self.same_order(&was.order, &now.order)
            }
            (was, now) => was.is_none() && now.is_none(),
        };
        (old.role, old.multiplies) == (new.role, new.multiplies)
            && is_cut_alike
            && self.same_terms(&groups(old), &groups(new))
            && self.same_terms(&was, &now)
            && self.same_terms(&all(&old.conditions), &all(&new.conditions))
    }

    fn value(&mut self, old: &Value, new: &Value, path: &str) {
        use Value::*;
        let same = match (old, new) {
            (Scalar { value: was, .. }, Scalar { value: now, .. }) => self.same(was, now),
            (Record { present, fields: was }, Record { present: condition, fields: now }) => {
                self.members(was, now, path);
                self.same_terms(&all(present), &all(condition))
            }
            (Union { branches: was }, Union { branches: now }) => {
                self.members(was, now, path);
                // The first branch that has a value wins.
                was.iter().map(|(name, _)| name).eq(now.iter().map(|(name, _)| name))
            }
            // The gate has a rule for defaults.
            (Constant(_) | Null, Constant(_) | Null) => {
                if old != new {
                    self.note(format!("the default of `{path}` changed"), Effect::Reshaped, path);
                }
                true
            }
            (List { rows, order, element }, List { rows: now, order: by, element: each }) => {
                if self.rows(*rows, *now, path) {
                    self.value(element, each, path);
                    if !self.same_order(order, by) {
                        self.note(format!("the order of `{path}` changed"), Effect::Doubtful, path);
                    }
                }
                true
            }
            (Row { rows, value }, Row { rows: now, value: each }) => {
                if self.rows(*rows, *now, path) {
                    self.value(value, each, path);
                }
                true
            }
            (Map { rows, key, value }, Map { rows: now, key: name, value: each })
            | (Groups { rows, key, value }, Groups { rows: now, key: name, value: each }) => {
                !self.rows(*rows, *now, path) || {
                    self.value(value, each, path);
                    self.same(key, name)
                }
            }
            (Aggregate { rows, value, .. }, Aggregate { rows: now, value: total, .. }) => {
                !self.rows(*rows, *now, path) || self.same(value, total)
            }
            (Array { array, element }, Array { array: now, element: each })
            | (Object { object: array, value: element }, Object { object: now, value: each }) => {
                self.value(element, each, path);
                self.same(array, now)
            }
            (Copy(was), Copy(now)) => self.same_column(was, now),
            _ => old == new,
        };
        if !same {
            self.note(format!("`{path}` is computed differently"), Effect::Doubtful, path);
        }
    }

    /// Reports children that select other rows, and returns whether they select the same.
    fn rows(&mut self, old: RelationId, new: RelationId, path: &str) -> bool {
        let same = self.scope(old, new);
        if !same {
            self.note(format!("`{path}` is taken from other rows"), Effect::Doubtful, path);
        }
        same
    }

    fn members(&mut self, old: &[(String, Value)], new: &[(String, Value)], path: &str) {
        let path =
            |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
        // An event that lacks such a field reads the same as one that has it.
        let is_read = |value: &Value| !matches!(value, Value::Null | Value::Constant(_));
        let mut kept = Vec::new();
        for (name, now) in new {
            let fields = self.contract.types.values().flat_map(|definition| definition.fields());
            let aliases =
                fields.filter(|field| field.name == *name).flat_map(|field| &field.aliases);
            let mut names =
                [name].into_iter().chain(aliases.filter(|it| member(new, it).is_none()));
            match names.find_map(|name| Some((name, member(old, name)?))) {
                Some((former, was)) => {
                    kept.push(former);
                    self.value(was, now, &path(name));
                }
                None if is_read(now) => {
                    self.note(format!("`{}` is added", path(name)), Effect::Reshaped, "")
                }
                None => {}
            }
        }
        for (name, _) in old.iter().filter(|(name, was)| is_read(was) && !kept.contains(&name)) {
            self.note(format!("`{}` is removed", path(name)), Effect::Reshaped, "");
        }
    }

    fn same_order(&mut self, old: &[Order], new: &[Order]) -> bool {
        old.len() == new.len()
            && old.iter().zip(new).all(|(was, now)| {
                was.descending == now.descending
                    && (was.nulls_first == now.nulls_first || !was.by.nullable)
                    && self.same(&was.by, &now.by)
            })
    }

    fn same(&mut self, old: &Expr, new: &Expr) -> bool {
        self.same_terms(&term(old), &term(new))
    }

    fn same_terms(&mut self, old: &Term, new: &Term) -> bool {
        self.attempt(|this| match (old, new) {
            (Term::Column(was), Term::Column(now)) => this.same_column(was, now),
            (Term::Rows(was, taken), Term::Rows(now, other)) => {
                let (partners, changes) = (this.partners.clone(), this.changes.clone());
                // A subquery can stand in several places, and is paired anew in each.
                this.partners.retain(|old, new| {
                    this.old[*old].scope != *was && this.new[*new].scope != *now
                });
                let same = this.scope(*was, *now)
                    && this.same_terms(taken, other)
                    && this.changes == changes;
                let (from, to): (Vec<_>, Vec<_>) =
                    this.partners.iter().map(|(a, b)| (*a, *b)).unzip();
                let mut lookups = (this.old.lookups(*was).map(|it| from.contains(&it.id)))
                    .chain(this.new.lookups(*now).map(|it| to.contains(&it.id)));
                let same = same && lookups.all(|is_paired| is_paired);
                if !same {
                    (this.partners, this.changes) = (partners, changes);
                }
                same
            }
            (
                Term::Apply { operation, operands: was, ordered },
                Term::Apply { operation: other, operands: now, .. },
            ) if operation == other && was.len() == now.len() => {
                let mut free: Vec<&Term> = now.iter().collect();
                was.iter().all(|was| {
                    let choice = if *ordered { &free[..1] } else { &free[..] };
                    let found = choice.iter().position(|now| this.same_terms(was, now));
                    found.map(|at| free.remove(at)).is_some()
                })
            }
            _ => false,
        })
    }

    /// Forgets the moves that a failed comparison assumed.
    fn attempt(&mut self, compare: impl FnOnce(&mut Self) -> bool) -> bool {
        let known = self.moves.len();
        let same = compare(self);
        if !same {
            self.moves.truncate(known);
        }
        same
    }

    fn same_column(&mut self, old: &ColumnRef, new: &ColumnRef) -> bool {
        let (was, now) = (&self.old[old.relation], &self.new[new.relation]);
        let types = type_of(&was.table, &old.column).zip(type_of(&now.table, &new.column));
        if types.is_some_and(|(from, to)| !converts_exactly(from, to)) {
            return false;
        }
        let partner = self.partners.get(&was.id).map(|partner| &self.new[*partner]);
        let places = ((&was.table, &*old.column), (&now.table, &*new.column));
        let has_its_name = was.table.id() == now.table.id() && old.column == new.column;
        if self.migration.map_or(has_its_name, |it| it.is_same(places.0, places.1)) {
            let is_paired = partner.is_some_and(|partner| partner.id == now.id);
            self.moves.extend((is_paired && !has_its_name).then(|| (old.clone(), new.clone())));
            return is_paired;
        }
        // A value moves within its row, or between that row and one that is joined to it.
        let beside = self.partners.get(&was.scope) == Some(&now.scope)
            && match partner {
                Some(partner) => partner.id == now.id || partner.table.id() != now.table.id(),
                None => self.partners.values().any(|partner| *partner == now.id),
            };
        // Two values cannot both be carried over to one column.
        let taken = self.moves.iter().any(|(from, to)| to == new && from != old);
        let seems_moved = |it: Migration| has_its_name || it.seems_moved(places.0, places.1);
        let moved = beside && !taken && self.migration.is_some_and(seems_moved);
        if moved {
            self.moves.push((old.clone(), new.clone()));
        }
        moved
    }
}

fn member<'a>(members: &'a [(String, Value)], name: &str) -> Option<&'a Value> {
    members.iter().find(|(own, _)| own == name).map(|(_, value)| value)
}

/// The joins that only this query has and that can leave out rows, unless they just lead to a moved column. An optional
/// join matters only through the values that use it.
fn lone_joins<'a>(
    query: &'a Query,
    paired: &[RelationId],
    moved: &[RelationId],
) -> Vec<&'a Relation> {
    let way = |id: &RelationId| std::iter::successors(Some(*id), |id| query[*id].parent);
    let ways: IndexSet<RelationId> = moved.iter().flat_map(way).collect();
    let matters = |join: &&Relation| match join.role {
        _ if paired.contains(&join.id) || !paired.contains(&join.scope) => false,
        _ if join.multiplies => true,
        _ if ways.contains(&join.id) => !join.conditions.is_empty(),
        role => role == Role::Lookup { optional: false } && !always_matches(query, join),
    };
    query.relations.iter().filter(matters).collect()
}

/// Whether the join follows a foreign key that is never null.
fn always_matches(query: &Query, join: &Relation) -> bool {
    let Some(parent) = join.parent.map(|parent| &query[parent].table) else { return false };
    let is_required = |name: &String| parent.column(name, true).is_some_and(|it| !it.nullable);
    let follows = |key: &ForeignKey| {
        let pairs = || key.columns.iter().zip(&key.references);
        let is_pair = |link: &Link| pairs().any(|pair| pair == (&link.parent_column, &link.column));
        key.table == join.table.id()
            && key.columns.iter().all(is_required)
            && join.links.iter().all(is_pair)
    };
    join.conditions.is_empty() && parent.foreign_keys.iter().any(follows)
}
