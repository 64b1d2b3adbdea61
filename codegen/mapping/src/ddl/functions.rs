//! Keeps the signatures of PostgreSQL's functions, and which extensions there are, since a mapping may call them.

use super::Replay;
use super::catalog::{Field, Type};
use super::finish::column;
use super::read::cursor::{Cursor, Outcome};
use super::read::split::Splitter;
use super::read::{tokens, types};
use eventpact_model::database::history::mentions;
use eventpact_model::database::{ColumnType, Database, Dialect, Function, TableName};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Span};
use eventpact_model::format::digest;
use eventpact_model::syntax::Text;

/// Starts the code of a declared function that procedural code defines.
pub const UNSEEN: &str = "procedural";

pub struct Definition {
    name: TableName,
    parameters: Vec<Type>,
    required: usize,
    result: Option<Type>,
    is_immutable: bool,
    code: String,
    origin: Span,
    /// How many of [`Replay::procedural`] ran before it.
    procedural_before: usize,
}

/// Reads `name(type, ...) returns type`. It is taken to be immutable.
pub fn signature(text: &str, origin: Span) -> Option<Function> {
    let (dialect, mut replay) = (Dialect::Postgres, Replay::new(Dialect::Postgres));
    let statement = Splitter::new(text, 0..text.len(), dialect).next()?;
    let tokens = tokens::tokenize(text, &statement, dialect);
    replay.create_function(Cursor { tokens: &tokens, dialect }).ok()?;
    let function = replay.finished_functions().pop()?;
    Some(Function { is_immutable: true, code: String::new(), origin, ..function })
}

/// Adds the functions of `database.functions`. One that the DDL has too is left as the DDL defines it.
pub fn declare(database: &mut Database, signatures: &[Text], diagnostics: &mut Diagnostics) {
    for text in signatures {
        let Some(mut function) =
            signature(text, text.span.clone()).filter(|it| it.result.is_some())
        else {
            let message = format!("`{}` is not the signature of a plain function", text.value);
            let help = "write it as `slug(text) returns text`, and in quotes if it has a comma";
            diagnostics.push(Diagnostic::error("invalid-value", message).at(&text.span).help(help));
            continue;
        };
        // Procedural code may make or replace it, and all that is known of that code is when it changes.
        let code = database.procedural.iter().map(|it| &*it.code);
        let code = String::from_iter(
            code.filter(|code| mentions(code, "function") && mentions(code, &function.name.name)),
        );
        function.code = if code.is_empty() { code } else { format!("{UNSEEN} {}", digest(&code)) };
        let is_it =
            |own: &Function| own.name == function.name && own.parameters == function.parameters;
        if !database.functions.iter().any(is_it) {
            database.functions.push(function);
        }
    }
}

impl Replay {
    fn read_type(&self, mut cursor: Cursor) -> Option<Type> {
        let written = types::read(&mut cursor).ok().filter(|_| cursor.is_empty())?;
        Some(self.catalog.resolve(written, None))
    }

    /// The types of those that take arguments, how many have no default, and whether all are plain.
    fn parameters(&self, list: Cursor) -> (Vec<Type>, usize, bool) {
        let (mut all, mut required, mut is_plain) = (Vec::new(), 0, true);
        for mut item in list.items() {
            let mode = item.eat_any("INOUT|IN|OUT|VARIADIC");
            let mut declared = item.until("DEFAULT|=");
            let unnamed = self.read_type(declared);
            declared.skip();
            let ty = unnamed.or_else(|| self.read_type(declared));
            // A mapping's JSON is passed as `jsonb`, which does not become `json` by itself.
            is_plain &= matches!(mode, None | Some("IN"))
                && ty.as_ref().is_some_and(|ty| ty.written.spelling != "json");
            all.extend(ty.filter(|_| mode != Some("OUT")));
            required = if item.is_empty() { all.len() } else { required };
        }
        (all, required, is_plain)
    }

    /// The places of the functions that a statement names, with or without their parameters.
    fn functions_named(&self, cursor: &mut Cursor) -> Outcome<Vec<usize>> {
        let name = cursor.qualified()?;
        let parameters = cursor.sees("(").then(|| cursor.group()).transpose()?;
        let parameters = parameters.map(|list| self.parameters(list).0);
        let scope = self.catalog.scope(&name);
        let is_it = |own: &Definition| {
            own.name.name == name.name
                && scope.contains(&own.name.schema.as_deref())
                && parameters.as_ref().is_none_or(|given| same_types(given, &own.parameters))
        };
        Ok((0..self.functions.len()).filter(|at| is_it(&self.functions[*at])).collect())
    }

