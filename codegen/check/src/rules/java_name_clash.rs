use super::{Design, Judge, Verdict};
use eventpact_model::format::{Clash, Wire, avro, protobuf};
use eventpact_model::schema::{Format, Shape};
use std::collections::HashSet;

rule! {
    /// The Java that is generated from a schema does not compile.
    ///
    /// For example, Avro's compiler gives `user_id` and `userId` the same getter, and `protoc` gives every message a
    /// nested class named `Builder`. A Java consumer cannot rename these. `generate` writes an Avro and a Protobuf
    /// schema whatever the contract's format, so the rule checks both.
    ///
    /// Change the clashing name before the contract is published. Set the rule to `allow` if nobody generates Java.
    "java-name-clash", Design, Judge::Design(judge)
}

fn judge(design: &Design) -> Vec<Verdict> {
    let wire = design.wire;
    let mut found =
        [("Avro", avro::java_clashes(wire)), ("Protobuf", protobuf::java_clashes(wire))];
    let is_protobuf = design.contract.format == Format::Protobuf;
    if is_protobuf {
        found.reverse();
    }
    let (mut seen, mut verdicts) = (HashSet::new(), Vec::new());
    for (format, clashes) in &found {
        let new = clashes.iter().filter(|&it| seen.insert((&it.ty, &it.member)));
        verdicts.extend(new.map(|clash| verdict(design, wire, format, clash)));
    }
    if is_protobuf
        && wire.key.is_some()
        && protobuf::Package::new(wire).key.is_some_and(|key| key.unescaped.is_some())
    {
        verdicts.push(Verdict::on_key(
            design.contract,
            "key_format",
            "the key's `.proto` file needs an option for Java, which its registered schema cannot get without a new id",
            "have producers in Java take the key's id from the registry, with `use.latest.version`, and register none",
        ));
    }
    verdicts
}

fn verdict(design: &Design, wire: &Wire, format: &str, clash: &Clash) -> Verdict {
    let (definition, member) = (&wire.types[&clash.ty], clash.member.as_deref());
    let origin = member.and_then(|name| match &definition.shape {
        Shape::Record { fields } => fields.iter().find(|it| it.name == name).map(|it| &it.origin),
        Shape::Enum { symbols, .. } => {
            symbols.iter().find(|it| it.name == name).map(|it| &it.origin)
        }
        Shape::Union { branches } => {
            branches.iter().find(|it| it.name == name).map(|it| &it.origin)
        }
    });
    let at = origin.unwrap_or(&definition.origin).0.as_ref();
    let mut holders = design.members.iter().filter(|_| clash.ty != wire.state);
    let holder = holders.find(|(_, field)| field.ty.named() == Some(&clash.ty));
    let path = Vec::from_iter(holder.map(|(path, _)| &**path).into_iter().chain(member));
    let message = format!("the Java for the {format} schema may not compile: {}", clash.reason);
    Verdict {
        path: (!path.is_empty()).then(|| path.join(".")),
        at: at.or(design.contract.origin("contract")).cloned(),
        ..Verdict::new(message, "choose another name")
    }
}
