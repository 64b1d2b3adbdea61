//! Jobs for stream processors, and what Flink and ksqlDB share. An engine that could not give exactly the events that
//! the mapping describes refuses the job.

mod jobs;

pub(crate) use jobs::runnable;
pub use jobs::{check, files, refused_files};

use crate::edges::column;
use crate::names::backticked;
use eventpact_model::database::{Column, ColumnType, Dialect, Table, TableName};
use eventpact_model::plan::{ColumnRef, Enrichment, Expr, Mapping, Query, Relation};
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{Contract, Envelope, Field, KeyFormat, Stream, Type};

/// Something that an engine cannot do exactly.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub field: Option<String>,
    /// Completes "Flink cannot ...".
    pub what: String,
    pub way_out: &'static str,
}

/// By default SQL, or why the engine cannot give it.
pub(crate) type Result<T = String, E = Refusal> = std::result::Result<T, E>;

pub(crate) const OTHER_CAPTURE: &str =
    "leave it out, or write the events another way: by `capture: queue`, or in the application";
pub(crate) const COMPUTE_EARLIER: &str =
    "compute it in a stored generated column, or where the input is written";

pub(crate) fn refuse<T>(what: impl Into<String>, way_out: &'static str) -> Result<T> {
    Err(Refusal { field: None, what: what.into(), way_out })
}

/// Names the field, unless a deeper one is named already.
pub(crate) fn at<T>(path: &str, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|refusal| Refusal { field: refusal.field.or(Some(path.into())), ..refusal })
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Tables(&'a Mapping),
    Streams(&'a Enrichment),
}

/// One contract that a stream processor writes.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub model: &'a Model,
    pub entry: &'a Entry,
    pub source: Source<'a>,
}

/// What differs among deployments.
pub(crate) struct DeploymentOptions<'a> {
    pub topic_prefix: &'a str,
    /// Whether the job must log in to the brokers.
    pub logs_in: bool,
    pub mirror_topic: &'a dyn Fn(&TableName) -> String,
}

impl<'a> Job<'a> {
    pub fn query(&self) -> &'a Query {
        match self.source {
            Source::Tables(mapping) => &mapping.query,
            Source::Streams(enrichment) => &enrichment.query,
        }
    }

    /// `item_v1`
    pub fn name(&self) -> String {
        format!("{}_v{}", self.entry.contract.name, self.entry.contract.version)
    }

    /// The contract behind a relation of an enrichment.
    pub(crate) fn input(&self, enrichment: &Enrichment, relation: &Relation) -> &'a Contract {
        &self
            .model
            .get(&enrichment.inputs[relation.id.0])
            .expect("the plan names a contract")
            .contract
    }

    /// What no engine can do.
    pub(crate) fn check(&self) -> Result<()> {
        let Entry { contract, wire, .. } = self.entry;
        if contract.envelope != Envelope::None {
            return refuse(
                "tell an insert from an update, as an envelope must",
                "write `envelope: none`",
            );
        }
        if let Some(body) = wire.bodies.first() {
            return at(&body.field, refuse("store the body of a claim check", OTHER_CAPTURE));
        }
        let relations = &self.query().relations;
        let has_timestamp = |contract: &Contract| {
            contract
                .key_fields()
                .iter()
                .any(|it| matches!(it.ty, Type::Timestamp | Type::LocalTimestamp))
        };
        let is_unspelled = match self.source {
            Source::Tables(mapping) => mapping.key.iter().any(|key| key.is_hex()),
            Source::Streams(enrichment) => {
                relations[1..].iter().any(|it| has_timestamp(self.input(enrichment, it)))
            }
        };
        if is_unspelled || has_timestamp(contract) {
            return refuse(
                "spell a key that holds a timestamp or bytes",
                "key the events by other fields",
            );
        }
        match self.source {
            Source::Tables(_) => {
                relations.iter().try_for_each(|relation| check_table(&relation.table))
            }
            Source::Streams(enrichment) => relations.iter().try_for_each(|relation| {
                let input = self.input(enrichment, relation);
                if relation.parent.is_none() && input.stream == Stream::Changelog {
                    refuse(
                        format!("pass on the deletes of `{}`", input.name),
                        "drive the join by an append-only stream",
                    )
                } else if input.key_format == KeyFormat::Schema {
                    refuse(
                        format!("match the framed keys of `{}`", input.name),
                        "read a contract with `key_format: text`",
                    )
                } else {
                    Ok(())
                }
            }),
        }
    }
}

