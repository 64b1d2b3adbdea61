//! The view of `decode.go`: a contract's functions, and its types as the support code's readers know them.

use crate::names::Names;
use crate::text::{imports, quoted};
use eventpact_language::{Avro, Encoding, Module, Root};
use eventpact_model::schema::{Field, Framing, Shape, Stream, Type};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
pub struct View<'a> {
    package: &'a str,
    imports: String,
    key: &'a str,
    event: &'a str,
    state: &'a str,
    subject: String,
    is_changelog: bool,
    value_root: String,
    key_root: String,
    bodies: Vec<Assignment<'a>>,
    types: Vec<Assignment<'a>>,
}

#[derive(Serialize)]
struct Assignment<'a> {
    /// Of a Go type.
    name: &'a str,
    value: String,
}

struct Printer<'a> {
    module: &'a Module<'a>,
    names: &'a Names,
    imports: BTreeSet<&'static str>,
}

pub fn view<'a>(module: &'a Module, names: &'a Names) -> View<'a> {
    let needed = BTreeSet::from(["context", "contracts", "contracts/internal/wire"]);
    let mut printer = Printer { module, names, imports: needed };
    let name = |source: &str| names.types[source].as_str();
    let types =
        module.types.keys().map(|it| Assignment { name: name(it), value: printer.definition(it) });
    let types = types.collect();
    let body =
        |root: Root| Assignment { name: name(root.record), value: printer.root(&root, true) };
    View {
        package: &names.package,
        key: name(&module.key),
        event: name(&module.wire.value),
        state: name(&module.wire.state),
        subject: quoted(module.subject.as_deref().unwrap_or_default()),
        is_changelog: module.contract.stream == Stream::Changelog,
        bodies: module.bodies().into_iter().map(body).collect(),
        value_root: printer.root(&module.value(), false),
        key_root: printer.root(&module.key(), false),
        types,
        imports: imports(&printer.imports),
    }
}

/// A slice with an element on each line, in a statement of a function.
fn slice(of: &str, elements: impl Iterator<Item = String>) -> String {
    match String::from_iter(elements.map(|element| format!("\t\t{{{element}}},\n"))) {
        lines if lines.is_empty() => "nil".into(),
        lines => format!("[]{of}{{\n{lines}\t}}"),
    }
}

impl Printer<'_> {
    fn root(&mut self, root: &Root, is_body: bool) -> String {
        let framing = match (root.framing, &root.encoding) {
            (Framing::None, _) => "wire.Unframed",
            (Framing::SingleObject, _) => "wire.SingleObject",
            (Framing::Confluent, Encoding::Protobuf) => "wire.ConfluentProtobuf",
            (Framing::Confluent, _) => "wire.Confluent",
        };
        let (import, function, rest) = match &root.encoding {
            Encoding::Text => ("contracts/internal/jsonread", "jsonread.TextKey", String::new()),
            Encoding::Json => {
                ("contracts/internal/jsonread", "jsonread.Root", format!(", {framing}"))
            }
            Encoding::Protobuf => {
                ("contracts/internal/protobuf", "protobuf.Root", format!(", {framing}"))
            }
            Encoding::Avro(avro) => {
                let function = if is_body { "avro.Body" } else { "avro.Root" };
                ("contracts/internal/avro", function, format!(", {framing}, {}", schemas(avro)))
            }
        };
        self.imports.extend([import].into_iter().chain(is_body.then_some("reflect")));
        format!("{function}(&type{}{rest})", self.names.types[root.record])
    }

    fn definition(&mut self, source: &str) -> String {
        match &self.module.types[source].shape {
            Shape::Record { fields } => {
                let fields = fields.iter().map(|field| self.field(field));
                format!("wire.Record({})", slice("wire.Field", fields))
            }
            Shape::Union { branches } => {
                self.imports.insert("reflect");
                let branches =
                    branches.iter().zip(&self.names.members[source]).map(|(it, holder)| {
                        format!(
                            "{}, Holder: reflect.TypeFor[{holder}]()",
                            self.field(&it.as_field())
                        )
                    });
                format!("wire.Union({})", slice("wire.Field", branches))
            }
            Shape::Enum { symbols, default } => {
                let symbols = symbols
                    .iter()
                    .map(|it| format!("Name: {}, Number: {}", quoted(&it.name), it.number));
                let fallback = quoted(default.as_deref().unwrap_or_default());
                format!("wire.Enum({fallback}, {})", slice("wire.Symbol", symbols))
            }
        }
    }

    fn field(&self, field: &Field) -> String {
        let Field { name, number, ty, .. } = field;
        let (default, aliases) = (&field.default, &field.aliases);
        let aliases = Vec::from_iter(aliases.iter().map(|alias| quoted(alias))).join(", ");
        let parts = [
            Some(format!("Name: {}, Number: {number}, Type: {}", quoted(name), self.ty(ty))),
            default.as_ref().map(|value| format!("Default: {}", quoted(&value.to_string()))),
            (!aliases.is_empty()).then(|| format!("Aliases: []string{{{aliases}}}")),
            field.presence.then(|| "Presence: true".into()),
            field.pii.then(|| "PII: true".into()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }

    fn ty(&self, ty: &Type) -> String {
        let name = match ty {
            Type::Optional(inner) => return format!("wire.Optional({})", self.ty(inner)),
            Type::List(inner) => return format!("wire.List({})", self.ty(inner)),
            Type::Map(inner) => return format!("wire.Map({})", self.ty(inner)),
            Type::Decimal { precision, scale } => {
                return format!("wire.Decimal({precision}, {scale})");
            }
            Type::Named(name) if self.module.types.contains_key(name) => {
                return format!("&type{}", self.names.types[name]);
            }
            // The one type that a package does not define.
            Type::Named(_) => "ClaimCheck",
            Type::Bool => "Bool",
            Type::Int32 => "Int32",
            Type::Int64 => "Int64",
            Type::Float32 => "Float32",
            Type::Float64 => "Float64",
            Type::String => "String",
            Type::Bytes => "Bytes",
            Type::Fixed(_) => "Fixed",
            Type::Uuid => "UUID",
            Type::Date => "Date",
            Type::Time => "Time",
            Type::Timestamp => "Timestamp",
            Type::TimestampMillis => "TimestampMillis",
            Type::LocalTimestamp => "LocalTimestamp",
        };
        format!("wire.{name}")
    }
}

/// The reader's schema unless it is today's writer's, and then the writers with today's first.
fn schemas(Avro { reader, current, writers }: &Avro) -> String {
    let reader = Some(reader.to_string()).filter(|reader| *reader != writers[current]);
    let mut writers = Vec::from_iter(writers);
    writers.sort_by_key(|(print, _)| *print != current);
    let writer = |(print, schema): (_, &String)| {
        format!("Fingerprint: {print:#018x}, Schema: {}", quoted(schema))
    };
    let writers = slice("avro.Writer", writers.into_iter().map(writer));
    format!("{}, {writers}", quoted(&reader.unwrap_or_default()))
}
