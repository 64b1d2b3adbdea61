//! A contract's types as Avro, Protobuf and JSON see them. `docs/wire-formats.md` gives the bytes.

pub mod avro;
#[cfg(feature = "plan")]
mod descriptor;
mod digest;
mod documents;
mod java;
pub mod json;
mod narrow;
pub mod protobuf;
mod reading;
mod subjects;
mod wire;

#[cfg(feature = "plan")]
pub use descriptor::descriptor;
pub(crate) use digest::Digest;
pub use digest::{SchemaDigests, digest};
pub use documents::documents;
pub use java::{Clash, is_among, is_keyword as is_java_keyword};
pub use reading::Reading;
pub use subjects::{Subjects, schema_text, unescaped_text};
pub use wire::{Body, Wire};
