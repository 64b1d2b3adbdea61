//! Plans a contract's `source`: what it reads, and how each field is filled. A source with an error gives no plan.

mod among;
mod arrange;
mod documents;
mod fit;
mod from;
mod grouped_views;
mod inserts;
pub mod logged;
mod nested;
mod reads;
mod records;
mod relations;
mod streams;
mod tables;
mod unique;
mod values;

pub use from::Tables;
pub use grouped_views::FOUND;
pub use reads::selecting;
pub use streams::{enrichment, field_at};
pub use tables::mapping;
pub use unique::required_key;
