//! Types the calls of functions. A function's row in `eventpact_wire::plan` chooses its typing rule.

use super::operators::{self, is_mysql, mismatch};
use super::subquery::Form;
use super::{
    Typer, aggregates, arrays, convert, json, literal, patterns, refused, routines, spellings,
    times, unify,
};
use crate::planner::{Inputs, Planner, Refusal, refusal};
use eventpact_model::database::{ColumnType, Dialect, TableName};
use eventpact_model::diagnostic::nearest;
use eventpact_model::plan::types::{Digits, INT32, TEXT};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator};
use eventpact_model::plan::{Nulls, Parameter, Signature, Typing};
use eventpact_model::schema::Word;
use sqlparser::ast;

/// Other names for a function. Its [`Word`] is one too.
const SYNONYMS: [(&str, Function); 7] = [
    ("ifnull", Function::Coalesce),
    ("trim", Function::Trim),
    ("length", Function::Length),
    ("character_length", Function::Length),
    ("ceiling", Function::Ceil),
    ("json_typeof", Function::JsonType),
    ("json_array_length", Function::JsonLength),
];
/// Names with a syntax of their own.
const SYNTAX: [&str; 2] = ["extract", "position"];
/// Functions that a mapping cannot use, and that give one value for each row. A view may have them in other columns.
const SCALARS: &str =
    "row_to_json json_object json_array to_tsvector to_tsquery ts_rank setweight convert hex field";

pub fn word<W: Word>(name: &str) -> Option<W> {
    W::ALL.iter().copied().find(|known| known.word() == name)
}

fn named() -> impl Iterator<Item = (&'static str, Function)> {
    let all = Function::ALL.iter().filter(|it| !matches!(it.signature().typing, Typing::Internal));
    all.map(|function| (function.word(), *function)).chain(SYNONYMS)
}

/// What a mapping can call, for the manual.
pub struct Listed {
    /// Those that every engine has, or that are this engine's way to spell one.
    pub names: Vec<&'static str>,
    /// PostgreSQL's others, each with its extension, which is empty for its own.
    pub signatures: Vec<(&'static str, &'static str)>,
}

pub fn listed(dialect: Dialect) -> Listed {
    let spelled = spellings::of(dialect).map(|(name, ..)| name);
    let names = named().map(|(name, _)| name).chain(aggregates::names()).chain(spelled);
    let signatures = routines::signatures().filter(|_| dialect == Dialect::Postgres);
    Listed { names: names.chain(SYNTAX).collect(), signatures: signatures.collect() }
}

/// A call's parts, once it is known to have no other.
#[derive(Default)]
pub struct Call<'n> {
    pub name: String,
    pub nodes: Vec<&'n ast::Expr>,
    /// By argument: the name before its `=>`.
    pub labels: Vec<Option<String>>,
    /// `count(*)`
    pub counts_rows: bool,
    pub distinct: bool,
    pub order: &'n [ast::OrderByExpr],
    /// `within group (order by ...)`
    pub within: &'n [ast::OrderByExpr],
    pub filter: Option<&'n ast::Expr>,
    pub separator: Option<&'n ast::Expr>,
}

impl<'n> Call<'n> {
    fn read(
        name: &str,
        call: &'n ast::Function,
        list: &'n ast::FunctionArgumentList,
    ) -> Option<Self> {
        use ast::{FunctionArg::*, FunctionArgExpr as Given, FunctionArgumentClause::*};
        let distinct = list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct);
        let filter = call.filter.as_deref();
        let mut own = Self { name: name.into(), distinct, filter, ..Self::default() };
        for argument in &list.args {
            let (label, node) = match argument {
                Unnamed(Given::Expr(node)) => (None, node),
                Unnamed(Given::Wildcard)
                    if name == "count" && list.args.len() == 1 && !distinct =>
                {
                    own.counts_rows = true;
                    continue;
                }
                ExprNamed { name: label, arg: Given::Expr(node), .. }
                    if name == "make_interval" =>
                {
                    (Some(label.to_string().replace('"', "")), node)
                }
                _ => return None,
            };
            own.labels.push(label);
            own.nodes.push(node);
        }
        for clause in &list.clauses {
            match clause {
                OrderBy(order) => own.order = order,
                Limit(separator) if name == "group_concat" => own.separator = Some(separator),
                _ => return None,
            }
        }
        own.within = &call.within_group;
        let is_plain =
            call.null_treatment.is_none() && call.parameters == ast::FunctionArguments::None;
        let has_clause =
            distinct || filter.is_some() || !list.clauses.is_empty() || !own.within.is_empty();
        (is_plain && (!has_clause || aggregates::names().any(|own| own == name))).then_some(own)
    }
}

