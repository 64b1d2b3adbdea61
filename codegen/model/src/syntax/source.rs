//! A contract's private `source`, as written. Expressions stay text until the plan parses them.

use super::Text;
use super::keys::{JOIN, NESTED, SOURCE};
use super::read::Keys;
use super::yaml::Node;
use crate::diagnostic::{Diagnostic, Diagnostics, Span, Spanned};
use crate::words;

words! {
    Capture { Commit = "commit", Queue = "queue", Log = "log", Manual = "manual", Stream = "stream" }
    OnViolation { Reject = "reject", Quarantine = "quarantine" }
}

/// What other code may ask of a way to capture. Each match is exhaustive, so a new way must answer every question.
impl Capture {
    /// Whether the outbox writes the events. Otherwise a stream processor does, from mirrors of the tables.
    pub fn uses_outbox(self) -> bool {
        match self {
            Self::Commit | Self::Queue | Self::Log | Self::Manual => true,
            Self::Stream => false,
        }
    }

    /// Whether the mapped tables get triggers.
    pub fn has_triggers(self) -> bool {
        match self {
            Self::Commit | Self::Queue => true,
            Self::Log | Self::Manual | Self::Stream => false,
        }
    }

    /// Whether the relay finds the changes in PostgreSQL's log, so that the mapped tables are in a publication.
    pub fn reads_log(self) -> bool {
        match self {
            Self::Log => true,
            Self::Commit | Self::Queue | Self::Manual | Self::Stream => false,
        }
    }

    /// Whether the database follows a change of a joined row back to the keys that it affects.
    pub fn traces_changes(self) -> bool {
        match self {
            Self::Commit | Self::Queue | Self::Log => true,
            Self::Manual | Self::Stream => false,
        }
    }

    /// Whether marks wait in the queue for a drain even on PostgreSQL. On other engines they always do.
    pub fn is_queued(self) -> bool {
        match self {
            Self::Queue | Self::Log => true,
            Self::Commit | Self::Manual | Self::Stream => false,
        }
    }

