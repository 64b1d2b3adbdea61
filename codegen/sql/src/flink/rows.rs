//! A job's joins. A nested source becomes a view with one row for each value of its `match`, which is joined like a
//! lookup.

use super::encoding::{self, avro_count, unscaled};
use super::expression::{Printer, string};
use super::stages::{Named, Stages};
use super::time::count_of;
use super::values::Place;
use crate::joiner::{
    COMPUTE_EARLIER, Job, OTHER_CAPTURE, Refusal, Result, check_links, comparable, identifier,
    refuse,
};
use crate::text::{call, case, clause, concat, infix, list, words};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::{
    Aggregate, ColumnRef, Expr, ExprKind, Order, Relation, RelationId, Role, Value,
};
use eventpact_model::schema::Type;
use std::collections::HashMap;

/// How a relation is read.
#[derive(Default)]
pub struct Input {
    /// What follows `FROM` or `JOIN`.
    pub from: String,
    /// Each column that is read, already typed.
    pub columns: Vec<(ColumnRef, Result)>,
    /// Its message's key, as text.
    pub key: String,
    /// Leaves out messages that hold no state.
    pub filter: Option<String>,
    /// For a fact, the declared type of each of its key's fields. It is joined on that key's text.
    pub key_fields: Vec<(String, Type)>,
}

pub struct Rows<'a> {
    pub job: Job<'a>,
    /// By relation.
    pub inputs: Vec<Input>,
    /// Each follows those that it reads.
    pub views: Vec<String>,
    /// What the job does otherwise than the database might.
    pub remarks: Vec<Refusal>,
}

/// The rows of the root or of a nested source, and what is computed from each.
pub struct Scope {
    id: RelationId,
    pub columns: HashMap<ColumnRef, String>,
    pub stages: Stages,
    /// The key of the row's own message, before the first stage and after it.
    pub row: String,
    pub named_row: Named,
    joins: Vec<String>,
}

impl<'a> Rows<'a> {
    pub fn scope(&self, id: RelationId) -> Result<Scope> {
        let own = self.job.query().relations.iter().filter(|relation| relation.scope == id);
        if own.clone().any(|relation| {
            relation.limit.is_some() || relation.grouping.is_some() || relation.multiplies
        }) {
            return refuse(
                "group rows, keep only the first, or join several of them",
                OTHER_CAPTURE,
            );
        }
        let columns = own.flat_map(|relation| &self.inputs[relation.id.0].columns);
        let columns = columns
            .map(|(column, sql)| Ok((column.clone(), sql.clone()?)))
            .collect::<Result<_>>()?;
        let (mut stages, row) = (Stages::default(), self.inputs[id.0].key.clone());
        let named_row = stages.read("#row", row.clone());
        Ok(Scope { id, columns, stages, row, named_row, joins: Vec::new() })
    }

    /// The scope's rows with all that was computed from them, to follow a `FROM`.
    pub fn finish(&self, scope: &Scope) -> Result {
        let query = self.job.query();
        let conditions = |relation: &Relation| {
            let own = relation.conditions.iter().map(|condition| self.expr(scope, condition, ""));
            own.chain(self.inputs[relation.id.0].filter.clone().map(Ok)).collect::<Result<Vec<_>>>()
        };
        let mut lines = vec![clause("FROM", &self.inputs[scope.id.0].from)];
        for lookup in query.lookups(scope.id) {
            let left = if lookup.role == (Role::Lookup { optional: true }) { "LEFT " } else { "" };
            let on = clause(
                "ON",
                &infix("AND", [self.links(scope, lookup)?, conditions(lookup)?].concat()),
            );
            lines.push(clause(
                &format!("{left}JOIN"),
                &words([&self.inputs[lookup.id.0].from, &on]),
            ));
        }
        lines.extend(scope.joins.iter().cloned());
        lines.push(clause("WHERE", &infix("AND", conditions(&query[scope.id])?)));
        Ok(scope.stages.over(lines.join("\n").trim_end()))
    }

    fn column(scope: &Scope, column: &ColumnRef) -> Result {
        match scope.columns.get(column) {
            Some(sql) => Ok(sql.clone()),
            None => refuse(
                "join a nested source to rows further out",
                "match it to the source just around it",
            ),
        }
    }

    fn links(&self, scope: &Scope, relation: &Relation) -> Result<Vec<String>> {
        check_links(self.job.query(), relation)?;
        let (links, input) = (relation.linked_columns(), &self.inputs[relation.id.0]);
        let equal = |(outer, own): &(ColumnRef, ColumnRef)| {
            Ok(format!("{} = {}", Self::column(scope, outer)?, Self::column(scope, own)?))
        };
        if input.key_fields.is_empty() {
            return links.iter().map(equal).collect();
        }
        let is_key = |name: &String| input.key_fields.iter().any(|(field, _)| field == name);
        let part = |(field, ty): &'_ (String, Type)| match links
            .iter()
            .find(|(_, own)| own.column == *field)
        {
            Some((outer, _)) => Ok((Self::column(scope, outer)?, ty.clone())),
            None => refuse(
                format!("find a fact by a constant `{field}`"),
                "match each of its key's fields to a field",
            ),
        };
        let parts: Vec<_> = input.key_fields.iter().map(part).collect::<Result<_>>()?;
        let key =
            encoding::key_text(&Vec::from_iter(parts.iter().map(|(sql, ty)| (sql.clone(), ty))))?;
        let others = links.iter().filter(|(_, own)| !is_key(&own.column)).map(equal);
        [Ok(format!("{key} = {}", input.key))].into_iter().chain(others).collect()
    }

