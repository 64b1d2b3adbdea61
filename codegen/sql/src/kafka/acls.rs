//! `kafka/acls.json` and `kafka/acls.sh`. They give each team what the contracts allow, and revoke what they do not.

use super::shell;
use crate::debezium::{Connector, Mirror};
use crate::deployment::{Deployment, Principal, is_exact};
use crate::text::json_file;
use eventpact_model::Generated;
use eventpact_model::diagnostic::{Diagnostic, Span};
use eventpact_model::plan::Plan;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::Declaration;
use eventpact_model::syntax::{ConsumerRepository, Source};
use serde::Serialize;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

const PURPOSE: &str = "\
# Lets teams and Kafka Connect use this project's topics as the contracts say, and takes from the teams what the
# contracts do not allow. It leaves other principals alone.
";

/// Read and Write each imply Describe.
const READ: &str = "Read";
const WRITE: &str = "Write";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Resource {
    resource_type: &'static str,
    pattern_type: &'static str,
}

const TOPIC: Resource = Resource { resource_type: "topic", pattern_type: "literal" };
const GROUP: Resource = Resource { resource_type: "group", pattern_type: "literal" };
const GROUPS: Resource = Resource { resource_type: "group", pattern_type: "prefixed" };

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Acl<'a> {
    #[serde(flatten)]
    resource: Resource,
    name: String,
    operation: &'static str,
    principal: &'a str,
}

#[derive(Default)]
struct Acls<'a>(BTreeSet<Acl<'a>>);

impl<'a> Acls<'a> {
    fn add(&mut self, principal: &'a str, operation: &'static str, resource: Resource, name: &str) {
        self.0.insert(Acl { resource, name: name.into(), operation, principal });
    }

    /// Each call starts a JVM, so resources with the same principals share one.
    fn commands(&self, action: &str) -> String {
        let mut principals: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for Acl { resource, name, operation, principal } in &self.0 {
            principals.entry((*resource, *operation, name)).or_default().push(principal);
        }
        let mut calls: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for ((resource, operation, name), principals) in principals {
            let option = format!("--{}={name}", resource.resource_type);
            calls.entry((resource.pattern_type, operation, principals)).or_default().push(option);
        }
        let command = |((pattern, operation, principals), resources): (
            (_, _, Vec<&str>),
            Vec<_>,
        )| {
            let principals = principals.iter().map(|name| format!("--allow-principal={name}"));
            let options: String = principals
                .chain(resources)
                .map(|option| format!(" \\\n  {}", shell::quoted(&option)))
                .collect();
            format!(
                "kafka acls \"$@\" {action} --operation={operation} --resource-pattern-type={pattern}{options}\n"
            )
        };
        calls.into_iter().map(command).collect()
    }
}

/// There are no files while nobody has a principal.
pub fn files(
    model: &Model,
    plan: &Plan,
    deployment: &Deployment,
    connector: Option<&Connector>,
    mirrors: &[Mirror],
) -> Generated {
    let (mut allowed, mut refused) = of_teams(model, deployment);
    // A mirrored table is as private as the table: only the teams whose jobs join it may read it.
    for mirror in mirrors {
        for (table, mirrored) in &mirror.tables {
            let teams = mirrored.teams.iter().filter_map(|team| model.settings.teams.get(*team));
            let readers = teams.flat_map(|team| &team.principals).map(|it| (it.as_str(), READ));
            let writer = deployment.connect_principal.iter().map(|it| (it.0.as_str(), WRITE));
            readers
                .chain(writer)
                .for_each(|(who, may)| allowed.add(who, may, TOPIC, &mirror.topic(table)));
        }
    }
    let mut notes = String::new();
    match (connector, &deployment.connect_principal) {
        (Some(connector), Some(Principal(connect))) => {
            for entry in model.own().filter(|entry| may_use_outbox(entry, plan)) {
                allowed.add(connect, WRITE, TOPIC, &deployment.topic(&entry.contract));
            }
            for connector in [connector].into_iter().chain(mirrors.iter().map(|it| &it.connector)) {
                allowed.add(connect, WRITE, TOPIC, &connector.heartbeat_topic());
                if let Some(history) = connector.history_topic() {
                    for operation in [READ, WRITE, "DescribeConfigs"] {
                        allowed.add(connect, operation, TOPIC, &history);
                    }
                    allowed.add(connect, READ, GROUP, &connector.history_group());
                }
            }
        }
        (Some(_), None) => {
            notes = shell::note(
                "Kafka Connect is given no right to write; generate with --connect-principal",
            );
        }
        (None, _) => {}
    }
    if allowed.0.is_empty() && refused.0.is_empty() {
        return Generated::new();
    }
    // Teams may share a principal, with each other or with Connect.
    refused.0.retain(|acl| !allowed.0.contains(acl));
    let body = allowed.commands("--add") + &refused.commands("--remove --force") + &notes;
    Generated::from([
        ("kafka/acls.json".into(), json_file(&json!({ "allow": allowed.0, "revoke": refused.0 }))),
        ("kafka/acls.sh".into(), shell::script(PURPOSE, &body)),
    ])
}

