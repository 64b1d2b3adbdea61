use super::{Design, Judge, Verdict};
use std::collections::HashSet;

rule! {
    /// The DDL has no index on the columns of a join.
    ///
    /// eventpact follows each join to build an event, and follows it backwards to find the keys that a changed row
    /// affects. Without an index, each of those lookups scans a whole table. Under `capture: commit`, the scan runs
    /// inside the writer's transaction. A partial index counts if it leaves out only the rows in which a searched
    /// column is null.
    ///
    /// Create the index in a migration. `db status` runs the same check on the live database.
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
