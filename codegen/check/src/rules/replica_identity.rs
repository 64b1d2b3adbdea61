use super::Judge;

rule! {
    /// PostgreSQL would refuse the application's updates and deletes on a table that `capture: log` reads.
    ///
    /// `db install` adds each mapped table to a publication. It keeps the table's replica identity if that logs the old
    /// values that the mappings need, and otherwise sets `REPLICA IDENTITY FULL`. Updates and deletes on a published
    /// table fail in these cases:
    ///
    /// - The table has no replica identity. That happens when its primary key is dropped or made deferrable, or when its
    ///   identity is set to `NOTHING`, or to `DEFAULT` with no primary key.
    /// - The index that is its identity is dropped, directly or with a column or a constraint. A new index of the same
    ///   name does not become the identity.
    /// - Its identity is `FULL`, and it has a virtual generated column, or a column list in any publication of updates
    ///   or deletes.
    /// - Such a column list lacks a column of its identity.
    ///
    /// With `--against`, the rule checks every state that a new migration commits against the base's contracts, because
    /// the migration may run before the install. It also checks the state in which the migration itself updates or
    /// deletes rows. You may drop the primary key of a table that the install has set to `FULL`.
    ///
    /// Give the table its new replica identity first, or in the same transaction: create a unique index, name it in
    /// `ALTER TABLE ... REPLICA IDENTITY USING INDEX`, and only then drop the old one.
    "replica-identity", Lifecycle, Judge::Elsewhere
}
