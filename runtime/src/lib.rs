//! The runtime library for code that eventpact generates, and the traits through which you use that code.
//!
//! A build script calls `eventpact_codegen::compile`, and [`include_contracts!`] then declares a module for each
//! contract. [`Event`] encodes, a [`Decoder`] decodes, and [`Keyed`] and [`Key`] give the key's bytes. With default
//! features nothing here does I/O. Registries, Kafka, object stores and databases each need a Cargo feature.

#![warn(missing_docs)]

pub mod changelog;
mod claim_check;
#[cfg(any(
    feature = "object-store",
    feature = "sqlx-postgres",
    feature = "sqlx-mysql",
    feature = "sqlx-sqlite"
))]
pub mod claims;
mod decoder;
mod event;
#[cfg(feature = "kafka")]
pub mod kafka;
mod message;
pub mod outbox;
#[cfg(feature = "registry")]
pub mod registry;
mod revisions;
#[doc(hidden)]
pub mod support;

pub use claim_check::{ClaimBody, ClaimCheck};
pub use decoder::{Decoded, Decoder};
pub use event::{Composite, Event, Format, Framing, Key, Keyed, Validate, Viewable};
#[doc(inline)]
pub use eventpact_wire::{Decimal, Error, ErrorKind, SchemaId};
pub use message::{Message, Position, Received};

pub use chrono::{self, DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
pub use uuid::{self, Uuid};

/// The traits that give generated types their methods. Import them with `use eventpact_runtime::prelude::*`.
pub mod prelude {
    pub use crate::{Event, Key, Keyed, Validate};
}

/// Declares the modules that the build script generated, such as `item::v1`.
///
/// `include_contracts!("name")` declares the modules of a second project, which the build script compiled with
/// `Builder::name("name")`.
#[macro_export]
macro_rules! include_contracts {
    () => {
        $crate::include_contracts!("eventpact");
    };
    ($name:literal) => {
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "this crate needs a build.rs that calls `eventpact_codegen::compile`"
            ),
            "/",
            $name,
            "/rust/mod.rs"
        ));
    };
}
