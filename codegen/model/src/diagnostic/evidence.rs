//! What the gate adds to a finding: whom it hurts, and an event that shows it.

use serde::Serialize;
use serde_json::Value;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Affected {
    /// The consumer.
    pub name: String,
    pub team: String,
    pub contact: Option<String>,
}

impl fmt::Display for Affected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (team {}", self.name, self.team)?;
        self.contact.iter().try_for_each(|contact| write!(f, ", {contact}"))?;
        f.write_str(")")
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Evidence {
    Codec(Witness),
    Row(RowWitness),
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Codec(witness) => witness.fmt(f),
            Self::Row(witness) => witness.fmt(f),
        }
    }
}

/// One key whose event a rehearsal saw change.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RowWitness {
    pub key: Value,
    /// As they were loaded: the root row, then those linked to it.
    pub rows: Vec<TableRow>,
    /// `None` if the key has no event.
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// Why there can be no event afterwards.
    pub error: Option<String>,
    /// The first value that differs.
    pub difference: Option<Altered>,
    /// The text of the statement to blame.
    pub statement: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TableRow {
    pub table: String,
    pub values: Value,
}

fn cut(text: String) -> String {
    const SHOWN: usize = 400;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

impl fmt::Display for RowWitness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = |value: &Value| cut(value.to_string());
        let key = shown(&self.key);
        match (&self.difference, &self.before, &self.after) {
            (Some(Altered { pointer, written, read, .. }), ..) => {
                let (path, was) =
                    (pointer[1..].replace('/', "."), written.clone().unwrap_or_default());
                write!(
                    f,
                    "for the key {key}, `{path}` was {} and becomes {}",
                    shown(&was),
                    shown(read)
                )
            }
            (_, None, _) => write!(f, "the key {key} had no event, and gets one"),
            _ => write!(f, "the key {key} loses its event"),
        }?;
        for TableRow { table, values } in &self.rows {
            write!(f, "\nrow of {table}: {}", shown(values))?;
        }
        let event = |event: &Option<Value>| event.as_ref().map_or("no event".into(), shown);
        write!(f, "\nbefore: {}\nafter:  {}", event(&self.before), event(&self.after))?;
        self.error.iter().try_for_each(|error| write!(f, ": {}", cut(error.clone())))
    }
}

/// One event that was really encoded by one side and decoded by the other.
#[derive(Clone, Debug, Serialize)]
pub struct Witness {
    /// Such as `revision 1`.
    pub writer: String,
    pub reader: String,
    /// `backward` if the writer is the older side, else `forward`.
    pub direction: &'static str,
    /// The `claim_check` field whose body this is, if it is not the message's value.
    pub body_of: Option<String>,
    pub event: Value,
    /// Without framing, in hexadecimal.
    pub bytes: String,
    /// What the reader gets, unless it fails.
    pub read: Option<Value>,
    pub error: Option<String>,
    /// What the event means to the reader, where that is not plain from `event`.
    pub expected: Option<Value>,
    /// The one value in question, unless the reader fails.
    pub difference: Option<Altered>,
}

/// One value of a witness, on both sides.
#[derive(Clone, Debug, Serialize)]
pub struct Altered {
    /// A JSON pointer into the witness's `event`, or into `read` for a field that the writer lacks.
    pub pointer: String,
    /// `None` if the event leaves it out.
    pub written: Option<Value>,
    pub read: Value,
    /// The reader's own default, where the writer's took its place.
    pub expected: Option<Value>,
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let body = self
            .body_of
            .as_ref()
            .map(|field| format!(" as the body of `{field}`"))
            .unwrap_or_default();
        if let Some(Altered { pointer, written, read, expected }) = &self.difference {
            let shown = |value: &Value| cut(value.to_string());
            let name = match pointer.strip_prefix('/') {
                Some(path) => format!("`{}`", path.replace('/', ".")),
                None => "the event".into(),
            };
            match written {
                Some(written) if written == read => write!(f, "{name} arrives as {}", shown(read)),
                Some(written) => {
                    write!(f, "{name} is written as {} and read as {}", shown(written), shown(read))
                }
                None => write!(f, "{name} is left out and read as {}", shown(read)),
            }?;
            expected.iter().try_for_each(|expected| write!(f, ", not {}", shown(expected)))?;
            writeln!(f)?;
        }
        write!(f, "{} writes {}{body}", self.writer, cut(self.event.to_string()))?;
        write!(
            f,
            "\nas {}",
            if self.bytes.is_empty() {
                "no bytes".into()
            } else {
                format!("the bytes {}", cut(self.bytes.clone()))
            }
        )?;
        self.read
            .iter()
            .try_for_each(|read| write!(f, "\n{} reads {}", self.reader, cut(read.to_string())))?;
        self.expected.iter().try_for_each(|expected| {
            write!(f, "\nwhere it expects {}", cut(expected.to_string()))
        })?;
        // Readers do not check constraints, so a broken one is no failure.
        let outcome = if self.read.is_some() { "does not allow that" } else { "fails" };
        self.error
            .iter()
            .try_for_each(|error| write!(f, "\n{} {outcome}: {}", self.reader, cut(error.clone())))
    }
}
