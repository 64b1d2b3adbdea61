//! The state of the walk over one `source`. A step that returns `None` has reported why, or follows from a reported fault.

use super::expression::{Aggregation, Fact, same_name};
use eventpact_model::database::{Database, Dialect, TableName, View};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Severity, Span};
use eventpact_model::plan::{Relation, RelationId};
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::Contract;
use eventpact_model::syntax::Text;
use sqlparser::ast;
use std::collections::HashMap;
use std::rc::Rc;

/// A finding that is yet to be reported. It may lack its position.
pub type Refusal = Box<Diagnostic>;

pub fn refusal(rule: &'static str, message: impl Into<String>, help: impl Into<String>) -> Refusal {
    Diagnostic::error(rule, message).help(help).into()
}

/// What a source's names refer to.
#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    Tables(&'a Database),
    Streams(&'a Model),
}

/// Of the views, subqueries and parts of JSON in one source, each time that they are used.
const MAX_EXPANSIONS: usize = 10_000;

/// An alias that expressions can use.
#[derive(Clone)]
pub struct Binding {
    pub alias: String,
    /// `None` if its table is unknown: what depends on it then fails in silence. For a view, one of its tables.
    pub relation: Option<RelationId>,
    pub scope: RelationId,
    pub columns: Columns,
    /// The columns of `using`, whose bare names mean an earlier table's.
    pub merged: Vec<String>,
}

#[derive(Clone)]
pub enum Columns {
    Stored,
    /// Inside a view: the names that it knows, each with the present one.
    Renamed(Vec<(String, String)>),
    Inlined(Box<Inlined>),
}

/// A view or a derived table. A column is typed where it is used, so one that is not used can be any SQL.
#[derive(Clone)]
pub struct Inlined {
    pub context: Context,
    pub columns: Rc<[(String, ast::Expr)]>,
    /// It has a row where all of these have.
    pub found_by: Vec<RelationId>,
    pub is_grouped: bool,
}

/// What the names in a piece of SQL refer to.
#[derive(Clone)]
pub struct Context {
    pub text: Rc<Text>,
    pub view: Option<TableName>,
    pub bindings: Vec<Binding>,
}

impl Binding {
    pub fn new(alias: String, relation: Option<RelationId>, scope: RelationId) -> Self {
        Self { alias, relation, scope, columns: Columns::Stored, merged: Vec::new() }
    }

    pub fn has_merged(&self, name: &str) -> bool {
        self.merged.iter().any(|own| same_name(own, name))
    }

    pub fn renumber(&mut self, moved: &impl Fn(RelationId) -> RelationId) {
        self.relation = self.relation.map(moved);
        if let Columns::Inlined(view) = &mut self.columns {
            view.found_by.iter_mut().for_each(|id| *id = moved(*id));
            view.context.bindings.iter_mut().for_each(|binding| binding.renumber(moved));
        }
    }
}

impl Inlined {
    pub fn bound(self, alias: String, scope: RelationId) -> Binding {
        let binding = Binding::new(alias, self.found_by.first().copied(), scope);
        Binding { columns: Columns::Inlined(self.into()), ..binding }
    }
}

pub struct Planner<'a> {
    pub contract: &'a Contract,
    /// An earlier error may have left members out of the contract.
    pub lost_fields: bool,
    pub inputs: Inputs<'a>,
    pub relations: Vec<Relation>,
    /// In a stream source, the contract behind each relation.
    pub streams: Vec<&'a Contract>,
    /// From the outermost scope to the innermost.
    pub bindings: Vec<Binding>,
    /// The aliases of the current scope that are yet to be joined.
    pub upcoming: Vec<String>,
    /// Joins that are optional only because they start from an optional one.
    pub dependent: Vec<RelationId>,
    /// What the conditions around the current value guarantee.
    pub facts: Vec<Fact>,
    /// The names of the fields that lead to the current value.
    pub path: Vec<String>,
    /// During a trial run over an optional record: the optional joins that its required fields need.
    pub trial: Option<Vec<RelationId>>,
    /// The view whose SQL is being read.
    pub view: Option<&'a View>,
    /// In the value of a grouped map: the rows of one entry.
    pub group: Option<Rc<Aggregation>>,
    /// The aliases of tables of which only the first row is taken for each value of these columns.
    pub first_rows: Vec<(String, Vec<String>)>,
    /// By grouped child, its keys as they are written. A key with a subquery would not be equal if it were typed again.
    pub written_keys: HashMap<RelationId, Vec<String>>,
    /// Whether triggers watch the columns.
    pub is_watched: bool,
    expansions: usize,
    pub found: Vec<Diagnostic>,
    /// Something is missing from the plan, whether or not the reason is in `found`.
    pub incomplete: bool,
}

