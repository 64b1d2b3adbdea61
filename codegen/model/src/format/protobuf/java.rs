//! What keeps the Java of `protoc` from compiling: the options that prevent it, and the names that no option helps.

use super::{Item, Label, Member, Package, lower};
use crate::format::Wire;
use crate::format::java::{Clash, Stem, collisions, first_part, is_among, is_keyword, may_collide};
use crate::schema::{Shape, Type};
use std::cell::LazyCell;
use std::sync::LazyLock;

/// What its classes name without a package, and the words that Java keeps from types.
const CLASSES: &str = "NullPointerException RuntimeException SuppressWarnings com descriptor java permits record sealed \
    var yield";
/// The classes that a message declares or inherits.
const IN_MESSAGES: &str = "Builder BuilderParent ExtendableBuilder ExtendableMessage ExtendableMessageOrBuilder \
    FieldAccessorTable GeneratedExtension InternalOneOfEnum UnusedPrivateParameter";
const IN_ENUMS: &str = "EnumDesc VALUES value";
/// Those that are in scope where it names a class in full.
const VARIABLES: &str = "descriptor entry index input key m other output result size tag value";
/// A message's own, apart from those for which it renames a field.
const MEMBERS: &str = "getDescriptor() getDefaultInstance() getDefaultInstance(int) getParentForChildren() \
    getUnknownFieldSetBuilder() bitField0_";
static STEMS: LazyLock<Vec<Stem>> = LazyLock::new(|| Stem::all(MEMBERS));

/// The package with an underscore after each keyword, if it has one.
fn java_package(package: &str) -> Option<String> {
    let part = |part| if is_keyword(part) { format!("{part}_") } else { part.to_owned() };
    Some(Vec::from_iter(package.split('.').map(part)).join(".")).filter(|java| java != package)
}

/// The lines that a file needs, which for most files are none. `types` are the names that it declares.
pub(super) fn options(package: &Package, path: &str, types: &[&str]) -> String {
    let mut text = String::new();
    // The file's class is named after the file, with a suffix if a type has that name. It tries no other.
    let stem = camel(path.rsplit('/').next().unwrap_or(path).trim_end_matches(".proto"));
    let mut class = format!("{stem}OuterClass");
    if types.contains(&&*stem) && types.contains(&&*class) {
        while types.contains(&&*class) {
            class.push('_');
        }
        text += &format!("option java_outer_classname = \"{class}\";\n");
    }
    text.extend(java_package(&package.name).map(|it| format!("option java_package = \"{it}\";\n")));
    text
}

fn is_message(package: &Package, name: &str) -> bool {
    package.wrappers.contains_key(name) || package.messages.values().any(|it| it.name == name)
}

pub fn clashes(wire: &Wire) -> Vec<Clash> {
    let (package, mut clashes) = (LazyCell::new(|| lower::package(wire)), Vec::new());
    let (first, names) =
        (first_part(wire.package()), lower::type_names(wire, &mut Default::default()));
    if is_among(first, VARIABLES) {
        clashes.push(Clash::of_package(&wire.state, first));
    }
    let is_taken = |name: &str, inside: &str| {
        is_keyword(name)
            || is_among(name, CLASSES)
            || is_among(name, inside)
            || name == first
            // Each message has an interface beside it.
            || name.strip_suffix("OrBuilder").is_some_and(|rest| is_message(&package, rest))
    };
    let (enums, messages): (Vec<_>, Vec<_>) =
        wire.types.iter().partition(|(_, it)| matches!(it.shape, Shape::Enum { .. }));
    // The key repeats fields of the value.
    for (ty, definition) in messages.into_iter().filter(|(ty, _)| wire.key.as_ref() != Some(ty)) {
        let (name, is_union) = (&names[&**ty], matches!(definition.shape, Shape::Union { .. }));
        if is_taken(name, IN_MESSAGES) || (is_union && name == "OneOfCase") {
            clashes.push(Clash::of_class(ty, name));
        }
        if is_union {
            clashes.extend(members(
                &package,
                ty,
                &format!("{MEMBERS} getOneOfCase() ONEOF_NOT_SET"),
            ));
        } else if may_collide(definition, &STEMS) {
            clashes.extend(members(&package, ty, MEMBERS));
        }
    }
    for (ty, _) in enums {
        let enumeration = &package.enums[ty];
        if is_taken(&enumeration.name, IN_ENUMS) {
            clashes.push(Clash::of_class(ty, &enumeration.name));
        }
        let constants = |name: &String| vec![name.clone(), format!("{name}_VALUE")];
        let values = enumeration.values.iter().map(|it| (&*it.source, constants(&it.name)));
        clashes.extend(collisions(ty, &constants(&enumeration.unspecified).join(" "), values));
    }
    clashes
}

