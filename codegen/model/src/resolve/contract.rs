//! Resolves one declared contract: applies the defaults, and checks its settings against each other.

use super::types::{self, Scope};
use super::{Entry, adoption, numbers, ownership};
use crate::diagnostic::{Diagnostic, Diagnostics, Spanned};
use crate::format::Wire;
use crate::lock::Lock;
use crate::schema::{
    Compatibility, Contract, Envelope, Format, Framing, Key, KeyFormat, Kind, Registry, Shape,
    Status, Strategy, Stream, Type, Types,
};
use crate::syntax::yaml::{Node, Value};
use crate::syntax::{
    DeclaredContract, DeclaredField, DeclaredKey, DeclaredShape, DeclaredType, Details, Selected,
    Selection, Settings, Source, Text,
};
use foldhash::{HashMap, HashMapExt};
use heck::ToUpperCamelCase;

/// Emitters follow named types by recursion.
const MAX_TYPE_DEPTH: usize = 64;

pub fn resolve(
    mut declared: DeclaredContract,
    settings: &Settings,
    shared: &Scope,
    lock: Option<Lock>,
    diagnostics: &mut Diagnostics,
) -> Option<Entry> {
    let errors = diagnostics.errors();
    let (record, declared_types) = declared_types(&mut declared, shared, diagnostics);
    let scope = types::resolve(&declared_types, Some(shared), diagnostics);
    let mut types = Types::new();
    reach(&record, &scope, 0, &mut types).map_err(|error| diagnostics.push(*error)).ok()?;
    let damaged = types.keys().any(|name| scope.damage(name).is_some());
    let lost =
        Vec::from_iter(types.keys().filter_map(|name| scope.damage(name)).flatten().cloned());
    // Fields that it still shared would be copied to be numbered.
    drop(scope);

    let mut contract = with_settings(&declared, settings, record, types);
    if declared.complete {
        check_settings(&contract, &declared, diagnostics);
    }
    let key = key(&declared, &contract, &lost, diagnostics);
    let mut source = declared.source.take().filter(|_| key.is_some());
    contract.key = key.unwrap_or(Key::Generated);
    let history = lock.as_ref().map_or(&[][..], |lock| &lock.revisions);
    numbers::assign(&mut contract, history, diagnostics);
    let wire = Wire::new(&contract);
    check_wire_names(&contract, &wire, diagnostics);
    adoption::check(&wire, diagnostics);
    let complete = declared.complete
        && !damaged
        && settings.namespace.is_some()
        && diagnostics.errors() == errors;

    let knows_path = |now: &Contract, path: &str| {
        damaged || now.has_path(path) || history.last().is_some_and(|last| last.has_path(path))
    };
    ownership::apply(&mut contract, &declared, settings, knows_path, diagnostics);
    match &mut source {
        Some(Source::Tables(source)) => forget(&mut source.select, &lost),
        Some(Source::Streams(source)) => forget(&mut source.select, &lost),
        None => {}
    }
    Some(Entry {
        wire,
        contract,
        source,
        waivers: declared.waivers,
        lock,
        imported: false,
        uses: None,
        complete,
    })
}

