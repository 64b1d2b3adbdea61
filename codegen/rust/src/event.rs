//! Generates the traits that make a module's value an event and its bodies claim checks.

use super::code::{Code, code};
use super::literal::count;
use super::module::Module;
use eventpact_model::format::{SchemaDigests, Subjects, avro, schema_text};
use eventpact_model::schema::{Contract, Envelope, Format, Framing, Key, Kind, Stream};

pub fn impls(module: &Module, outbox: &str) -> Code {
    let Module { contract, wire, .. } = module;
    let Contract { name, version, max_event_bytes, .. } = contract;
    let (version, limit) = (count(*version), count(*max_event_bytes));
    let (value, key) = (module.path(&wire.value), module.path(module.key));
    let (format, schema, fingerprint) = match contract.format {
        Format::Avro => {
            let schema = avro::schema(module.reading.written, &wire.value);
            let fingerprint = count(avro::fingerprint(&schema));
            (code!(Avro), schema.to_string(), code!(Some(#fingerprint)))
        }
        Format::Protobuf => (code!(Protobuf), schema(module, &wire.value), code!(None)),
        Format::Json => (code!(Json), schema(module, &wire.value), code!(None)),
    };
    let framing = match contract.framing {
        Framing::Confluent => code!(Confluent),
        Framing::SingleObject => code!(SingleObject),
        Framing::None => code!(None),
    };
    let codec = codec(module, &wire.value, contract.framing);
    let (state, states) = (module.path(&wire.state), states(module));
    let own_state = if wire.state == wire.value { code!(Self) } else { state.clone() };
    let compared = module.fields(&wire.state).map(|(field, ident)| {
        let name = &field.name;
        code!((#name, differs(&self.#ident, &other.#ident)))
    });
    let (route, composite) = (route(module, outbox), composite(module));
    let bodies = wire.bodies.iter().map(|body| claim_body(module, &body.record));
    code! {
        impl Event for #value {
            type Key = #key;
            type State = #own_state;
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

fn states(module: &Module) -> Code {
    match module.contract.envelope {
        Envelope::None => code!((None, Some(self))),
        Envelope::Changelog => code!((None, self.after)),
        Envelope::BeforeAfter => code!((self.before, self.after)),
    }
}

fn optional(text: Option<String>) -> Code {
    text.map_or(code!(None), |text| code!(Some(#text)))
}

/// What the runtime needs to send an event, or add it to the outbox.
fn route(module: &Module, outbox: &str) -> Code {
    let (contract, wire) = (module.contract, module.reading.written);
    let SchemaDigests { value, key } = SchemaDigests::of(contract, wire);
    let [value, key] = [value, key].map(optional);
    let claim_uri = optional((!wire.bodies.is_empty()).then(|| contract.claim_uri()));
    let subjects = Subjects::of(contract, wire).map_or(
        code!(None),
        |Subjects { value, key, follow_topic }| {
            let key = optional(key);
            code!(Some(Subjects { value: #value, key: #key, follow_topic: #follow_topic }))
        },
    );
    let (changelog, sequenced) =
        (contract.stream == Stream::Changelog, contract.key != Key::Generated);
    let enveloped = contract.envelope != Envelope::None;
    let op = enveloped.then(|| {
        code!(
            fn op(&self) -> Option<&'static str> {
                Some(self.op.as_str())
            }
        )
    });
    let own_key = match contract.envelope {
        Envelope::None => code!(Some(Keyed::key(self))),
        Envelope::BeforeAfter => {
            code!(self.after.as_ref().or(self.before.as_ref()).map(Keyed::key))
        }
        _ => code!(self.after.as_ref().map(Keyed::key)),
    };
    let own_key =
        module.holds_key().then(|| code!(fn own_key(&self) -> Option<Self::Key> { #own_key }));
    code! {
        const ROUTE: Route = Route {
            outbox: #outbox, value_schema: #value, key_schema: #key,
            changelog: #changelog, sequenced: #sequenced, enveloped: #enveloped, claim_uri: #claim_uri, subjects: #subjects,
        };
        #op
        #own_key
    }
}

fn composite(module: &Module) -> Option<Code> {
    let Module { contract, wire, .. } = module;
    let field = wire.types[&wire.state]
        .field(Contract::REASON)
        .filter(|_| contract.kind == Kind::Composite)?;
    let (value, reason) = (module.path(&wire.value), module.path(field.ty.named()?));
    Some(code!(impl Composite for #value { type Reason = #reason; }))
}

fn claim_body(module: &Module, record: &str) -> Code {
    let is_avro = module.contract.format == Format::Avro;
    let codec = codec(module, record, if is_avro { Framing::SingleObject } else { Framing::None });
    let (path, prefix) = (module.path(record), module.contract.claim_uri());
    code!(impl ClaimBody for #path { const URI_PREFIX: &str = #prefix; } #codec)
}

/// The schema of the value or the key, in the contract's format.
pub fn schema(module: &Module, record: &str) -> String {
    schema_text(module.contract.format, module.reading.written, record)
}

/// Makes `record` a whole message in the contract's format.
pub fn codec(module: &Module, record: &str, framing: Framing) -> Code {
    let frame = match (framing, module.contract.format) {
        (Framing::None, _) => code!(None),
        (Framing::Confluent, Format::Protobuf) => code!(ConfluentProtobuf),
        (Framing::Confluent, _) => code!(Confluent),
        (Framing::SingleObject, _) => {
            let fingerprint = count(fingerprint(module, record));
            code!(SingleObject(#fingerprint))
        }
    };
    let format = match module.contract.format {
        Format::Avro => code!(avro),
        Format::Protobuf => code!(protobuf),
        Format::Json => code!(json),
    };
    let path = module.path(record);
    let is_narrowed = module.reading.is_narrowed() && record != module.key;
    let revisions = revisions(module, record, framing, is_narrowed);
    let codec = if is_narrowed { code!(narrowed_codec) } else { code!(codec) };
    code!(#codec!(#path, #format, Frame::#frame #revisions);)
}

/// What it takes to read Avro that was written with another schema. A key's never changes.
fn revisions(module: &Module, record: &str, framing: Framing, is_narrowed: bool) -> Option<Code> {
    let has_others = is_narrowed || framing != Framing::None && record != module.key;
    if module.contract.format != Format::Avro || !has_others {
        return None;
    }
    let earlier = module.reading.earlier_writers(record, framing);
    let earlier = earlier.into_iter().map(|(fingerprint, schema)| {
        let fingerprint = count(fingerprint);
        code!((#fingerprint, #schema))
    });
    let written = match record == module.wire.value {
        // A static inside a method cannot name `Self`.
        true if is_narrowed => {
            let path = module.path(record);
            code!(<#path as Event>::SCHEMA)
        }
        true => code!(<Self as Event>::SCHEMA),
        false => {
            let schema = schema(module, record);
            code!(#schema)
        }
    };
    let earlier = code!([#(#earlier),*]);
    Some(if is_narrowed {
        let own = avro::schema(module.wire, record).to_string();
        code!(, #own, #earlier, #written)
    } else {
        code!(, #written, #earlier)
    })
}

fn fingerprint(module: &Module, record: &str) -> u64 {
    avro::fingerprint(&avro::schema(module.reading.written, record))
}
