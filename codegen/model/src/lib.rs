//! What every stage of the compiler shares: contracts from YAML to the resolved model, their locks and wire formats,
//! and the types of tables and plans.
//!
//! No compatibility promise covers this crate: use `eventpact-codegen`.

pub mod database;
pub mod diagnostic;
pub mod format;
pub mod lock;
pub mod parallel;
#[cfg(feature = "plan")]
pub mod plan;
pub mod resolve;
pub mod schema;
pub mod sparse;
pub mod syntax;

pub use eventpact_wire::words;

/// Generated files: paths relative to the output folder, with `/` between folders, and their text.
pub type Generated = std::collections::BTreeMap<String, String>;
