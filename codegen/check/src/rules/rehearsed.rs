use super::Judge;

rule! {
    /// A change was rehearsed, and every event stayed the same.
    ///
    /// The notice says how many events, rows and conditions the rehearsal covered, and which kinds of rows were left
    /// out because the migration fails on them. A rehearsal is a test on made-up rows, not a proof.
    "rehearsed", Notice, Judge::Elsewhere
}
