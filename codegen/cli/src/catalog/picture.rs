//! The lineage picture: boxes and curves that lead from tables, through contracts, to consumers.
//!
//! Each box is in the column after the last of its sources. A curve that passes a column gets a gap in it, so that it
//! never runs behind a box that it has nothing to do with.

use super::links::{self, Link};
use eventpact_model::schema::Contract;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// With more contracts, or more boxes of any kind, a picture shows nothing.
const MAX_CONTRACTS: usize = 60;
const MAX_BOXES: usize = 300;
const BOX: (usize, usize) = (190, 30);
const STEP: (usize, usize) = (245, 40);
const GAP: usize = 12;
const MAX_LABEL: usize = 22;

#[derive(Clone, Copy, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Table,
    Column,
    Contract,
    Consumer,
}

#[derive(Clone, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    kind: Kind,
    name: String,
    team: Option<String>,
    href: Option<String>,
}

pub type Edge = (Node, Node);

impl Node {
    pub fn new(kind: Kind, Link { name, href }: Link) -> Self {
        Self { kind, name, team: None, href: Some(href) }
    }

    pub fn contract(contract: &Contract) -> Self {
        Self::new(Kind::Contract, links::contract(contract))
    }

    pub fn consumer(name: &str, team: &str) -> Self {
        Self { kind: Kind::Consumer, name: name.into(), team: Some(team.into()), href: None }
    }
}

#[derive(Serialize)]
pub struct Picture {
    width: usize,
    height: usize,
    legend: BTreeSet<Kind>,
    boxes: Vec<Placed>,
    /// As SVG paths.
    curves: Vec<String>,
}

#[derive(Serialize)]
struct Placed {
    #[serde(flatten)]
    node: Node,
    label: String,
    x: usize,
    y: usize,
}

/// A column and a node. It is the node's box in its own column, and a gap for its curves in a later one.
type Slot<'a> = (usize, &'a Node);

impl Picture {
    /// `None` if it would be empty or too full. The edges have no cycle, as the compiler refuses one.
    pub fn of(edges: &[Edge]) -> Option<Self> {
        let nodes = BTreeSet::from_iter(edges.iter().flat_map(|(from, to)| [from, to]));
        let contracts = nodes.iter().filter(|it| it.kind == Kind::Contract).count();
        if nodes.is_empty() || contracts > MAX_CONTRACTS || nodes.len() > MAX_BOXES {
            return None;
        }
        let columns = columns(&nodes, edges);
        let mut sources =
            BTreeMap::from_iter(columns.iter().map(|(it, at)| ((*at, *it), BTreeSet::new())));
        for (from, to) in edges {
            for column in columns[from] + 1..=columns[to] {
                let slot = (column, if column == columns[to] { to } else { from });
                sources.entry(slot).or_default().insert((column - 1, from));
            }
        }
        let is_box = |(column, node): &Slot| columns[node] == *column;
        let (middles, height) = middles(&sources, |slot| if is_box(slot) { STEP.1 } else { GAP });

        let (mut boxes, mut curves) = (Vec::new(), Vec::new());
        for (slot @ (column, node), sources) in &sources {
            let (x, y) = (1 + column * STEP.0, middles[slot]);
            curves.extend(sources.iter().map(|source| {
                let (from, level) = (x + BOX.0 - STEP.0, middles[source]);
                format!("M{from} {level}C{0} {level} {0} {y} {x} {y}", (from + x) / 2)
            }));
            if !is_box(slot) {
                curves.push(format!("M{x} {y}h{}", BOX.0));
                continue;
            }
            let label = match node.name.chars().count() > MAX_LABEL {
                true => node.name.chars().take(MAX_LABEL - 1).chain(['…']).collect(),
                false => node.name.clone(),
            };
            boxes.push(Placed { node: Node::clone(node), label, x, y: y - BOX.1 / 2 });
        }
        let width = columns.values().max()? * STEP.0 + BOX.0 + 2;
        Some(Self {
            width,
            height,
            legend: nodes.iter().map(|it| it.kind).collect(),
            boxes,
            curves,
        })
    }
}

/// The first column is for tables alone, if there are any.
fn columns<'a>(nodes: &BTreeSet<&'a Node>, edges: &'a [Edge]) -> BTreeMap<&'a Node, usize> {
    let is_stored = |node: &Node| node.kind < Kind::Contract;
    let has_tables = nodes.iter().any(|it| is_stored(it));
    let first = |node: &&'a Node| (*node, usize::from(has_tables && !is_stored(node)));
    let (mut columns, mut is_settled) = (BTreeMap::from_iter(nodes.iter().map(first)), false);
    while !std::mem::replace(&mut is_settled, true) {
        for (from, to) in edges {
            if columns[to] <= columns[from] {
                columns.insert(to, columns[from] + 1);
                is_settled = false;
            }
        }
    }
    columns
}

/// The height of each slot's middle, and of the picture. A slot is as level with its sources as the others allow.
fn middles<'a>(
    sources: &BTreeMap<Slot<'a>, BTreeSet<Slot<'a>>>,
    size: impl Fn(&Slot) -> usize,
) -> (BTreeMap<Slot<'a>, usize>, usize) {
    let (mut middles, mut height) = (BTreeMap::<Slot, usize>::new(), 0);
    let mut slots = Vec::from_iter(sources.keys().copied());
    for column in slots.chunk_by_mut(|a, b| a.0 == b.0) {
        let level = |slot: &Slot| {
            sources[slot]
                .iter()
                .map(|it| middles[it])
                .sum::<usize>()
                .checked_div(sources[slot].len())
        };
        // Those with no source come last, and beside the others that lead to the same place.
        let target =
            |slot: &Slot<'a>| sources.iter().find(|(_, all)| all.contains(slot)).map(|(to, _)| *to);
        column.sort_by_cached_key(|slot| (level(slot).unwrap_or(usize::MAX), target(slot)));
        let (levels, mut bottom) = (Vec::from_iter(column.iter().map(level)), 0);
        for (slot, level) in column.iter().zip(levels) {
            let middle = level.unwrap_or(0).max(bottom + size(slot) / 2);
            bottom = middle + size(slot) / 2;
            middles.insert(*slot, middle);
        }
        height = height.max(bottom);
    }
    (middles, height)
}
