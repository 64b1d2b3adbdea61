//! Generates a key's traits: from the event's fields to the key, and from the key to bytes.

use super::code::{Code, code};
use super::event;
use super::literal::count;
use super::module::{Module, Operand, at};
use super::scalar::text_form;
use eventpact_model::schema::{Key, Type};

pub fn impls(module: &Module) -> Code {
    let (schema, codec) = match &module.wire.key {
        Some(record) => {
            let schema = event::schema(module, record);
            (code!(Some(#schema)), event::codec(module, record, module.contract.framing))
        }
        None => (code!(None), text_codec(module)),
    };
    let key = module.path(module.key);
    let source = match module.contract.key {
        Key::Fields(_) if module.holds_key() => keyed(module),
        Key::Fields(_) => Code::default(),
        Key::Generated => code! {
            impl #key {
                #[doc = " A random key for a new event. Keep it to correct that event later."]
                #[must_use]
                pub fn generate() -> Self { Self { id: Uuid::new_v4() } }
            }
        },
    };
    let texts = module.fields(module.key).map(|(field, ident)| {
        match timestamp_form(&field.ty, &Operand::Field(ident)) {
            Some((text, _)) => code!(#text.to_string()),
            None if field.ty == Type::String => code!(self.#ident.clone()),
            None => code!(self.#ident.to_string()),
        }
    });
    code! {
        impl Key for #key {
            const SCHEMA: Option<&str> = #schema;
            fn texts(&self) -> Vec<String> { vec![#(#texts),*] }
        }
        #codec #source
    }
}

/// As [`text_form`]. Only a key holds a timestamp as text, and chrono would print it otherwise.
fn timestamp_form(ty: &Type, operand: &Operand) -> Option<(Code, Code)> {
    let value = operand.copied();
    match ty {
        Type::Timestamp => Some((code!(text::timestamp(#value)), code!(text::parse_timestamp))),
        Type::LocalTimestamp => {
            Some((code!(text::local_timestamp(#value)), code!(text::parse_local_timestamp)))
        }
        _ => None,
    }
}

fn keyed(module: &Module) -> Code {
    let state = &module.wire.state;
    let fields = module.fields(module.key).filter_map(|(part, ident)| {
        let (field, source) = module.fields(state).find(|(field, _)| field.name == part.name)?;
        Some(match field.ty {
            Type::String => code!(#ident: self.#source.clone()),
            Type::Named(_) => code!(#ident: self.#source.as_str().to_owned()),
            _ => code!(#ident: self.#source),
        })
    });
    let (state, key) = (module.path(state), module.path(module.key));
    code! {
        impl Keyed for #state {
            type Key = #key;
            fn key(&self) -> #key { #key { #(#fields),* } }
        }
    }
}

fn text_codec(module: &Module) -> Code {
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    for (index, (field, ident)) in module.fields(module.key).enumerate() {
        let (index, at) = (count(index), at(field));
        let operand = Operand::Field(ident);
        let (write, read) =
            match text_form(&field.ty, &operand).or(timestamp_form(&field.ty, &operand)) {
                Some((text, parse)) => (code!(Text(&#text)), code!(#parse(&parts[#index]) #at?)),
                None if field.ty == Type::String => {
                    (code!(Text(&self.#ident)), code!(parts[#index].clone()))
                }
                None => {
                    let widened = (field.ty != Type::Int64).then(|| code!(.into()));
                    let read = code!(key::parse_integer(&parts[#index]) #at?);
                    (code!(Integer(self.#ident #widened)), read)
                }
            };
        writes.push(code!(key::Part::#write));
        reads.push(code!(#ident: #read));
    }
    let (key, size) = (module.path(module.key), count(writes.len()));
    code! {
        impl Codec for #key {
            const FRAME: Frame = Frame::None;
            fn write_body(&self, out: &mut Vec<u8>) -> Result {
                key::write(out, &[#(#writes),*]);
                Ok(())
            }
            fn read_body(body: &[u8]) -> Result<Self> {
                let parts = key::read(body, #size)?;
                Ok(Self { #(#reads),* })
            }
        }
    }
}
