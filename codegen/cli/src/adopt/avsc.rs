//! Reads Avro schema files as Avro's own tools do: with comments, and with names that are defined later or in other
//! files. The result is one schema that defines each name where it is first used.

use anyhow::{Context, Result, anyhow, bail, ensure};
use eventpact_model::diagnostic::quoted;
use eventpact_project::{Disk, Files};
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

const MAX_FILE_MB: u64 = 16;
/// Of folders, and of definitions inside each other.
const MAX_DEPTH: usize = 100;
const BUILT_IN: [&str; 8] =
    ["null", "boolean", "int", "long", "float", "double", "bytes", "string"];

/// Comments become blanks, so that an error's line and column still hold.
pub fn json(text: &str) -> serde_json::Result<Value> {
    let (mut bytes, mut at, mut in_string) = (text.as_bytes().to_vec(), 0, false);
    while let Some(byte) = bytes.get(at) {
        let comment = match (in_string, byte, bytes.get(at + 1)) {
            (false, b'/', Some(b'/')) => text[at..].find(['\n', '\r']).or(Some(text.len() - at)),
            (false, b'/', Some(b'*')) => text[at + 2..].find("*/").map(|end| end + 4),
            _ => None,
        };
        in_string ^= *byte == b'"';
        let length = comment.unwrap_or(if in_string && *byte == b'\\' { 2 } else { 1 });
        if comment.is_some() {
            bytes[at..at + length].iter_mut().filter(|it| **it != b'\n').for_each(|it| *it = b' ');
        }
        at += length;
    }
    serde_json::from_slice(&bytes)
}

/// Where the definitions that a schema lacks are looked for. An earlier place wins.
#[derive(Default)]
pub struct Library {
    /// Schemas that are at hand, such as a subject's references.
    pub schemas: Vec<Value>,
    /// Files, and folders with all below them.
    pub include: Vec<PathBuf>,
    /// The schema's own file, beside which the last search is.
    pub file: Option<PathBuf>,
}

/// A named type, with its namespace spelled out.
struct Definition {
    json: Value,
    file: String,
    /// It stands inside another definition.
    is_nested: bool,
}

type Definitions = BTreeMap<String, Vec<Definition>>;

impl Library {
    /// The event's schema, from a file that may list several or be a protocol. `wanted` chooses among its records.
    pub fn event(&self, document: &Value, wanted: Option<&str>) -> Result<Value> {
        let is_list = document.is_array() || document.get("protocol").is_some();
        if !is_list && wanted.is_none() {
            return self.complete(document);
        }
        let mut own = Definitions::new();
        define(document, "", "", false, &mut own);
        let is_record = |it: &Definition| it.json.get("fields").is_some();
        own.retain(|_, all| all.iter().any(is_record));
        let mut used = HashSet::new();
        for (name, all) in &own {
            let mut names = Vec::new();
            references(&all[0].json, "", &mut names);
            used.extend(names.into_iter().filter(|it| it != name));
        }
        let is_event = |name: &&String| match wanted {
            Some(wanted) => *name == wanted || name.rsplit('.').next() == Some(wanted),
            None => !own[*name][0].is_nested && !used.contains(*name),
        };
        match Vec::from_iter(own.keys().filter(is_event))[..] {
            [name] => self.inline(own[name][0].json.clone(), document),
            _ if own.is_empty() => bail!("an event is a record, and this schema has none"),
            _ => bail!("--message must name one of its records: {}", quoted(own.keys())),
        }
    }

    pub fn complete(&self, schema: &Value) -> Result<Value> {
        self.inline(schema.clone(), schema)
    }

    fn inline(&self, mut schema: Value, document: &Value) -> Result<Value> {
        let mut own = Definitions::new();
        for schema in [document].into_iter().chain(&self.schemas) {
            define(schema, "", "the schema", false, &mut own);
        }
        let mut inliner = Inliner {
            library: self,
            places: vec![own],
            unread: None,
            defined: HashSet::new(),
            borrowed: HashSet::new(),
        };
        inliner.visit(&mut schema, "", 0)?;
        Ok(schema)
    }
}

fn full_name(name: &str, namespace: &str) -> String {
    match name.contains('.') || namespace.is_empty() {
        true => name.trim_start_matches('.').into(),
        false => format!("{namespace}.{name}"),
    }
}

fn namespace_of(full: &str) -> &str {
    full.rsplit_once('.').map_or("", |(namespace, _)| namespace)
}

/// The full name, if this defines a type.
fn defines(json: &Value, namespace: &str) -> Option<String> {
    json["type"].as_str().filter(|kind| ["record", "error", "enum", "fixed"].contains(kind))?;
    Some(full_name(json["name"].as_str()?, json["namespace"].as_str().unwrap_or(namespace)))
}

/// The key under which a schema that is an object holds further schemas. A record's fields hold theirs under `type`.
fn inner_key(json: &Value) -> &'static str {
    match json["type"].as_str() {
        Some("record" | "error") if json.get("fields").is_some() => "fields",
        Some("array") if json.get("items").is_some() => "items",
        Some("map") if json.get("values").is_some() => "values",
        _ => "type",
    }
}

fn inner(json: &Value) -> Vec<&Value> {
    match (json, inner_key(json)) {
        (Value::Array(arms), _) => arms.iter().collect(),
        (_, "fields") => {
            json["fields"].as_array().into_iter().flatten().map(|it| &it["type"]).collect()
        }
        (_, key) => json.get(key).into_iter().collect(),
    }
}

