//! Generates a module's structs and enums, and for `mod codec` their defaults, symbols and `Debug`.

use super::code::{Code, Ident, Lines, code, verbatim};
use super::derives::{Derives, Traits};
use super::literal::count;
use super::module::Module;
use super::scalar::temporal;
use super::{docs, lints, literal};
use eventpact_model::schema::{Definition, Field, Shape, Symbol, Type};
use std::collections::{BTreeSet, HashSet};

pub fn definitions(module: &Module, traits: &Traits, derives: &Derives, out: &mut Lines) {
    out.headed(|out| {
        let mut public =
            Speller { module, in_codec: false, borrowers: None, imports: BTreeSet::new() };
        for (name, definition) in module.types {
            out.doc(&docs::definition(name, definition));
            out.line(traits.attribute(name, derives));
            public.definition(name, out);
        }
        let map = public.imports.remove("BTreeMap");
        let rest = Vec::from_iter(public.imports.iter().map(|name| Ident::new((*name).into())));
        let rest = match &rest[..] {
            [] => None,
            [one] => Some(verbatim!("use ::eventpact_runtime::{};", one)),
            all => Some(verbatim!("use ::eventpact_runtime::{{{}}};", Code::joined(all, ", "))),
        };
        rest.into_iter()
            .chain(map.then(|| verbatim!("use ::std::collections::BTreeMap;")))
            .collect()
    });
}

pub fn impls(module: &Module, traits: &Traits) -> Code {
    let one = |(name, definition): (&String, &Definition)| {
        [
            field_defaults(module, name),
            traits.needs_default_impl(name).then(|| default_impl(module, name)),
            traits.needs_debug_impl(name).then(|| debug_impl(module, name, &module.path(name))),
            match &definition.shape {
                Shape::Enum { symbols, default } => {
                    Some(symbol_table(module, name, symbols, default.as_deref()))
                }
                _ => None,
            },
        ]
    };
    module.types.iter().flat_map(one).collect()
}

/// A record or a union of `mod view`. `borrowers` are the types that have a view.
pub fn view_definition(module: &Module, name: &str, borrowers: &HashSet<&str>, out: &mut Lines) {
    Speller { module, in_codec: false, borrowers: Some(borrowers), imports: BTreeSet::new() }
        .definition(name, out);
}

/// Spells types: by their short names, unless the contract has taken those.
struct Speller<'a> {
    module: &'a Module<'a>,
    in_codec: bool,
    /// Present in `mod view`.
    borrowers: Option<&'a HashSet<&'a str>>,
    imports: BTreeSet<&'static str>,
}

impl<'a> Speller<'a> {
    fn in_codec(module: &'a Module) -> Self {
        Self { module, in_codec: true, borrowers: None, imports: BTreeSet::new() }
    }

    fn definition(&mut self, name: &str, out: &mut Lines) {
        let module = self.module;
        let (ident, members) = (module.ident(name), module.members(name));
        let life = self.borrowers.map(|_| verbatim!("<'a>"));
        out.lines(lints::definition(module, name));
        match &module.types[name].shape {
            Shape::Record { fields } => {
                out.open(verbatim!("pub struct {}{}", ident, life));
                for (field, ident) in fields.iter().zip(members) {
                    if life.is_none() || field.deprecated.is_some() {
                        out.doc(&docs::field(field));
                    }
                    if let Some(advice) = &field.deprecated {
                        out.line(docs::deprecation(advice));
                    }
                    out.line(verbatim!("pub {}: {},", ident, self.field(name, field)));
                }
            }
            Shape::Enum { symbols, default } => {
                out.open(verbatim!("pub enum {}", ident));
                for (Symbol { name, .. }, variant) in symbols.iter().zip(members) {
                    if default.as_ref() == Some(name) {
                        out.doc(&format!("`{name}`, and any symbol that is newer than this code."));
                        out.line(verbatim!("#[default]"));
                    } else {
                        out.doc(&format!("`{name}`"));
                    }
                    out.line(verbatim!("{},", variant));
                }
            }
            Shape::Union { branches } => {
                out.open(verbatim!("pub enum {}{}", ident, life));
                for (branch, variant) in branches.iter().zip(members) {
                    let fallback = format!("The branch `{}`.", branch.name);
                    out.doc(&docs::described(branch.description.as_deref(), fallback));
                    out.line(verbatim!("{}({}),", variant, self.member(name, &branch.ty)));
                }
            }
        }
        out.close();
    }

    fn field(&mut self, holder: &str, field: &Field) -> Code {
        let mut bodies = self.module.wire.bodies.iter();
        match bodies.find(|body| body.holder == holder && body.field == field.name) {
            Some(body) => {
                // A body is fetched apart from its event, so it borrows nothing.
                let record = if self.in_codec || self.borrowers.is_some() {
                    self.module.path(&body.record)
                } else {
                    self.ty(&Type::Named(body.record.clone()))
                };
                self.wrapped("ClaimCheck", &field.ty, record)
            }
            None => self.member(holder, &field.ty),
        }
    }

    fn member(&mut self, holder: &str, ty: &Type) -> Code {
        match self.module.is_boxed(holder, ty) {
            true => {
                let inner = self.ty(ty.required());
                self.wrapped("Box", ty, inner)
            }
            false => self.ty(ty),
        }
    }