impl<'a> Planner<'a> {
    pub fn new(entry: &'a Entry, inputs: Inputs<'a>) -> Self {
        Self {
            contract: &entry.contract,
            lost_fields: !entry.complete,
            inputs,
            relations: Vec::new(),
            streams: Vec::new(),
            bindings: Vec::new(),
            upcoming: Vec::new(),
            dependent: Vec::new(),
            facts: Vec::new(),
            path: Vec::new(),
            trial: None,
            view: None,
            group: None,
            first_rows: Vec::new(),
            written_keys: HashMap::new(),
            is_watched: false,
            expansions: 0,
            found: Vec::new(),
            incomplete: !entry.complete,
        }
    }

    /// Streams are as strictly typed as PostgreSQL.
    pub fn dialect(&self) -> Dialect {
        match self.inputs {
            Inputs::Tables(database) => database.dialect,
            Inputs::Streams(_) => Dialect::Postgres,
        }
    }

    pub fn relation(&self, id: RelationId) -> &Relation {
        &self.relations[id.0]
    }

    /// The root or child whose rows the current value is about.
    pub fn scope(&self) -> RelationId {
        self.bindings.last().map_or(RelationId::ROOT, |binding| binding.scope)
    }

    pub fn report(&mut self, mut error: Diagnostic) {
        if !self.path.is_empty() {
            error.path.get_or_insert_with(|| self.path.join("."));
        }
        self.found.push(error);
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.report(error);
        None
    }

    /// Runs `step`, and forgets the aliases and facts that it adds.
    pub fn within<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let (bindings, facts) = (self.bindings.len(), self.facts.len());
        let result = step(self);
        self.bindings.truncate(bindings);
        self.facts.truncate(facts);
        result
    }

    /// Runs `step` on SQL that has names of its own.
    pub fn in_context<T>(&mut self, context: &Context, step: impl FnOnce(&mut Self) -> T) -> T {
        let view = match (self.inputs, &context.view) {
            (Inputs::Tables(database), Some(name)) => {
                database.views.iter().find(|it| it.name == *name)
            }
            _ => None,
        };
        let view = std::mem::replace(&mut self.view, view);
        let bindings = std::mem::replace(&mut self.bindings, context.bindings.clone());
        let result = step(self);
        (self.view, self.bindings) = (view, bindings);
        result
    }

    /// Moves the errors from `known` on to the place in the contract that uses a view, since that is what can be changed.
    pub fn blame_use(&mut self, known: usize, at: &Span) {
        let is_elsewhere = |own: &mut Span| own.path() != at.path();
        for error in self.found[known..].iter_mut().filter(|it| it.rule != "unreadable-ddl") {
            if error.severity == Severity::Error
                && let Some(inside) = error.at.take_if(is_elsewhere)
            {
                *error = error.clone().at(at).related(&inside, "in this part of a view");
            }
        }
    }

    /// Views that use each other's columns twice would otherwise take exponential time.
    pub fn expand(&mut self) -> Option<()> {
        self.expansions += 1;
        self.incomplete |= self.expansions >= MAX_EXPANSIONS;
        (self.expansions < MAX_EXPANSIONS).then_some(())
    }

    /// Hands over the findings, and keeps `planned` only if none is an error.
    pub fn finish<T>(self, planned: Option<T>, diagnostics: &mut Diagnostics) -> Option<T> {
        let sound = !self.incomplete && self.found.iter().all(|d| d.severity != Severity::Error);
        diagnostics.extend(self.found);
        if self.expansions >= MAX_EXPANSIONS {
            let message = format!("this source expands to more than {MAX_EXPANSIONS} parts");
            let error = Diagnostic::error("invalid-source", message).help("split the contract");
            diagnostics.push(error.at(self.contract.origin("source")));
        }
        planned.filter(|_| sound)
    }
}

/// Unlike collecting straight into an `Option`, this runs every step, so that each reports its own faults.
pub fn every<T>(steps: impl IntoIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let results: Vec<Option<T>> = steps.into_iter().collect();
    results.into_iter().collect()
}
