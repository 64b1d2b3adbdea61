//! Lists every way in which one schema's reader differs from another's writer. Judging that is left to the rules.

mod constraints;
mod enums;
mod fields;
mod scalars;
mod unions;
mod values;

use super::consumers::Subject;
use super::graph::{Examples, Id, Member, Shape, Step, Ty, TypeGraph, TypeKind};
use eventpact_model::diagnostic::Origin;
use eventpact_model::schema::Format;
use serde_json::Value;
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The new side reads what the old side wrote.
    Backward,
    Forward,
}

impl Direction {
    /// Orders the old and new sides as writer and reader, or the reverse.
    pub fn sides<T>(self, first: T, second: T) -> (T, T) {
        match self {
            Self::Backward => (first, second),
            Self::Forward => (second, first),
        }
    }

    pub fn readers(self) -> &'static str {
        self.sides("new readers", "old readers").0
    }

    pub fn events(self) -> &'static str {
        self.sides("old events", "new events").0
    }
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub what: What,
    pub direction: Direction,
    pub format: Format,
    /// By the new side's names, such as `lines.quantity`. Empty for the event itself.
    pub path: String,
    /// On the new side.
    pub origin: Origin,
    /// On the old side.
    pub subject: Subject,
    /// Whether it lies in a claim check's body, which no registry sees.
    pub in_body: bool,
    pub example: Option<Example>,
}

impl Difference {
    /// For messages.
    pub fn name(&self) -> String {
        if self.path.is_empty() { "the event".into() } else { format!("`{}`", self.path) }
    }
}

/// An event of the writer's that shows a difference.
#[derive(Clone, Debug)]
pub struct Example {
    /// The writer's and the reader's record, and the field, if this is a claim check's body.
    pub body: Option<(String, String, String)>,
    pub event: Value,
    /// JSON pointers to the value in question, in the writer's event and in the reader's.
    pub pointers: (String, String),
    /// Whether the writer has no such field.
    pub unwritten: bool,
    /// The reader's default, if the event leaves the value out.
    pub expected: Option<Value>,
}

/// Where a variant holds two spellings, they are the old one and the new one.
#[derive(Clone, Debug, PartialEq)]
pub enum What {
    /// The reader needs a field that it does not find.
    FieldMissing(Absence),
    /// The reader does not find a field that the writer has under another name, and takes its fallback.
    NameLost {
        old: String,
        new: String,
        has_alias: bool,
    },
    NumberChanged(u32, u32),
    NumberReused {
        number: u32,
        old: String,
    },
    /// The format has no way to read the one type as the other.
    Mismatch(String, String),
    TypeRenamed(String, String),
    /// The reader fails on some of the writer's values.
    ValueRefused(String, String),
    Rounded(String, String),
    Reinterpreted(String, String),
    NullRefused,
    /// Protobuf writes neither null nor zero, and the reader takes the one for something else.
    NullLost,
    ZeroLost,
    SymbolsUnknown {
        symbols: Vec<String>,
        fallback: Option<String>,
    },
    BranchUnknown,
    BranchMoved {
        to: String,
    },
    DefaultChanged(Value, Value),
    /// The reader's constraint with this key excludes some of the writer's values.
    ConstraintExceeded(&'static str),
    // The rest hold in both directions, and are given once.
    FieldRemoved,
    PiiDropped,
    /// Anything else worth a line in a summary.
    Edited(String),
}

/// Why the reader does not find a field.
#[derive(Clone, Debug, PartialEq)]
pub enum Absence {
    NotWritten,
    Renamed { old: String, new: String, has_alias: bool },
    Renumbered,
}

impl What {
    /// Whether Avro's own resolution fails, which is all that a registry looks at.
    pub fn fails_resolution(&self) -> bool {
        use What::*;
        matches!(
            self,
            FieldMissing(_)
                | Mismatch(..)
                | TypeRenamed(..)
                | NullRefused
                | BranchUnknown
                | SymbolsUnknown { fallback: None, .. }
        )
    }
}

/// Both directions. `one_change` is false if other revisions lie between the two, so that a field that went and one
/// that came need not be a rename.
pub fn diff(old: &TypeGraph, new: &TypeGraph, format: Format, one_change: bool) -> Vec<Difference> {
    walk(old, new, format, one_change, true)
}

/// What a registry sees. Leaving out the differences that lie in bodies would not give that: a type is compared only
/// where it is first met, and the event may have it too.
pub fn without_bodies(
    old: &TypeGraph,
    new: &TypeGraph,
    format: Format,
    one_change: bool,
) -> Vec<Difference> {
    walk(old, new, format, one_change, false)
}

fn walk(
    old: &TypeGraph,
    new: &TypeGraph,
    format: Format,
    one_change: bool,
    enters_bodies: bool,
) -> Vec<Difference> {
    let mut found = Vec::new();
    for direction in [Direction::Backward, Direction::Forward] {
        let (writer, reader) = direction.sides(old, new);
        let mut walk = Walk {
            writer,
            reader,
            direction,
            format,
            one_change,
            enters_bodies,
            visited: HashSet::new(),
            depth: 0,
            examples: Examples::new(writer),
            found: Vec::new(),
        };
        let origin = if let TypeKind::Named(id) = new.root.kind {
            new.named[id].origin.clone()
        } else {
            Origin::default()
        };
        let cursor = Cursor {
            path: String::new(),
            route: Vec::new(),
            read_at: String::new(),
            unwritten: false,
            origin,
            subject: Default::default(),
            body: None,
        };
        walk.types(&writer.root, &reader.root, None, &cursor);
        // Now that it is known what the reader fails on, no example need be masked by it.
        if walk.found.len() > 1 && walk.examples.shuns_any() {
            walk = Walk { visited: HashSet::new(), found: Vec::new(), ..walk };
            walk.types(&writer.root, &reader.root, None, &cursor);
        }
        found.append(&mut walk.found);
    }
    found
}

struct Walk<'a> {
    writer: &'a TypeGraph,
    reader: &'a TypeGraph,
    direction: Direction,
    format: Format,
    one_change: bool,
    enters_bodies: bool,
    /// A type that is used twice, or holds itself, is compared once.
    visited: HashSet<(Id, Id)>,
    depth: usize,
    examples: Examples<'a>,
    found: Vec<Difference>,
}

