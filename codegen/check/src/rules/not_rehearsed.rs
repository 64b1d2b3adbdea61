use super::Judge;

rule! {
    /// A change may alter what consumers read, and no rehearsal could tell.
    ///
    /// The mapping changed, or a new migration can write what it reads. The finding says what stood in the way: there
    /// is no scratch database, only a dump changed, the migration fails, or no made-up row meets one of its conditions.
    /// A source of streams, and a first source for events that the application sent, cannot be rehearsed at all.
    ///
    /// Follow the finding's help, which often asks for `--scratch URL` or for rows in `seeds.sql`. If you have checked
    /// the change in another way, waive it and say how. The rule needs `--against`.
    "not-rehearsed", Data, Judge::Elsewhere
}
