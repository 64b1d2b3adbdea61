//! The view that `module.hbs` prints for one version of a contract.

use crate::spelling::{self, Names, Spelled, comment, quoted};
use crate::{NOTICE, may_fetch, roots};
use eventpact_language::{Module, Template, docs};
use eventpact_model::schema::{Definition, Envelope, Field, Format, Shape, Stream};
use serde::Serialize;

pub fn template() -> Template {
    Template::new(include_str!("module.hbs"))
}

#[derive(Serialize)]
pub struct View {
    notice: &'static str,
    doc: String,
    is_avro: bool,
    is_protobuf: bool,
    topic: String,
    contract: String,
    version: u32,
    types: Vec<Declaration>,
    bodies: Vec<Travelling>,
    key: Travelling,
    value: Travelling,
    /// The decoder's type arguments.
    arguments: String,
    decoder_doc: String,
    subject: String,
    has_envelope: bool,
    is_changelog: bool,
}

#[derive(Serialize)]
struct Travelling {
    name: String,
    encoding: String,
}

#[derive(Default, Serialize)]
struct Declaration {
    name: String,
    doc: String,
    /// Only one of these three is filled, and none for a record without fields.
    fields: Vec<Member>,
    branches: Vec<Member>,
    symbols: Vec<(u32, String)>,
    /// An enum's default.
    fallback: Option<String>,
}

#[derive(Serialize)]
struct Member {
    /// A field's property, or a branch's name as a literal.
    name: String,
    doc: String,
    ty: String,
    /// What the support code is told of it.
    entry: String,
}

impl View {
    pub fn new(module: &Module) -> Self {
        let (contract, names) = (module.contract, &Names::new(module));
        let travelling = |root, is_body| Travelling {
            encoding: roots::encoding(&root, names, is_body),
            name: names[root.record].into(),
        };
        let has_envelope = contract.envelope != Envelope::None;
        let mut arguments = vec![&names[&module.key], &names[&module.wire.value]];
        arguments.extend(has_envelope.then(|| &names[&module.wire.state]));
        let types = module.types.iter().map(|(source, it)| declaration(module, names, source, it));
        Self {
            notice: NOTICE,
            doc: comment(&docs::module(module), None, ""),
            is_avro: contract.format == Format::Avro,
            is_protobuf: contract.format == Format::Protobuf,
            topic: quoted(&contract.topic),
            contract: quoted(&contract.name),
            version: contract.version,
            types: types.collect(),
            bodies: module.bodies().into_iter().map(|root| travelling(root, true)).collect(),
            key: travelling(module.key(), false),
            value: travelling(module.value(), false),
            arguments: arguments.join(", "),
            decoder_doc: decoder_doc(module),
            subject: module.subject.as_deref().map_or("null".into(), quoted),
            has_envelope,
            is_changelog: contract.stream == Stream::Changelog,
        }
    }
}

fn decoder_doc(module: &Module) -> String {
    let advice = match may_fetch(module) {
        true => {
            "Await `decodeAsync` or `readAsync`, which fetch a writer's schema when they first meet it."
        }
        false => "Call `decode` or `read`: they never need a registry.",
    };
    let line = format!("Decodes the topic's messages. {advice}");
    comment(&[line], docs::deprecation(module).as_deref(), "")
}

fn declaration(module: &Module, names: &Names, source: &str, ty: &Definition) -> Declaration {
    let deprecation = docs::deprecation(module).filter(|_| source == module.wire.state);
    let mut declaration = Declaration {
        name: names[source].into(),
        doc: comment(&docs::definition(source, ty), deprecation.as_deref(), ""),
        ..Declaration::default()
    };
    match &ty.shape {
        Shape::Record { fields } => {
            for (field, name) in fields.iter().zip(spelling::properties(ty)) {
                let ty = match module.wire.body_of(source, &field.name) {
                    Some(body) if field.ty.is_optional() => names.claim(body).optional(),
                    Some(body) => names.claim(body),
                    None => names.ty(&field.ty),
                };
                declaration.fields.push(member(name, &docs::field(field), field, ty));
            }
        }
        Shape::Union { branches } => {
            for branch in branches {
                let fallback = format!("The branch {}.", branch.name);
                let doc = docs::described(branch.description.as_deref(), &fallback);
                let (name, ty) = (quoted(&branch.name), names.ty(&branch.ty));
                declaration.branches.push(member(name, &doc, &branch.as_field(), ty));
            }
        }
        Shape::Enum { symbols, default } => {
            declaration.symbols = symbols.iter().map(|it| (it.number, quoted(&it.name))).collect();
            declaration.fallback = default.as_deref().map(quoted);
        }
    }
    declaration
}

fn member(name: String, doc: &[String], field: &Field, ty: Spelled) -> Member {
    let aliases = Vec::from_iter(field.aliases.iter().map(|alias| quoted(alias))).join(", ");
    let parts = [
        Some(format!("name: {}, number: {}", quoted(&field.name), field.number)),
        Some(format!("type: {}", ty.described)),
        field.default.as_ref().map(|value| format!("default: {}", quoted(&value.to_string()))),
        (!aliases.is_empty()).then(|| format!("aliases: [{aliases}]")),
        field.presence.then(|| "presence: true".into()),
        field.pii.then(|| "pii: true".into()),
    ];
    Member {
        name,
        doc: comment(doc, field.deprecated.as_deref().map(docs::line).as_deref(), "  "),
        ty: ty.declared,
        entry: format!("{{ {} }}", Vec::from_iter(parts.into_iter().flatten()).join(", ")),
    }
}
