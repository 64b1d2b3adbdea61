//! Works out the columns of `CREATE TABLE AS`. Their names are exact. A type that is not certain is left unknown, so that a
//! mapping can read the column only as text, until a later statement gives it a type.

use super::Replay;
use super::catalog::{Field, Id, RelationKind, Type};
use super::read::cursor::{Cursor, Fault, Outcome};
use super::read::tokens::TokenKind;
use super::read::types::{self, Written};
use eventpact_model::database::{ColumnType, Dialect};

const MAX_DEPTH: usize = 32;
/// Of the queries that one statement reads, each time that it does.
const MAX_QUERIES: usize = 5000;
const AFTER_FROM: &str =
    "WHERE|GROUP BY|HAVING|WINDOW|ORDER BY|LIMIT|OFFSET|FETCH|FOR|WITH NO DATA|WITH DATA";
const JOINING: &str = "JOIN|STRAIGHT_JOIN|INNER|LEFT|RIGHT|FULL|CROSS|NATURAL|ON|USING|,";

#[derive(Clone)]
enum Guess {
    /// It takes the type of what stands beside it.
    Null,
    Known(Type),
    Unknown,
}

#[derive(Clone)]
struct Shown {
    name: String,
    ty: Guess,
    not_null: bool,
}

/// A table of a `FROM`, or a query of a `WITH`.
#[derive(Clone)]
struct Source {
    alias: String,
    /// `None` if they are not known, as of a function.
    columns: Option<Vec<Shown>>,
}

struct Reader<'r> {
    replay: &'r mut Replay,
    named: Vec<Source>,
    depth: usize,
    queries: usize,
}

impl Replay {
    /// `names` replace those of its first columns, and `declared` columns are left to their own definitions.
    pub(super) fn add_selected(
        &mut self,
        id: Id,
        query: Cursor,
        names: &[String],
        declared: &[String],
    ) -> Outcome {
        let columns = Reader { replay: self, named: Vec::new(), depth: 0, queries: 0 }.query(query);
        let columns = columns
            .ok_or_else(|| Fault::new("its columns come from a query that is not understood"))?;
        for Shown { name, ty, not_null } in renamed(columns, names) {
            let ty = match ty {
                Guess::Known(ty) if query.dialect == Dialect::Sqlite => {
                    self.catalog.resolve(types::only_affinity(&ty.written.spelling), None)
                }
                Guess::Known(ty) => ty,
                _ if query.dialect == Dialect::Sqlite => {
                    self.catalog.resolve(types::only_affinity(""), None)
                }
                _ => self.catalog.resolve(Written::plain(ColumnType::Other, "unknown"), None),
            };
            if declared.iter().all(|own| !query.dialect.same(own, &name)) {
                let not_null = not_null && query.dialect.is_mysql();
                self.catalog.add_column(
                    id,
                    Field { not_null, ..Field::of(name, ty, self.at.clone()) },
                    None,
                )?;
            }
        }
        Ok(())
    }
}

fn renamed(mut columns: Vec<Shown>, names: &[String]) -> Vec<Shown> {
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
    columns
}

fn optional_names(cursor: &mut Cursor) -> Option<Vec<String>> {
    if cursor.sees("(") { cursor.names().ok() } else { Some(Vec::new()) }
}

