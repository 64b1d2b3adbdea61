//! The answer to "who depends on this?", as the lists that a page shows.

use super::effects::{Effect, below};
use super::lineage::{Impacts, Lineage};
use super::links::{self, Link};
use super::picture::{Edge, Node};
use eventpact_model::schema::{self, Contract};
use eventpact_model::syntax::Settings;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
pub struct Reach {
    /// Those that are reached directly come first.
    pub contracts: Vec<Reached>,
    pub consumers: Vec<Consumer>,
    /// Such as "2 contracts and 1 consumer".
    pub summary: String,
}

#[derive(Serialize)]
pub struct Reached {
    pub link: Link,
    pub owner: Team,
    fields: Vec<Link>,
    events: bool,
    through: Vec<Link>,
}

#[derive(Serialize)]
pub struct Consumer {
    pub name: String,
    pub team: Team,
    contract: Link,
    /// The concerned fields that it uses.
    uses: Vec<Link>,
    events: bool,
}

#[derive(Serialize)]
pub struct Team {
    pub name: String,
    contact: Option<String>,
}

impl Team {
    pub fn new(name: &str, settings: &Settings) -> Self {
        Self { name: name.into(), contact: settings.teams.get(name).map(|it| it.contact.clone()) }
    }
}

impl Reach {
    pub fn new(impacts: &Impacts, lineage: &Lineage, settings: &Settings) -> Self {
        let (mut contracts, mut consumers) = (Vec::new(), Vec::new());
        let mut ordered = Vec::from_iter(impacts);
        ordered.sort_by_key(|(_, impact)| !impact.through.is_empty());
        for (place, impact) in ordered {
            let (contract, effect) = (lineage.contract(*place), &impact.effect);
            let link = links::contract(contract);
            let fields =
                |paths: Vec<String>| paths.iter().map(|it| links::field(contract, it)).collect();
            consumers.extend(contract.consumers.iter().filter_map(|(name, consumer)| {
                Some(Consumer {
                    uses: fields(concerned(contract, consumer, effect)?),
                    name: name.clone(),
                    team: Team::new(&consumer.team, settings),
                    contract: Link { href: format!("{}#consumers", link.href), ..link.clone() },
                    events: effect.events,
                })
            }));
            contracts.push(Reached {
                owner: Team::new(&contract.owner, settings),
                fields: fields(outermost(effect)),
                events: effect.events,
                through: impact
                    .through
                    .iter()
                    .map(|it| links::contract(lineage.contract(*it)))
                    .collect(),
                link,
            });
        }
        let distinct = BTreeSet::from_iter(consumers.iter().map(|it| (&it.name, &it.team.name)));
        let summary = match (contracts.len(), distinct.len()) {
            (0, _) => "no contract".into(),
            (count, 0) => format!("{} and no declared consumer", counted(count, "contract")),
            (count, who) => {
                format!("{} and {}", counted(count, "contract"), counted(who, "consumer"))
            }
        };
        Self { contracts, consumers, summary }
    }
}

/// From `start` to those that are reached directly, and on to the others and to the consumers.
pub fn edges(start: Option<&Node>, impacts: &Impacts, lineage: &Lineage) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (place, impact) in impacts {
        let contract = lineage.contract(*place);
        let own = Node::contract(contract);
        let inputs = impact.through.iter().map(|it| Node::contract(lineage.contract(*it)));
        let start = start.filter(|_| impact.through.is_empty()).cloned();
        edges.extend(inputs.chain(start).map(|from| (from, own.clone())));
        let consumers = contract.consumers.iter();
        let consumers =
            consumers.filter(|(_, it)| concerned(contract, it, &impact.effect).is_some());
        edges.extend(consumers.map(|(name, it)| (own.clone(), Node::consumer(name, &it.team))));
    }
    edges
}

/// The paths by which an effect concerns a consumer, if it does.
fn concerned(
    contract: &Contract,
    consumer: &schema::Consumer,
    effect: &Effect,
) -> Option<Vec<String>> {
    let Some(uses) = &consumer.uses else { return Some(outermost(effect)) };
    // A consumer may still know a field by an alias.
    let today = |path: &String| {
        Some(
            Vec::from_iter(contract.follow(path)?.into_iter().map(|(_, member, _)| member))
                .join("."),
        )
    };
    let paths = Vec::from_iter(uses.iter().filter_map(today).filter(|path| effect.touches(path)));
    (effect.events || !paths.is_empty()).then_some(paths)
}

/// Without the paths that are inside another. In their order, those follow it directly.
fn outermost(effect: &Effect) -> Vec<String> {
    let mut paths = Vec::from_iter(effect.fields.iter().cloned());
    paths.dedup_by(|path, outer| below(path, outer).is_some());
    paths
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
