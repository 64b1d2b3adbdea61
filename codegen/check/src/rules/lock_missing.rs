use super::Judge;

rule! {
    /// The project has no lock.
    ///
    /// Without one, Protobuf numbers are provisional, and `check` can compare revisions only with `--against`.
    ///
    /// Run `eventpact lock`, and commit the `lock` folder.
    "lock-missing", Advice, Judge::Elsewhere
}
