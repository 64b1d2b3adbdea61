//! Decides which traits each type derives: those that its fields allow, and those that the user asked for.

use super::module::Module;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::schema::{Definition, Shape, Type};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::HashSet;
use syn::parse::Parser;

/// Every type has these where it can, so asking for one again changes nothing.
const SUPPLIED: [&str; 9] =
    ["Clone", "Copy", "Debug", "Default", "Deserialize", "Eq", "Hash", "PartialEq", "Serialize"];

/// What the user asked for.
#[derive(Default)]
pub struct Derives {
    paths: Vec<syn::Path>,
    partial_ord: bool,
    ord: bool,
}

impl Derives {
    pub fn parse(typed: &[String], diagnostics: &mut Diagnostics) -> Self {
        let (mut derives, mut seen) = (Self::default(), HashSet::new());
        for text in typed {
            let Ok(path) = syn::Path::parse_mod_style.parse_str(text) else {
                let message = format!("{text:?} is not the path of a derive macro");
                let help =
                    "give one path at a time, such as \"PartialOrd\" or \"utoipa::ToSchema\"";
                diagnostics.push(Diagnostic::error("invalid-derive", message).help(help));
                continue;
            };
            let segments: Vec<String> = path.segments.iter().map(|s| s.ident.to_string()).collect();
            let standard = match &segments[..] {
                [name] => name,
                [root, .., name] if ["std", "core", "serde"].contains(&root.as_str()) => name,
                _ => "",
            };
            match standard {
                "Ord" => (derives.ord, derives.partial_ord) = (true, true),
                "PartialOrd" => derives.partial_ord = true,
                _ if SUPPLIED.contains(&standard) || !seen.insert(segments.join("::")) => {}
                _ => derives.paths.push(path),
            }
        }
        derives
    }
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

    pub fn attribute(&self, name: &str, asked: &Derives) -> TokenStream {
        let is_enum = matches!(self.module.types[name].shape, Shape::Enum { .. });
        let (eq, ordered) = (self.eq.contains(name), is_enum || name == self.module.key);
        let own = [
            (true, quote!(Clone)),
            (self.copy.contains(name), quote!(Copy)),
            (!self.needs_debug_impl(name), quote!(Debug)),
            (self.default.contains(name) && !self.needs_default_impl(name), quote!(Default)),
            (true, quote!(PartialEq)),
            (eq, quote!(Eq)),
            (ordered || asked.partial_ord, quote!(PartialOrd)),
            (ordered || (asked.ord && eq), quote!(Ord)),
            (eq, quote!(Hash)),
        ];
        let own = own.into_iter().filter_map(|(holds, name)| holds.then_some(name));
        let asked = &asked.paths;
        quote!(#[derive(#(#own),* #(, #asked)*)])
    }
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
