//! What fills each field of a project, and which fields each piece of data fills.
//!
//! A stream's field is an origin like a column, and every field is its own origin too. A mark therefore moves one
//! contract at a time: each step needs `pii: true` or a waiver, and a waiver ends the chain.

use super::origins::{self, Holder, Origin, SourceQuery, Tables};
use crate::mapping::term::{Term, term};
use eventpact_model::database::Table;
use eventpact_model::plan::{ColumnRef, Expr, Plan, Value};
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{Contract, Reference, Shape, Status, Type};
use indexmap::IndexMap;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

/// Types that share types can have more paths than could be listed. Marks are on types, so further uses repeat these.
const MAX_USES_OF_A_TYPE: usize = 64;
/// The last step of the origin of a map's keys.
const KEYS: &str = "*";

/// A field or branch that holds values itself, rather than other fields.
pub struct Fill<'a> {
    pub entry: &'a Entry,
    pub path: String,
    /// The path of the `pii` field that it is, or is in.
    pub mark: Option<String>,
    /// What a mark on it makes personal.
    pub made_of: BTreeSet<Origin>,
    /// What its readers learn about.
    pub reveals: BTreeSet<Origin>,
    /// Its expressions without the names of their columns, which a migration may change.
    pub recipe: String,
}

pub struct Flow<'a> {
    pub fills: Vec<Fill<'a>>,
    pub plan: &'a Plan,
    tables: Tables<'a>,
    by_path: HashMap<(Reference, String), usize>,
    revealed: Index,
    /// What the marked fills are made of.
    personal: Index,
}

/// Fills, by the column or top-level field of their origins.
#[derive(Default)]
struct Index(BTreeMap<(Holder, String), BTreeSet<usize>>);

impl Index {
    fn add(&mut self, fill: usize, origins: &BTreeSet<Origin>) {
        for Origin { holder, steps } in origins {
            self.0.entry((holder.clone(), steps[0].clone())).or_default().insert(fill);
        }
    }

    fn near(&self, origin: &Origin) -> impl Iterator<Item = usize> {
        self.0.get(&(origin.holder.clone(), origin.steps[0].clone())).into_iter().flatten().copied()
    }
}

/// False if an error hides what fills some field.
pub fn is_traced(entry: &Entry, plan: &Plan) -> bool {
    let reference = entry.contract.reference();
    let is_planned = plan.mapping(&reference).is_some() || plan.enrichment(&reference).is_some();
    entry.complete
        && (is_planned || entry.source.is_none() || entry.contract.status == Status::Retired)
}

impl<'a> Flow<'a> {
    pub fn new((model, plan): (&'a Model, &'a Plan)) -> Self {
        let tables: Tables = plan.tables.iter().map(|table| (table.id(), table)).collect();
        let fills = Vec::from_iter(model.entries.iter().flat_map(|it| fills(it, plan, &tables)));
        let by_path = fills.iter().enumerate().map(|(index, fill)| (fill.key(), index)).collect();
        Self {
            fills,
            plan,
            tables,
            by_path,
            revealed: Index::default(),
            personal: Index::default(),
        }
        .indexed()
    }

    fn indexed(mut self) -> Self {
        for (index, fill) in self.fills.iter().enumerate() {
            self.revealed.add(index, &fill.reveals);
            if fill.mark.is_some() {
                self.personal.add(index, &fill.made_of);
            }
        }
        self
    }

    /// Follows renamed and moved columns: where a field lost a column that is gone and gained one that is new, they
    /// hold the same data.
    pub fn with_moves_to(mut self, now: &Flow) -> Self {
        let mut moves: BTreeMap<Origin, BTreeSet<Origin>> = BTreeMap::new();
        for fill in &now.fills {
            let gone = self.twin(fill).into_iter().flat_map(|before| &before.made_of);
            for gone in gone.filter(|origin| origin.is_missing_from(&now.tables)) {
                let new = fill.made_of.iter().filter(|origin| origin.is_missing_from(&self.tables));
                moves.entry(gone.clone()).or_default().extend(new.cloned());
            }
        }
        for origins in self.fills.iter_mut().flat_map(|it| [&mut it.made_of, &mut it.reveals]) {
            let moved = Vec::from_iter(origins.iter().filter_map(|it| moves.get(it)).flatten());
            origins.extend(moved.into_iter().cloned());
        }
        self.indexed()
    }

