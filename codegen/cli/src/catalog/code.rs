//! What a consumer's developer takes from a contract's page: a snippet in each language, and the schemas.

use eventpact_language::Module;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Format, Framing, Stream};
use eventpact_project::targets::{self, LANGUAGES};
use eventpact_rust::names;
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};

#[derive(Serialize)]
pub struct Snippet {
    /// Its word in `--lang`.
    name: &'static str,
    title: &'static str,
    code: String,
}

#[derive(Serialize)]
pub struct Schema {
    format: &'static str,
    describes: &'static str,
    is_on_topic: bool,
    name: String,
    pub href: String,
    #[serde(skip)]
    pub text: String,
}

/// Each contract's module in Rust, which can depend on the others' names.
pub fn rust_modules<'a>(entries: &[&'a Entry]) -> HashMap<&'a str, String> {
    let all = BTreeSet::from_iter(entries.iter().map(|it| it.contract.name.as_str()));
    let modules = names::modules(all.iter().copied());
    all.into_iter().zip(modules.iter().map(ToString::to_string)).collect()
}

pub fn snippets(entry: &Entry, rust_module: &str) -> Vec<Snippet> {
    let module = Module::new(entry);
    let others = LANGUAGES.iter().map(|it| Snippet {
        name: it.name,
        title: it.title,
        code: (it.snippet)(&module),
    });
    let own = Snippet { name: "rust", title: "Rust", code: rust(&module, rust_module) };
    [own].into_iter().chain(others).collect()
}

fn rust(module: &Module, name: &str) -> String {
    let (contract, wire) = (module.contract, &module.wire);
    let value = &names::types(module.types.keys(), &wire.state)[&wire.value];
    let path = format!("{name}::v{}::{value}", contract.version);
    // Only Avro needs its writer's schema, and only a registry knows what an id stands for.
    let (import, decoder) = match (contract.format, contract.framing) {
        (Format::Avro, Framing::Confluent) => (
            "use eventpact_runtime::registry::Registry;\n",
            format!(
                "let registry = Registry::builder(url).environment().build()?;\n\
                 let decoder = Decoder::<{path}>::new().registry(registry);"
            ),
        ),
        _ => ("", format!("let decoder = Decoder::<{path}>::new();")),
    };
    let tombstone = match contract.stream {
        Stream::Changelog => "println!(\"the key is deleted\")",
        Stream::AppendOnly => "{}",
    };
    format!(
        "{import}use eventpact_runtime::{{Decoded, Decoder}};

eventpact_runtime::include_contracts!();

{decoder}
match decoder.decode(value)? {{
    Decoded::Event(event) => println!(\"{{event:?}}\"),
    Decoded::Tombstone => {tombstone},
}}
"
    )
}

/// Those that describe the topic's bytes come first.
pub fn schemas(entry: &Entry, slug: &str) -> Vec<Schema> {
    let schema = |(path, text): (String, String)| {
        let name = path.rsplit('/').next()?;
        let (stem, extension) = name.rsplit_once('.')?;
        let (format, title) = match extension {
            "avsc" => (Format::Avro, "Avro"),
            "proto" => (Format::Protobuf, "Protobuf"),
            "json" => (Format::Json, "JSON Schema"),
            _ => return None,
        };
        let is_key = match format {
            Format::Protobuf => {
                stem.strip_prefix(&entry.contract.name).is_some_and(|it| it.contains("_key"))
            }
            _ => stem.ends_with("-key"),
        };
        let describes = match format != Format::Protobuf && path.contains("/bodies/") {
            true => "A claim check's body",
            false if is_key => "The key",
            false => "The value",
        };
        let (href, is_on_topic) =
            (format!("schemas/{slug}/{name}"), format == entry.contract.format);
        Some(Schema { format: title, describes, is_on_topic, name: name.into(), href, text })
    };
    let mut schemas = Vec::from_iter(targets::schemas(&[entry]).into_iter().filter_map(schema));
    schemas.sort_by_key(|it| (!it.is_on_topic, it.format, std::cmp::Reverse(it.describes)));
    schemas
}
