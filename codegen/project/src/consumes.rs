//! What a project says that it reads of the contracts that it imports.

use eventpact_model::diagnostic::Diagnostics;
use eventpact_model::resolve::{Entry, Model};

/// Gives each consumed contract its declared fields.
pub(crate) fn narrow(model: &mut Model, found: &mut Diagnostics) {
    for consumed in model.settings.consumes.clone().into_iter().flatten() {
        let reference = match model.find(&consumed.contract) {
            Ok(entry) => entry.contract.reference(),
            Err(error) => {
                found.push(error.at(&consumed.contract.span));
                continue;
            }
        };
        let uses = consumed.uses.map(|paths| paths.into_iter().map(|path| path.value).collect());
        if let Some(entry) =
            model.entries.iter_mut().find(|it| it.contract.reference() == reference)
        {
            entry.uses = uses;
        }
    }
}

/// Whether an imported contract gets types. Code that could read an undeclared one would make the declaration false.
pub(crate) fn wants(model: &Model, entry: &Entry) -> bool {
    model.settings.consumes.as_ref().is_none_or(|all| {
        all.iter().any(|it| model.find(&it.contract).is_ok_and(|found| std::ptr::eq(found, entry)))
    })
}
