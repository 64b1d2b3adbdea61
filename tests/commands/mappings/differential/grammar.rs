//! Random expressions and subqueries over the tables in `tests/cases/mappings/differential`.
//!
//! Text between `{{` and `}}` is only for the query that is run directly: it breaks ties as a mapping does by itself.

use fastrand::Rng;

/// Each table or view with its columns, by type.
#[rustfmt::skip]
const COLUMNS: [(&str, &str); 10] = [
    ("author", "int:id text:name text:email date:born json:data"),
    ("post", "int:id int:score int:editor_id text:title dec:price time:published time:edited json:data bool:hidden"),
    ("reply", "int:id int:stars text:body dec:tip time:sent"),
    ("vote", "int:id int:weight"),
    ("tag", "int:id text:name"),
    ("post_tag", "int:id int:tag_id"),
    ("shown_post", "int:score int:replies text:byline text:title dec:price time:published json:data"),
    ("card", "int:next_score text:kind text:editor"),
    ("tagging", "int:id text:name"),
    ("rated_reply", "int:stars text:editor text:kind time:sent"),
];
/// A parent, a child, and the child's column that refers to the parent's `id`.
#[rustfmt::skip]
const CHILDREN: [(&str, &str, &str); 13] = [
    ("author", "post", "author_id"), ("author", "post", "editor_id"), ("author", "reply", "author_id"),
    ("author", "shown_post", "author_id"), ("post", "reply", "post_id"), ("post", "post_tag", "post_id"),
    ("post", "tagging", "post_id"), ("post", "rated_reply", "post_id"), ("shown_post", "reply", "post_id"),
    ("card", "tagging", "post_id"), ("reply", "vote", "reply_id"), ("tag", "post_tag", "tag_id"),
    ("rated_reply", "vote", "reply_id"),
];
/// A table, its column, and what that refers to.
#[rustfmt::skip]
const LOOKUPS: [(&str, &str, &str); 9] = [
    ("post", "author_id", "author"), ("post", "editor_id", "author"), ("shown_post", "editor_id", "author"),
    ("reply", "post_id", "post"), ("reply", "post_id", "card"), ("reply", "post_id", "shown_post"),
    ("post_tag", "tag_id", "tag"), ("card", "author_id", "author"), ("vote", "reply_id", "rated_reply"),
];
#[rustfmt::skip]
const CONSTANTS: [(&str, &[&str]); 9] = [
    ("int", &["0", "2", "7"]), ("dec", &["0.5", "12.25"]), ("text", &["'a'::text", "'an e'::text", "''::text"]),
    ("bool", &["true", "false"]), ("time", &["timestamp '2024-01-31 12:00:00'"]), ("date", &["date '2020-02-29'"]),
    ("span", &["interval '1 year'", "interval '-36 hours'"]), ("list", &["array['a', 'b']"]),
    ("json", &[r#"'{"n": 1, "tags": ["a"]}'::jsonb"#]),
];

/// An alias, and its table.
pub type Named = (String, &'static str);

pub struct Join {
    pub named: Named,
    pub on: String,
    pub optional: bool,
    pub many: bool,
}

/// The rows of a nested source or a subquery.
pub struct Rows {
    pub first: Named,
    pub link: String,
    pub joins: Vec<Join>,
    pub filter: Option<String>,
}

impl Rows {
    pub fn own(&self) -> Vec<Named> {
        [&self.first].into_iter().chain(self.joins.iter().map(|it| &it.named)).cloned().collect()
    }

    pub fn sql(&self) -> String {
        let filter = self.filter.as_ref().map_or(String::new(), |it| format!(" and {it}"));
        format!(
            "from {} {}{} where {}{filter}",
            self.first.1,
            self.first.0,
            joins(&self.joins),
            self.link
        )
    }
}

pub fn joins(all: &[Join]) -> String {
    let join = |Join { named: (alias, table), on, optional, .. }: &Join| {
        format!(" {}join {table} {alias} on {on}", if *optional { "left " } else { "" })
    };
    all.iter().map(join).collect()
}

pub struct Grammar {
    pub random: Rng,
    forms: Vec<(String, String)>,
    aliases: usize,
    /// The engine whose own SQL the forms are.
    pub engine: &'static str,
}

impl Grammar {
    pub fn new(seed: u64, text: &str, is_postgres: bool, engine: &'static str) -> Self {
        let lines = text
            .lines()
            .filter(|line| !line.starts_with('#') && (is_postgres || !line.starts_with('!')));
        let forms = lines.map(|line| line.trim_start_matches('!').split_once(" | ").unwrap());
        Self {
            random: Rng::with_seed(seed),
            forms: forms.map(|(a, b)| (a.into(), b.into())).collect(),
            aliases: 0,
            engine,
        }
    }

    pub fn pick<T>(&mut self, all: impl IntoIterator<Item = T>) -> Option<T> {
        self.random.choice(Vec::from_iter(all))
    }

    pub fn name(&mut self, table: &'static str) -> Named {
        self.aliases += 1;
        (format!("t{}", self.aliases), table)
    }

    pub fn column(&mut self, types: &str, scope: &[Named]) -> Option<String> {
        self.pick(scope.iter().flat_map(|(alias, table)| {
            let (_, columns) = COLUMNS.iter().find(|(own, _)| own == table).unwrap();
            let columns = columns.split(' ').filter_map(|column| column.split_once(':'));
            columns
                .filter(|(ty, _)| types.contains(ty))
                .map(move |(_, name)| format!("{alias}.{name}"))
        }))
    }

    pub fn expr(&mut self, ty: &str, scope: &[Named], depth: u8) -> String {
        let column = self.column(ty, scope).filter(|_| self.random.u8(..6) > 0);
        let form =
            Vec::from_iter(self.forms.iter().filter(|(own, _)| own == ty).map(|it| it.1.clone()));
        if depth == 0 || form.is_empty() || column.is_some() && self.random.u8(..4) == 0 {
            let (_, constants) = CONSTANTS.iter().find(|(own, _)| *own == ty).unwrap();
            let constant = self.pick(constants.iter()).unwrap();
            return column.unwrap_or_else(|| match self.engine {
                "postgres" => constant.to_string(),
                "mysql" => constant.replace("::text", ""),
                _ => constant.replace("::text", "").replace("timestamp ", "").replace("date ", ""),
            });
        }
        let form = self.pick(form).unwrap();
        let rows = match form.contains("@rows").then(|| self.rows(scope, depth - 1)) {
            Some(None) => return self.expr(ty, scope, depth - 1),
            rows => rows.flatten(),
        };
        let own = rows.as_ref().map(Rows::own).unwrap_or_default();
        // What stands before a subquery cannot read it.
        let (both, start) = ([scope, &own].concat(), form.find("select").unwrap_or(0));
        let (mut sql, mut rest) = (String::new(), form.as_str());
        while let Some((before, after)) = rest.split_once('@') {
            let hole;
            (hole, rest) =
                after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
            sql += before;
            sql += &match (hole, &rows) {
                ("", _) => "@".into(),
                ("rows", Some(rows)) => rows.sql(),
                ("order", Some(rows)) => self.order(rows).join(", ").replace(", {{", "{{, "),
                _ if let Some(ty) = hole.strip_prefix("Key") => self.key(ty, &own, depth - 1),
                _ if hole.starts_with(char::is_uppercase) => {
                    self.expr(&hole.to_lowercase(), &own, depth - 1)
                }
                _ => self.expr(
                    hole,
                    if form.len() - after.len() < start { scope } else { &both },
                    depth - 1,
                ),
            };
        }
        sql + rest
    }

    /// Reads a column, since a mapping refuses to group or to order by a constant.
    fn key(&mut self, ty: &str, rows: &[Named], depth: u8) -> String {
        let sql = self.expr(ty, rows, depth);
        match rows.iter().any(|(alias, _)| sql.contains(&format!("{alias}.")))
            && !sql.contains(".kind")
        {
            true => sql,
            false => format!("case when {} > 2 then {sql} end", self.column("int", rows).unwrap()),
        }
    }

    /// A total order.
    pub fn order(&mut self, rows: &Rows) -> Vec<String> {
        // `kind` is a constant, and a mapping refuses to order by one.
        let mut columns =
            std::iter::repeat_with(|| self.column("int text dec time date", &rows.own()).unwrap());
        let column = columns.find(|column| !column.ends_with(".kind")).unwrap();
        let way = self.pick(["asc nulls first", "desc nulls last", "desc nulls first"]).unwrap();
        let keys = rows.own().into_iter().map(|(alias, table)| match table {
            "author" | "post" | "reply" if rows.joins.is_empty() => format!("{{{{{alias}.id}}}}"),
            _ => format!("{alias}.id nulls last"),
        });
        [format!("{column} {way}")].into_iter().chain(keys).collect()
    }

    pub fn lookup(&mut self, scope: &[Named], has_optional: bool) -> Option<Join> {
        let all = scope.iter().flat_map(|named| {
            LOOKUPS.iter().filter(|it| it.0 == named.1).map(move |it| (named, it))
        });
        let ((parent, _), (_, column, table)) = self.pick(all)?;
        let named = self.name(table);
        // In a mapping, a join that starts from an optional one is optional too.
        let optional = has_optional || self.random.bool();
        Some(Join {
            on: format!("{}.id = {parent}.{column}", named.0),
            named,
            optional,
            many: false,
        })
    }

    fn child(&mut self, scope: &[Named]) -> Option<(Named, String)> {
        let all = scope.iter().flat_map(|named| {
            CHILDREN.iter().filter(|it| it.0 == named.1).map(move |it| (named, it))
        });
        let ((parent, _), (_, table, column)) = self.pick(all)?;
        let named = self.name(table);
        let link = format!("{}.{column} = {parent}.id", named.0);
        Some((named, link))
    }

    pub fn rows(&mut self, scope: &[Named], depth: u8) -> Option<Rows> {
        let (first, link) = self.child(scope)?;
        let mut rows = Rows { first, link, joins: Vec::new(), filter: None };
        let join = match self.random.u8(..5) {
            0 => self.lookup(&rows.own(), false),
            1 => self.child(&rows.own()).map(|(named, on)| Join {
                named,
                on,
                optional: false,
                many: true,
            }),
            _ => None,
        };
        rows.joins.extend(join);
        if self.random.u8(..3) == 0 {
            rows.filter = Some(self.expr("bool", &[scope, &rows.own()].concat(), depth));
        }
        Some(rows)
    }
}
