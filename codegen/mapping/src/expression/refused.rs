//! The SQL that mappings leave out, each with the reason and what to write instead.

use crate::planner::{Refusal, refusal};
use sqlparser::ast;

const CLOCK: &str = "now current_timestamp current_date current_time localtime localtimestamp clock_timestamp \
    statement_timestamp transaction_timestamp timeofday age sysdate curdate curtime getdate utc_timestamp utc_date \
    utc_time unix_timestamp unixepoch julianday";
const CHANCE: &str = "random rand randomblob gen_random_uuid uuid uuid_short uuid_generate_v1 uuid_generate_v4 uuidv4 \
    uuidv7 nextval currval lastval txid_current pg_current_xact_id";
const SESSION: &str = "user current_user session_user system_user current_role current_catalog current_database \
    current_schema current_setting database version connection_id pg_backend_pid last_insert_id last_insert_rowid \
    to_char to_date to_timestamp to_number date_format from_unixtime";

/// The functions whose result differs from one call to the next.
pub fn changing() -> impl Iterator<Item = &'static str> {
    [CLOCK, CHANCE, "current_setting"]
        .into_iter()
        .flat_map(str::split_whitespace)
        .filter(|name| *name != "age")
}

/// For a function whose result can change while its rows do not.
pub fn nondeterministic(name: &str) -> Option<Refusal> {
    let among = |names: &str| names.split_whitespace().any(|own| own.eq_ignore_ascii_case(name));
    let causes =
        [(CLOCK, "the clock"), (CHANCE, "randomness or a counter"), (SESSION, "the session")];
    let (_, cause) = causes.into_iter().find(|(names, _)| among(names))?;
    Some(refusal(
        "nondeterministic-expression",
        format!("`{name}` depends on {cause}, so no trigger could keep the event up to date"),
        "store the value in a column, and map that column",
    ))
}

pub fn zone_dependent(what: &str) -> Refusal {
    refusal(
        "nondeterministic-expression",
        format!("{what} depends on the session's time zone"),
        "name the zone, as in `created_at at time zone 'UTC'`",
    )
}

pub fn unsupported(what: &str, help: &str) -> Refusal {
    refusal("unsupported-expression", format!("{what} cannot be used in a mapping"), help)
}

pub fn only_postgres(what: &str, help: &str) -> Refusal {
    refusal("unsupported-expression", format!("{what} can be computed only on PostgreSQL"), help)
}

pub const GENERATED_COLUMN: &str = "compute the value in a generated column, and map that column";

pub fn construct(node: &ast::Expr) -> Refusal {
    use ast::Expr as Sql;
    let (what, help) = match node {
        Sql::Tuple(_) => ("a row of values", "compare one column at a time, joined by `and`"),
        Sql::Like { .. } | Sql::ILike { .. } => ("this form of `like`", "escape with a backslash"),
        Sql::Cast { .. } | Sql::Convert { .. } => {
            ("this conversion", "write `cast(value as type)`")
        }
        Sql::CompoundFieldAccess { .. } => ("a slice, or a field of a row", GENERATED_COLUMN),
        _ => ("this kind of expression", GENERATED_COLUMN),
    };
    unsupported(what, help)
}
