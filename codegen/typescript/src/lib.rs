//! The TypeScript back end.

use eventpact_language::Language;

pub const LANGUAGE: Language = Language {
    name: "typescript",
    title: "TypeScript",
    files: |_| Default::default(),
    snippet: |_| String::new(),
};
