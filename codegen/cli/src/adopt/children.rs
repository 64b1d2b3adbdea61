//! Whether the rows that point to a root row are part of it, and so become a list in its event.

use super::sensitive;
use eventpact_model::database::{ForeignKey, Table, TableName};
use heck::ToSnakeCase;

/// As `order_line` is after `order` or `orders`.
pub fn is_named_after(child: &Table, parent: &TableName) -> bool {
    let (child, parent) = (child.name.to_snake_case(), parent.name.to_snake_case());
    let stem = parent.strip_suffix('s').unwrap_or(&parent);
    [&parent, stem].iter().any(|name| child.starts_with(&format!("{name}_")))
}

/// Why `child`, which points to the root by `key`, is no list. It completes "`child`, ...".
pub fn objection(child: &Table, key: &ForeignKey) -> Option<&'static str> {
    // What a person is linked to is a record of what they did.
    let is_link = key.columns.iter().all(|it| child.primary_key.contains(it))
        && !sensitive::is_people(&key.table.name);
    let has_actor = child
        .foreign_keys
        .iter()
        .any(|other| other.columns != key.columns && sensitive::is_people(&other.table.name));
    let joins_two_roots = child
        .foreign_keys
        .iter()
        .any(|other| other.table == key.table && other.columns != key.columns);
    Some(if sensitive::holds_secrets(&child.name) {
        "which seems to hold secrets"
    } else if !(is_named_after(child, &key.table) || is_link)
        || child.primary_key.is_empty()
        || child.id() == key.table
        || joins_two_roots
    {
        "whose rows refer to the root but do not seem to belong to it; add a nested source if they do"
    } else if has_actor
        || sensitive::is_log(&child.name)
        || sensitive::is_correspondence(&child.name)
    {
        "whose rows seem to record what people did or wrote; give them a contract of their own"
    } else if child.primary_key.iter().all(|it| key.columns.contains(it))
        || child.unique_keys.contains(&key.columns)
    {
        "which has one row for each event; join it if it changes about as often as the root"
    } else {
        return None;
    })
}
