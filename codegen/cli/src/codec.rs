//! `eventpact encode` and `eventpact decode`: one event from standard input to standard output.

#[cfg(feature = "container")]
mod container;

/// What stands in for it in a build without `apache-avro`.
#[cfg(not(feature = "container"))]
mod container {
    use super::{Contract, Entry, Outcome, anyhow};

    pub fn encode(entry: &Entry, _: &Contract, _: &str) -> Outcome {
        decode(entry)
    }

    pub fn decode(_: &Entry) -> Outcome {
        Err(anyhow!("`--container` needs a build of eventpact with the feature `container`").into())
    }
}

use crate::invocation::{Failure, Invocation, Needs, Outcome, find, print, report};
use anyhow::anyhow;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, quoted};
use eventpact_model::format::{Wire, descriptor};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Envelope, Key};
use eventpact_runtime::{Error, ErrorKind};
use eventpact_wire::dynamic;
use eventpact_wire::dynamic::avro::RecordNames;
use eventpact_wire::dynamic::{Codec, Part};
use serde::de::IgnoredAny;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::Read;

/// Far above any Kafka message, and it ends an endless pipe.
const MAX_INPUT: u64 = 256 << 20;

#[derive(clap::Args)]
struct Subject {
    /// The contract, as NAME or NAME@VERSION
    contract: String,
    /// Use the bare body, without the framing (the schema id or fingerprint before it)
    #[arg(long)]
    raw: bool,
    /// Encode or decode the event's key instead of its value
    #[arg(long)]
    key: bool,
    /// Encode or decode the body of this claim-check field. Its JSON form is {"value": ...}
    #[arg(long, value_name = "FIELD", conflicts_with = "key")]
    body: Option<String>,
    /// The locked revision to use as the writer's schema [default: the contract as it is now]
    #[arg(long, value_name = "N")]
    revision: Option<usize>,
    /// Convert many events, between JSON lines and an Avro object container file
    #[arg(long, conflicts_with_all = ["raw", "key", "body"])]
    container: bool,
}

#[derive(clap::Args)]
pub struct Encode {
    #[command(flatten)]
    subject: Subject,
    /// The schema's registry id, which `confluent` framing needs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    schema_id: Option<u32>,
    /// How the container file's blocks are compressed
    #[arg(
        long,
        value_name = "NAME",
        requires = "container",
        conflicts_with = "schema_id",
        default_value = "deflate"
    )]
    #[arg(value_parser = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])]
    codec: String,
}

#[derive(clap::Args)]
pub struct Decode {
    #[command(flatten)]
    subject: Subject,
}

pub fn encode(Encode { subject, schema_id, codec }: Encode, invocation: &Invocation) -> Outcome {
    let project = invocation.load(Needs::Contracts)?;
    let entry = find(&project.model, &subject.contract)?;
    if subject.container {
        return container::encode(entry, subject.writer(entry)?, &codec);
    }
    let writer = Revision::new(subject.writer(entry)?, &subject)?;
    let (codec, part) = (&writer.codec, writer.part());
    if !subject.raw && schema_id.is_none() && codec.needs_schema_id(part) {
        return Err(anyhow!(
            "`{}` has `confluent` framing, which holds a registry id: give it with `--schema-id N`, or leave the framing out with `--raw`",
            entry.contract.reference()
        )
        .into());
    }
    let input = input()?;
    let text = text(&input)?;
    let bytes = || {
        let event = writer.parse(text)?;
        codec.validate(part, &event)?;
        let body = codec.encode(part, &event)?;
        let message = codec.frame(part, schema_id.or(Some(0)), &body)?;
        if part == Part::Value {
            codec.check_size(&message)?;
        }
        Ok(if subject.raw { body } else { message })
    };
    print(bytes().map_err(|error| finding(invalid(entry, &error)))?)
}

pub fn decode(Decode { subject }: Decode, invocation: &Invocation) -> Outcome {
    let project = invocation.load(Needs::Contracts)?;
    let entry = find(&project.model, &subject.contract)?;
    if subject.container {
        if subject.revision.is_some() {
            return Err(anyhow!(
                "a container file holds its writer's schema, so leave `--revision` out"
            )
            .into());
        }
        return container::decode(entry);
    }
    let reader = Revision::new(&entry.contract, &subject)?;
    let mut writer = Revision::new(subject.writer(entry)?, &subject)?;
    let input = input()?;
    let (fingerprint, body) = match subject.raw {
        true => (None, &input[..]),
        false => writer.codec.unframe(writer.part(), &input).map_err(|error| {
            finding(invalid(entry, &error).help("for bytes without framing, add `--raw`"))
        })?,
    };
    if let Some(fingerprint) = fingerprint.filter(|found| writer.fingerprint() != Some(*found)) {
        writer = older_writer(entry, &subject, fingerprint)?;
    }
    // No reader follows a change of format, which only a draft can make.
    let reader = if writer.contract.format == reader.contract.format { &reader } else { &writer };
    let written = (&writer.codec, writer.part());
    let event = reader.codec.decode_from(reader.part(), written, RecordNames::Ignored, body);
    let event = event.map_err(|error| {
        let error = invalid(entry, &error);
        let is_guess = fingerprint.is_none() && subject.revision.is_none();
        finding(match is_guess && locked(entry).iter().any(|old| *old != entry.contract) {
            true => error.help("if an older revision wrote it, name that with `--revision N`"),
            false => error,
        })
    })?;
    print([dynamic::print(&event), vec![b'\n']].concat())
}

