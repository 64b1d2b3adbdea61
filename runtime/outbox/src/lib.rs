//! The work on an installed outbox, on every engine.
//!
//! Each layer uses only those before it: [`database`] runs SQL, `drain` turns queued changes into events, `operations`
//! is what `eventpact db` does, and `connect` opens a URL. Nothing here reads a project: what comes from one is passed
//! in as text.
//!
//! No compatibility promise covers this crate: use what `eventpact-runtime` exports.

#![cfg(any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite"))]

pub mod bodies;
#[cfg(feature = "connect")]
pub mod connect;
pub mod database;
#[cfg(feature = "drain")]
pub mod drain;
#[cfg(feature = "operations")]
pub mod operations;
#[cfg(feature = "sqlx-sqlite")]
pub mod sqlite;

pub use database::Pool;