    /// Whether the transaction that changes a row also writes all the events that follow from it.
    pub fn writes_at_commit(self) -> bool {
        match self {
            Self::Commit => true,
            Self::Queue | Self::Log | Self::Manual | Self::Stream => false,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    Tables(TableSource),
    Streams(StreamSource),
}

#[derive(Clone, Debug)]
pub struct TableSource {
    /// The `source` key.
    pub span: Span,
    pub table: Text,
    pub filter: Option<Text>,
    pub joins: Vec<Join>,
    pub select: Vec<Selection>,
    pub capture: Option<Spanned<Capture>>,
    pub on_violation: Option<Spanned<OnViolation>>,
}

#[derive(Clone, Debug)]
pub struct StreamSource {
    /// The `source` key.
    pub span: Span,
    /// The driving stream: `name` or `name@N`.
    pub contract: Text,
    pub time: Option<Text>,
    pub filter: Option<Text>,
    pub joins: Vec<Join>,
    pub select: Vec<Selection>,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub alias: Text,
    /// The `table`, or in a stream source the `contract`, where it differs from the alias.
    pub target: Option<Text>,
    pub condition: Text,
    pub optional: bool,
    pub many: bool,
}

#[derive(Clone, Debug)]
pub struct Selection {
    pub field: Text,
    pub value: Selected,
}

#[derive(Clone, Debug)]
pub enum Selected {
    Expression(Text),
    Nested(Box<Nested>),
}

/// Which of these keys fit together depends on the field's type, so the plan judges that.
#[derive(Clone, Debug)]
pub struct Nested {
    pub table: Option<Text>,
    pub alias: Option<Text>,
    /// `match`
    pub condition: Option<Text>,
    pub filter: Option<Text>,
    pub joins: Vec<Join>,
    pub select: Option<Vec<Selection>>,
    pub key: Option<Text>,
    pub value: Option<Selected>,
    /// Each may end in `asc` or `desc`.
    pub order_by: Vec<Text>,
    pub limit: Option<Spanned<u32>>,
}

/// `None` after any error in it: the plan would take each missing part for a second mistake.
pub(super) fn source(span: &Span, node: &Node, diagnostics: &mut Diagnostics) -> Option<Source> {
    let errors = diagnostics.errors();
    let keys = node.section(&SOURCE, diagnostics)?;
    let from_streams = keys.get("table").is_none() && keys.get("contract").is_some();
    let (other, others_keys): (_, &[_]) = if from_streams {
        ("tables", &["capture", "on_violation"])
    } else {
        ("streams", &["contract", "time"])
    };
    others_keys.iter().for_each(|key| refuse(&keys, key, other, diagnostics));
    let (span, filter) = (span.clone(), keys.sql("where", diagnostics));
    let joins = joins(&keys, from_streams, diagnostics);
    let select = select(&keys, from_streams, diagnostics);
    let source = if from_streams {
        let (contract, time) = (keys.text("contract", diagnostics)?, keys.sql("time", diagnostics));
        Source::Streams(StreamSource { span, contract, time, filter, joins, select })
    } else if let Some(table) = keys.text("table", diagnostics) {
        let (capture, on_violation) =
            (keys.word("capture", diagnostics), keys.word("on_violation", diagnostics));
        Source::Tables(TableSource { span, table, filter, joins, select, capture, on_violation })
    } else {
        if diagnostics.errors() == errors {
            let help =
                "add `table` to make events from rows, or `contract` to enrich another stream";
            diagnostics.push(
                Diagnostic::error("missing-key", "`source` needs `table` or `contract`")
                    .at(&span)
                    .help(help),
            );
        }
        return None;
    };
    (diagnostics.errors() == errors).then_some(source)
}

fn refuse(keys: &Keys, key: &str, belongs_to: &str, diagnostics: &mut Diagnostics) {
    if let Some((key, _)) = keys.entry(key) {
        let message = format!("`{}` belongs to a source from {belongs_to}", key.value);
        let help = "a source starts from either `table` or `contract`; remove this key";
        diagnostics
            .push(Diagnostic::error("conflicting-settings", message).at(&key.span).help(help));
    }
}

fn joins(keys: &Keys, from_streams: bool, diagnostics: &mut Diagnostics) -> Vec<Join> {
    let (target, wrong, other) = if from_streams {
        ("contract", "table", "tables")
    } else {
        ("table", "contract", "streams")
    };
    let entries = keys.named("join", diagnostics);
    let join = |(alias, node): &(Text, Node)| {
        let alias = alias.clone();
        if !node.is_map() {
            return Some(Join {
                alias,
                target: None,
                condition: node.sql(diagnostics)?,
                optional: false,
                many: false,
            });
        }
        let keys = node.section(&JOIN, diagnostics)?;
        refuse(&keys, wrong, other, diagnostics);
        Some(Join {
            alias,
            target: keys.text(target, diagnostics),
            optional: keys.flag("optional", diagnostics).unwrap_or(false),
            many: keys.flag("many", diagnostics).unwrap_or(false),
            condition: keys.sql("match", diagnostics)?,
        })
    };
    entries.into_iter().filter_map(join).collect()
}

fn select(keys: &Keys, from_streams: bool, diagnostics: &mut Diagnostics) -> Vec<Selection> {
    let entries = keys.named("select", diagnostics);
    let selection = |(field, node): &(Text, Node)| {
        Some(Selection { field: field.clone(), value: selected(node, from_streams, diagnostics)? })
    };
    entries.into_iter().filter_map(selection).collect()
}

fn selected(node: &Node, from_streams: bool, diagnostics: &mut Diagnostics) -> Option<Selected> {
    if !node.is_map() {
        return node.sql(diagnostics).map(Selected::Expression);
    }
    let keys = node.section(&NESTED, diagnostics)?;
    let order = keys.get("order_by").map_or(&[][..], Node::items);
    Some(Selected::Nested(Box::new(Nested {
        table: keys.text("table", diagnostics),
        alias: keys.text("alias", diagnostics),
        condition: keys.sql("match", diagnostics),
        filter: keys.sql("where", diagnostics),
        joins: joins(&keys, from_streams, diagnostics),
        select: keys
            .entries
            .iter()
            .any(|(key, _)| key.value == "select")
            .then(|| select(&keys, from_streams, diagnostics)),
        key: keys.sql("key", diagnostics),
        value: keys.get("value").and_then(|node| selected(node, from_streams, diagnostics)),
        order_by: order.iter().filter_map(|item| item.sql(diagnostics)).collect(),
        limit: (keys.count("limit", 1, diagnostics).zip(keys.entry("limit")))
            .map(|(value, (key, _))| Spanned { value, span: key.span.clone() }),
    })))
}
