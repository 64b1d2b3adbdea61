//! What a field's options say that a contract can say too: presence, a default, and the limits of protovalidate.

use crate::adopt::draft::Keys;
use base64::prelude::{BASE64_STANDARD, Engine};
use eventpact_model::schema::{Type, pattern};
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, ReflectMessage, Value as Setting};
use serde_json::{Value, json};

/// protovalidate's, and that of its forerunner protoc-gen-validate.
const RULES: [&str; 2] = ["buf.validate.field", "validate.rules"];

fn given(message: &DynamicMessage, name: &str) -> Option<Setting> {
    message
        .get_field_by_name(name)
        .filter(|_| message.has_field_by_name(name))
        .map(|it| it.into_owned())
}

pub fn flag(field: &FieldDescriptor, name: &str) -> bool {
    given(&field.options(), name).is_some_and(|it| it.as_bool() == Some(true))
}

/// Whether an edition's feature has that value for the field, by its own options or else by its file's.
pub fn has_feature(field: &FieldDescriptor, name: &str, wanted: &str) -> bool {
    let value = [field.options(), field.parent_file().options()].iter().find_map(|options| {
        let features = given(options, "features")?.as_message()?.clone();
        let kind = features.descriptor().get_field_by_name(name)?.kind();
        kind.as_enum()?.get_value(given(&features, name)?.as_enum_number()?)
    });
    value.is_some_and(|value| value.name() == wanted)
}

fn scalar(setting: &Setting) -> Option<Value> {
    Some(match setting {
        Setting::Bool(value) => json!(value),
        Setting::I32(value) => json!(value),
        Setting::I64(value) => json!(value),
        Setting::U32(value) => json!(value),
        Setting::U64(value) => json!(i64::try_from(*value).ok()?),
        Setting::F32(value) => value.to_string().parse().ok()?,
        Setting::F64(value) if value.is_finite() => json!(value),
        Setting::String(value) => json!(value),
        Setting::Bytes(value) => json!(BASE64_STANDARD.encode(value)),
        _ => return None,
    })
}

/// Whether readers take an absent value for another than zero.
pub fn has_default(field: &FieldDescriptor) -> bool {
    field.field_descriptor_proto().default_value.is_some()
        && !field.default_value().is_default(&field.kind())
}

/// As a contract spells it. An enum's is its symbol 0 there, so it can have no other.
pub fn default(field: &FieldDescriptor) -> Option<Value> {
    scalar(&field.default_value()).filter(|_| has_default(field))
}

/// The keys that limit a field of type `ty`, and the names of the rules that no key can say.
pub fn limits(field: &FieldDescriptor, ty: &Type) -> (Keys, Vec<String>) {
    let (mut limits, mut lost, options) = (Keys::new(), Vec::new(), field.options());
    let is_rules = |(extension, _): &(prost_reflect::ExtensionDescriptor, _)| {
        RULES.contains(&extension.full_name())
    };
    let rules = options.extensions().filter(is_rules).filter_map(|(_, rules)| rules.as_message());
    let mut holds = true;
    for (group, setting) in rules.flat_map(DynamicMessage::fields) {
        let Some(rules) = setting.as_message() else {
            holds &= !["ignore", "ignore_empty", "skipped"].contains(&group.name());
            lost.push(group.name().to_owned());
            continue;
        };
        for (rule, setting) in rules.fields() {
            holds &= rule.name() != "ignore_empty";
            match scalar(setting).and_then(|value| limit(rule.name(), value, ty.required())) {
                Some((key, value)) => drop(limits.insert(key.into(), value)),
                None => lost.push(format!("{}.{}", group.name(), rule.name())),
            }
        }
    }
    // A lower bound above the upper one asks for the values outside them.
    let bound = |key| limits.get(key).and_then(Value::as_f64);
    if !holds || bound("min").zip(bound("max")).is_some_and(|(min, max)| min > max) {
        lost.extend(std::mem::take(&mut limits).into_iter().map(|(key, _)| key));
    }
    if matches!(field.kind(), Kind::Uint32 | Kind::Uint64) && !field.is_list() {
        limits.entry("min").or_insert(json!(0));
        if field.kind() == Kind::Uint32 {
            limits.entry("max").or_insert(json!(u32::MAX));
        }
    }
    (limits, lost)
}

fn limit(rule: &str, value: Value, ty: &Type) -> Option<(&'static str, Value)> {
    use Type::*;
    let is_count = value.as_u64().is_some_and(|count| (1..=i32::MAX as u64).contains(&count));
    Some(match (rule, ty) {
        ("gte", Int32 | Int64 | Float32 | Float64) => ("min", value),
        ("lte", Int32 | Int64 | Float32 | Float64) => ("max", value),
        ("gt", Int32 | Int64) => ("min", json!(value.as_i64()?.checked_add(1)?)),
        ("lt", Int32 | Int64) => ("max", json!(value.as_i64()?.checked_sub(1)?)),
        ("max_len", String | Bytes) if is_count => ("max_length", value),
        ("max_items" | "max_pairs", List(_) | Map(_)) if is_count => ("max_items", value),
        ("pattern", String) if pattern::portable(value.as_str()?).is_ok() => ("pattern", value),
        _ => return None,
    })
}
