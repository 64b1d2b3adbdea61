//! Named types and fields, as written.

use super::Text;
use super::keys::{AVRO_FORM, BRANCH, FIELD, TYPE};
use super::read::Keys;
use super::yaml::Node;
use crate::diagnostic::{Diagnostic, Diagnostics, Spanned};
use crate::schema::AvroForm;
use crate::sparse::{Sparse, Unset};
use heck::ToSnakeCase;

const MAX_MEMBERS: usize = 10_000;
const MAX_NAME: usize = 200;
/// The largest number that Protobuf takes.
const MAX_NUMBER: u32 = (1 << 29) - 1;

#[derive(Clone, Debug)]
pub struct DeclaredType {
    pub name: Text,
    pub description: Option<String>,
    pub wire_name: Option<Text>,
    pub numbers: Numbers,
    pub reserved: Numbers,
    /// `None` if it could not be read.
    pub shape: Option<DeclaredShape>,
}

/// Names with their Protobuf numbers.
pub type Numbers = Vec<(Text, u32)>;

#[derive(Clone, Debug)]
pub enum DeclaredShape {
    Record(Vec<DeclaredField>),
    Enum {
        symbols: Vec<Text>,
        default: Option<Text>,
    },
    /// A branch has only a name, a type, a description, a number and an Avro form.
    Union(Vec<DeclaredField>),
}

/// Values stay nodes, because only the resolved type says how to read them.
#[derive(Clone, Debug)]
pub struct DeclaredField {
    pub name: Text,
    /// `None` if the field could not be read.
    pub ty: Option<Text>,
    pub details: Sparse<Details>,
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub optional: bool,
    pub default: Option<Node>,
    pub description: Option<String>,
    pub aliases: Vec<Text>,
    pub deprecated: Option<String>,
    pub pii: bool,
    pub claim_check: bool,
    pub number: Option<Spanned<u32>>,
    pub min: Option<Node>,
    pub max: Option<Node>,
    pub max_length: Option<Spanned<u32>>,
    pub max_items: Option<Spanned<u32>>,
    pub pattern: Option<Text>,
    pub avro: Option<Spanned<AvroForm>>,
}

impl Unset for Details {
    const UNSET: &'static Self = &Self {
        optional: false,
        default: None,
        description: None,
        aliases: Vec::new(),
        deprecated: None,
        pii: false,
        claim_check: false,
        number: None,
        min: None,
        max: None,
        max_length: None,
        max_items: None,
        pattern: None,
        avro: None,
    };
}