    /// Groups a nested source by its `match`, and joins that to `outer`. Returns SQL for each of the results.
    fn group(
        &mut self,
        outer: &mut Scope,
        mut inner: Scope,
        results: Vec<String>,
        path: &str,
    ) -> Result<Vec<String>> {
        let relation = &self.job.query()[inner.id];
        check_links(self.job.query(), relation)?;
        let view = identifier(&format!(
            "{} {}",
            path.rsplit('.').next().unwrap_or(path),
            self.views.len() + 1
        ));
        let (mut keys, mut on) = (Vec::new(), Vec::new());
        for (parent, own) in relation.linked_columns() {
            let key = inner.stages.read("#match", Self::column(&inner, &own)?);
            on.push(format!("{view}.{key} = {}", Self::column(outer, &parent)?));
            keys.push(key.to_string());
        }
        let names = (1..=results.len()).map(|number| format!("result_{number}"));
        let columns =
            results.iter().zip(names.clone()).map(|(sql, name)| format!("{sql} AS {name}"));
        let select = clause("SELECT", &list(keys.iter().cloned().chain(columns)));
        let from = self.finish(&inner)?;
        self.views.push(format!(
            "CREATE TEMPORARY VIEW {view} AS\n{select}\nFROM {from}\nGROUP BY {}",
            list(&keys)
        ));
        outer.joins.push(format!("LEFT JOIN {view} ON {}", infix("AND", on)));
        Ok(names.map(|name| format!("{view}.{name}")).collect())
    }

    pub fn aggregate(
        &mut self,
        outer: &mut Scope,
        rows: RelationId,
        value: &Expr,
        path: &str,
    ) -> Result {
        let (mut inner, mut pending, mut found, mut calls) =
            (self.scope(rows)?, vec![value], Vec::new(), Vec::new());
        let inexact = || {
            refuse(
                "aggregate floats or decimals of any size exactly",
                "cast the column to `decimal(p, s)`",
            )
        };
        while let Some(expr) = pending.pop() {
            let ExprKind::Aggregate { function, argument, distinct } = &expr.kind else {
                pending.extend(expr.operands());
                continue;
            };
            if matches!(function, Aggregate::Average | Aggregate::All | Aggregate::Any) {
                return refuse(
                    format!("compute `{function}` as the database does"),
                    "use `count` and `sum`",
                );
            }
            let mut operand = "*".into();
            if let Some(argument) = argument {
                comparable(&[argument], matches!(function, Aggregate::Min | Aggregate::Max))?;
                let is_column = matches!(argument.kind, ExprKind::Column(_));
                let sql = match (function, &argument.ty, self.expr(&inner, argument, path)?) {
                    (Aggregate::Sum, ColumnType::Integer { .. }, sql) => {
                        format!("CAST({sql} AS DECIMAL(38, 0))")
                    }
                    // Taking a float out of a sum again leaves an error behind.
                    (Aggregate::Sum, ColumnType::Float32 | ColumnType::Float64, _) => {
                        return inexact();
                    }
                    (_, ColumnType::Decimal(None), _) if is_column => return inexact(),
                    (.., sql) => sql,
                };
                operand = inner.stages.read(path, sql).to_string();
            }
            calls.push(call(
                &function.to_string().to_uppercase(),
                [words([if *distinct { "DISTINCT" } else { "" }, &operand])],
            ));
            found.push((expr, *function));
        }
        let results = self.group(outer, inner, calls, path)?;
        let printer =
            Printer { columns: &outer.columns, aggregates: &[], stop: self.stop(outer, path) };
        let results =
            found.into_iter().zip(results).map(|((expr, function), sql)| match function {
                Aggregate::Count => (expr, format!("COALESCE({sql}, 0)")),
                Aggregate::Sum => (expr, printer.integer(&sql, &expr.ty)),
                _ => (expr, sql),
            });
        let aggregates: Vec<_> = results.collect();
        Printer { aggregates: &aggregates, ..printer }.expr(value)
    }

