use super::Judge;

rule! {
    /// A field is not marked `pii`, but it gets its data from the same source as a field that is.
    ///
    /// Data that is personal in one field is personal in all. Without `pii` the value is printed in logs, and access to
    /// the contract can be widened with no review. The rule traces each column, or field of a stream, through
    /// expressions, nested sources, map keys, joins and foreign keys, into every contract. It also compares fields of
    /// the same name in the contract's other versions.
    ///
    /// Write `pii: true` on the field, or on a field that contains it. If the value reveals nothing about a person,
    /// waive the finding. Under `--against`, that waiver needs a new `reason` whenever the way that the field is
    /// computed changes.
    "pii-unmarked", Exposure, Judge::Elsewhere
}
