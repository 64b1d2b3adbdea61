use super::Judge;

rule! {
    /// A schema registry differs from the contract. Only `check --registry` and `publish` run this rule.
    ///
    /// It is an error if the subject has a version that is newer than the contract's own and matches none of its
    /// revisions. The gate has never checked that schema, and a producer may be writing it. Update your checkout, make
    /// the same change in the contract, or delete that version from the registry.
    ///
    /// Three cases are only warnings: the schema is not published yet; the subject has a different compatibility level;
    /// or readers would misread a change from an older version of a subject that you adopted. `eventpact publish` fixes
    /// the first two.
    "registry-drift", Registry, Judge::Elsewhere
}
