use super::Judge;

rule! {
    /// The contract's `source` changed.
    ///
    /// The notice says whether the events of existing rows will be sent again, and which order of deployment avoids a
    /// pause. The rules `data-changed` and `not-rehearsed` report whether the events' data may change. This rule needs
    /// `--against`, because the lock does not record mappings.
    "mapping-changed", Notice, Judge::Elsewhere
}
