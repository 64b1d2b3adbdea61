//! The traits that generated events and keys implement: values go in, and the bytes of a Kafka message come out.

use crate::Error;
use crate::changelog::State;
use crate::support::Route;
use eventpact_wire::{Check, Codec, check};

/// How a contract's events are written on its topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Avro's binary encoding.
    Avro,
    /// Protobuf's binary encoding.
    Protobuf,
    /// JSON in UTF-8.
    Json,
}

/// The prefix that comes before an event's body, and identifies its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Framing {
    /// A magic byte and the schema's registry id.
    Confluent,
    /// Avro's marker and the schema's fingerprint.
    SingleObject,
    /// No prefix: the message is only the body.
    None,
}

/// Validation against the contract. Every generated record and union implements it.
pub trait Validate: Check {
    /// Checks that the value meets the contract's constraints, and that the contract's format can represent it.
    /// Encoding also runs this check.
    #[inline]
    fn validate(&self) -> Result<(), Error> {
        self.check(1)
    }
}

impl<T: Check> Validate for T {}

/// The value of a contract's messages: its record, or its envelope if it has one.
///
/// Only generated code implements this trait, so it may gain items.
pub trait Event: Validate + Codec {
    /// The key of the contract's messages.
    type Key: Key;
    /// The contract's record: the type inside the envelope, or `Self` if there is no envelope.
    type State: State;

    /// The contract's name.
    const CONTRACT: &'static str;
    /// The contract's major version.
    const VERSION: u32;
    /// The topic, without a deployment's prefix.
    const TOPIC: &'static str;
    /// The contract's `format`.
    const FORMAT: Format;
    /// The contract's `framing`.
    const FRAMING: Framing;
    /// The schema in [`Self::FORMAT`]: an Avro schema, a `.proto` file or a JSON Schema.
    const SCHEMA: &'static str;
    /// The CRC-64-AVRO fingerprint of the schema, if the format is Avro.
    const FINGERPRINT: Option<u64>;
    /// The maximum size of an encoded event in bytes: the contract's `max_event_bytes`.
    const MAX_EVENT_BYTES: usize;
    #[doc(hidden)]
    const ROUTE: Route;

    /// An envelope's `op`.
    #[doc(hidden)]
    fn op(&self) -> Option<&'static str> {
        None
    }

    /// The state before and the state after.
    #[doc(hidden)]
    fn into_states(self) -> (Option<Self::State>, Option<Self::State>);

    /// The key among the event's fields, if it has them.
    #[doc(hidden)]
    fn own_key(&self) -> Option<Self::Key> {
        None
    }

    /// Validates the event, and replaces the content of `out` with its framing and body. An error leaves `out` empty.
    ///
    /// `schema_id` is the id of [`Self::SCHEMA`] in your registry. `confluent` framing needs it, and the others
    /// ignore it.
    #[inline]
    fn encode(&self, schema_id: Option<u32>, out: &mut Vec<u8>) -> Result<(), Error> {
        replace(out, |out| {
            self.write_framed(schema_id, out)?;
            check::event_size(out.len(), Self::MAX_EVENT_BYTES)
        })
    }

    /// Like [`Self::encode`], without the framing.
    #[inline]
    fn encode_raw(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        replace(out, |out| {
            self.validate()?;
            self.write_body(out)?;
            check::event_size(out.len(), Self::MAX_EVENT_BYTES)
        })
    }

    /// Decodes a body that has no framing. An Avro body does not identify its schema, so you must be sure that it was
    /// written with [`Self::SCHEMA`]. For messages from a topic, use a [`Decoder`](crate::Decoder), which checks the
    /// schema.
    #[inline]
    fn decode_raw(body: &[u8]) -> Result<Self, Error> {
        Self::read_written(body)
    }
}

/// An Avro event that can be read without copying its text and bytes, by [`Decoder::view`](crate::Decoder::view).
///
/// Only generated code implements this trait, so it may gain items.
pub trait Viewable: Event {
    /// The borrowing form of this event: the type of the same name in the contract's `view` module.
    type View<'a>: eventpact_wire::avro::Fields<'a>;
}

/// The key of a contract's messages.
///
/// Only generated code implements this trait, so it may gain items.
pub trait Key: Codec + Clone + std::fmt::Debug + Ord + std::hash::Hash + Send + Sync {
    /// The key's schema under `key_format: schema`, and otherwise `None`.
    const SCHEMA: Option<&'static str>;

    /// The text of each field, in the key's order.
    #[doc(hidden)]
    fn texts(&self) -> Vec<String>;

    /// Replaces the content of `out` with the key's bytes. An error leaves `out` empty.
    ///
    /// `schema_id` is the id of [`Self::SCHEMA`] in your registry. Only `key_format: schema` with `confluent` framing
    /// needs it.
    fn encode(&self, schema_id: Option<u32>, out: &mut Vec<u8>) -> Result<(), Error> {
        replace(out, |out| self.write_framed(schema_id, out))
    }

    /// Decodes a message's key. A key's schema never changes, so any registry id is accepted.
    fn decode(key: &[u8]) -> Result<Self, Error> {
        Self::read_body(Self::FRAME.read(key, None)?.1)
    }
}

/// A contract's record that contains the fields of its key.
pub trait Keyed {
    /// The key of the contract's messages.
    type Key: Key;

    /// Returns the key, built from copies of those fields.
    fn key(&self) -> Self::Key;
}

/// The value of a contract with `kind: composite`.
///
/// Only generated code implements this trait, so it may gain items.
pub trait Composite: Event {
    /// The enum of the contract's `reasons`.
    type Reason: std::fmt::Display;
}

/// Half a message must not be sent by mistake, and neither must the previous one.
#[inline]
pub(crate) fn replace(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
) -> Result<(), Error> {
    out.clear();
    write(out).inspect_err(|_| out.clear())
}
