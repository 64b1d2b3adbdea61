use super::Judge;

rule! {
    /// A lock file was edited, damaged, or left with a merge conflict.
    ///
    /// Two branches that change one contract always conflict in its lock, since both claim the next revision and the
    /// next Protobuf numbers.
    ///
    /// Resolve the conflict in the contract, then run `eventpact lock --against BASE`.
    "lock-invalid", Lock, Judge::Elsewhere
}
