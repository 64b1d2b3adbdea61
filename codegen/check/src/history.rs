//! Decides which revisions of a contract must work together, and judges each unreleased one against those.

mod declared;

use super::diff::{self, Difference, What};
use super::graph::TypeGraph;
use super::judge::{self, Directions, Finding, Ruling};
use super::rules::{self, Category, Change};
use super::waivers::Waivers;
use super::{Gate, consumers};
use eventpact_model::diagnostic::Severity;
use eventpact_model::format::Wire;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Format, Status};
use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

struct Revision<'a> {
    number: usize,
    contract: &'a Contract,
    /// A base may be ahead of its lock, or have none.
    locked: bool,
    prepared: OnceCell<(Wire, TypeGraph)>,
    digest: OnceCell<String>,
}

struct History<'a> {
    gate: Gate<'a>,
    /// Oldest first, ending with the contract as it is now.
    revisions: Vec<Revision<'a>>,
    first_with_personal_data: Option<usize>,
    declared: Vec<declared::Declared<'a>>,
    diffs: RefCell<HashMap<Pair, Rc<[Difference]>>>,
}

/// Two revisions, and whether they are one change apart.
type Pair = (usize, usize, bool);

/// The findings, and a sentence for each safe change.
pub fn judge<'a>(gate: Gate<'a>, entry: &'a Entry) -> (Vec<Finding<'a>>, Vec<String>) {
    let (declared, declarations_differ) = declared::of(gate, entry);
    let (history, released) = History::new(gate, entry, declared);
    let newest = history.revisions.len() - 1;
    let mut waivers = Waivers::new(&entry.waivers);
    // A change that was merged without being locked left its number to the next one.
    if let Some(base) = gate.base.and_then(|base| base.entry(&entry.contract.reference()))
        && !base.waivers.is_empty()
        && base.locked_revision().is_none()
    {
        waivers.spend(&base.waivers);
    }
    // A waiver stays in the file after its change is released. These come first, so that it covers no later one.
    for new in 1..released {
        let number = history.revisions[new].number;
        if waivers.waits_for(number) {
            for (_, ruling) in history.rulings(new, new - 1) {
                waivers.accept(&ruling, number);
            }
        }
    }
    let (mut findings, mut reported) = (Vec::new(), HashSet::new());
    // Every revision of a branch's lock is published in its turn, so each must pass.
    for new in released.max(1)..=newest {
        let mut rulings = history.rulings(new, released.saturating_sub(1));
        rulings.retain(|(old, ruling)| reported.insert((*old, ruling.identity())));
        findings.extend(history.findings(new, released, rulings, &mut waivers));
    }
    findings.extend(waivers.faults().map(Finding::from));
    findings.extend(history.pin_warnings(released));
    let mut safe_changes = match released.checked_sub(1) {
        None if gate.base.is_some() && entry.contract.status != Status::Draft => {
            vec!["a new contract".into()]
        }
        Some(old) if old < newest => history.safe_changes(old, newest, &findings),
        _ => Vec::new(),
    };
    safe_changes
        .extend(declarations_differ.then(|| "the consumers in other repositories changed".into()));
    (findings, safe_changes)
}

