//! Reads projects from a git repository, through the `git` program. The work tree and the index stay as they are.

mod remote;
mod repository;
mod revision;
mod scratch;

pub use remote::Remote;
pub use repository::{Git, Tree, below};
pub use revision::Revision;
