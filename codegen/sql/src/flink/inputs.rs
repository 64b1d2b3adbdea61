//! The Flink tables that a job reads: a mirrored table's changes, or another contract's events.

use super::expression::{Printer, Stop, parsed, string};
use super::rows::Input;
use super::values::constant;
use super::{Options, table, time};
use crate::joiner::{
    COMPUTE_EARLIER, DeploymentOptions, Job, Result, fields_along, identifier, read_columns, refuse,
};
use crate::text::{call, case, clause, list};
use eventpact_model::plan::{ColumnRef, Enrichment, Expr, Relation, RelationId, column_type};
use eventpact_model::schema::{Contract, Envelope, Field, Format, Framing, Shape, Type};
use indexmap::IndexSet;
use std::collections::BTreeMap;

/// How late an event may arrive, behind those of its partition, and still be joined exactly.
const LATENESS: &str = "INTERVAL '5' SECOND";

fn alias(relation: &Relation) -> String {
    format!("{} {}", relation.alias, relation.id.0)
}

/// Every column is read as text, since Flink's JSON reader would turn what it does not expect into false or zero.
pub fn mirror(
    job: &Job,
    relation: &Relation,
    deployment: &DeploymentOptions,
    statements: &mut Vec<String>,
) -> Result<Input> {
    let (view, topic) =
        (identifier(&alias(relation)), identifier(&format!("{} changes", alias(relation))));
    let (mut declared, mut typed, mut columns) =
        (vec!["`#key` STRING".into()], vec!["`#key`".into()], Vec::new());
    for (reference, column) in read_columns(relation) {
        let name = identifier(&column.name);
        if name.replace("``", "`") != format!("`{}`", column.name) || column.name == "#key" {
            return refuse(format!("name the column {name}"), "rename it");
        }
        let sql = parsed(&name, &column.ty);
        typed.extend(
            sql.iter()
                .map(|sql| if *sql == name { name.clone() } else { format!("{sql} AS {name}") }),
        );
        columns.push((reference, sql.map(|_| format!("{view}.{name}"))));
        declared.push(format!("{name} STRING"));
    }
    declared.push("PRIMARY KEY (`#key`) NOT ENFORCED".into());
    let mut options = Options::kafka(
        "upsert-kafka",
        (deployment.mirror_topic)(&relation.table.id()),
        job,
        deployment,
    );
    options.set("value.format", "json");
    statements.push(table(&topic, declared, options));
    statements.push(format!(
        "CREATE TEMPORARY VIEW {view} AS\n{}\nFROM {topic}",
        clause("SELECT", &list(typed))
    ));
    Ok(Input { key: format!("{view}.`#key`"), from: view, columns, ..Input::default() })
}

/// The Avro fields that are read, as nested rows.
#[derive(Default)]
struct RowType(BTreeMap<String, Result<String, RowType>>);

impl RowType {
    fn add(&mut self, path: &[&str], ty: String) {
        match path {
            [name] => drop(self.0.insert((*name).into(), Ok(ty))),
            [name, rest @ ..] => {
                if let Err(inner) = self.0.entry((*name).into()).or_insert(Err(Self::default())) {
                    inner.add(rest, ty);
                }
            }
            [] => {}
        }
    }

    fn columns(&self) -> Vec<String> {
        let column = |(name, ty): (&String, &Result<String, RowType>)| match ty {
            Ok(ty) => format!("{} {ty}", identifier(name)),
            Err(inner) => format!("{} ROW<{}>", identifier(name), inner.columns().join(", ")),
        };
        self.0.iter().map(column).collect()
    }
}

struct Stream<'a> {
    contract: &'a Contract,
    row_type: RowType,
}

