//! Follows a column or a contract through every mapping and derived contract, field by field.
//!
//! A contract is known by its place among those that the catalog shows. Each source is read once, so an answer costs
//! only as much as it reaches.

use super::effects::{self, Effect};
use super::links::{self, Link};
use eventpact_model::database::{Table, TableName};
use eventpact_model::plan::{ColumnRef, Plan, Query, RelationId};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Reference};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

pub struct Lineage<'a> {
    /// By name and version.
    pub entries: Vec<&'a Entry>,
    pub plan: &'a Plan,
    /// The contracts that read each column of a table.
    columns: HashMap<(TableName, String), Vec<(usize, Effect)>>,
    /// For each contract, the derived ones that read it.
    readers: Vec<Vec<Reader>>,
    /// A table's partitions, heirs and ancestors, with which it shares columns.
    relatives: HashMap<TableName, Vec<TableName>>,
}

/// One use of a contract as an input.
pub struct Reader {
    pub contract: usize,
    drives: bool,
    /// By the input's paths.
    pub reads: Vec<(String, Effect)>,
}

#[derive(Default)]
pub struct Impact {
    pub effect: Effect,
    /// The reached contracts that it reads. None if it is reached directly.
    pub through: BTreeSet<usize>,
}

pub type Impacts = BTreeMap<usize, Impact>;

impl<'a> Lineage<'a> {
    pub fn new(entries: Vec<&'a Entry>, plan: &'a Plan) -> Self {
        let readers = entries.iter().map(|_| Vec::new()).collect();
        let relatives = relatives(&plan.tables);
        let mut lineage = Self { entries, plan, columns: HashMap::new(), readers, relatives };
        (0..lineage.entries.len()).for_each(|place| lineage.add(place));
        lineage
    }

