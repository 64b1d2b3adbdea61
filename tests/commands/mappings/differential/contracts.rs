//! A random contract, and the query that gives its events directly.

use super::grammar::{Grammar, Join, Named, Rows, joins};
use serde_json::{Value, json};

pub struct Contract {
    pub yaml: String,
    /// Of each key, and its event as JSON.
    pub query: String,
}

struct Field {
    ty: String,
    source: Value,
    /// Gives JSON, or what becomes that.
    sql: String,
}

fn for_mapping(sql: &str) -> String {
    let mut parts = sql.split("{{");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |all, part| all + part.split_once("}}").unwrap().1)
}

fn join_keys(all: &[Join]) -> Value {
    let keys = |it: &Join| json!({"table": it.named.1, "match": it.on, "optional": it.optional, "many": it.many});
    all.iter().map(|join| (join.named.0.clone(), keys(join))).collect()
}

fn nested(rows: &Rows, more: Value) -> Value {
    let mut keys = json!({"table": rows.first.1, "alias": rows.first.0, "match": rows.link, "join": join_keys(&rows.joins)});
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    if let Some(filter) = &rows.filter {
        keys["where"] = for_mapping(filter).into();
    }
    keys
}

impl Grammar {
    fn scalar(&mut self, scope: &[Named], depth: u8) -> Field {
        let kind =
            self.pick(["int", "dec", "text", "text", "bool", "time", "date", "list"]).unwrap();
        let sql = self.expr(kind, scope, depth);
        let (ty, sql) = match kind {
            "int" => ("int64", sql),
            "dec" => ("decimal(30, 4)", format!("cast({sql} as numeric(30, 4))")),
            "text" => ("string", sql),
            "time" => ("local_timestamp", sql),
            "list" => ("list<optional<string>>", sql),
            other => (other, sql),
        };
        let as_text = if kind == "dec" { "::text" } else { "" };
        Field {
            ty: format!("optional<{ty}>"),
            source: for_mapping(&sql).into(),
            sql: sql + as_text,
        }
    }

    fn document(&mut self, scope: &[Named]) -> Field {
        let (key, ty) = self
            .pick([
                ("tags", "list<string>"),
                ("dims", "map<int64>"),
                ("dims", "Dims"),
                ("items", "list<Item>"),
            ])
            .unwrap();
        let sql = format!("{} -> '{key}'", self.expr("json", scope, 1));
        Field { ty: format!("optional<{ty}>"), source: for_mapping(&sql).into(), sql }
    }

    fn field(&mut self, scope: &[Named], types: &mut Value) -> Field {
        let form = self.random.u8(..14);
        let Some(rows) = self.rows(scope, 1).filter(|_| form < 5) else {
            return if form == 5 { self.document(scope) } else { self.scalar(scope, 3) };
        };
        let (all, from) = ([scope, &rows.own()].concat(), rows.sql());
        let order = self.order(&rows);
        let order_by = Vec::from_iter(order.iter().filter(|it| !it.starts_with("{{")));
        let (each, limit) = (self.scalar(&all, 2), self.random.u8(1..4));
        let first = |count| format!("{from} order by {} limit {count}", order.join(", "));
        let (ty, more, sql) = match form {
            0 => (
                format!("list<{}>", each.ty),
                json!({"value": each.source, "order_by": order_by, "limit": limit}),
                format!("to_jsonb(array(select to_jsonb({}) {}))", each.sql, first(limit)),
            ),
            1 => (
                each.ty,
                json!({"value": each.source, "order_by": order_by, "limit": 1}),
                format!("(select {} {})", each.sql, first(1)),
            ),
            2 => {
                let name = format!("Row{}", rows.first.0.to_uppercase());
                types[&name] = json!({"fields": {"a": each.ty}});
                (
                    format!("optional<{name}>"),
                    json!({"select": {"a": each.source}, "order_by": order_by, "limit": 1}),
                    format!("(select jsonb_build_object('a', {}) {})", each.sql, first(1)),
                )
            }
            3 => {
                let value = self.expr("int", &rows.own(), 1);
                (
                    "optional<int64>".into(),
                    json!({"value": for_mapping(&format!("max({value}) + count(*)")), "order_by": order_by, "limit": limit}),
                    format!(
                        "(select max(v) + count(*) from (select {value} as v {}) own)",
                        first(limit)
                    ),
                )
            }
            _ => {
                let key = format!(
                    "coalesce({} || '', 'none')",
                    self.column("int text", &rows.own()).unwrap()
                );
                let value = format!("count(*) + max({})", self.expr("int", &rows.own(), 1));
                let groups = format!("select {key} as k, {value} as v {from} group by 1");
                (
                    "map<optional<int64>>".into(),
                    json!({"key": key, "value": for_mapping(&value)}),
                    format!(
                        "(select coalesce(jsonb_object_agg(k, v), '{{}}') from ({groups}) own)"
                    ),
                )
            }
        };
        Field { ty, source: nested(&rows, more), sql }
    }

    pub fn contract(&mut self, name: &str, capture: &str) -> Contract {
        let table = self
            .pick(["author", "post", "post", "reply", "shown_post", "card", "rated_reply"])
            .unwrap();
        let (mut scope, mut all) = (vec![(table.to_owned(), table)], Vec::<Join>::new());
        for _ in 0..self.random.u8(..3) {
            let join = self.lookup(&scope, all.iter().any(|join| join.optional));
            scope.extend(join.iter().map(|join| join.named.clone()));
            all.extend(join);
        }
        let mut types = json!({"Dims": {"fields": {"w": "int32", "h": "int64"}}, "Item": {"fields": {"k": "string", "q": "optional<int32>"}}});
        let mut source = json!({"table": table, "capture": capture, "on_violation": "quarantine", "join": join_keys(&all), "select": {}});
        let (mut fields, mut built) = (json!({"id": "int64"}), format!("'id', {table}.id"));
        for number in 0..self.random.u8(1..4) {
            let (name, field) = (format!("f{number}"), self.field(&scope, &mut types));
            (fields[&name], source["select"][&name]) = (field.ty.into(), field.source);
            built += &format!(", '{name}', {}", field.sql);
        }
        let mut filter = "true".to_owned();
        if self.random.u8(..4) == 0 {
            filter = self.expr("bool", &scope, 2);
            source["where"] = for_mapping(&filter).into();
        }
        let yaml = json!({"contract": name, "owner": "catalog", "topic": name, "key": ["id"], "types": types, "fields": fields, "source": source});
        let query = format!(
            "select {table}.id, jsonb_build_object({built}) from {table}{} where {filter}",
            joins(&all)
        );
        Contract { yaml: format!("{yaml:#}"), query: without_marks(&query) }
    }
}

fn without_marks(sql: &str) -> String {
    let mut parts = sql.split("{{");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |all, part| all + &part.replacen("}}", "", 1))
}