    pub fn column(&self, table: &Table, column: &str) -> Origin {
        Origin::column(table.id(), column, &self.tables)
    }

    /// The same field of the same contract.
    pub fn twin(&self, fill: &Fill) -> Option<&Fill<'a>> {
        self.by_path.get(&fill.key()).map(|index| &self.fills[*index])
    }

    pub fn revealing(&self, origin: &Origin) -> impl Iterator<Item = &Fill<'a>> {
        let near = self.revealed.near(origin).map(|index| &self.fills[index]);
        near.filter(|fill| fill.reveals.iter().any(|it| it.overlaps(origin)))
    }

    /// A marked field that makes this data personal.
    pub fn mark_on(&self, origin: &Origin) -> Option<&Fill<'a>> {
        let mut near = self.personal.near(origin).map(|index| &self.fills[index]);
        near.find(|fill| fill.made_of.iter().any(|it| it.overlaps(origin)))
    }
}

impl Fill<'_> {
    fn key(&self) -> (Reference, String) {
        (self.entry.contract.reference(), self.path.clone())
    }
}

fn fills<'a>(entry: &'a Entry, plan: &Plan, tables: &Tables) -> Vec<Fill<'a>> {
    let (contract, reference) = (&entry.contract, entry.contract.reference());
    let mut tracer = Tracer { entry, fills: IndexMap::new() };
    for steps in leaves(contract, &Type::Named(contract.record.clone())) {
        let origin = Origin { holder: Holder::Contract(contract.name.clone()), steps };
        let fill = tracer.fill(&origin.steps);
        fill.made_of.insert(origin.clone());
        fill.reveals.insert(origin);
    }
    let from_tables = plan.mapping(&reference).map(|it| (&it.query, &[][..]));
    let from_streams = plan.enrichment(&reference).map(|it| (&it.query, &it.inputs[..]));
    if let Some((query, inputs)) = from_tables.or(from_streams) {
        tracer.value(&query.value, &[], &SourceQuery { query, inputs, tables });
    }
    tracer.fills.into_values().collect()
}

/// The paths inside a value of this type that end at a scalar or at a map's keys, the shortest first.
fn leaves(contract: &Contract, ty: &Type) -> Vec<Vec<String>> {
    let (mut leaves, mut uses) = (Vec::new(), HashMap::<_, usize>::new());
    let mut pending = VecDeque::from([(ty, Vec::new(), Vec::new(), false)]);
    while let Some((ty, steps, around, marked)) = pending.pop_front() {
        let named = ty.named().map(|name| (name, &contract.types[name]));
        let Some((name, definition)) =
            named.filter(|(_, definition)| !matches!(definition.shape, Shape::Enum { .. }))
        else {
            leaves.push(steps);
            continue;
        };
        let then = |step: &str| [&steps[..], &[step.to_owned()]].concat();
        leaves.extend(has_keys(ty).then(|| then(KEYS)));
        let used = uses.entry((name, marked)).or_default();
        if around.contains(&name) || *used == MAX_USES_OF_A_TYPE {
            continue;
        }
        *used += 1;
        for ((member, _), ty) in definition.members().into_iter().zip(definition.member_types()) {
            let marked = marked || definition.field(member).is_some_and(|field| field.pii);
            pending.push_back((ty, then(member), [&around[..], &[name]].concat(), marked));
        }
    }
    leaves
}

fn has_keys(ty: &Type) -> bool {
    match ty {
        Type::Map(_) => true,
        Type::Optional(inner) | Type::List(inner) => has_keys(inner),
        _ => false,
    }
}