impl Stream<'_> {
    /// `table` is what precedes a column's name.
    fn field(&mut self, table: &str, path: &str) -> Result {
        let fields = fields_along(self.contract, path);
        let Some((field, outer)) = fields.split_last() else {
            return refuse("read this field", COMPUTE_EARLIER);
        };
        let envelope = (self.contract.envelope != Envelope::None).then_some("after");
        let mut forms = Vec::new();
        // Older events have a former name, or lack the field.
        for name in [&field.name].into_iter().chain(&field.aliases) {
            let stored = Vec::from_iter(
                envelope.into_iter().chain(outer.iter().map(|it| &*it.name)).chain([&**name]),
            );
            forms.push(self.stored(table, &stored, path, field)?);
        }
        if outer.iter().any(|it| it.default.is_some() || !it.aliases.is_empty())
            || (field.default.is_some() && fields.iter().any(|it| it.ty.is_optional()))
        {
            return refuse(
                format!("tell a null `{path}` from one that an older event lacks"),
                COMPUTE_EARLIER,
            );
        }
        if let Some(default) = &field.default {
            forms.push(format!(
                "CASE WHEN {table}`#time` IS NOT NULL THEN {} END",
                constant(default, &field.ty)?
            ));
        }
        Ok(if forms.len() == 1 { forms.remove(0) } else { call("COALESCE", forms) })
    }

    /// `path` leads to the field in a message, and `written` is what the mapping calls it.
    fn stored(&mut self, table: &str, path: &[&str], written: &str, field: &Field) -> Result {
        let (ty, input) = (field.ty.required(), &self.contract.name);
        let shape = ty.named().map(|name| &self.contract.types[name].shape);
        let unreadable = || {
            refuse(
                format!("read `{input}.{written}`, which is a `{ty}` in {}", self.contract.format),
                "select only scalars, and from Avro no enum",
            )
        };
        if matches!(ty, Type::Bytes | Type::Fixed(_) | Type::List(_) | Type::Map(_)) {
            return unreadable();
        }
        if self.contract.format == Format::Json {
            let start = if self.contract.framing == Framing::Confluent { 6 } else { 1 };
            let mut json = format!("SUBSTR({table}`#value`, {start})");
            // Only text can be other than ASCII.
            if *ty == Type::String {
                json = format!("DECODE(ENCODE({json}, 'ISO-8859-1'), 'UTF-8')");
            }
            let text = format!(
                "JSON_VALUE({json}, 'lax $.{}' NULL ON EMPTY ERROR ON ERROR)",
                path.join(".")
            );
            return match shape {
                None => parsed(&text, &column_type(ty)),
                Some(Shape::Enum { default: None, .. }) => Ok(text),
                Some(Shape::Enum { symbols, default: Some(default) }) => {
                    let unknown = format!(
                        "{text} NOT IN ({})",
                        list(symbols.iter().map(|it| string(&it.name)))
                    );
                    Ok(case("", &[(unknown, string(default))], &text))
                }
                Some(_) => unreadable(),
            };
        }
        let column = format!(
            "{table}{}",
            Vec::from_iter(path.iter().map(|name| identifier(name))).join(".")
        );
        // Flink takes every Avro time for milliseconds, so times are read as their counts.
        let moment = |digits| ("BIGINT".into(), time::from_count(&column, digits));
        let (declared, sql) = match ty {
            Type::Named(_) => return unreadable(),
            Type::TimestampMillis => moment(3),
            Type::Timestamp | Type::LocalTimestamp | Type::Time => moment(6),
            _ => (super::expression::type_name(&column_type(ty))?, column.clone()),
        };
        self.row_type.add(path, declared);
        Ok(sql)
    }
}

/// What the joins, the conditions and the fields read of an input. `relation.reads` has only each path's first field.
fn paths(Enrichment { query, .. }: &Enrichment, relation: &Relation) -> IndexSet<ColumnRef> {
    let links = query.relations.iter().flat_map(Relation::linked_columns).flat_map(<[_; 2]>::from);
    let conditions = query.relations.iter().flat_map(Relation::exprs).flat_map(Expr::columns);
    let named = conditions.chain(query.lineage.iter().flat_map(|it| &it.1)).cloned();
    links.chain(named).filter(|path| path.relation == relation.id).collect()
}

