//! Resolves the names in declared types. A member in error is left out, so that the rest is still checked.

use super::{adoption, constraints, structure};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::schema::{Branch, Definition, Extras, Field, Shape, Symbol, Type, Types};
use crate::sparse::Sparse;
use crate::syntax::{DeclaredField, DeclaredShape, DeclaredType, Text};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

/// Avro keeps these names for its own types.
const AVRO_PRIMITIVES: [&str; 6] = ["null", "boolean", "int", "long", "float", "double"];

/// What people write for our types in SQL, Avro and Rust.
const SYNONYMS: [(&str, &[&str]); 9] = [
    ("bool", &["boolean"]),
    ("int32", &["int", "integer", "i32", "smallint", "int16", "int4"]),
    ("int64", &["long", "bigint", "i64", "int8", "uint32", "uint64"]),
    ("float32", &["float", "real", "f32"]),
    ("float64", &["double", "f64"]),
    ("string", &["text", "varchar", "str"]),
    ("bytes", &["bytea", "blob", "binary"]),
    ("timestamp", &["datetime", "timestamptz", "timestamp_micros", "instant"]),
    ("decimal(p, s)", &["numeric", "money", "number"]),
];

/// The types of one file, or of all shared files, and through `outer` those that they can use besides.
#[derive(Default)]
pub struct Scope<'a> {
    pub outer: Option<&'a Scope<'a>>,
    pub definitions: Types,
    pub declared: HashMap<&'a str, &'a DeclaredType>,
    /// Types that an error left without some member, and those members' names.
    pub damaged: HashMap<String, Vec<String>>,
}

impl<'a> Scope<'a> {
    pub fn chain(&self) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.chain().find_map(|scope| scope.definitions.get(name))
    }

    pub fn declaration(&self, name: &str) -> Option<&'a DeclaredType> {
        self.chain().find_map(|scope| scope.declared.get(name).copied())
    }

    pub fn damage(&self, name: &str) -> Option<&[String]> {
        self.chain().find_map(|scope| scope.damaged.get(name)).map(Vec::as_slice)
    }

    /// `None` after an error, here or in the type that is named.
    fn type_of(&self, text: &Text, diagnostics: &mut Diagnostics) -> Option<Type> {
        let mut ty: Type = text
            .parse()
            .map_err(|remedy: String| {
                let error =
                    Diagnostic::error("invalid-type", format!("`{}` is not a type", text.value));
                diagnostics.push(error.at(&text.span).help(remedy));
            })
            .ok()?;
        let mut leaf = &mut ty;
        while let Type::List(inner) | Type::Map(inner) | Type::Optional(inner) = leaf {
            leaf = inner;
        }
        let Type::Named(name) = &*leaf else { return Some(ty) };
        if let Some(declared) = self.declaration(name) {
            return declared.shape.is_some().then_some(ty);
        }
        match name.to_ascii_lowercase().parse() {
            Ok(Type::Named(_)) | Err(_) => {
                diagnostics.push(self.unknown(name, text));
                None
            }
            Ok(built_in) => {
                *leaf = built_in;
                Some(ty)
            }
        }
    }

    fn unknown(&self, name: &str, text: &Text) -> Diagnostic {
        let start = text.rfind(name).unwrap_or_default();
        let error = Diagnostic::error("unknown-type", format!("there is no type `{name}`"))
            .at(&text.part(start..start + name.len()));
        let mut own: Vec<&str> =
            self.chain().flat_map(|scope| scope.declared.keys().copied()).collect();
        own.sort_unstable();
        let synonym =
            SYNONYMS.iter().find(|(_, others)| others.contains(&name.to_lowercase().as_str()));
        match (synonym, name.strip_suffix("[]"), name.strip_suffix('?')) {
            (Some((ours, _)), ..) => error.help(format!("did you mean `{ours}`?")),
            (_, Some(item), _) => error.help(format!("did you mean `list<{item}>`?")),
            (.., Some(inner)) => error.help(format!("did you mean `optional<{inner}>`?")),
            _ => error
                .suggest(name, own.into_iter().chain(Type::built_in().map(|name| name as &str))),
        }
    }
}

pub fn resolve<'a>(
    declared: &'a [DeclaredType],
    outer: Option<&'a Scope<'a>>,
    diagnostics: &mut Diagnostics,
) -> Scope<'a> {
    let mut scope = Scope { outer, ..Scope::default() };
    let mut distinct = Vec::new();
    for ty in declared {
        if let Some(first) = scope.declaration(&ty.name) {
            diagnostics.push(twice("type", &ty.name, &first.name));
            continue;
        }
        if Type::built_in().chain(AVRO_PRIMITIVES).any(|name| name == ty.name.value) {
            let error = Diagnostic::error(
                "invalid-name",
                format!("`{}` is the name of a built-in type", ty.name.value),
            );
            diagnostics.push(error.at(&ty.name.span).help("start the name with a capital letter"));
            continue;
        }
        scope.declared.insert(&ty.name, ty);
        distinct.push((ty, ty.shape.as_ref()));
    }
    for (ty, declared_shape) in &distinct {
        let Some(declared_shape) = declared_shape else { continue };
        let errors = diagnostics.errors();
        let mut lost = Vec::new();
        let mut definition = Definition {
            wire_name: ty.wire_name.as_ref().map(|name| name.value.clone()),
            description: ty.description.clone(),
            origin: (&ty.name.span).into(),
            ..Definition::new(shape(&ty.name, declared_shape, &scope, &mut lost, diagnostics))
        };
        adoption::pin(ty, &mut definition, diagnostics);
        if diagnostics.errors() > errors || !lost.is_empty() {
            scope.damaged.insert(ty.name.value.clone(), lost);
        }
        scope.definitions.insert(ty.name.value.clone(), definition);
    }
    structure::check(&mut scope, diagnostics);
    // Last, because a default is read by its type's definition.
    for (ty, shape) in distinct {
        if let Some(DeclaredShape::Record(fields)) = shape {
            constraints::apply(&ty.name, fields, &mut scope, diagnostics);
        }
    }
    scope
}

