//! The source of each record, enum and union.

use crate::names::{File, Names, SCHEMAS};
use crate::schemas;
use crate::text::{javadoc, quoted};
use eventpact_language::{Module, Template, docs};
use eventpact_model::schema::{Branch, Field, Shape, Symbol, Type};
use serde_json::{Value, json};

/// A constructor takes 255 slots, less a few for the object and for method handles. A `long` or `double` takes two.
const MAX_SLOTS: usize = 250;
/// An enum's constants are made by one method, which may have 64 KB of code.
const MAX_CONSTANTS: usize = 3000;

pub struct Templates {
    record: Template,
    enumeration: Template,
    union: Template,
}

impl Templates {
    pub fn new() -> Self {
        Self {
            record: Template::new(include_str!("templates/record.java.hbs")),
            enumeration: Template::new(include_str!("templates/enum.java.hbs")),
            union: Template::new(include_str!("templates/union.java.hbs")),
        }
    }

    pub fn source(&self, module: &Module, names: &Names, name: &str) -> String {
        let definition = &module.types[name];
        let members = names.members(name, definition);
        let nested =
            if matches!(definition.shape, Shape::Union { .. }) { &members[..] } else { &[] };
        let file = File::new(names, nested);
        let mut it = Declaration { module, name, members: &members, file, tags: Vec::new() };
        let (template, mut view) = match &definition.shape {
            Shape::Record { fields } => (&self.record, it.record(fields)),
            Shape::Enum { symbols, default } => {
                (&self.enumeration, it.enumeration(symbols, default.as_deref()))
            }
            Shape::Union { branches } => (&self.union, it.union(branches)),
        };
        let Declaration { mut file, mut tags, .. } = it;
        // Every type of a deprecated version has the mark, so none is warned of for using another.
        let sunset = docs::deprecation(module);
        view["is_deprecated"] = sunset.is_some().into();
        tags.extend(sunset.map(|text| ("@deprecated".into(), text)));
        view["doc"] = javadoc(&docs::definition(name, definition), &tags, "").into();
        view["class"] = names.class(name).into();
        for class in ["Deprecated", "Override", "String"] {
            view[class] = file.lang(class).into();
        }
        file.finish(&template.render(&view))
    }
}

struct Declaration<'a> {
    module: &'a Module<'a>,
    name: &'a str,
    members: &'a [String],
    file: File<'a>,
    /// For the type's comment.
    tags: Vec<(String, String)>,
}

impl Declaration<'_> {
    fn record(&mut self, fields: &[Field]) -> Value {
        let slots =
            |field: &Field| 1 + usize::from(matches!(field.ty, Type::Int64 | Type::Float64));
        let is_wide = fields.iter().map(slots).sum::<usize>() > MAX_SLOTS;
        let views =
            fields.iter().zip(self.members).map(|(field, name)| self.field(field, name, is_wide));
        let views = Vec::from_iter(views);
        let Self { module, name, file, .. } = self;
        let wire = &module.wire;
        let event = (*name == wire.value).then(|| {
            json!({
                "Event": file.support("Event"),
                "Decoder": file.support("Decoder"),
                "Optional": file.import("java.util", "Optional"),
                "key": file.own(&module.key),
                "state": file.own(&wire.state),
                "topic": quoted(&module.contract.topic),
                "contract": quoted(&module.contract.name),
                "version": module.contract.version,
            })
        });
        let body = wire.bodies.iter().position(|body| body.record == *name).map(|index| {
            json!({"ClaimCheck": file.support("ClaimCheck"), "root": schemas::body_root(index)})
        });
        let wide = is_wide.then(
            || json!({"WideRecord": file.support("WideRecord"), "Object": file.lang("Object")}),
        );
        let (is_key, hides) = (*name == module.key, !is_wide && fields.iter().any(|it| it.pii));
        let has_accessors = views.iter().any(|field| field["accessor"].is_string());
        let is_bare = event.is_none() && body.is_none() && !(is_key || hides || has_accessors);
        json!({
            "schemas": SCHEMAS,
            "fields": views,
            "event": event,
            "is_key": is_key,
            "body": body,
            "wide": wide,
            "hides": hides,
            "is_bare": is_bare,
        })
    }

    fn field(&mut self, field: &Field, name: &str, is_wide: bool) -> Value {
        let lines = docs::field(field);
        let advice =
            field.deprecated.as_deref().map(|text| docs::described(Some(text), "Do not use it."));
        let advice = advice.map(|lines| ("@deprecated".into(), docs::line(&lines.join(" "))));
        if !is_wide {
            self.tags.push((format!("@param {name}"), docs::line(&lines.join(" "))));
        }
        // The compiler warns of the mark on a record's component, which is also a parameter.
        let accessor =
            (is_wide || advice.is_some()).then(|| javadoc(&lines, advice.as_slice(), "  "));
        json!({
            "name": name,
            "type": self.file.ty(&field.ty, self.module.wire.body_of(self.name, &field.name)),
            "accessor": accessor,
            "is_deprecated": advice.is_some(),
            "is_pii": field.pii,
        })
    }

    fn enumeration(&mut self, symbols: &[Symbol], default: Option<&str>) -> Value {
        let is_wide = symbols.len() > MAX_CONSTANTS;
        self.tags
            .extend(is_wide.then(|| ("@param symbol".into(), "As the contract spells it.".into())));
        let symbol = |(Symbol { name: symbol, .. }, name): (&Symbol, &String)| {
            let unknown = if default == Some(symbol) { ", and any that is not known" } else { "" };
            let doc = javadoc(&[format!("The symbol {symbol}{unknown}.")], &[], "  ");
            json!({"name": name, "symbol": quoted(symbol), "doc": doc})
        };
        let symbols = Value::from_iter(symbols.iter().zip(self.members).map(symbol));
        json!({"Symbol": self.file.support("Symbol"), "symbols": symbols, "is_wide": is_wide})
    }

    fn union(&mut self, branches: &[Branch]) -> Value {
        let branch = |(branch, name): (&Branch, &String)| {
            let fallback = format!("The branch {}.", branch.name);
            let lines = docs::described(branch.description.as_deref(), &fallback);
            json!({
                "name": name,
                "branch": quoted(&branch.name),
                "type": self.file.ty(&branch.ty, None),
                "doc": javadoc(&lines, &[("@param value".into(), "What it holds.".into())], "  "),
            })
        };
        let branches = Value::from_iter(branches.iter().zip(self.members).map(branch));
        json!({"Branch": self.file.support("Branch"), "branches": branches})
    }
}
