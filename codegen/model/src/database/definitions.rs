//! The views and functions that the DDL leaves.

use super::{ColumnType, Database, TableName, name_parts, same_letters};
use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct View {
    pub name: TableName,
    /// From `SELECT` on.
    pub query: Span,
    /// Names for its first columns, which replace those of the query.
    pub columns: Vec<String>,
    /// Its columns' later renames, in order.
    pub renames: Vec<(String, String)>,
    pub inputs: Vec<ViewInput>,
    /// Why its query does not give its rows. Completes "it ...".
    pub obstacle: Option<&'static str>,
}

/// What a name in a view's query meant when the view was made. A view follows later renames.
#[derive(Clone, Debug)]
pub struct ViewInput {
    pub written: TableName,
    pub now: TableName,
    /// A table's columns, by their names then and now.
    pub columns: Option<Vec<(String, String)>>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: TableName,
    pub parameters: Vec<ColumnType>,
    /// How many of them have no default.
    pub required: usize,
    /// `None` unless it takes plain arguments and returns one value.
    pub result: Option<ColumnType>,
    pub is_immutable: bool,
    /// Its definition after its name. Empty if the DDL does not have it.
    pub code: String,
    pub origin: Span,
}

impl Database {
    /// By a name as a contract spells it. A table of that name comes first.
    pub fn view(&self, text: &str) -> Option<&View> {
        let parts = name_parts(text);
        let ((name, is_quoted), before) = parts.split_last()?;
        let schema = before.last().map(|(schema, _)| schema.as_str());
        if self.table(schema, name, *is_quoted).is_some() {
            return None;
        }
        let is_in = |view: &View, schema| {
            view.name.schema.as_deref().is_none_or(|own| same_letters(own, schema))
        };
        let mut named = Vec::from_iter(self.views.iter().filter(|view| {
            same_letters(&view.name.name, name) && schema.is_none_or(|it| is_in(view, it))
        }));
        if named.len() > 1 {
            named.retain(|view| view.name.name == *name && is_in(view, schema.unwrap_or("public")));
        }
        named.pop().filter(|_| named.is_empty())
    }
}
