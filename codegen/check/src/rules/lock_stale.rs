use super::Judge;

rule! {
    /// A contract differs from the newest revision in its lock.
    ///
    /// Its Protobuf numbers are provisional, so two branches could ship one number with two meanings. `check` fails,
    /// unless only descriptions differ. A build only warns, unless a Protobuf contract has a field, symbol or branch
    /// with no locked number.
    ///
    /// Run `eventpact lock`, and commit the result.
    "lock-stale", Lock, Judge::Elsewhere
}
