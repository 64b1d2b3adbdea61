//! Proves a finding: its example event is encoded as the writer and decoded as the reader, with the real codec.

use eventpact_check::{Direction, Example, Finding};
use eventpact_model::diagnostic::{Altered, Diagnostic, Evidence, Witness};
use eventpact_model::format::{Wire, descriptor};
use eventpact_model::schema::{Contract, Envelope};
use eventpact_runtime::Error;
use eventpact_wire::dynamic::avro::{RecordNames, Schema};
use eventpact_wire::dynamic::{Codec, Part};
use serde_json::{Value, json};

/// One schema's side of a trial.
pub trait Side {
    /// The event with its defaults filled in, and its bytes.
    fn write(&self, event: &Value) -> Result<(Value, Vec<u8>), Error>;
    fn read(&self, writer: &Self, bytes: &[u8]) -> Result<Value, Error>;
}

pub fn attach(findings: Vec<Finding<'_>>) -> impl Iterator<Item = Diagnostic> {
    findings.into_iter().map(|Finding { mut diagnostic, example, between }| {
        if let (Some((direction, example)), Some([old, new])) = (example, between) {
            diagnostic.witness = of_contracts(direction, example, direction.sides(old, new))
                .map(|it| Evidence::Codec(it).into());
        }
        diagnostic
    })
}

type Named<T> = (String, T);

fn of_contracts(
    direction: Direction,
    mut example: Example,
    (writer, reader): (Named<&Contract>, Named<&Contract>),
) -> Option<Witness> {
    if writer.1.envelope != Envelope::None && example.body.is_none() {
        example.event = json!({"op": "INSERT", "after": example.event});
        example.pointers.0.insert_str(0, "/after");
        example.pointers.1.insert_str(0, "/after");
    }
    let side = |contract: &Contract, body: Option<String>| {
        let codec = Codec::new(&descriptor(contract, &Wire::new(contract))).ok()?;
        Some(Revision { codec, body })
    };
    let (written, wanted) = example.body.clone().map(|(from, to, _)| (from, to)).unzip();
    let sides = (side(writer.1, written)?, side(reader.1, wanted)?);
    trial(direction, &example, (&writer.0, &sides.0), (&reader.0, &sides.1))
}

/// `None` if the writer itself refuses the event.
pub fn trial<S: Side>(
    direction: Direction,
    example: &Example,
    writer: (&str, &S),
    reader: (&str, &S),
) -> Option<Witness> {
    let (whole, bytes) = writer.1.write(&example.event).ok()?;
    let (read, error) = match reader.1.read(writer.1, &bytes) {
        // A value that the reader could not write itself is outside its type or its constraints.
        Ok(read) => (Some(read.clone()), reader.1.write(&read).err()),
        Err(error) => (None, Some(error)),
    };
    // Where a default is in question, the event is shown without it.
    let event = if example.expected.is_some() { example.event.clone() } else { whole };
    let (from, to) = &example.pointers;
    let difference = read.as_ref().and_then(|read| read.pointer(to)).map(|read| Altered {
        pointer: if example.unwritten { to } else { from }.clone(),
        written: event.pointer(from).filter(|_| !example.unwritten).cloned(),
        read: read.clone(),
        expected: example.expected.clone(),
    });
    let expected = example.expected.clone().and_then(|default| {
        let mut expected = read.clone()?;
        *expected.pointer_mut(to)? = default;
        Some(expected)
    });
    Some(Witness {
        writer: writer.0.into(),
        reader: reader.0.into(),
        direction: direction.sides("backward", "forward").0,
        body_of: example.body.as_ref().map(|(.., field)| field.clone()),
        event,
        bytes: hex::encode(bytes),
        read,
        error: error.as_ref().map(Error::to_string),
        expected,
        difference,
    })
}

struct Revision {
    codec: Codec,
    /// The record, if the trial is of a claim check's body.
    body: Option<String>,
}

impl Revision {
    fn part(&self) -> Part<'_> {
        self.body.as_deref().map_or(Part::Value, Part::Body)
    }
}

impl Side for Revision {
    fn write(&self, event: &Value) -> Result<(Value, Vec<u8>), Error> {
        let event = self.codec.parse(self.part(), &event.to_string())?;
        self.codec.validate(self.part(), &event)?;
        self.codec.encode(self.part(), &event).map(|bytes| (event, bytes))
    }

    fn read(&self, writer: &Self, bytes: &[u8]) -> Result<Value, Error> {
        let names = match self.part() {
            Part::Body(_) => RecordNames::CheckedBelowRoot,
            _ => RecordNames::Checked,
        };
        self.codec.decode_from(self.part(), (&writer.codec, writer.part()), names, bytes)
    }
}

impl Side for Schema {
    fn write(&self, event: &Value) -> Result<(Value, Vec<u8>), Error> {
        let bytes = self.encode(event)?;
        Ok((self.read(self, &bytes)?, bytes))
    }

    fn read(&self, writer: &Self, bytes: &[u8]) -> Result<Value, Error> {
        self.decode_from(writer, RecordNames::Checked, bytes)
    }
}
