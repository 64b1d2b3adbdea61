//! Packages, classes and members, and how one file spells the types that it uses.

use eventpact_language::Module;
use eventpact_language::names::{self, Scope, is_among};
use eventpact_model::format::is_java_keyword;
use eventpact_model::schema::{Definition, Shape, Type};
use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToUpperCamelCase};
use std::collections::{BTreeSet, HashMap, HashSet};

/// The class that holds a package's roots and decoder. No type of a contract has an underscore.
pub const SCHEMAS: &str = "Schemas_";

/// Those that take no argument, as an accessor does.
const METHODS: &str = "clone decoder finalize getClass hashCode notify notifyAll toString wait";
/// A branch's class file is named after its union too, and a file's name has at most 255 bytes.
const LONGEST_NESTED: usize = 240;

/// Avro's and Protobuf's own generators use `<namespace>.<contract>.v<N>`, so ours lie one level down.
pub fn support_package(namespace: &str) -> String {
    let mut parts = Vec::from_iter(namespace.split('.').map(package_part));
    // Only the platform may define a class below `java`.
    if parts[0] == "java" {
        parts[0].push('_');
    }
    format!("{}.contracts", parts.join("."))
}

/// `class_` gains an underscore too, so that it differs from `class`.
fn package_part(word: &str) -> String {
    let is_reserved = is_java_keyword(word.trim_end_matches('_'));
    format!("{word}{}", if is_reserved { "_" } else { "" })
}

pub struct Names<'a> {
    pub package: String,
    support: &'a str,
    classes: HashMap<String, String>,
    declared: HashSet<String>,
}

impl<'a> Names<'a> {
    pub fn new(module: &Module, support: &'a str) -> Self {
        let contract = module.contract;
        let (root, name) = (support_package(&contract.namespace), package_part(&contract.name));
        let classes = names::types(module, &mut Scope::new(&|_| false));
        let declared = classes.values().cloned().collect();
        Self { package: format!("{root}.{name}.v{}", contract.version), support, classes, declared }
    }

    pub fn class(&self, name: &str) -> &str {
        &self.classes[name]
    }

    /// A record's accessors, an enum's constants, or the classes inside a union's.
    pub fn members(&self, name: &str, definition: &Definition) -> Vec<String> {
        let class = self.class(name);
        let reserved = |word: &str| match definition.shape {
            Shape::Record { .. } => is_java_keyword(word) || is_among(word, METHODS),
            Shape::Enum { .. } => false,
            Shape::Union { .. } => word == class,
        };
        let mut scope = Scope::new(&reserved);
        definition.identifiers(|member, number| {
            let words = names::words(member);
            let (wanted, joint) = match definition.shape {
                Shape::Record { .. } => (words.to_lower_camel_case(), ""),
                Shape::Enum { .. } => (words.to_shouty_snake_case(), "_"),
                _ if class.len() + words.len() > LONGEST_NESTED => (format!("Branch{number}"), ""),
                Shape::Union { .. } => (words.to_upper_camel_case(), ""),
            };
            scope.claim(wanted, &format!("{joint}{number}"))
        })
    }
}

/// One source file. A contract's type keeps its name, so a class that it hides is written in full.
pub struct File<'a> {
    names: &'a Names<'a>,
    /// The classes inside this one, which hide even the contract's.
    nested: HashSet<&'a str>,
    imports: BTreeSet<String>,
}

impl<'a> File<'a> {
    pub fn new(names: &'a Names, nested: &'a [String]) -> Self {
        Self {
            names,
            nested: nested.iter().map(String::as_str).collect(),
            imports: BTreeSet::new(),
        }
    }

    pub fn import(&mut self, package: &str, class: &str) -> String {
        let full = format!("{package}.{class}");
        if self.names.declared.contains(class) || self.nested.contains(class) {
            return full;
        }
        self.imports.extend((package != "java.lang").then_some(full));
        class.into()
    }

    pub fn lang(&mut self, class: &str) -> String {
        self.import("java.lang", class)
    }

    pub fn support(&mut self, class: &str) -> String {
        self.import(self.names.support, class)
    }

    pub fn own(&self, name: &str) -> String {
        match self.names.class(name) {
            class if self.nested.contains(class) => format!("{}.{class}", self.names.package),
            class => class.into(),
        }
    }

    /// `body` is the record that the type stands for, if it is a claim check.
    pub fn ty(&mut self, ty: &Type, body: Option<&str>) -> String {
        match ty {
            Type::Bool => "boolean".into(),
            Type::Int32 => "int".into(),
            Type::Int64 => "long".into(),
            Type::Float32 => "float".into(),
            Type::Float64 => "double".into(),
            _ => self.boxed(ty, body),
        }
    }

    fn boxed(&mut self, ty: &Type, body: Option<&str>) -> String {
        let mut holding = |class, keys: bool, item| {
            let keys = if keys { self.lang("String") + ", " } else { String::new() };
            format!("{}<{keys}{}>", self.import("java.util", class), self.boxed(item, body))
        };
        match ty {
            Type::List(item) => holding("List", false, item),
            Type::Map(item) => holding("Map", true, item),
            Type::Optional(item) => holding("Optional", false, item),
            Type::Named(name) => match body {
                Some(body) => format!("{}<{}>", self.support("ClaimCheck"), self.own(body)),
                None => self.own(name),
            },
            Type::Bool => self.lang("Boolean"),
            Type::Int32 => self.lang("Integer"),
            Type::Int64 => self.lang("Long"),
            Type::Float32 => self.lang("Float"),
            Type::Float64 => self.lang("Double"),
            Type::String => self.lang("String"),
            Type::Bytes | Type::Fixed(_) => self.support("Bytes"),
            Type::Uuid => self.import("java.util", "UUID"),
            Type::Date => self.import("java.time", "LocalDate"),
            Type::Time => self.import("java.time", "LocalTime"),
            Type::Timestamp | Type::TimestampMillis => self.import("java.time", "Instant"),
            Type::LocalTimestamp => self.import("java.time", "LocalDateTime"),
            Type::Decimal { .. } => self.import("java.math", "BigDecimal"),
        }
    }

    /// The file's text, with its package and imports before `declaration`.
    pub fn finish(self, declaration: &str) -> String {
        let imports = String::from_iter(self.imports.iter().map(|it| format!("import {it};\n")));
        let gap = if imports.is_empty() { "" } else { "\n" };
        format!("package {};\n\n{imports}{gap}{declaration}", self.names.package)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_has_no_keyword_and_is_not_the_platforms() {
        assert_eq!(support_package("java.new.java"), "java_.new_.java.contracts");
        assert_eq!(
            ["class", "class_", "record"].map(package_part),
            ["class_", "class__", "record"]
        );
    }
}
