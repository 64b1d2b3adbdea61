//! Decides which traits each type derives: those that its fields allow, and those that the user asked for.

use super::code::{Code, is_word, verbatim};
use super::module::Module;
use super::names::is_keyword;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::schema::{Definition, Shape, Type};
use std::collections::HashSet;

/// Every type has these where it can, so asking for one again changes nothing.
const SUPPLIED: [&str; 9] =
    ["Clone", "Copy", "Debug", "Default", "Deserialize", "Eq", "Hash", "PartialEq", "Serialize"];

/// What the user asked for.
#[derive(Default)]
pub struct Derives {
    paths: Vec<Code>,
    partial_ord: bool,
    ord: bool,
}

impl Derives {
    pub fn parse(typed: &[String], diagnostics: &mut Diagnostics) -> Self {
        let (mut derives, mut seen) = (Self::default(), HashSet::new());
        for text in typed {
            let from_root = text.trim().strip_prefix("::");
            let segments = Vec::from_iter(from_root.unwrap_or(text).split("::").map(str::trim));
            if !segments.iter().all(|segment| is_segment(segment)) {
                let message = format!("{text:?} is not the path of a derive macro");
                let help =
                    "give one path at a time, such as \"PartialOrd\" or \"utoipa::ToSchema\"";
                diagnostics.push(Diagnostic::error("invalid-derive", message).help(help));
                continue;
            }
            let path = segments.join("::");
            let standard = match segments[..] {
                [name] | ["std" | "core" | "serde", .., name] => name,
                _ => "",
            };
            match standard {
                "Ord" => (derives.ord, derives.partial_ord) = (true, true),
                "PartialOrd" => derives.partial_ord = true,
                _ if SUPPLIED.contains(&standard) || !seen.insert(path.clone()) => {}
                _ if from_root.is_some() => derives.paths.push(Code::trusted(format!("::{path}"))),
                _ => derives.paths.push(Code::trusted(path)),
            }
        }
        derives
    }
}

fn is_segment(text: &str) -> bool {
    text.strip_prefix("r#").map_or(is_word(text) && text != "_" && !is_keyword(text), is_word)
}

/// Which of a module's types have which trait.
pub struct Traits<'a> {
    module: &'a Module<'a>,
    copy: HashSet<&'a str>,
    eq: HashSet<&'a str>,
    default: HashSet<&'a str>,
}

impl<'a> Traits<'a> {
    pub fn new(module: &'a Module) -> Self {
        let copy = holders(module, |name, definition, copy| {
            definition.member_types().into_iter().all(|ty| match ty.required() {
                Type::String | Type::Bytes | Type::List(_) | Type::Map(_) => false,
                Type::Named(held) => copy.contains(&**held) && !module.is_boxed(name, ty),
                _ => true,
            })
        });
        let eq = holders(module, |_, definition, eq| {
            definition.member_types().into_iter().all(|ty| match ty.innermost() {
                Type::Float32 | Type::Float64 => false,
                Type::Named(held) => eq.contains(&**held) || !module.types.contains_key(held),
                _ => true,
            })
        });
        let default = holders(module, |name, definition, default| match &definition.shape {
            // A default key would put unrelated events on one key.
            _ if name == module.key => false,
            Shape::Record { fields } => fields.iter().all(|field| match &field.ty {
                Type::Named(held) => field.default.is_some() || default.contains(&**held),
                _ => true,
            }),
            Shape::Enum { default, .. } => default.is_some(),
            Shape::Union { .. } => false,
        });
        Self { module, copy, eq, default }
    }

    /// A derive knows neither the contract's defaults nor arrays of more than 32 bytes.
    pub fn needs_default_impl(&self, name: &str) -> bool {
        let mut fields = self.module.types[name].fields().iter();
        self.default.contains(name)
            && fields.any(|field| field.default.is_some() || matches!(field.ty, Type::Fixed(33..)))
    }

    pub fn needs_debug_impl(&self, name: &str) -> bool {
        self.module.types[name].fields().iter().any(|field| field.pii)
    }

    pub fn attribute(&self, name: &str, asked: &Derives) -> Code {
        let is_enum = matches!(self.module.types[name].shape, Shape::Enum { .. });
        let (eq, ordered) = (self.eq.contains(name), is_enum || name == self.module.key);
        let own = [
            (true, "Clone"),
            (self.copy.contains(name), "Copy"),
            (!self.needs_debug_impl(name), "Debug"),
            (self.default.contains(name) && !self.needs_default_impl(name), "Default"),
            (true, "PartialEq"),
            (eq, "Eq"),
            (ordered || asked.partial_ord, "PartialOrd"),
            (ordered || (asked.ord && eq), "Ord"),
            (eq, "Hash"),
        ];
        derive(own, &asked.paths)
    }

    pub fn view_attribute(&self, name: &str) -> Code {
        let (debug, eq) = (!self.needs_debug_impl(name), self.eq.contains(name));
        derive([(true, "Clone"), (debug, "Debug"), (true, "PartialEq"), (eq, "Eq")], &[])
    }
}

fn derive<const N: usize>(own: [(bool, &'static str); N], asked: &[Code]) -> Code {
    let own = own.into_iter().filter(|(holds, _)| *holds).map(|(_, it)| Code::trusted(it.into()));
    verbatim!("#[derive({})]", Code::joined(own.chain(asked.iter().cloned()), ", "))
}

/// The largest set of types of which each `holds`, given the set. Starting from all of them lets a cycle qualify.
fn holders<'a>(
    module: &'a Module,
    holds: impl Fn(&str, &Definition, &HashSet<&str>) -> bool,
) -> HashSet<&'a str> {
    let mut set: HashSet<&str> = module.types.keys().map(String::as_str).collect();
    loop {
        let before = set.len();
        for (name, definition) in module.types {
            if set.contains(&**name) && !holds(name, definition, &set) {
                set.remove(&**name);
            }
        }
        if set.len() == before {
            return set;
        }
    }
}
