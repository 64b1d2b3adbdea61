//! Imports a `.proto` file as a contract that reads and writes the same bytes.

mod editions;
mod files;
mod options;

pub use files::Imports;

use super::draft::{Draft, Keys, field, keys};
use anyhow::{Context, Result, bail};
use eventpact_model::diagnostic::quoted;
use eventpact_model::schema::Type;
use heck::{ToShoutySnakeCase, ToSnakeCase};
use prost_reflect::{EnumDescriptor, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};
use serde_json::{Value, json};
use std::collections::HashMap;

/// A longer reserved range is listed, and not written out.
const MAX_RANGE: u32 = 200;
const MAX_DEPTH: usize = 64;

struct Importer<'a> {
    draft: Draft,
    package: String,
    /// The contract's names, by full name.
    named: HashMap<String, String>,
    depth: usize,
    /// The fields of the event that are its key.
    key: &'a [String],
}

pub fn draft(
    file: &FileDescriptor,
    message: Option<&str>,
    name: Option<&str>,
    key: &[String],
) -> Result<Draft> {
    let pool = file.parent_pool();
    let nested = pool.all_messages().filter(|it| it.parent_file() == *file && !it.is_map_entry());
    let is_wanted = |it: &MessageDescriptor| {
        message.is_none_or(|wanted| format!(".{}", it.full_name()).ends_with(&format!(".{wanted}")))
    };
    let root = file.messages().chain(nested).find(is_wanted);
    let root =
        root.with_context(|| format!("it has no message {}", message.unwrap_or("at all")))?;

    let draft = Draft::new(name.unwrap_or(root.name()));
    let named = HashMap::from([(root.full_name().to_owned(), draft.record())]);
    let mut importer =
        Importer { draft, package: file.package_name().into(), named, depth: 0, key };
    let mut definition = importer.message(&root, root.name())?;
    let mut draft = importer.draft;
    draft.fields = definition
        .shift_remove("fields")
        .and_then(|fields| fields.as_object().cloned())
        .unwrap_or_default();
    draft.settings = definition;
    draft.settings.insert("format".into(), json!("protobuf"));
    if file.messages().next().as_ref() != Some(&root) {
        draft.lose(format!("the place of `{}` in its file. It becomes the first message, and `confluent` framing identifies a message by its position, so events that earlier writers framed this way cannot be read", root.name()));
    }
    for unused in file.messages().filter(|it| !importer.named.contains_key(it.full_name())) {
        draft.lose(format!(
            "the message `{}`, which `{}` does not use; choose the event with --message",
            unused.name(),
            root.name()
        ));
    }
    Ok(draft)
}

/// A message between two markers, with no length before it.
fn is_group(field: &FieldDescriptor) -> bool {
    let is_message = field.kind().as_message().is_some() && !field.is_map();
    field.is_group() || (is_message && options::has_feature(field, "message_encoding", "DELIMITED"))
}

fn comment(file: &FileDescriptor, path: &[i32]) -> Option<String> {
    let place = file
        .file_descriptor_proto()
        .source_code_info
        .as_ref()?
        .location
        .iter()
        .find(|it| it.path == path)?;
    let text = place.leading_comments.as_ref().or(place.trailing_comments.as_ref())?;
    Some(Vec::from_iter(text.trim().lines().map(str::trim)).join("\n"))
}

