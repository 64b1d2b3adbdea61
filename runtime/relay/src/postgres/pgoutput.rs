//! The messages of pgoutput, protocol 1, that lie between a transaction's begin and its commit.

use bytes::{Buf, Bytes};

pub enum Entry {
    Relation(Relation),
    /// With its table's id.
    Row(u32, Change),
    Truncate(Vec<u32>),
    /// An origin or a type.
    Other,
}

/// A table as it was when its next rows were written.
pub struct Relation {
    pub id: u32,
    pub name: String,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub name: String,
    /// Whether the log has its old value.
    pub identifies: bool,
}

pub enum Change {
    Insert(Vec<Value>),
    /// The old row is there if its identity has changed or is the whole row.
    Update(Option<Vec<Value>>, Vec<Value>),
    Delete(Vec<Value>),
}

#[derive(Debug, PartialEq)]
pub enum Value {
    /// In an old row, also a column outside the identity.
    Null,
    /// A large value that the update did not touch.
    Unchanged,
    Given(Bytes),
}

impl Relation {
    pub fn place(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|it| it.name == column)
    }
}

impl Change {
    /// About the memory that it holds.
    pub fn weight(&self) -> usize {
        let rows = match self {
            Self::Insert(row) | Self::Delete(row) => [Some(row), None],
            Self::Update(old, new) => [old.as_ref(), Some(new)],
        };
        let length = |value: &Value| if let Value::Given(bytes) = value { bytes.len() } else { 0 };
        rows.into_iter().flatten().flatten().map(|value| size_of::<Value>() + length(value)).sum()
    }
}

/// `None` if it is cut short or of an unknown kind.
pub fn parse(mut data: Bytes) -> Option<Entry> {
    let data = &mut data;
    let kind = data.try_get_u8().ok()?;
    if matches!(kind, b'O' | b'Y') {
        return Some(Entry::Other);
    }
    let number = data.try_get_u32().ok()?;
    let change = match kind {
        b'R' => return relation(number, data).map(Entry::Relation),
        b'T' => {
            let _options = data.try_get_u8().ok()?;
            return (0..number)
                .map(|_| data.try_get_u32().ok())
                .collect::<Option<_>>()
                .map(Entry::Truncate);
        }
        b'I' => Change::Insert(row(data)?),
        b'D' => Change::Delete(row(data)?),
        b'U' if data.first() == Some(&b'N') => Change::Update(None, row(data)?),
        b'U' => Change::Update(Some(row(data)?), row(data)?),
        _ => return None,
    };
    Some(Entry::Row(number, change))
}

fn relation(id: u32, data: &mut Bytes) -> Option<Relation> {
    let (_schema, name, _identity) = (text(data)?, text(data)?, data.try_get_u8().ok()?);
    let count = data.try_get_u16().ok()?;
    let column = |_| {
        let (flags, name, _type_and_modifier) =
            (data.try_get_u8().ok()?, text(data)?, data.try_get_u64().ok()?);
        Some(Column { name, identifies: flags & 1 == 1 })
    };
    Some(Relation { id, name, columns: (0..count).map(column).collect::<Option<_>>()? })
}

fn text(data: &mut Bytes) -> Option<String> {
    let bytes = data.split_to(data.iter().position(|byte| *byte == 0)? + 1);
    Some(String::from_utf8_lossy(&bytes[..bytes.len() - 1]).into())
}

fn row(data: &mut Bytes) -> Option<Vec<Value>> {
    let (_new_or_old, count) = (data.try_get_u8().ok()?, data.try_get_u16().ok()?);
    let value = |_| match data.try_get_u8().ok()? {
        b'n' => Some(Value::Null),
        b'u' => Some(Value::Unchanged),
        b't' | b'b' => {
            let length = data.try_get_u32().ok()? as usize;
            (length <= data.len()).then(|| Value::Given(data.split_to(length)))
        }
        _ => None,
    };
    (0..count).map(value).collect()
}

#[test]
fn a_message_is_read_whole_or_not_at_all() {
    let update: &[u8] = b"U\0\0\0\x07K\0\x02t\0\0\0\x011nN\0\x02t\0\0\0\x012u";
    let Some(Entry::Row(7, Change::Update(Some(old), new))) = parse(update.into()) else {
        panic!("no update")
    };
    assert_eq!(old, [Value::Given("1".into()), Value::Null]);
    assert_eq!(new, [Value::Given("2".into()), Value::Unchanged]);
    let table: &[u8] = b"R\0\0\0\x07public\0item\0d\0\x01\x01id\0\0\0\0\x17\xff\xff\xff\xff";
    let Some(Entry::Relation(relation)) = parse(table.into()) else { panic!("no relation") };
    assert!(
        relation.name == "item"
            && relation.columns[0].identifies
            && relation.place("id") == Some(0)
    );
    for whole in [update, table, b"T\0\0\0\x01\0\0\0\0\x07"] {
        assert!((0..whole.len()).all(|end| parse(whole[..end].into()).is_none()));
    }
}
