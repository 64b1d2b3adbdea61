use super::Judge;

rule! {
    /// The contract's `source` changed.
    ///
    /// The notice says whether the events of existing rows will be sent again, and which order of deployment avoids a
    /// pause. Whether their data may change is for `data-changed` and `not-rehearsed` to judge. It needs `--against`,
    /// because the lock holds no mapping.
    "mapping-changed", Notice, Judge::Elsewhere
}
