//! The table of everything that can be generated. A new output is a row here, and a new language one in [`languages`].

mod codeowners;
mod documents;
mod languages;
mod proto;

pub use codeowners::Repository;
#[cfg(feature = "languages")]
pub use languages::OTHERS as LANGUAGES;
pub use languages::language_names;

use crate::Analysis;
use crate::output::Sink;
use eventpact_model::Generated;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::resolve::Entry;
#[cfg(feature = "sql")]
use {
    crate::Project,
    eventpact_model::{database::Database, plan::Plan, resolve::Model},
    eventpact_sql::{Deployment, debezium, joiner, kafka, outbox},
};

pub struct Target {
    pub name: &'static str,
    pub group: Group,
    /// What the project asks that this target cannot do. It may run on a project with errors.
    pub(crate) check: fn(&Analysis) -> Vec<Diagnostic>,
    /// It runs only on a project with no errors, and hands over each contract's files as it makes them.
    pub(crate) emit: fn(&Analysis, &mut Diagnostics, &mut dyn Sink),
}

/// Callers choose targets by their group, and a [`Purpose`](crate::Purpose) says which groups are checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Language,
    Schema,
    Outbox,
    /// Its check compiles every job, and so is the only costly one.
    Joiner,
    /// What sets up Kafka and the repository. No build script writes it.
    Deployment,
}

/// What shapes the output, besides the project.
#[derive(Default)]
pub struct Options<'a> {
    /// Those that get types and schemas, each as `name` or `name@N`. `None` is all that are not retired.
    pub contracts: Option<&'a [String]>,
    /// In place of the project's `languages`.
    pub languages: Option<&'a [String]>,
    /// Paths of further derive macros for Rust, as the user typed them.
    pub derives: &'a [String],
    pub layout: eventpact_rust::Layout,
    #[cfg(feature = "sql")]
    pub deployment: Deployment,
    /// Without it there is no CODEOWNERS.
    pub repository: Option<Repository<'a>>,
}

pub(crate) const TARGETS: &[Target] = &[
    Target {
        name: "types",
        group: Group::Language,
        check: languages::check,
        emit: languages::files,
    },
    Target {
        name: "avro",
        group: Group::Schema,
        check: no_limits,
        emit: |it, _, out| documents::avro(&it.chosen(), out),
    },
    Target {
        name: "proto",
        group: Group::Schema,
        check: no_limits,
        emit: |it, _, out| proto::files(&it.chosen(), out),
    },
    Target {
        name: "jsonschema",
        group: Group::Schema,
        check: no_limits,
        emit: |it, _, out| documents::json_schema(&it.chosen(), out),
    },
    #[cfg(feature = "sql")]
    Target {
        name: "sql",
        group: Group::Outbox,
        check: |it| with_tables(it, outbox::check),
        emit: |it, _, out| out.files(with_tables(it, outbox::files)),
    },
    // One row for Flink and ksqlDB, since a job that either can run is no error.
    #[cfg(feature = "sql")]
    Target {
        name: "joiners",
        group: Group::Joiner,
        check: |it| joiner::check(&it.project.model, &it.project.plan),
        emit: |it, _, out| out.files(deployed(it, joiner::files)),
    },
    #[cfg(feature = "sql")]
    Target {
        name: "debezium",
        group: Group::Deployment,
        check: no_limits,
        emit: |it, _, out| out.files(deployed(it, debezium::files)),
    },
    #[cfg(feature = "sql")]
    Target {
        name: "kafka",
        group: Group::Deployment,
        check: |it| kafka::check(&it.project.model),
        emit: |it, found, out| {
            out.files(deployed(it, |model, plan, place| kafka::files(model, plan, place, found)));
        },
    },
    Target {
        name: "codeowners",
        group: Group::Deployment,
        check: |it| codeowners::check(&it.project.model.settings),
        emit: |it, _, out| {
            if let Some(repository) = &it.options.output.repository {
                out.files(codeowners::files(&it.project.model, repository));
            }
        },
    },
];

/// The Avro, Protobuf and JSON schemas of these contracts, outside any analysis.
pub fn schemas(entries: &[&Entry]) -> Generated {
    let mut files = Generated::new();
    for target in [documents::avro, proto::files, documents::json_schema] {
        target(entries, &mut files);
    }
    files
}

fn no_limits(_: &Analysis) -> Vec<Diagnostic> {
    Vec::new()
}

/// Nothing, for a project whose tables are not known.
#[cfg(feature = "sql")]
fn with_tables<T: Default>(analysis: &Analysis, step: fn(&Model, &Database, &Plan) -> T) -> T {
    let Project { model, database, plan, .. } = &analysis.project;
    database.as_ref().map(|database| step(model, database, plan)).unwrap_or_default()
}

#[cfg(feature = "sql")]
fn deployed(
    Analysis { project, options, .. }: &Analysis,
    step: impl FnOnce(&Model, &Plan, &Deployment) -> Generated,
) -> Generated {
    step(&project.model, &project.plan, &options.output.deployment)
}
