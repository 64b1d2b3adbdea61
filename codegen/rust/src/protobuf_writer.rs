//! Generates the statements that write a record's or a union's Protobuf fields, byte for byte as prost would.

use super::code::{Code, Ident, code};
use super::literal::count;
use super::module::{Module, Operand};
use super::scalar::text_form;
use eventpact_model::format::protobuf::{Item, Label, Message, Slot};
use eventpact_model::schema::{Shape, Type};

pub fn body(module: &Module, name: &str, message: &Message) -> Code {
    if matches!(module.types[name].shape, Shape::Union { .. }) {
        let arms = message.members.iter().zip(module.members(name)).map(|(member, variant)| {
            let write = value(module, &member.slot.item, &Operand::Bound).field(member.number);
            code!(Self::#variant(v) => { #write })
        });
        return code!(match self { #(#arms)* });
    }
    let mut members = Vec::from_iter(module.fields(name).zip(&message.members));
    members.sort_by_key(|(_, member)| member.number);
    let write = members.into_iter().map(|((field, ident), member)| match &member.slot {
        Slot { label: Label::Optional, item } if !field.ty.is_optional() => {
            value(module, item, &Operand::Field(ident)).field(member.number)
        }
        other => slot(module, other, member.number, &Operand::Field(ident)),
    });
    write.collect()
}

fn slot(module: &Module, Slot { label, item }: &Slot, number: u32, operand: &Operand) -> Code {
    let (borrowed, receiver, tag) = (operand.borrowed(), operand.receiver(), count(number));
    let inner = value(module, item, &Operand::Bound);
    let delimited =
        |content| code!(put::delimited(put::tag(out, #tag, put::LENGTH), |out| { #content }););
    match label {
        Label::Plain | Label::Branch => value(module, item, operand).unless_zero(number),
        Label::Optional => {
            let write = inner.field(number);
            code!(if let Some(v) = #borrowed { #write })
        }
        Label::Repeated if inner.wire_type == "LENGTH" => {
            let write = inner.field(number);
            code!(for v in #borrowed { #write })
        }
        Label::Repeated => {
            let write = inner.write;
            let packed = delimited(code!(for v in #borrowed { #write; }));
            code!(if !#receiver.is_empty() { #packed })
        }
        Label::Map => {
            let write = &inner.write;
            let write = if inner.is_set.is_some() {
                inner.unless_zero(2)
            } else {
                code!(put::entry_message(out, |out| #write);)
            };
            let entry = delimited(
                code!(if !k.is_empty() { put::bytes(put::tag(out, 1, put::LENGTH), k.as_bytes()); } #write),
            );
            code!(for (k, v) in #borrowed { #entry })
        }
    }
}

struct Value {
    wire_type: &'static str,
    /// An expression that appends it without a tag.
    write: Code,
    /// Whether it is other than zero, if it can be zero.
    is_set: Option<Code>,
}

impl Value {
    fn field(&self, number: u32) -> Code {
        let (number, wire_type, write) =
            (count(number), Ident::new(self.wire_type.into()), &self.write);
        code!(put::tag(out, #number, put::#wire_type); #write;)
    }

    fn unless_zero(&self, number: u32) -> Code {
        let write = self.field(number);
        self.is_set.as_ref().map_or(write.clone(), |is_set| code!(if #is_set { #write }))
    }
}

fn value(module: &Module, item: &Item, operand: &Operand) -> Value {
    let (receiver, borrowed, copied) = (operand.receiver(), operand.borrowed(), operand.copied());
    let message = |content| Value {
        wire_type: "LENGTH",
        write: code!(put::delimited(out, |out| { #content })),
        is_set: None,
    };
    let int = |number: Code| Value {
        wire_type: "VARINT",
        write: code!(put::int(out, #number)),
        is_set: Some(code!(#number != 0)),
    };
    let bytes = |bytes, is_set| Value {
        wire_type: "LENGTH",
        write: code!(put::bytes(out, #bytes)),
        is_set,
    };
    let float = |wire_type, write| Value { wire_type, write, is_set: Some(code!(#copied != 0.0)) };
    let ty = match item {
        Item::Value(ty) => ty,
        Item::Wrapper(inner) => return message(slot(module, inner, 1, operand)),
    };
    match (ty, text_form(ty, operand)) {
        (_, Some((text, _))) => bytes(code!(#text.as_bytes()), None),
        (Type::String, _) => bytes(code!(#receiver.as_bytes()), Some(code!(!#receiver.is_empty()))),
        (Type::Bytes | Type::Fixed(_), _) => bytes(borrowed, Some(code!(!#receiver.is_empty()))),
        (Type::Float32, _) => float("BITS_32", code!(put::float(out, #copied))),
        (Type::Float64, _) => float("BITS_64", code!(put::double(out, #copied))),
        (Type::Timestamp, _) => message(code!(Timestamp::write(out, #copied, 1_000);)),
        (Type::TimestampMillis, _) => message(code!(Timestamp::write(out, #copied, 1_000_000);)),
        (Type::Named(name), _) if module.is_enum(name) => {
            int(code!(i64::from(Symbols::number(#copied))))
        }
        (Type::Named(_), _) => message(code!(Convert::write(#borrowed, out);)),
        (Type::Int64, _) => int(copied.clone()),
        _ => int(code!(i64::from(#copied))),
    }
}
