//! The fixed code that every output has a copy of. A class is the same in all the outputs that have it, so two of one
//! namespace can share a class path.

use eventpact_model::schema::Format;

macro_rules! classes {
    ($($class:ident)*) => {
        &[$((stringify!($class), include_str!(concat!("support/", stringify!($class), ".java")))),*]
    };
}

type Classes = &'static [(&'static str, &'static str)];

const COMMON: Classes = classes! {
    Branch Bytes Change ClaimCheck DecodeException Decoder Definition Event Framing Json JsonReader JsonRoot
    KafkaDeserializer Member Message Received Root SchemaId SchemaLookup Symbol Table Text TextRoot Type Types Utf8
    Values WideRecord
};
const AVRO: Classes = classes! { AvroInput AvroPlan AvroRecord AvroRoot AvroScalars Registry RegistryBuilder RegistryHttp };
const PROTOBUF: Classes = classes! { ProtobufField ProtobufReader ProtobufRoot };

/// The name and source of each class that these formats need.
pub fn classes(
    package: &str,
    has: impl Fn(Format) -> bool,
) -> impl Iterator<Item = (&'static str, String)> {
    let needed = |format, classes| if has(format) { classes } else { &[][..] };
    let all = [COMMON, needed(Format::Avro, AVRO), needed(Format::Protobuf, PROTOBUF)].concat();
    let moved = move |line: &str| match line.starts_with("package ") || line.starts_with("import ")
    {
        true => line.replacen(" contracts", &format!(" {package}"), 1) + "\n",
        false => format!("{line}\n"),
    };
    all.into_iter().map(move |(class, text)| (class, text.lines().map(moved).collect()))
}
