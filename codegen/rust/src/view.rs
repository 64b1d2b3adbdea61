//! Generates an Avro module's `mod view`, whose types borrow their text and bytes from the message.

use super::avro;
use super::code::{Code, Lines, code, verbatim};
use super::definitions::{debug_impl, view_definition};
use super::derives::Traits;
use super::module::Module;
use eventpact_model::schema::Type;
use std::collections::HashSet;

/// The types that hold text or bytes, at any depth. A claim check stays owned.
fn borrowers<'a>(module: &'a Module) -> HashSet<&'a str> {
    fn borrows(ty: &Type, known: &HashSet<&str>) -> bool {
        match ty {
            Type::String | Type::Bytes | Type::Map(_) => true,
            Type::List(inner) | Type::Optional(inner) => borrows(inner, known),
            Type::Named(name) => known.contains(name.as_str()),
            _ => false,
        }
    }
    let mut known = HashSet::new();
    loop {
        let before = known.len();
        for (name, definition) in module.on_the_wire() {
            if definition.member_types().into_iter().any(|ty| borrows(ty, &known)) {
                known.insert(name.as_str());
            }
        }
        if known.len() == before {
            return known;
        }
    }
}

/// Writes the module, and returns what goes into `mod codec`.
pub fn views(module: &Module, traits: &Traits, out: &mut Lines) -> Code {
    let (borrowers, mut impls, value) = (borrowers(module), Vec::new(), &module.wire.value);
    out.doc(
        "The event's types as `Decoder::view` gives them: they borrow their text and bytes from the message.",
    );
    out.line(verbatim!("#[allow(missing_docs)]"));
    out.open(verbatim!("pub mod view"));
    let reached = module.wire.reached_from(value);
    for name in reached.into_iter().filter(|name| module.types.contains_key(*name)) {
        let ident = module.ident(name);
        if !borrowers.contains(name) {
            out.line(verbatim!("pub use super::{};", ident));
            continue;
        }
        out.doc(&format!("A borrowed `{ident}`."));
        out.line(traits.view_attribute(name));
        view_definition(module, name, &borrowers, out);
        if traits.needs_debug_impl(name) {
            impls.push(debug_impl(module, name, &code!(super::view::#ident<'_>)));
        }
        impls.extend(avro::reader(module, name, &code!(super::view::#ident<'a>), true));
    }
    out.close();
    let (path, ident) = (module.path(value), module.ident(value));
    let view =
        if borrowers.contains(&**value) { code!(super::view::#ident<'a>) } else { code!(Self) };
    code!(#(#impls)* impl Viewable for #path { type View<'a> = #view; })
}
