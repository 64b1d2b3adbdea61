//! The Python back end.

use eventpact_language::Language;

pub const LANGUAGE: Language = Language {
    name: "python",
    title: "Python",
    files: |_| Default::default(),
    snippet: |_| String::new(),
};