impl Importer<'_> {
    fn wire_name(&self, name: &str) -> String {
        format!("{}.{name}", self.package).trim_start_matches('.').into()
    }

    /// The type's name in the contract. `define` runs the first time.
    fn named(
        &mut self,
        full: &str,
        define: impl FnOnce(&mut Self, &str) -> Result<Keys>,
    ) -> Result<Type> {
        if let Some(name) = self.named.get(full) {
            return Ok(Type::Named(name.clone()));
        }
        let short = full.rsplit('.').next().unwrap_or(full);
        let name = self.draft.type_name(short);
        self.named.insert(full.into(), name.clone());
        let on_wire = if self.wire_name(short) == full
            && (name == short || short.starts_with(char::is_lowercase))
        {
            short
        } else {
            &name
        };
        if self.wire_name(on_wire) != full {
            self.draft.lose(format!("the name `{full}`, which is now `{}`. The encoding is the same, but a registry may refuse it in the same subject", self.wire_name(on_wire)));
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            bail!("`{full}` is past the limit of {MAX_DEPTH} types inside each other");
        }
        let definition = define(self, on_wire)?;
        self.depth -= 1;
        self.draft.types.insert(name.clone(), definition.into());
        Ok(Type::Named(name))
    }

    /// A `.proto` reserves names and numbers apart, and a contract in pairs. Which goes with which makes no difference.
    fn reserved<'n>(
        &mut self,
        owner: &str,
        ranges: impl Iterator<Item = (i64, i64)>,
        mut names: impl Iterator<Item = &'n str>,
    ) -> Keys {
        let mut reserved = Keys::new();
        for (first, last) in ranges {
            if first < 1 || last - first >= MAX_RANGE.into() {
                self.draft.lose(format!("the reserved range {first} to {last} of `{owner}`"));
                continue;
            }
            for number in first..=last {
                let name = names.next().map_or(format!("removed_{number}"), String::from);
                reserved.insert(name, json!(number));
            }
        }
        for name in names {
            self.draft.lose(format!(
                "the reserved name `{name}` of `{owner}`, for which no number is reserved"
            ));
        }
        reserved
    }

    fn message(&mut self, message: &MessageDescriptor, name: &str) -> Result<Keys> {
        let (mut fields, file) = (Keys::new(), message.parent_file());
        let mut reserved = self.reserved(
            name,
            message.reserved_ranges().map(|range| (range.start.into(), i64::from(range.end) - 1)),
            message.reserved_names(),
        );
        for oneof in message.oneofs().filter(|oneof| !oneof.is_synthetic()) {
            self.draft.lose(format!("the oneof `{}`. Its members are now optional fields, and a writer must set at most one", oneof.full_name()));
        }
        for extension in message.extensions() {
            self.draft.lose(format!(
                "the extension `{}`. Its number is reserved, and readers skip it",
                extension.full_name()
            ));
            reserved.insert(format!("removed_{}", extension.number()), json!(extension.number()));
        }
        for own in message.fields() {
            let place = own.full_name();
            let Some(ty) = self.field(&own)? else {
                let kind = own.field_descriptor_proto().r#type().as_str_name();
                let kind = if is_group(&own) {
                    "group".into()
                } else {
                    kind.trim_start_matches("TYPE_").to_lowercase()
                };
                self.draft.lose(format!("the field `{place}`: no field type is encoded like `{kind}`. Its number is reserved, and readers skip it"));
                reserved.insert(own.name().into(), json!(own.number()));
                continue;
            };
            if own.name().to_snake_case() != own.name() {
                self.draft.lose(format!(
                    "the spelling of `{place}`, which the generated .proto spells in snake case"
                ));
            }
            let ty = self.presence(&own, ty);
            let (limits, lost) = options::limits(&own, &ty);
            if !lost.is_empty() {
                self.draft.lose(format!("the validation of `{place}` by {}", quoted(lost)));
            }
            let mut details = keys(
                json!({"number": own.number(), "default": options::default(&own).filter(|_| !ty.is_optional())}),
            );
            details.retain(|_, value| !value.is_null());
            details.extend(limits);
            details.extend(keys(json!({
                "pii": options::flag(&own, "debug_redact").then_some(true),
                "deprecated": options::flag(&own, "deprecated").then_some(true),
                "description": comment(&file, own.path()),
            })));
            fields.insert(own.name().into(), field(&ty, details.into()));
        }
        Ok(keys(
            json!({"description": comment(&file, message.path()), "wire_name": self.wire_name(name), "reserved": reserved, "fields": fields}),
        ))
    }

    /// Makes a field optional where its readers can tell an absent value from all others.
    fn presence(&mut self, field: &FieldDescriptor, ty: Type) -> Type {
        let (place, is_message) = (field.full_name(), field.kind().as_message().is_some());
        let is_required =
            field.is_required() || options::has_feature(field, "field_presence", "LEGACY_REQUIRED");
        let is_implicit = options::has_feature(field, "field_presence", "IMPLICIT")
            && !is_message
            && field.containing_oneof().is_none();
        // A contract always writes a required record, and a scalar that has a default.
        let is_written = options::default(field).is_some() && field.containing_oneof().is_none();
        // A message that is still being defined would always hold itself.
        let is_whole =
            is_message && ty.named().is_none_or(|name| self.draft.types.contains_key(name));
        if !field.supports_presence() || is_implicit || is_written || (is_required && is_whole) {
            return ty;
        }
        if self.depth == 0 && self.key.iter().any(|name| name == field.name()) {
            self.draft.lose(format!("the presence of `{place}`, since a key is never null. Zero or empty text is not written"));
            return ty;
        }
        if is_required {
            self.draft.lose(format!("that `{place}` is `required`. It is optional, so that a zero is written too; never leave it null"));
        }
        if options::has_default(field) {
            self.draft
                .lose(format!("the default of `{place}`, which is now null where it is absent"));
        }
        ty.optional()
    }

    /// `None` where no type has its bytes.
    fn field(&mut self, field: &FieldDescriptor) -> Result<Option<Type>> {
        if let Some(entry) = field.kind().as_message().filter(|_| field.is_map()) {
            if entry.map_entry_key_field().kind() == Kind::String {
                return Ok(self
                    .value(&entry.map_entry_value_field())?
                    .map(|ty| Type::Map(ty.into())));
            }
            self.draft.lose(format!(
                "that `{}` is a map. Its keys are not strings, so it is a list of entries",
                field.full_name()
            ));
        }
        let is_repeated = field.is_list() || field.is_map();
        let ty = if is_group(field) { None } else { self.value(field)? };
        Ok(ty.map(|ty| if is_repeated { Type::List(ty.into()) } else { ty }))
    }

    fn value(&mut self, field: &FieldDescriptor) -> Result<Option<Type>> {
        Ok(Some(match field.kind() {
            Kind::Bool => Type::Bool,
            Kind::Int32 => Type::Int32,
            Kind::Int64 => Type::Int64,
            Kind::Uint32 => {
                self.draft.lose(format!(
                    "the `uint32` of `{}`, which is now an `int64` with the same bytes",
                    field.full_name()
                ));
                Type::Int64
            }
            Kind::Uint64 => {
                self.draft.lose(format!(
                    "the `uint64` of `{}`, which is now an `int64` with the same bytes. From 2^63 on, a value reads as negative",
                    field.full_name()
                ));
                Type::Int64
            }
            Kind::Float => Type::Float32,
            Kind::Double => Type::Float64,
            Kind::String => Type::String,
            Kind::Bytes => Type::Bytes,
            Kind::Message(message) if message.full_name() == "google.protobuf.Timestamp" => {
                self.draft.lose("the nanoseconds of a Timestamp: `timestamp` has microseconds");
                Type::Timestamp
            }
            Kind::Message(message) => {
                self.named(message.full_name(), |this, name| this.message(&message, name))?
            }
            Kind::Enum(own) if own.values().all(|value| (0..1 << 29).contains(&value.number())) => {
                self.named(own.full_name(), |this, name| Ok(this.enumeration(&own, name)))?
            }
            Kind::Enum(own) => {
                self.draft.lose(format!(
                    "the names of the values of `{}`, whose numbers a contract's enum cannot have. It is an `int32` with the same bytes",
                    own.full_name()
                ));
                Type::Int32
            }
            _ => return Ok(None),
        }))
    }

    fn enumeration(&mut self, own: &EnumDescriptor, name: &str) -> Keys {
        let prefix = format!("{}_", name.to_shouty_snake_case());
        // The .proto puts the prefix back.
        let has_prefix = own.values().all(|value| {
            value
                .name()
                .strip_prefix(&prefix)
                .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
        });
        if !has_prefix {
            self.draft.lose(format!(
                "the names of the values of `{}`, which the generated .proto prefixes with `{prefix}`",
                own.full_name()
            ));
        }
        let mut numbers = Keys::new();
        for value in own.values() {
            if numbers.values().any(|number| *number == value.number()) {
                self.draft.lose(format!("the alias `{}`", value.full_name()));
            } else {
                numbers.insert(
                    value.name()[if has_prefix { prefix.len() } else { 0 }..].into(),
                    json!(value.number()),
                );
            }
        }
        keys(json!({
            "description": comment(&own.parent_file(), own.path()),
            "wire_name": self.wire_name(name),
            "symbols": numbers.keys().cloned().collect::<Value>(),
            "default": numbers.iter().find(|(_, number)| **number == 0).map(|(symbol, _)| symbol),
            "numbers": numbers,
            "reserved": self.reserved(name, own.reserved_ranges().map(|range| ((*range.start()).into(), (*range.end()).into())), own.reserved_names().map(|name| name.strip_prefix(&prefix).filter(|rest| rest.starts_with(char::is_alphabetic)).unwrap_or(name))),
        }))
    }
}