/// What the teams' principals may do, and what they may not.
fn of_teams<'a>(model: &'a Model, deployment: &Deployment) -> (Acls<'a>, Acls<'a>) {
    let (mut allowed, mut refused) = (Acls::default(), Acls::default());
    let prefix = &deployment.topic_prefix.0;
    let listed = Vec::from_iter(model.settings.consumers.iter().filter_map(|it| group(model, it)));
    for Entry { contract, .. } in model.own().filter(|entry| entry.is_published()) {
        let topic = deployment.topic(contract);
        for (team, members) in &model.settings.teams {
            for principal in &members.principals {
                let reads = contract.may_read(team);
                for (operation, may) in [(READ, reads), (WRITE, *team == contract.owner)] {
                    let acls = if may { &mut allowed } else { &mut refused };
                    acls.add(principal, operation, TOPIC, &topic);
                }
                if reads {
                    allowed.add(principal, READ, GROUPS, &format!("{prefix}{team}."));
                }
                let own = contract.consumers.own().iter().filter(|(_, it)| it.team == *team);
                let listed = listed.iter().filter(|(_, its_team)| reads && *its_team == team);
                for name in own.map(|(name, _)| name).chain(listed.map(|(name, _)| *name)) {
                    allowed.add(principal, READ, GROUP, &format!("{prefix}{name}"));
                }
            }
        }
    }
    (allowed, refused)
}

/// The consumer group of another repository, and its team.
///
/// That repository could claim any team's group, so the name must stand in this project's own text: as the entry's
/// `name`, or as the end of its URL.
fn group<'a>(model: &'a Model, listed: &'a ConsumerRepository) -> Option<(&'a String, &'a String)> {
    if let Some((name, team)) = listed.name.as_ref().zip(listed.team.as_ref()) {
        return Some((&name.value, &team.value));
    }
    let url = &listed.repository.url;
    let declared =
        model.declarations.iter().find(|it| it.source.listed.range() == url.span.range());
    let Declaration { name, team, .. } = declared?;
    let mut namesakes = model.own().filter_map(|entry| entry.contract.consumers.own().get(name));
    (listed.repository.name() == *name && namesakes.all(|other| other.team == *team))
        .then_some((name, team))
}

/// A stream processor publishes the others.
fn may_use_outbox(entry: &Entry, plan: &Plan) -> bool {
    let reference = entry.contract.reference();
    let mapping = plan.mappings.iter().find(|mapping| mapping.contract == reference);
    entry.is_published()
        && !matches!(entry.source, Some(Source::Streams(_)))
        && mapping.is_none_or(|mapping| mapping.capture.uses_outbox())
}

/// Refuses principals and consumer groups that Kafka would take for something else.
pub fn check(model: &Model) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut refuse = |name: &str, what: &str, span: Option<&Span>, help: &str| {
        let message = format!("`{}` cannot name a Kafka {what}", name.escape_debug());
        found.push(Diagnostic::error("invalid-name", message).at(span).help(help));
    };
    let teams = &model.settings.teams;
    for (name, team) in teams {
        for principal in &team.principals {
            if let Err(help) = principal.parse::<Principal>() {
                refuse(principal, "principal", Some(&principal.span), help);
            }
        }
        if let Some(first) = team.principals.first().filter(|_| !is_exact(name)) {
            let help = "a team's groups start with its name: rename the team";
            refuse(name, "consumer group", Some(&first.span), help);
        }
    }
    for (name, consumer) in model.own().flat_map(|entry| entry.contract.consumers.own()) {
        let has_acls = teams.get(&consumer.team).is_some_and(|team| !team.principals.is_empty());
        // To Kafka, `*` is every group.
        if has_acls && (name == "*" || !is_exact(name)) {
            let help = "a consumer's name is also its group: rename the consumer";
            refuse(name, "consumer group", consumer.origin.0.as_ref(), help);
        }
    }
    found
}
