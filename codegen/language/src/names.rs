//! Identifiers for a contract's names, distinct within their scope. A language gives the case and the reserved words.

use crate::Module;
use heck::ToUpperCamelCase;
use std::collections::{HashMap, HashSet};

pub use eventpact_model::format::is_among;

pub struct Scope<'a> {
    reserved: &'a dyn Fn(&str) -> bool,
    taken: HashSet<String>,
}

impl<'a> Scope<'a> {
    /// `reserved` tells a keyword, or a name that generated code needs in this scope.
    pub fn new(reserved: &'a dyn Fn(&str) -> bool) -> Self {
        Self { reserved, taken: HashSet::new() }
    }

    /// `wanted`, with an underscore after it if it is reserved, and else with `suffix` as often as it takes to be new.
    ///
    /// Names that differ only in letter case count as one, since some are also the names of files.
    pub fn claim(&mut self, mut wanted: String, suffix: &str) -> String {
        loop {
            if (self.reserved)(&wanted) {
                wanted.push('_');
            } else if self.taken.insert(wanted.to_ascii_lowercase()) {
                return wanted;
            } else {
                wanted = format!("{}{suffix}", wanted.trim_end_matches('_'));
            }
        }
    }
}

/// What to convert to a language's case. It starts with a letter, which `_` and `_1` would not after conversion.
pub fn words(name: &str) -> String {
    match name.trim_start_matches('_') {
        "" => "unnamed".into(),
        rest if rest.starts_with(|c: char| c.is_ascii_digit()) => format!("n{rest}"),
        rest => rest.into(),
    }
}

/// The module's types in upper camel case. The contract's record chooses first, then each that is written that way.
pub fn types(module: &Module, scope: &mut Scope) -> HashMap<String, String> {
    let wanted = |source: &String| {
        let fine = source.starts_with(|c: char| c.is_ascii_uppercase()) && !source.contains('_');
        let name = if fine { source.clone() } else { words(source).to_upper_camel_case() };
        (*source != module.wire.state, !fine, source.clone(), name)
    };
    // The types that a consumer leaves out choose too, so that declaring another field renames nothing.
    let all = module.written.types.keys().filter(|it| Some(&***it) != module.written.claim_check());
    let mut wanted = Vec::from_iter(all.chain([&module.key]).map(wanted));
    wanted.sort();
    wanted.dedup();
    wanted.into_iter().map(|(.., source, name)| (source, scope.claim(name, "2"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_word_gains_an_underscore_and_a_late_name_its_suffix() {
        let reserved = |word: &str| word == "class";
        let mut scope = Scope::new(&reserved);
        let claimed = ["class", "class_", "Url", "URL"].map(|name| scope.claim(name.into(), "_2"));
        assert_eq!(claimed, ["class_", "class_2", "Url", "URL_2"]);
    }

    #[test]
    fn every_name_starts_with_a_letter() {
        assert_eq!(["__", "_1st", "_a"].map(words), ["unnamed", "n1st", "a"]);
    }
}