    /// Flink ignores an order inside `ARRAY_AGG`, and sorts only scalars. So each element is sorted behind a text that
    /// sorts as it should, between two characters that neither format's text has, and that text is then removed.
    pub fn collection(
        &mut self,
        outer: &mut Scope,
        ty: &'a Type,
        value: &Value,
        place: &Place<'a>,
    ) -> Result {
        let (path, element_place) =
            (&place.path, Place { order: place.order.inside(), guard: None, ..place.clone() });
        let (mut inner, ranks, element, brackets) = match value {
            Value::List { rows, order, element } => {
                let mut inner = self.scope(*rows)?;
                let ranks: Vec<_> = order
                    .iter()
                    .map(|order| self.rank(&inner, order, path))
                    .collect::<Result<_>>()?;
                let element = self.value(&mut inner, ty, element, &element_place)?;
                (inner, ranks, element, ["'['", "']'"])
            }
            Value::Map { rows, key, value } => {
                let mut inner = self.scope(*rows)?;
                let key = self.expr(&inner, key, path)?;
                let named = inner.stages.read(&format!("{path} key"), key.clone());
                let name = match self.is_avro() {
                    true => encoding::avro(&mut inner.stages, &named, &Type::String)?,
                    false => encoding::json(&named.to_string(), &Type::String)? + " || ':'",
                };
                let entry = concat([name, self.value(&mut inner, ty, value, &element_place)?]);
                (inner, vec![format!("HEX({key})")], entry, ["'{'", "'}'"])
            }
            _ => return refuse("write this collection", COMPUTE_EARLIER),
        };
        let rank = inner
            .stages
            .read("#rank", call("CONCAT", ranks.iter().map(String::as_str).chain(["''"])));
        let missing = self
            .late_stop(&inner, path)
            .because("an element has a null where a value is required", "STRING");
        let item = concat([
            "CHR(2)".into(),
            rank.to_string(),
            "CHR(1)".into(),
            case("", &[(format!("{element} IS NULL"), missing)], &element),
        ]);
        let results =
            self.group(outer, inner, vec!["COUNT(*)".into(), call("ARRAY_AGG", [item])], path)?;

        let separator = if self.is_avro() { "''" } else { "','" };
        let joined = format!(
            r"REGEXP_REPLACE(ARRAY_JOIN(ARRAY_SORT({}), {separator}), '\x02[^\x01]*\x01', '')",
            results[1]
        );
        let items = outer.stages.read(path, format!("COALESCE({joined}, '')"));
        let mut count = format!("COALESCE({}, 0)", results[0]);
        if let Some(limit) = place.field.max_items {
            let stop = self.stop(outer, path).because("it breaks `max_items`", "BIGINT");
            count = case("", &[(format!("{count} > {limit}"), stop)], &count);
        }
        let count = outer.stages.read(&format!("{path} count"), count);
        let (empty, full) = match self.is_avro() {
            true => (
                "'00'".into(),
                concat([avro_count(&mut outer.stages, &count), items.to_string(), "'00'".into()]),
            ),
            false => (concat(brackets), concat([brackets[0], &items.to_string(), brackets[1]])),
        };
        Ok(case("", &[(format!("{count} = 0"), empty)], &full))
    }

    /// Hexadecimal digits that sort as the value does.
    fn rank(
        &mut self,
        scope: &Scope,
        Order { by, descending, nulls_first }: &Order,
        path: &str,
    ) -> Result {
        use ColumnType::*;
        let value = self.expr(scope, by, path)?;
        let number = |sql: String| {
            format!("CAST(CAST({sql} >= 0 AS INT) AS STRING) || LPAD(HEX({sql}), 16, '0')")
        };
        let rank = match &by.ty {
            Integer { .. } => number(value),
            Bool => number(format!("CAST({value} AS BIGINT)")),
            Decimal(Some((precision, scale))) => number(unscaled(
                &format!("CAST({value} AS DECIMAL({precision}, {scale}))"),
                *precision,
            )?),
            Date => number(count_of(&value, &Type::Date)),
            Time { .. } | Timestamp { .. } => number(count_of(&value, &Type::Timestamp)),
            Enum { labels, .. } => {
                let arms: Vec<_> = labels
                    .iter()
                    .enumerate()
                    .map(|(index, label)| (string(label), format!("'{index:08X}'")))
                    .collect();
                case(&value, &arms, "")
            }
            Uuid | Text { .. } => {
                comparable(&[by], false)?;
                self.remarks.extend((by.ty != Uuid).then(|| Refusal {
                    field: Some(path.into()),
                    what: "sort text by the database's collation, and sorts it by its UTF-8 bytes".into(),
                    way_out: "the two agree under the C collation; otherwise order by a number, or accept this order",
                }));
                format!("HEX({value}) || '!'")
            }
            _ => {
                return refuse(
                    "sort a list by a value of this type",
                    "order by an integer, a decimal, a time or text",
                );
            }
        };
        let rank = if *descending {
            format!("TRANSLATE({rank}, '!0123456789ABCDEF', 'GFEDCBA9876543210')")
        } else {
            rank
        };
        Ok(format!("COALESCE('1' || {rank}, '{}')", if *nulls_first { 0 } else { 2 }))
    }
}
