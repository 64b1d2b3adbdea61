use super::Judge;

rule! {
    /// A change may alter the data that consumers get, and a rehearsal could not check it.
    ///
    /// The mapping changed, or a new migration can write to columns that the mapping reads. The finding says what
    /// prevented the rehearsal: there is no scratch database, only a dump changed, the migration fails, or no made-up
    /// row meets one of its conditions. Two cases can never be rehearsed: a `source` that reads streams, and the first
    /// `source` of a contract whose events the application used to send.
    ///
    /// Follow the finding's help, which often asks for `--scratch URL` or for rows in `seeds.sql`. If you have checked
    /// the change in another way, waive it and say how. The rule needs `--against`.
    "not-rehearsed", Data, Judge::Elsewhere
}
