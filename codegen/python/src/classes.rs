//! The classes that a program sees: dataclasses for records and branches, enums, and an alias for each union.

use crate::names::{self, Names};
use crate::text::{docstring, quoted};
use eventpact_language::{Module, docs};
use eventpact_model::schema::{Branch, Definition, Field, Shape, Type};
use serde::Serialize;
use std::collections::BTreeSet;

const INDENT: &str = "    ";

#[derive(Serialize)]
pub struct Class {
    /// Its decorator and its `class` line.
    head: String,
    doc: String,
    members: Vec<Member>,
}

#[derive(Serialize)]
struct Member {
    code: String,
    doc: Option<String>,
}

#[derive(Serialize)]
pub struct Alias {
    name: String,
    classes: String,
    doc: String,
}

pub struct Classes<'a> {
    module: &'a Module<'a>,
    names: &'a Names,
    pub classes: Vec<Class>,
    pub aliases: Vec<Alias>,
    /// The modules of the standard library that they use.
    pub imports: BTreeSet<&'static str>,
}

impl<'a> Classes<'a> {
    pub fn new(module: &'a Module<'a>, names: &'a Names) -> Self {
        let imports = BTreeSet::from(["dataclasses", "typing"]);
        let mut all = Self { module, names, classes: Vec::new(), aliases: Vec::new(), imports };
        for (name, definition) in &module.types {
            match &definition.shape {
                Shape::Record { .. } => all.record(name, definition),
                Shape::Enum { .. } => all.symbols(name, definition),
                Shape::Union { branches } => all.union(name, definition, branches),
            }
        }
        all
    }

    fn add(&mut self, head: String, doc: &[String], members: Vec<Member>) {
        self.classes.push(Class { head, doc: docstring(doc, INDENT), members });
    }

    fn record(&mut self, name: &str, definition: &Definition) {
        let (module, names, attributes) = (self.module, self.names, names::members(definition));
        let member = |(field, attribute): (&Field, &String)| {
            let ty =
                self.annotation(&field.ty, module.wire.body_of(name, &field.name), &attributes);
            let hidden = if field.pii { " = _dataclasses.field(repr=False)" } else { "" };
            let mut doc = docs::field(field);
            if let Some(advice) = &field.deprecated {
                doc.extend([String::new(), docs::line(&format!("Deprecated. {advice}"))]);
            }
            Member {
                code: format!("{attribute}: {ty}{hidden}"),
                doc: Some(docstring(&doc, INDENT)),
            }
        };
        let members = definition.fields().iter().zip(&attributes).map(member).collect();
        let class = names.of(name);
        let head = if name == module.key {
            dataclass(&format!("{class}(_decoder.Key)"), ", order=True")
        } else if name == module.wire.value {
            let (key, state) = (names.of(&module.key), names.of(&module.wire.state));
            dataclass(&format!("{class}(_decoder.Event[\"{key}\", \"{state}\"])"), "")
        } else {
            dataclass(class, "")
        };
        self.add(head, &docs::definition(name, definition), members);
    }

    fn symbols(&mut self, name: &str, definition: &Definition) {
        let member = |(member, (symbol, _))| Member {
            code: format!("{member} = {}", quoted(symbol)),
            doc: None,
        };
        let members = names::members(definition).into_iter().zip(definition.members()).map(member);
        let head = format!("class {}({}):", self.names.of(name), self.import("enum", "Enum"));
        self.add(head, &docs::definition(name, definition), members.collect());
    }

    fn union(&mut self, name: &str, definition: &Definition, branches: &[Branch]) {
        let classes = self.names.branches(name);
        for (branch, class) in branches.iter().zip(classes) {
            let tag = quoted(&branch.name);
            let members = [
                format!("branch: _typing.ClassVar[_typing.Literal[{tag}]] = {tag}"),
                format!("value: {}", self.annotation(&branch.ty, None, &[])),
            ];
            let fallback = format!("The branch {} of {name}.", branch.name);
            let doc = docs::described(branch.description.as_deref(), &fallback);
            self.add(
                dataclass(class, ""),
                &doc,
                members.map(|code| Member { code, doc: None }).into(),
            );
        }
        let doc = docstring(&docs::definition(name, definition), "");
        self.aliases.push(Alias {
            name: self.names.of(name).into(),
            classes: classes.join(" | "),
            doc,
        });
    }

    /// `body` is the record that a claim check stands for. Within a class, its `attributes` hide the built-in names.
    fn annotation(&mut self, ty: &Type, body: Option<&str>, attributes: &[String]) -> String {
        let mut inner = |ty| self.annotation(ty, body, attributes);
        let (name, arguments) = match ty {
            Type::Optional(ty) => return format!("{} | None", inner(ty)),
            Type::Named(name) => {
                let claim = |body| format!("_claims.ClaimCheck[{}]", self.names.of(body));
                return body.map_or_else(|| self.names.of(name).into(), claim);
            }
            Type::Uuid => return self.import("uuid", "UUID"),
            Type::Decimal { .. } => return self.import("decimal", "Decimal"),
            Type::Date => return self.import("datetime", "date"),
            Type::Time => return self.import("datetime", "time"),
            Type::Timestamp | Type::TimestampMillis | Type::LocalTimestamp => {
                return self.import("datetime", "datetime");
            }
            Type::List(ty) => ("list", format!("[{}]", inner(ty))),
            Type::Map(ty) => ("dict", format!("[{}, {}]", inner(&Type::String), inner(ty))),
            Type::Bool => ("bool", String::new()),
            Type::Int32 | Type::Int64 => ("int", String::new()),
            Type::Float32 | Type::Float64 => ("float", String::new()),
            Type::String => ("str", String::new()),
            Type::Bytes | Type::Fixed(_) => ("bytes", String::new()),
        };
        let is_hidden = attributes.iter().any(|attribute| attribute == name);
        (if is_hidden { self.import("builtins", name) } else { name.into() }) + &arguments
    }

    fn import(&mut self, module: &'static str, name: &str) -> String {
        self.imports.insert(module);
        format!("_{module}.{name}")
    }
}

fn dataclass(class: &str, options: &str) -> String {
    format!("@_dataclasses.dataclass(frozen=True, slots=True{options})\nclass {class}:")
}
