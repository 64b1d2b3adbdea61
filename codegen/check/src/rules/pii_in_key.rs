use super::{Design, Judge, Verdict};
use eventpact_model::schema::Field;

rule! {
    /// A key contains personal data.
    ///
    /// Keys appear in logs, metrics and tools that never show values. A tombstone repeats the key, so deleting a person leaves
    /// their data in the topic.
    ///
    /// Use an opaque id as the key, and keep the personal data in the value.
    "pii-in-key", Design, Judge::Design(judge)
}

fn judge(Design { contract, .. }: &Design) -> Vec<Verdict> {
    let verdict = |field: &Field| {
        Verdict::on_field(
            &field.name,
            field,
            format!("the key holds `{}`, which is personal data", field.name),
            "use an opaque id as the key",
        )
    };
    contract.key_fields().into_iter().filter(|field| field.pii).map(verdict).collect()
}
