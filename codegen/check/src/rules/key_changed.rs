use super::{Change, Judge, Verdict};
use eventpact_model::diagnostic::quoted;
use eventpact_model::format::{Wire, avro};
use eventpact_model::schema::{Field, Type};

rule! {
    /// The key's fields, their order or their encoding changed.
    ///
    /// The same entity then goes to another partition, so its events lose their order. Compaction keeps both keys, and
    /// every consumer's table has the entity twice.
    ///
    /// Start the next version, on its own topic.
    "key-changed", Stream, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let (old, new) = (change.old, change.new);
    let (before, after) = (old.key_fields(), new.key_fields());
    // In a text key of several fields only integers go without quotes.
    let is_integer = |field: &Field| matches!(field.ty, Type::Int32 | Type::Int64);
    let same_field = |(a, b): (&&Field, &&Field)| {
        (a.name == b.name || b.aliases.contains(&a.name)) && is_integer(a) == is_integer(b)
    };
    let schema = |wire: &Wire| wire.key.as_ref().map(|key| avro::schema(wire, key));
    let spell = |fields: &[&Field]| match fields {
        [] => "`generated`".to_owned(),
        _ => quoted(fields.iter().map(|field| format!("{}: {}", field.name, field.ty))),
    };
    let message = if before.len() != after.len() || !before.iter().zip(&after).all(same_field) {
        format!("the key changed from {} to {}", spell(&before), spell(&after))
    } else if schema(change.wires.0).zip(schema(change.wires.1)).is_some_and(|(a, b)| a != b) {
        "the key's schema changed, and its id is part of each key".to_owned()
    } else {
        return None;
    };
    Some(change.verdict(
        "key",
        format!("{message}, so events would move between partitions"),
        "keep the key as it was",
    ))
}
