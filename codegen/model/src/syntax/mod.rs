//! A project's YAML as written: its declarations, each with its position.
//!
//! A part that cannot be read is reported and left out, so that the rest of the file is still checked.

mod comments;
mod contract;
pub mod editor;
mod examples;
mod keys;
mod read;
mod repositories;
mod settings;
mod source;
mod types;
pub mod yaml;

pub use contract::*;
pub use examples::{Example, Examples};
pub use read::Text;
pub use repositories::*;
pub use settings::*;
pub use source::*;
pub use types::*;
