//! Proves from keys and equalities that a join finds at most one row. What it cannot prove counts as many rows.

use crate::planner::Planner;
use eventpact_model::database::ColumnType::Timestamp;
use eventpact_model::database::Table;
use eventpact_model::diagnostic::quoted;
use eventpact_model::plan::types::is_one_to_one;
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, Function, Operator, RelationId};

/// The first unique key whose columns are all required, and `among` those wanted.
pub fn required_key(table: &Table, among: impl Fn(&String) -> bool) -> Option<&Vec<String>> {
    let is_required = |name: &String| table.column(name, true).is_some_and(|it| !it.nullable);
    unique_keys(table).find(|key| key.iter().all(|it| among(it) && is_required(it)))
}

/// The column that `value` is, under conversions that keep different values apart.
pub fn column_of(value: &Expr) -> Option<&ColumnRef> {
    match &value.kind {
        ExprKind::Column(column) => Some(column),
        ExprKind::Cast(inner) if is_one_to_one(&inner.ty, &value.ty) => column_of(inner),
        ExprKind::Cast(inner) => match (&inner.ty, &value.ty) {
            (Timestamp { precision: from, .. }, Timestamp { precision, .. })
                if from <= precision =>
            {
                column_of(inner)
            }
            _ => None,
        },
        // In another zone an hour can repeat.
        ExprKind::AtTimeZone(inner, zone) if zone == "UTC" => column_of(inner),
        ExprKind::Call(Function::Encode, arguments) if arguments[1].literal() == Some("hex") => {
            column_of(&arguments[0]).filter(|_| matches!(arguments[0].kind, ExprKind::Column(_)))
        }
        _ => None,
    }
}

pub fn unique_keys(table: &Table) -> impl Iterator<Item = &Vec<String>> {
    [&table.primary_key].into_iter().chain(&table.unique_keys).filter(|key| !key.is_empty())
}

/// For messages: `` `id` or (`a`, `b`) ``.
pub fn keys(table: &Table) -> Option<String> {
    let listed = |key: &Vec<String>| match key.len() {
        1 => quoted(key),
        _ => format!("({})", quoted(key)),
    };
    unique_keys(table).map(listed).reduce(|a, b| format!("{a} or {b}"))
}

/// Each column that a true `test` fixes, with the columns that must be fixed first.
fn fixed_by(test: &Expr) -> Vec<(ColumnRef, Vec<ColumnRef>)> {
    let fixes = |value: &Expr, other: &Expr| {
        Some((column_of(value)?.clone(), other.outer_columns().into_iter().cloned().collect()))
    };
    match &test.kind {
        ExprKind::Binary(a, Operator::Equal, b) => {
            fixes(a, b).into_iter().chain(fixes(b, a)).collect()
        }
        ExprKind::In(value, list) if list.len() == 1 => {
            fixes(value, &list[0]).into_iter().collect()
        }
        ExprKind::Column(flag) => vec![(flag.clone(), Vec::new())],
        ExprKind::Not(inner) if matches!(inner.kind, ExprKind::Column(_)) => fixed_by(inner),
        _ => Vec::new(),
    }
}

impl Planner<'_> {
    /// Whether a child and its joins have at most one row, given `fixed` and the rows around them.
    pub fn has_one_row(&self, child: RelationId, fixed: Vec<ColumnRef>) -> bool {
        if let Some(grouping) = &self.relation(child).grouping {
            let fixed = Vec::from_iter(fixed.into_iter().filter_map(|it| self.column(it)));
            return grouping
                .keys
                .iter()
                .all(|key| self.follows_from(key, &Vec::from_iter(&fixed), child));
        }
        self.identifies(child, fixed)
            && !self.relations.iter().any(|it| it.scope == child && it.multiplies)
    }

    /// Whether the rows of a child that agree in all `keys` agree in `value` too.
    pub fn follows_from(&self, value: &Expr, keys: &[&Expr], child: RelationId) -> bool {
        // A unique column may hold many nulls.
        let is_set = |it: &&ColumnRef| {
            self.relation(it.relation).table.column(&it.column, true).is_some_and(|it| !it.nullable)
        };
        let fixed = keys.iter().filter_map(|key| column_of(key)).filter(is_set).cloned();
        let (single, fixed) = self.settled(child, fixed.collect());
        let is_shared = |column: &ColumnRef| {
            self.relation(column.relation).scope != child
                || single.contains(&column.relation)
                || fixed.contains(column)
                || keys.iter().any(|key| column_of(key) == Some(column))
        };
        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            match &part.kind {
                _ if keys.iter().any(|key| key.kind == part.kind) => {}
                _ if part.outer_columns().into_iter().all(is_shared) => {}
                ExprKind::Column(_) | ExprKind::Subquery(_) => return false,
                _ => pending.extend(part.operands()),
            }
        }
        true
    }

    /// Whether `target` has at most one row, given `fixed` and one row of each relation before it.
    pub fn identifies(&self, target: RelationId, fixed: Vec<ColumnRef>) -> bool {
        self.settled(target, fixed).0.contains(&target)
    }

    /// Given the same, the relations from `target` on that have at most one row, and the columns that have one value.
    fn settled(
        &self,
        target: RelationId,
        mut fixed: Vec<ColumnRef>,
    ) -> (Vec<RelationId>, Vec<ColumnRef>) {
        let scope = self.relation(target).scope;
        let open: Vec<_> = self.relations[target.0..].iter().filter(|r| r.scope == scope).collect();
        let mut rules = Vec::new();
        for relation in &open {
            let mut own: Vec<_> = relation.conditions.iter().flat_map(fixed_by).collect();
            for (parent, column) in relation.linked_columns() {
                own.extend([(column.clone(), vec![parent.clone()]), (parent, vec![column])]);
            }
            // A left join that finds nothing says nothing of the tables before it.
            own.retain(|(column, _)| {
                column.relation == relation.id || self.is_present(relation.id)
            });
            rules.extend(own);
        }
        let mut single: Vec<RelationId> = Vec::new();
        loop {
            let is_fixed = |column: &ColumnRef| {
                column.relation < target
                    || single.contains(&column.relation)
                    || fixed.contains(column)
            };
            let is_single = |table: &Table, relation: RelationId| {
                let firsts =
                    self.first_rows.iter().filter(|it| it.0 == self.relation(relation).alias);
                unique_keys(table).chain(firsts.map(|it| &it.1)).any(|key| {
                    key.iter()
                        .all(|column| is_fixed(&ColumnRef { relation, column: column.clone() }))
                })
            };
            let row = open.iter().find(|r| !single.contains(&r.id) && is_single(&r.table, r.id));
            let rule = rules
                .iter()
                .find(|(column, first)| !is_fixed(column) && first.iter().all(is_fixed));
            match (row, rule) {
                (Some(row), _) => single.push(row.id),
                (None, Some((column, _))) => fixed.push(column.clone()),
                (None, None) => return (single, fixed),
            }
        }
    }
}
