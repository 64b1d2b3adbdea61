//! Imports an Avro schema as a contract whose own schema has the same canonical form and logical types.

use super::draft::{Draft, Keys, field, free, identifier, keys};
use anyhow::{Context, Result, anyhow, bail};
use eventpact_model::schema::{AvroForm, Parts, Type};
use eventpact_model::syntax::is_identifier;
use eventpact_wire::avro::schema::{Arm, Document, Field, Id, Name, Node};
use eventpact_wire::decimal::MAX_PRECISION;
use eventpact_wire::scalar::Scalar;
use heck::{ToSnakeCase, ToUpperCamelCase};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

const ONLY_NULL: &str = "a contract has no type for a value that can only be null";

const KEPT: [&str; 14] = [
    "type",
    "name",
    "namespace",
    "doc",
    "fields",
    "symbols",
    "default",
    "items",
    "values",
    "size",
    "logicalType",
    "precision",
    "scale",
    "aliases",
];

/// A type, with what its field or branch must say about it.
#[derive(Clone)]
struct Read {
    ty: Type,
    form: AvroForm,
}

impl From<Type> for Read {
    fn from(ty: Type) -> Self {
        Self { ty, form: AvroForm::default() }
    }
}

struct Importer<'a> {
    document: &'a Document<'a>,
    draft: Draft,
    /// The named types met so far.
    named: HashMap<Id, Read>,
    /// By the contract's name: a record's fields, or a union's first branch.
    members: HashMap<String, Vec<(String, Read)>>,
}

/// `schema` defines all that it names.
pub fn draft(schema: &Value, name: Option<&str>) -> Result<Draft> {
    let not_a_record = || anyhow!("an event is a record, and this schema is not one");
    if !["record", "error"].map(Value::from).contains(&schema["type"]) {
        return Err(not_a_record());
    }
    let document = Document::parse(schema)?;
    document.check_supported()?;
    let root = document.schema.root;
    let Node::Record(own, fields) = &document.schema.nodes[root] else {
        return Err(not_a_record());
    };
    let draft = Draft::new(name.unwrap_or(own.unqualified()));
    let mut importer =
        Importer { document: &document, draft, named: HashMap::new(), members: HashMap::new() };
    let record = importer.draft.record();
    let mut definition = importer.record(root, own, fields, &record)?;
    document.references.iter().for_each(|reference| importer.lose_attributes(reference));
    let mut draft = importer.draft;
    draft.fields = definition
        .shift_remove("fields")
        .and_then(|fields| fields.as_object().cloned())
        .unwrap_or_default();
    draft.settings = definition;
    draft.settings.insert("format".into(), json!("avro"));
    draft.canonical_form = Some(document.schema.canonical_form());
    Ok(draft)
}