/// What Avro and Protobuf both take as a name.
pub fn is_identifier(name: &str) -> bool {
    name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub fn is_snake_case(name: &str) -> bool {
    is_identifier(name)
        && !name.starts_with('_')
        && !name.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Reports a name that is no identifier.
pub(super) fn check_name(name: &Text, of: &str, diagnostics: &mut Diagnostics) -> bool {
    let valid = is_identifier(name);
    if !valid {
        let example = Some(name.to_snake_case()).filter(|name| is_identifier(name));
        let example = example.map(|name| format!(", such as `{name}`")).unwrap_or_default();
        diagnostics.push(
            Diagnostic::error("invalid-name", format!("`{}` cannot name {of} in Avro or Protobuf", name.value))
                .at(&name.span)
                .help(format!("write up to {MAX_NAME} ASCII letters, digits and `_`, not starting with a digit{example}")),
        );
    }
    valid
}

pub(super) fn names(keys: &Keys, key: &str, of: &str, diagnostics: &mut Diagnostics) -> Vec<Text> {
    let mut names = keys.texts(key, diagnostics).unwrap_or_default();
    limit(&mut names, |name| name, diagnostics);
    names.retain(|name| check_name(name, of, diagnostics));
    names
}

fn limit<T>(members: &mut Vec<T>, name: impl Fn(&T) -> &Text, diagnostics: &mut Diagnostics) {
    if let Some(first_too_many) = members.get(MAX_MEMBERS) {
        diagnostics.push(
            Diagnostic::error("limit-exceeded", format!("this is past the limit of {MAX_MEMBERS} types, fields, branches or symbols in one place"))
                .at(&name(first_too_many).span)
                .help("use a list or a map, or split the contract"),
        );
        members.truncate(MAX_MEMBERS);
    }
}

pub(super) fn types(keys: &Keys, diagnostics: &mut Diagnostics) -> Vec<DeclaredType> {
    let mut entries = keys.named("types", diagnostics);
    limit(&mut entries, |(name, _)| name, diagnostics);
    let declared = |(name, node): &(Text, Node)| {
        let errors = diagnostics.errors();
        let named = check_name(name, "a type", diagnostics);
        let keys = node.section(&TYPE, diagnostics).filter(|_| named);
        let already_explained = diagnostics.errors() > errors;
        DeclaredType {
            name: name.clone(),
            description: keys.as_ref().and_then(|keys| keys.prose("description", diagnostics)),
            wire_name: keys.as_ref().and_then(|keys| wire_name(keys, diagnostics)),
            numbers: keys.iter().flat_map(|keys| numbers(keys, "numbers", diagnostics)).collect(),
            reserved: keys.iter().flat_map(|keys| numbers(keys, "reserved", diagnostics)).collect(),
            shape: keys.and_then(|keys| shape(name, &keys, already_explained, diagnostics)),
        }
    };
    entries.into_iter().map(declared).collect()
}

pub(super) fn numbers(keys: &Keys, key: &str, diagnostics: &mut Diagnostics) -> Numbers {
    let mut entries = keys.named(key, diagnostics);
    limit(&mut entries, |(name, _)| name, diagnostics);
    let least = u32::from(key == "reserved");
    let number = |(name, node): &(Text, Node)| {
        let number = node.count(least..=MAX_NUMBER, diagnostics)?;
        check_name(name, "a member", diagnostics).then(|| (name.clone(), number))
    };
    entries.into_iter().filter_map(number).collect()
}

fn avro_form(keys: &Keys, diagnostics: &mut Diagnostics) -> Option<Spanned<AvroForm>> {
    let (key, node) = keys.entry("avro")?;
    let keys = node.section(&AVRO_FORM, diagnostics)?;
    let places = keys.get("null_at").into_iter().flat_map(Node::items);
    let value = AvroForm {
        null_at: places
            .filter_map(|node| node.count(0..=MAX_MEMBERS as u32, diagnostics))
            .collect(),
        fixed_name: full_name(&keys, "fixed_name", diagnostics).map(|name| name.value),
        logical_type: keys.text("logical_type", diagnostics).map(|name| name.value),
        precision: keys.count("precision", 1, diagnostics),
        scale: keys.count("scale", 0, diagnostics),
    };
    Some(Spanned { value, span: key.span.clone() })
}

pub(super) fn wire_name(keys: &Keys, diagnostics: &mut Diagnostics) -> Option<Text> {
    full_name(keys, "wire_name", diagnostics)
}

fn full_name(keys: &Keys, key: &str, diagnostics: &mut Diagnostics) -> Option<Text> {
    let name = keys.text(key, diagnostics)?;
    if !name.split('.').all(is_identifier) {
        let error =
            Diagnostic::error("invalid-name", format!("`{}` is not a full name", name.value));
        diagnostics.push(
            error
                .at(&name.span)
                .help("write names with dots between them, such as `com.example.Item`"),
        );
        return None;
    }
    Some(name)
}

fn shape(
    name: &Text,
    keys: &Keys,
    already_explained: bool,
    diagnostics: &mut Diagnostics,
) -> Option<DeclaredShape> {
    let has = |key| keys.entries.iter().any(|(name, _)| name.value == key);
    if let Some((key, _)) = keys.entry("default").filter(|_| has("fields") || has("one_of")) {
        let error =
            Diagnostic::error("conflicting-settings", "among types, only an enum has a `default`");
        diagnostics
            .push(error.at(&key.span).help("give the default to the field that has this type"));
    }
    match (has("fields"), has("symbols"), has("one_of")) {
        (true, false, false) => Some(DeclaredShape::Record(fields(keys, "fields", diagnostics))),
        (false, false, true) => Some(DeclaredShape::Union(fields(keys, "one_of", diagnostics))),
        (false, true, false) => {
            // `NULL` is a fair symbol, so this does not take it for a missing value.
            let default = keys
                .entries
                .iter()
                .find(|(key, node)| key.value == "default" && node.scalar() != Some(""));
            Some(DeclaredShape::Enum {
                symbols: names(keys, "symbols", "a symbol", diagnostics),
                default: default.and_then(|(_, node)| node.text(diagnostics)),
            })
        }
        (false, false, false) if already_explained => None,
        _ => {
            diagnostics.push(
                Diagnostic::error(
                    "invalid-type",
                    format!(
                        "`{}` needs exactly one of `fields`, `symbols` and `one_of`",
                        name.value
                    ),
                )
                .at(&name.span)
                .help("a record has `fields`, an enum has `symbols`, and a union has `one_of`"),
            );
            None
        }
    }
}

pub(super) fn fields(keys: &Keys, key: &str, diagnostics: &mut Diagnostics) -> Vec<DeclaredField> {
    let is_branch = key == "one_of";
    let mut entries = keys.named(key, diagnostics);
    limit(&mut entries, |(name, _)| name, diagnostics);
    let field = |(name, node): &(Text, Node)| {
        let named = check_name(name, if is_branch { "a branch" } else { "a field" }, diagnostics);
        let (ty, details) = if node.is_map() {
            let keys = node.section(if is_branch { &BRANCH } else { &FIELD }, diagnostics);
            keys.map_or_else(Default::default, |keys| {
                (keys.text("type", diagnostics), details(&keys, is_branch, diagnostics).into())
            })
        } else if node.is_null() || node.scalar().is_none() {
            diagnostics.push(
                node.mismatch("a type").help("write a type such as `string` or `list<string>`"),
            );
            Default::default()
        } else {
            (node.text(diagnostics), Sparse::default())
        };
        DeclaredField { name: name.clone(), ty: ty.filter(|_| named), details }
    };
    entries.into_iter().map(field).collect()
}

fn details(keys: &Keys, is_branch: bool, diagnostics: &mut Diagnostics) -> Details {
    let description = keys.prose("description", diagnostics);
    let avro = avro_form(keys, diagnostics);
    // A symbol, a number or a date never holds a `#`, so what follows one is a comment.
    let is_text = keys.get("type").and_then(Node::scalar).is_some_and(|ty| ty.contains("string"))
        || keys.entries.iter().any(|(key, node)| key.value == "default" && node.is_map());
    keys.require_whole(if is_text { &["pattern", "default"] } else { &["pattern"] }, diagnostics);
    let mut count = |key, range| {
        let node = keys.get(key)?;
        Some(Spanned { value: node.count(range, diagnostics)?, span: node.span.clone() })
    };
    let shared = Details {
        description,
        avro,
        number: count("number", 1..=MAX_NUMBER),
        ..Details::default()
    };
    if is_branch {
        return shared;
    }
    Details {
        max_length: count("max_length", 0..=i32::MAX as u32),
        max_items: count("max_items", 0..=i32::MAX as u32),
        optional: keys.flag("optional", diagnostics).unwrap_or(false),
        default: keys
            .entries
            .iter()
            .find(|(key, _)| key.value == "default")
            .map(|(_, node)| node.clone()),
        aliases: names(keys, "aliases", "a field", diagnostics),
        deprecated: keys.get("deprecated").and_then(|node| match node.as_flag() {
            Some(deprecated) => deprecated.then(String::new),
            None => node.prose(diagnostics),
        }),
        pii: keys.flag("pii", diagnostics).unwrap_or(false),
        claim_check: keys.flag("claim_check", diagnostics).unwrap_or(false),
        min: keys.get("min").cloned(),
        max: keys.get("max").cloned(),
        // Blanks at its ends are part of a pattern.
        pattern: keys.get("pattern").and_then(|node| match node.scalar() {
            Some(text) => Some(Spanned { value: text.into(), span: node.span.clone() }),
            None => {
                diagnostics.push(
                    node.mismatch("a regular expression")
                        .help("quote a pattern that starts with `[`"),
                );
                None
            }
        }),
        ..shared
    }
}
