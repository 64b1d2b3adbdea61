//! How a value, a key or a claim check's body travels, as a call of the support code.

use crate::spelling::{Names, quoted};
use eventpact_language::{Avro, Encoding, Root, docs};
use serde_json::Value;

pub fn encoding(root: &Root, names: &Names, is_body: bool) -> String {
    let (name, framing) = (&names[root.record], root.framing);
    match &root.encoding {
        Encoding::Text => format!("$.text(${name})"),
        Encoding::Json => format!("$.json(${name}, \"{framing}\")"),
        Encoding::Protobuf => format!("$protobuf(${name}, \"{framing}\")"),
        Encoding::Avro(avro) => {
            let any_name = if is_body { "  hasAnyName: true,\n" } else { "" };
            format!("$avro(${name}, \"{framing}\", {{\n{}{any_name}}})", schemas(avro))
        }
    }
}

fn schemas(Avro { reader, current, writers }: &Avro) -> String {
    let mut writers = Vec::from_iter(writers.iter().map(|(print, text)| {
        (print, literal(serde_json::from_str(text).expect("a printed schema is JSON")))
    }));
    writers.sort_by_key(|(print, _)| *print != current);
    let line = |(print, schema): &(&u64, String)| format!("    [{print:#018x}n, {schema}],\n");
    let mut text = format!("  writers: [\n{}  ],\n", String::from_iter(writers.iter().map(line)));
    let reader = literal(reader.clone());
    if reader != writers[0].1 {
        text += &format!("  reader: {reader},\n");
    }
    text
}

fn literal(mut schema: Value) -> String {
    docs::remove_from_avro(&mut schema);
    quoted(&schema.to_string())
}