    /// `wrapper<inner>`, in an `Option` if `ty` is optional.
    fn wrapped(&mut self, wrapper: &'static str, ty: &Type, inner: Code) -> Code {
        let wrapped = self.generic(wrapper, inner);
        if ty.is_optional() { self.generic("Option", wrapped) } else { wrapped }
    }

    fn ty(&mut self, ty: &Type) -> Code {
        let (name, arguments) = match ty {
            Type::Bool => return verbatim!("bool"),
            Type::Int32 => return verbatim!("i32"),
            Type::Int64 => return verbatim!("i64"),
            Type::Float32 => return verbatim!("f32"),
            Type::Float64 => return verbatim!("f64"),
            Type::Fixed(size) => return verbatim!("[u8; {}]", count(*size)),
            Type::String if self.borrowers.is_some() => return verbatim!("&'a str"),
            Type::Bytes if self.borrowers.is_some() => return verbatim!("&'a [u8]"),
            Type::String => return self.name("String"),
            Type::Uuid => return self.name("Uuid"),
            Type::Named(name) if self.borrowers.is_some_and(|all| all.contains(name.as_str())) => {
                return verbatim!("{}<'a>", self.module.ident(name));
            }
            Type::Named(name) if self.in_codec || self.borrowers.is_some() => {
                return self.module.path(name);
            }
            Type::Named(name) => return verbatim!("{}", self.module.ident(name)),
            Type::Bytes => ("Vec", verbatim!("u8")),
            Type::Decimal { precision, scale } => {
                ("Decimal", verbatim!("{}, {}", count(*precision), count(*scale)))
            }
            Type::List(item) => ("Vec", self.ty(item)),
            Type::Optional(value) => ("Option", self.ty(value)),
            Type::Map(value) => {
                ("BTreeMap", verbatim!("{}, {}", self.ty(&Type::String), self.ty(value)))
            }
            _ => match temporal(ty).expect("every other type is a date or a time").name {
                name @ "DateTime" => (name, self.name("Utc")),
                name => return self.name(name),
            },
        };
        self.generic(name, arguments)
    }

    fn generic(&mut self, name: &'static str, arguments: Code) -> Code {
        verbatim!("{}<{}>", self.name(name), arguments)
    }

    fn name(&mut self, name: &'static str) -> Code {
        let (home, in_prelude) = match name {
            "Option" => ("::std::option", true),
            "Box" => ("::std::boxed", true),
            "Vec" => ("::std::vec", true),
            "String" => ("::std::string", true),
            "BTreeMap" => ("::std::collections", false),
            _ => ("::eventpact_runtime", false),
        };
        if !self.in_codec && self.module.defines(name) || self.borrowers.is_some() && !in_prelude {
            return Code::trusted(format!("{home}::{name}"));
        }
        self.imports.extend((!in_prelude).then_some(name));
        Code::trusted(name.into())
    }
}

/// The associated function that gives a field's default.
pub fn default_fn(field: &Ident) -> Ident {
    Ident::new(format!("default_{}", field.unraw()))
}

fn field_defaults(module: &Module, record: &str) -> Option<Code> {
    let function = |(field, ident): (&Field, &Ident)| {
        let (ty, default) = (&field.ty, field.default.as_ref()?);
        let value = literal::member(module, record, ty, default);
        let constant = literal::is_const(module, record, ty, default).then(|| code!(const));
        let (doc, allow) =
            (format!(" The default of `{}`.", field.name), lints::default(module, record, ty));
        let (function, ty) = (default_fn(ident), Speller::in_codec(module).field(record, field));
        Some(code!(#[doc = #doc] #[must_use] #allow pub #constant fn #function() -> #ty { #value }))
    };
    let functions: Code = module.fields(record).filter_map(function).collect();
    let path = module.path(record);
    (!functions.is_empty()).then(|| code!(impl #path { #functions }))
}

fn default_impl(module: &Module, record: &str) -> Code {
    let fields = module.fields(record).map(|(field, ident)| match (&field.default, &field.ty) {
        (Some(_), _) => {
            let function = default_fn(ident);
            code!(#ident: Self::#function())
        }
        (None, Type::Fixed(_)) => code!(#ident: [0; _]),
        (None, Type::Optional(_)) => code!(#ident: None),
        (None, _) => {
            let ty = Speller::in_codec(module).field(record, field);
            code!(#ident: <#ty>::default())
        }
    });
    let path = module.path(record);
    code!(impl Default for #path { fn default() -> Self { Self { #(#fields),* } } })
}

pub fn debug_impl(module: &Module, record: &str, path: &Code) -> Code {
    let fields = module.fields(record).map(|(field, ident)| {
        let name = ident.unraw();
        let value = if field.pii { code!(Redacted) } else { code!(self.#ident) };
        code!(out.field(#name, &#value);)
    });
    let name = module.ident(record).to_string();
    code! {
        impl fmt::Debug for #path {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                let mut out = f.debug_struct(#name);
                #(#fields)*
                out.finish()
            }
        }
    }
}

fn symbol_table(module: &Module, name: &str, symbols: &[Symbol], default: Option<&str>) -> Code {
    let variants = || symbols.iter().zip(module.members(name));
    let fallback = match variants().find(|(symbol, _)| Some(&*symbol.name) == default) {
        Some((_, variant)) => code!(Some(Self::#variant)),
        None => code!(None),
    };
    let rows = variants().map(|(Symbol { name, number, .. }, variant)| {
        let number = count(*number);
        code!((#variant, #name, #number))
    });
    let path = module.path(name);
    code!(symbols!(#path, #fallback, [#(#rows),*]);)
}
