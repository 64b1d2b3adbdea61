//! `eventpact explain`

mod consumers;
mod identity;
mod text;

use crate::db;
use crate::invocation::{Invocation, Needs, Outcome, analyzed, find, print};
use crate::output::Format;
use anyhow::anyhow;
use eventpact_check::design::{self, estimate};
use eventpact_check::rules::RULES;
use eventpact_check::{rules, validity, violations};
use eventpact_model::diagnostic::nearest;
use eventpact_project::Purpose;
use serde_json::{Value, json};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// A contract, or a rule's id such as field-missing [default: list the rules]
    #[arg(value_name = "CONTRACT or RULE")]
    subject: Option<String>,
    /// Base the estimates on this database's statistics, where it has them
    #[arg(long, value_name = "URL", requires = "subject")]
    database: Option<String>,
    /// Count PostgreSQL's writes for this long, such as 60s [default: since its statistics were reset]
    #[arg(long, value_name = "TIME", requires = "database", value_parser = humantime::parse_duration)]
    sample: Option<Duration>,
    /// How to print the report on a contract
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let others = validity::GROUPS.iter().flat_map(|(.., ids)| ids.iter().copied());
    let all: Vec<(&str, &str)> =
        RULES.iter().map(|rule| (rule.id, rule.summary())).chain(others).collect();
    let Some(typed) = &arguments.subject else {
        return print(
            all.iter().map(|(id, summary)| format!("{id:28} {summary}\n")).collect::<String>(),
        );
    };
    let id = typed.to_lowercase().replace('_', "-");
    let page = rules::find(&id).map(|rule| rule.page()).or_else(|| validity::page(&id));
    // A rule's page must show even while the project is broken.
    let has_contract = |root| {
        let (project, _) = analyzed(root, Purpose::Use, Needs::Contracts);
        page.is_none() || project.is_some_and(|project| project.model.find(typed).is_ok())
    };
    if !typed.contains('-') && invocation.root().is_ok_and(has_contract) {
        return contract(typed, &arguments, invocation);
    }
    let Some(page) = page else {
        let ids: Vec<&str> = all.iter().map(|(id, _)| *id).collect();
        let hint = nearest(&id, &ids).map_or(
            "`eventpact explain` lists the rules; to explain a contract, give its project's folder with -C".into(),
            |id| format!("did you mean `{id}`?"),
        );
        return Err(anyhow!("there is no rule `{typed}`; {hint}").into());
    };
    print(format!("# {id}\n\n{page}"))
}

fn contract(name: &str, arguments: &Arguments, invocation: &Invocation) -> Outcome {
    db::prepare(arguments.database.as_deref())?;
    let project = invocation.load_for(Purpose::Describe, Needs::Everything)?;
    let entry = find(&project.model, name)?;
    let mut statistics = estimate::declared(&project.model.settings, project.database.as_ref());
    let mut seconds = None;
    if let Some(url) = &arguments.database {
        seconds = db::measure(&project, entry, url, arguments.sample, &mut statistics)?;
    }
    let profile = estimate::profile(entry, &project.plan, &statistics);
    let unused = design::unused_fields(&project.model, &entry.contract, |entry| {
        estimate::profile(entry, &project.plan, &statistics)
    });
    let relations = profile.relations.iter().map(|relation| {
        let (advice, reason) = relation.advice().unzip();
        let mut value = json!(relation);
        value["bytes"] = json!(relation.bytes.value());
        (value["cardinality"], value["advice"], value["reason"]) =
            (json!(relation.cardinality()), json!(advice), json!(reason));
        value
    });
    let lineage = profile.lineage.iter().map(|(path, columns)| {
        (
            path.clone(),
            columns
                .iter()
                .map(|it| json!({"table": it.table, "column": it.column}))
                .collect::<Value>(),
        )
    });
    let mapping = project.plan.mapping(&entry.contract.reference());
    let violations =
        mapping.and_then(|it| Some((it.on_violation, violations::possible(entry, it)?)));
    let identities = identity::of(&project, &entry.contract.reference());
    let json = json!({
        "contract": entry.contract.reference().to_string(),
        "readers": entry.contract.audience().teams(),
        "consumers": consumers::json(&project.model, &entry.contract),
        "capture": profile.capture,
        "capture_advice": profile.capture_advice(),
        "replica_identities": identities.as_deref().map(identity::json),
        "unused_fields": unused,
        "rows_read": profile.rows_read.value(),
        "event_bytes": profile.event_bytes.value(),
        "events_per_day": profile.events_per_day.value(),
        "bytes_per_day": profile.bytes_per_day().value(),
        "observed_seconds": seconds,
        "lineage": lineage.collect::<Value>(),
        "relations": relations.collect::<Value>(),
        "on_violation": violations.as_ref().map(|(action, _)| action.to_string()),
        "violations": violations.as_ref().map(|(_, possible)| possible),
    });
    let violations = violations.map(|(action, possible)| text::violations(action, &possible));
    let is_live = arguments.database.is_some();
    let sections = identities.as_deref().map(identity::text).into_iter().chain(violations);
    let sections = String::from_iter(sections) + &consumers::text(&project.model, &entry.contract);
    let page = text::page(entry, &profile, &unused, &sections, is_live, seconds);
    arguments.format.print(page, json)
}
