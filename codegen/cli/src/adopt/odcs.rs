//! Imports a file of the Open Data Contract Standard 3.x: one contract for each object of its schema.

use super::draft::{Draft, Keys, field, free, identifier, keys};
use anyhow::{Result, bail};
use eventpact_model::schema::{Classification, Type, Word, pattern};
use eventpact_model::syntax::yaml::Node;
use eventpact_model::syntax::{is_identifier, yaml};
use heck::ToUpperCamelCase;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const DOCUMENT: [&str; 8] =
    ["apiVersion", "kind", "id", "name", "version", "status", "schema", "description"];
const OBJECT: [&str; 7] =
    ["id", "name", "physicalName", "physicalType", "logicalType", "description", "properties"];
const PROPERTY: [&str; 9] = [
    "classification",
    "logicalTypeOptions",
    "required",
    "primaryKey",
    "primaryKeyPosition",
    "items",
    "map",
    "enum",
    "deprecated",
];
const OPTIONS: [&str; 8] =
    ["format", "timezone", "minimum", "maximum", "maxLength", "maxItems", "pattern", "required"];

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key).filter(|node| !node.is_null())?.scalar().map(str::trim)
}

fn list<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    node.get(key).filter(|node| !node.is_null()).map_or(&[], Node::items)
}

fn flag(node: &Node, key: &str) -> Option<bool> {
    node.get(key)?.as_flag()
}

fn custom<'a>(node: &'a Node, property: &str) -> Option<&'a str> {
    text(
        list(node, "customProperties").iter().find(|it| text(it, "property") == Some(property))?,
        "value",
    )
}

fn classification(word: &str) -> Option<Classification> {
    Classification::ALL.iter().copied().find(|known| known.word().eq_ignore_ascii_case(word))
}

struct Importer<'a> {
    draft: Draft,
    server: Option<&'a Node>,
    unread: BTreeSet<String>,
}

pub fn drafts(document: &Node, name: Option<&str>) -> Result<Vec<Draft>> {
    if text(document, "kind") != Some("DataContract")
        || !text(document, "apiVersion").is_some_and(|version| version.starts_with("v3."))
    {
        bail!(
            "it is not ODCS 3.x, which has `kind: DataContract` and an `apiVersion` such as v3.1.0"
        );
    }
    let objects = list(document, "schema");
    match objects.len() {
        0 => bail!("it has no `schema`, so it describes no event"),
        2.. if name.is_some() => {
            bail!("its schema has {} objects, and --name can name only one", objects.len())
        }
        _ => {}
    }
    let servers = list(document, "servers");
    let server =
        servers.iter().find(|server| text(server, "type") == Some("kafka")).or(servers.first());
    let (mut drafts, mut empty) = (Vec::<Draft>::new(), Vec::new());
    for object in objects {
        let own = text(object, "name").unwrap_or("object");
        let wanted = Draft::new(name.unwrap_or(own)).name;
        let draft =
            Draft::new(&free(&wanted, |name| drafts.iter().any(|draft| draft.name == name)));
        let mut importer = Importer { draft, server, unread: BTreeSet::new() };
        importer.note_unread(document, &DOCUMENT);
        let draft = importer.object(document, object);
        match draft.lost.first() {
            _ if list(object, "properties").is_empty() => {
                empty.push(format!("`{own}` has no `properties`"))
            }
            Some(first) if draft.fields.is_empty() => {
                empty.push(format!("no property of `{own}` has an exact type, such as {first}"))
            }
            _ => drafts.push(draft),
        }
    }
    let Some(first) = drafts.first_mut() else { bail!("{}", empty.join("; ")) };
    empty.into_iter().for_each(|reason| first.lose(format!("a whole object: {reason}")));
    Ok(drafts)
}

