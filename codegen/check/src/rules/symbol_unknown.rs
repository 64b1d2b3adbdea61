use super::{Judge, Verdict};
use crate::diff::{Difference, Direction, What};
use eventpact_model::diagnostic::quoted;

rule! {
    /// A writer has a symbol that the reader's enum lacks, and that enum has no default.
    ///
    /// Adding a symbol then breaks old readers, and removing one breaks new readers. Only the `default` of the reader's
    /// enum prevents the failure; a field's default does not.
    ///
    /// Give every enum a default from its first revision on, and keep symbols that are no longer written.
    ///
    /// ```yaml
    /// types:
    ///   Status:
    ///     symbols: [UNKNOWN, OPEN, PAID]
    ///     default: UNKNOWN
    /// ```
    "symbol-unknown", Unreadable, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::SymbolsUnknown { symbols, fallback: None } = &found.what else { return None };
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    let (verb, help) = match found.direction {
        Direction::Backward => {
            ("can no longer be", "keep the symbol, even if nothing writes it any more")
        }
        Direction::Forward => (
            "can now be",
            "an enum can grow only if its readers already have a `default` for it; add a new optional field instead",
        ),
    };
    Some(Verdict::new(
        format!("{name} {verb} {}, so {readers} fail on {events} that hold it", quoted(symbols)),
        help,
    ))
}
