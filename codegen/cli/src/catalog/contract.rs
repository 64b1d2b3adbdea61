//! A contract's page, its card in the index, and what a search finds it by.

use super::code::{self, Schema, Snippet};
use super::fields::{self, Type};
use super::history::{self, Revision};
use super::links::{self, Link};
use super::picture::{Edge, Kind, Node, Picture};
use super::reach::{self, Reach, Team};
use super::search::{Document, Weight};
use super::{Site, public};
use crate::sample::Events;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{self, Contract, Status};
use serde::Serialize;
use std::collections::{BTreeSet, VecDeque};

#[derive(Serialize)]
pub struct Card {
    pub link: Link,
    description: Option<String>,
    topic: String,
    owner: String,
    badges: Vec<String>,
}

#[derive(Serialize)]
struct Page<'a> {
    title: &'a str,
    namespace: &'a str,
    card: &'a Card,
    facts: Vec<(&'static str, String)>,
    /// False if mappings are left out, so that an empty list would mislead.
    is_traced: bool,
    tables: Vec<Link>,
    inputs: Vec<Link>,
    consumers: Vec<Consumer>,
    /// Of the derived contracts.
    reach: Reach,
    picture: Option<Picture>,
    types: Vec<Type>,
    sample: Option<String>,
    snippets: Vec<Snippet>,
    schemas: Vec<Schema>,
    history: Vec<Revision>,
}

#[derive(Serialize)]
struct Consumer {
    name: String,
    team: Team,
    every_field: bool,
    uses: Vec<Link>,
}

pub struct Pages {
    pub card: Card,
    /// The page and the schemas.
    pub files: Vec<(String, String)>,
    pub document: Document,
    /// From its sources, and to its consumers.
    pub edges: Vec<Edge>,
}

/// `columns` are the names of those that reach it.
pub fn pages(place: usize, columns: &[String], site: &Site) -> anyhow::Result<Pages> {
    let Site { lineage, settings, .. } = site;
    let (entry, contract) = (lineage.entries[place], lineage.contract(place));
    // What another service keeps to itself is not this one's to publish.
    let is_redacted = site.is_public || entry.imported;
    let redacted = is_redacted.then(|| public::without_private_names(entry));
    let shared = redacted.as_ref().unwrap_or(entry);

    let tables = Vec::from_iter(lineage.tables(place).iter().map(links::table));
    let inputs = Vec::from_iter(
        lineage.inputs(place).iter().map(|it| links::contract(lineage.contract(*it))),
    );
    let own = Node::contract(contract);
    let sources = tables
        .iter()
        .map(|it| (Kind::Table, it))
        .chain(inputs.iter().map(|it| (Kind::Contract, it)));
    let mut edges =
        Vec::from_iter(sources.map(|(kind, it)| (Node::new(kind, it.clone()), own.clone())));
    let mut impacts = lineage.of_contract(place);
    let picture = Picture::of(&[reach::edges(None, &impacts, lineage), edges.clone()].concat());
    edges.extend(
        contract.consumers.iter().map(|(name, it)| (own.clone(), Node::consumer(name, &it.team))),
    );
    impacts.remove(&place);
    for impact in impacts.values_mut().filter(|impact| impact.through.contains(&place)) {
        impact.through.clear();
    }

    let consumer = |(name, it): (&String, &schema::Consumer)| Consumer {
        name: name.clone(),
        team: Team::new(&it.team, settings),
        every_field: it.uses.is_none(),
        uses: it.uses.iter().flatten().map(|path| links::field(contract, path)).collect(),
    };
    let sample = Events::new(shared, 0, false).and_then(|mut events| events.make());
    let card = card(entry);
    let page = Page {
        title: &card.link.name,
        namespace: site.title,
        card: &card,
        facts: facts(contract, site),
        is_traced: !site.is_public,
        consumers: contract.consumers.iter().map(consumer).collect(),
        reach: Reach::new(&impacts, lineage, settings),
        types: fields::types(lineage, place),
        sample: sample.ok().map(|event| format!("{event:#}")),
        snippets: code::snippets(shared, &site.rust_modules[contract.name.as_str()]),
        schemas: code::schemas(shared, &links::slug(contract)),
        history: history::of(entry, |revision| !is_redacted || public::shows(revision)),
        tables,
        inputs,
        picture,
    };
    let mut files = vec![(card.link.href.clone(), site.templates.render("contract", &page)?)];
    let document = document(contract, &page, columns);
    files.extend(page.schemas.into_iter().map(|it| (it.href, it.text)));
    Ok(Pages { card, files, document, edges })
}