pub fn stream(
    job: &Job,
    enrichment: &Enrichment,
    relation: &Relation,
    deployment: &DeploymentOptions,
    statements: &mut Vec<String>,
) -> Result<Input> {
    let (contract, name) = (job.input(enrichment, relation), identifier(&alias(relation)));
    let (is_driver, own) = (relation.id == RelationId::ROOT, format!("{name}."));
    let topic = format!("{}{}", deployment.topic_prefix, contract.topic);
    let mut options =
        Options::kafka(if is_driver { "kafka" } else { "upsert-kafka" }, topic, job, deployment);
    let mut declared = vec![
        "`#key` STRING".into(),
        "`#time` TIMESTAMP(3) METADATA FROM 'timestamp' VIRTUAL".into(),
    ];
    let (mut stream, mut filter) = (Stream { contract, row_type: RowType::default() }, None);
    match (contract.format, contract.framing) {
        (Format::Json, _) => {
            // Latin-1 keeps every byte, so the framing can be cut off.
            options.set("value.format", "raw").set("value.raw.charset", "ISO-8859-1");
            declared.push("`#value` STRING".into());
            filter = is_driver.then(|| format!("{own}`#value` IS NOT NULL"));
        }
        (Format::Avro, Framing::Confluent) => {
            options
                .set("value.format", "avro-confluent")
                .set("value.avro-confluent.url", "${REGISTRY_URL}");
            options.set("value.avro-confluent.basic-auth.credentials-source", "URL");
        }
        (format, framing) => {
            let what =
                format!("read `{}`, which is {format} with `framing: {framing}`", contract.name);
            return refuse(what, "read a contract that is JSON, or Avro with `confluent` framing");
        }
    }
    let read = |path: ColumnRef| {
        let sql = stream.field(&own, &path.column);
        (path, sql)
    };
    let columns = Vec::from_iter(paths(enrichment, relation).into_iter().map(read));
    let mut from = name.clone();
    if is_driver {
        let mut time = "`#time`".to_owned();
        if let Some(expr) = &enrichment.time {
            let columns = expr
                .columns()
                .into_iter()
                .map(|it| Ok((it.clone(), stream.field("", &it.column)?)));
            let stop = Stop { place: "the event time".into(), row: "`#key`".into() };
            let own = Printer { columns: &columns.collect::<Result<_>>()?, aggregates: &[], stop }
                .expr(expr)?;
            // Flink cannot compile that function in a watermark.
            if own.contains("DECODE(") {
                return refuse("compute the event time from text", COMPUTE_EARLIER);
            }
            time = format!("COALESCE(CAST({own} AS TIMESTAMP(3)), {time})");
        }
        declared.push(format!("`#event_time` AS {time}"));
        declared.push(format!("WATERMARK FOR `#event_time` AS `#event_time` - {LATENESS}"));
        options.set("key.fields", "#key").set("scan.startup.mode", "earliest-offset");
    } else {
        declared.push(format!("WATERMARK FOR `#time` AS `#time` - {LATENESS}"));
        declared.push("PRIMARY KEY (`#key`) NOT ENFORCED".into());
        from = format!("{name} FOR SYSTEM_TIME AS OF {}", driver_column(job, "#event_time"));
        // An enveloped delete comes just before its tombstone.
        if contract.envelope != Envelope::None {
            filter = Some(format!(
                "{} IS NOT NULL",
                stream.field(&own, &contract.key_fields()[0].name)?
            ));
        }
    }
    if contract.format == Format::Avro && stream.row_type.0.is_empty() {
        stream.row_type.add(&["unread"], "STRING".into());
    }
    declared.splice(1..1, stream.row_type.columns());
    statements.push(table(&name, declared, options));
    let keys = contract
        .key_fields()
        .into_iter()
        .filter(|_| !is_driver)
        .map(|it| (it.name.clone(), it.ty.clone()));
    Ok(Input { from, columns, key: format!("{own}`#key`"), filter, key_fields: keys.collect() })
}

pub fn driver_column(job: &Job, name: &str) -> String {
    format!("{}.{}", identifier(&alias(job.query().root())), identifier(name))
}
