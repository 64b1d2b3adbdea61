//! A job as ksqlDB statements. Each holds one join, since only a statement's first can be by a foreign key. Every key
//! is text, in Kafka's plain format.
//!
//! ksqlDB goes on past a row that it cannot handle, so a job is written only if no row can be such a one.

mod expression;
mod inputs;
mod output;

use crate::edges::column;
use crate::joiner::{
    DeploymentOptions, Job, OTHER_CAPTURE, Result, Source, at, check_links, identifier, refuse,
    row_key,
};
use crate::names::quoted;
use crate::text::{call, clause, infix, list};
use eventpact_model::database::ColumnType;
use eventpact_model::format::digest;
use eventpact_model::plan::{
    Aggregate, ColumnRef, Expr, ExprKind, Relation, RelationId, Role, Value,
};
use eventpact_model::schema::{Field, Type};
use expression::Printer;
use std::collections::HashMap;

const KEY: &str = "`_key`";
const OWN_COLUMNS: [&str; 6] =
    ["_key", "ROWTIME", "ROWPARTITION", "ROWOFFSET", "WINDOWSTART", "WINDOWEND"];

struct Script<'a> {
    job: Job<'a>,
    deployment: &'a DeploymentOptions<'a>,
    /// Part of each step's name.
    edition: &'a str,
    statements: Vec<String>,
    steps: usize,
    /// The table that holds the rows so far, and its columns besides the key.
    last: String,
    carried: Vec<String>,
    columns: HashMap<ColumnRef, String>,
}

pub fn job(job: Job, deployment: &DeploymentOptions) -> Result {
    job.check()?;
    let mapping = match job.source {
        Source::Tables(mapping) => mapping,
        Source::Streams(enrichment) => {
            // Its tables keep no earlier versions of a row.
            let what = match enrichment.inputs.len() {
                1 => "stop at an event that it cannot read: it skips it",
                _ => "join an event to a fact as it was at the event's time: it takes the newest",
            };
            return refuse(what, "write the events in the application");
        }
    };
    let settings = output::settings(job, mapping, deployment)?;
    // A step's topic outlives its table. A changed job must not find the rows of the last one there.
    let edition = digest(&statements(job, deployment, &settings, "")?);
    statements(job, deployment, &settings, &edition[10..])
}

fn statements(job: Job, deployment: &DeploymentOptions, settings: &str, edition: &str) -> Result {
    let query = job.query();
    let mut script = Script {
        job,
        deployment,
        edition,
        statements: vec!["SET 'auto.offset.reset' = 'earliest'".into()],
        steps: 0,
        last: String::new(),
        carried: Vec::new(),
        columns: HashMap::new(),
    };
    script.start(query.root())?;
    query.lookups(RelationId::ROOT).try_for_each(|lookup| script.look_up(lookup))?;

    let Value::Record { fields, .. } = &query.value else {
        unreachable!("a query's value is a record")
    };
    let mut items = vec![KEY.to_owned()];
    for (field, (_, value)) in job.entry.contract.fields().iter().zip(fields) {
        items.push(at(&field.name, script.item(field, value))?);
    }
    let lines = [
        format!("CREATE TABLE {}\nWITH ({settings}) AS", script.name("events")),
        clause("SELECT", &list(items)),
        clause("FROM", &script.last),
        clause("WHERE", &conditions(query.root(), &script.columns)?),
        "EMIT CHANGES".into(),
    ];
    script
        .statements
        .push(Vec::from_iter(lines.into_iter().filter(|line| !line.is_empty())).join("\n"));
    Ok(script.statements.join(";\n\n") + ";\n")
}

/// For a column whose name is also that of a member in a message.
fn column_name(name: &str) -> Result {
    let spelled = identifier(name);
    if spelled != format!("`{name}`") || OWN_COLUMNS.contains(&name) {
        return refuse(format!("have a column named {spelled}"), "rename it");
    }
    Ok(spelled)
}

fn conditions(relation: &Relation, columns: &HashMap<ColumnRef, String>) -> Result {
    let printer = Printer { columns };
    let each = relation.conditions.iter().map(|it| printer.condition(it));
    Ok(infix("AND", each.collect::<Result<Vec<_>>>()?))
}