impl Importer<'_> {
    fn note_unread(&mut self, node: &Node, read: &[&str]) {
        if let yaml::Value::Map(entries) = &node.value {
            self.unread.extend(
                entries
                    .iter()
                    .map(|(key, _)| key.value.clone())
                    .filter(|key| !read.contains(&key.as_str())),
            );
        }
    }

    fn server(&self, key: &str) -> String {
        self.server.and_then(|server| text(server, key)).unwrap_or_default().to_lowercase()
    }

    fn object(mut self, document: &Node, object: &Node) -> Draft {
        self.note_unread(object, &OBJECT);
        let mut key = Vec::from_iter(
            list(object, "properties").iter().filter(|it| flag(it, "primaryKey") == Some(true)),
        );
        key.sort_by_key(|it| it.get("primaryKeyPosition").and_then(Node::as_integer::<i64>));
        let record = self.draft.record();
        let fields = self.fields(object, &record, "");
        let key = Vec::from_iter(key.iter().map(|it| name_of(it)));
        let can_key = |name: &String| {
            let ty = fields
                .get(name)
                .and_then(|field| field.get("type").unwrap_or(field).as_str())
                .unwrap_or_default();
            ["string", "int32", "int64", "uuid", "date"].contains(&ty)
                || self.draft.types.get(ty).is_some_and(|ty| ty.get("symbols").is_some())
        };
        match key.iter().find(|name| !can_key(name)) {
            Some(name) => self.draft.lose(format!(
                "the primary key, since `{name}` is not kept, or is not a string, integer, UUID, date or enum"
            )),
            None => self.draft.key = key,
        }
        let format = custom(object, "format").map_or(self.server("format"), String::from);
        let purpose = document.get("description").and_then(|it| text(it, "purpose"));
        let mut draft = self.draft;
        draft.settings = keys(json!({
            "description": text(object, "description").or(purpose),
            "format": Some(&format).filter(|format| ["avro", "protobuf", "json"].contains(&format.as_str())),
        }));
        draft.fields = fields;
        draft.raise(custom(object, "classification").and_then(classification));
        draft.is_provisional = text(document, "status")
            .is_some_and(|status| ["draft", "proposed"].contains(&&*status.to_lowercase()));
        draft.owner = custom(object, "owner")
            .or(document.get("team").and_then(|team| text(team, "name")))
            .map(String::from);
        if text(object, "physicalType") == Some("topic") {
            draft.topic = text(object, "physicalName").or(text(object, "name")).map(String::from);
            draft.lose("the topic's encoding, which ODCS does not describe. To read existing events, import their Avro or Protobuf schema");
        }
        if !self.unread.is_empty() {
            draft.lose(format!("the keys {}", eventpact_model::diagnostic::quoted(self.unread)));
        }
        draft
    }

    fn fields(&mut self, object: &Node, holder: &str, prefix: &str) -> Keys {
        let mut fields = Keys::new();
        let required =
            object.get("logicalTypeOptions").map_or(&[][..], |options| list(options, "required"));
        for property in list(object, "properties") {
            self.note_unread(property, &[&OBJECT[..], &PROPERTY].concat());
            let name = free(&name_of(property), |name| fields.contains_key(name));
            let (path, written) =
                (format!("{prefix}{name}"), text(property, "name").unwrap_or_default());
            if written != name {
                self.draft.lose(format!("the name `{written}`, which is now `{path}`"));
            }
            match self.ty(property, &format!("{holder}{}", name.to_upper_camel_case()), &path) {
                Ok(ty) => {
                    let is_required = [flag(property, "required"), flag(property, "primaryKey")]
                        .contains(&Some(true))
                        || required.iter().any(|it| it.scalar() == Some(written));
                    let details = self.details(property, &ty, &path);
                    fields.insert(
                        name,
                        field(&if is_required { ty } else { ty.optional() }, details),
                    );
                }
                Err(reason) => self.draft.lose(format!("the property `{path}`: {reason}")),
            }
        }
        fields
    }

    fn details(&mut self, property: &Node, ty: &Type, path: &str) -> Value {
        let level = text(property, "classification").unwrap_or_default();
        self.draft.raise(classification(level));
        let mut labels = list(property, "tags").iter().filter_map(Node::scalar).chain([level]);
        let is_pii =
            labels.any(|label| ["pii", "personal", "sensitive"].contains(&&*label.to_lowercase()));
        let mut details = json!({"description": text(property, "description"), "pii": is_pii.then_some(true), "deprecated": flag(property, "deprecated").filter(|it| *it)});
        let Some(options) = property.get("logicalTypeOptions") else { return details };
        self.note_unread(options, &OPTIONS);
        for (theirs, ours) in [
            ("minimum", "min"),
            ("maximum", "max"),
            ("maxLength", "max_length"),
            ("maxItems", "max_items"),
            ("pattern", "pattern"),
        ] {
            let Some(value) = text(options, theirs) else { continue };
            let applies = match (ours, ty) {
                ("min" | "max", Type::Int32 | Type::Int64) => value.parse::<i64>().is_ok(),
                ("min" | "max", Type::Float32 | Type::Float64 | Type::Decimal { .. })
                | ("max_length", Type::String | Type::Bytes)
                | ("max_items", Type::List(_) | Type::Map(_)) => true,
                ("pattern", Type::String) => pattern::portable(value).is_ok(),
                _ => false,
            };
            if applies {
                details[ours] = value
                    .parse::<i64>()
                    .ok()
                    .filter(|_| ours != "pattern")
                    .map_or(json!(value), Value::from);
            } else {
                self.draft.lose(format!("the `{theirs}` of `{path}`"));
            }
        }
        details
    }

    fn ty(&mut self, property: &Node, hint: &str, path: &str) -> Result<Type, String> {
        let logical = text(property, "logicalType").unwrap_or_default().to_lowercase();
        let define = |this: &mut Self, shape: Value| {
            let name = this.draft.type_name(hint);
            this.draft.types.insert(name.clone(), shape);
            Type::Named(name)
        };
        let symbols =
            Vec::from_iter(list(property, "enum").iter().filter_map(|it| text(it, "value")));
        if !symbols.is_empty()
            && logical == "string"
            && symbols.iter().all(|symbol| is_identifier(symbol))
        {
            return Ok(define(self, json!({"symbols": symbols})));
        } else if !symbols.is_empty() {
            self.draft.lose(format!("the `enum` of `{path}`, whose values are not names"));
        }
        match &*logical {
            "array" => Ok(Type::List(
                self.ty(property.get("items").ok_or("the array has no `items`")?, hint, path)?
                    .into(),
            )),
            "map" => match property.get("map").and_then(|map| map.get("key").zip(map.get("value")))
            {
                Some((key, value)) if text(key, "logicalType") == Some("string") => {
                    Ok(Type::Map(self.ty(value, hint, path)?.into()))
                }
                _ => Err("a map needs a `value`, and a `key` that is a string".into()),
            },
            "object" | "" if property.get("properties").is_some() => {
                match self.fields(property, hint, &format!("{path}.")) {
                    fields if fields.is_empty() => {
                        Err("none of its properties has an exact type".into())
                    }
                    fields => Ok(define(self, json!({"fields": fields}))),
                }
            }
            _ => self.scalar(property, &logical),
        }
    }

    /// The standard's own `format` comes first, then the physical type, and then a logical type that leaves no doubt.
    fn scalar(&self, property: &Node, logical: &str) -> Result<Type, String> {
        let options = property.get("logicalTypeOptions");
        let physical = text(property, "physicalType").unwrap_or_default().to_lowercase();
        let (word, size) = physical.split_at(physical.find(['(', '[']).unwrap_or(physical.len()));
        let zoned = options.and_then(|options| flag(options, "timezone"));
        let instant = |zoned| if zoned { Type::Timestamp } else { Type::LocalTimestamp };
        let is_number = matches!(logical, "integer" | "number" | "");
        let formats = options.and_then(|options| text(options, "format")).unwrap_or_default();
        Ok(match (formats, word.trim(), logical) {
            ("i8" | "i16" | "i32" | "u8" | "u16", ..) => Type::Int32,
            ("i64" | "u32", ..) => Type::Int64,
            ("f32", ..) => Type::Float32,
            ("f64", ..) => Type::Float64,
            ("u64" | "i128" | "u128", ..) => {
                return Err(format!("no field type can hold every value of `{formats}`"));
            }
            ("uuid", ..) | (_, "uuid" | "uniqueidentifier", _) => Type::Uuid,
            (_, "decimal" | "numeric" | "number", _) if !size.is_empty() => {
                let size = if size.contains(',') {
                    size.replace('[', "(").replace(']', ")")
                } else {
                    format!("({}, 0)", size.trim_matches(['(', ')', '[', ']']))
                };
                format!("decimal{size}").parse()?
            }
            (_, "fixed", _) => physical.parse()?,
            (
                _,
                "int" | "integer" | "int2" | "int4" | "int32" | "smallint" | "tinyint" | "serial",
                _,
            ) if is_number => Type::Int32,
            (_, "long" | "bigint" | "int8" | "int64" | "bigserial", _) if is_number => Type::Int64,
            (_, "real" | "float4" | "float32", _) => Type::Float32,
            (_, "float", _) if self.server("type") == "kafka" => Type::Float32,
            (_, "double" | "double precision" | "float8" | "float64", _) => Type::Float64,
            (_, "bytes" | "bytea" | "blob" | "binary" | "varbinary", _) => Type::Bytes,
            (_, _, "string") | (_, "string" | "text" | "varchar" | "char" | "bpchar", "") => {
                Type::String
            }
            (_, _, "boolean") | (_, "bool" | "boolean", _) => Type::Bool,
            (_, "timestamp_millis" | "timestamp-millis", _) => Type::TimestampMillis,
            (_, "timestamptz" | "timestamp_tz" | "timestamp with time zone", _) => Type::Timestamp,
            (
                _,
                "local_timestamp" | "timestamp_ntz" | "datetime" | "timestamp without time zone",
                _,
            ) => Type::LocalTimestamp,
            (_, "timestamp", _) | (_, _, "timestamp") => match zoned {
                Some(zoned) => instant(zoned),
                None if word == "timestamp" && self.server("type").starts_with("postgres") => {
                    instant(false)
                }
                None => return Err(
                    "it does not say whether it has a time zone; set `logicalTypeOptions.timezone`"
                        .into(),
                ),
            },
            (_, "time", _) | (_, _, "time") if zoned != Some(true) => Type::Time,
            (_, "date", _) | (_, "", "date") => Type::Date,
            // The standard's default format.
            (_, "", "integer") => Type::Int32,
            _ if is_number && !logical.is_empty() => {
                return Err(format!(
                    "`{}` has no size; give it a `physicalType` such as `bigint`, `double` or `decimal(12, 2)`",
                    format!("{logical} {physical}").trim()
                ));
            }
            _ => {
                return Err(format!(
                    "no field type matches the logical type `{logical}` with the physical type `{physical}`"
                ));
            }
        })
    }
}

fn name_of(property: &Node) -> String {
    let name = text(property, "name").unwrap_or_default();
    if is_identifier(name) { name.into() } else { identifier(name, "field") }
}