/// The contract's own types, with a record for its fields and an enum for its reasons. Returns that record's name too.
fn declared_types(
    declared: &mut DeclaredContract,
    shared: &Scope,
    diagnostics: &mut Diagnostics,
) -> (String, Vec<DeclaredType>) {
    let (mut types, mut fields) =
        (std::mem::take(&mut declared.types), std::mem::take(&mut declared.fields));
    let free = |mut name: String, suffix: &str, types: &[DeclaredType]| {
        while shared.declaration(&name).is_some() || types.iter().any(|ty| ty.name.value == name) {
            name += suffix;
        }
        name
    };
    let record = free(declared.name.to_upper_camel_case(), "Event", &types);
    if let (Some(Kind::Composite), Some(first)) = (declared.kind, declared.reasons.first()) {
        if let Some(index) = fields.iter().position(|field| field.name.value == Contract::REASON) {
            let error =
                Diagnostic::error("duplicate-name", "a composite already has the field `reason`");
            diagnostics.push(
                error
                    .at(&fields.remove(index).name.span)
                    .help("rename this field; `reasons` gives that one its symbols"),
            );
        }
        let text = |value: &str| Spanned { value: value.to_owned(), span: first.span.clone() };
        let name = text(&free(format!("{record}Reason"), "Kind", &types));
        let description = Some("Why the state changed.".to_owned());
        let default = Some(Node {
            span: first.span.clone(),
            value: Value::Scalar { text: first.value.clone(), plain: false },
        });
        let details = Details { description: description.clone(), default, ..Details::default() };
        fields.push(DeclaredField {
            name: text(Contract::REASON),
            ty: Some(name.clone()),
            details: details.into(),
        });
        let shape =
            DeclaredShape::Enum { symbols: declared.reasons.clone(), default: Some(first.clone()) };
        types.push(DeclaredType {
            name,
            description,
            wire_name: None,
            numbers: Vec::new(),
            reserved: Vec::new(),
            shape: Some(shape),
        });
    }
    types.push(DeclaredType {
        name: Spanned { value: record.clone(), span: declared.name.span.clone() },
        description: declared.description.clone(),
        wire_name: declared.wire_name.clone(),
        numbers: Vec::new(),
        reserved: declared.reserved.clone(),
        shape: Some(DeclaredShape::Record(fields)),
    });
    (record, types)
}

fn reach(
    name: &str,
    scope: &Scope,
    depth: usize,
    reached: &mut Types,
) -> Result<(), Box<Diagnostic>> {
    let Some(definition) = scope.get(name).filter(|_| !reached.contains_key(name)) else {
        return Ok(());
    };
    if depth > MAX_TYPE_DEPTH {
        let error = Diagnostic::error(
            "limit-exceeded",
            format!("`{name}` is past the limit of {MAX_TYPE_DEPTH} types inside each other"),
        );
        return Err(error.at(&definition.origin).help("flatten the event").into());
    }
    reached.insert(name.into(), definition.clone());
    definition
        .member_types()
        .into_iter()
        .filter_map(Type::named)
        .try_for_each(|inner| reach(inner, scope, depth + 1, reached))
}

fn with_settings(
    declared: &DeclaredContract,
    settings: &Settings,
    record: String,
    types: Types,
) -> Contract {
    fn either<T: Copy>(own: &Option<Spanned<T>>, project: &Option<Spanned<T>>, default: T) -> T {
        own.as_ref().or(project.as_ref()).map_or(default, |setting| setting.value)
    }
    let text = |text: &Option<Text>| text.as_ref().map(|text| text.value.clone());
    let (own, project) = (&declared.overrides, &settings.defaults);
    let kind = declared.kind.unwrap_or(Kind::Fact);
    let format = either(&own.format, &project.format, Format::Avro);
    let compatibility =
        either(&own.compatibility, &project.compatibility, Compatibility::FullTransitive);
    // Registries refuse safe Protobuf and JSON changes in the forward direction.
    let registry_level = match format {
        Format::Avro => compatibility,
        _ if compatibility.backward() => Compatibility::BackwardTransitive,
        _ => Compatibility::None,
    };
    Contract {
        namespace: text(&settings.namespace).unwrap_or("unnamed".into()),
        name: declared.name.value.clone(),
        version: declared.version,
        owner: text(&declared.owner).unwrap_or_default(),
        status: declared.status.unwrap_or(Status::Active),
        sunset: declared.sunset.map(|date| date.to_string()),
        scope: declared.scope.unwrap_or(crate::schema::Scope::External),
        topic: text(&declared.topic).unwrap_or_default(),
        kind,
        key: Key::Generated,
        key_format: declared.key_format.unwrap_or(KeyFormat::Text),
        stream: declared.stream.unwrap_or(if kind == Kind::Delta {
            Stream::AppendOnly
        } else {
            Stream::Changelog
        }),
        envelope: declared.envelope.unwrap_or(Envelope::None),
        format,
        framing: either(&own.framing, &project.framing, Framing::Confluent),
        compatibility,
        registry: Registry {
            subject: text(&declared.subject),
            strategy: declared.strategy.unwrap_or(Strategy::Topic),
            compatibility: declared.registry_compatibility.unwrap_or(registry_level),
        },
        partitions: own.partitions.or(project.partitions),
        retention: declared.retention,
        max_event_bytes: own
            .max_event_bytes
            .or(project.max_event_bytes)
            .unwrap_or(crate::schema::MAX_EVENT_BYTES),
        access: Default::default(),
        consumers: Default::default(),
        record,
        types,
        origins: declared.origins.clone(),
    }
}

