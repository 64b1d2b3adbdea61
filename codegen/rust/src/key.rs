//! Generates a key's traits: from the event's fields to the key, and from the key to bytes.

use super::event;
use super::module::{Module, Operand, at, count};
use super::scalar::text_form;
use eventpact_model::schema::{Key, Type};
use proc_macro2::TokenStream;
use quote::quote;

pub fn impls(module: &Module) -> TokenStream {
    let (schema, codec) = match &module.wire.key {
        Some(record) => {
            let schema = event::schema(module, record);
            (quote!(Some(#schema)), event::codec(module, record, module.contract.framing))
        }
        None => (quote!(None), text_codec(module)),
    };
    let key = module.path(&module.key);
    let source = match module.contract.key {
        Key::Fields(_) if module.holds_key() => keyed(module),
        Key::Fields(_) => TokenStream::new(),
        Key::Generated => quote! {
            impl #key {
                /// A random key for a new event. Keep it to correct that event later.
                pub fn generate() -> Self { Self { id: Uuid::new_v4() } }
            }
        },
    };
    let texts = module.fields(&module.key).map(|(field, ident)| {
        let text = timestamp_form(&field.ty, &Operand::Field(ident)).map(|(text, _)| text);
        text.unwrap_or(quote!(self.#ident))
    });
    quote! {
        impl Key for #key {
            const SCHEMA: Option<&str> = #schema;
            fn texts(&self) -> Vec<String> { vec![#(#texts.to_string()),*] }
        }
        #codec #source
    }
}

/// As [`text_form`]. Only a key holds a timestamp as text, and chrono would print it otherwise.
fn timestamp_form(ty: &Type, operand: &Operand) -> Option<(TokenStream, TokenStream)> {
    let value = operand.copied();
    match ty {
        Type::Timestamp => Some((quote!(text::timestamp(#value)), quote!(text::parse_timestamp))),
        Type::LocalTimestamp => {
            Some((quote!(text::local_timestamp(#value)), quote!(text::parse_local_timestamp)))
        }
        _ => None,
    }
}

fn keyed(module: &Module) -> TokenStream {
    let state = &module.wire.state;
    let fields = module.fields(&module.key).filter_map(|(part, ident)| {
        let (field, source) = module.fields(state).find(|(field, _)| field.name == part.name)?;
        Some(match field.ty {
            Type::String => quote!(#ident: self.#source.clone()),
            Type::Named(_) => quote!(#ident: self.#source.as_str().to_owned()),
            _ => quote!(#ident: self.#source),
        })
    });
    let (state, key) = (module.path(state), module.path(&module.key));
    quote! {
        impl Keyed for #state {
            type Key = #key;
            fn key(&self) -> #key { #key { #(#fields),* } }
        }
    }
}

fn text_codec(module: &Module) -> TokenStream {
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    for (index, (field, ident)) in module.fields(&module.key).enumerate() {
        let (index, at) = (count(index), at(field));
        let operand = Operand::Field(ident);
        let (write, read) =
            match text_form(&field.ty, &operand).or(timestamp_form(&field.ty, &operand)) {
                Some((text, parse)) => (quote!(Text(&#text)), quote!(#parse(&parts[#index]) #at?)),
                None if field.ty == Type::String => {
                    (quote!(Text(&self.#ident)), quote!(parts[#index].clone()))
                }
                None => (
                    quote!(Integer(self.#ident.into())),
                    quote!(key::parse_integer(&parts[#index]) #at?),
                ),
            };
        writes.push(quote!(key::Part::#write));
        reads.push(quote!(#ident: #read));
    }
    let (key, size) = (module.path(&module.key), count(writes.len()));
    quote! {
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
