//! Imports a `.proto` file as a contract that reads and writes the same bytes.

use super::draft::{Draft, Keys, field, keys};
use anyhow::{Context, Result, anyhow, bail};
use eventpact_model::schema::Type;
use heck::{ToShoutySnakeCase, ToSnakeCase};
use prost_reflect::{EnumDescriptor, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};
use protox::file::{
    ChainFileResolver, File, FileResolver, GoogleFileResolver, IncludeFileResolver,
};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::PathBuf;

const MAIN: &str = "the schema";
/// A longer reserved range is listed, and not written out.
const MAX_RANGE: u32 = 200;
const MAX_DEPTH: usize = 64;

struct Text(String);

impl FileResolver for Text {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        if name == MAIN {
            File::from_source(name, &self.0)
        } else {
            Err(protox::Error::file_not_found(name))
        }
    }
}

struct Importer {
    draft: Draft,
    package: String,
    /// The contract's names, by full name.
    named: HashMap<String, String>,
    depth: usize,
}

pub fn draft(
    text: &str,
    folders: Vec<PathBuf>,
    message: Option<&str>,
    name: Option<&str>,
) -> Result<Draft> {
    // The parser recurses. Braces in comments count too, which only a file near the limit would notice.
    let mut depth = 0;
    for brace in text.chars().filter(|c| "{}".contains(*c)) {
        depth = if brace == '{' { depth + 1 } else { usize::saturating_sub(depth, 1) };
        anyhow::ensure!(depth <= MAX_DEPTH, "it is past the limit of {MAX_DEPTH} levels of braces");
    }
    let mut files = ChainFileResolver::new();
    files.add(Text(text.into()));
    files.add(GoogleFileResolver::new());
    folders.into_iter().for_each(|folder| files.add(IncludeFileResolver::new(folder)));
    let mut compiler = protox::Compiler::with_file_resolver(files);
    // Only the debug form has the line.
    compiler.include_source_info(true).open_file(MAIN).map_err(|error| anyhow!("{error:?}"))?;
    let file = compiler.descriptor_pool().get_file_by_name(MAIN).context("it was not read")?;
    let mut messages = file.messages().enumerate();
    let found = messages
        .find(|(_, it)| message.is_none_or(|wanted| [it.name(), it.full_name()].contains(&wanted)));
    let (place, root) =
        found.with_context(|| format!("it has no message {}", message.unwrap_or("at all")))?;

    let draft = Draft::new(name.unwrap_or(root.name()));
    let named = HashMap::from([(root.full_name().to_owned(), draft.record())]);
    let mut importer = Importer { draft, package: file.package_name().into(), named, depth: 0 };
    let mut definition = importer.message(&root, root.name())?;
    let mut draft = importer.draft;
    draft.fields = definition
        .shift_remove("fields")
        .and_then(|fields| fields.as_object().cloned())
        .unwrap_or_default();
    draft.settings = definition;
    draft.settings.insert("format".into(), json!("protobuf"));
    if place > 0 {
        draft.lose(format!("the place of `{}` in its file. It becomes the first message, and `confluent` framing names a message by its place, so such events of earlier writers are refused", root.name()));
    }
    for unused in file.messages().filter(|it| !importer.named.contains_key(it.full_name())) {
        draft.lose(format!(
            "the message `{}`, which `{}` does not use; --message chooses the event",
            unused.name(),
            root.name()
        ));
    }
    Ok(draft)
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

impl Importer {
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
            self.draft.lose(format!("the name `{full}`, which is now `{}`. That changes no byte, but a registry may refuse it in the same subject", self.wire_name(on_wire)));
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

    fn reserved(&mut self, owner: &str, ranges: impl Iterator<Item = (i64, i64)>) -> Keys {
        let mut reserved = Keys::new();
        for (first, last) in ranges {
            if first < 1 || last - first >= MAX_RANGE.into() {
                self.draft.lose(format!("the reserved range {first} to {last} of `{owner}`"));
            } else {
                reserved.extend(
                    (first..=last).map(|number| (format!("removed_{number}"), json!(number))),
                );
            }
        }
        reserved
    }

    fn message(&mut self, message: &MessageDescriptor, name: &str) -> Result<Keys> {
        let (mut fields, file) = (Keys::new(), message.parent_file());
        let mut reserved = self.reserved(
            name,
            message.reserved_ranges().map(|range| (range.start.into(), i64::from(range.end) - 1)),
        );
        for oneof in message.oneofs().filter(|oneof| !oneof.is_synthetic()) {
            self.draft.lose(format!("the oneof `{}`. Its members are optional fields, of which a writer must set at most one", oneof.full_name()));
        }
        for own in message.fields() {
            let place = own.full_name();
            let Some(ty) = self.field(&own)? else {
                let kind = own
                    .field_descriptor_proto()
                    .r#type()
                    .as_str_name()
                    .trim_start_matches("TYPE_")
                    .to_lowercase();
                self.draft.lose(format!("the field `{place}`: no type has the bytes of its `{kind}`. Its number is reserved, and readers skip it"));
                reserved.insert(own.name().into(), json!(own.number()));
                continue;
            };
            if own.name().to_snake_case() != own.name() {
                self.draft
                    .lose(format!("the spelling of `{place}`, which the .proto has in snake case"));
            }
            if own.is_required() || own.field_descriptor_proto().default_value.is_some() {
                self.draft
                    .lose(format!("`required` or the default of `{place}`, which is now optional"));
            }
            let is_unsigned = own.kind() == Kind::Uint32 && !own.is_list();
            let is_deprecated = own
                .field_descriptor_proto()
                .options
                .as_ref()
                .is_some_and(|options| options.deprecated());
            let details = json!({
                "number": own.number(),
                "min": is_unsigned.then_some(0),
                "max": is_unsigned.then_some(u32::MAX),
                "deprecated": is_deprecated.then_some(true),
                "description": comment(&file, own.path()),
            });
            fields.insert(own.name().into(), field(&ty, details));
        }
        Ok(keys(
            json!({"description": comment(&file, message.path()), "wire_name": self.wire_name(name), "reserved": reserved, "fields": fields}),
        ))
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
        Ok(self.value(field)?.map(|ty| match () {
            () if field.is_list() || field.is_map() => Type::List(ty.into()),
            () if field.supports_presence() => ty.optional(),
            () => ty,
        }))
    }

    fn value(&mut self, field: &FieldDescriptor) -> Result<Option<Type>> {
        Ok(Some(match field.kind() {
            _ if field.is_group() => return Ok(None),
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
                "the names of the values of `{}`, which the .proto starts with `{prefix}`",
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
            "reserved": self.reserved(name, own.reserved_ranges().map(|range| ((*range.start()).into(), (*range.end()).into()))),
        }))
    }
}
