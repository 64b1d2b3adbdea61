//! How TypeScript spells names, types, strings and comments.
//!
//! The support code is `$`, and the description of a type `Item` is `$Item`. No name of a contract has that sign.

use eventpact_language::Module;
use eventpact_language::names::{self, Scope};
use eventpact_model::schema::{Definition, Type};
use heck::ToLowerCamelCase;
use std::collections::HashMap;

/// What a module uses or exports besides its types.
const RESERVED_TYPES: [&str; 5] = ["CONTRACT", "ReadonlyMap", "TOPIC", "Uint8Array", "VERSION"];

/// A keyword is a fine property. These are what every object has, or what JavaScript calls on one.
const RESERVED_PROPERTIES: [&str; 7] = [
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

/// The identifier of each of a module's types.
pub struct Names(HashMap<String, String>);

impl std::ops::Index<&str> for Names {
    type Output = str;

    fn index(&self, source: &str) -> &str {
        &self.0[source]
    }
}

/// A type as programs see it, and as the support code is told of it.
pub struct Spelled {
    pub declared: String,
    pub described: String,
}

impl Names {
    pub fn new(module: &Module) -> Self {
        Self(names::types(module, &mut Scope::new(&|name| RESERVED_TYPES.contains(&name))))
    }

    pub fn ty(&self, ty: &Type) -> Spelled {
        let (declared, described) = match ty {
            Type::Bool => ("boolean", "bool".into()),
            Type::Int32 | Type::Float32 | Type::Float64 => ("number", ty.to_string()),
            Type::Int64 => ("bigint", ty.to_string()),
            Type::String | Type::Uuid | Type::Date | Type::Time => ("string", ty.to_string()),
            Type::LocalTimestamp => ("string", "localTimestamp".into()),
            Type::Bytes | Type::Fixed(_) => ("Uint8Array", ty.to_string()),
            Type::Timestamp => ("$.Timestamp", ty.to_string()),
            Type::TimestampMillis => ("$.Timestamp", "timestampMillis".into()),
            Type::Decimal { .. } => ("$.Decimal", ty.to_string()),
            Type::List(item) if matches!(**item, Type::List(_) | Type::Optional(_)) => {
                return self.ty(item).inside("list", "readonly (", ")[]");
            }
            Type::List(item) => return self.ty(item).inside("list", "readonly ", "[]"),
            Type::Map(item) => return self.ty(item).inside("map", "ReadonlyMap<string, ", ">"),
            Type::Optional(item) => return self.ty(item).optional(),
            Type::Named(source) => {
                let name = &self.0[source];
                return Spelled { declared: name.clone(), described: format!("${name}") };
            }
        };
        Spelled { declared: declared.into(), described: format!("$.{described}") }
    }

    /// `$$Body` is how the body travels.
    pub fn claim(&self, body: &str) -> Spelled {
        let name = &self[body];
        Spelled {
            declared: format!("$.ClaimCheck<{name}>"),
            described: format!("$.claim($${name})"),
        }
    }
}

impl Spelled {
    pub fn optional(self) -> Self {
        self.inside("optional", "", " | null")
    }

    fn inside(self, function: &str, before: &str, after: &str) -> Self {
        Self {
            declared: format!("{before}{}{after}", self.declared),
            described: format!("$.{function}({})", self.described),
        }
    }
}

/// A record's properties, in lower camel case.
pub fn properties(record: &Definition) -> Vec<String> {
    let reserved = |name: &str| RESERVED_PROPERTIES.contains(&name);
    let mut scope = Scope::new(&reserved);
    record.identifiers(|name, number| {
        scope.claim(names::words(name).to_lower_camel_case(), &format!("_{number}"))
    })
}

/// A string literal. JSON stays readable in single quotes.
pub fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    match text.contains('"') {
        true => format!("'{}'", json[1..json.len() - 1].replace("\\\"", "\"").replace('\'', "\\'")),
        false => json,
    }
}

/// A JSDoc comment, with `indent` before each line but the first. The lines stay text: no tag, HTML or comment's end.
pub fn comment(lines: &[String], deprecation: Option<&str>, indent: &str) -> String {
    let mut lines = Vec::from_iter(lines.iter().map(|line| escaped(line)));
    lines.extend(deprecation.map(|advice| format!("@deprecated {}", escaped(advice))));
    if let [line] = &lines[..] {
        return format!("/** {line} */");
    }
    let starred = |line: &String| format!("{indent} * {line}").trim_end().to_owned() + "\n";
    format!("/**\n{}{indent} */", String::from_iter(lines.iter().map(starred)))
}

fn escaped(line: &str) -> String {
    let (mut text, mut last) = (String::new(), ' ');
    for next in line.chars() {
        if next == '<' || next == '@' && !last.is_alphanumeric() || next == '/' && last == '*' {
            text.push('\\');
        }
        text.push(next);
        last = next;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use eventpact_model::schema::{Field, Shape};

    #[test]
    fn a_property_hides_no_method_of_an_object_and_keeps_its_name_beside_a_later_twin() {
        let names = ["to_string", "__proto__", "class", "user_id", "userId"];
        let fields = (1..).zip(names).map(|(number, name)| Field::new(name, Type::Bool, number));
        let record = Definition::new(Shape::record(fields.collect()));
        assert_eq!(properties(&record), ["toString_", "proto", "class", "userId", "userId_5"]);
    }

    #[test]
    fn a_description_stays_text() {
        let lines = ["*/ @internal <b> item@1".to_owned()];
        assert_eq!(comment(&lines, None, ""), r"/** *\/ \@internal \<b> item@1 */");
        assert_eq!(comment(&["A.".into()], Some(""), ""), "/**\n * A.\n * @deprecated\n */");
    }

    #[test]
    fn a_literal_keeps_its_quotes_and_backslashes() {
        assert_eq!(quoted("a\\\n"), r#""a\\\n""#);
        assert_eq!(quoted(r#""it's \"\\""#), r#"'"it\'s \\"\\\\"'"#);
    }
}