struct Tracer<'a> {
    entry: &'a Entry,
    fills: IndexMap<String, Fill<'a>>,
}

impl<'a> Tracer<'a> {
    /// A map's keys share its path.
    fn fill(&mut self, steps: &[String]) -> &mut Fill<'a> {
        let steps = Vec::from_iter(steps.iter().map(String::as_str).filter(|step| *step != KEYS));
        let (entry, path) = (self.entry, steps.join("."));
        self.fills.entry(path.clone()).or_insert_with(|| {
            let along = entry.contract.follow(&path).unwrap_or_default();
            let mark = along.iter().position(|(holder, member, _)| {
                entry.contract.types[*holder].field(member).is_some_and(|field| field.pii)
            });
            Fill {
                entry,
                path,
                mark: mark.map(|last| steps[..=last].join(".")),
                made_of: BTreeSet::new(),
                reveals: BTreeSet::new(),
                recipe: String::new(),
            }
        })
    }

    /// A column that only selects or orders rows fills nothing.
    fn value(&mut self, value: &Value, steps: &[String], source: &SourceQuery) {
        match value {
            Value::Scalar { value, .. } | Value::Aggregate { value, .. } => {
                self.expression(value, steps, source)
            }
            Value::Array { array: whole, element: each }
            | Value::Object { object: whole, value: each } => {
                self.unpacked(whole, each, steps, source);
            }
            Value::Record { fields: members, .. } | Value::Union { branches: members } => {
                for (name, member) in members {
                    self.value(member, &[steps, std::slice::from_ref(name)].concat(), source);
                }
            }
            Value::List { element, .. } | Value::Row { value: element, .. } => {
                self.value(element, steps, source)
            }
            Value::Map { key, value, .. } | Value::Groups { key, value, .. } => {
                self.expression(key, steps, source);
                self.value(value, steps, source);
            }
            Value::Copy(column) => self.copy(column, steps, source),
            Value::Constant(_) | Value::Null | Value::Reason => {}
        }
    }

    /// Each field inside `each` is filled from the array or the JSON as a whole.
    fn unpacked(&mut self, whole: &Expr, each: &Value, steps: &[String], source: &SourceQuery) {
        let members = each.members();
        if members.is_empty() || matches!(each, Value::Object { .. }) {
            self.expression(whole, steps, source);
        }
        for (name, member) in members {
            let steps = Vec::from_iter(steps.iter().cloned().chain(name.map(String::from)));
            self.unpacked(whole, member, &steps, source);
        }
    }

    fn expression(&mut self, expr: &Expr, steps: &[String], source: &SourceQuery) {
        let fill = self.fill(steps);
        for (column, members) in origins::ingredients(expr) {
            fill.made_of.insert(source.origin(column).inside(&members));
        }
        for (column, members) in origins::reads(expr) {
            fill.reveals.extend(source.equals(column).into_iter().map(|it| it.inside(&members)));
        }
        fill.recipe += &recipe(&term(expr));
    }

    fn copy(&mut self, column: &ColumnRef, steps: &[String], source: &SourceQuery) {
        let contract = &self.entry.contract;
        let along = contract.follow(&steps.join(".")).unwrap_or_default();
        for inner in along.last().into_iter().flat_map(|(.., ty)| leaves(contract, ty)) {
            let origin = source.origin(column).inside(&inner);
            let fill = self.fill(&[steps, &inner].concat());
            fill.made_of.insert(origin.clone());
            fill.reveals.insert(origin);
        }
    }
}

fn recipe(term: &Term) -> String {
    let (operation, operands, ordered) = match term {
        Term::Column(_) => return "column".into(),
        Term::Rows(_, taken) => return recipe(taken),
        Term::Apply { operation, operands, ordered } => (operation, operands, ordered),
    };
    let mut operands = Vec::from_iter(operands.iter().map(recipe));
    if !ordered {
        operands.sort();
    }
    format!("{operation}({})", operands.join(", "))
}
