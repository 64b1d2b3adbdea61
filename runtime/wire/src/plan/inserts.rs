//! The drain plan of an append-only stream, and the marks that its triggers leave.
//!
//! An inserted row may be changed or gone before a drain runs, so its mark holds an *image* of the mapped columns. The
//! plan's queries read the root's rows from [`TABLE`], which the drain defines from those images.

use super::{Column, Plan};
use crate::descriptor::Descriptor;
use serde::{Deserialize, Serialize};

/// The route of an inserted row. The value is the mark of its key, and then `:` and its image unless that is too long.
pub const INSERTED: &str = "inserted";
/// The route of a row whose key was updated. The value is the mark of the new key, `:` and that of the old.
pub const MOVED: &str = "moved";

/// What the queries call the rows that are being published.
pub const TABLE: &str = "eventpact inserted";
/// Its column that numbers those rows, and the root's first cell.
pub const NUMBER: &str = "eventpact number";

/// What is stored. It is no [`Plan`] itself, so a release without these streams cannot take it for a changelog's.
#[derive(Serialize, Deserialize)]
pub struct Stored<C = Descriptor> {
    pub inserts: Inserts<C>,
    pub plan: Plan<C>,
}

/// How the JSON of a [`Stored`] starts.
pub const START: &str = r#"{"inserts":"#;

#[derive(Serialize, Deserialize)]
pub struct Inserts<C = Descriptor> {
    /// The root's table, as SQL.
    pub table: String,
    /// SQL for the image of a row of [`Root::rows`](super::Root::rows): the columns' labels, `:`, and a mark of their values.
    pub image: String,
    pub columns: Vec<Kept>,
    /// The fields of the event's key. With none, the key is generated.
    pub key: Vec<String>,
    /// If a required join can leave a row out: the plan that names such a join, as its only value.
    pub unmatched: Option<Box<Plan<C>>>,
}

/// A column of an image.
#[derive(Serialize, Deserialize)]
pub struct Kept {
    /// A digest of its name and its kind of type, by which a later mapping finds it in an earlier image.
    pub label: String,
    /// Its `sql` is its quoted name.
    pub column: Column,
    /// Whether the engine compares it, so that it needs the table's type and collation. Other cells are only handed back.
    pub compared: bool,
}
