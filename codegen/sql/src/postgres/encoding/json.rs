//! JSON text, in SQL.

use super::{Encoding, Rows, Slot, as_text};
use crate::postgres::{Postgres, array, string};
use crate::text::{call, concat};
use eventpact_model::schema::{Branch, Field, Symbol, Type};

pub struct Json<'a> {
    pub pg: &'a Postgres,
    /// The form of a kept state, which must hold every float and tell bytes from text.
    pub kept: bool,
}

fn quoted(text: &str) -> String {
    format!("{}::text", call("to_json", [text]))
}

/// Names in a contract need no escapes in JSON.
fn member(name: &str) -> String {
    format!("\"{name}\":")
}

impl Encoding for Json<'_> {
    fn sql_type(&self) -> &'static str {
        "text"
    }

    fn scalar(&self, ty: &Type, value: &str, path: &str) -> String {
        match ty {
            Type::Bool | Type::Int32 | Type::Int64 => format!("{value}::text"),
            Type::Float32 | Type::Float64 if self.kept => quoted(&format!("{value}::float8::text")),
            Type::Float32 | Type::Float64 => self.pg.call("json_float", [value, &string(path)]),
            Type::Bytes | Type::Fixed(_) => {
                let text = self.pg.call("json_bytes", [value]);
                if self.kept { concat(["'['", &text, "']'"]) } else { text }
            }
            _ => quoted(&as_text(self.pg, ty, value)),
        }
    }

    fn symbol(&self, symbols: &[Symbol], position: &str) -> String {
        let texts = symbols.iter().map(|symbol| string(&format!("\"{}\"", symbol.name)));
        format!("({})[{position}]", array(texts, "text"))
    }

    fn record(&self, fields: Vec<(&Field, String)>) -> String {
        if fields.is_empty() {
            return "'{}'::text".into();
        }
        let members = fields.into_iter().enumerate().map(|(index, (field, value))| {
            let before = if index == 0 { '{' } else { ',' };
            concat([string(&format!("{before}{}", member(&field.name))), value])
        });
        concat(members.chain(["'}'".into()]))
    }

    fn branch(&self, _: Slot, branch: &Branch, value: String) -> String {
        concat([&string(&format!("{{{}", member(&branch.name))), &value, "'}'"])
    }

    fn entry(&self, key: &str, value: String) -> String {
        concat([&quoted(key), "':'", &value])
    }

    fn collection(&self, slot: Slot, rows: &Rows, item: String) -> String {
        let is_map = matches!(slot.ty.required(), Type::Map(_));
        let (open, close) = if is_map { ("'{'", "'}'") } else { ("'['", "']'") };
        rows.select(&item, "','", |items| concat([open, &call("coalesce", [&items, "''"]), close]))
    }

    fn place(&self, slot: Slot, value: String) -> String {
        if slot.ty.is_optional() { call("coalesce", [&value, "'null'"]) } else { value }
    }
}