fn twice(what: &str, second: &Text, first: &Text) -> Diagnostic {
    Diagnostic::error("duplicate-name", format!("the {what} `{}` is declared twice", second.value))
        .at(&second.span)
        .related(&first.span, "first declared here")
        .help("rename or remove one of them")
}

fn shape(
    name: &Text,
    declared: &DeclaredShape,
    scope: &Scope,
    lost: &mut Vec<String>,
    diagnostics: &mut Diagnostics,
) -> Shape {
    let mut typed = |members: &'_ [DeclaredField], diagnostics: &mut Diagnostics| -> Vec<Field> {
        check_names_and_numbers(members, diagnostics);
        let field = |member: &DeclaredField| {
            let ty = member.ty.as_ref().and_then(|text| scope.type_of(text, diagnostics));
            lost.extend(ty.is_none().then(|| member.name.value.clone()));
            Some(field(member, ty?))
        };
        let mut fields = Vec::with_capacity(members.len());
        fields.extend(members.iter().filter_map(field));
        fields
    };
    let needs_one = |what: &str| {
        Diagnostic::error("invalid-type", format!("`{}` has no {what}", name.value))
            .at(&name.span)
            .help("add at least one")
    };
    match declared {
        DeclaredShape::Record(fields) => Shape::record(typed(fields, diagnostics)),
        DeclaredShape::Union(branches) => {
            diagnostics.extend(branches.is_empty().then(|| needs_one("branches")));
            let branch = |Field { name, ty, number, extras, description, origin, .. }| Branch {
                avro: extras.avro.clone(),
                name,
                ty,
                number,
                description,
                origin,
            };
            Shape::Union {
                branches: typed(branches, diagnostics).into_iter().map(branch).collect(),
            }
        }
        DeclaredShape::Enum { symbols: names, default } => {
            diagnostics.extend(names.is_empty().then(|| needs_one("symbols")));
            let mut seen = HashMap::new();
            let mut symbols = Vec::new();
            for name in names {
                match seen.insert(name.as_str(), name) {
                    Some(first) => diagnostics.push(twice("symbol", name, first)),
                    None => symbols.push(Symbol {
                        name: name.value.clone(),
                        number: 0,
                        origin: (&name.span).into(),
                    }),
                }
            }
            let default = default.as_ref().filter(|default| {
                let known = seen.contains_key(default.as_str());
                if !known {
                    let error = Diagnostic::error(
                        "invalid-default",
                        format!("`{}` is not a symbol of `{}`", default.value, name.value),
                    );
                    diagnostics.push(
                        error
                            .at(&default.span)
                            .suggest(default, names.iter().map(|name| name.as_str())),
                    );
                }
                known
            });
            Shape::Enum { symbols, default: default.map(|default| default.value.clone()) }
        }
    }
}

/// The number stays 0 unless it is pinned; the lock gives the rest.
fn field(declared: &DeclaredField, ty: Type) -> Field {
    let details = &declared.details;
    let ty = if details.optional { ty.optional() } else { ty };
    let extras = || Extras {
        aliases: details.aliases.iter().map(|alias| alias.value.clone()).collect(),
        deprecated: details.deprecated.clone(),
        avro: details.avro.as_ref().map(|form| form.value.clone()).unwrap_or_default(),
        ..Extras::default()
    };
    Field {
        extras: if details.is_unset() { Sparse::default() } else { Sparse::new(extras()) },
        pii: details.pii,
        claim_check: details.claim_check,
        description: details.description.clone(),
        origin: (&declared.name.span).into(),
        ..Field::new(
            &declared.name.value,
            ty,
            details.number.as_ref().map_or(0, |number| number.value),
        )
    }
}

fn check_names_and_numbers(members: &[DeclaredField], diagnostics: &mut Diagnostics) {
    if members.iter().all(|it| it.details.aliases.is_empty() && it.details.number.is_none()) {
        return;
    }
    let mut names: HashMap<&str, &Text> =
        members.iter().map(|member| (member.name.as_str(), &member.name)).collect();
    let mut numbers = HashSet::new();
    for member in members {
        for alias in &member.details.aliases {
            if let Some(first) = names.insert(alias, alias) {
                diagnostics.push(
                    twice("name", alias, first)
                        .help("an alias is a former name, which no field has now"),
                );
            }
        }
        let Some(number) = &member.details.number else { continue };
        let problem = match number.value {
            value if super::numbers::PROTOBUF_OWN.contains(&value) => {
                "Protobuf keeps 19000 to 19999 for itself".into()
            }
            value if !numbers.insert(value) => format!("the number {value} is pinned twice"),
            _ => continue,
        };
        diagnostics.push(
            Diagnostic::error("invalid-number", problem)
                .at(&number.span)
                .help("pin another number, or let the lock choose"),
        );
    }
}