impl Importer<'_> {
    fn lose_attributes(&mut self, schema: &Value) {
        for key in schema
            .as_object()
            .into_iter()
            .flat_map(Keys::keys)
            .filter(|key| !KEPT.contains(&key.as_str()))
        {
            self.draft.lose(format!("the attribute `{key}`, which does not affect the encoding"));
        }
    }

    fn record(&mut self, id: Id, own: &Name, declared: &[Field], name: &str) -> Result<Keys> {
        let (schema, full) = (self.document.attributes(id), &own.full);
        self.lose_attributes(schema);
        self.named.insert(id, Type::Named(name.into()).into());
        let (mut fields, mut members) = (Keys::new(), Vec::new());
        let mut taken = HashSet::<&String>::from_iter(declared.iter().map(|field| &field.name));
        for (index, Field { name: own, node, default, aliases }) in declared.iter().enumerate() {
            let written = &schema["fields"][index];
            let deprecated = match &written["deprecated"] {
                Value::Bool(flag) => flag.then_some(json!(true)),
                advice => advice.as_str().map(Value::from),
            };
            let mut others = written.clone();
            if let Some(others) = others.as_object_mut().filter(|_| deprecated.is_some()) {
                others.shift_remove("deprecated");
            }
            self.lose_attributes(&others);
            let (place, hint) =
                (format!("{full}.{own}"), format!("{name}{}", own.to_upper_camel_case()));
            let read = self.ty(*node, &hint).with_context(|| format!("in `{place}`"))?;
            let default = default.as_ref().and_then(|default| {
                let value = self.default(&read.ty, &read.form.null_at, default, true);
                if value.is_none() {
                    self.draft.lose(format!("the default of `{place}`, which is not a value of its type, or of its union's first branch"));
                }
                value.filter(|value| !value.is_null())
            });
            if written.get("logicalType").is_some() {
                self.draft.lose(format!(
                    "the `logicalType` of `{place}`, which Avro ignores beside a field's name"
                ));
            }
            // Avro takes any text as an alias, also another field's name.
            let (aliases, odd): (Vec<_>, Vec<_>) =
                aliases.iter().partition(|alias| is_identifier(alias) && taken.insert(*alias));
            for alias in odd {
                self.draft.lose(format!("the alias `{alias}` of `{place}`, which is not a valid name or is already in use"));
            }
            let form = self.unusual(&read, default.is_some());
            let details = json!({"default": default, "description": written["doc"], "aliases": aliases, "deprecated": deprecated, "avro": form});
            if fields.insert(own.into(), field(&read.ty, details)).is_some() {
                bail!("`{place}` is declared twice");
            }
            members.push((own.to_owned(), read));
        }
        self.members.insert(name.into(), members);
        Ok(self.definition(schema, full, json!({"fields": fields})))
    }

    fn definition(&mut self, schema: &Value, full: &str, shape: Value) -> Keys {
        for key in ["aliases", "logicalType"].into_iter().filter(|key| schema.get(key).is_some()) {
            self.draft.lose(format!("the `{key}` of `{full}`"));
        }
        keys(json!({"description": schema["doc"], "wire_name": full}))
            .into_iter()
            .chain(keys(shape))
            .collect()
    }

    /// Without a `null_at` that says what eventpact would do anyway.
    fn unusual(&self, Read { ty, form }: &Read, has_default: bool) -> AvroForm {
        let branches = |name| self.draft.types.get(name)?.get("one_of")?.as_object().map(Keys::len);
        let last =
            if let Type::Named(name) = ty.required() { branches(name).unwrap_or(1) } else { 1 };
        let usual =
            |place| if place == 0 && has_default && ty.is_optional() { last as u32 } else { 0 };
        let is_usual = form.null_at.iter().enumerate().all(|(place, index)| *index == usual(place));
        AvroForm {
            null_at: if is_usual { Vec::new() } else { form.null_at.clone() },
            ..form.clone()
        }
    }

    /// `hint` names a union.
    fn ty(&mut self, id: Id, hint: &str) -> Result<Read> {
        if let Some(read) = self.named.get(&id) {
            return Ok(read.clone());
        }
        let (node, schema) = (&self.document.schema.nodes[id], self.document.attributes(id));
        self.lose_attributes(schema);
        let plain = |scalar: Scalar| {
            let remedy = |remedy| anyhow!("`{}` has no type in a contract: {remedy}", node.label());
            scalar.to_string().parse::<Type>().map_err(remedy)
        };
        Ok(match node {
            Node::Null => bail!(ONLY_NULL),
            Node::Union(arms) => self.union(arms, hint)?,
            Node::Primitive(primitive, scalar) => match Type::of_scalar(*scalar) {
                Some(ty) if *scalar != primitive.plain() && !matches!(ty, Type::Decimal { .. }) => {
                    ty.into()
                }
                _ => self.logical(schema, plain(primitive.plain())?),
            },
            Node::Fixed(name, size, _) => {
                let mut read = self.logical(schema, plain(Scalar::Fixed(*size))?);
                for key in ["aliases", "doc"].into_iter().filter(|key| !schema[key].is_null()) {
                    self.draft.lose(format!("the `{key}` of `{}`", name.full));
                }
                read.form.fixed_name = Some(name.full.clone());
                self.named.insert(id, read.clone());
                read
            }
            Node::Array(inner) | Node::Map(inner) => {
                if let Some(logical) = schema["logicalType"].as_str() {
                    self.draft.lose(format!("the logical type `{logical}` of an {}", node.label()));
                }
                let Read { ty, form } = self.ty(*inner, hint)?;
                let holder = if matches!(node, Node::Map(_)) { Type::Map } else { Type::List };
                Read { ty: holder(ty.into()), form }
            }
            Node::Record(own, _) | Node::Enum { name: own, .. } => {
                let name = self.draft.type_name(own.unqualified());
                let definition = if let Node::Record(_, fields) = node {
                    self.record(id, own, fields, &name)?
                } else {
                    self.named.insert(id, Type::Named(name.clone()).into());
                    // As they are written, so that the contract's checks see what is wrong with them.
                    let shape = json!({"symbols": schema["symbols"], "default": schema["default"]});
                    self.definition(schema, &own.full, shape)
                };
                self.draft.types.insert(name.clone(), definition.into());
                Type::Named(name).into()
            }
        })
    }

    /// For a decimal, and for logical types that no contract has. Some tools write a decimal's digits as strings, which
    /// Avro ignores and the contract keeps.
    fn logical(&mut self, schema: &Value, plain: Type) -> Read {
        let Some(logical) = schema["logicalType"].as_str() else { return plain.into() };
        let number = |key| {
            schema[key]
                .as_u64()
                .or_else(|| schema[key].as_str()?.parse().ok())
                .and_then(|n| u32::try_from(n).ok())
        };
        let (precision, scale) = (
            number("precision").filter(|_| logical == "decimal"),
            number("scale").filter(|_| logical == "decimal"),
        );
        let is_invalid = logical == "decimal" && (precision.unwrap_or(0) == 0 || scale > precision);
        Read::from(match precision {
            Some(precision)
                if plain == Type::Bytes && precision <= MAX_PRECISION.into() && !is_invalid =>
            {
                Type::Decimal { precision: precision as u8, scale: scale.unwrap_or(0) as u8 }
            }
            _ if is_invalid || AvroForm::has_own_type(logical) => {
                self.draft.lose(format!("the logical type `{logical}` of a `{plain}`, which is invalid and which Avro ignores"));
                plain
            }
            _ => {
                self.draft.lose(format!("a type for `{logical}`: the Avro schema keeps it, and generated code uses the underlying `{plain}`"));
                return Read {
                    ty: plain,
                    form: AvroForm {
                        logical_type: Some(logical.into()),
                        precision,
                        scale,
                        ..AvroForm::default()
                    },
                };
            }
        })
    }

    fn union(&mut self, arms: &[Arm], hint: &str) -> Result<Read> {
        let nodes = &self.document.schema.nodes;
        let is_null = |arm: &Arm| matches!(nodes[arm.node], Node::Null);
        let null = arms.iter().position(is_null);
        let others = arms
            .iter()
            .filter(|arm| !is_null(arm))
            .map(|arm| self.ty(arm.node, &format!("{hint}Item")));
        let mut others = others.collect::<Result<Vec<_>>>()?;
        let mut read = match others.len() {
            0 => bail!(ONLY_NULL),
            1 if null.is_some() => others.remove(0),
            _ => {
                let (name, mut one_of) = (self.draft.type_name(hint), Keys::new());
                for read in others {
                    let label = read
                        .form
                        .fixed_name
                        .as_ref()
                        .filter(|_| matches!(read.ty, Type::Fixed(_)))
                        .map_or(read.ty.to_string(), Clone::clone);
                    let label = label
                        .split(['<', '('])
                        .next()
                        .and_then(|it| it.rsplit('.').next())
                        .unwrap_or_default()
                        .to_snake_case();
                    let label =
                        free(&identifier(&label, "branch"), |label| one_of.contains_key(label));
                    one_of.insert(
                        label.clone(),
                        field(&read.ty, json!({"avro": self.unusual(&read, false)})),
                    );
                    self.members.entry(name.clone()).or_insert(vec![(label, read)]);
                }
                // Avro gives a union no name, but the project's namespace would hide the types that have none.
                let is_bare = !nodes[self.document.schema.root].label().contains('.');
                let union = keys(json!({"wire_name": is_bare.then_some(&name), "one_of": one_of}));
                self.draft.types.insert(name.clone(), union.into());
                Type::Named(name).into()
            }
        };
        if let Some(index) = null {
            read.form.null_at.insert(0, index as u32);
            read.ty = read.ty.optional();
        }
        Ok(read)
    }

    /// Avro's spelling of a default as the contract's. Only a field's own may have a value where it is optional.
    fn default(&self, ty: &Type, null_at: &[u32], value: &Value, is_own: bool) -> Option<Value> {
        let inner = |ty, value| self.default(ty, null_at, value, false);
        Some(match ty.parts() {
            Parts::Optional(_) if null_at.first() == Some(&0) => {
                value.is_null().then_some(Value::Null)?
            }
            Parts::Optional(ty) if is_own => self.default(ty, null_at.get(1..)?, value, false)?,
            Parts::Optional(_) => return None,
            Parts::Scalar(scalar) => scalar.read_avro_default(value)?,
            Parts::List(ty) => {
                value.as_array()?.iter().map(|item| inner(ty, item)).collect::<Option<_>>()?
            }
            Parts::Map(ty) => value
                .as_object()?
                .iter()
                .map(|(key, item)| Some((key.clone(), inner(ty, item)?)))
                .collect::<Option<_>>()?,
            Parts::Named(name) => {
                let definition = self.draft.types.get(name)?;
                let member = |(name, read): &(String, Read), value| {
                    Some((name.clone(), self.default(&read.ty, &read.form.null_at, value, false)?))
                };
                if let Some(symbols) = definition["symbols"].as_array() {
                    symbols.contains(value).then(|| value.clone())?
                } else if definition.get("one_of").is_some() {
                    Value::from_iter([member(self.members.get(name)?.first()?, value)?])
                } else {
                    let (given, has_own) = (value.as_object()?, |it: &(String, Read)| {
                        it.1.form.null_at.first() == Some(&0) && it.1.ty.is_optional()
                            || definition["fields"][&it.0].get("default").is_some()
                    });
                    let members = self
                        .members
                        .get(name)?
                        .iter()
                        .filter(|it| given.contains_key(&it.0) || !has_own(it));
                    members.map(|it| member(it, given.get(&it.0)?)).collect::<Option<_>>()?
                }
            }
        })
    }
}