/// Where the walk is.
#[derive(Clone)]
struct Cursor {
    path: String,
    /// In the writer's event.
    route: Vec<Step>,
    /// A JSON pointer into the reader's event.
    read_at: String,
    /// Only the reader has this field, so `route` ends at its record.
    unwritten: bool,
    origin: Origin,
    subject: Subject,
    body: Option<(String, String, String)>,
}

impl Cursor {
    fn inside(&self, step: Step) -> Self {
        let mut cursor = self.clone();
        cursor.route.push(step);
        cursor
    }

    fn read_under(mut self, key: &str) -> Self {
        self.read_at = format!("{}/{key}", self.read_at);
        self
    }

    /// A member of the type here, as paths and consumers know it. `old` and `new` are its names.
    fn member(&self, old: &str, new: &str) -> Self {
        let mut cursor = self.clone();
        // The one field of a claim check's body stands for the field that holds the check.
        if self.body.is_none() || !self.route.is_empty() {
            cursor.path =
                if self.path.is_empty() { new.into() } else { format!("{}.{new}", self.path) };
            cursor.subject.1 = Some(old.into());
        }
        cursor
    }
}

/// The writer's and the reader's field, where the types being compared are a field's own and so have its constraints.
type Fields<'a> = Option<(&'a Member, &'a Member)>;

impl<'a> Walk<'a> {
    /// `value` is what the writer puts at `cursor` to show the difference.
    fn report(&mut self, what: What, cursor: &Cursor, value: Option<Value>) {
        let event = value.and_then(|value| self.examples.event(&cursor.route, Some(value)));
        self.report_event(what, cursor, event);
    }

    fn report_event(&mut self, what: What, cursor: &Cursor, event: Option<Value>) {
        let Cursor { path, origin, subject, body, .. } = cursor.clone();
        let in_body = body.is_some();
        let example = event.map(|event| Example {
            body,
            event,
            pointers: (self.examples.pointer(&cursor.route), cursor.read_at.clone()),
            unwritten: cursor.unwritten,
            expected: match &what {
                What::DefaultChanged(old, new) => Some(self.direction.sides(old, new).1.clone()),
                _ => None,
            },
        });
        if what.fails_resolution() || matches!(what, What::ValueRefused(..)) {
            self.examples.shun_route(&cursor.route, what == What::NullRefused);
        }
        self.found.push(Difference {
            what,
            direction: self.direction,
            format: self.format,
            path,
            origin,
            subject,
            in_body,
            example,
        });
    }

