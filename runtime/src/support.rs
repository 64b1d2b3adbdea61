//! What only generated code and the command line call. No compatibility promise covers it.

#[cfg(feature = "registry")]
pub use crate::registry::api as registry;
#[cfg(feature = "protobuf")]
pub use eventpact_wire::protobuf;
pub use eventpact_wire::{
    At, Check, Codec, Frame, MAX_DEPTH, Redacted, Result, Symbols, avro, check, decimal, differs,
    framing, json, key, text, time,
};

/// How a contract's events enter the outbox.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// The schema on PostgreSQL, and the prefix elsewhere. The compiler allows only a plain name.
    pub outbox: &'static str,
    /// The digests that registry ids are bound to, where the framing has an id.
    pub value_schema: Option<&'static str>,
    pub key_schema: Option<&'static str>,
    pub changelog: bool,
    /// A generated key has no sequence, which would cost a row of state for every event.
    pub sequenced: bool,
    pub enveloped: bool,
    /// What the URIs of its claim checks start with, if it has any.
    pub claim_uri: Option<&'static str>,
    /// Where `eventpact publish` registers the schemas, if it does.
    pub subjects: Option<Subjects>,
}

#[derive(Clone, Copy, Debug)]
pub struct Subjects {
    pub value: &'static str,
    pub key: Option<&'static str>,
    /// They start with the topic, so a deployment's prefix goes before them.
    pub follow_topic: bool,
}

/// The names that a generated `mod codec` uses.
pub mod prelude {
    pub use super::avro::write;
    pub use super::json::{Millis, Plain};
    pub use super::*;
    pub use crate::changelog::State;
    pub use crate::{
        __needs_protobuf as needs_protobuf, ClaimBody, ClaimCheck, Composite, DateTime, Decimal,
        Event, Format, Framing, Key, Keyed, NaiveDate, NaiveDateTime, NaiveTime, Utc, Uuid,
        Viewable,
    };
    pub use eventpact_wire::{
        __codec as codec, __narrowed_codec as narrowed_codec, __serde as serde_as_json,
        __symbols as symbols,
    };
    pub use serde::de::MapAccess;
    pub use serde::ser::SerializeStruct;
    pub use serde::{self};
    pub use std::collections::BTreeMap;
    pub use std::fmt;
}

#[cfg(feature = "protobuf")]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_protobuf {
    () => {};
}

#[cfg(not(feature = "protobuf"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_protobuf {
    () => {
        compile_error!("a contract has `format: protobuf`, which needs the `protobuf` feature of eventpact-runtime");
    };
}
