//! Python's names for a contract's. A module imports under names that start with an underscore, and no contract's name
//! does, so only keywords and a few of the module's own names are reserved.

use eventpact_language::Module;
use eventpact_language::names::{self, Scope, is_among, words};
use eventpact_model::schema::{Definition, Shape};
use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use std::collections::HashMap;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

fn is_keyword(word: &str) -> bool {
    is_among(word, KEYWORDS)
}

/// `class_` gains an underscore too, so a contract's package does not depend on which others there are.
pub fn package(contract: &str) -> String {
    format!("{contract}{}", if is_keyword(contract.trim_end_matches('_')) { "_" } else { "" })
}

/// A record's attributes, or an enum's members.
pub fn members(definition: &Definition) -> Vec<String> {
    // A dataclass would take the method `type.mro` for the field's default.
    let reserved = |word: &str| is_keyword(word) || matches!(word, "decode" | "mro");
    let mut scope = Scope::new(&reserved);
    definition.identifiers(|name, number| {
        let wanted = match definition.shape {
            Shape::Enum { .. } => words(name).to_shouty_snake_case(),
            _ => words(name).to_snake_case(),
        };
        scope.claim(wanted, &format!("_{number}"))
    })
}

/// The classes of one module.
pub struct Names {
    types: HashMap<String, String>,
    branches: HashMap<String, Vec<String>>,
}

impl Names {
    pub fn new(module: &Module) -> Self {
        let reserved =
            |word: &str| is_keyword(word) || matches!(word, "CONTRACT" | "TOPIC" | "VERSION");
        let mut scope = Scope::new(&reserved);
        let types = names::types(module, &mut scope);
        let mut unions = Vec::from_iter(&module.written.types);
        unions.retain(|(_, definition)| matches!(definition.shape, Shape::Union { .. }));
        unions.sort_by_key(|(name, _)| *name);
        let classes = |(name, union): (&String, &Definition)| {
            let prefix = types[name].trim_end_matches('_');
            let class = |branch: &str, number: u32| {
                let wanted = format!("{prefix}{}", words(branch).to_upper_camel_case());
                scope.claim(wanted, &number.to_string())
            };
            (name.clone(), union.identifiers(class))
        };
        let branches = unions.into_iter().map(classes).collect();
        Self { types, branches }
    }

    pub fn of(&self, ty: &str) -> &str {
        &self.types[ty]
    }

    /// A class for each, in the contract's order.
    pub fn branches(&self, union: &str) -> &[String] {
        &self.branches[union]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use eventpact_model::schema::{Field, Type};

    #[test]
    fn a_reserved_word_gains_an_underscore() {
        assert_eq!(["item", "class", "class_"].map(package), ["item", "class_", "class__"]);
        let names = ["from", "decode", "userID", "user_id", "__init__", "date"];
        let fields = (1..).zip(names).map(|(number, name)| Field::new(name, Type::Bool, number));
        let record = Definition::new(Shape::record(fields.collect()));
        assert_eq!(members(&record), ["from_", "decode_", "user_id", "user_id_4", "init", "date"]);
    }
}
