//! Generates a module's Avro codecs: straight-line code, one call for each field.

use super::code::{Code, code};
use super::literal::count;
use super::module::{Module, Operand, at};
use super::scalar::temporal;
use eventpact_model::format::avro::{Arm, Order, arms};
use eventpact_model::schema::{Definition, Shape, Type};

pub fn codecs(module: &Module) -> Code {
    let one = |(name, _): (&String, &Definition)| {
        let path = module.path(name);
        [writer(module, name), reader(module, name, &path, false)]
    };
    module.on_the_wire().flat_map(one).flatten().collect()
}

fn writer(module: &Module, name: &str) -> Option<Code> {
    let path = module.path(name);
    Some(match &module.types[name].shape {
        Shape::Enum { .. } => return None,
        Shape::Record { .. } => {
            let writes = module.fields(name).map(|(field, ident)| {
                let write = write(module, &field.ty, Order::of(field), &Operand::Field(ident));
                code!(#write;)
            });
            code!(impl avro::Record for #path { #[inline] fn write(&self, out: &mut Vec<u8>) { #(#writes)* } })
        }
        Shape::Union { branches } => {
            let arms = branches.iter().zip(module.members(name)).enumerate().map(
                |(position, (branch, variant))| {
                    let (index, write) = (
                        count(position),
                        write(module, &branch.ty, Order::of_branch(branch), &Operand::Bound),
                    );
                    code!(Self::#variant(v) => { write::long(out, indexes[#index]); #write; })
                },
            );
            let size = count(branches.len());
            code!(impl avro::Union<#size> for #path { fn write(&self, out: &mut Vec<u8>, indexes: [i64; #size]) { match self { #(#arms)* } } })
        }
    })
}

/// For the type at `path`, which is a view if it `borrows`.
pub fn reader(module: &Module, name: &str, path: &Code, borrows: bool) -> Option<Code> {
    Some(match &module.types[name].shape {
        Shape::Enum { .. } => return None,
        Shape::Record { .. } => {
            let reads = module.fields(name).map(|(field, ident)| {
                let read = read(module, &field.ty, Order::of(field), borrows).expression();
                let at = at(field);
                code!(#ident: #read #at?)
            });
            let mut read = code!(Ok(Self { #(#reads),* }));
            if module.recursive {
                read = code!(r.nested(|r| #read));
            }
            code!(impl<'a> avro::Fields<'a> for #path { #[inline] fn read(r: &mut avro::Reader<'a>) -> Result<Self> { #read } })
        }
        Shape::Union { branches } => {
            let reads = branches.iter().zip(module.members(name)).map(|(branch, variant)| {
                let read = read(module, &branch.ty, Order::of_branch(branch), borrows);
                let (read, name) = (read.expression(), &branch.name);
                code!(#read.field(#name).map(Self::#variant))
            });
            let mut reads = Vec::from_iter(reads);
            let mut read = reads.pop()?;
            if !reads.is_empty() {
                let arms = reads.iter().enumerate().map(|(position, read)| {
                    let index = count(position);
                    code!(#index => #read)
                });
                read = code!(match branch { #(#arms),*, _ => #read });
            }
            let size = count(branches.len());
            code!(impl<'a> avro::Branches<'a, #size> for #path { fn read(r: &mut avro::Reader<'a>, branch: usize) -> Result<Self> { #read } })
        }
    })
}

/// Avro's index of null, if `ty` is optional, and of each branch in the contract's order, if it is a union.
fn indexes(module: &Module, ty: &Type, order: Order) -> (Option<Code>, Option<Code>) {
    let types = &module.wire.types;
    let Some(arms) = arms(types, ty, order) else { return (None, None) };
    let null = arms.iter().position(|arm| matches!(arm, Arm::Null)).map(count);
    let Type::Named(name) = ty.required() else { return (null, None) };
    let Shape::Union { branches } = &types[name].shape else { return (null, None) };
    let indexes = branches.iter().filter_map(|branch| {
        arms.iter()
            .position(|arm| matches!(arm, Arm::Branch(b) if b.name == branch.name))
            .map(count)
    });
    (null, Some(code!([#(#indexes),*])))
}

fn write(module: &Module, ty: &Type, order: Order, operand: &Operand) -> Code {
    let (receiver, borrowed, copied) = (operand.receiver(), operand.borrowed(), operand.copied());
    let inner = |ty| write(module, ty, order.inside(), &Operand::Bound);
    let writer = |ty| match ty {
        &Type::Uuid => code!(write::uuid),
        _ => {
            let write = inner(ty);
            code!(|out, v| #write)
        }
    };
    match indexes(module, ty, order) {
        (None, None) => {}
        (None, Some(indexes)) => return code!(avro::Union::write(#borrowed, out, #indexes)),
        (Some(null), None) => {
            let value = writer(ty.required());
            return code!(write::optional(out, #borrowed, #null, #value));
        }
        (Some(null), Some(indexes)) => {
            return code!(write::optional_union(out, #borrowed, #null, #indexes));
        }
    }
    let to_count = temporal(ty).map(|it| it.to_count);
    match ty {
        Type::Bool => code!(write::boolean(out, #copied)),
        Type::Int32 => code!(write::long(out, i64::from(#copied))),
        Type::Int64 => code!(write::long(out, #copied)),
        Type::Float32 => code!(write::float(out, #copied)),
        Type::Float64 => code!(write::double(out, #copied)),
        Type::String => code!(write::bytes(out, #receiver.as_bytes())),
        Type::Bytes => code!(write::bytes(out, #borrowed)),
        Type::Fixed(_) => code!(out.extend_from_slice(#borrowed)),
        Type::Uuid => code!(write::uuid(out, #borrowed)),
        Type::Decimal { .. } => code!(write::decimal(out, #receiver.unscaled())),
        Type::Date => code!(write::long(out, #to_count(#copied).into())),
        Type::List(item) => {
            let item = writer(item);
            code!(write::block(out, #receiver.iter(), #item))
        }
        Type::Map(value) => {
            let value = inner(value);
            code!(write::block(out, #receiver.iter(), |out, (k, v)| { write::bytes(out, k.as_bytes()); #value; }))
        }
        Type::Named(name) if module.is_enum(name) => code!(write::long(out, #copied as i64)),
        Type::Named(_) | Type::Optional(_) => code!(avro::Record::write(#borrowed, out)),
        _ => code!(write::long(out, #to_count(#copied))),
    }
}

/// How to get a `Result` from the reader `r`.
enum Read {
    /// Of the reader, with no argument.
    Method(Code),
    /// It takes the reader.
    Function(Code),
    Expression(Code),
}

impl Read {
    fn expression(self) -> Code {
        match self {
            Self::Method(method) => code!(r.#method()),
            Self::Function(function) => code!(#function(r)),
            Self::Expression(expression) => expression,
        }
    }

    fn function(self) -> Code {
        match self {
            Self::Method(method) => code!(avro::Reader::#method),
            Self::Function(function) => function,
            Self::Expression(expression) => code!(|r| #expression),
        }
    }
}

fn read(module: &Module, ty: &Type, order: Order, borrows: bool) -> Read {
    use Read::{Expression, Function, Method};
    let inner = |ty| read(module, ty, order.inside(), borrows).function();
    match indexes(module, ty, order) {
        (None, None) => {}
        (None, Some(indexes)) => return Expression(code!(r.union(#indexes))),
        (Some(_), Some(indexes)) => return Expression(code!(r.optional_union(#indexes))),
        (Some(null), None) => {
            let value = inner(ty.required());
            return Expression(code!(r.optional(#null, #value)));
        }
    }
    let from_count = temporal(ty).map(|it| it.from_count);
    match ty {
        Type::Bool => Method(code!(boolean)),
        Type::Int32 => Method(code!(int)),
        Type::Int64 => Method(code!(long)),
        Type::Float32 => Method(code!(float)),
        Type::Float64 => Method(code!(double)),
        Type::String if borrows => Method(code!(str)),
        Type::Bytes if borrows => Method(code!(bytes)),
        Type::String => Expression(code!(r.str().map(String::from))),
        Type::Bytes => Expression(code!(r.bytes().map(Vec::from))),
        Type::Fixed(_) => Method(code!(array)),
        Type::Uuid => Method(code!(uuid)),
        Type::Decimal { .. } => Method(code!(typed_decimal)),
        Type::Date => Expression(code!(r.int().and_then(#from_count))),
        Type::List(item) => {
            let item = inner(item);
            Expression(code!(r.list(#item)))
        }
        Type::Map(value) => {
            let value = inner(value);
            Expression(code!(r.map(#value)))
        }
        Type::Named(name) if module.is_enum(name) => Function(code!(Symbols::read_avro)),
        Type::Named(_) | Type::Optional(_) => Function(code!(avro::Fields::read)),
        _ => Expression(code!(r.long().and_then(#from_count))),
    }
}
