use super::{Change, Judge, Verdict};
use eventpact_model::schema::Status;

rule! {
    /// A released contract went back to `draft`.
    ///
    /// A draft is never published and has no compatibility guarantee. Its consumers would get no more events, and the
    /// gate would stop protecting them.
    ///
    /// Keep its status. To experiment, add the next version as a draft.
    "draft-again", Lifecycle, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    (change.new.status == Status::Draft).then(|| {
        change.verdict(
            "status",
            format!("this contract is `{}`, and cannot go back to `draft`", change.old.status),
            "keep its status, and add the next version as a draft",
        )
    })
}