impl<'a> History<'a> {
    /// Also returns how many of the revisions are released.
    fn new(
        gate: Gate<'a>,
        entry: &'a Entry,
        declared: Vec<declared::Declared<'a>>,
    ) -> (Self, usize) {
        let reference = entry.contract.reference();
        let locked = entry.lock.as_ref().map_or(&[][..], |lock| &lock.revisions);
        let in_base = gate.base.map_or(locked.len(), |base| {
            base.locks.get(&reference).map_or(0, |lock| lock.revisions.len())
        });
        let mut revisions: Vec<Revision> = Vec::new();
        let mut add = |number, contract: &'a Contract, locked| {
            match revisions.last_mut() {
                // The later one has positions in the files.
                Some(last) if last.contract == contract => last.contract = contract,
                _ => {
                    let (prepared, digest) = Default::default();
                    revisions.push(Revision { number, contract, locked, prepared, digest })
                }
            }
            revisions.len()
        };
        let mut numbered = (1..).zip(locked);
        let mut released = numbered
            .by_ref()
            .take(in_base)
            .fold(0, |_, (number, contract)| add(number, contract, true));
        if let Some(unlocked) = gate.base.and_then(|base| base.entry(&reference)) {
            released = add(in_base, &unlocked.contract, false);
        }
        for (number, contract) in numbered {
            add(number, contract, true);
        }
        add(locked.len() + 1, &entry.contract, true);
        let first_with_personal_data =
            revisions.iter().position(|revision| revision.contract.has_personal_data());
        (
            Self { gate, revisions, first_with_personal_data, declared, diffs: RefCell::default() },
            released,
        )
    }

    fn prepared(&self, index: usize) -> &(Wire, TypeGraph) {
        self.revisions[index].prepared.get_or_init(|| {
            let wire = Wire::new(self.revisions[index].contract);
            let graph = TypeGraph::of_contract(
                &wire,
                index.checked_sub(1).map(|before| self.revisions[before].contract),
            );
            (wire, graph)
        })
    }

    fn differences(&self, old: usize, new: usize, one_change: bool) -> Rc<[Difference]> {
        let (before, after) = (self.revisions[old].contract, self.revisions[new].contract);
        if before.types == after.types {
            return Rc::default();
        }
        let diff = || {
            diff::diff(&self.prepared(old).1, &self.prepared(new).1, after.format, one_change)
                .into()
        };
        self.diffs.borrow_mut().entry((old, new, one_change)).or_insert_with(diff).clone()
    }

    /// What is wrong with the revision `new`, each with the earlier one that shows it. `base` is the last released one.
    fn rulings(&self, new: usize, base: usize) -> Vec<(usize, Ruling)> {
        let contract = |index: usize| self.revisions[index].contract;
        let modes = [base, new - 1, new].map(|index| contract(index).compatibility);
        let transitive = Directions::of(modes.into_iter().filter(|mode| mode.transitive()));
        let looks_back = transitive.backward
            || transitive.forward
            || contract(new).registry.compatibility.transitive();
        let same_schema = contract(new - 1).types == contract(new).types;
        let mut rulings = Vec::new();
        for old in (0..new).rev() {
            let replaces = old == new - 1 || old == base;
            if replaces {
                rulings.extend(
                    self.between(old, new, base, Directions::of(modes), true)
                        .into_iter()
                        .map(|ruling| (old, ruling)),
                );
            } else if same_schema
                && modes[1] == modes[2]
                && contract(new - 1).registry == contract(new).registry
            {
                continue;
            } else if looks_back || contract(new).format == Format::Protobuf {
                let mut found = self.between(old, new, base, transitive, false);
                if found.iter().any(|ruling| ruling.rule.category.is_waivable()) {
                    // What the revision before already had was judged, and waived, when that one was made.
                    let then = [new - 2, new - 1].map(|index| contract(index).compatibility);
                    let then = Directions::of(
                        then.into_iter().filter(|mode| mode.transitive() || old == new - 2),
                    );
                    let accepted: HashSet<_> = self
                        .between(old, new - 1, base, then, old == new - 2)
                        .iter()
                        .map(Ruling::identity)
                        .collect();
                    found.retain(|ruling| {
                        !ruling.rule.category.is_waivable()
                            || !accepted.contains(&ruling.identity())
                    });
                }
                rulings.extend(found.into_iter().map(|ruling| (old, ruling)));
            }
        }
        let behind = self.left_behind(new, &self.consumers(base, new), &rulings);
        rulings.extend(behind);
        rulings
    }

    /// `replaces` says that consumers go straight from `old` to `new`.
    fn between(
        &self,
        old: usize,
        new: usize,
        base: usize,
        directions: Directions,
        replaces: bool,
    ) -> Vec<Ruling> {
        let (before, after) = (self.revisions[old].contract, self.revisions[new].contract);
        let differences = self.differences(old, new, replaces);
        // Where the whole value is another, that is the one finding.
        let comparable = (before.format, before.envelope) == (after.format, after.envelope);
        let mut rulings = judge::differences(
            &differences,
            if comparable { directions } else { Directions::default() },
            replaces,
        );
        if comparable && !replaces {
            let reused: Vec<Difference> = differences
                .iter()
                .filter(|found| matches!(found.what, What::NumberReused { .. }))
                .cloned()
                .collect();
            rulings.extend(judge::differences(
                &reused,
                Directions::of([after.compatibility]),
                false,
            ));
        }
        let registered = match differences.iter().any(|found| found.in_body) {
            true => {
                let (from, to) = (&self.prepared(old).1, &self.prepared(new).1);
                diff::without_bodies(from, to, after.format, replaces).into()
            }
            false => differences.clone(),
        };
        let consumers = self.consumers(base, new);
        let wires = (&self.prepared(old).0, &self.prepared(new).0);
        let (follows, today) = (old + 1 == new, self.gate.today);
        let change = Change {
            old: before,
            new: after,
            wires,
            follows,
            differences: &differences,
            registered: &registered,
            consumers: &consumers,
            had_personal_data: self.first_with_personal_data.is_some_and(|first| first <= new),
            last_with_bodies: (0..=old)
                .rev()
                .take_while(|_| !wires.1.bodies.is_empty())
                .find(|index| !self.prepared(*index).0.bodies.is_empty())
                .map(|index| self.revisions[index].contract),
            today,
        };
        rulings.extend(judge::change(&change, replaces));
        rulings
    }

    /// The base's, which a branch cannot drop, with what the branch adds to them.
    fn consumers(&self, base: usize, new: usize) -> consumers::Consumers {
        let mut all = self.revisions[base].contract.consumers.own().clone();
        for (name, consumer) in self.revisions[new].contract.consumers.own() {
            // One that is new and lists no fields was never promised the old ones.
            let unpromised =
                || eventpact_model::schema::Consumer { uses: Some(Vec::new()), ..consumer.clone() };
            if let Some(uses) = &mut all.entry(name.clone()).or_insert_with(unpromised).uses {
                uses.extend(consumer.uses.iter().flatten().cloned());
            }
        }
        self.declared.iter().for_each(|it| it.declaration.add_to(&mut all));
        all
    }

    fn findings(
        &self,
        new: usize,
        released: usize,
        rulings: Vec<(usize, Ruling)>,
        waivers: &mut Waivers,
    ) -> Vec<Finding<'a>> {
        let (now, after) =
            (self.revisions[self.revisions.len() - 1].contract, &self.revisions[new]);
        let (consumers, settings) =
            (self.consumers(released.saturating_sub(1), new), self.gate.settings());
        let (mut findings, mut seen) = (Vec::new(), HashSet::new());
        for (old, ruling) in
            rulings.into_iter().filter(|(_, ruling)| seen.insert(ruling.identity()))
        {
            let (before, category) = (&self.revisions[old], ruling.rule.category);
            let affected = consumers::affected(
                &ruling.verdict.affects,
                before.contract,
                &consumers,
                &settings,
            );
            let still_listed = ruling.rule.id == rules::used_field_removed::RULE.id
                && now
                    .consumers
                    .own()
                    .values()
                    .flat_map(|consumer| consumer.uses.iter().flatten())
                    .any(|path| !now.has_path(path));
            let (waiver, way_out) = (
                waivers.accept(&ruling, after.number),
                Waivers::way_out(&ruling, after.number, now),
            );
            let sources = self.sources(&ruling.verdict.affects, before.contract, &consumers);
            let mut finding = ruling.into_finding();
            let found = &mut finding.diagnostic;
            found.at = found.at.take().or_else(|| now.origin("contract").cloned());
            if category != Category::Registry {
                (found.consumers, found.notes) = (affected, sources);
            }
            match waiver {
                Some(_) if still_listed => {
                    found.help = Some(
                        "it is waived, but a consumer still lists it; drop it from `uses`".into(),
                    )
                }
                Some(reason) => {
                    (found.severity, found.help) = (Severity::Notice, None);
                    found.notes.push(format!("waived: {reason}"));
                }
                None => found.help.iter_mut().for_each(|help| help.push_str(&way_out)),
            }
            if old + 1 < new || after.contract != now {
                found.notes.push(format!("found between {} and {}", before.name(), after.name()));
            }
            finding.between =
                Some([before, after].map(|revision| (revision.name(), revision.contract)));
            findings.push((category, finding));
        }
        // A registry's refusal is news only where the change would otherwise pass.
        let fails = |category: Category, finding: &Finding| {
            category != Category::Registry && finding.diagnostic.severity == Severity::Error
        };
        let unreadable = findings
            .iter()
            .any(|(category, _)| matches!(category, Category::Unreadable | Category::Encoding));
        let objected: HashSet<_> = findings
            .iter()
            .filter(|(category, finding)| fails(*category, finding))
            .map(|(_, finding)| finding.diagnostic.path.clone())
            .collect();
        findings.retain(|(category, finding)| {
            *category != Category::Registry
                || !(unreadable || objected.contains(&finding.diagnostic.path))
        });
        findings.into_iter().map(|(_, finding)| finding).collect()
    }

    fn safe_changes(&self, old: usize, new: usize, findings: &[Finding]) -> Vec<String> {
        let mut changes = judge::safe_changes(&self.differences(old, new, true), findings);
        let (before, after) = (self.revisions[old].contract, self.revisions[new].contract);
        let names = |contract: &'a Contract| contract.fields().iter().map(|field| &field.name);
        let kept = |of: &'a Contract, other: &'a Contract| {
            names(of).filter(move |name| other.root().field(name).is_some())
        };
        let others = [
            (!kept(before, after).eq(kept(after, before)))
                .then(|| "the fields were reordered".into()),
            (before.root().description != after.root().description)
                .then(|| "the description changed".into()),
            (before.consumers != after.consumers).then(|| "the consumers changed".into()),
            after
                .sunset
                .as_ref()
                .filter(|_| before.status == Status::Active && after.status == Status::Deprecated)
                .map(|sunset| format!("deprecated, with its sunset on {sunset}")),
        ];
        changes.extend(others.into_iter().flatten());
        changes
    }
}

impl Revision<'_> {
    fn name(&self) -> String {
        if self.locked { format!("revision {}", self.number) } else { "the base".into() }
    }
}
