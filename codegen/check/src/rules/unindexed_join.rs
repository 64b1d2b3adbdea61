use super::{Design, Judge, Verdict};
use std::collections::HashSet;

rule! {
    /// The DDL has no index on the columns of a join.
    ///
    /// An event is built by following each join, and a change is traced by following it back. Without an index each of those
    /// reads a whole table, under `capture: commit` in the writer's transaction. A partial index counts if it leaves out only
    /// the rows in which a searched column is null.
    ///
    /// Create the index in a migration. `db status` asks the live database the same question.
    "unindexed-join", Design, Judge::Design(judge)
}

fn judge(Design { profile, .. }: &Design) -> Vec<Verdict> {
    let (mut verdicts, mut seen) = (Vec::new(), HashSet::new());
    for relation in &profile.relations {
        for (table, columns) in
            relation.facts.missing_indexes.iter().filter(|index| seen.insert(*index))
        {
            let columns = columns.join(", ");
            let message = format!(
                "the join of `{}` searches `{table}` by ({columns}), which has no index",
                relation.alias
            );
            verdicts.push(Verdict::on_relation(
                relation,
                message,
                format!("create an index on {table} ({columns})"),
            ));
        }
    }
    verdicts
}