impl Reader<'_> {
    fn query(&mut self, cursor: Cursor) -> Option<Vec<Shown>> {
        let named = self.named.len();
        let columns = self.deeper(|this| this.branches(cursor));
        self.named.truncate(named);
        columns
    }

    fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.depth, self.queries) = (self.depth + 1, self.queries + 1);
        let result =
            if self.depth > MAX_DEPTH || self.queries > MAX_QUERIES { None } else { step(self) };
        self.depth -= 1;
        result
    }

    fn branches(&mut self, mut cursor: Cursor) -> Option<Vec<Shown>> {
        let mut has_more = cursor.eat("WITH RECURSIVE|WITH");
        while has_more {
            let (alias, names) = (cursor.name().ok()?, optional_names(&mut cursor)?);
            cursor.until("(");
            let columns = self.query(cursor.group().ok()?).map(|it| renamed(it, &names));
            self.named.push(Source { alias, columns });
            has_more = cursor.eat(",");
        }
        let mut columns = self.select(cursor.until("UNION|INTERSECT|EXCEPT"))?;
        while cursor.eat("UNION|INTERSECT|EXCEPT") {
            cursor.eat("ALL|DISTINCT");
            let other = self.select(cursor.until("UNION|INTERSECT|EXCEPT")).unwrap_or_default();
            for (at, column) in columns.iter_mut().enumerate() {
                let other = other.get(at).map_or(Guess::Unknown, |it| it.ty.clone());
                (column.ty, column.not_null) = (self.either(column.ty.clone(), other), false);
            }
        }
        Some(columns)
    }

    fn select(&mut self, mut cursor: Cursor) -> Option<Vec<Shown>> {
        if cursor.sees("(") {
            return self.query(cursor.group().ok()?);
        } else if cursor.eat("TABLE") {
            return self.factor(&mut cursor)?.pop()?.columns;
        }
        cursor.expect("SELECT").ok()?;
        if cursor.eat_any("DISTINCT ON|DISTINCT|ALL") == Some("DISTINCT ON") {
            cursor.skip();
        }
        let start = cursor;
        while !cursor.is_empty() && !cursor.sees("FROM|INTO") && !cursor.sees(AFTER_FROM) {
            if !cursor.eat("DISTINCT FROM") {
                cursor.skip();
            }
        }
        let list = start.before(cursor);
        let sources =
            if cursor.find("FROM") { self.from(cursor.until(AFTER_FROM))? } else { Vec::new() };
        let mut columns = Vec::new();
        for mut item in list.items() {
            match item.tokens {
                [star] if star.is("*") => {
                    sources
                        .iter()
                        .try_for_each(|it| it.columns.clone().map(|own| columns.extend(own)))?;
                }
                [_, _, star] if star.is("*") => {
                    let alias = item.name().ok()?;
                    let source = sources.iter().find(|it| item.dialect.same(&it.alias, &alias))?;
                    columns.extend(source.columns.clone()?);
                }
                _ => columns.push(self.item(item, &sources)?),
            }
        }
        Some(columns)
    }

    fn from(&mut self, mut cursor: Cursor) -> Option<Vec<Source>> {
        let (is_outer, mut sources) = (cursor.has("LEFT|RIGHT|FULL"), Vec::<Source>::new());
        // Such a join's order of columns is not followed.
        (!cursor.has("NATURAL")).then_some(())?;
        while !cursor.is_empty() {
            let mut own = self.factor(&mut cursor)?;
            let merged = if cursor.eat("USING") { cursor.names().ok()? } else { Vec::new() };
            own.iter_mut()
                .flat_map(|it| &mut it.columns)
                .for_each(|it| it.retain(|column| !merged.contains(&column.name)));
            sources.extend(own);
            cursor.find("JOIN|STRAIGHT_JOIN|,");
        }
        let columns = sources.iter_mut().flat_map(|it| &mut it.columns).flatten();
        columns.for_each(|column| column.not_null &= !is_outer);
        Some(sources)
    }

    fn factor(&mut self, cursor: &mut Cursor) -> Option<Vec<Source>> {
        cursor.eat("LATERAL|ONLY");
        let (mut alias, columns) = if cursor.sees("(") {
            let inside = cursor.group().ok()?;
            let mut start = inside;
            while start.eat("(") {}
            if !start.sees("SELECT|WITH|VALUES|TABLE") {
                return self.deeper(|this| this.from(inside));
            }
            (String::new(), self.query(inside))
        } else {
            let name = cursor.qualified().ok()?;
            let named =
                self.named.iter().rfind(|it| name.schema.is_none() && it.alias == name.name);
            let columns = match named {
                _ if cursor.group().is_ok() => None,
                Some(named) => named.columns.clone(),
                None => {
                    let id = self.replay.source(&name).ok().or(self.replay.catalog.find(&name))?;
                    self.stored(id, *cursor)
                }
            };
            (name.name, columns)
        };
        let has_alias = cursor.eat("AS")
            || !cursor.is_empty() && !cursor.sees(JOINING) && !cursor.sees(AFTER_FROM);
        if has_alias {
            alias = cursor.name().ok()?;
        }
        let names = optional_names(cursor)?;
        Some(vec![Source { alias, columns: columns.map(|it| renamed(it, &names)) }])
    }

    fn stored(&mut self, id: Id, cursor: Cursor) -> Option<Vec<Shown>> {
        let relation = &self.replay.catalog.relations[id];
        if relation.kind == RelationKind::Table {
            let shown = |it: &Field| Shown {
                name: it.name.clone(),
                ty: Guess::Known(it.ty.clone()),
                not_null: it.not_null,
            };
            return Some(relation.fields.iter().map(shown).collect());
        }
        let view = self.replay.views.get(&id).filter(|view| view.renames.is_empty())?;
        let (tokens, names) = (view.tokens.clone(), view.columns.clone());
        Some(renamed(self.query(Cursor { tokens: &tokens, ..cursor })?, &names))
    }

    fn item(&mut self, item: Cursor, sources: &[Source]) -> Option<Shown> {
        let (mut value, mut name) = (item, None);
        if let [before @ .., previous, last] = item.tokens {
            let ends_value =
                previous.is(")") || previous.is("END") || previous.kind != TokenKind::Other;
            let is_keyword = |tokens| {
                Cursor { tokens, ..item }
                    .sees("END|NULL|TRUE|FALSE|AND|OR|NOT|IS|LIKE|ZONE|INTERVAL")
            };
            let is_bare = matches!(last.kind, TokenKind::Word | TokenKind::QuotedName)
                && ends_value
                && !previous.is("AS")
                && !is_keyword(std::slice::from_ref(last))
                && (previous.is("END") || !is_keyword(std::slice::from_ref(previous)))
                && !item.has("::");
            if previous.is("AS") || is_bare {
                name = Some(Cursor { tokens: std::slice::from_ref(last), ..item }.name().ok()?);
                value.tokens = if is_bare { &item.tokens[..before.len() + 1] } else { before };
            }
        }
        let column = self.column(value, sources);
        let name = match name {
            Some(name) => name,
            None => self.default_name(value, column.as_ref())?,
        };
        let not_null = column.is_some_and(|it| it.not_null);
        Some(Shown { name, ty: self.guess(value, sources), not_null })
    }

    fn default_name(&self, mut value: Cursor, column: Option<&Shown>) -> Option<String> {
        let (written, mut last) = (self.replay.at.file().span(value.range()), value);
        let is_name = last.qualified().is_ok() && last.is_empty();
        match value.dialect {
            Dialect::Sqlite if is_name => column.map(|it| it.name.clone()),
            _ if is_name => value.qualified().ok().map(|it| it.name),
            Dialect::Postgres if value.sees("CAST") => {
                value.skip();
                self.default_name(value.group().ok()?.until("AS"), None)
            }
            Dialect::Postgres => {
                let name = value.qualified().ok()?.name;
                value.group().ok();
                (value.is_empty() || value.sees("::|FILTER|OVER")).then_some(name)
            }
            _ => Some(written.text().into()),
        }
    }

    fn column(&self, mut value: Cursor, sources: &[Source]) -> Option<Shown> {
        let name = value.qualified().ok().filter(|_| value.is_empty())?;
        let named = sources
            .iter()
            .filter(|it| name.schema.as_ref().is_none_or(|own| value.dialect.same(own, &it.alias)));
        let mut columns = named.flat_map(|it| &it.columns).flatten();
        columns.find(|column| value.dialect.same(&column.name, &name.name)).cloned()
    }

    fn guess(&mut self, value: Cursor, sources: &[Source]) -> Guess {
        let guess = self.deeper(|this| match this.column(value, sources) {
            Some(column) => Some(column.ty),
            None => this.computed(value, sources),
        });
        guess.unwrap_or(Guess::Unknown)
    }

    fn computed(&mut self, whole: Cursor, sources: &[Source]) -> Option<Guess> {
        let mut value = whole;
        if whole.tokens.len() == 1 && whole.sees("NULL") {
            return Some(Guess::Null);
        }
        let call = value.name().ok().filter(|_| value.sees("(")).map(|it| it.to_lowercase());
        value = if call.is_some() { value } else { whole };
        let mut inside = value.group().ok();
        // The other engines size a computed column by rules of their own.
        if whole.dialect != Dialect::Postgres {
            let counts =
                call.as_deref() == Some("count") && value.is_empty() && whole.dialect.is_mysql();
            return counts.then(|| self.named_type("bigint", whole.dialect));
        }
        while value.eat("FILTER|OVER") {
            value.skip();
        }
        let named = |name| Some(self.named_type(name, whole.dialect));
        let (mut cast, mut rest) = (whole, whole);
        if cast.find("::")
            && !rest.until("::").has("+|-|*|/|%|=|<|>|<>|<=|>=|!=|AND|OR|CASE")
            && !whole.tokens.iter().any(|it| it.text == "||")
        {
            while cast.has("::") {
                cast.find("::");
            }
            return self.written_type(cast);
        }
        match (call.as_deref(), inside.as_mut().filter(|_| value.is_empty())) {
            (Some("cast"), Some(inside)) => inside.find("AS").then(|| self.written_type(*inside))?,
            (Some("count" | "row_number" | "rank" | "dense_rank"), Some(_)) => named("bigint"),
            (Some("bool_and" | "bool_or" | "exists"), Some(_)) => named("boolean"),
            (Some("lower" | "upper" | "concat" | "concat_ws" | "md5"), Some(_)) => named("text"),
            (Some("now"), Some(_)) => named("timestamptz"),
            (Some(name @ ("min" | "max" | "sum")), Some(inside)) => {
                inside.eat("DISTINCT");
                let Guess::Known(ty) = self.guess(*inside, sources) else { return None };
                let name = match (&ty.written.ty, name == "sum") {
                    // An enum stays what it is, and a domain becomes its base.
                    _ if ty.user.is_some() && !ty.written.array && self.replay.catalog.layers(&ty).count() == 1 => {
                        return Some(Guess::Known(ty));
                    }
                    _ if ty.written.array || ty.written.named.is_some() => return None,
                    (ColumnType::Integer { bits: ..=32, .. }, true) => "bigint",
                    (ColumnType::Integer { .. }, true) | (ColumnType::Decimal(_), _) => "numeric",
                    (ColumnType::Text { padded: false, .. }, _) => "text",
                    (ColumnType::Timestamp { precision: ..6, .. } | ColumnType::Text { .. }, _) => return None,
                    _ => return Some(Guess::Known(ty)),
                };
                Some(self.named_type(name, whole.dialect))
            }
            (Some("coalesce" | "greatest" | "least"), Some(inside)) => {
                let all = Vec::from_iter(inside.items().map(|item| self.guess(item, sources)));
                all.into_iter().reduce(|a, b| self.either(a, b))
            }
            (None, Some(inside)) if inside.sees("SELECT") => Some(self.query(*inside)?.pop()?.ty),
            (None, Some(inside)) => Some(self.guess(*inside, sources)),
            _ if whole.sees("CASE") => self.case(whole, sources),
            _ if whole.has("CASE") => None,
            _ if whole.has("=|<|>|<>|<=|>=|!=|AND|OR|NOT|IS|IN|LIKE|TRUE|FALSE") => named("boolean"),
            _ => matches!(whole.tokens, [number] if number.kind == TokenKind::Other && number.text.parse::<i32>().is_ok())
                .then(|| self.named_type("integer", whole.dialect)),
        }
    }

    fn case(&mut self, mut cursor: Cursor, sources: &[Source]) -> Option<Guess> {
        cursor.skip();
        let mut guess =
            (!cursor.has("CASE") && cursor.tokens.last()?.is("END")).then_some(Guess::Null)?;
        while cursor.find("THEN|ELSE") {
            let result = self.guess(cursor.until("WHEN|ELSE|END"), sources);
            guess = self.either(guess, result);
        }
        Some(guess)
    }

    fn written_type(&self, mut cursor: Cursor) -> Option<Guess> {
        let written = types::read(&mut cursor).ok().filter(|_| cursor.is_empty())?;
        Some(Guess::Known(self.replay.catalog.resolve(written, None)))
    }

    fn named_type(&self, name: &str, dialect: Dialect) -> Guess {
        let token =
            super::read::tokens::Token { kind: TokenKind::Word, text: name.into(), range: 0..0 };
        self.written_type(Cursor { tokens: &[token], dialect }).unwrap_or(Guess::Unknown)
    }

    /// The type of a value that is one of two.
    fn either(&self, a: Guess, b: Guess) -> Guess {
        let is_plain =
            |ty: &Type| !ty.written.array && self.replay.catalog.dialect == Dialect::Postgres;
        match (a, b) {
            (Guess::Null, other) | (other, Guess::Null) => other,
            (Guess::Known(a), Guess::Known(b)) => match (&a.written.ty, &b.written.ty) {
                _ if (&a.written.spelling, a.written.array)
                    == (&b.written.spelling, b.written.array) =>
                {
                    Guess::Known(a)
                }
                (ColumnType::Integer { bits, .. }, ColumnType::Integer { bits: other, .. })
                    if is_plain(&a) =>
                {
                    Guess::Known(if bits > other { a } else { b })
                }
                _ => Guess::Unknown,
            },
            _ => Guess::Unknown,
        }
    }
}
