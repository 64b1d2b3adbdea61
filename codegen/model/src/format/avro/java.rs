//! What keeps the classes of Avro's Java compiler from compiling. It renames keywords itself.

use crate::format::Wire;
use crate::format::java::{Clash, Stem, collisions, first_part, is_among, is_keyword, may_collide};
use crate::schema::{Field, Shape, Type};
use std::sync::LazyLock;

/// What its classes name without a package, and the words that Java keeps from types and it does not rename.
const CLASSES: &str = "BinaryMessageDecoder BinaryMessageEncoder Boolean Double Float IndexOutOfBoundsException Integer \
    JsonSchemaParser Long Object Override SchemaStore SpecificData SuppressWarnings Utf8 java org permits sealed";

/// A record's own getters and variables, and the classes and packages that a variable would hide.
const MEMBERS: &str = "getClass() getClassSchema() getDecoder() getEncoder() getSchema() getSpecificData() DECODER \
    ENCODER serialVersionUID Boolean Double Float Integer JsonSchemaParser Long Utf8 java";
static STEMS: LazyLock<Vec<Stem>> = LazyLock::new(|| Stem::all(MEMBERS));

/// A description as a `doc`, which the compiler copies into a comment. There `\u` starts an escape unless its backslash
/// is doubled, and in 1.12.0 and before 1.11.5 `*/` ends the comment.
pub(super) fn doc(description: &str) -> String {
    let (mut doc, mut escapes) = (String::new(), false);
    for c in description.chars() {
        if (c == 'u' && escapes) || (c == '/' && doc.ends_with('*')) {
            doc.push('\\');
        }
        escapes = c == '\\' && !escapes;
        doc.push(c);
    }
    doc
}

pub fn clashes(wire: &Wire) -> Vec<Clash> {
    let mut clashes = Vec::new();
    // The key repeats fields of the value.
    for (ty, definition) in wire.types.iter().filter(|(ty, _)| wire.key.as_ref() != Some(ty)) {
        let full_name = wire.full_name(ty);
        match &definition.shape {
            Shape::Union { .. } => continue,
            Shape::Record { fields } => clashes.extend(record(wire, ty, fields)),
            Shape::Enum { symbols, .. } => {
                let symbols = symbols.iter().map(|it| (it.name.as_str(), vec![it.name.clone()]));
                clashes.extend(collisions(ty, "org", symbols));
            }
        }
        let fixed = definition.fields().iter().filter_map(|it| it.avro.fixed_name.as_deref());
        for full_name in fixed.chain([full_name]) {
            let (package, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
            if is_among(name, CLASSES) || (name == first_part(package) && !is_keyword(name)) {
                clashes.push(Clash::of_class(ty, name));
            }
        }
    }
    clashes
}

fn record(wire: &Wire, ty: &str, fields: &[Field]) -> Vec<Clash> {
    let is_record = |field: &Field| match field.ty.required() {
        Type::Named(name) => matches!(wire.types[name].shape, Shape::Record { .. }),
        _ => false,
    };
    let (mut own, mut clashes) = (MEMBERS.to_owned(), Vec::new());
    if fields.iter().any(has_logical_type) {
        own += " conversions";
    }
    // It calls static methods of the enums and records that a record holds, by their full names.
    for field in fields {
        let Some(name) = field.ty.named() else { continue };
        let is_enum = matches!(wire.types[name].shape, Shape::Enum { .. });
        let package = wire.full_name(name).rsplit_once('.').map_or("", |(package, _)| package);
        let first = first_part(package);
        if (is_enum || is_record(field)) && !is_keyword(first) && !is_among(first, &own) {
            own = format!("{own} {first}");
        }
        if (is_enum && first == "in") || (is_record(field) && first == "other") {
            clashes.push(Clash::of_package(name, first));
        }
    }
    let declarations = |field: &Field| {
        let (name, suffix) = accessor(&field.name, fields);
        let mut all = vec![["get", &name, &suffix, "()"].concat(), field.name.clone()];
        if is_record(field) {
            all.extend([format!("get{name}Builder{suffix}()"), format!("{}Builder", field.name)]);
        }
        all
    };
    if may_collide(&wire.types[ty], &[&STEMS[..], &Stem::all(&own[MEMBERS.len()..])].concat()) {
        clashes.extend(collisions(ty, &own, fields.iter().map(|it| (&*it.name, declarations(it)))));
    }
    clashes
}

fn has_logical_type(field: &Field) -> bool {
    field.ty.scalar().is_some_and(|scalar| scalar.row().logical.is_some())
}

/// What follows `get`, and the suffix by which it tells apart names that differ in their first letter's case or in
/// leading underscores.
fn accessor(name: &str, fields: &[Field]) -> (String, String) {
    let capitalised = |word: &str| with_first_letter(word, char::to_ascii_uppercase);
    let mut accessor = String::with_capacity(name.len());
    for mut word in name.split('_').map(str::chars) {
        accessor.extend(word.next().map(|first| first.to_ascii_uppercase()));
        accessor.push_str(word.as_str());
    }
    let is_reserved = |word: &str| is_keyword(word) || is_among(word, "Builder schema classSchema");
    if is_reserved(name)
        || (!name.starts_with('_')
            && is_reserved(&with_first_letter(name, char::to_ascii_lowercase)))
    {
        accessor.push('$');
    }
    let other_case = |word: &str| match capitalised(word) {
        same if same == word => with_first_letter(word, char::to_ascii_lowercase),
        upper => upper,
    };
    let bare = name.trim_start_matches('_');
    let shorter = (1..=name.len() - bare.len()).map(|cut| &name[cut..]);
    let mut rivals = Vec::from_iter(shorter.flat_map(|it| [it.to_owned(), other_case(it)]));
    if bare.starts_with(|c: char| c.is_ascii_uppercase()) {
        rivals.push(other_case(name));
    }
    let count = rivals.iter().filter(|it| fields.iter().any(|field| field.name == **it)).count();
    (accessor, count.checked_sub(1).map_or(String::new(), |index| format!("${index}")))
}

/// Leading underscores stay.
fn with_first_letter(word: &str, change: fn(&char) -> char) -> String {
    let first = word.len() - word.trim_start_matches('_').len();
    let mut changed = String::with_capacity(word.len());
    changed.extend(word.char_indices().map(|(at, c)| if at == first { change(&c) } else { c }));
    changed
}
