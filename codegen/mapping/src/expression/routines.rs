//! Types the functions that only PostgreSQL computes, by their signatures: its own, its extensions' and the project's.
//! One whose result could change while its arguments stay the same is refused.

use super::{convert, literal, refused, same_name};
use crate::planner::{Inputs, Planner, Refusal, refusal};
use eventpact_model::database::history::mentions;
use eventpact_model::database::{ColumnType, Database, Dialect, Function, TableName};
use eventpact_model::diagnostic::{SourceFile, quoted};
use eventpact_model::format::digest;
use eventpact_model::plan::types::{TEXT, describe, is_text};
use eventpact_model::plan::{Expr, ExprKind, Routine};

/// Each with its extension, which is empty for PostgreSQL's own.
pub fn signatures() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = include_str!("signatures.txt").split("\n[").skip(1);
    let sections = sections.filter_map(|section| section.split_once("]\n"));
    sections.flat_map(|(extension, lines)| lines.lines().map(move |line| (extension, line)))
}

pub fn name_in(signature: &str) -> &str {
    signature.split('(').next().unwrap_or_default()
}

struct Candidate {
    function: Function,
    can_be_null: bool,
}

/// How far a value is from a parameter's type. `None` if PostgreSQL would not convert it by itself.
fn distance(value: &Expr, to: &ColumnType) -> Option<u32> {
    use ColumnType::*;
    Some(match (&value.ty, to) {
        (_, Other | Enum { .. }) if value.is_untyped() => return None,
        _ if value.is_untyped() => {
            literal::adapt(value.clone(), to).ok().map(|_| (*to != TEXT).into())?
        }
        (from, to) if from == to => 0,
        (Text { .. }, Text { case_insensitive: false, .. }) => 0,
        (Decimal(_), Decimal(_)) | (Bytes { .. }, Bytes { .. }) | (Time { .. }, Time { .. }) => 0,
        (Timestamp { instant: from, .. }, Timestamp { instant, .. }) if from == instant => 0,
        (Array(from), Array(to)) if is_text(from) && **to == TEXT => 1,
        (Integer { bits: from, .. }, Integer { bits, .. }) if from < bits => u32::from(*bits / 32),
        (Integer { .. } | Float32, Float64) | (Date, Timestamp { instant: false, .. }) => 3,
        (Integer { .. }, Decimal(_)) => 4,
        (Decimal(_), Float64) | (Enum { .. }, &TEXT) => 9,
        _ => return None,
    })
}

/// Without sizes, which PostgreSQL ignores in a signature.
fn unsized_type(ty: &ColumnType) -> ColumnType {
    use ColumnType::*;
    match ty {
        Text { case_insensitive: false, .. } => TEXT,
        Decimal(_) => Decimal(None),
        Time { .. } => Time { precision: 6 },
        Timestamp { instant, .. } => Timestamp { instant: *instant, precision: 6 },
        Array(element) => Array(unsized_type(element).into()),
        _ => ty.clone(),
    }
}

/// Its parameters and its result, given the first argument.
fn instance(function: &Function, first: Option<&Expr>) -> Option<(Vec<ColumnType>, ColumnType)> {
    use ColumnType::*;
    let element = match first.map(|first| &first.ty) {
        Some(Array(element)) if function.name.schema.is_none() => match **element {
            Json | Other => return None,
            ref ty if is_text(ty) => Some(TEXT),
            ref ty => Some(unsized_type(ty)),
        },
        _ => None,
    };
    let actual = |ty: &ColumnType| match (ty, element.clone()) {
        (Other, Some(element)) => element,
        (Array(inner), Some(element)) if **inner == Other => Array(element.into()),
        _ => unsized_type(ty),
    };
    let result = match actual(function.result.as_ref()?) {
        Other => return None,
        Array(element) if is_text(&element) => Array(TEXT.into()),
        Array(element) if matches!(*element, Json | Other) => return None,
        ty if is_text(&ty) => TEXT,
        ty => ty,
    };
    Some((function.parameters.iter().map(actual).collect(), result))
}

