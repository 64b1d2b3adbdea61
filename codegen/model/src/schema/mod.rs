//! The public side of a contract, fully resolved: no defaults are left to apply, and nothing names a table.
//!
//! These types are also the lock's format, so a change to how they serialise is a change to users' files.

mod access;
mod consumers;
mod contract;
mod definition;
mod field;
mod fields;
pub mod pattern;
mod ty;
pub mod words;

pub use access::{Access, Audience};
pub use consumers::{Consumer, Consumers, Declaration, Pin, Provenance, Usage};
pub use contract::{Contract, Key, Origins, Reference, Registry, Retention};
pub use definition::{AvroForm, Branch, Definition, Reserved, Shape, Symbol, Types};
pub use field::{Extras, Field};
pub use fields::Fields;
pub use ty::{Parts, Type};
pub use words::*;

/// What `max_event_bytes` is unless it is set.
pub const MAX_EVENT_BYTES: u32 = 1_000_000;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
