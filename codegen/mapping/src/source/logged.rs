//! The tables that `capture: log` cannot follow, or could publish only at the price of the application's writes.

use eventpact_model::database::replication::{Identity, Refusal};
use eventpact_model::diagnostic::{Diagnostic, quoted};
use eventpact_model::plan::{Logged, Mapping, Plan, Relation};
use indexmap::IndexMap;

/// One error for each mapped table, however many partitions it has.
pub fn check(plan: &Plan) -> Vec<Diagnostic> {
    let mut errors = IndexMap::<_, (Diagnostic, usize)>::new();
    for logged in plan.logged(|_| true) {
        let found = unlogged(&logged).or_else(|| generated(&logged)).or_else(|| refused(&logged));
        let Some(((mapping, relation), error)) = found else { continue };
        let error = error.at(&relation.origin).contract(&mapping.contract);
        errors.entry((relation.table.id(), error.rule)).or_insert((error, 0)).1 += 1;
    }
    let counted = |(error, count): (Diagnostic, usize)| match count - 1 {
        0 => error,
        more => error.note(format!(
            "the table has {more} more partitions or child tables with the same problem"
        )),
    };
    errors.into_values().map(counted).collect()
}

/// With the reader that it is the fault of.
type Found<'a> = Option<((&'a Mapping, &'a Relation), Diagnostic)>;

fn unlogged<'a>(Logged { table, readers, .. }: &Logged<'a>) -> Found<'a> {
    table.replication.is_unlogged.then(|| {
        let message =
            format!("`{}` is unlogged, so `capture: log` cannot see its changes", table.id());
        let error = Diagnostic::error("invalid-capture", message)
            .related(&table.origin, "the table is created here")
            .help("give it `SET LOGGED`, or write `capture: queue`");
        (readers[0], error)
    })
}

fn generated<'a>(Logged { table, readers, .. }: &Logged<'a>) -> Found<'a> {
    readers.iter().find_map(|&(mapping, relation)| {
        let mut needed = mapping.traced_columns(relation).into_iter();
        let column = needed.find(|it| table.replication.generated.contains(&it.name))?;
        let message = format!(
            "`{}.{}` is generated, and `capture: log` needs its old value",
            table.id(),
            column.name
        );
        let error = Diagnostic::error("invalid-capture", message)
            .related(&column.origin, "declared here")
            .note("eventpact needs this column to find a changed row's event, and PostgreSQL before 18 does not publish it")
            .help("use a plain column for the key or the join, or write `capture: queue`");
        Some(((mapping, relation), error))
    })
}

fn refused<'a>(logged: &Logged<'a>) -> Found<'a> {
    let Logged { table, needed, readers } = logged;
    let (id, is_forced) = (table.id(), logged.is_forced());
    let refusal = table.refusal(is_forced)?;
    let is_full = is_forced || table.replication.identity == Identity::Full;
    let message = format!(
        "updates and deletes of `{id}` would fail: under `capture: log` it {}",
        refusal.cause(is_full)
    );
    let mut error = Diagnostic::error("replica-identity", message).path(id.to_string());
    error = match refusal {
        Refusal::Listed(list) => error.related(&list.origin, "the columns are listed here"),
        Refusal::Virtual(column) => error.related(&column.origin, "declared here"),
        Refusal::NoIdentity => error,
    };
    if is_forced {
        error = error.note(format!(
            "the install sets FULL, as the log must give the old {}",
            quoted(needed)
        ));
    }
    let remedy = match is_full {
        true => table.identity_advice(needed),
        false => "add the identity's columns to that list".into(),
    };
    let is_unserved = |(mapping, relation): &&(&Mapping, &Relation)| {
        let own = mapping.traced_columns(relation).into_iter().map(|it| it.name.clone());
        !table.replication.gives(&Vec::from_iter(own))
    };
    let reader = readers.iter().find(is_unserved).unwrap_or(&readers[0]);
    Some((*reader, error.help(format!("{remedy}\nor write `capture: queue`"))))
}
