//! Finds a swap of names that shows only in a snapshot. Every name is still there, but a column keeps its place in its
//! table when it is renamed.

use eventpact_model::database::{Dialect, Table};

/// A column among `reads` that is not in its old place. `before` are the names that the table's columns had.
pub(super) fn column<'a>(before: &[&str], table: &'a Table, reads: &[String]) -> Option<&'a str> {
    let after = Vec::from_iter(table.columns.iter().map(|column| &*column.name));
    let place = |list: &[&str], name: &str| list.iter().position(|own| *own == name);
    let rank = |list: &[&str], other: &[&str], name: &str| {
        list.iter().filter(|own| other.contains(own)).position(|own| *own == name)
    };
    // Only MySQL can add a column before another.
    let is_appended = !matches!(table.dialect, Dialect::Mysql | Dialect::Mariadb);
    let mut read =
        after.iter().filter(|name| reads.iter().any(|own| own == *name) && before.contains(name));
    read.find(|name| {
        rank(before, &after, name) != rank(&after, before, name)
            || is_appended && place(&after, name) > place(before, name)
    })
    .copied()
}