    /// For what holds in both directions.
    fn note(&mut self, what: What, cursor: &Cursor) {
        if self.direction == Direction::Backward {
            self.report(what, cursor, None);
        }
    }

    fn spellings(&self, written: &TypeKind, wanted: &TypeKind) -> (String, String) {
        self.direction.sides(self.writer.spell_kind(written), self.reader.spell_kind(wanted))
    }

    fn types(&mut self, written: &'a Ty, wanted: &'a Ty, fields: Fields<'a>, cursor: &Cursor) {
        if written.nullable != wanted.nullable && self.format == Format::Protobuf {
            // Only a field of a single value can be optional without a wrapper message around it.
            let single = |ty: &Ty| !matches!(ty.kind, TypeKind::List(_) | TypeKind::Map(_));
            if fields.is_none() || !single(written) || !single(wanted) {
                let (old, new) =
                    self.direction.sides(self.writer.spell(written), self.reader.spell(wanted));
                let value = self.examples.typical(&written.kind, fields.map(|(field, _)| field));
                return self.report(What::Mismatch(old, new), cursor, value);
            }
        } else if written.nullable && !wanted.nullable {
            self.report(What::NullRefused, cursor, Some(Value::Null));
        }
        self.kinds(&written.kind, &wanted.kind, fields, cursor);
    }

    fn kinds(
        &mut self,
        written: &'a TypeKind,
        wanted: &'a TypeKind,
        fields: Fields<'a>,
        cursor: &Cursor,
    ) {
        let (writer, reader) = (self.writer, self.reader);
        let shapes = (writer.shape(written), reader.shape(wanted));
        let is_union = |shape| matches!(shape, Some(&Shape::Union { .. }));
        if self.format == Format::Avro && (is_union(shapes.0) || is_union(shapes.1)) {
            return self.avro_union(written, wanted, fields, cursor);
        }
        match (written, wanted) {
            (TypeKind::List(from), TypeKind::List(to))
            | (TypeKind::Map(from), TypeKind::Map(to)) => {
                self.item_limits(written, from, fields, cursor);
                let step = if matches!(written, TypeKind::List(_)) {
                    Step::Element
                } else {
                    Step::MapValue
                };
                let key = self.examples.key(step);
                self.types(from, to, None, &cursor.inside(step).read_under(key));
            }
            (&TypeKind::Named(from), &TypeKind::Named(to))
                if shapes.0.map(std::mem::discriminant) == shapes.1.map(std::mem::discriminant) =>
            {
                self.named(from, to, fields, cursor);
            }
            _ => self.leaves(written, wanted, fields, cursor),
        }
    }

    /// Two definitions of the same kind.
    fn named(&mut self, from: Id, to: Id, fields: Fields<'a>, cursor: &Cursor) {
        /// Far above what a contract allows; a plain Avro schema has no limit of its own.
        const MAX_DEPTH: usize = 256;
        if self.depth == MAX_DEPTH || !self.visited.insert((from, to)) {
            return;
        }
        let (written, wanted) = (&self.writer.named[from], &self.reader.named[to]);
        let (old, new) = self.direction.sides(written, wanted);
        let is_body = cursor.body.is_some() && cursor.route.is_empty();
        let whole = if is_body {
            cursor.clone()
        } else {
            Cursor {
                subject: (old.name.clone(), None),
                origin: new.origin.clone(),
                ..cursor.clone()
            }
        };
        // A body's record is named after its field and that field's holder, so generated readers ignore its name.
        if self.format == Format::Avro && !is_body && !self.accepts_name(from, to) {
            let value =
                self.examples.least(&Ty { nullable: false, kind: TypeKind::Named(from) }, None);
            self.report(
                What::TypeRenamed(old.avro_name.full.clone(), new.avro_name.full.clone()),
                &whole,
                value,
            );
        }
        self.depth += 1;
        match written.shape {
            Shape::Record(_) => self.records(from, to, &whole),
            Shape::Enum { .. } => self.enums(from, to, &whole),
            Shape::Union { .. } => self.tagged_unions(from, to, &whole),
            Shape::Fixed(_) => {
                self.leaves(&TypeKind::Named(from), &TypeKind::Named(to), fields, cursor)
            }
        }
        self.depth -= 1;
    }

    /// Avro compares names without their namespaces.
    fn accepts_name(&self, from: Id, to: Id) -> bool {
        self.reader.named[to].avro_name.accepts(&self.writer.named[from].avro_name)
    }
}