/// One revision's codec, and the part that the arguments mean in it.
struct Revision<'a> {
    contract: &'a Contract,
    codec: Codec,
    key: bool,
    body: Option<String>,
}

impl<'a> Revision<'a> {
    fn new(contract: &'a Contract, subject: &Subject) -> Outcome<Self> {
        let wire = Wire::new(contract);
        let body = subject.body.as_deref().map(|field| body_record(&wire, field)).transpose()?;
        Ok(Self {
            contract,
            codec: Codec::new(&descriptor(contract, &wire))?,
            key: subject.key,
            body,
        })
    }

    fn part(&self) -> Part<'_> {
        match &self.body {
            Some(record) => Part::Body(record),
            None if self.key => Part::Key,
            None => Part::Value,
        }
    }

    fn fingerprint(&self) -> Option<u64> {
        self.codec.fingerprint(self.part())
    }

    /// A key is given as its fields alone, or as a whole event.
    fn parse(&self, text: &str) -> Result<Value, Error> {
        let given = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text).unwrap_or_default();
        let key = match &self.contract.key {
            Key::Fields(key) if self.key && given.keys().any(|name| !key.contains(name)) => key,
            _ => return self.codec.parse(self.part(), text),
        };
        let event = self.codec.parse(Part::Value, text)?;
        let state = match self.contract.envelope {
            Envelope::None => &event,
            _ if event["after"].is_null() => &event["before"],
            _ => &event["after"],
        };
        let fields = key.iter().filter_map(|name| Some((name, state.get(name)?.clone())));
        self.codec.parse(Part::Key, &fields.collect::<Value>().to_string())
    }
}

impl Subject {
    fn writer<'a>(&self, entry: &'a Entry) -> Outcome<&'a Contract> {
        let Some(number) = self.revision else { return Ok(&entry.contract) };
        let (name, revisions) = (entry.contract.reference(), locked(entry));
        revisions.get(number.wrapping_sub(1)).ok_or_else(|| match revisions.len() {
            0 => {
                anyhow!("`{name}` has no revisions yet; `eventpact lock` records the first").into()
            }
            last => anyhow!("`{name}` has no revision {number}; its lock has 1 to {last}").into(),
        })
    }
}

fn locked(entry: &Entry) -> &[Contract] {
    entry.lock.as_ref().map_or(&[], |lock| &lock.revisions)
}

/// The newest locked revision whose schema has this fingerprint.
fn older_writer<'a>(entry: &'a Entry, subject: &Subject, found: u64) -> Outcome<Revision<'a>> {
    let candidates = locked(entry).iter().rev().filter(|_| subject.revision.is_none());
    let mut revisions = candidates.filter_map(|contract| Revision::new(contract, subject).ok());
    revisions.find(|revision| revision.fingerprint() == Some(found)).ok_or_else(|| {
        let name = entry.contract.reference();
        let (whose, help) = match subject.revision {
            Some(number) => (format!("revision {number}"), "leave `--revision` out"),
            None => (
                "any revision".into(),
                "check the contract's name, and that its lock is up to date",
            ),
        };
        let message = format!("the fingerprint {found:016x} is not that of {whose} of `{name}`");
        finding(Diagnostic::error("unknown-schema", message).contract(name).help(help))
    })
}

/// `field` is a `claim_check` field's name, or `Record.field` where several share it.
fn body_record(wire: &Wire, field: &str) -> Outcome<String> {
    let paths: Vec<_> = wire.bodies.iter().map(|b| format!("{}.{}", b.holder, b.field)).collect();
    let bodies = wire.bodies.iter().zip(&paths);
    let mut named = bodies.filter(|(body, path)| body.field == field || *path == field);
    match (named.next(), named.next()) {
        (Some((body, _)), None) => Ok(body.record.clone()),
        _ if paths.is_empty() => Err(anyhow!("the contract has no `claim_check` field").into()),
        _ => Err(anyhow!("`--body` must be one of {}", quoted(&paths)).into()),
    }
}

fn input() -> Outcome<Vec<u8>> {
    let mut input = Vec::new();
    if std::io::stdin().take(MAX_INPUT + 1).read_to_end(&mut input)? as u64 > MAX_INPUT {
        return Err(anyhow!("standard input is longer than {} MiB", MAX_INPUT >> 20).into());
    }
    Ok(input)
}

fn text(input: &[u8]) -> Outcome<&str> {
    let error = Diagnostic::error("invalid-event", "standard input is not UTF-8");
    let text = str::from_utf8(input).map_err(|_| finding(error.help("save the event as UTF-8")))?;
    Ok(text.trim_start_matches('\u{feff}'))
}

fn invalid(entry: &Entry, error: &Error) -> Diagnostic {
    let rule = match error.kind() {
        ErrorKind::UnknownSchema => "unknown-schema",
        _ => "invalid-event",
    };
    Diagnostic::error(rule, error.to_string()).contract(entry.contract.reference())
}

fn finding(error: Diagnostic) -> Failure {
    let mut found = Diagnostics::default();
    found.push(error);
    report(found).err().unwrap_or(Failure::Findings)
}
