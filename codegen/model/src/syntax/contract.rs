//! A contract file or a file of shared types, as written.

use super::keys::{ACCESS, CONSUMER, CONTRACT, REGISTRY, SHARED, WAIVER};
use super::read::Keys;
use super::yaml::Node;
use super::{DeclaredField, DeclaredType, Defaults, Source, Text, is_snake_case, source, types};
use crate::diagnostic::{Diagnostic, Diagnostics, Span, Spanned, nearest};
use crate::schema::{
    Classification, Compatibility, Envelope, KeyFormat, Kind, Origins, Retention, Scope, Status,
    Strategy, Stream,
};
use heck::ToSnakeCase;

pub enum Document {
    Examples(super::Examples),
    Contract(Box<DeclaredContract>),
    Types(Vec<DeclaredType>),
}

/// A required part that is `None` has been reported.
#[derive(Clone, Debug)]
pub struct DeclaredContract {
    pub name: Text,
    pub version: u32,
    pub description: Option<String>,
    pub owner: Option<Text>,
    pub topic: Option<Text>,
    pub status: Option<Status>,
    pub sunset: Option<chrono::NaiveDate>,
    pub kind: Option<Kind>,
    pub reasons: Vec<Text>,
    pub scope: Option<Scope>,
    pub key: Option<DeclaredKey>,
    pub key_format: Option<KeyFormat>,
    pub stream: Option<Stream>,
    pub envelope: Option<Envelope>,
    /// The settings that the project has defaults for.
    pub overrides: Defaults,
    pub subject: Option<Text>,
    pub strategy: Option<Strategy>,
    pub registry_compatibility: Option<Compatibility>,
    pub retention: Option<Retention>,
    pub readers: Option<Vec<Text>>,
    pub classification: Option<Classification>,
    pub consumers: Vec<DeclaredConsumer>,
    pub waivers: Vec<Waiver>,
    pub wire_name: Option<Text>,
    pub reserved: types::Numbers,
    pub types: Vec<DeclaredType>,
    pub fields: Vec<DeclaredField>,
    pub source: Option<Source>,
    pub origins: Origins,
    /// Whether the whole file was read without an error.
    pub complete: bool,
}

#[derive(Clone, Debug)]
pub enum DeclaredKey {
    Generated,
    Fields(Vec<Text>),
}

#[derive(Clone, Debug)]
pub struct DeclaredConsumer {
    pub name: Text,
    pub team: Text,
    pub uses: Option<Vec<Text>>,
}

/// Accepts one waivable finding.
#[derive(Clone, Debug)]
pub struct Waiver {
    pub rule: Text,
    pub path: Option<String>,
    pub reason: String,
    pub revision: Option<usize>,
    pub digest: Option<String>,
}

pub fn document(root: &Node, diagnostics: &mut Diagnostics) -> Option<Document> {
    let names: Vec<&str> = match root.is_map() {
        true => root
            .entries(&mut Diagnostics::default())
            .iter()
            .map(|(name, _)| name.as_str())
            .collect(),
        false => Vec::new(),
    };
    if names.contains(&"tests") && !names.contains(&"fields") {
        return super::examples::examples(root, diagnostics).map(Document::Examples);
    }
    if names.contains(&"fields") || nearest("contract", &names).is_some() {
        let errors = diagnostics.errors();
        let mut contract = contract(&root.section(&CONTRACT, diagnostics)?, diagnostics)?;
        contract.complete = diagnostics.errors() == errors;
        return Some(Document::Contract(contract.into()));
    }
    if nearest("types", &names).is_some() {
        return Some(Document::Types(types::types(
            &root.section(&SHARED, diagnostics)?,
            diagnostics,
        )));
    }
    let message = if root.is_null() {
        "this file is empty"
    } else {
        "this file is neither a contract nor a file of shared types"
    };
    diagnostics.push(Diagnostic::error("unknown-file", message).at(&root.span).help(
        "start it with `contract:`, `types:` or `tests:`, or move it out of the project's folder",
    ));
    None
}

