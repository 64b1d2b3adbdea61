use super::Judge;

rule! {
    /// A waiver names a rule that cannot be waived, or lacks its revision or path.
    ///
    /// You cannot waive a change that makes a reader fail. Other waivers name the revision that makes the change, so
    /// that they never cover a later one. A policy waiver with no `revision` covers only the first revision that it
    /// matches. Findings of `pii-unmarked`, `pii-spread` and `principal-added` belong to no revision, so their waivers
    /// need a `path`.
    "waiver-invalid", Lock, Judge::Elsewhere
}
