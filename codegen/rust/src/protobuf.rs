//! Generates a module's Protobuf codecs: a writer, and conversions from prost's private messages.

use super::code::{Code, Ident, code};
use super::definitions::default_fn;
use super::module::{Module, Operand, at};
use super::scalar::text_form;
use super::{messages, protobuf_writer};
use eventpact_model::format::protobuf::{Item, Label, Message, Package, Slot};
use eventpact_model::schema::{Field, Shape, Type};
use std::error::Error;

pub fn codecs(module: &Module) -> Result<Code, Box<dyn Error>> {
    let package = &Package::new(module.wire);
    let (mut impls, mut claim_check) = (Vec::new(), None);
    for (name, message) in &package.messages {
        let conversions = Conversions { module };
        let from = match module.types.get(name).map(|definition| &definition.shape) {
            Some(Shape::Union { .. }) => conversions.union(name, message),
            Some(_) => conversions.record(name, message),
            None => {
                claim_check = Some(&*message.name);
                continue;
            }
        };
        let write = protobuf_writer::body(module, name, message);
        let (path, message) = (module.path(name), messages::message(&message.name));
        impls.push(code! {
            impl Convert for #path {
                type Message = #message;
                fn write(&self, out: &mut Vec<u8>) { #write }
                fn from_message(m: #message) -> Result<Self> { #from }
            }
        });
    }
    let structs = messages::structs(package, claim_check)?;
    Ok(code! {
        needs_protobuf!();
        use protobuf::{Convert, Timestamp, Unbox, put};
        #(#impls)*
        #structs
    })
}

struct Conversions<'a> {
    module: &'a Module<'a>,
}

/// What a Protobuf field of one item is to prost.
#[derive(PartialEq)]
enum Class {
    /// The generated type itself, and its zero is a value.
    Native,
    /// A string or bytes whose empty form is no value of the type.
    Parsed,
    Enum,
    Message,
}

impl Conversions<'_> {
    fn record(&self, name: &str, message: &Message) -> Code {
        let mut from = Vec::new();
        for ((field, ident), member) in self.module.fields(name).zip(&message.members) {
            let (private, slot) = (messages::field(&member.name, member.number), &member.slot);
            let read = match field.ty {
                Type::List(_) | Type::Map(_) | Type::Optional(_) => {
                    self.read_slot(slot, code!(m.#private))
                }
                _ => self.required(field, ident, slot, code!(m.#private)),
            };
            let at = at(field);
            from.push(match read {
                Some(read) => code!(#ident: #read #at?),
                None => code!(#ident: m.#private),
            });
        }
        code!(Ok(Self { #(#from),* }))
    }

    fn union(&self, name: &str, message: &Message) -> Code {
        let mut from = Vec::new();
        for (member, variant) in message.members.iter().zip(self.module.members(name)) {
            let private = messages::branch(&message.name, &member.name, member.number);
            let (item, name) = (&member.slot.item, &member.source);
            let read = match self.read_item(item, code!(v)) {
                Some(read) => code!(#read.field(#name).map(Self::#variant)),
                None => code!(Ok(Self::#variant(v))),
            };
            from.push(code!(Some(#private(v)) => #read,));
        }
        code!(match m.one_of { #(#from)* None => protobuf::no_branch() })
    }

    /// A required field of one item, whose absence reads as zero, its default or an error.
    fn required(&self, field: &Field, ident: &Ident, slot: &Slot, mut value: Code) -> Option<Code> {
        let class = self.class(&slot.item);
        let default = field.default.as_ref().map(|_| default_fn(ident));
        let absent = match &default {
            Some(default) => code!(Ok(Self::#default())),
            None => code!(protobuf::absent()),
        };
        let read = |value| self.read_item(&slot.item, value);
        let in_option = class == Class::Message || slot.label == Label::Optional;
        if in_option && (class == Class::Message || default.is_some()) {
            let absent =
                if default.is_some() { code!(|| #absent) } else { code!(protobuf::absent) };
            let present = self.converter(&slot.item).unwrap_or(code!(Ok));
            return Some(code!(#value.map_or_else(#absent, #present)));
        } else if in_option {
            value = code!(#value.unwrap_or_default());
        }
        let is_absent = match class {
            Class::Native if in_option => return Some(code!(Ok(#value))),
            Class::Parsed => code!(v if v.is_empty()),
            Class::Enum if default.is_some() => code!(0),
            _ => return read(value),
        };
        let present = read(code!(v));
        Some(code!((match #value { #is_absent => #absent, v => #present })))
    }

    fn class(&self, item: &Item) -> Class {
        let Item::Value(ty) = item else { return Class::Message };
        match ty {
            Type::Named(name) if self.module.is_enum(name) => Class::Enum,
            Type::Named(_) | Type::Timestamp | Type::TimestampMillis => Class::Message,
            Type::Fixed(_) => Class::Parsed,
            _ if text_form(ty, &Operand::Bound).is_some() => Class::Parsed,
            _ => Class::Native,
        }
    }

    /// An expression of type `Result`, or `None` if `value` needs no conversion.
    fn read_slot(&self, slot: &Slot, value: Code) -> Option<Code> {
        let item = self.converter(&slot.item)?;
        Some(match slot.label {
            Label::Repeated => code!(protobuf::list(#value, #item)),
            Label::Map => code!(protobuf::map(#value, #item)),
            _ => code!(#value.map(#item).transpose()),
        })
    }

    /// [`Self::read_item`] as a function.
    fn converter(&self, item: &Item) -> Option<Code> {
        self.named_reader(item).or_else(|| self.read_item(item, code!(v)).map(|it| code!(|v| #it)))
    }

    /// The function that converts an enum, or a message that prost cannot have boxed.
    fn named_reader(&self, item: &Item) -> Option<Code> {
        match item {
            Item::Value(Type::Named(name)) if self.module.is_enum(name) => {
                Some(code!(Symbols::read_number))
            }
            Item::Value(Type::Named(_)) if !self.module.recursive => {
                Some(code!(Convert::from_message))
            }
            _ => None,
        }
    }

    fn read_item(&self, item: &Item, value: Code) -> Option<Code> {
        let ty = match item {
            Item::Value(ty) => ty,
            Item::Wrapper(slot) => {
                let field = messages::field(slot.wrapped_name(), 1);
                let value = code!(#value.#field);
                return self.read_slot(slot, value.clone()).or(Some(code!(Ok(#value))));
            }
        };
        Some(match (ty, text_form(ty, &Operand::Bound)) {
            (_, Some((_, parse))) => code!(#parse(&#value)),
            (Type::Fixed(_), _) => code!(text::fixed(&#value)),
            (Type::Timestamp, _) => code!(#value.instant(1_000)),
            (Type::TimestampMillis, _) => code!(#value.instant(1_000_000)),
            (Type::Named(_), _) => match self.named_reader(item) {
                Some(function) => code!(#function(#value)),
                None => code!(Convert::from_message(Unbox::unbox(#value))),
            },
            _ => return None,
        })
    }
}