fn contract(keys: &Keys, diagnostics: &mut Diagnostics) -> Option<DeclaredContract> {
    fn word<W: crate::schema::Word>(
        keys: Option<&Keys>,
        key: &str,
        diagnostics: &mut Diagnostics,
    ) -> Option<W> {
        keys?.word(key, diagnostics).map(|word: Spanned<W>| word.value)
    }
    let own = Some(keys);
    let registry = keys.section("registry", &REGISTRY, diagnostics);
    let access = keys.section("access", &ACCESS, diagnostics);
    let name =
        keys.text("contract", diagnostics).filter(|name| check_contract_name(name, diagnostics));
    let origin = |(key, node): &&(Text, Node)| -> (String, Span) {
        (
            key.value.clone(),
            if node.scalar().is_some() { node.span.clone() } else { key.span.clone() },
        )
    };
    let version = keys.count("version", 1, diagnostics);
    Some(DeclaredContract {
        description: keys.prose("description", diagnostics),
        owner: keys.text("owner", diagnostics),
        topic: keys.text("topic", diagnostics).filter(|topic| check_topic(topic, diagnostics)),
        status: word(own, "status", diagnostics),
        sunset: keys.get("sunset").and_then(|node| date(node, diagnostics)),
        kind: word(own, "kind", diagnostics),
        reasons: types::names(keys, "reasons", "a reason", diagnostics),
        scope: word(own, "scope", diagnostics),
        key: keys.get("key").map(|node| match node.scalar() {
            Some(word) if word.eq_ignore_ascii_case("generated") => DeclaredKey::Generated,
            _ => DeclaredKey::Fields(node.texts(diagnostics)),
        }),
        key_format: word(own, "key_format", diagnostics),
        stream: word(own, "stream", diagnostics),
        envelope: word(own, "envelope", diagnostics),
        overrides: Defaults::read(keys, diagnostics),
        subject: registry.as_ref().and_then(|keys| keys.text("subject", diagnostics)),
        strategy: word(registry.as_ref(), "strategy", diagnostics),
        registry_compatibility: word(registry.as_ref(), "compatibility", diagnostics),
        retention: keys.get("retention").and_then(|node| retention(node, diagnostics)),
        // Deleting the last line of the list must not let every team in.
        readers: access.as_ref().and_then(|access| {
            keys.get("access")?.get("readers")?;
            Some(access.texts("readers", diagnostics).unwrap_or_default())
        }),
        classification: word(access.as_ref(), "classification", diagnostics),
        consumers: keys
            .named("consumers", diagnostics)
            .into_iter()
            .filter_map(|entry| consumer(entry, diagnostics))
            .collect(),
        waivers: keys
            .get("waive")
            .map_or(&[][..], Node::items)
            .iter()
            .filter_map(|node| waiver(node, diagnostics))
            .collect(),
        wire_name: types::wire_name(keys, diagnostics),
        reserved: types::numbers(keys, "reserved", diagnostics),
        types: types::types(keys, diagnostics),
        fields: types::fields(keys, "fields", diagnostics),
        source: keys
            .entry("source")
            .and_then(|(key, node)| source::source(&key.span, node, diagnostics)),
        origins: Origins(keys.entries.iter().map(origin).collect()),
        complete: true,
        // Last, so that the rest is checked even where these fail.
        name: name?,
        version: if keys.get("version").is_some() { version? } else { 1 },
    })
}

/// The name becomes a Rust module, a Protobuf package and a file name.
fn check_contract_name(name: &Text, diagnostics: &mut Diagnostics) -> bool {
    let valid = is_snake_case(name);
    if !valid {
        let example = Some(name.to_snake_case())
            .filter(|name| is_snake_case(name))
            .unwrap_or("order_placed".into());
        diagnostics.push(
            Diagnostic::error("invalid-name", format!("`{}` cannot name a contract", name.value))
                .at(&name.span)
                .help(format!("write it in lower snake case, such as `{example}`")),
        );
    }
    valid
}

fn check_topic(topic: &Text, diagnostics: &mut Diagnostics) -> bool {
    // Kafka takes 249 characters; the rest is room for what follows the topic in a file name.
    const MAX: usize = 200;
    let legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let valid = topic.chars().all(legal) && topic.len() <= MAX && !topic.starts_with('.');
    if !valid {
        diagnostics.push(
            Diagnostic::error("invalid-name", format!("`{}` cannot name a topic", topic.value))
                .at(&topic.span)
                .help(format!("write up to {MAX} ASCII letters, digits, `.`, `_` and `-`, not starting with a dot")),
        );
    }
    valid
}

fn date(node: &Node, diagnostics: &mut Diagnostics) -> Option<chrono::NaiveDate> {
    let date =
        node.scalar().filter(|text| text.find('-') == Some(4)).and_then(|text| text.parse().ok());
    if date.is_none() {
        diagnostics.push(node.mismatch("a date such as `2030-01-31`"));
    }
    date
}

fn retention(node: &Node, diagnostics: &mut Diagnostics) -> Option<Retention> {
    let text = node.scalar().unwrap_or_default().trim();
    if text.eq_ignore_ascii_case("forever") {
        return Some(Retention::Forever);
    }
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let millis = match unit.trim() {
        // It could be minutes or months.
        "M" => None,
        unit => {
            let unit = unit.to_lowercase();
            let spelt_out = |word: &str| word == unit.trim_end_matches('s');
            let short = ["week", "day", "hour", "minute", "second"]
                .into_iter()
                .find(|word| spelt_out(word));
            let unit = short.map_or(unit.as_str(), |word| &word[..1]);
            Retention::UNITS
                .iter()
                .find(|(name, _)| *name == unit)
                .and_then(|(_, size)| digits.parse::<i64>().ok()?.checked_mul(*size as i64))
        }
    };
    if millis.is_none_or(|millis| millis == 0) {
        diagnostics.push(node.mismatch(
            "`forever`, or a number with a unit (`w`, `d`, `h`, `m`, `s`, `ms`) such as `7d`",
        ));
        return None;
    }
    millis.map(|millis| Retention::Millis(millis as u64))
}

fn consumer(
    (name, node): &(Text, Node),
    diagnostics: &mut Diagnostics,
) -> Option<DeclaredConsumer> {
    let keys = node.section(&CONSUMER, diagnostics)?;
    Some(DeclaredConsumer {
        name: name.clone(),
        uses: keys.texts("uses", diagnostics),
        team: keys.text("team", diagnostics)?,
    })
}

fn waiver(node: &Node, diagnostics: &mut Diagnostics) -> Option<Waiver> {
    let keys = node.section(&WAIVER, diagnostics)?;
    let (rule, reason) = (keys.text("rule", diagnostics), keys.text("reason", diagnostics));
    Some(Waiver {
        path: keys.text("path", diagnostics).map(|path| path.value),
        revision: keys.count("revision", 1, diagnostics).map(|revision| revision as usize),
        digest: keys.text("digest", diagnostics).map(|digest| digest.value),
        rule: rule?,
        reason: reason?.value,
    })
}
