//! The lints that generated code allows. Of Clippy's, these are only the ones that a contract's own names, types or
//! text can trip, since users cannot act on them. `tests/fixtures` denies the rest.

use super::code::{Code, Ident, verbatim};
use super::module::Module;
use eventpact_model::schema::{Definition, Shape, Type};

/// For a contract's module. Users seldom use every type, and may include it in a module of the same name.
pub fn contract() -> [Code; 3] {
    [
        verbatim!(
            "#[allow(unused, deprecated, unreachable_pub, unnameable_types, unused_qualifications, nonstandard_style)]"
        ),
        verbatim!(
            "#[allow(elided_lifetimes_in_paths, variant_size_differences, rustdoc::bare_urls)]"
        ),
        verbatim!("#[allow(clippy::module_inception)]"),
    ]
}

/// For a version's module.
pub fn version(module: &Module) -> Option<Code> {
    allow([(module.recursive, "use_self")])
}

/// For a type or its view.
pub fn definition(module: &Module, name: &str) -> Option<Code> {
    let (definition, members) = (&module.types[name], module.members(name));
    let (types, fields) = (definition.member_types(), definition.fields());
    let is_record = matches!(definition.shape, Shape::Record { .. });
    let is_capitals = |it: &Ident| it.unraw().bytes().all(|byte| byte.is_ascii_uppercase());
    let bools = fields.iter().filter(|field| field.ty == Type::Bool).count();
    let is_described = is_described(definition);
    allow([
        (is_record && members.len() > 2, "struct_field_names"),
        (is_record && members.iter().any(is_underscored), "pub_underscore_fields"),
        (bools > 3, "struct_excessive_bools"),
        (!is_record && members.len() > 2, "enum_variant_names"),
        (matches!(definition.shape, Shape::Union { .. }), "large_enum_variant"),
        (
            is_capitals(module.ident(name)) || !is_record && members.iter().any(is_capitals),
            "upper_case_acronyms",
        ),
        (types.iter().any(|ty| nesting(ty) > 2), "type_complexity"),
        (is_described, "doc_markdown"),
        (is_described, "doc_lazy_continuation"),
        (definition.description.is_some(), "too_long_first_doc_paragraph"),
    ])
}

/// For `mod codec`, whose functions have a statement for each member and hold the contract's values.
pub fn codec(module: &Module) -> Option<Code> {
    let fields = || module.types.values().flat_map(Definition::fields);
    let is_float = |ty: &Type| matches!(ty, Type::Float32 | Type::Float64);
    let has_values =
        fields().any(|it| it.default.is_some() || it.min.is_some() || it.max.is_some());
    let mut members = module.types.keys().flat_map(|name| module.members(name));
    allow([
        (true, "too_many_lines"),
        (members.any(is_underscored), "used_underscore_binding"),
        (has_values && fields().any(|it| is_float(it.ty.innermost())), "approx_constant"),
        (fields().any(|it| it.pii), "missing_fields_in_debug"),
        // Its schemas hold the descriptions, patterns and defaults.
        (true, "unicode_not_nfc"),
        (true, "literal_string_with_formatting_args"),
    ])
}

/// For the function that returns a default, whose type is the field's.
pub fn default(module: &Module, holder: &str, ty: &Type) -> Option<Code> {
    allow([
        (ty.is_optional(), "unnecessary_wraps"),
        (module.is_boxed(holder, ty), "unnecessary_box_returns"),
        (nesting(ty) > 2, "type_complexity"),
    ])
}

/// For prost's structs, which have the shapes of the contract's types and the derives that prost chose.
#[cfg(feature = "protobuf")]
pub fn messages() -> Code {
    verbatim!(
        "#[allow(missing_debug_implementations, missing_copy_implementations, clippy::struct_field_names, \
         clippy::struct_excessive_bools, clippy::enum_variant_names, clippy::large_enum_variant, \
         clippy::derive_partial_eq_without_eq)]"
    )
}

fn allow<const N: usize>(lints: [(bool, &'static str); N]) -> Option<Code> {
    let applying = lints.into_iter().filter(|(applies, _)| *applies);
    let names = Code::joined(applying.map(|(_, it)| Code::trusted(format!("clippy::{it}"))), ", ");
    (!names.is_empty()).then(|| verbatim!("#[allow({})]", names))
}

fn is_underscored(member: &Ident) -> bool {
    member.unraw().starts_with('_')
}

fn is_described(definition: &Definition) -> bool {
    definition.description.is_some()
        || match &definition.shape {
            // A default or a pattern that holds a backtick is shown outside a code span.
            Shape::Record { fields } => fields
                .iter()
                .any(|it| it.description.is_some() || it.default.is_some() || it.pattern.is_some()),
            Shape::Union { branches } => branches.iter().any(|it| it.description.is_some()),
            Shape::Enum { .. } => false,
        }
}

fn nesting(ty: &Type) -> u32 {
    match ty {
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => 1 + nesting(inner),
        _ => 0,
    }
}