impl Planner<'_> {
    fn candidates(&self, name: &TableName) -> Vec<Candidate> {
        let (functions, extensions) = match self.inputs {
            Inputs::Tables(database) => (&database.functions[..], &database.extensions[..]),
            Inputs::Streams(_) => (&[][..], &[][..]),
        };
        let listed = signatures().filter(|(_, line)| name_in(line) == name.name);
        let listed = listed.filter_map(|(extension, line)| {
            let installed = extensions.iter().find(|it| it.name == extension);
            let schema = if extension.is_empty() { None } else { installed?.schema.clone() };
            let plain = line.trim_end_matches(" or null");
            let mut function = crate::ddl::signature(plain, SourceFile::new("", "").span(0..0))?;
            function.name.schema = schema;
            Some(Candidate { function, can_be_null: plain != line })
        });
        let own = functions.iter().filter(|it| same_name(&it.name.name, &name.name));
        let own = own.map(|function| Candidate { function: function.clone(), can_be_null: false });
        let mut all = Vec::from_iter(listed.chain(own));
        let is_in = |it: &Candidate, schema| it.function.name.schema.as_deref() == Some(schema);
        let is_usual = |it: &Candidate| it.function.name.schema.is_none() || is_in(it, "public");
        match name.schema.as_deref() {
            Some(schema) => all.retain(|it| is_in(it, schema)),
            None if all.iter().any(is_usual) => all.retain(is_usual),
            None => {}
        }
        all
    }

    pub fn has_routine(&self, name: &TableName) -> bool {
        !self.candidates(name).is_empty()
    }

    pub fn routine(&self, name: &TableName, arguments: Vec<Expr>) -> Result<Expr, Refusal> {
        let candidates = self.candidates(name);
        if self.dialect() != Dialect::Postgres {
            return Err(refused::only_postgres(&format!("`{name}`"), refused::GENERATED_COLUMN));
        }
        let fitting = candidates.iter().filter_map(|candidate| {
            let (parameters, result) = instance(&candidate.function, arguments.first())?;
            let counts = candidate.function.required..=parameters.len();
            let distances = arguments.iter().zip(&parameters).map(|(it, ty)| distance(it, ty));
            let distance: u32 = distances.sum::<Option<_>>()?;
            counts.contains(&arguments.len()).then_some((distance, candidate, parameters, result))
        });
        let Some((_, chosen, parameters, ty)) = fitting.min_by_key(|(distance, ..)| *distance)
        else {
            return Err(refused::nondeterministic(&name.name)
                .unwrap_or_else(|| unfit(name, &candidates, &arguments)));
        };
        let code = match self.inputs {
            Inputs::Tables(database) => code(database, &chosen.function)?,
            Inputs::Streams(_) => None,
        };
        let converted =
            |(value, ty): (Expr, &ColumnType)| Ok(convert(literal::adapt(value, ty)?, ty));
        let arguments = arguments.into_iter().zip(&parameters).map(converted);
        let arguments = arguments.collect::<Result<Vec<_>, Refusal>>()?;
        // Only an array decides whether PostgreSQL's functions of arrays give null.
        let is_on_array = chosen.function.name.schema.is_none() && name.name.starts_with("array_");
        let deciding = if is_on_array { &arguments[..1] } else { &arguments[..] };
        let nullable = chosen.can_be_null || deciding.iter().any(|value| value.nullable);
        let routine = Routine { name: chosen.function.name.clone(), code };
        Ok(Expr { kind: ExprKind::Routine(routine.into(), arguments), ty, nullable })
    }
}

fn unfit(name: &TableName, candidates: &[Candidate], arguments: &[Expr]) -> Refusal {
    let types =
        |types: Vec<&ColumnType>| Vec::from_iter(types.into_iter().map(describe)).join(", ");
    let usable = candidates.iter().filter(|it| instance(&it.function, arguments.first()).is_some());
    let forms = Vec::from_iter(usable.map(|it| types(it.function.parameters.iter().collect())));
    if forms.is_empty() {
        let what = format!("`{name}`, which does not turn plain arguments into one plain value,");
        return refused::unsupported(&what, refused::GENERATED_COLUMN);
    }
    let given = types(arguments.iter().map(|value| &value.ty).collect());
    let help = format!("cast the arguments to one of its forms: {}", quoted(forms));
    refusal("type-mismatch", format!("`{name}` does not take ({given})"), help)
}