impl Planner<'_> {
    /// Whether a function is known to give one value for each row.
    pub fn keeps_rows(&self, name: &str) -> bool {
        let mut own = match self.inputs {
            Inputs::Tables(database) => database.functions.iter(),
            Inputs::Streams(_) => [].iter(),
        }
        .filter(|function| super::same_name(&function.name.name, name))
        .peekable();
        if own.peek().is_some() {
            return own.all(|function| function.result.is_some());
        }
        let others = routines::signatures().map(|(_, line)| routines::name_in(line));
        let mut known = listed(self.dialect())
            .names
            .into_iter()
            .chain(others)
            .chain(SCALARS.split_whitespace());
        aggregates::names().all(|own| own != name)
            && (known.any(|own| own == name) || refused::nondeterministic(name).is_some())
    }
}

impl Typer<'_, '_> {
    /// Also takes the functions that SQL gives a syntax of their own, and refuses all that is left.
    pub fn call(&mut self, node: &ast::Expr) -> Option<Expr> {
        use ast::Expr as Sql;
        let whole = ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime);
        let one = Sql::value(ast::Value::Number("1".into(), false));
        let (mut function, arguments): (_, Vec<&Sql>) = match node {
            Sql::Function(call) => return self.named_call(call, node),
            Sql::Extract { field, expr, .. } => {
                let value = self.expr(expr)?;
                return self.judge(node, times::extract(&field.to_string(), value, self.dialect()));
            }
            Sql::AtTimeZone { timestamp, time_zone } => {
                let (value, zone) = (self.expr(timestamp), self.expr(time_zone));
                return self.judge(node, times::at_time_zone(value?, &zone?));
            }
            Sql::Collate { expr, collation } => {
                let value = self.expr(expr)?;
                return self.judge(
                    node,
                    operators::collated(value, &collation.to_string(), self.dialect()),
                );
            }
            Sql::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
                let nodes = [expr, overlay_what, overlay_from].into_iter().chain(overlay_for);
                return self.by_name("overlay", nodes.map(|it| &**it).collect(), node);
            }
            Sql::Position { expr, r#in } if is_mysql(self.dialect()) => {
                return self.by_name("locate", vec![expr, r#in], node);
            }
            Sql::Position { expr, r#in } => (Function::Position, vec![r#in, expr]),
            Sql::Ceil { expr, field } if *field == whole => (Function::Ceil, vec![expr]),
            Sql::Floor { expr, field } if *field == whole => (Function::Floor, vec![expr]),
            Sql::Substring { expr, substring_from: from, substring_for: length, .. } => {
                let from = from.as_deref().or(length.as_ref().map(|_| &one));
                (
                    Function::Substring,
                    [&**expr].into_iter().chain(from).chain(length.as_deref()).collect(),
                )
            }
            Sql::Trim { trim_where, trim_what, expr, trim_characters } => {
                let function = match trim_where {
                    Some(ast::TrimWhereField::Leading) => Function::TrimStart,
                    Some(ast::TrimWhereField::Trailing) => Function::TrimEnd,
                    _ => Function::Trim,
                };
                let characters =
                    trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                (function, [&**expr].into_iter().chain(characters).collect())
            }
            _ => return self.refuse(refused::construct(node)),
        };
        let arguments = self.exprs(arguments)?;
        let is_pattern = |from: &Expr| {
            from.literal()
                .map_or(matches!(from.ty, ColumnType::Text { .. }), |it| it.parse::<f64>().is_err())
        };
        if function == Function::Substring
            && matches!(&arguments[..], [_, from] if is_pattern(from))
        {
            function = Function::RegexpSubstring;
        }
        // These engines would count from the end, and PostgreSQL would give the whole text.
        let start =
            arguments.get(1).and_then(Expr::literal).filter(|_| function == Function::Substring);
        if self.dialect() != Dialect::Postgres && start.is_some_and(|it| it.starts_with('-')) {
            let help = "write `right(..., n)`, and `left` around it for a length";
            return self.judge(node, Err(refused::unsupported("a negative start", help)));
        }
        self.judge(node, apply(function, arguments, self.dialect()))
    }

    fn named_call(&mut self, call: &ast::Function, node: &ast::Expr) -> Option<Expr> {
        let names = Vec::from_iter(call.name.0.iter().filter_map(|part| part.as_ident()));
        let (last, before) = names.split_last()?;
        let name = last.value.to_lowercase();
        let list = match &call.args {
            ast::FunctionArguments::List(list) => list,
            // `user` is a column, where the table has one.
            ast::FunctionArguments::None => return self.name(std::slice::from_ref(last), node),
            ast::FunctionArguments::Subquery(query) if name == "array" => {
                return self.subquery(query, Form::Array, node);
            }
            _ => return self.refuse(refused::construct(node)),
        };
        if call.over.is_some() {
            return self.window(&name, call, node);
        }
        let schema = before.last().map(|it| match it.quote_style {
            Some(_) => it.value.clone(),
            None => it.value.to_lowercase(),
        });
        let id = TableName { schema: schema.filter(|it| it != "pg_catalog"), name };
        let is_listed = id.schema.is_none() && listed(self.dialect()).names.contains(&&*id.name);
        if !is_listed && !self.planner.has_routine(&id) {
            let at = super::parse::span(self.text, &call.name);
            return self.planner.fail(unknown(&id, self.dialect()).at(&at));
        }
        let Some(call) = Call::read(&id.name, call, list) else {
            let help = "give it plain arguments";
            return self.refuse(refused::unsupported(&format!("this form of `{id}`"), help));
        };
        self.resolved(&call, id.schema, node)
    }

    /// For a function that is written as an operator, or with keywords.
    pub fn by_name(
        &mut self,
        name: &str,
        nodes: Vec<&ast::Expr>,
        node: &ast::Expr,
    ) -> Option<Expr> {
        self.resolved(&Call { name: name.into(), nodes, ..Call::default() }, None, node)
    }

    fn resolved(&mut self, call: &Call, schema: Option<String>, node: &ast::Expr) -> Option<Expr> {
        let (name, dialect) = (call.name.as_str(), self.dialect());
        let is_it = |own: &str| schema.is_none() && own == name;
        // With several arguments, SQLite's `min` and `max` compare those.
        if dialect == Dialect::Sqlite && call.nodes.len() > 1 && ["min", "max"].contains(&name) {
            let arguments = self.exprs(call.nodes.iter().copied())?;
            return self.judge(node, aggregates::extreme(name == "max", arguments, dialect));
        } else if aggregates::names().any(is_it) {
            return self.aggregate(call, node);
        } else if spellings::of(dialect).any(|(own, ..)| is_it(own)) {
            return self.spelled(call, node);
        }
        let arguments = self.exprs(call.nodes.iter().copied())?;
        let result = match named().find(|(own, _)| is_it(own)) {
            // MySQL's `length` counts bytes.
            Some(("length", _)) if is_mysql(dialect) => {
                apply(Function::ByteLength, arguments, dialect)
            }
            Some((_, function)) => apply(function, arguments, dialect),
            None => self.planner.routine(&TableName { schema, name: name.into() }, arguments),
        };
        self.judge(node, result)
    }
}

fn unknown(id: &TableName, dialect: Dialect) -> Refusal {
    let (name, Listed { mut names, signatures }) = (id.name.as_str(), listed(dialect));
    let extension = signatures.iter().find(|(_, line)| routines::name_in(line) == name);
    names.extend(signatures.iter().filter(|it| it.0.is_empty()).map(|it| routines::name_in(it.1)));
    let help = match (name, extension, nearest(name, &names)) {
        (_, Some((extension, _)), _) if !extension.is_empty() => {
            format!("add `CREATE EXTENSION \"{extension}\"` to the DDL")
        }
        ("if" | "iif", ..) => "write `case when ... then ... else ... end`".into(),
        _ if name.contains("json") && name.contains("object") => {
            "declare a record or a map, and give it a `select` or a nested source".into()
        }
        (.., Some(nearest)) => format!("did you mean `{nearest}`?"),
        _ if dialect == Dialect::Postgres => {
            "if it is immutable, give its signature under `database.functions`; docs/functions.md lists the others".into()
        }
        _ => format!("{}; docs/functions.md lists the functions", refused::GENERATED_COLUMN),
    };
    let message = format!("`{id}` is not among the functions that a mapping can use");
    refused::nondeterministic(name).unwrap_or_else(|| refusal("unknown-function", message, help))
}

pub fn arity(name: &str, least: usize, most: usize) -> Refusal {
    let count = match (least, most) {
        (1, 1) => "one argument".into(),
        _ if least == most => format!("{least} arguments"),
        _ => format!("{least} to {most} arguments"),
    };
    refusal("invalid-expression", format!("`{name}` takes {count}"), "correct the call")
}

/// A strict call whose arguments have their types already.
pub fn internal(function: Function, arguments: Vec<Expr>, ty: ColumnType) -> Expr {
    Expr::strict(ExprKind::Call(function, arguments), ty)
}

pub fn apply(
    function: Function,
    mut arguments: Vec<Expr>,
    dialect: Dialect,
) -> Result<Expr, Refusal> {
    let Signature { arguments: count, typing, nulls } = function.signature();
    let needs = format!("`{function}`");
    if !count.contains(&arguments.len()) {
        return Err(arity(function.word(), *count.start(), *count.end()));
    }
    // SQLite would pass it on to whatever compares the result.
    if matches!(typing, Typing::Fixed(_, Parameter::Text) | Typing::Concatenation)
        && arguments.iter().any(|it| operators::is_nocase(it, dialect))
    {
        return Err(refused::unsupported(
            &format!("`collate` inside {needs}"),
            "put it after the result",
        ));
    }
    let second =
        arguments.get(1).and_then(Expr::literal).map(|it| it.to_lowercase().replace('-', ""));
    match (function, second.as_deref()) {
        (Function::RegexpReplace | Function::RegexpSubstring, _) => {
            patterns::prepare(function, &mut arguments, dialect)?;
        }
        (Function::Encode, Some("hex" | "base64")) | (Function::ConvertTo, Some("utf8")) => {}
        (Function::Encode | Function::ConvertTo, _) if dialect != Dialect::Postgres => {
            let help = "`encode` takes `'hex'` and `'base64'`, and `convert_to` takes `'UTF8'`";
            return Err(refused::only_postgres("this encoding", help));
        }
        _ => {}
    }
    let call = |arguments, ty| Expr::strict(ExprKind::Call(function, arguments), ty);
    match typing {
        Typing::Common | Typing::Compared => {
            let arguments = match typing {
                Typing::Compared => operators::comparable(arguments, dialect)?,
                _ => arguments,
            };
            let (arguments, ty) = unify(arguments, dialect)?;
            let nullable = nulls != Nulls::Skipped || arguments.iter().all(|value| value.nullable);
            Ok(Expr { nullable, ..call(arguments, ty) })
        }
        Typing::Concatenation => {
            let pieces = arguments
                .into_iter()
                .map(|value| operators::piece(operators::loose_text(value, dialect), &needs));
            let mut pieces = pieces.collect::<Result<Vec<_>, _>>()?;
            // MySQL's `concat` is null if any piece is.
            if function == Function::Concat && is_mysql(dialect) {
                let first = pieces.remove(0);
                let join = |a, b| operators::binary(a, Operator::Concat, b, dialect);
                return pieces.into_iter().try_fold(first, join);
            }
            let nullable = match nulls {
                Nulls::Strict => pieces.iter().any(|piece| piece.nullable),
                Nulls::First => pieces[0].nullable,
                Nulls::Skipped => false,
            };
            Ok(Expr { nullable, ..call(pieces, TEXT) })
        }
        Typing::Rounding => rounding(function, arguments, &needs),
        Typing::Own | Typing::Internal => arrays::call(function, arguments, &needs),
        Typing::Fixed(..)
            if function == Function::Md5 && matches!(arguments[0].ty, ColumnType::Bytes { .. }) =>
        {
            Ok(call(arguments, TEXT))
        }
        Typing::Fixed(..)
            if matches!(function, Function::Length | Function::ByteLength)
                && matches!(arguments[0].ty, ColumnType::Bytes { .. }) =>
        {
            Ok(Expr::strict(ExprKind::Call(Function::ByteLength, arguments), INT32))
        }
        Typing::Fixed(parameters, result) => {
            let arguments = arguments.into_iter().zip(parameters).map(|(value, kind)| match kind {
                Parameter::Text => operators::text(operators::loose_text(value, dialect), &needs),
                Parameter::Integer => integer(value, &needs),
                Parameter::Bool => operators::truth(value, dialect),
                Parameter::Json => json::operand(value, &needs, dialect),
                Parameter::Bytes if matches!(value.ty, ColumnType::Bytes { .. }) => Ok(value),
                Parameter::Bytes => Err(mismatch(
                    &format!("{needs} needs bytes"),
                    &value,
                    "write `convert_to(..., 'UTF8')`",
                )),
            });
            let ty = match result {
                Parameter::Text => TEXT,
                Parameter::Integer => INT32,
                Parameter::Bool => ColumnType::Bool,
                Parameter::Bytes => ColumnType::Bytes { fixed_length: None },
                Parameter::Json => ColumnType::Json,
            };
            let call = call(arguments.collect::<Result<_, _>>()?, ty);
            Ok(Expr { nullable: call.nullable || nulls != Nulls::Strict, ..call })
        }
    }
}

pub fn integer(value: Expr, needs: &str) -> Result<Expr, Refusal> {
    let value = literal::adapt(value, &INT32)?;
    match value.ty {
        ColumnType::Integer { .. } => Ok(convert(value, &INT32)),
        _ => Err(mismatch(
            &format!("{needs} needs an integer"),
            &value,
            "write `cast(... as int32)`",
        )),
    }
}

fn rounding(function: Function, mut arguments: Vec<Expr>, needs: &str) -> Result<Expr, Refusal> {
    let value = operators::number(arguments.remove(0), needs)?;
    let places = arguments.pop().map(|places| integer(places, needs)).transpose()?;
    let ty = match (&value.ty, &places) {
        _ if function == Function::Abs => value.ty.clone(),
        (ColumnType::Integer { .. }, None) => return Ok(value),
        (ColumnType::Float32 | ColumnType::Float64, None) => ColumnType::Float64,
        (ColumnType::Float32 | ColumnType::Float64, Some(_)) => {
            return Err(mismatch(
                "only an exact number has decimal places",
                &value,
                "cast it to a decimal",
            ));
        }
        _ => {
            let places =
                places.as_ref().map_or(Some(0), |places| places.literal()?.parse::<i16>().ok());
            Digits::decimal(value.digits().zip(places).map(|(digits, places)| Digits {
                whole: digits.whole + 1,
                fraction: places.max(0).unsigned_abs().into(),
            }))
        }
    };
    let operand = match (&value.ty, &ty) {
        (ColumnType::Integer { .. }, ColumnType::Decimal(_)) => Digits::decimal(value.digits()),
        (_, ColumnType::Decimal(_)) => value.ty.clone(),
        _ => ty.clone(),
    };
    let arguments = [convert(value, &operand)].into_iter().chain(places).collect();
    Ok(Expr::strict(ExprKind::Call(function, arguments), ty))
}
