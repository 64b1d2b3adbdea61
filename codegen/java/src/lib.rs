//! The Java back end.

use eventpact_language::Language;

pub const LANGUAGE: Language = Language {
    name: "java",
    title: "Java",
    files: |_| Default::default(),
    snippet: |_| String::new(),
};