fn members(package: &Package, ty: &str, own: &str) -> Vec<Clash> {
    let members = &package.messages[ty].members;
    let has_rivals = members.iter().any(|it| has_rival_ending(&camel(&it.name)));
    let rivals = if has_rivals { &members[..] } else { &[] };
    collisions(ty, own, members.iter().map(|it| (&*it.source, declarations(package, rivals, it))))
}

#[derive(Clone, Copy, PartialEq)]
enum JavaType {
    Text,
    Enum,
    Message,
    Other,
}

fn kind(package: &Package, member: &Member) -> JavaType {
    match &member.slot.item {
        Item::Value(Type::Named(name)) if package.enums.contains_key(name) => JavaType::Enum,
        Item::Value(ty) => match super::scalar(ty) {
            Some("string") => JavaType::Text,
            Some(_) => JavaType::Other,
            None => JavaType::Message,
        },
        Item::Wrapper(_) => JavaType::Message,
    }
}

/// A field's getters and variables. Its setters clash only where those do. `others` may be its rivals.
fn declarations(package: &Package, others: &[Member], member: &Member) -> Vec<String> {
    let mut name = camel(&member.name);
    let rivals = |other| is_rival(package, member, other) || is_rival(package, other, member);
    if others.iter().any(rivals) {
        name += &member.number.to_string();
    }
    let (label, kind) = (member.slot.label, kind(package, member));
    let endings: &[&str] = match (label, kind) {
        (Label::Map, JavaType::Enum) => &["()", "Count()", "Map()", "Value()", "ValueMap()"],
        (Label::Map, _) => &["()", "Count()", "Map()"],
        (Label::Repeated, JavaType::Text) => &["(int)", "Count()", "List()", "Bytes(int)"],
        (Label::Repeated, JavaType::Enum) => {
            &["(int)", "Count()", "List()", "Value(int)", "ValueList()"]
        }
        (Label::Repeated, JavaType::Message) => &[
            "(int)",
            "Count()",
            "List()",
            "Builder(int)",
            "BuilderList()",
            "OrBuilder(int)",
            "OrBuilderList()",
        ],
        (Label::Repeated, JavaType::Other) => &["(int)", "Count()", "List()"],
        (_, JavaType::Text) => &["()", "Bytes()"],
        (_, JavaType::Enum) => &["()", "Value()"],
        (_, JavaType::Message) => &["()", "Builder()", "OrBuilder()"],
        (_, JavaType::Other) => &["()"],
    };
    let mut all = Vec::with_capacity(endings.len() + 2);
    all.extend(endings.iter().map(|ending| ["get", &name, ending].concat()));
    let variable = name[..1].to_ascii_lowercase() + &name[1..];
    all.push(match label {
        Label::Branch => member.name.to_ascii_uppercase(),
        _ => [&variable, "_"].concat(),
    });
    if label == Label::Map {
        all.push(format!("getMutable{name}()"));
    } else if kind == JavaType::Message {
        all.push(format!("{variable}Builder_"));
    }
    all
}

/// One of two rivals has such an ending. Most messages have none, and need no look at each pair of members.
fn has_rival_ending(name: &str) -> bool {
    ["Count", "List", "Value"].iter().any(|ending| name.ends_with(ending))
}

/// The clashes that `protoc` sees, and ends by putting each field's number after its name.
fn is_rival(package: &Package, member: &Member, other: &Member) -> bool {
    let repeats = |it: &Member| matches!(it.slot.label, Label::Repeated | Label::Map);
    // This saves spelling every pair of a wide record.
    if other.name.len() <= member.name.len() || other.name[..1] != member.name[..1] {
        return false;
    }
    match camel(&other.name).strip_prefix(&camel(&member.name)) {
        Some("Count" | "List") => repeats(member) && !repeats(other),
        Some("Value") => kind(package, member) == JavaType::Enum && member.slot.label != Label::Map,
        _ => false,
    }
}

/// A letter after an underscore or a digit starts a word.
fn camel(name: &str) -> String {
    let (mut camel, mut starts) = (String::with_capacity(name.len()), true);
    for c in name.chars() {
        if c.is_ascii_alphanumeric() {
            camel.push(if starts { c.to_ascii_uppercase() } else { c });
        }
        starts = !c.is_ascii_alphabetic();
    }
    camel
}
