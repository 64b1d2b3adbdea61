use super::Judge;

rule! {
    /// Beside a contract with `capture: log`, PostgreSQL would refuse the application's updates and deletes of a table.
    ///
    /// The install publishes each mapped table. It keeps a replica identity that gives the old values which the mappings
    /// need, and otherwise sets `REPLICA IDENTITY FULL`. Writes to a published table fail in these cases:
    ///
    /// - It has no identity. Its primary key is dropped or made deferrable, or it is given `NOTHING`, or `DEFAULT` with no
    ///   primary key.
    /// - The index of its identity is dropped, by itself or with a column or a constraint. A new index of the same name is
    ///   not the identity.
    /// - It is `FULL`, and has a virtual generated column or a column list in any publication of updates or deletes.
    /// - Such a column list lacks a column of its identity.
    ///
    /// With `--against`, every state that a new migration commits is judged beside the base's contracts, since the
    /// migration may run before the install. So is the state in which it updates or deletes rows itself. A table that the
    /// install has set to `FULL` can lose its primary key.
    ///
    /// Give the table its next identity first, or in the same transaction: create a unique index, name it in
    /// `ALTER TABLE ... REPLICA IDENTITY USING INDEX`, and only then drop the old one.
    "replica-identity", Lifecycle, Judge::Elsewhere
}
