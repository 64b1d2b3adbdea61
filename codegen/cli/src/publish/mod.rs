//! `eventpact publish`: registers the locked revisions that a registry lacks.

mod apply;
mod findings;
mod subjects;
mod survey;

pub use crate::registry::Options;

use crate::binding::{Binding, require_locked};
use crate::db;
use crate::gate::{self, Purpose};
use crate::invocation::{Failure, Invocation, Outcome, print, report};
use crate::output::Format;
use anyhow::Context;
use eventpact_check::rules;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::resolve::Model;
use eventpact_model::schema::Compatibility;
use eventpact_runtime::registry::Registry;
use eventpact_runtime::support::registry::Api;
use eventpact_sql::joiner::id_parameter;
use eventpact_sql::outbox::statements;
use serde_json::{Value, json};
use std::time::Duration;
use survey::Survey;

const MAX_REFERENCES: usize = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The schema registry's URL, including its path if it has one
    #[arg(long, env = "EVENTPACT_REGISTRY_URL", hide_env_values = true, value_name = "URL")]
    registry: String,
    /// Print the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also store the schema ids in this database's outbox, as `db bind` does
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// Print the SQL that binds the ids, and nothing else
    #[arg(long, conflicts_with = "format")]
    sql: bool,
    /// Print only the ids, as shell variables for the fill.sh scripts of Flink and ksqlDB
    #[arg(long, conflicts_with_all = ["format", "sql"])]
    env: bool,
    /// Do not send the owner and the list of pii fields as schema metadata
    #[arg(long)]
    no_metadata: bool,
    /// The git revision or project folder to check compatibility against before publishing [default: the project's own
    /// lock]
    #[arg(long, value_name = "BASE")]
    against: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    options: Options,
}

impl Options {
    fn api(&self, url: &str) -> Outcome<Api> {
        let timeout = self.timeout.min(Duration::from_secs(86_400));
        let mut builder =
            Registry::builder(url).environment().timeout(timeout).retries(self.retries);
        if let Some(context) = &self.context {
            builder = builder.context(context);
        }
        for header in &self.headers {
            let (name, value) =
                header.split_once(':').context("write a header as `NAME: VALUE`")?;
            builder = builder.header(name.trim(), value.trim());
        }
        Ok(builder.api()?)
    }

    fn survey<'a>(&self, api: &Api, model: &'a Model, metadata: bool) -> Outcome<Vec<Survey<'a>>> {
        let prefix = self.prefix();
        survey::all(api, subjects::of(model, prefix, metadata)?)
    }

    /// Writes nothing unless every subject passes. `each` gets a subject as soon as its writes are made.
    fn register<'a>(
        &self,
        api: &Api,
        model: &'a Model,
        metadata: bool,
        dry_run: bool,
        mut each: impl FnMut(&Survey, &[apply::Write]) -> Outcome,
    ) -> Outcome<Vec<Survey<'a>>> {
        let mut surveys = self.survey(api, model, metadata)?;
        show(surveys.iter().flat_map(|survey| survey.findings.clone()).collect())?;
        for survey in &mut surveys {
            let plan = apply::plan(survey);
            if !dry_run {
                apply::run(api, survey, &plan)?;
            }
            each(survey, &plan)?;
        }
        Ok(surveys)
    }
}

/// For `check --registry`.
pub fn drift(url: &str, options: &Options, model: &Model) -> Outcome<Vec<Diagnostic>> {
    let surveys = options.survey(&options.api(url)?, model, false)?;
    Ok(surveys
        .into_iter()
        .flat_map(|survey| [findings::drift(&survey), survey.findings].concat())
        .collect())
}

/// For `import --registry`: a subject's newest version, and its own compatibility level. Its `references` are all
/// that it needs at any depth, each with its `schema`.
pub fn newest(
    url: &str,
    options: &Options,
    subject: &str,
) -> Outcome<(Value, Option<Compatibility>)> {
    let api = options.api(url)?;
    let mut version: Value =
        api.send("GET", "subjects/{}/versions/latest", subject, None)?.parse()?;
    let mut references = version["references"].as_array().cloned().unwrap_or_default();
    let mut fetched = Vec::<Value>::new();
    while let Some(mut reference) = references.pop() {
        if fetched.iter().any(|it| it["name"] == reference["name"]) {
            continue;
        }
        let (subject, number) = (reference["subject"].as_str())
            .zip(reference["version"].as_i64().filter(|_| fetched.len() < MAX_REFERENCES))
            .context("the schema's references in the registry are incomplete, or there are too many of them")?;
        let found: Value =
            api.send("GET", &format!("subjects/{{}}/versions/{number}"), subject, None)?.parse()?;
        references.splice(0..0, found["references"].as_array().cloned().unwrap_or_default());
        reference["schema"] = found["schema"].clone();
        fetched.push(reference);
    }
    if !fetched.is_empty() {
        version["references"] = fetched.into();
    }
    Ok((version, survey::level(&api, "config/{}", subject)?))
}

