//! Generates the traits that make a module's value an event and its bodies claim checks.

use super::module::{Module, count};
use eventpact_model::format::{SchemaDigests, Subjects, avro, schema_text};
use eventpact_model::schema::{Contract, Envelope, Format, Framing, Key, Kind, Stream};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use std::collections::BTreeMap;

pub fn impls(module: &Module, outbox: &str) -> TokenStream {
    let Module { contract, wire, .. } = module;
    let Contract { name, version, max_event_bytes, .. } = contract;
    let (version, limit) = (count(*version), count(*max_event_bytes));
    let (value, key) = (module.path(&wire.value), module.path(&module.key));
    let (format, fingerprint) = match contract.format {
        Format::Avro => {
            let fingerprint = fingerprint(module, &wire.value);
            (quote!(Avro), quote!(Some(#fingerprint)))
        }
        Format::Protobuf => (quote!(Protobuf), quote!(None)),
        Format::Json => (quote!(Json), quote!(None)),
    };
    let framing = match contract.framing {
        Framing::Confluent => quote!(Confluent),
        Framing::SingleObject => quote!(SingleObject),
        Framing::None => quote!(None),
    };
    let (schema, codec) =
        (schema(module, &wire.value), codec(module, &wire.value, contract.framing));
    let (state, states) = (module.path(&wire.state), states(module));
    let compared = module.fields(&wire.state).map(|(field, ident)| {
        let name = &field.name;
        quote!((#name, differs(&self.#ident, &other.#ident)))
    });
    let (route, composite) = (route(module, outbox), composite(module));
    let bodies = wire.bodies.iter().map(|body| claim_body(module, &body.record));
    quote! {
        impl Event for #value {
            type Key = #key;
            type State = #state;
            const CONTRACT: &str = #name;
            const VERSION: u32 = #version;
            const TOPIC: &str = super::TOPIC;
            const FORMAT: Format = Format::#format;
            const FRAMING: Framing = Framing::#framing;
            const SCHEMA: &str = #schema;
            const FINGERPRINT: Option<u64> = #fingerprint;
            const MAX_EVENT_BYTES: usize = #limit;
            #route
            fn into_states(self) -> (Option<Self::State>, Option<Self::State>) { #states }
        }
        impl State for #state {
            fn unequal(&self, other: &Self) -> Vec<(&'static str, bool)> { vec![#(#compared),*] }
        }
        #composite
        #codec
        #(#bodies)*
    }
}

fn states(module: &Module) -> TokenStream {
    match module.contract.envelope {
        Envelope::None => quote!((None, Some(self))),
        Envelope::Changelog => quote!((None, self.after)),
        Envelope::BeforeAfter => quote!((self.before, self.after)),
    }
}

fn optional(text: Option<String>) -> TokenStream {
    text.map_or(quote!(None), |text| quote!(Some(#text)))
}

/// What the runtime needs to send an event, or add it to the outbox.
fn route(module: &Module, outbox: &str) -> TokenStream {
    let (contract, wire) = (module.contract, module.reading.written);
    let SchemaDigests { value, key } = SchemaDigests::of(contract, wire);
    let [value, key] = [value, key].map(optional);
    let claim_uri = optional((!wire.bodies.is_empty()).then(|| contract.claim_uri()));
    let subjects = Subjects::of(contract, wire).map_or(
        quote!(None),
        |Subjects { value, key, follow_topic }| {
            let key = optional(key);
            quote!(Some(Subjects { value: #value, key: #key, follow_topic: #follow_topic }))
        },
    );
    let (changelog, sequenced) =
        (contract.stream == Stream::Changelog, contract.key != Key::Generated);
    let enveloped = contract.envelope != Envelope::None;
    let op = enveloped.then(|| {
        quote!(
            fn op(&self) -> Option<&'static str> {
                Some(self.op.as_str())
            }
        )
    });
    let own_key = match contract.envelope {
        Envelope::None => quote!(Some(Keyed::key(self))),
        Envelope::BeforeAfter => {
            quote!(self.after.as_ref().or(self.before.as_ref()).map(Keyed::key))
        }
        _ => quote!(self.after.as_ref().map(Keyed::key)),
    };
    let own_key =
        module.holds_key().then(|| quote!(fn own_key(&self) -> Option<Self::Key> { #own_key }));
    quote! {
        const ROUTE: Route = Route {
            outbox: #outbox, value_schema: #value, key_schema: #key,
            changelog: #changelog, sequenced: #sequenced, enveloped: #enveloped, claim_uri: #claim_uri, subjects: #subjects,
        };
        #op
        #own_key
    }
}

fn composite(module: &Module) -> Option<TokenStream> {
    let Module { contract, wire, .. } = module;
    let field = wire.types[&wire.state]
        .field(Contract::REASON)
        .filter(|_| contract.kind == Kind::Composite)?;
    let (value, reason) = (module.path(&wire.value), module.path(field.ty.named()?));
    Some(quote!(impl Composite for #value { type Reason = #reason; }))
}

fn claim_body(module: &Module, record: &str) -> TokenStream {
    let is_avro = module.contract.format == Format::Avro;
    let codec = codec(module, record, if is_avro { Framing::SingleObject } else { Framing::None });
    let (path, prefix) = (module.path(record), module.contract.claim_uri());
    quote!(impl ClaimBody for #path { const URI_PREFIX: &str = #prefix; } #codec)
}

/// The schema of the value or the key, in the contract's format.
pub fn schema(module: &Module, record: &str) -> String {
    schema_text(module.contract.format, module.reading.written, record)
}

/// Makes `record` a whole message in the contract's format.
pub fn codec(module: &Module, record: &str, framing: Framing) -> TokenStream {
    let frame = match (framing, module.contract.format) {
        (Framing::None, _) => quote!(None),
        (Framing::Confluent, Format::Protobuf) => quote!(ConfluentProtobuf),
        (Framing::Confluent, _) => quote!(Confluent),
        (Framing::SingleObject, _) => {
            let fingerprint = fingerprint(module, record);
            quote!(SingleObject(#fingerprint))
        }
    };
    let format = match module.contract.format {
        Format::Avro => quote!(avro),
        Format::Protobuf => quote!(protobuf),
        Format::Json => quote!(json),
    };
    let path = module.path(record);
    let is_narrowed = module.reading.is_narrowed() && record != module.key;
    let revisions = revisions(module, record, framing, is_narrowed);
    let codec = if is_narrowed { quote!(narrowed_codec) } else { quote!(codec) };
    quote!(#codec!(#path, #format, Frame::#frame #revisions);)
}

/// What it takes to read Avro that was written with another schema. A key's never changes.
fn revisions(
    module: &Module,
    record: &str,
    framing: Framing,
    is_narrowed: bool,
) -> Option<TokenStream> {
    let has_others = is_narrowed || framing != Framing::None && record != module.key;
    if module.contract.format != Format::Avro || !has_others {
        return None;
    }
    // Only a fingerprint can be looked up in the lock: each registry has its own ids.
    let mut earlier = match framing {
        Framing::SingleObject => module.reading.writers(record),
        _ => BTreeMap::new(),
    };
    earlier.remove(&avro::fingerprint(&avro::schema(module.reading.written, record)));
    let (prints, texts) = (earlier.keys().copied().map(count), earlier.values());
    let written = match record == module.wire.value {
        // A static inside a method cannot name `Self`.
        true if is_narrowed => {
            let path = module.path(record);
            quote!(<#path as Event>::SCHEMA)
        }
        true => quote!(<Self as Event>::SCHEMA),
        false => schema(module, record).to_token_stream(),
    };
    let earlier = quote!([#((#prints, #texts)),*]);
    Some(if is_narrowed {
        let own = avro::schema(module.wire, record).to_string();
        quote!(, #own, #earlier, #written)
    } else {
        quote!(, #written, #earlier)
    })
}

fn fingerprint(module: &Module, record: &str) -> Literal {
    count(avro::fingerprint(&avro::schema(module.reading.written, record)))
}
