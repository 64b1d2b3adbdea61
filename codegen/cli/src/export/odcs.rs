//! Contracts as an ODCS 3.1 document, with an object for each. Mappings stay private.

use crate::adopt::draft::{Keys, keys};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Branch, Contract, Field, Shape, Type, Word};
use eventpact_model::syntax::Settings;
use serde_json::{Value, json};

/// ODCS has no named types, so each use is written out, up to this many properties.
const MAX_PROPERTIES: usize = 20_000;

pub fn document(id: &str, version: &str, entries: &[&Entry], settings: &Settings) -> Value {
    let first = &entries[0].contract;
    let shared = |of: fn(&Contract) -> &str| {
        Some(of(first)).filter(|own| entries.iter().all(|entry| of(&entry.contract) == *own))
    };
    let owner = shared(|contract| &contract.owner);
    let contact = owner.and_then(|owner| settings.teams.get(owner));
    let document = json!({
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": id,
        "name": shared(|contract| &contract.name).unwrap_or(id),
        "version": version,
        "status": shared(|contract| contract.status.word()).unwrap_or("active"),
        "team": owner.map(|name| json!({"name": name})),
        "support": contact.map(|team| json!([{"channel": team.contact}])),
        "schema": entries.iter().map(|entry| object(&entry.contract)).collect::<Value>(),
    });
    keys(document).into()
}

fn custom(properties: Value) -> Value {
    keys(properties)
        .into_iter()
        .map(|(property, value)| json!({"property": property, "value": value}))
        .collect()
}

fn object(contract: &Contract) -> Value {
    let mut printer = Printer { contract, within: vec![&contract.record], count: 0 };
    let mut properties =
        Vec::from_iter(contract.fields().iter().map(|field| printer.property(field)));
    for (position, key) in (1..).zip(contract.key_fields()) {
        for property in properties.iter_mut().filter(|property| property["name"] == *key.name) {
            (property["primaryKey"], property["primaryKeyPosition"]) =
                (json!(true), json!(position));
        }
    }
    let object = json!({
        "name": if contract.version == 1 { contract.name.clone() } else { format!("{}_v{}", contract.name, contract.version) },
        "physicalName": contract.topic,
        "physicalType": "topic",
        "logicalType": "object",
        "description": contract.root().description,
        "properties": properties,
        "customProperties": custom(json!({
            "owner": contract.owner,
            "kind": contract.kind,
            "format": contract.format,
            "envelope": contract.envelope,
            "compatibility": contract.compatibility,
            "retention": contract.effective_retention().to_string(),
            "classification": contract.access.classification,
            "readers": contract.audience().teams(),
            "consumers": Vec::from_iter(contract.consumers.keys()),
        })),
    });
    keys(object).into()
}

struct Printer<'a> {
    contract: &'a Contract,
    within: Vec<&'a str>,
    count: usize,
}

impl Printer<'_> {
    fn property(&mut self, field: &Field) -> Value {
        self.count += 1;
        let mut ty = self.ty(&field.ty);
        let number = |bound: &Option<Value>| {
            bound
                .as_ref()
                .and_then(|it| it.as_str().map_or(Some(it.clone()), |text| text.parse().ok()))
        };
        let mut options = keys(ty.shift_remove("logicalTypeOptions").unwrap_or_default());
        options.extend(keys(json!({
            "minimum": number(&field.min),
            "maximum": number(&field.max),
            "maxLength": field.max_length,
            "maxItems": field.max_items.filter(|_| matches!(field.ty.required(), Type::List(_))),
            "pattern": field.pattern,
        })));
        let tags = [
            (field.pii, "pii"),
            (field.claim_check, "claim_check"),
            (field.deprecated.is_some(), "deprecated"),
        ];
        let tags = Vec::from_iter(tags.into_iter().filter_map(|(has, tag)| has.then_some(tag)));
        let rest = json!({"logicalTypeOptions": options, "required": !field.ty.is_optional(), "description": field.description, "tags": tags});
        keys(json!({"name": field.name})).into_iter().chain(ty).chain(keys(rest)).collect()
    }

    fn ty(&mut self, ty: &Type) -> Keys {
        let (logical, rest) = match ty {
            Type::Optional(inner) => return self.ty(inner),
            Type::Bool => ("boolean", json!({})),
            Type::Int32 | Type::Int64 => (
                "integer",
                json!({"logicalTypeOptions": {"format": ty.to_string().replace("int", "i")}}),
            ),
            Type::Float32 | Type::Float64 => (
                "number",
                json!({"logicalTypeOptions": {"format": ty.to_string().replace("float", "f")}}),
            ),
            Type::Decimal { .. } => ("number", json!({})),
            Type::String | Type::Bytes | Type::Fixed(_) | Type::Uuid => ("string", json!({})),
            Type::Date => ("date", json!({})),
            Type::Time => ("time", json!({})),
            Type::Timestamp | Type::TimestampMillis | Type::LocalTimestamp => (
                "timestamp",
                json!({"logicalTypeOptions": {"timezone": *ty != Type::LocalTimestamp}}),
            ),
            Type::List(item) => ("array", json!({"items": self.ty(item)})),
            Type::Map(_) => ("object", json!({})),
            Type::Named(name) => self.named(name),
        };
        let mut all = keys(json!({"logicalType": logical, "physicalType": ty}));
        all.extend(keys(rest));
        all
    }

    fn named(&mut self, name: &str) -> (&'static str, Value) {
        let Some((name, definition)) = self.contract.types.get_key_value(name) else {
            return ("object", json!({}));
        };
        let members = match &definition.shape {
            Shape::Enum { symbols, .. } => {
                return (
                    "string",
                    json!({"customProperties": custom(json!({"symbols": Vec::from_iter(symbols.iter().map(|it| &it.name))}))}),
                );
            }
            _ if self.within.contains(&name.as_str()) || self.count > MAX_PROPERTIES => {
                return ("object", json!({}));
            }
            Shape::Record { fields } => fields.to_vec(),
            Shape::Union { branches } => branches
                .iter()
                .map(Branch::as_field)
                .map(|it| Field { ty: it.ty.optional(), ..it })
                .collect(),
        };
        self.within.push(name);
        let properties: Value = members.iter().map(|field| self.property(field)).collect();
        self.within.pop();
        ("object", json!({"properties": properties}))
    }
}
