use super::{Judge, Verdict};
use crate::diff::{Difference, Direction, What};
use eventpact_model::diagnostic::quoted;

rule! {
    /// A symbol was removed, so new readers read it as the enum's default.
    ///
    /// A replayed `REFUNDED` order then reads as `UNKNOWN`, or as whatever the default is. Adding a symbol to an enum
    /// that has a default passes: old readers read it as the default, which is its purpose.
    ///
    /// Keep the symbol, even if nothing writes it any more.
    "symbol-removed", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::SymbolsUnknown { symbols, fallback: Some(fallback) } = &found.what else {
        return None;
    };
    (found.direction == Direction::Backward).then(|| Verdict::new(format!("{} can no longer be {}, so new readers silently read that as `{fallback}` in old events", found.name(), quoted(symbols)), "keep the symbol, even if nothing writes it any more"))
}
