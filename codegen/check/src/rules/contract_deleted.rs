use super::Judge;

rule! {
    /// The file of a released contract was deleted.
    ///
    /// Its consumers would silently get no more events. Renaming a contract, or raising the `version` in its file,
    /// counts as deleting the old contract.
    ///
    /// Put a new version in a file of its own. To end the old one, set `status: deprecated` with a `sunset`, and
    /// `status: retired` from that day on. You may then delete its file, but keep its lock.
    "contract-deleted", Lifecycle, Judge::Elsewhere
}
