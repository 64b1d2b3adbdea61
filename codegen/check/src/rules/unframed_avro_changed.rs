use super::{Change, Judge, Verdict};
use eventpact_model::format::{Wire, avro};
use eventpact_model::schema::{Compatibility, Contract, Format, Framing};

rule! {
    /// The schema of an Avro contract with `framing: none` changed.
    ///
    /// Avro's bytes have no names or tags, so a reader must know the exact schema that wrote them. Without framing it
    /// can only assume its own. Even a new optional field or a change in field order then breaks the reader.
    ///
    /// Start the next version with `framing: single_object`, which needs no registry, or `confluent`.
    "unframed-avro-changed", Encoding, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let (old, new) = (change.old, change.new);
    let unframed =
        |contract: &Contract| contract.format == Format::Avro && contract.framing == Framing::None;
    let form = |wire: &Wire| avro::canonical_form(&avro::schema(wire, &wire.value));
    let promised =
        old.compatibility != Compatibility::None || new.compatibility != Compatibility::None;
    (promised && unframed(old) && unframed(new) && form(change.wires.0) != form(change.wires.1))
        .then(|| {
            change.verdict(
                "fields",
                "unframed Avro cannot evolve: a reader cannot tell which schema wrote an event",
                "undo the change",
            )
        })
}
