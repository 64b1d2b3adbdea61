use super::Judge;

rule! {
    /// Personal data reaches more teams, or a lower classification, through another contract.
    ///
    /// A new field, contract or version publishes personal data with wider access than any contract in the base gives
    /// it. That has the same effect as adding a reader. The rule also reports a contract with `capture: stream`, if
    /// another team's job puts such data in the change topic of a table that both read. The rule needs `--against`.
    ///
    /// Give this contract the same `access` as those that already publish the data, or leave the field out. If its
    /// readers need the data, waive the finding in the same change.
    "pii-spread", Exposure, Judge::Elsewhere
}