    pub(super) fn create_function(&mut self, mut cursor: Cursor) -> Outcome {
        let name = self.catalog.qualify(cursor.qualified()?);
        let code = code(cursor);
        let (parameters, required, is_plain) = self.parameters(cursor.group()?);
        let returns_one = cursor.eat("RETURNS") && !cursor.sees("SETOF|TABLE|trigger|void|record");
        let result = types::read(&mut cursor).ok().filter(|_| returns_one && is_plain);
        self.functions.retain(|own| own.name != name || !same_types(&own.parameters, &parameters));
        self.functions.push(Definition {
            name,
            parameters,
            required,
            result: result.map(|written| self.catalog.resolve(written, None)),
            is_immutable: cursor.has("IMMUTABLE"),
            code,
            origin: self.at.clone(),
            procedural_before: self.procedural.len(),
        });
        Ok(())
    }

    pub(super) fn alter_function(&mut self, mut cursor: Cursor) -> Outcome {
        for at in self.functions_named(&mut cursor)? {
            let (own, mut change) = (&mut self.functions[at], cursor);
            match change.eat_any("RENAME TO|SET SCHEMA|OWNER TO") {
                Some("RENAME TO") => own.name.name = change.name()?,
                Some("SET SCHEMA") => own.name.schema = Some(change.name()?),
                Some(_) => {}
                None => {
                    own.is_immutable = change.has("IMMUTABLE")
                        || own.is_immutable && !change.has("STABLE|VOLATILE");
                    own.code += &code(change);
                }
            }
        }
        Ok(())
    }

    pub(super) fn drop_functions(&mut self, mut cursor: Cursor) -> Outcome {
        cursor.eat("IF EXISTS");
        for mut item in cursor.items() {
            self.functions_named(&mut item)?
                .into_iter()
                .rev()
                .for_each(|at| drop(self.functions.remove(at)));
        }
        Ok(())
    }

    pub(super) fn create_extension(&mut self, mut cursor: Cursor) -> Outcome {
        cursor.eat("IF NOT EXISTS");
        let name = cursor.name()?;
        let schema = cursor.find("SCHEMA").then(|| cursor.name()).transpose()?;
        if self.extensions.iter().all(|own| own.name != name) {
            self.extensions.push(self.catalog.qualify(TableName { schema, name }));
        }
        Ok(())
    }

    pub(super) fn finished_functions(&self) -> Vec<Function> {
        let finished = |own: &Definition| {
            let ty = |ty: &Type| {
                let field = Field::of(String::new(), ty.clone(), own.origin.clone());
                match column(&self.catalog, &field) {
                    // Only as a column is an interval of no known type.
                    it if it.declared == "interval" => ColumnType::Interval,
                    it => it.ty,
                }
            };
            // Code that may have replaced it is a part of what it does.
            let later = self.procedural[own.procedural_before..].iter().map(|it| &*it.code);
            let later =
                later.filter(|code| mentions(code, "function") && mentions(code, &own.name.name));
            Function {
                name: own.name.clone(),
                parameters: own.parameters.iter().map(ty).collect(),
                required: own.required,
                result: own.result.as_ref().map(ty),
                is_immutable: own.is_immutable,
                code: later.fold(own.code.clone(), |all, code| all + code),
                origin: own.origin.clone(),
            }
        };
        self.functions.iter().map(finished).collect()
    }
}

/// Without comments, and whatever its line ends.
fn code(cursor: Cursor) -> String {
    Vec::from_iter(cursor.tokens.iter().map(|token| &*token.text)).join(" ").replace('\r', "")
}

/// As PostgreSQL tells overloads apart: sizes do not count.
fn same_types(a: &[Type], b: &[Type]) -> bool {
    let key = |ty: &Type| {
        let spelling = ty.written.spelling.replace(|c: char| !c.is_alphabetic(), "");
        (ty.user, ty.written.array, ty.user.is_none().then_some(spelling))
    };
    a.iter().map(key).eq(b.iter().map(key))
}
