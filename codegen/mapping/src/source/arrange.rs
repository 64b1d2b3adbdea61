//! Puts the tables of a query in an order in which each is linked to an earlier one, and gives each its conditions.

use super::from::{Tables, Test};
use crate::expression::{Conjunct, Fact, Outcome};
use crate::planner::{Planner, every};
use eventpact_model::diagnostic::{Diagnostic, Span};
use eventpact_model::plan::{ColumnRef, Expr, Grouping, Limit, RelationId, Role};

/// Two relations with equal columns, in either direction, and the group whose condition says so.
type Edge = (RelationId, RelationId, usize);

/// What the first table is, and what holds for the rest.
#[derive(Clone, Copy)]
struct Head<'s> {
    role: Role,
    /// Whether a join may find several rows.
    many: bool,
    at: &'s Span,
}

impl Planner<'_> {
    /// The first table gets `role`, and the rest are joined to it. What the required ones guarantee is added to the facts.
    pub fn arrange(&mut self, mut tables: Tables, role: Role, many: bool, at: &Span) -> Option<()> {
        let (edges, head) = (self.edges(&tables)?, Head { role, many, at });
        let is_linked = |id: &RelationId| {
            edges
                .iter()
                .any(|(own, other, group)| own == id && *other < tables.first && *group == 0)
        };
        let mut firsts = tables.members(0);
        firsts.retain(|id| role == Role::Root || is_linked(id));
        let Some(&fallback) = firsts.first() else {
            let Some(test) =
                tables.tests.extract_if(.., |it| role == Role::Child && it.is_among()).next()
            else {
                return self.unlinked(tables.first, at);
            };
            let (binding, scope) = (self.join_among(&test, &mut tables)?, tables.scope);
            self.arrange(tables, role, many, at)?;
            return self.check_among(binding, scope, at);
        };
        // The best start is a table whose row decides those of all others.
        for &first in firsts.iter().filter(|_| firsts.len() > 1) {
            let saved = (
                self.relations.clone(),
                self.bindings.clone(),
                self.facts.clone(),
                self.dependent.clone(),
            );
            let known = self.found.len();
            if self
                .arrange_from(first, tables.clone(), &edges, Head { many: false, ..head })
                .is_some()
            {
                return Some(());
            }
            (self.relations, self.bindings, self.facts, self.dependent) = saved;
            self.found.truncate(known);
        }
        self.arrange_from(fallback, tables, &edges, head)
    }

    fn unlinked<T>(&mut self, id: RelationId, at: &Span) -> Option<T> {
        let message = format!("nothing links `{}` to the rows around it", self.relation(id).alias);
        self.fail(
            Diagnostic::error("invalid-match", message)
                .at(at)
                .note("eventpact finds the events that a change affects through equal columns, so the link cannot use `or`, a cast or a function")
                .help(format!("equate two columns, as in `{}`; add the rest with `and`", self.likely_match(id))),
        )
    }

    fn typed(&mut self, test: &Test) -> Option<Vec<Conjunct>> {
        self.around(test, |this| this.conjunct(&test.node, test.equals.clone(), &test.text))
    }

    /// Runs `step` with the names that the test knows.
    pub fn around<T>(&mut self, test: &Test, step: impl FnOnce(&mut Self) -> T) -> T {
        match &test.context {
            Some(context) => self.in_context(context, step),
            None => step(self),
        }
    }

    fn edges(&mut self, tables: &Tables) -> Option<Vec<Edge>> {
        let known = self.relations.len();
        let equalities = tables
            .tests
            .iter()
            .filter(|test| test.equals.is_some() || crate::expression::sides(&test.node).is_some());
        let typed = every(equalities.map(|test| Some((self.typed(test)?, test.group))));
        self.relations.truncate(known);
        let mut edges = Vec::new();
        for (conjuncts, group) in typed? {
            for (a, b) in conjuncts.into_iter().filter_map(|it| it.equates) {
                let [a, b] = [a, b].map(|column| column.columns()[0].relation);
                edges.extend([(a, b, group), (b, a, group)]);
            }
        }
        Some(edges)
    }

    fn arrange_from(
        &mut self,
        first: RelationId,
        mut tables: Tables,
        edges: &[Edge],
        head: Head,
    ) -> Option<()> {
        let order = self.order_from(first, &tables, edges, head.at)?;
        let is_dependent = matches!(head.role, Role::Lookup { .. })
            && edges.iter().any(|(own, other, _)| *own == first && !self.is_present(*other));
        let is_optional = is_dependent || head.role == Role::Lookup { optional: true };
        self.reorder(&order, &mut tables);
        for (relation, group) in self.relations[tables.first.0..].iter_mut().zip(&tables.groups) {
            relation.role = match head.role {
                Role::Root | Role::Child if relation.id == tables.first => head.role,
                _ => Role::Lookup { optional: is_optional || *group > 0 },
            };
        }
        let last = tables.groups.iter().copied().max().unwrap_or(0);
        // A group that is found only in part must not multiply the rows that it leaves empty.
        let is_partial = |group| tables.members(group).len() > 1;
        let has_partial = (1..=last).any(is_partial) || is_optional && tables.groups.len() > 1;
        // The conditions of the required tables may read any other, so those are linked first.
        let mut rest = Vec::new();
        for group in (1..=last).chain([0]) {
            let is_required = group == 0 && !is_optional;
            let head = Head { many: head.many && (is_required || !has_partial), ..head };
            rest = self.link_group(&tables, group, head)?;
            if !is_required && !rest.is_empty() {
                let message = "an optional join has a condition on a table that is joined after it";
                let error = Diagnostic::error("invalid-match", message).at(&rest[0].span);
                return self
                    .fail(error.help("join the tables themselves, each with its own `match`"));
            }
        }
        if is_dependent && head.role == (Role::Lookup { optional: false }) {
            self.dependent.extend(tables.members(0));
        }
        if !is_optional {
            tables.members(0).into_iter().for_each(|id| self.assume_present(id));
        }
        for Conjunct { test, .. } in rest {
            self.assume(&test, Outcome::True);
            self.relations[tables.scope.0].conditions.push(test);
        }
        self.group(&tables)?;
        self.limit(&tables)
    }

    /// As they are written, but the required ones first, and each after one that it is linked to.
    fn order_from(
        &mut self,
        first: RelationId,
        tables: &Tables,
        edges: &[Edge],
        at: &Span,
    ) -> Option<Vec<RelationId>> {
        let mut open =
            Vec::from_iter(tables.groups.iter().copied().zip((tables.first.0..).map(RelationId)));
        open.retain(|(_, id)| *id != first);
        open.sort_unstable();
        let mut order = vec![first];
        while let Some(&(_, waiting)) = open.first() {
            let is_placed = |id: &RelationId| *id < tables.first || order.contains(id);
            let is_linked = |(group, id): &(usize, RelationId)| {
                edges.iter().any(|edge| (edge.0, edge.2) == (*id, *group) && is_placed(&edge.1))
            };
            let Some(next) = open.iter().position(is_linked) else {
                return self.unlinked(waiting, at);
            };
            order.push(open.remove(next).1);
        }
        Some(order)
    }

    fn reorder(&mut self, order: &[RelationId], tables: &mut Tables) {
        let first = tables.first.0;
        let moved =
            |id| order.iter().position(|own| *own == id).map_or(id, |at| RelationId(first + at));
        tables.groups = order.iter().map(|id| tables.groups[id.0 - first]).collect();
        self.relations[first..].iter_mut().for_each(|relation| relation.id = moved(relation.id));
        self.relations[first..].sort_by_key(|relation| relation.id);
        let grouping = tables.grouping.keys.iter_mut().chain(&mut tables.grouping.having);
        let contexts = tables.tests.iter_mut().chain(grouping).flat_map(|test| &mut test.context);
        let contexts = contexts.chain(tables.limit.iter_mut().map(|(.., context)| context));
        let bindings = contexts.flat_map(|context| &mut context.bindings).chain(&mut self.bindings);
        bindings.for_each(|binding| binding.renumber(&moved));
    }

    /// Gives each condition to the first table at which it can be tested. Returns those that must wait for a later group.
    fn link_group(&mut self, tables: &Tables, group: usize, head: Head) -> Option<Vec<Conjunct>> {
        let members = tables.members(group);
        let typed = self.within(|this| {
            this.facts.extend(members.iter().copied().chain(tables.members(0)).map(Fact::Present));
            every(
                tables.tests.iter().filter(|test| test.group == group).map(|test| this.typed(test)),
            )
        });
        let mut rest = Vec::from_iter(typed?.into_iter().flatten());
        let needs = |test: &Expr| test.outer_columns().iter().map(|column| column.relation).max();
        for id in members {
            let own = Vec::from_iter(rest.extract_if(.., |it| needs(&it.test) <= Some(id)));
            let at = own.first().map_or(head.at, |it| &it.span).clone();
            match self.relation(id).role {
                Role::Root => {
                    self.relations[id.0].conditions.extend(own.into_iter().map(|it| it.test))
                }
                Role::Child => self.link(id, own, &at)?,
                Role::Lookup { .. } => {
                    self.link(id, own, &at)?;
                    self.count_rows(id, head.many, &at)?;
                }
            }
        }
        Some(rest)
    }

    fn group(&mut self, tables: &Tables) -> Option<()> {
        let super::from::Grouping { keys, having, outer } = &tables.grouping;
        if keys.is_empty() {
            return Some(());
        }
        self.written_keys
            .insert(tables.scope, keys.iter().map(|key| key.node.to_string()).collect());
        let keys = every(
            keys.iter().map(|key| self.around(key, |this| this.key_of(&key.node, &key.text))),
        )?;
        self.relations[tables.scope.0].grouping = Some(Grouping { keys, having: Vec::new() });
        let group = self.group_of(tables.scope);
        let tests =
            having.iter().map(|it| (it, group.as_ref())).chain(outer.iter().map(|it| (it, None)));
        let having = every(tests.map(|(test, group)| {
            self.around(test, |this| this.test_of(&test.node, &test.text, group))
        }))?;
        self.relations[tables.scope.0].grouping.as_mut()?.having = having;
        Some(())
    }

    fn limit(&mut self, tables: &Tables) -> Option<()> {
        let Some((count, order, context)) = &tables.limit else { return Some(()) };
        let group = self.group_of(tables.scope);
        let order = self.in_context(context, |this| {
            every(order.iter().map(|it| this.order_of(it, &context.text, group.as_ref())))
        })?;
        let all =
            self.relations.iter().filter(|it| it.scope == tables.scope).flat_map(|relation| {
                let names = relation.table.columns.iter().map(|column| column.name.clone());
                names.map(|column| ColumnRef { relation: relation.id, column })
            });
        let order = self.total(order, tables.scope, all.collect());
        self.relations[tables.scope.0].limit = Some(Limit { count: *count, order });
        Some(())
    }
}
