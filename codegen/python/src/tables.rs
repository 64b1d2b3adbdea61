//! The calls that end a module and tell the support code about its types. `schema.py` and `roots.py` define them.

use crate::names::Names;
use crate::text::quoted;
use eventpact_language::{Avro, Encoding, Module, Root, docs};
use eventpact_model::schema::{Definition, Envelope, Field, Format, Parts, Shape, Stream, Type};
use serde_json::Value;

pub struct Tables<'a> {
    pub module: &'a Module<'a>,
    pub names: &'a Names,
}

/// The support module that reads this root.
pub fn format_module(root: &Root) -> &'static str {
    match root.encoding {
        Encoding::Avro(_) => "avro_format",
        Encoding::Protobuf => "protobuf_format",
        Encoding::Json | Encoding::Text => "json_format",
    }
}

impl Tables<'_> {
    pub fn calls(&self, roots: &[Root]) -> Vec<String> {
        let Self { module, names } = self;
        let types = module.types.iter().flat_map(|(name, it)| self.definition(name, it));
        let truth = |is: bool| if is { "True" } else { "False" };
        let event = format!(
            "_decoder.event({}, {}, is_changelog={}, has_envelope={})",
            names.of(&module.wire.value),
            names.of(&module.key),
            truth(module.contract.stream == Stream::Changelog),
            truth(module.contract.envelope != Envelope::None),
        );
        types.chain(roots.iter().map(|root| self.root(root))).chain([event]).collect()
    }

    fn definition(&self, name: &str, definition: &Definition) -> Vec<String> {
        let class = self.names.of(name);
        let record = |class: &str, fields: &[Field]| {
            let fields = fields.iter().map(|field| self.field(name, field));
            call("_schema.record", [class.into()].into_iter().chain(fields))
        };
        match &definition.shape {
            Shape::Record { fields } => vec![record(class, fields)],
            Shape::Union { branches } => (branches.iter().zip(self.names.branches(name)))
                .map(|(branch, class)| record(class, &[branch.as_field()]))
                .collect(),
            Shape::Enum { symbols, default } => {
                let numbers = Vec::from_iter(symbols.iter().map(|symbol| symbol.number));
                let default = default.as_ref().map(|it| format!(", default={}", quoted(it)));
                vec![format!("_schema.enum({class}, {numbers:?}{})", default.unwrap_or_default())]
            }
        }
    }

    fn field(&self, holder: &str, field: &Field) -> String {
        let is_protobuf = self.module.contract.format == Format::Protobuf;
        let aliases = Vec::from_iter(field.aliases.iter().map(|alias| quoted(alias)));
        let arguments = [
            Some(quoted(&field.name)),
            Some(self.ty(&field.ty, self.module.wire.body_of(holder, &field.name))),
            is_protobuf.then(|| field.number.to_string()),
            (is_protobuf && field.presence).then(|| "presence=True".into()),
            field.default.as_ref().map(|value| format!("default={}", quoted(&value.to_string()))),
            (!aliases.is_empty()).then(|| format!("aliases=[{}]", aliases.join(", "))),
            field.pii.then(|| "pii=True".into()),
        ];
        format!("_schema.Field({})", Vec::from_iter(arguments.into_iter().flatten()).join(", "))
    }

    /// `body` is the record that a claim check stands for.
    fn ty(&self, ty: &Type, body: Option<&str>) -> String {
        let (kind, arguments) = match (ty, ty.parts()) {
            (Type::Decimal { precision, scale }, _) => ("decimal", format!("{precision}, {scale}")),
            (Type::Fixed(size), _) => ("fixed", size.to_string()),
            (_, Parts::Scalar(scalar)) => return quoted(scalar.row().name),
            (_, Parts::List(inner)) => ("list", self.ty(inner, body)),
            (_, Parts::Map(inner)) => ("map", self.ty(inner, body)),
            (_, Parts::Optional(inner)) => ("optional", self.ty(inner, body)),
            (_, Parts::Named(name)) => {
                let kind = match self.module.wire.types[name].shape {
                    _ if body.is_some() => "claim",
                    Shape::Record { .. } => "record",
                    Shape::Enum { .. } => "enum",
                    Shape::Union { .. } => "union",
                };
                (kind, self.names.of(body.unwrap_or(name)).into())
            }
        };
        format!("(\"{kind}\", {arguments})")
    }

    fn root(&self, root: &Root) -> String {
        let is_key = root.record == self.module.key;
        let is_value = root.record == self.module.wire.value;
        let (format, subject) = match &root.encoding {
            Encoding::Avro(own) => {
                (avro(own, !is_key && !is_value), self.module.subject.as_ref().filter(|_| is_value))
            }
            Encoding::Protobuf => ("Protobuf()".into(), None),
            Encoding::Json => ("Json()".into(), None),
            Encoding::Text => ("Text()".into(), None),
        };
        let arguments = [
            self.names.of(root.record).into(),
            quoted(&root.framing.to_string()),
            format!("_{}.{format}", format_module(root)),
        ];
        let subject = subject.map(|subject| format!("subject={}", quoted(subject)));
        call("_roots.root", arguments.into_iter().chain(subject))
    }
}

fn avro(Avro { reader, current, writers }: &Avro, is_body: bool) -> String {
    let text = |mut schema: Value| {
        docs::remove_from_avro(&mut schema);
        quoted(&schema.to_string())
    };
    let written = |schema: &str| text(schema.parse().expect("eventpact printed this JSON"));
    let entries =
        writers.iter().map(|(print, schema)| format!("0x{print:016X}: {}", written(schema)));
    let reader = Some(text(reader.clone())).filter(|it| *it != written(&writers[current]));
    let arguments = [
        Some(format!("current=0x{current:016X}")),
        Some(format!("writers={{\n{}}}", lines(entries))),
        reader.map(|reader| format!("reader={reader}")),
        is_body.then(|| "is_body=True".into()),
    ];
    call("Avro", arguments.into_iter().flatten())
}

fn call(function: &str, arguments: impl Iterator<Item = String>) -> String {
    format!("{function}(\n{})", lines(arguments))
}

/// Indented, each with its comma.
fn lines(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("    {},\n", item.replace('\n', "\n    "))).collect()
}
