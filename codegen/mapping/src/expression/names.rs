//! Resolves a name to a column among the aliases in scope. An ambiguous name is an error.

use super::{Typer, convert, parse, refused};
use crate::planner::{Binding, Columns, Context, Inlined, Inputs, Planner, Refusal, refusal};
use crate::source::field_at;
use eventpact_model::database::{ColumnType, Dialect, Formula};
use eventpact_model::diagnostic::{Diagnostic, nearest, quoted};
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, Function, RelationId};
use eventpact_model::syntax::Text;
use sqlparser::ast::{self, Ident};
use std::rc::Rc;

pub fn same_name(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// What a name stands for.
enum Target {
    Column(Expr),
    /// A view, and the place of its column.
    Shown(Box<Inlined>, usize),
}

/// `None` is a failure that follows from one already reported.
type Found = Result<Target, Option<Refusal>>;

impl Planner<'_> {
    /// A column by its stored name, with what is known of it here.
    pub fn column(&self, column: ColumnRef) -> Option<Expr> {
        let (ty, nullable) = match self.streams.get(column.relation.0) {
            Some(contract) => {
                field_at(contract, &column.column).map(|field| (field.sql, field.nullable))?
            }
            None => {
                let stored = self.relation(column.relation).table.column(&column.column, true)?;
                (stored.ty.clone(), stored.nullable)
            }
        };
        let nullable = (nullable || !self.is_present(column.relation)) && !self.is_known(&column);
        Some(Expr { kind: ExprKind::Column(column), ty, nullable })
    }

    fn written_column(&self, relation: RelationId, name: &str, quoted: bool) -> Option<Expr> {
        let stored = self.relation(relation).table.column(name, quoted);
        self.column(ColumnRef {
            relation,
            column: stored.map_or(name, |stored| &stored.name).into(),
        })
    }

    /// Those that a bare name or a `*` can mean.
    pub fn names_in(&self, binding: &Binding) -> Vec<String> {
        match &binding.columns {
            Columns::Stored => {
                let columns =
                    binding.relation.iter().flat_map(|id| &self.relation(*id).table.columns);
                columns.map(|column| column.name.clone()).collect()
            }
            Columns::Renamed(names) => names.iter().map(|(then, _)| then.clone()).collect(),
            Columns::Inlined(view) => view.columns.iter().map(|(name, _)| name.clone()).collect(),
        }
    }

    fn target(&self, binding: &Binding, name: &str, quoted: bool) -> Option<Target> {
        let place = || {
            let names = self.names_in(binding);
            names
                .iter()
                .position(|own| own == name)
                .or(names.iter().position(|own| same_name(own, name)))
        };
        match &binding.columns {
            Columns::Stored => {
                self.written_column(binding.relation?, name, quoted).map(|it| self.stored(it))
            }
            Columns::Renamed(names) => {
                let column = names[place()?].1.clone();
                self.column(ColumnRef { relation: binding.relation?, column })
                    .map(|it| self.stored(it))
            }
            Columns::Inlined(view) => Some(Target::Shown(view.clone(), place()?)),
        }
    }

    /// No trigger sees a virtual column change, so it is read as a view of its own table.
    fn stored(&self, column: Expr) -> Target {
        let inlined = || {
            let ExprKind::Column(own) = &column.kind else { return None };
            let relation = self.relation(own.relation);
            let stored = relation.table.column(&own.column, true).filter(|_| self.is_watched)?;
            let Formula { sql, renames } = stored.formula.as_ref()?;
            let value = format!("cast(({}\n) as {})", sql.text(), stored.declared);
            let text = Rc::new(Text { value, span: sql.clone() });
            let node = parse::expression(&text, Dialect::Postgres).ok()?;
            let kept = relation.table.columns.iter().filter(|it| it.formula.is_none());
            let names = kept
                .map(|it| (it.name.clone(), it.name.clone()))
                .filter(|(name, _)| renames.iter().all(|(_, now)| now != name));
            let columns = Columns::Renamed(renames.iter().cloned().chain(names).collect());
            let own = Binding {
                columns,
                ..Binding::new(relation.table.name.clone(), Some(relation.id), relation.scope)
            };
            let context = Context { text, view: None, bindings: vec![own] };
            let columns = [(stored.name.clone(), node)].into();
            Some(Inlined { context, columns, found_by: vec![relation.id], is_grouped: false })
        };
        match inlined() {
            Some(view) => Target::Shown(view.into(), 0),
            None => Target::Column(column),
        }
    }

    fn read(&mut self, target: Target, depth: usize) -> Option<Expr> {
        let (view, place) = match target {
            Target::Column(column) => return Some(column),
            Target::Shown(view, place) => (view, place),
        };
        self.expand()?;
        let scope = view.found_by.first().map(|id| self.relation(*id).scope);
        let group = scope.filter(|_| view.is_grouped).and_then(|scope| self.group_of(scope));
        let value = self.in_context(&view.context, |this| {
            Typer { depth, aggregation: group.as_ref(), ..this.typer(&view.context.text) }
                .expr(&view.columns[place].1)
        })?;
        // Where an optional join does not find the view's row, even a constant is null.
        let way = |column: &ColumnRef| {
            std::iter::successors(Some(column.relation), |id| self.relation(*id).parent)
        };
        let implied = Vec::from_iter(value.needed_columns().into_iter().flat_map(way));
        let open =
            view.found_by.iter().filter(|id| !self.is_present(**id) && !implied.contains(id));
        let guards = open.map(|id| {
            let column = self.relation(*id).links.first()?.column.clone();
            self.column(ColumnRef { relation: *id, column })
        });
        let Some(guards) = guards.collect::<Option<Vec<_>>>() else {
            let help = "join the tables themselves, each with its own `match`";
            let error = refused::unsupported("a condition on this optional view", help);
            return self.fail(error.at(&view.context.text.span));
        };
        if guards.is_empty() || value.kind == ExprKind::Null {
            return Some(value);
        }
        let ty = value.ty.clone();
        Some(Expr::strict(ExprKind::Call(Function::IfFound, [vec![value], guards].concat()), ty))
    }

    /// That of the current scope's own table or view.
    pub fn own_binding(&self) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.scope == self.scope())
    }

    /// The column of that name there, if it has one. The inner `None` is a reported fault in a view.
    pub fn same_named(&mut self, name: &str) -> Option<Option<Expr>> {
        let target = self.target(self.own_binding()?, name, false)?;
        Some(self.read(target, 0))
    }

    /// Says what became of the column, unless DDL that was not understood may have added it.
    pub fn missing_column(
        &self,
        error: Diagnostic,
        relation: RelationId,
        name: &str,
    ) -> Option<Refusal> {
        let table = &self.relation(relation).table;
        match self.inputs {
            Inputs::Tables(database) if database.unsupported_on(table).next().is_some() => None,
            Inputs::Tables(database) => {
                Some(database.explain_missing_column(error, table, name).into())
            }
            Inputs::Streams(_) => {
                Some(error.suggest(name, table.columns.iter().map(|c| &c.name)).into())
            }
        }
    }

    /// "table `item` has no column `name`"
    pub fn lacks_column(&self, relation: RelationId, name: &str) -> String {
        let table = self.relation(relation).table.id();
        match self.inputs {
            Inputs::Tables(_) => format!("table `{table}` has no column `{name}`"),
            Inputs::Streams(_) => format!("contract `{table}` has no field `{name}`"),
        }
    }

    fn unknown_column(&self, relation: RelationId, name: &str) -> Option<Refusal> {
        let error = Diagnostic::error("unknown-column", self.lacks_column(relation, name));
        self.missing_column(error, relation, name)
    }

    /// `None` if the binding is no view, or DDL that was not understood may have added the column.
    pub fn unknown_in_view(
        &self,
        binding: &Binding,
        rule: &'static str,
        name: &str,
    ) -> Option<Refusal> {
        let Columns::Inlined(_) = binding.columns else { return None };
        let message = format!("the view `{}` has no column `{name}`", binding.alias);
        Some(Diagnostic::error(rule, message).suggest(name, self.names_in(binding)).into())
    }

    fn unknown_in(&self, binding: &Binding, name: &str) -> Option<Refusal> {
        self.unknown_in_view(binding, "unknown-column", name)
            .or_else(|| self.unknown_column(binding.relation?, name))
    }

    /// A subquery's alias hides one around it.
    fn binding(&self, alias: &Ident) -> Option<&Binding> {
        self.bindings.iter().rfind(|binding| same_name(&binding.alias, &alias.value))
    }

    fn resolve(&self, names: &[Ident]) -> Found {
        let streams = matches!(self.inputs, Inputs::Streams(_));
        let path =
            |names: &[Ident]| names.iter().map(|name| &*name.value).collect::<Vec<_>>().join(".");
        let (binding, rest) = match names {
            [name] => return self.unqualified(name),
            [alias, rest @ ..] if rest.len() == 1 || streams => match self.binding(alias) {
                Some(binding) => (binding, rest),
                None => {
                    let nested = self.written_column(self.scope(), &path(names), false);
                    let nested = nested.filter(|_| streams).map(Target::Column);
                    return nested.ok_or_else(|| Some(self.unknown_alias(&alias.value)));
                }
            },
            [schema, alias, name] => {
                let in_schema = |binding: &&Binding| {
                    let own =
                        binding.relation.and_then(|id| self.relation(id).table.schema.as_ref());
                    let is_view = matches!(binding.columns, Columns::Inlined(_));
                    is_view || own.is_none_or(|own| same_name(own, &schema.value))
                };
                let unknown = || self.unknown_alias(&path(&names[..2]));
                (
                    self.binding(alias).filter(in_schema).ok_or_else(unknown)?,
                    std::slice::from_ref(name),
                )
            }
            _ => {
                return Err(Some(
                    self.unknown_alias(&path(&names[..names.len().saturating_sub(1)])),
                ));
            }
        };
        self.target(binding, &path(rest), rest[0].quote_style.is_some())
            .ok_or_else(|| self.unknown_in(binding, &path(rest)))
    }

    fn unknown_alias(&self, alias: &str) -> Refusal {
        let error = Diagnostic::error("unknown-alias", format!("`{alias}` is not in scope here"));
        let aliases: Vec<&str> = self.bindings.iter().map(|binding| &*binding.alias).collect();
        let renamed = self.bindings.iter().find(|binding| {
            binding.relation.is_some_and(|id| same_name(&self.relation(id).table.name, alias))
        });
        let is_table =
            matches!(self.inputs, Inputs::Tables(db) if db.table(None, alias, false).is_some());
        if self.upcoming.iter().any(|later| same_name(later, alias)) {
            error.note(format!("`{alias}` is joined later")).help(
                "a `match` can name only its own table and earlier ones: put the joins in that order, \
                 and start a nested source from the table that refers to its parent",
            )
        } else if let Some(binding) = renamed {
            error.help(format!("here that table is called `{}`", binding.alias))
        } else if is_table {
            error.help(format!("add `{alias}` under `join`; now in scope: {}", quoted(aliases)))
        } else {
            error.suggest(alias, aliases)
        }
        .into()
    }

    /// As in SQL, the innermost scope that has the name wins.
    fn unqualified(&self, name: &Ident) -> Found {
        let is_quoted = name.quote_style.is_some();
        let name = &name.value;
        for scope in self.bindings.chunk_by(|a, b| a.scope == b.scope).rev() {
            let named = scope.iter().filter(|binding| !binding.has_merged(name));
            let mut found = Vec::from_iter(
                named.filter_map(|it| Some((it, self.target(it, name, is_quoted)?))),
            );
            if found.len() > 1 {
                let choice = found.iter().map(|(binding, _)| format!("{}.{name}", binding.alias));
                let help = format!("write one of {}", quoted(choice));
                let message = format!("several tables here have a column `{name}`");
                return Err(Some(refusal("ambiguous-column", message, help)));
            }
            // A migration must not hand the name to another table unnoticed.
            let stored = scope.iter().filter(|binding| matches!(binding.columns, Columns::Stored));
            let former = stored.filter_map(|binding| binding.relation).find(|id| {
                let table = &self.relation(*id).table;
                table.column(name, is_quoted).is_none()
                    && table.former_columns.iter().any(|former| same_name(&former.name, name))
            });
            match (former, found.pop()) {
                (Some(id), Some((other, _))) => {
                    let note = format!("if you mean `{}.{name}`, write that", other.alias);
                    return Err(self.unknown_column(id, name).map(|error| error.note(note).into()));
                }
                (Some(id), None) => return Err(self.unknown_column(id, name)),
                (None, Some((_, target))) => return Ok(target),
                (None, None) if scope.iter().any(|it| it.relation.is_none()) => return Err(None),
                (None, None) => {}
            }
        }
        let resembles = |binding: &&Binding| {
            let names = self.names_in(binding);
            nearest(name, &Vec::from_iter(names.iter().map(String::as_str))).is_some()
        };
        let likely = self.own_binding().into_iter().chain(&self.bindings).find(resembles);
        Err(refused::nondeterministic(name)
            .filter(|_| !is_quoted)
            .or_else(|| self.unknown_in(likely.or(self.own_binding())?, name)))
    }

    /// A column of PostgreSQL's intervals, as the type that arithmetic takes.
    fn computable(&self, value: Expr) -> Expr {
        let ExprKind::Column(own) = &value.kind else { return value };
        let stored = self.relation(own.relation).table.column(&own.column, true);
        let is_interval =
            stored.is_some_and(|it| it.declared.split('(').next() == Some("interval"));
        match value.ty {
            ColumnType::Other if is_interval && self.dialect() == Dialect::Postgres => {
                convert(value, &ColumnType::Interval)
            }
            _ => value,
        }
    }
}

impl Typer<'_, '_> {
    pub fn name(&mut self, names: &[Ident], node: &ast::Expr) -> Option<Expr> {
        let target = match self.planner.resolve(names) {
            Ok(target) => target,
            Err(error) => {
                let (mut error, at) = (error?, parse::span(self.text, node));
                if let ("unknown-column", [Ident { value: text, quote_style, .. }]) =
                    (error.rule, names)
                {
                    if *quote_style == Some('"') {
                        error.notes.push(format!(
                            "double quotes mark a column name: for text, write `'{text}'`"
                        ));
                    } else if self.text.span.text() == format!("'{text}'") {
                        error.notes.push(format!(
                            "YAML removes the outer quotes: for text, write `\"'{text}'\"`"
                        ));
                    }
                }
                return self.planner.fail(error.at(&at));
            }
        };
        let known = self.planner.found.len();
        let value = self.planner.read(target, self.depth);
        if value.is_none() {
            self.planner.blame_use(known, &parse::span(self.text, node));
        }
        self.outside_aggregates(self.planner.computable(value?), node)
    }
}
