//! Predicts what a registry refuses between the `.proto` files of two revisions.
//!
//! A registry pairs messages by name and fields by number. It does not look at enums, reservations or field names.

use super::{Refusal, descend, either, origin};
use eventpact_model::diagnostic::Origin;
use eventpact_model::format::Wire;
use eventpact_model::format::protobuf::{Item, Label, Member, Package, Slot, scalar};
use eventpact_model::schema::{Shape, Type};
use foldhash::HashMap;
use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};

pub(super) fn refusals(writer: &Wire, reader: &Wire) -> Vec<Refusal> {
    let packages = (Package::without_files(writer), Package::without_files(reader));
    let (writer, reader) = (Side::new(writer, &packages.0), Side::new(reader, &packages.1));
    let mut walk = Walk { writer: &writer, reader: &reader, found: Vec::new() };
    walk.run();
    walk.found
}

/// A field's type, as far as a registry tells types apart.
#[derive(Clone, Copy, PartialEq)]
enum FieldType<'a> {
    /// Integers, booleans and enums.
    Varint,
    Float,
    Double,
    /// Strings and bytes.
    Delimited,
    Message(&'a str),
}

struct Side<'a> {
    wire: &'a Wire,
    package: &'a Package,
    /// Each message's key in [`Wire::types`], by its Protobuf name. Wrappers are not here.
    sources: HashMap<&'a str, &'a str>,
}

impl<'a> Side<'a> {
    fn new(wire: &'a Wire, package: &'a Package) -> Self {
        let named = package.messages.iter().map(|(source, message)| (&*message.name, &**source));
        Self { wire, package, sources: named.collect() }
    }

    /// `None` if there is no such message.
    fn members(&self, message: &str) -> Option<Cow<'a, [Member]>> {
        if let Some(source) = self.sources.get(message) {
            return Some(Cow::from(&self.package.messages[*source].members));
        }
        let slot = self.package.wrappers.get(message)?.clone();
        let name = slot.wrapped_name().to_owned();
        Some(vec![Member { source: name.clone(), name, number: 1, slot }].into())
    }

    /// The kind of a field's values, and the name of their type.
    fn item(&self, slot: &Slot) -> (FieldType<'a>, &'a str) {
        let message = |name| (FieldType::Message(name), name);
        match &slot.item {
            Item::Wrapper(inner) => message(self.package.wrapper_name(inner)),
            Item::Value(Type::Named(source)) => {
                let name = self.package.type_name(source);
                match self.wire.types[source].shape {
                    Shape::Enum { .. } => (FieldType::Varint, name),
                    _ => message(name),
                }
            }
            Item::Value(ty) => match scalar(ty) {
                None => message("google.protobuf.Timestamp"),
                Some(name @ "float") => (FieldType::Float, name),
                Some(name @ "double") => (FieldType::Double, name),
                Some(name @ ("string" | "bytes")) => (FieldType::Delimited, name),
                Some(name) => (FieldType::Varint, name),
            },
        }
    }

    fn spelling(&self, slot: &Slot) -> String {
        let (_, name) = self.item(slot);
        match slot.label {
            Label::Plain | Label::Branch => name.to_owned(),
            Label::Optional => format!("optional {name}"),
            Label::Repeated => format!("repeated {name}"),
            Label::Map => format!("map<string, {name}>"),
        }
    }
}

/// One of the writer's messages, and the first field that leads to it.
#[derive(Clone)]
struct Visit<'a> {
    message: &'a str,
    path: Option<String>,
    origin: Origin,
    /// If the reader lacks this message, that follows from a cause that is already reported.
    explained: bool,
}

struct Walk<'a> {
    writer: &'a Side<'a>,
    reader: &'a Side<'a>,
    found: Vec<Refusal>,
}