/// The function, and those of the DDL that it calls at any depth.
fn with_callees<'a>(database: &'a Database, function: &'a Function) -> Vec<&'a Function> {
    let mut called = vec![function];
    for next in 0.. {
        let Some(code) = called.get(next).map(|caller| caller.code.to_lowercase()) else { break };
        for other in &database.functions {
            if calls(&code, &other.name.name) && called.iter().all(|it| !std::ptr::eq(*it, other)) {
                called.push(other);
            }
        }
    }
    called
}

fn digest_of(functions: &[&Function]) -> Option<String> {
    let code = String::from_iter(functions.iter().map(|function| &*function.code));
    (!code.is_empty()).then(|| digest(&code))
}

/// The definitions that a call runs. `None` if this database does not have the code that the call was planned with.
pub fn definitions<'a>(database: &'a Database, routine: &Routine) -> Option<Vec<&'a Function>> {
    let named = database.functions.iter().filter(|it| it.name == routine.name);
    // PostgreSQL and its extensions have functions that no DDL defines.
    let is_listed = signatures().any(|(_, line)| name_in(line) == routine.name.name);
    let mut all = named.map(|it| with_callees(database, it)).chain(is_listed.then(Vec::new));
    all.find(|called| digest_of(called) == routine.code)
}

/// The digest of a function of the DDL and of those that it calls. PostgreSQL takes `IMMUTABLE` on trust, and this
/// does not.
fn code(database: &Database, function: &Function) -> Result<Option<String>, Refusal> {
    let called = with_callees(database, function);
    for caller in &called {
        if let Some(fault) = impurity(database, caller, &caller.code.to_lowercase()) {
            let message =
                format!("`{}` {fault}, so no trigger could keep the event up to date", caller.name);
            let help = "read tables with a subquery; a function must be IMMUTABLE, and use only its arguments";
            let error = refusal("nondeterministic-expression", message, help);
            return Err(error.related(&caller.origin, "it is defined here").into());
        }
    }
    Ok(digest_of(&called))
}

fn calls(code: &str, name: &str) -> bool {
    code.split('(').any(|before| {
        let mut words = before.trim_end_matches([' ', '"']).rsplit(|c: char| !is_letter(c));
        words.next().is_some_and(|word| same_name(word, name))
    })
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn impurity(database: &Database, function: &Function, code: &str) -> Option<String> {
    if !function.is_immutable {
        return Some("is not declared IMMUTABLE".into());
    }
    let words = code.split(|c: char| !is_letter(c) && !".\"".contains(c));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty() && *word != "only"));
    let read = words.windows(2).filter(|pair| ["from", "join"].contains(&pair[0]));
    let mut read =
        read.map(|pair| pair[1].rsplit('.').next().unwrap_or_default().trim_matches('"'));
    let tables = database.tables.iter().map(|table| &table.name);
    let tables = tables.chain(database.views.iter().map(|view| &view.name.name));
    let table = read.find(|name| tables.clone().any(|table| same_name(table, name)));
    let changing = refused::changing().find(|name| match name.starts_with("current_") {
        true => mentions(code, name),
        false => calls(code, name) || name.starts_with("localtime") && mentions(code, name),
    });
    (table.map(|table| format!("reads the table `{table}`")))
        .or(changing.map(|name| format!("uses `{name}`")))
        .or(mentions(code, "execute").then(|| "builds SQL as it runs".into()))
}

#[test]
fn every_signature_parses() {
    for (_, line) in signatures() {
        let origin = SourceFile::new("", "").span(0..0);
        let function = crate::ddl::signature(line.trim_end_matches(" or null"), origin);
        assert!(function.is_some_and(|it| it.result.is_some()), "{line}");
    }
}
