use super::{Change, Judge, Verdict};
use eventpact_model::schema::{Branch, Compatibility, Definition, Field, Format, Shape};

rule! {
    /// A field's `avro.fixed_name` or `avro.logical_type` changed.
    ///
    /// An Avro reader rejects a `fixed` whose name differs from its own. With a different logical type it misreads the
    /// value: for example, it reads milliseconds as nanoseconds.
    ///
    /// Keep the field as it was, and add an optional one beside it.
    "avro-form-changed", Encoding, Judge::Parts(judge)
}

fn members(definition: &Definition) -> Vec<Field> {
    match &definition.shape {
        Shape::Union { branches } => branches.iter().map(Branch::as_field).collect(),
        _ => definition.fields().to_vec(),
    }
}

fn form(field: &Field) -> impl PartialEq {
    let avro = &field.avro;
    (&avro.fixed_name, &avro.logical_type, avro.precision, avro.scale.unwrap_or(0))
}

fn judge(Change { old, new, wires, .. }: &Change) -> Vec<Verdict> {
    let has_form = |definition: &Definition| match &definition.shape {
        Shape::Union { branches } => branches.iter().any(|it| it.avro != Default::default()),
        _ => definition.fields().iter().any(|it| it.avro != Default::default()),
    };
    let promised =
        old.compatibility != Compatibility::None || new.compatibility != Compatibility::None;
    if new.format != Format::Avro
        || !promised
        || !old.types.values().chain(new.types.values()).any(has_form)
    {
        return Vec::new();
    }
    let (mut verdicts, mut seen) = (Vec::new(), std::collections::HashSet::new());
    let mut pending = vec![(old.record.clone(), new.record.clone(), String::new())];
    while let Some((then, now, prefix)) = pending.pop() {
        let before = members(&old.types[&then]);
        for member in members(&new.types[&now]) {
            // Avro matches a branch by its type, whatever it is called.
            let is_union = matches!(wires.1.types[&now].shape, Shape::Union { .. });
            let by_name = before
                .iter()
                .find(|was| was.name == member.name || member.aliases.contains(&was.name));
            let Some(was) =
                by_name.or_else(|| before.iter().find(|was| is_union && was.ty == member.ty))
            else {
                continue;
            };
            let path = format!("{prefix}{}", member.name);
            if let Some((then, now)) = was.ty.named().zip(member.ty.named()) {
                let pair = (then.to_owned(), now.to_owned());
                pending.extend(
                    seen.insert(pair.clone()).then(|| (pair.0, pair.1, format!("{path}."))),
                );
            } else if form(was) != form(&member) {
                let verdict = Verdict::new(
                    format!("`{path}` has a different Avro name or logical type"),
                    "keep its `avro` as it was",
                );
                verdicts.push(Verdict { path: Some(path), at: member.origin.0.clone(), ..verdict });
            }
        }
    }
    verdicts
}
