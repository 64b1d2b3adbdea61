//! A scalar or a symbol, inside the checks that its field asks for.

use super::{Position, Source, Walk};
use crate::Dialect;
use crate::postgres::{array, string, type_name};
use crate::text::{call, clause, parenthesised, words};
use eventpact_model::plan::{Value, column_type};
use eventpact_model::schema::{Symbol, Type, pattern};
use serde_json::Value as Json;

impl Walk<'_> {
    fn read(&self, ty: &Type, source: &Source, at: &Position) -> String {
        match source {
            Source::Mapped(Value::Scalar { value, .. }) => self.expr(value, at),
            Source::Mapped(Value::Aggregate { rows, value, .. }) => {
                let value = self.printer.expr(value);
                parenthesised(&words([
                    clause("SELECT", &value),
                    self.printer.rows(*rows, Vec::new()),
                ]))
            }
            Source::Constant(json) => self.constant(ty, json),
            Source::Kept(kept) if matches!(ty, Type::Bytes | Type::Fixed(_)) => {
                self.pg.call("kept_bytes", [kept])
            }
            Source::Kept(kept) => {
                let name = type_name(&column_type(ty)).unwrap_or_default();
                format!("{}::{name}", self.pg.call("kept_text", [kept]))
            }
            Source::Sql(sql) => sql.clone(),
            _ => self.pg.literal(None, &column_type(ty)),
        }
    }

    fn constant(&self, ty: &Type, json: &Json) -> String {
        let text = json.as_str().map_or_else(|| json.to_string(), str::to_owned);
        match ty {
            Type::Bytes | Type::Fixed(_) => call("decode", [&string(&text), "'base64'"]),
            _ => self.pg.literal(Some(&text), &column_type(ty)),
        }
    }

    pub(super) fn symbol(
        &self,
        symbols: &[Symbol],
        default: Option<&str>,
        source: &Source,
        at: &Position,
    ) -> String {
        let names = array(symbols.iter().map(|symbol| string(&symbol.name)), "text");
        let symbol = match source {
            Source::Mapped(Value::Reason) => {
                call("coalesce", [self.reason, &string(&symbols[0].name)])
            }
            _ => self.read(&Type::String, source, at),
        };
        let mut arguments = vec![symbol, names, string(&at.path)];
        if let Source::Kept(_) = source {
            let fallback = symbols.iter().position(|symbol| Some(symbol.name.as_str()) == default);
            arguments.extend(fallback.map(|index| (index + 1).to_string()));
        }
        self.encoding.symbol(symbols, &self.pg.call("symbol", arguments))
    }

    pub(super) fn checked(&self, ty: &Type, source: &Source, at: &Position) -> String {
        let mut value =
            self.pg.valid_moment(&self.read(ty, source, at), &column_type(ty), &at.path);
        if let (Type::Int32, Source::Mapped(_)) = (ty, source) {
            // Its column may have become a bigint since. Until then this costs nothing.
            value += "::integer";
        }
        let mut checks = match ty {
            Type::Fixed(size) => vec![("valid_fixed", size.to_string())],
            Type::Decimal { precision, scale } => {
                vec![("valid_decimal", format!("{precision}, {scale}"))]
            }
            _ => Vec::new(),
        };
        // A kept state was published, so it outlives a tightened limit.
        if !matches!(source, Source::Kept(_)) {
            let field = at.field;
            let portable = field.pattern.as_deref().and_then(|text| pattern::portable(text).ok());
            checks.extend(field.min.as_ref().map(|min| ("at_least", self.constant(ty, min))));
            checks.extend(field.max.as_ref().map(|max| ("at_most", self.constant(ty, max))));
            checks.extend(field.max_length.map(|length| ("max_length", length.to_string())));
            checks.extend(portable.map(|pattern| ("matching", string(&pattern))));
        }
        for (routine, limit) in checks {
            value = self.pg.call(routine, [value, limit, string(&at.path)]);
        }
        value
    }
}
