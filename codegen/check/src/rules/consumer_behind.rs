use super::Judge;

rule! {
    /// A consumer is built on a revision that fails on the new events, or misreads them.
    ///
    /// A consumer that declares itself in its own repository is pinned to the revision that it last synced. Its types
    /// must read the fields that it `consumes`, however far behind it is and whatever the contract's `compatibility`.
    /// Harm that is already released is only a warning.
    ///
    /// Have the consumer sync and deploy, then merge a sync of your own before the change. If it needs this very
    /// revision, waive the finding, and let it upgrade before you deploy.
    "consumer-behind", Consumers, Judge::Elsewhere
}