/// For `relay --registry`: registers what is missing, binds the ids, and returns a line for each subject.
#[cfg(feature = "relay")]
pub fn and_bind(
    url: &str,
    options: &Options,
    model: &Model,
    database: &str,
) -> Outcome<Vec<String>> {
    require_locked(model.own().filter(|entry| entry.is_published()))?;
    let mut lines = Vec::new();
    let surveys = options.register(&options.api(url)?, model, true, false, |survey, plan| {
        lines.push(apply::describe(survey, plan, false));
        Ok(())
    })?;
    db::bind_all(model, database, &Vec::from_iter(surveys.iter().map(Survey::binding)))?;
    Ok(lines)
}

/// For `rollout --registry`: the ids that the revisions of a contract's versions have. It writes nothing.
#[cfg(feature = "relay")]
pub fn ids(url: &str, options: &Options, model: &Model, name: &str) -> Outcome<Vec<Binding>> {
    let prefix = options.prefix();
    let mut subjects = subjects::of(model, prefix, false)?;
    subjects.retain(|subject| subject.entry.contract.name == name && !subject.is_key);
    Ok(survey::all(&options.api(url)?, subjects)?.iter().map(Survey::binding).collect())
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    db::prepare(arguments.database.as_deref())?;
    let api = arguments.options.api(&arguments.registry)?;
    let (project, mut verdict) =
        gate::run(invocation, arguments.against.as_deref(), Purpose::Check, None)?;
    // A registry holds schemas, and their data is for the merge to judge.
    verdict.findings.retain(|it| {
        rules::find(it.rule).is_none_or(|rule| rule.category != rules::Category::Data)
    });
    show(verdict.findings)?;
    let model = &project.as_ref().ok_or(Failure::Findings)?.model;
    require_locked(model.own().filter(|entry| entry.is_published()))?;
    let database = arguments.database.as_deref();
    if let Some(url) = database {
        // The registry must stay as it is if the ids cannot be bound.
        db::bind_all(model, url, &[])?;
    }
    let settings = model.settings.database.as_ref();
    let sql = arguments
        .sql
        .then(|| settings.context("the project has no database to bind ids in"))
        .transpose()?;

    let (metadata, dry_run, mut results) = (!arguments.no_metadata, arguments.dry_run, Vec::new());
    let surveys = arguments.options.register(&api, model, metadata, dry_run, |survey, plan| {
        let line = apply::describe(survey, plan, dry_run);
        match arguments.format {
            Format::Human if sql.is_none() && !arguments.env => print(line)?,
            _ => anstream::eprint!("{line}"),
        }
        results.push(apply::result(survey, plan));
        Ok(())
    })?;
    if surveys.iter().any(|survey| survey.lacks_metadata) {
        anstream::eprintln!(
            "note: this registry does not accept metadata, so it shows no `owner` and no `pii`"
        );
    }

    let bindings: Vec<Binding> = surveys.iter().map(Survey::binding).collect();
    let binds = database.is_some() && !arguments.dry_run;
    if let Some(url) = database.filter(|_| binds) {
        db::bind_all(model, url, &bindings)?;
    }
    if sql.is_some() || arguments.env {
        let mut text = String::new();
        for (survey, binding) in surveys.iter().zip(&bindings) {
            let subject = &survey.subject;
            let found = survey.current().with_context(|| {
                format!("`{}` has no id yet; run without `--dry-run`", subject.name)
            })?;
            let variable = || {
                format!(
                    "export {}={}\n",
                    id_parameter(&subject.entry.contract, subject.is_key),
                    found.id
                )
            };
            let script = |settings| {
                let bind = |(digest, id): &(String, u32)| {
                    statements::bind(settings, &binding.contract, digest, *id)
                };
                binding.ids.iter().map(bind).collect()
            };
            text += &sql.map_or_else(variable, script);
        }
        return print(text);
    }
    let ending = match (surveys.is_empty(), database) {
        (true, _) => "no active contract has `confluent` framing, so there is nothing to publish\n",
        (_, Some(_)) if binds => "bound the ids in the database\n",
        (_, Some(_)) => "would bind the ids in the database\n",
        _ => "",
    };
    arguments
        .format
        .print(ending, json!({ "dry_run": arguments.dry_run, "bound": binds, "subjects": results }))
}

fn show(findings: Vec<Diagnostic>) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    diagnostics.extend(findings);
    report(diagnostics)
}