impl<'a> Walk<'a> {
    fn run(&mut self) {
        let (wire, package) = (self.writer.wire, self.writer.package);
        let state = |side: &Side<'a>| origin(side.wire, &side.wire.state, None);
        let top = either(state(self.reader), state(self.writer));
        let root = |source: &'a String| Visit {
            message: package.type_name(source),
            path: None,
            origin: top.clone(),
            explained: false,
        };
        if package.name != self.reader.package.name {
            let (was, now) = (&package.name, &self.reader.package.name);
            let reason = format!("the writer's package is `{was}`, and the reader's is `{now}`");
            self.refuse(&root(&wire.value), reason);
        }
        let key = wire.key.iter().filter(|_| self.reader.wire.key.is_some());
        let mut pending: VecDeque<Visit> = [&wire.value].into_iter().chain(key).map(root).collect();
        let mut seen = HashSet::new();
        while let Some(visit) = pending.pop_front() {
            if seen.insert(visit.message) {
                pending.extend(self.message(&visit));
            }
        }
    }

    /// Compares one message with the reader's of that name, and returns the messages that it leads to.
    fn message(&mut self, visit: &Visit<'a>) -> Vec<Visit<'a>> {
        let name = visit.message;
        let Some(written) = self.writer.members(name) else { return Vec::new() };
        let read = self.reader.members(name);
        let read = read.as_deref();
        if read.is_none() && !visit.explained {
            let reason = format!("the writer has the message `{name}`, and the reader does not");
            self.refuse(visit, reason);
        }
        let by_number: HashMap<u32, &Member> =
            read.into_iter().flatten().map(|member| (member.number, member)).collect();
        let kept = || written.iter().filter(|member| by_number.contains_key(&member.number));
        let is_branch = |member: &Member| member.slot.label == Label::Branch;
        let reads_oneof = read.into_iter().flatten().any(is_branch);
        if reads_oneof && kept().filter(|member| !is_branch(member)).count() > 1 {
            let reason = format!(
                "fields that the writer's `{name}` sets together are in one `oneof` for the reader"
            );
            self.refuse(visit, reason);
        }
        // Only a `oneof` that goes with all its members may lose any.
        let oneof_survives = reads_oneof || kept().next().is_some();
        let mut next = Vec::new();
        for member in written.iter() {
            let counterpart = by_number.get(&member.number).copied();
            let is_scalar = matches!(&member.slot.item, Item::Value(ty) if scalar(ty).is_some());
            if is_scalar && counterpart.is_some_and(|it| it.slot == member.slot) {
                continue;
            }
            let mut field = self.field(visit, member, counterpart);
            let reason = match counterpart {
                Some(counterpart) => self.mismatch(member, counterpart),
                None => (is_branch(member) && oneof_survives).then(|| {
                    format!("the writer's `oneof` has `{}`, and the reader's does not", member.name)
                }),
            };
            field.explained = read.is_none() || reason.is_some();
            reason.into_iter().for_each(|reason| self.refuse(&field, reason));
            if let (FieldType::Message(message), _) = self.writer.item(&member.slot) {
                next.push(Visit { message, ..field.clone() });
            }
            if let Some(message) = self.body(name, member) {
                next.push(Visit { message, ..field });
            }
        }
        next
    }

    /// The place of a member. A wrapper's has none of its own.
    fn field(&self, visit: &Visit<'a>, written: &Member, read: Option<&Member>) -> Visit<'a> {
        let mut field = visit.clone();
        if let Some(holder) = self.writer.sources.get(visit.message) {
            let name = &read.unwrap_or(written).source;
            field.path = descend(self.writer.wire, holder, visit.path.as_deref(), name);
            let declared = origin(self.writer.wire, holder, Some(&written.source));
            field.origin = either(declared, &field.origin);
        }
        if let Some(holder) = self.reader.sources.get(visit.message) {
            let declared = origin(self.reader.wire, holder, read.map(|read| &*read.source));
            field.origin = either(declared, &field.origin);
        }
        field
    }

    /// The body of a claim check is a message of the value's file too.
    fn body(&self, message: &str, member: &Member) -> Option<&'a str> {
        let holder = self.writer.sources.get(message)?;
        let mut bodies = self.writer.wire.bodies.iter();
        let body = bodies.find(|body| body.holder == *holder && body.field == member.source)?;
        Some(self.writer.package.type_name(&body.record))
    }

    fn mismatch(&self, written: &Member, read: &Member) -> Option<String> {
        let (was, now) = (&written.slot, &read.slot);
        let kind = self.writer.item(was).0;
        // Repeated numbers are packed. A registry sees that only where both fields have a label.
        let repacked = matches!(kind, FieldType::Varint | FieldType::Float | FieldType::Double)
            && matches!(
                (was.label, now.label),
                (Label::Optional, Label::Repeated) | (Label::Repeated, Label::Optional)
            );
        let differs = kind != self.reader.item(now).0
            || (was.label == Label::Map) != (now.label == Label::Map)
            || repacked;
        differs.then(|| {
            let (was, now) = (self.writer.spelling(was), self.reader.spelling(now));
            format!("field {} is `{was}` for the writer and `{now}` for the reader", read.number)
        })
    }

    fn refuse(&mut self, at: &Visit, reason: String) {
        self.found.push(Refusal { path: at.path.clone(), reason, origin: at.origin.clone() });
    }
}
