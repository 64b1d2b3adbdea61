//! Generates a module's structs and enums, and for `mod codec` their defaults, symbols and `Debug`.

use super::derives::{Derives, Traits};
use super::module::{Module, count};
use super::scalar::temporal;
use super::{docs, literal};
use eventpact_model::schema::{Field, Shape, Symbol, Type};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::{BTreeSet, HashSet};
use syn::ext::IdentExt;

pub fn definitions(module: &Module, derives: &Derives) -> (TokenStream, TokenStream) {
    let traits = Traits::new(module);
    let mut public = Speller { module, in_codec: false, borrowers: None, imports: BTreeSet::new() };
    let (mut definitions, mut impls) = (TokenStream::new(), TokenStream::new());
    for (name, definition) in module.types {
        definitions.extend(docs::definition(name, definition));
        definitions.extend(traits.attribute(name, derives));
        definitions.extend(public.definition(name));
        impls.extend(field_defaults(module, name));
        if traits.needs_default_impl(name) {
            impls.extend(default_impl(module, name));
        }
        if traits.needs_debug_impl(name) {
            impls.extend(debug_impl(module, name, &module.path(name)));
        }
        if let Shape::Enum { symbols, default } = &definition.shape {
            impls.extend(symbol_table(module, name, symbols, default.as_deref()));
        }
    }
    let map = public.imports.remove("BTreeMap").then(|| {
        quote!(
            use ::std::collections::BTreeMap;
        )
    });
    let rest: Vec<Ident> = public.imports.iter().map(|name| format_ident!("{name}")).collect();
    let rest = (!rest.is_empty()).then(|| quote!(use ::eventpact_runtime::{#(#rest),*};));
    (quote!(#rest #map #definitions), impls)
}

/// A record or a union of `mod view`. `borrowers` are the types that have a view.
pub fn view_definition(module: &Module, name: &str, borrowers: &HashSet<&str>) -> TokenStream {
    Speller { module, in_codec: false, borrowers: Some(borrowers), imports: BTreeSet::new() }
        .definition(name)
}

/// Spells types: by their short names, unless the contract has taken those.
struct Speller<'a> {
    module: &'a Module<'a>,
    in_codec: bool,
    /// Present in `mod view`.
    borrowers: Option<&'a HashSet<&'a str>>,
    imports: BTreeSet<&'static str>,
}

impl Speller<'_> {
    fn definition(&mut self, name: &str) -> TokenStream {
        let module = self.module;
        let (ident, members) = (module.ident(name), module.members(name));
        let life = self.borrowers.map(|_| quote!(<'a>));
        match &module.types[name].shape {
            Shape::Record { fields } => {
                let docs = fields.iter().map(|field| {
                    (life.is_none() || field.deprecated.is_some()).then(|| docs::field(field))
                });
                let types = fields.iter().map(|field| self.field(name, field));
                quote!(pub struct #ident #life { #(#docs pub #members: #types),* })
            }
            Shape::Enum { symbols, default } => {
                let attributes = symbols.iter().map(|Symbol { name, .. }| {
                    if default.as_ref() != Some(name) {
                        return docs::own(&format!("`{name}`"));
                    }
                    let doc = docs::own(&format!(
                        "`{name}`, and any symbol that is newer than this code."
                    ));
                    quote!(#doc #[default])
                });
                quote!(pub enum #ident { #(#attributes #members),* })
            }
            Shape::Union { branches } => {
                let docs = branches.iter().map(|branch| {
                    docs::described(
                        branch.description.as_deref(),
                        &format!("The branch `{}`.", branch.name),
                    )
                });
                let types = branches.iter().map(|branch| self.member(name, &branch.ty));
                quote!(pub enum #ident #life { #(#docs #members(#types)),* })
            }
        }
    }

    fn field(&mut self, holder: &str, field: &Field) -> TokenStream {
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

    fn member(&mut self, holder: &str, ty: &Type) -> TokenStream {
        match self.module.is_boxed(holder, ty) {
            true => {
                let inner = self.ty(ty.required());
                self.wrapped("Box", ty, inner)
            }
            false => self.ty(ty),
        }
    }

    /// `wrapper<inner>`, in an `Option` if `ty` is optional.
    fn wrapped(&mut self, wrapper: &'static str, ty: &Type, inner: TokenStream) -> TokenStream {
        let wrapped = self.generic(wrapper, inner);
        if ty.is_optional() { self.generic("Option", wrapped) } else { wrapped }
    }

    fn ty(&mut self, ty: &Type) -> TokenStream {
        let (name, arguments) = match ty {
            Type::Bool => return quote!(bool),
            Type::Int32 => return quote!(i32),
            Type::Int64 => return quote!(i64),
            Type::Float32 => return quote!(f32),
            Type::Float64 => return quote!(f64),
            Type::Fixed(size) => {
                let size = count(*size);
                return quote!([u8; #size]);
            }
            Type::String if self.borrowers.is_some() => return quote!(&'a str),
            Type::Bytes if self.borrowers.is_some() => return quote!(&'a [u8]),
            Type::String => return self.name("String"),
            Type::Uuid => return self.name("Uuid"),
            Type::Named(name) if self.borrowers.is_some_and(|all| all.contains(name.as_str())) => {
                let ident = self.module.ident(name);
                return quote!(#ident<'a>);
            }
            Type::Named(name) if self.in_codec || self.borrowers.is_some() => {
                return self.module.path(name);
            }
            Type::Named(name) => {
                let ident = self.module.ident(name);
                return quote!(#ident);
            }
            Type::Bytes => ("Vec", quote!(u8)),
            Type::Decimal { precision, scale } => {
                let (precision, scale) = (count(*precision), count(*scale));
                ("Decimal", quote!(#precision, #scale))
            }
            Type::List(item) => ("Vec", self.ty(item)),
            Type::Optional(value) => ("Option", self.ty(value)),
            Type::Map(value) => {
                let (key, value) = (self.ty(&Type::String), self.ty(value));
                ("BTreeMap", quote!(#key, #value))
            }
            _ => match temporal(ty).expect("every other type is a date or a time").name {
                name @ "DateTime" => (name, self.name("Utc")),
                name => return self.name(name),
            },
        };
        self.generic(name, arguments)
    }

    fn generic(&mut self, name: &'static str, arguments: TokenStream) -> TokenStream {
        let name = self.name(name);
        quote!(#name<#arguments>)
    }

    fn name(&mut self, name: &'static str) -> TokenStream {
        let ident = format_ident!("{name}");
        let (home, in_prelude) = match name {
            "Option" => (quote!(::std::option), true),
            "Box" => (quote!(::std::boxed), true),
            "Vec" => (quote!(::std::vec), true),
            "String" => (quote!(::std::string), true),
            "BTreeMap" => (quote!(::std::collections), false),
            _ => (quote!(::eventpact_runtime), false),
        };
        if !self.in_codec && self.module.defines(name) || self.borrowers.is_some() && !in_prelude {
            return quote!(#home::#ident);
        }
        self.imports.extend((!in_prelude).then_some(name));
        quote!(#ident)
    }
}

/// The associated function that gives a field's default.
pub fn default_fn(field: &Ident) -> Ident {
    format_ident!("default_{}", field.unraw())
}

fn field_defaults(module: &Module, record: &str) -> Option<TokenStream> {
    let mut speller = Speller { module, in_codec: true, borrowers: None, imports: BTreeSet::new() };
    let function = |(field, ident): (&Field, &Ident)| {
        let value = literal::member(module, record, &field.ty, field.default.as_ref()?);
        let doc = docs::own(&format!("The default of `{}`.", field.name));
        let (function, ty) = (default_fn(ident), speller.field(record, field));
        Some(quote!(#doc pub fn #function() -> #ty { #value }))
    };
    let functions: TokenStream = module.fields(record).filter_map(function).collect();
    let path = module.path(record);
    (!functions.is_empty()).then(|| quote!(impl #path { #functions }))
}

fn default_impl(module: &Module, record: &str) -> TokenStream {
    let fields = module.fields(record).map(|(field, ident)| match (&field.default, &field.ty) {
        (Some(_), _) => {
            let function = default_fn(ident);
            quote!(#ident: Self::#function())
        }
        (None, Type::Fixed(_)) => quote!(#ident: [0; _]),
        (None, _) => quote!(#ident: Default::default()),
    });
    let path = module.path(record);
    quote!(impl Default for #path { fn default() -> Self { Self { #(#fields),* } } })
}

pub fn debug_impl(module: &Module, record: &str, path: &TokenStream) -> TokenStream {
    let fields = module.fields(record).map(|(field, ident)| {
        let name = ident.unraw().to_string();
        let value = if field.pii { quote!(Redacted) } else { quote!(self.#ident) };
        quote!(out.field(#name, &#value);)
    });
    let name = module.ident(record).to_string();
    quote! {
        impl<'a> fmt::Debug for #path {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                let mut out = f.debug_struct(#name);
                #(#fields)*
                out.finish()
            }
        }
    }
}

fn symbol_table(
    module: &Module,
    name: &str,
    symbols: &[Symbol],
    default: Option<&str>,
) -> TokenStream {
    let variants = || symbols.iter().zip(module.members(name));
    let fallback = match variants().find(|(symbol, _)| Some(&*symbol.name) == default) {
        Some((_, variant)) => quote!(Some(Self::#variant)),
        None => quote!(None),
    };
    let rows = variants().map(|(Symbol { name, number, .. }, variant)| {
        let number = count(*number);
        quote!((#variant, #name, #number))
    });
    let path = module.path(name);
    quote!(symbols!(#path, #fallback, [#(#rows),*]);)
}