fn define(json: &Value, namespace: &str, file: &str, is_nested: bool, found: &mut Definitions) {
    if json.get("protocol").is_some() && json.get("type").is_none() {
        let namespace = json["namespace"].as_str().unwrap_or_default();
        return define(&json["types"], namespace, file, false, found);
    }
    let full = defines(json, namespace);
    if let Some(full) = &full {
        let mut json = json.clone();
        json["namespace"] = namespace_of(full).into();
        found.entry(full.clone()).or_default().push(Definition {
            json,
            file: file.into(),
            is_nested,
        });
    }
    let namespace = full.as_deref().map_or(namespace, namespace_of);
    for schema in inner(json) {
        define(schema, namespace, file, is_nested || full.is_some(), found);
    }
}

fn references(json: &Value, namespace: &str, names: &mut Vec<String>) {
    names.extend(json.as_str().map(|name| full_name(name, namespace)));
    let full = defines(json, namespace);
    let namespace = full.as_deref().map_or(namespace, namespace_of);
    inner(json).into_iter().for_each(|schema| references(schema, namespace, names));
}

struct Inliner<'a> {
    library: &'a Library,
    places: Vec<Definitions>,
    /// The files that could not be read. `None` until a name is missing, since most schemas need no other file.
    unread: Option<Vec<String>>,
    defined: HashSet<String>,
    /// Those that were defined ahead of their own place.
    borrowed: HashSet<String>,
}

impl Inliner<'_> {
    fn visit(&mut self, json: &mut Value, namespace: &str, depth: usize) -> Result<()> {
        if let Some(name) = json.as_str().filter(|name| !BUILT_IN.contains(name)) {
            let names = [full_name(name, namespace), name.to_owned()];
            if names.iter().any(|name| self.defined.contains(name)) {
                return Ok(());
            }
            let (full, definition) = self.find(&names)?;
            *json = definition;
            self.visit(json, namespace, depth)?;
            self.borrowed.insert(full);
            return Ok(());
        }
        let full = defines(json, namespace);
        if let Some(full) = &full {
            ensure!(
                depth < MAX_DEPTH,
                "`{full}` is past the limit of {MAX_DEPTH} types inside each other"
            );
            if !self.defined.insert(full.clone()) {
                // Any other second definition is the parser's to refuse.
                if self.borrowed.remove(full) {
                    *json = full.as_str().into();
                }
                return Ok(());
            }
        }
        let namespace = full.as_deref().map_or(namespace, namespace_of);
        let inner = match (inner_key(json), json) {
            (_, Value::Array(arms)) => arms.iter_mut().collect(),
            ("fields", record) => {
                let fields = record["fields"].as_array_mut().into_iter().flatten();
                fields.filter_map(|field| field.get_mut("type")).collect()
            }
            _ if full.is_some() => Vec::new(),
            (key, json) => Vec::from_iter(json.get_mut(key)),
        };
        let depth = depth + usize::from(full.is_some());
        inner.into_iter().try_for_each(|schema| self.visit(schema, namespace, depth))
    }

    fn find(&mut self, names: &[String; 2]) -> Result<(String, Value)> {
        if self.unread.is_none() && !self.places[0].contains_key(&names[0]) {
            self.read_files();
        }
        let found = names
            .iter()
            .find_map(|name| self.places.iter().find_map(|place| Some((name, place.get(name)?))));
        let Some((name, all)) = found else {
            let unread = self.unread.as_ref().filter(|files| !files.is_empty());
            let unread = unread.map(|files| format!("; {} could not be read", quoted(files)));
            bail!(
                "`{}` is not defined here, or in a file that was searched{}",
                names[1],
                unread.unwrap_or_default()
            );
        };
        // A schema that was made self-contained has copies of the files that it uses.
        let is_nested = all.iter().all(|it| it.is_nested);
        let all = Vec::from_iter(all.iter().filter(|it| it.is_nested == is_nested));
        if let Some(other) = all.iter().find(|it| it.json != all[0].json) {
            bail!(
                "`{name}` is defined in one way in {}, and in another in {}",
                all[0].file,
                other.file
            );
        }
        Ok((name.clone(), all[0].json.clone()))
    }

    fn read_files(&mut self) {
        let (disk, mut unread) = (Disk::new(Path::new("")), Vec::new());
        let Library { include, file, .. } = self.library;
        let beside = file
            .iter()
            .filter_map(|file| file.parent())
            .map(|folder| (Path::new(".").join(folder), 1));
        for (path, depth) in include.iter().map(|path| (path.clone(), MAX_DEPTH)).chain(beside) {
            let (mut place, mut seen) = (Definitions::new(), HashSet::new());
            let mut pending = vec![(path, depth)];
            while let Some((path, depth)) = pending.pop() {
                let is_schema = path.extension().is_some_and(|it| {
                    ["avsc", "avpr"].iter().any(|kind| it.eq_ignore_ascii_case(kind))
                });
                if !seen.insert(disk.canonical(&path)) {
                    continue;
                } else if depth > 0 && disk.is_folder(&path) {
                    pending.extend(
                        disk.list(&path).into_iter().flatten().map(|it| (it.path, depth - 1)),
                    );
                } else if is_schema || include.contains(&path) {
                    match read(&disk, &path) {
                        Ok(json) => define(&json, "", &disk.shown(&path), false, &mut place),
                        Err(_) => unread.push(disk.shown(&path)),
                    }
                }
            }
            self.places.push(place);
        }
        self.unread = Some(unread);
    }
}

fn read(disk: &Disk, path: &Path) -> Result<Value> {
    let file = disk.text(path, MAX_FILE_MB).map_err(|error| anyhow!(error.message))?;
    json(&file.text).context("it is not JSON")
}
