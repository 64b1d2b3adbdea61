use super::Judge;

rule! {
    /// The lock rewrites history that the base has released.
    ///
    /// A revision that the base has released was changed or removed, or the whole lock file was removed. Without
    /// `--against`, the base is the lock that is committed in git.
    ///
    /// Run `eventpact lock --against BASE`, which rebuilds the lock on the base's history.
    "lock-rewritten", Lock, Judge::Elsewhere
}
