//! The view of `module.hbs`: one version of a contract.

use crate::classes::{Alias, Class, Classes};
use crate::names::Names;
use crate::tables::{Tables, format_module};
use crate::text::{docstring, quoted};
use eventpact_language::{Module, docs};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
pub struct View {
    doc: String,
    imports: BTreeSet<&'static str>,
    support: BTreeSet<&'static str>,
    warning: Option<String>,
    contract: String,
    version: u32,
    topic: String,
    classes: Vec<Class>,
    aliases: Vec<Alias>,
    calls: Vec<String>,
}

pub fn view(module: &Module) -> View {
    let (contract, names) = (module.contract, &Names::new(module));
    let Classes { classes, aliases, mut imports, .. } = Classes::new(module, names);
    let roots = Vec::from_iter([module.value(), module.key()].into_iter().chain(module.bodies()));
    let mut support = BTreeSet::from(["decoder", "roots", "schema"]);
    support
        .extend(roots.iter().map(format_module).chain(module.wire.claim_check().map(|_| "claims")));

    let mut doc = docs::module(module);
    let warning = docs::deprecation(module).map(|reason| {
        let warning = format!("{} is deprecated. {reason}", contract.reference());
        doc.extend([String::new(), warning.clone()]);
        imports.extend(["builtins", "warnings"]);
        quoted(&warning)
    });
    View {
        doc: docstring(&doc, ""),
        imports,
        support,
        warning,
        contract: quoted(&contract.name),
        version: contract.version,
        topic: quoted(&contract.topic),
        classes,
        aliases,
        calls: Tables { module, names }.calls(&roots),
    }
}