    pub fn contract(&self, place: usize) -> &'a Contract {
        &self.entries[place].contract
    }

    pub fn readers(&self, place: usize) -> &[Reader] {
        &self.readers[place]
    }

    fn place(&self, wanted: &Reference) -> Option<usize> {
        self.entries.binary_search_by(|it| it.contract.reference().cmp(wanted)).ok()
    }

    /// A contract's query, and the contract behind each of its relations if it is derived.
    fn source(&self, place: usize) -> Option<(&'a Query, &'a [Reference])> {
        let reference = self.contract(place).reference();
        let from_tables = self.plan.mapping(&reference).map(|it| (&it.query, &[][..]));
        from_tables
            .or_else(|| self.plan.enrichment(&reference).map(|it| (&it.query, &it.inputs[..])))
    }

    fn add(&mut self, place: usize) {
        let Some((query, inputs)) = self.source(place) else { return };
        let contract = self.contract(place);
        let (reference, key) = (contract.reference(), contract.key_fields());
        let of_key = query.lineage.iter().filter(|(path, _)| key.iter().any(|it| it.name == *path));
        let time = self.plan.enrichment(&reference).and_then(|it| it.time.as_ref());
        let row_key = self.plan.mapping(&reference).into_iter().flat_map(|it| &it.key);
        let exprs = row_key.map(|it| &it.value).chain(time).flat_map(|it| it.columns());
        let identifying = of_key.flat_map(|(_, columns)| columns).chain(exprs).cloned().collect();

        let mut reads = Vec::from_iter(inputs.iter().map(|_| Vec::new()));
        for (ColumnRef { relation, column }, effect) in effects::of(query, identifying) {
            match reads.get_mut(relation.0) {
                Some(reads) => reads.push((column, effect)),
                None => {
                    let column = (query[relation].table.id(), column);
                    self.columns.entry(column).or_default().push((place, effect));
                }
            }
        }
        for (relation, (input, reads)) in inputs.iter().zip(reads).enumerate() {
            if let Some(input) = self.place(input) {
                let drives = relation == RelationId::ROOT.0;
                self.readers[input].push(Reader { contract: place, drives, reads });
            }
        }
    }

    /// The tables that a contract reads.
    pub fn tables(&self, place: usize) -> BTreeSet<TableName> {
        let query = self.source(place).filter(|(_, inputs)| inputs.is_empty());
        query.iter().flat_map(|(query, _)| &query.relations).map(|it| it.table.id()).collect()
    }

    /// The contracts that a derived one reads.
    pub fn inputs(&self, place: usize) -> BTreeSet<usize> {
        let inputs = self.source(place).into_iter().flat_map(|(_, inputs)| inputs);
        inputs.filter_map(|input| self.place(input)).collect()
    }

    /// Each field's path, with each column or input's field that its value is computed from.
    pub fn fillers(&self, place: usize) -> Vec<(&'a str, Link)> {
        let Some((query, inputs)) = self.source(place) else { return Vec::new() };
        let link = |ColumnRef { relation, column }: &ColumnRef| {
            let Some(input) = inputs.get(relation.0) else {
                return Some(links::column(&query[*relation].table.id(), column));
            };
            let field = links::field(self.contract(self.place(input)?), column);
            Some(Link { name: format!("{input}.{column}"), ..field })
        };
        let each =
            query.lineage.iter().flat_map(|(path, all)| all.iter().map(move |it| (path, it)));
        each.filter_map(|(path, column)| Some((path.as_str(), link(column)?))).collect()
    }

    /// All that these columns of a table reach.
    pub fn of_columns<'c>(
        &self,
        table: &TableName,
        columns: impl Iterator<Item = &'c str>,
    ) -> Impacts {
        let mut direct = Impacts::new();
        for column in columns {
            for table in self.relatives.get(table).into_iter().flatten().chain([table]) {
                for (place, effect) in
                    self.columns.get(&(table.clone(), column.into())).into_iter().flatten()
                {
                    direct.entry(*place).or_default().effect.add(effect);
                }
            }
        }
        self.spread(direct)
    }

    /// The contract itself, and all that are derived from it.
    pub fn of_contract(&self, place: usize) -> Impacts {
        let effect = Effect { events: true, ..Effect::default() };
        self.spread(Impacts::from([(place, Impact { effect, through: BTreeSet::new() })]))
    }

    fn spread(&self, mut impacts: Impacts) -> Impacts {
        let mut pending = VecDeque::from_iter(impacts.keys().copied());
        while let Some(place) = pending.pop_front() {
            for reader in &self.readers[place] {
                let effect = reader.passes_on(&impacts[&place].effect);
                if effect.events || !effect.fields.is_empty() {
                    let impact = impacts.entry(reader.contract).or_default();
                    impact.through.insert(place);
                    pending.extend(impact.effect.add(&effect).then_some(reader.contract));
                }
            }
        }
        impacts
    }
}

impl Reader {
    /// What an effect on the input does to the contract that reads it.
    fn passes_on(&self, input: &Effect) -> Effect {
        let mut total = Effect { events: input.events && self.drives, ..Effect::default() };
        for (_, effect) in self.reads.iter().filter(|(path, _)| input.events || input.touches(path))
        {
            total.add(effect);
        }
        total
    }
}

fn relatives(tables: &[Table]) -> HashMap<TableName, Vec<TableName>> {
    let by_name = HashMap::<_, _>::from_iter(tables.iter().map(|table| (table.id(), table)));
    let mut relatives = HashMap::<_, Vec<_>>::new();
    for table in tables {
        let (mut pending, mut seen) = (vec![table], BTreeSet::new());
        while let Some(Table { partition_of, inherits, .. }) = pending.pop() {
            for parent in partition_of.iter().chain(inherits).filter(|it| seen.insert(*it)) {
                relatives.entry(table.id()).or_default().push(parent.clone());
                relatives.entry(parent.clone()).or_default().push(table.id());
                pending.extend(by_name.get(parent));
            }
        }
    }
    relatives
}
