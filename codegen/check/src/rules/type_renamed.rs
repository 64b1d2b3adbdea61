use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// An Avro record, enum or `fixed` was renamed.
    ///
    /// Avro matches types by name, without the namespace. Most readers refuse a name that differs, and inside a union
    /// all do.
    ///
    /// You can rename the type in the contract if you keep its Avro name with `wire_name`.
    ///
    /// ```yaml
    /// types:
    ///   OrderLine:
    ///     wire_name: com.example.shop.cart.v1.CartLine
    /// ```
    "type-renamed", Unreadable, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::TypeRenamed(old, new) = &found.what else { return None };
    let (readers, events) = (found.direction.readers(), found.direction.events());
    Some(Verdict::new(
        format!("the type `{old}` is now `{new}`, so {readers} fail on {events}"),
        format!("keep its name on the wire with `wire_name: {old}`"),
    ))
}
