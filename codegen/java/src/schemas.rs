//! The class that tells the support code of one contract's types, framing and Avro schemas.

use crate::names::{File, Names, SCHEMAS};
use crate::text;
use eventpact_language::{Avro, Encoding, Module, Root, Template, docs};
use eventpact_model::schema::{Branch, Field, Framing, Parts, Shape, Stream, Type};
use serde_json::{Value, json};

pub fn template() -> Template {
    Template::new(include_str!("templates/schemas.java.hbs"))
}

/// The constant for one of the wire's bodies.
pub fn body_root(index: usize) -> String {
    format!("BODY_{index}")
}

pub fn source(template: &Template, module: &Module, names: &Names) -> String {
    let mut file = File::new(names, &[]);
    let ends = [("KEY".into(), module.key(), false), ("VALUE".into(), module.value(), false)];
    let bodies = module.bodies().into_iter().enumerate().map(|(at, it)| (body_root(at), it, true));
    let roots = ends.into_iter().chain(bodies).map(|(name, it, is_body)| {
        json!({"name": name, "class": names.class(it.record), "new": root(&mut file, &it, is_body)})
    });
    let roots = Value::from_iter(roots);
    let types =
        module.types.keys().map(|name| (names.class(name), definition(module, names, name)));
    let view = json!({
        "class": SCHEMAS,
        "types": text::json(&types.collect(), &file.lang("String"), "      "),
        "roots": roots,
        "key": names.class(&module.key),
        "value": names.class(&module.wire.value),
        "state": names.class(&module.wire.state),
        "is_changelog": module.contract.stream == Stream::Changelog,
        "subject": module.subject.as_deref().map_or("null".into(), text::quoted),
        "is_deprecated": eventpact_language::docs::deprecation(module).is_some(),
        "SuppressWarnings": file.lang("SuppressWarnings"),
        "Decoder": file.support("Decoder"),
        "Root": file.support("Root"),
        "Types": file.support("Types"),
    });
    file.finish(&template.render(&view))
}

/// An expression that makes the support code's `Root`.
fn root(file: &mut File, root: &Root, is_body: bool) -> String {
    let framing = match (root.framing, &root.encoding) {
        (Framing::None, _) => "NONE",
        (Framing::SingleObject, _) => "SINGLE_OBJECT",
        (Framing::Confluent, Encoding::Protobuf) => "CONFLUENT_PROTOBUF",
        (Framing::Confluent, _) => "CONFLUENT",
    };
    let framing = format!(", {}.{framing}", file.support("Framing"));
    let (class, rest) = match &root.encoding {
        Encoding::Text => ("TextRoot", String::new()),
        Encoding::Json => ("JsonRoot", framing),
        Encoding::Protobuf => ("ProtobufRoot", framing),
        Encoding::Avro(it) => ("AvroRoot", format!("{framing}, {is_body}, {}", avro(file, it))),
    };
    format!("new {}<>(TYPES, {}.class{rest})", file.support(class), file.own(root.record))
}

fn avro(file: &mut File, Avro { reader, current, writers }: &Avro) -> String {
    let (map, string) = (file.import("java.util", "Map"), file.lang("String"));
    let literal = |mut schema: Value| {
        docs::remove_from_avro(&mut schema);
        text::json(&schema, &string, "          ")
    };
    let written = |text: &str| literal(serde_json::from_str(text).expect("a schema is JSON"));
    let entry = |(print, text): (&u64, &String)| {
        format!("\n      {map}.entry({print:#018x}L, {})", written(text))
    };
    let entries = Vec::from_iter(writers.iter().map(entry)).join(",");
    let reader = Some(literal(reader.clone())).filter(|it| *it != written(&writers[current]));
    // With the types given, the compiler need not infer them from each of a long lock's entries.
    let writers = format!("{map}.<{}, {string}>ofEntries({entries})", file.lang("Long"));
    format!("{current:#018x}L, {writers},\n      {}", reader.as_deref().unwrap_or("null"))
}

/// One type, as `Types.java` reads it.
fn definition(module: &Module, names: &Names, name: &str) -> Value {
    let definition = &module.types[name];
    let field = |field: &Field| {
        let ty = spelled(names, &field.ty, module.wire.body_of(name, &field.name));
        let mut member = json!({"name": field.name, "number": field.number, "type": ty});
        let extras = [
            ("pii", field.pii.then_some(true.into())),
            ("presence", field.presence.then_some(true.into())),
            ("aliases", (!field.aliases.is_empty()).then(|| json!(field.aliases))),
            ("default", field.default.as_ref().map(|value| value.to_string().into())),
        ];
        for (key, value) in extras {
            value.into_iter().for_each(|value: Value| member[key] = value);
        }
        member
    };
    match &definition.shape {
        Shape::Record { fields } => {
            json!({"is": "record", "members": Value::from_iter(fields.iter().map(field))})
        }
        Shape::Enum { symbols, default } => {
            let symbols = symbols.iter().map(|it| json!({"name": it.name, "number": it.number}));
            json!({"is": "enum", "default": default, "members": Value::from_iter(symbols)})
        }
        Shape::Union { branches } => {
            let branch = |(branch, class): (&Branch, String)| {
                let mut member = field(&branch.as_field());
                member["class"] = class.into();
                member
            };
            let branches = branches.iter().zip(names.members(name, definition)).map(branch);
            json!({"is": "union", "members": Value::from_iter(branches)})
        }
    }
}

fn spelled(names: &Names, ty: &Type, body: Option<&str>) -> String {
    match (ty.parts(), body) {
        (Parts::Scalar(scalar), _) => scalar.to_string(),
        (Parts::List(item), _) => format!("list<{}>", spelled(names, item, body)),
        (Parts::Map(item), _) => format!("map<{}>", spelled(names, item, body)),
        (Parts::Optional(item), _) => format!("optional<{}>", spelled(names, item, body)),
        (Parts::Named(_), Some(body)) => format!("claim<{}>", names.class(body)),
        (Parts::Named(name), None) => names.class(name).into(),
    }
}
