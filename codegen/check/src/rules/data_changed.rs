use super::Judge;

rule! {
    /// The schema is the same, but consumers would get different data.
    ///
    /// A rehearsal ran the migration and both mappings on made-up rows, and an event changed, vanished or appeared. The
    /// finding shows the smallest such event, its rows and the statement to blame. Removing a `source`, or setting
    /// `capture: manual`, counts too, since events then stop unless the application sends them.
    ///
    /// Correct the migration or the mapping. If the change is intended, add the waiver from the finding's help. The
    /// waiver's `digest` identifies this change, so it covers no later one. The rule needs `--against`.
    "data-changed", Data, Judge::Elsewhere
}
