//! Compiles one contract without touching the disk.

use crate::Scratch;
use eventpact_model::diagnostic::{Diagnostics, SourceFile};
use eventpact_model::lock::Lock;
use eventpact_model::resolve::{Declared, Model, resolve};
use eventpact_model::syntax::{self, Document, Settings, yaml};
use std::sync::LazyLock;

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let (file, found) = (SourceFile::new("", Scratch::SETTINGS), &mut Diagnostics::default());
    syntax::settings(&yaml::parse(&file, found).unwrap(), found).unwrap()
});

/// The revision after `before`, which is then locked. `None` if it is invalid, or has the types of that one.
pub fn compiled(text: &str, before: Option<&Model>) -> Option<Model> {
    let found = &mut Diagnostics::default();
    let root = yaml::parse(&SourceFile::new("subject.yaml", text), found)?;
    let Document::Contract(contract) = syntax::document(&root, found)? else { return None };
    let declared = Declared {
        settings: SETTINGS.clone(),
        contracts: vec![*contract],
        shared_types: Vec::new(),
        examples: Vec::new(),
        complete: true,
    };
    let before = before.map(|model| &model.entries[0]);
    let lock =
        before.map(|it| (it.contract.reference(), Lock::extended(it.lock.as_ref(), &it.contract)));
    let model = resolve(declared, lock.into_iter().collect(), Vec::new(), found);
    let is_new = || before.is_none_or(|it| it.contract.types != model.entries[0].contract.types);
    (found.errors() == 0 && is_new()).then_some(model)
}
