//! Mappings once they are checked and typed: which column of which table affects which event.

mod building;
mod canonical;
mod expr;
mod mapping;
mod tracing;
pub mod types;

pub use building::digits;
pub use canonical::Canonical;
pub use eventpact_wire::plan::{
    Aggregate, Function, Nulls, Operator, Parameter, Signature, Take, Typing, Unit,
};
pub use expr::*;
pub use mapping::*;
pub use tracing::{Logged, equal_as_written};
pub use types::column_type;
