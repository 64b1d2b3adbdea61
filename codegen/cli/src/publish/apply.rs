//! Plans and makes the writes that a registry needs. Each is read back, and is safe to repeat.

use super::findings;
use super::survey::{self, Survey};
use crate::invocation::Outcome;
use anyhow::anyhow;
use eventpact_model::schema::Compatibility;
use eventpact_runtime::support::registry::{Api, Version};
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub enum Write {
    Level(Compatibility),
    /// One of the subject's schemas.
    Register(usize),
}

pub fn plan(survey: &Survey) -> Vec<Write> {
    let (mut writes, mut level) = (Vec::new(), survey.level);
    for index in survey.missing() {
        let wanted = survey.subject.schemas[index].level;
        // Some registries keep no setting for a subject that has no schema yet, and a first schema needs none.
        if !(survey.is_new && writes.is_empty()) && level.replace(wanted) != Some(wanted) {
            writes.push(Write::Level(wanted));
        }
        writes.push(Write::Register(index));
    }
    // An older checkout must not undo a newer one's level.
    let is_behind = writes.is_empty() && survey.ahead().next().is_some();
    if level != Some(survey.subject.level()) && !is_behind {
        writes.push(Write::Level(survey.subject.level()));
    }
    writes
}

pub fn run(api: &Api, survey: &mut Survey, writes: &[Write]) -> Outcome {
    let (subject, name) = (&survey.subject, &survey.subject.name);
    for write in writes {
        match *write {
            Write::Level(level) => {
                let body = json!({"compatibility": level.to_string().to_uppercase()});
                api.send("PUT", "config/{}", name, Some(body))?.parse::<Value>()?;
                let shown =
                    || Ok(survey::level(api, "config/{}", name)?.filter(|shown| *shown == level));
                if eventually(shown)?.is_none() {
                    return Err(anyhow!(
                        "the registry accepted the compatibility level `{level}` for `{name}`, but does not show it when asked"
                    )
                    .into());
                }
            }
            Write::Register(index) => {
                let schema = &subject.schemas[index];
                let (reply, request) = subject.post(api, "subjects/{}/versions", schema)?;
                if reply.status == 409 {
                    let reason = reply.error().to_string();
                    return super::show(vec![findings::refused(subject, schema, &reason)]);
                } else if reply.status == 422 {
                    return super::show(vec![findings::unreadable(subject, schema, &reply)]);
                }
                survey.lacks_metadata |= request["metadata"] != schema.metadata;
                let id = reply.parse::<Value>()?["id"].as_u64().ok_or_else(|| reply.error())?;
                let found = eventually(|| {
                    let exact = api
                        .send("POST", "subjects/{}", name, Some(request.clone()))?
                        .parse_unless_absent()?;
                    // The registry may have added metadata of its own.
                    let found = exact.map_or_else(
                        || api.find(name, subject.format(), &schema.text),
                        |it| Ok(Some(it)),
                    )?;
                    Ok(found.filter(|found: &Version| u64::from(found.id) == id))
                })?;
                let lost = || {
                    anyhow!(
                        "the registry gave the schema the id {id} in `{name}`, but does not find that schema under it"
                    )
                };
                survey.found[index] = Some(found.ok_or_else(lost)?);
            }
        }
    }
    Ok(())
}

/// Behind a load balancer, a read may reach a node that has not seen the write yet.
fn eventually<T>(read: impl Fn() -> Outcome<Option<T>>) -> Outcome<Option<T>> {
    for pause in [100, 400, 1500] {
        if let Some(found) = read()? {
            return Ok(Some(found));
        }
        std::thread::sleep(std::time::Duration::from_millis(pause));
    }
    read()
}

pub fn describe(survey: &Survey, writes: &[Write], dry_run: bool) -> String {
    let step = |write: &Write| match (*write, dry_run) {
        (Write::Level(level), true) => format!("would set the level {level}"),
        (Write::Level(level), false) => format!("set the level {level}"),
        (Write::Register(index), _) => {
            let revision = survey.subject.schemas[index].revision;
            match survey.found[index].as_ref().filter(|_| !dry_run) {
                Some(found) => format!("registered revision {revision} as id {}", found.id),
                None => format!("would register revision {revision}"),
            }
        }
    };
    let steps = match (writes, survey.current()) {
        ([], Some(found)) => format!("up to date, id {}", found.id),
        _ => writes.iter().map(step).collect::<Vec<_>>().join(", "),
    };
    format!("{}: {steps}\n", survey.subject.name)
}

pub fn result(survey: &Survey, writes: &[Write]) -> Value {
    let revision = |write: &Write| match write {
        Write::Register(index) => Some(survey.subject.schemas[*index].revision),
        Write::Level(_) => None,
    };
    json!({
        "subject": survey.subject.name,
        "contract": survey.subject.entry.contract.reference().to_string(),
        "id": survey.current().map(|found| found.id),
        "version": survey.current().map(|found| found.version),
        "level": survey.subject.level(),
        "sets_level": writes.iter().any(|write| matches!(write, Write::Level(_))),
        "registers": writes.iter().filter_map(revision).collect::<Vec<_>>(),
    })
}
