use super::Judge;

rule! {
    /// A consumer is built on a revision that fails on the new events, or misreads them.
    ///
    /// A consumer that declares itself in its own repository is pinned to the revision that it last synced. That
    /// revision must be able to read the fields that the consumer lists in `consumes`, however old it is and whatever
    /// the contract's `compatibility`. If the breaking change is already released, the finding is only a warning.
    ///
    /// Ask the consumer's team to run `eventpact sync` and deploy. Then run `eventpact sync` in this project, and merge
    /// the result before your change. If the consumer needs the revision that you are adding, waive the finding, and
    /// let it upgrade before you deploy.
    "consumer-behind", Consumers, Judge::Elsewhere
}
