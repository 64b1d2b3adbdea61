//! The bytes of events, for the compiler and the runtime alike: scalars, framing, Avro, Protobuf and JSON.
//!
//! Every build script compiles this crate without features, so that part holds only types, values and Avro schemas.
//! Nothing here does I/O. No compatibility promise covers this crate: use what `eventpact-runtime` exports.

pub mod avro;
pub mod check;
#[cfg(feature = "codec")]
mod codec;
pub mod decimal;
#[cfg(feature = "descriptor")]
pub mod descriptor;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod error;
#[cfg(feature = "codec")]
pub mod framing;
pub mod header;
#[cfg(feature = "codec")]
pub mod json;
#[cfg(feature = "codec")]
pub mod key;
#[cfg(feature = "codec")]
mod pattern;
#[cfg(feature = "plan")]
pub mod plan;
#[cfg(feature = "protobuf")]
pub mod protobuf;
pub mod scalar;
mod schema_id;
pub mod slot;
pub mod stored;
#[cfg(feature = "codec")]
mod symbols;
pub mod text;
pub mod time;
#[cfg(feature = "codec")]
mod value;
mod words;

pub use error::{At, Error, ErrorKind};
pub use schema_id::SchemaId;
pub use words::Word;
#[cfg(feature = "codec")]
pub use {
    codec::{Check, Codec, Frame, Redacted, differs},
    symbols::Symbols,
    value::Decimal,
};

pub use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
pub use serde;
pub use uuid::Uuid;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// How deep an event may nest. Without a limit, a few bytes of a recursive type would overflow the stack.
pub const MAX_DEPTH: u32 = 100;