fn check_settings(contract: &Contract, declared: &DeclaredContract, diagnostics: &mut Diagnostics) {
    let Contract { kind, status, format, .. } = *contract;
    let mut refuse = |wrong: bool, key: &str, message: &str, help: &str| {
        if wrong {
            diagnostics.push(
                Diagnostic::error("conflicting-settings", message)
                    .at(contract.origin(key))
                    .help(help),
            );
        }
    };
    let has_sunset = declared.sunset.is_some();
    refuse(
        status == Status::Deprecated && !has_sunset,
        "status",
        "a deprecated contract needs a `sunset`",
        "add the date from which it may be retired, such as `sunset: 2030-01-31`",
    );
    refuse(
        matches!(status, Status::Draft | Status::Active) && has_sunset,
        "sunset",
        "only a deprecated or retired contract has a `sunset`",
        "add `status: deprecated`",
    );
    refuse(
        kind == Kind::Composite && declared.reasons.is_empty(),
        "kind",
        "a composite needs `reasons`",
        "list them, such as `reasons: [UPDATED, PRICE_CHANGED]`",
    );
    refuse(
        kind != Kind::Composite && !declared.reasons.is_empty(),
        "reasons",
        "only a composite has `reasons`",
        "add `kind: composite`",
    );
    refuse(
        kind == Kind::Delta && contract.stream == Stream::Changelog,
        "stream",
        "compaction would erase all but the last delta of each key",
        "write `stream: append_only`",
    );
    refuse(
        kind == Kind::Delta && contract.envelope != Envelope::None,
        "envelope",
        "a delta has no state for an envelope to hold",
        "remove `envelope`, or write `kind: fact`",
    );
    refuse(
        contract.framing == Framing::SingleObject && format != Format::Avro,
        "framing",
        &format!("`single_object` framing is Avro's, and this contract's format is `{format}`"),
        "write `framing: confluent` or `framing: none`",
    );
    refuse(
        declared.subject.is_some() && declared.strategy.is_some(),
        "registry",
        "`subject` and `strategy` both name the subject",
        "keep one of them",
    );
}