/// The name of the parameter that holds a registry id, such as `ITEM_V1_VALUE_ID`.
pub fn id_parameter(contract: &Contract, is_key: bool) -> String {
    let part = if is_key { "KEY" } else { "VALUE" };
    format!("{}_V{}_{part}_ID", contract.name.to_ascii_uppercase(), contract.version)
}

/// The columns that tell a table's rows apart in its change topic.
pub(crate) fn row_key(table: &Table) -> &[String] {
    let is_required =
        |name: &String| table.columns.iter().any(|it| it.name == *name && !it.nullable);
    let mut keys = [&table.primary_key].into_iter().chain(&table.unique_keys);
    keys.find(|key| !key.is_empty() && key.iter().all(is_required)).map_or(&[], Vec::as_slice)
}

fn check_table(table: &Table) -> Result<()> {
    let name = &table.name;
    let is_plain =
        |name: &String| !name.contains([',', ';', ':', '$']) && !name.contains(char::is_control);
    let acts = table.foreign_keys.iter().any(|key| key.acts_on_delete || key.acts_on_update);
    match table.dialect {
        Dialect::Sqlite => refuse("read SQLite, which has no log", "write `capture: queue`"),
        _ if row_key(table).is_empty() => {
            refuse(format!("tell the rows of `{name}` apart"), "give the table a primary key")
        }
        Dialect::Mysql | Dialect::Mariadb if acts => refuse(
            format!("see what a foreign key's action does to `{name}`: the binlog leaves it out"),
            OTHER_CAPTURE,
        ),
        _ if !table.schema.iter().chain([name]).chain(row_key(table)).all(is_plain) => refuse(
            format!("have Debezium name `{name}` and its key"),
            "rename what holds `,`, `;`, `:` or `$`",
        ),
        _ => Ok(()),
    }
}

/// A link whose columns are equal exactly when their values are.
pub(crate) fn check_links(query: &Query, relation: &Relation) -> Result<()> {
    for (outer, own) in relation.linked_columns() {
        let types = [(&query[outer.relation], &outer.column), (relation, &own.column)];
        let folds = |(relation, name): &(&Relation, &String)| {
            relation.table.columns.iter().any(|it| it.name == **name && ignores_case(&it.ty))
        };
        if types.iter().any(folds) {
            return refuse(
                format!("join `{}` without regard to case, as the database does", relation.alias),
                COMPUTE_EARLIER,
            );
        }
    }
    Ok(())
}

/// Both engines compare text by its bytes, and know no enum's order.
pub(crate) fn comparable(operands: &[&Expr], ordered: bool) -> Result<()> {
    let differs = |it: &&Expr| {
        ignores_case(&it.ty)
            || it.ty == ColumnType::Json
            || (ordered && matches!(it.ty, ColumnType::Text { .. } | ColumnType::Enum { .. }))
    };
    if operands.iter().any(differs) {
        refuse("compare text by the database's collation", COMPUTE_EARLIER)
    } else {
        Ok(())
    }
}

fn ignores_case(ty: &ColumnType) -> bool {
    matches!(ty, ColumnType::Text { case_insensitive: true, .. })
}

pub(crate) fn read_columns(relation: &Relation) -> impl Iterator<Item = (ColumnRef, &Column)> {
    relation.reads.iter().map(|name| {
        (ColumnRef { relation: relation.id, column: name.clone() }, column(relation, name))
    })
}

/// The fields along a path of an input, from its message's value.
pub(crate) fn fields_along<'c>(contract: &'c Contract, path: &str) -> Vec<&'c Field> {
    let mut record = Some(contract.root());
    let step = |name| {
        let field = record?.field(name)?;
        record = match field.ty.required() {
            Type::Named(name) => contract.types.get(name),
            _ => None,
        };
        Some(field)
    };
    path.split('.').map_while(step).collect()
}

/// Both engines quote names this way. A parameter is `${NAME}`, so no user's text may hold those two characters.
pub(crate) fn identifier(name: &str) -> String {
    backticked(&name.replace("${", "$ {").replace(char::is_control, " "))
}
