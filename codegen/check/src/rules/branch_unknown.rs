use super::{Judge, Verdict};
use crate::diff::{Difference, Direction, What};

rule! {
    /// A writer has a union branch that the reader lacks.
    ///
    /// A union has no default. So a new branch breaks old readers, and a removed one breaks new readers. Avro
    /// identifies a branch by its type, Protobuf by its number, and JSON by its name.
    ///
    /// Keep old branches. A union that must grow needs `compatibility: backward_transitive`, with readers upgraded
    /// first.
    "branch-unknown", Unreadable, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    if found.what != What::BranchUnknown {
        return None;
    }
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    let help = match found.direction {
        Direction::Backward => {
            "keep the branch with its name and type, even if nothing writes it any more"
        }
        Direction::Forward => {
            "put the new data in an optional field; a union can grow only under a `backward` mode"
        }
    };
    Some(Verdict::new(
        format!("{readers} have no branch for {name}, so they fail on {events} that hold it"),
        help,
    ))
}