/// `None` after an error.
fn key(
    declared: &DeclaredContract,
    contract: &Contract,
    lost: &[String],
    diagnostics: &mut Diagnostics,
) -> Option<Key> {
    let DeclaredKey::Fields(names) = declared.key.as_ref()? else { return Some(Key::Generated) };
    let invalid = |message: String| Diagnostic::error("invalid-key", message);
    if names.is_empty() {
        diagnostics.push(
            invalid("the key has no fields".into())
                .at(contract.origin("key"))
                .help("list some, or write `key: generated`"),
        );
    }
    let mut valid = !names.is_empty();
    for (index, name) in names.iter().enumerate() {
        let is_enum = |ty: &str| matches!(contract.types[ty].shape, Shape::Enum { .. });
        let refuse = |problem: &str, help: &str| {
            Some(invalid(format!("`{}` cannot be in the key: {problem}", name.value)).help(help))
        };
        let problem = match contract.root().field(name) {
            None if lost.contains(&name.value)
                || contract.fields().is_empty() && !declared.complete =>
            {
                None
            }
            None => Some(
                invalid(format!("the key names `{}`, which is not a field", name.value))
                    .help("add that field")
                    .suggest(name, contract.fields().iter().map(|field| &field.name)),
            ),
            Some(_) if names[..index].iter().any(|earlier| earlier.value == name.value) => {
                refuse("it is there already", "list it once")
            }
            Some(_) if contract.kind == Kind::Composite && name.value == Contract::REASON => {
                refuse("it differs from event to event", "key the state")
            }
            Some(field) if field.ty.is_optional() => {
                refuse("it is optional", "make the field required")
            }
            Some(field) if field.claim_check => refuse("it is a claim check", "key by an id"),
            Some(field) => match &field.ty {
                Type::String | Type::Int32 | Type::Int64 | Type::Uuid | Type::Date => continue,
                Type::Timestamp | Type::LocalTimestamp => continue,
                Type::Named(ty) if is_enum(ty) => continue,
                ty => refuse(
                    &format!("its type is `{ty}`"),
                    "a key's fields are strings, integers, UUIDs, dates, enums, or a `timestamp` or `local_timestamp`",
                ),
            },
        };
        valid = false;
        diagnostics.extend(problem.map(|problem| problem.at(&name.span)));
    }
    valid.then(|| Key::Fields(names.iter().map(|name| name.value.clone()).collect()))
}

fn check_wire_names(contract: &Contract, wire: &Wire, diagnostics: &mut Diagnostics) {
    let key = wire.key.as_ref().map(|_| format!("{}Key", contract.record));
    let mut taken = HashMap::new();
    for (name, definition) in &contract.types {
        let full = wire.full_name(name);
        let error =
            |message: String| Diagnostic::error("invalid-name", message).at(&definition.origin);
        let package = full.rsplit_once('.').map_or("", |(package, _)| package);
        if let Some(first) = taken.insert(full, name) {
            diagnostics.push(
                error(format!("`{first}` and `{name}` are both `{full}` on the wire"))
                    .help("give each its own `wire_name`"),
            );
        } else if key.as_ref() == Some(name) {
            diagnostics.push(
                error(format!("`{name}` is the name of the key's record, which must never change"))
                    .help("rename this type"),
            );
        } else if package.is_empty() && is_reused_from_a_namespace(wire, name) {
            let message = format!(
                "`{full}` has no namespace, so Avro cannot refer to it from a type that has one"
            );
            diagnostics.push(error(message).help(
                "give it a namespace, or give every type of the contract a `wire_name` without one",
            ));
        } else if definition.wire_name.is_some()
            && contract.format == Format::Protobuf
            && package != wire.package()
        {
            let message = format!(
                "`{full}` is outside the package `{}`, and a Protobuf schema has one package",
                wire.package()
            );
            diagnostics.push(
                error(message).help("give the contract and its types `wire_name`s in one package"),
            );
        }
    }
}

/// A type is defined at its first use, and only later uses need its name.
fn is_reused_from_a_namespace(wire: &Wire, name: &str) -> bool {
    let uses = wire.types.iter().flat_map(|(holder, definition)| {
        definition
            .member_types()
            .into_iter()
            .filter(|ty| ty.named() == Some(name))
            .map(move |_| holder)
    });
    let holders: Vec<&String> = uses.collect();
    holders.len() + usize::from(name == wire.value) > 1
        && holders.iter().any(|holder| wire.full_name(holder).contains('.'))
}

/// Drops the mapping of fields that an error left out, which the plan would take for a second mistake.
fn forget(select: &mut Vec<Selection>, lost: &[String]) {
    select.retain(|selection| !lost.contains(&selection.field.value));
    for selection in select {
        let mut next = Some(&mut selection.value);
        while let Some(Selected::Nested(nested)) = next {
            nested.select.iter_mut().for_each(|select| forget(select, lost));
            next = nested.value.as_mut();
        }
    }
}