impl Script<'_> {
    /// A step's topic is named after it, so it has only the characters that a topic may have.
    fn name(&self, what: &str) -> String {
        let name = format!("{}{}_{what}", self.deployment.topic_prefix, self.job.name());
        identifier(&name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }

    /// A step's own topic is JSON, so that nothing is registered for it.
    fn step(&mut self, columns: Vec<String>, rest: String) -> String {
        self.steps += 1;
        let name = self.name(&format!("{}_step_{}", self.edition, self.steps));
        let select = clause("SELECT", &list(columns));
        let topic = quoted(&format!("{}{}", self.deployment.topic_prefix, name.trim_matches('`')));
        self.statements.push(format!("CREATE TABLE {name}\nWITH (KAFKA_TOPIC={topic}, VALUE_FORMAT='JSON') AS\n{select}\n{rest}\nEMIT CHANGES"));
        name
    }

    /// Gives each column a name that later steps keep, and returns the items of a `SELECT`.
    fn carry(&mut self, columns: Vec<(ColumnRef, String)>) -> Vec<String> {
        let mut add = |(column, sql): (ColumnRef, String)| {
            let plain = column.column.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let name = identifier(&format!("c{}_{plain}", self.carried.len()));
            self.carried.push(name.clone());
            self.columns.insert(column, name.clone());
            format!("{sql} AS {name}")
        };
        columns.into_iter().map(&mut add).collect()
    }

    fn start(&mut self, root: &Relation) -> Result<()> {
        let (source, columns) = self.input(root, "")?;
        let items = [KEY.to_owned()].into_iter().chain(self.carry(columns)).collect();
        self.last = self.step(items, format!("FROM {source}"));
        Ok(())
    }

    /// The one link of a relation: the key that a row of `l` refers to, and the relation's own column. Both must be
    /// text that the database and ksqlDB write alike.
    fn link(&self, relation: &Relation) -> Result<(String, ColumnRef)> {
        let (query, alias) = (self.job.query(), &relation.alias);
        check_links(query, relation)?;
        let is_plain = |ty: &ColumnType| {
            matches!(
                ty,
                ColumnType::Integer { .. }
                    | ColumnType::Uuid
                    | ColumnType::Text { padded: false, .. }
            )
        };
        let (outer, own, ty) = match (&relation.linked_columns()[..], &relation.links[..]) {
            ([(outer, own)], [link]) if is_plain(&link.ty) && self.columns.contains_key(outer) => {
                (outer.clone(), own.clone(), &link.ty)
            }
            _ => {
                let what = format!("join `{alias}` by anything but one integer, text or UUID");
                return refuse(what, OTHER_CAPTURE);
            }
        };
        let (parent, key) =
            (&query[outer.relation], format!("CAST(l.{} AS STRING)", self.columns[&outer]));
        if !column(parent, &outer.column).nullable
            && parent.role != (Role::Lookup { optional: true })
        {
            return Ok((key, own));
        }
        // Kafka Streams before 3.7 drops a row whose foreign key is null. No integer or UUID is the empty text.
        match ty {
            ColumnType::Text { .. } => {
                refuse(format!("join `{alias}` by text that can be null"), OTHER_CAPTURE)
            }
            _ => Ok((format!("COALESCE({key}, '')"), own)),
        }
    }

    /// `added` are items over `r`.
    fn join(
        &mut self,
        kept: Vec<String>,
        added: Vec<String>,
        (left, right): (bool, &str),
        on: &str,
    ) {
        let items = [format!("l.{KEY} AS {KEY}")]
            .into_iter()
            .chain(kept.iter().map(|name| format!("l.{name} AS {name}")));
        let join = format!(
            "FROM {} l\n{} JOIN {right} r ON {on} = r.{KEY}",
            self.last,
            if left { "LEFT" } else { "INNER" }
        );
        self.last = self.step(items.chain(added).collect(), join);
    }

    fn look_up(&mut self, lookup: &Relation) -> Result<()> {
        let (on, own) = self.link(lookup)?;
        let is_optional = lookup.role == Role::Lookup { optional: true };
        if row_key(&lookup.table) != [own.column] || !lookup.conditions.is_empty() {
            return refuse(
                format!("join `{}` by more or other than its key", lookup.alias),
                OTHER_CAPTURE,
            );
        }
        let (source, columns) = self.input(lookup, "r.")?;
        let (kept, added) = (self.carried.clone(), self.carry(columns));
        self.join(kept, added, (is_optional, &source), &on);
        Ok(())
    }

    /// A field's item in the last `SELECT`.
    fn item(&mut self, field: &Field, value: &Value) -> Result {
        let ty = output::field_type(field)?;
        let mut sql = match value {
            Value::Scalar { value, .. } => Printer { columns: &self.columns }.expr(value)?,
            Value::Aggregate { rows, value, .. } => {
                self.aggregate(&self.job.query()[*rows], value)?
            }
            Value::Null => format!("CAST(NULL AS {ty})"),
            _ => return refuse("write this default", "give the field a value in `select`"),
        };
        if *field.ty.required() == Type::Int32 {
            sql = format!("CAST({sql} AS INTEGER)");
        }
        Ok(format!("{sql} AS {}", column_name(&field.name)?))
    }

    /// Only a count can be taken back exactly: a sum of no values is 0 here, and a table has no minimum.
    fn aggregate(&mut self, child: &Relation, value: &Expr) -> Result {
        let is_count = matches!(
            value.kind,
            ExprKind::Aggregate { function: Aggregate::Count, argument: None, .. }
        );
        if !is_count
            || child.limit.is_some()
            || child.grouping.is_some()
            || self.job.query().lookups(child.id).next().is_some()
        {
            return refuse("aggregate anything but `count(*)` of one table", OTHER_CAPTURE);
        }
        let ((on, own), (source, columns)) = (self.link(child)?, self.input(child, "")?);
        let columns = HashMap::from_iter(columns);
        let key = format!("CAST({} AS STRING)", columns[&own]);
        let filter =
            infix("AND", [format!("{} IS NOT NULL", columns[&own]), conditions(child, &columns)?]);
        let items = vec![format!("{key} AS {KEY}"), "COUNT(*) AS `rows`".into()];
        // A change that is read again after a crash would otherwise be counted twice, for good.
        self.statements.push("SET 'processing.guarantee' = 'exactly_once_v2'".into());
        let counts = self.step(items, format!("FROM {source}\nWHERE {filter}\nGROUP BY {key}"));
        self.statements.push("UNSET 'processing.guarantee'".into());
        let (kept, name) =
            (self.carried.clone(), identifier(&format!("c{}_count", self.carried.len())));
        self.carried.push(name.clone());
        self.join(kept, vec![format!("r.`rows` AS {name}")], (true, &counts), &on);
        Ok(call("COALESCE", [&name, "CAST(0 AS BIGINT)"]))
    }
}
