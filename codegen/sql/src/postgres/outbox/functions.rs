//! The project's own functions in an outbox. Nothing depends on one, so a migration may replace or drop it; its code is
//! therefore among a contract's facts.

use super::Mapped;
use super::script::Script;
use crate::postgres::operations::{Wrapper, wrappers};
use crate::postgres::string;
use crate::template::fill;
use eventpact_model::plan::{ExprKind, Query};
use std::collections::BTreeSet;

pub fn add_wrappers(query: &Query, script: &mut Script) {
    for Wrapper { name, head, body } in wrappers(script.pg, query) {
        script.procedure("Calls a function that a mapping uses.", &name, &head, &body);
    }
}

/// The parts of `catalog.sql` that watch functions. They are empty if no mapping calls one.
pub fn parts(mapped: &[Mapped]) -> [(&'static str, String); 2] {
    let mut calls = BTreeSet::new();
    for contract in mapped {
        for expr in contract.mapping.query.exprs() {
            if let ExprKind::Routine(routine, _) = &expr.kind
                && let Some(schema) = &routine.name.schema
            {
                let (schema, name) = (string(schema), string(&routine.name.name));
                calls.insert(format!("({}, {schema}, {name})", contract.name()));
            }
        }
    }
    let calls = Vec::from_iter(calls).join(", ");
    let part = |template: &str| match calls.is_empty() {
        true => String::new(),
        false => format!("\n{}", fill(template.trim_end(), &[("calls", calls.clone())])),
    };
    [
        ("function_facts", part(include_str!("function_facts.sql"))),
        ("function_fault", part(include_str!("function_fault.sql"))),
    ]
}
