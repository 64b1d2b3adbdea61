//! `encode --container` and `decode --container`: events as an Avro object container file.
//!
//! `apache-avro` reads and writes the file: its header, blocks and codecs. The events pass through eventpact's own
//! codec and resolution, so a file holds and gives exactly the values that a topic would.

use super::{finding, input, invalid, text};
use crate::invocation::{Failure, Outcome, print};
use anyhow::Context;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use apache_avro::{Reader, Schema, Writer};
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::format::{Wire, avro, descriptor};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Format};
use eventpact_wire::avro::{Plan, RootName};
use eventpact_wire::dynamic::{self, Codec, Part};
use std::io::{BufWriter, ErrorKind, Write};

/// The bytes that end a file's header and each of its blocks.
const SYNC_MARKER: usize = 16;

/// A contract's Avro schema and codec, whatever the format of its topic.
fn as_avro(contract: &Contract) -> Outcome<(String, Codec)> {
    let contract = Contract { format: Format::Avro, ..contract.clone() };
    let wire = Wire::new(&contract);
    Ok((avro::schema(&wire, &wire.value).to_string(), Codec::new(&descriptor(&contract, &wire))?))
}

/// Writes nothing unless every line is a valid event. `compression` is a codec's name in the Avro specification.
pub fn encode(entry: &Entry, writer: &Contract, compression: &str) -> Outcome {
    let (schema, codec) = as_avro(writer)?;
    let schema = Schema::parse_str(&schema)
        .context("the contract's schema cannot be used in an Avro container file")?;
    let datums = GenericDatumReader::builder(&schema).build()?;
    let mut file = Writer::with_codec(
        &schema,
        Vec::new(),
        compression.parse().ok().context("no such codec")?,
    )?;
    for (number, line) in (1..).zip(text(&input()?)?.lines()) {
        if line.trim().is_empty() {
            continue;
        }
        let body = codec.parse(Part::Value, line).and_then(|event| {
            codec.validate(Part::Value, &event)?;
            codec.encode(Part::Value, &event)
        });
        let body = body.map_err(|error| at(invalid(entry, &error), "line", number))?;
        // The library's messages quote values.
        let refused =
            |_| at(unreadable(entry, "apache-avro cannot hold this event"), "line", number);
        let value = datums.read_value(&mut &body[..]).map_err(refused)?;
        file.unvalidated_append_value(value).map_err(refused)?;
    }
    print(file.into_inner()?)
}

/// Prints each record as a consumer of today's contract reads it, up to the first that it cannot.
pub fn decode(entry: &Entry) -> Outcome {
    let (schema, codec) = as_avro(&entry.contract)?;
    let input = input()?;
    let rest = std::cell::Cell::new(&input[..]);
    let mut file = Reader::new(Cursor(&rest)).map_err(|error| {
        finding(unreadable(entry, &format!("this is not an Avro container file: {error}")))
    })?;
    // The library takes a file that is cut inside a block's count for a whole one.
    let header = &input[..input.len() - rest.get().len()];
    if !input.ends_with(&header[header.len() - SYNC_MARKER..]) {
        return Err(finding(unreadable(entry, "the file is cut short, or other bytes follow it")));
    }
    let written = file.writer_schema().clone();
    let plan = Plan::new(&serde_json::to_string(&written)?, &schema, RootName::Ignored);
    let plan = plan.map_err(|error| finding(invalid(entry, &error)))?;
    let datums = GenericDatumWriter::builder(&written).validate(false).build()?;

    let (mut out, mut number) = (BufWriter::new(std::io::stdout().lock()), 0);
    // The library also stops at a block with no records, which others may follow.
    while !rest.get().is_empty() {
        for value in &mut file {
            number += 1;
            let datum = value.and_then(|value| datums.write_value_to_vec(value));
            let datum = datum
                .map_err(|_| at(unreadable(entry, "the file is damaged"), "record", number))?;
            let event = plan.rewrite(&datum).and_then(|body| codec.decode(Part::Value, &body));
            let event = event.map_err(|error| at(invalid(entry, &error), "record", number))?;
            match out.write_all(&dynamic::print(&event)).and_then(|()| out.write_all(b"\n")) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
                written => written?,
            }
        }
    }
    out.flush().or_else(|error| {
        if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error.into()) }
    })
}

/// Lets the caller see how far the library has read.
struct Cursor<'a>(&'a std::cell::Cell<&'a [u8]>);

impl std::io::Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let mut rest = self.0.get();
        let count = rest.read(buffer)?;
        self.0.set(rest);
        Ok(count)
    }
}

fn unreadable(entry: &Entry, message: &str) -> Diagnostic {
    Diagnostic::error("invalid-event", message).contract(entry.contract.reference())
}

fn at(mut error: Diagnostic, unit: &str, number: u64) -> Failure {
    error.message = format!("{unit} {number}: {}", error.message);
    finding(error)
}
