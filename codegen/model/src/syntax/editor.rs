//! The JSON Schemas that give editors completion. They come from the table of keys that the reader itself uses.

use super::keys::{CONTRACT, Holds, PROJECT, SHARED, Section, TESTS};
use crate::schema::Type;
use heck::ToSnakeCase;
use serde_json::{Map, Value, json};

/// For `eventpact.yaml`.
pub fn project_schema() -> Value {
    let mut definitions = Map::new();
    let root = json!({"allOf": [reference(&PROJECT, &mut definitions)]});
    document("eventpact project", root, definitions)
}

/// For contracts, files of shared types and files of tests.
pub fn contract_schema() -> Value {
    let mut definitions = Map::new();
    let (contract, shared) =
        (reference(&CONTRACT, &mut definitions), reference(&SHARED, &mut definitions));
    let root = json!({"if": {"required": ["contract"]}, "then": contract, "else": shared});
    let root = json!({"if": {"required": ["tests"]}, "then": reference(&TESTS, &mut definitions), "else": root});
    document("eventpact contract", root, definitions)
}

fn document(title: &str, root: Value, definitions: Map<String, Value>) -> Value {
    let mut document =
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": title});
    for (key, value) in root.as_object().into_iter().flatten() {
        document[key] = value.clone();
    }
    document["definitions"] = definitions.into();
    document
}

fn reference(section: &Section, definitions: &mut Map<String, Value>) -> Value {
    let name = section.name.trim_start_matches("a ").trim_start_matches("the ").to_snake_case();
    if !definitions.contains_key(&name) {
        // A nested source holds itself, so the name is taken before the keys are visited.
        definitions.insert(name.clone(), Value::Null);
        let mut properties = Map::new();
        for key in section.keys {
            let schema = match schema(&key.holds, definitions) {
                // Draft 7 ignores what stands beside a reference.
                schema if schema.get("$ref").is_some() => json!({"allOf": [schema]}),
                schema => schema,
            };
            properties.insert(key.name.into(), schema);
            properties[key.name]["description"] = key.doc.into();
        }
        let required: Vec<&str> =
            section.keys.iter().filter(|key| key.required).map(|key| key.name).collect();
        definitions[&name] = json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "patternProperties": {"^x-": true},
            "additionalProperties": false,
        });
    }
    json!({"$ref": format!("#/definitions/{name}")})
}

fn schema(holds: &Holds, definitions: &mut Map<String, Value>) -> Value {
    let scalar = json!({"type": ["string", "number", "boolean"]});
    match holds {
        Holds::Text => scalar,
        Holds::TextList => json!({"type": ["array", "string"], "items": scalar}),
        Holds::Flag => json!({"type": "boolean"}),
        Holds::Count => json!({"type": "integer", "minimum": 0}),
        Holds::Anything => {
            json!({"type": ["string", "number", "boolean", "null", "array", "object"]})
        }
        Holds::Nothing => json!({"type": "null"}),
        Holds::TypeName => {
            json!({"type": "string", "examples": Type::built_in().collect::<Vec<_>>()})
        }
        Holds::Words(words) => {
            json!({"anyOf": [{"enum": words()}, {"enum": words().iter().map(|w| w.to_uppercase()).collect::<Vec<_>>(), "doNotSuggest": true}]})
        }
        Holds::Keys(section) => reference(section, definitions),
        Holds::ListOf(item) => json!({"type": "array", "items": schema(item, definitions)}),
        Holds::OneOrMore(item) => {
            let item = schema(item, definitions);
            json!({"anyOf": [{"type": "array", "items": item}, item]})
        }
        Holds::Named(value) => {
            json!({"type": "object", "patternProperties": {"^x-": true}, "additionalProperties": schema(value, definitions)})
        }
        Holds::Either(a, b) => json!({"anyOf": [schema(a, definitions), schema(b, definitions)]}),
    }
}
