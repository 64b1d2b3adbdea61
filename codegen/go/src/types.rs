//! The view of `types.go`: a contract's constants, structs, enums and unions.
//!
//! Every field has a comment above it, so gofmt aligns none with its neighbours.

use crate::names::Names;
use crate::text::{comment, field_comment, imports, quoted};
use eventpact_language::{Module, docs};
use eventpact_model::schema::{Definition, Field, Shape, Type};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
pub struct View<'a> {
    doc: String,
    package: &'a str,
    imports: String,
    contract: String,
    version: u32,
    topic: String,
    types: Vec<Declaration<'a>>,
}

/// A struct, unless it has symbols or branches.
#[derive(Default, Serialize)]
struct Declaration<'a> {
    doc: String,
    name: &'a str,
    fields: Vec<Member>,
    has_pii: bool,
    symbols: Vec<Member>,
    branches: Vec<Member>,
}

#[derive(Default, Serialize)]
struct Member {
    doc: String,
    name: String,
    /// The contract's name, quoted.
    source: String,
    ty: String,
}

struct Printer<'a> {
    module: &'a Module<'a>,
    names: &'a Names,
    imports: BTreeSet<&'static str>,
}

pub fn view<'a>(module: &'a Module, names: &'a Names) -> View<'a> {
    let mut printer = Printer { module, names, imports: BTreeSet::new() };
    let mut definitions = Vec::from_iter(&module.types);
    definitions.sort_by_key(|(source, _)| **source != module.wire.state);
    let types = definitions.into_iter().map(|(source, it)| printer.declaration(source, it));
    let types = types.collect();
    let (contract, package) = (module.contract, &names.package);
    let lead = [format!("Package {package} decodes {}.", contract.reference()), String::new()];
    View {
        doc: comment(
            [&lead, &docs::module(module)[..]].concat(),
            docs::deprecation(module).as_deref(),
        ),
        package,
        imports: imports(&printer.imports),
        contract: quoted(&contract.name),
        version: contract.version,
        topic: quoted(&contract.topic),
        types,
    }
}

impl<'a> Printer<'a> {
    fn declaration(&mut self, source: &str, definition: &Definition) -> Declaration<'a> {
        let (name, members) = (&self.names.types[source], &self.names.members[source]);
        let mut lines = docs::definition(source, definition);
        let mut declared = Declaration { name, ..Declaration::default() };
        match &definition.shape {
            Shape::Record { fields } => {
                let fields = fields.iter().zip(members);
                declared.fields = fields.map(|(it, name)| self.field(source, it, name)).collect();
                declared.has_pii = self.reaches_pii(source);
                if declared.has_pii {
                    self.imports.extend(["log/slog", "contracts/internal/wire"]);
                }
            }
            Shape::Enum { symbols, default } => {
                let width = members.iter().map(String::len).max().unwrap_or(0);
                for (symbol, name) in symbols.iter().zip(members) {
                    if default.as_ref() == Some(&symbol.name) {
                        lines.extend([
                            String::new(),
                            format!("An unknown symbol reads as [{name}]."),
                        ]);
                    }
                    let (name, source) = (format!("{name:width$}"), quoted(&symbol.name));
                    declared.symbols.push(Member { name, source, ..Member::default() });
                }
            }
            Shape::Union { branches } => {
                lines.extend([String::new(), format!("It is one of [{}].", members.join("], ["))]);
                for (branch, member) in branches.iter().zip(members) {
                    let fallback = format!("{member} is the branch {} of [{name}].", branch.name);
                    declared.branches.push(Member {
                        doc: comment(
                            docs::described(branch.description.as_deref(), &fallback),
                            None,
                        ),
                        name: member.clone(),
                        source: quoted(&branch.name),
                        ty: self.ty(&branch.ty),
                    });
                }
            }
        }
        Declaration { doc: comment(lines, None), ..declared }
    }

    fn reaches_pii(&self, source: &str) -> bool {
        let wire = &self.module.wire;
        let reached = if source == self.module.key { vec![] } else { wire.reached_from(source) };
        let types = reached.into_iter().map(|name| &wire.types[name]);
        types.chain([&self.module.types[source]]).flat_map(Definition::fields).any(|it| it.pii)
    }

    fn field(&mut self, holder: &str, field: &Field, name: &str) -> Member {
        let ty = match self.module.wire.body_of(holder, &field.name) {
            Some(body) => {
                self.imports.insert("contracts");
                let pointer = if field.ty.is_optional() { "*" } else { "" };
                format!("{pointer}contracts.ClaimCheck[{}]", self.names.types[body])
            }
            None => self.ty(&field.ty),
        };
        let mut lines = docs::field(field);
        // The Go type does not show the scale, nor that a union may be nil.
        if matches!(field.ty.innermost(), Type::Decimal { .. }) || self.is_optional_union(&field.ty)
        {
            lines.extend([String::new(), format!("Its type is {}.", field.ty)]);
        }
        let doc = field_comment(lines, field.deprecated.as_deref().map(docs::line).as_deref());
        Member { doc, name: name.into(), source: quoted(&field.name), ty }
    }

    fn is_optional_union(&self, ty: &Type) -> bool {
        let Type::Optional(inner) = ty else { return false };
        let Type::Named(name) = &**inner else { return false };
        matches!(self.module.wire.types[name].shape, Shape::Union { .. })
    }

    fn ty(&mut self, ty: &Type) -> String {
        let (import, name) = match ty {
            Type::Optional(inner) if self.is_optional_union(ty) => return self.ty(inner),
            Type::Optional(inner) => return format!("*{}", self.ty(inner)),
            Type::List(inner) => return format!("[]{}", self.ty(inner)),
            Type::Map(inner) => return format!("map[string]{}", self.ty(inner)),
            Type::Named(name) => return self.names.types[name].clone(),
            Type::Fixed(size) => return format!("[{size}]byte"),
            Type::Bytes => return "[]byte".into(),
            Type::Bool
            | Type::Int32
            | Type::Int64
            | Type::Float32
            | Type::Float64
            | Type::String => {
                return ty.to_string();
            }
            Type::Uuid => ("github.com/google/uuid", "uuid.UUID"),
            Type::Decimal { .. } => ("github.com/shopspring/decimal", "decimal.Decimal"),
            Type::Timestamp | Type::TimestampMillis => ("time", "time.Time"),
            Type::Date => ("contracts", "contracts.Date"),
            Type::Time => ("contracts", "contracts.TimeOfDay"),
            Type::LocalTimestamp => ("contracts", "contracts.LocalTimestamp"),
        };
        self.imports.insert(import);
        name.into()
    }
}