fn card(Entry { contract, imported, .. }: &Entry) -> Card {
    let badges = [
        Some(contract.kind.to_string()),
        Some(contract.format.to_string()),
        (contract.status != Status::Active).then(|| contract.status.to_string()),
        imported.then(|| "imported".into()),
        contract.is_owner_only().then(|| "owner only".into()),
        contract.access.classification.map(|it| it.to_string()),
        contract.has_personal_data().then(|| "pii".into()),
    ];
    Card {
        link: links::contract(contract),
        description: contract.root().description.clone(),
        topic: contract.topic.clone(),
        owner: contract.owner.clone(),
        badges: badges.into_iter().flatten().collect(),
    }
}

fn facts(contract: &Contract, site: &Site) -> Vec<(&'static str, String)> {
    let Contract { owner, format, framing, envelope, .. } = contract;
    let contact = site.settings.teams.get(owner).map(|team| format!(" ({})", team.contact));
    let key = Vec::from_iter(contract.key_fields().iter().map(|it| it.name.as_str())).join(", ");
    let mut facts = vec![
        ("Topic", contract.topic.clone()),
        ("Owner", format!("{owner}{}", contact.unwrap_or_default())),
        ("Key", if key.is_empty() { "a UUID for each event".into() } else { key }),
        ("Readers", contract.audience().to_string()),
        ("Stream", format!("{}, kept {}", contract.stream, contract.effective_retention())),
        ("Encoding", format!("{format}, framing {framing}, envelope {envelope}")),
        ("Compatibility", contract.compatibility.to_string()),
    ];
    facts.extend(contract.sunset.clone().map(|date| ("Sunset", date)));
    let mapping = site.lineage.plan.mapping(&contract.reference());
    facts.extend(mapping.map(|it| ("Capture", it.capture.to_string())));
    facts
}

fn document(contract: &Contract, page: &Page, columns: &[String]) -> Document {
    let Page { card, types, reach, .. } = page;
    let members = |kind: &'static str| {
        types.iter().filter(move |it| it.member == kind).flat_map(|it| &it.members)
    };
    let typed = || members("Field").chain(members("Branch"));
    let qualified =
        types.iter().flat_map(|ty| ty.members.iter().map(|it| format!("{}.{}", ty.name, it.name)));
    let fields = || contract.types.values().flat_map(|it| it.fields());
    let of_team = |name: &str, team: &Team| format!("{name} (team {})", team.name);
    let prose = types
        .iter()
        .flat_map(|ty| ty.members.iter().map(|it| &it.description).chain([&ty.description]));
    Document::new("contract", card.link.clone(), card.description.clone().unwrap_or_default())
        .words("Name", Weight::Name, [&card.link.name, &contract.name])
        .words("Topic", Weight::Part, [&contract.topic])
        .words("Owner", Weight::Part, [&contract.owner])
        .words(
            "Consumer",
            Weight::Part,
            page.consumers.iter().map(|it| of_team(&it.name, &it.team)),
        )
        .words("Field", Weight::Part, typed().map(|it| &it.name))
        .paths("Field", Weight::Part, qualified.chain(nested_paths(contract)))
        .words("Former name", Weight::Neighbour, fields().flat_map(|it| &it.aliases))
        .words("Type", Weight::Part, contract.types.keys())
        .words("Field of type", Weight::Neighbour, typed().map(|it| &it.ty))
        .words("Symbol", Weight::Neighbour, members("Symbol").map(|it| &it.name))
        .words(
            "Personal data",
            Weight::Part,
            fields().filter(|it| it.pii).map(|it| format!("{} (pii)", it.name)),
        )
        .words("Label", Weight::Neighbour, card.badges.iter().filter(|it| *it != "pii"))
        .words("Reads", Weight::Neighbour, page.inputs.iter().map(|it| &it.name))
        .words(
            "Feeds",
            Weight::Neighbour,
            reach.contracts.iter().map(|it| of_team(&it.link.name, &it.owner)),
        )
        .words("From table", Weight::Neighbour, page.tables.iter().map(|it| &it.name))
        .paths("From column", Weight::Part, columns)
        .words("Description", Weight::Prose, prose.chain([&card.description]).flatten())
}

/// Paths such as `lines.quantity`, as `uses` spells them. A type that is used twice has only its shortest.
fn nested_paths(contract: &Contract) -> Vec<String> {
    let (mut paths, mut seen) = (Vec::new(), BTreeSet::from([contract.record.as_str()]));
    let mut pending = VecDeque::from([(contract.root(), String::new())]);
    while let Some((definition, prefix)) = pending.pop_front() {
        for ((name, _), ty) in definition.members().into_iter().zip(definition.member_types()) {
            let inner = ty.named().filter(|inner| seen.insert(inner));
            pending.extend(inner.map(|inner| (&contract.types[inner], format!("{prefix}{name}."))));
            paths.extend((!prefix.is_empty()).then(|| format!("{prefix}{name}")));
        }
    }
    paths
}
