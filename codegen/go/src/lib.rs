//! The Go back end.

use eventpact_language::Language;

pub const LANGUAGE: Language =
    Language { name: "go", title: "Go", files: |_| Default::default(), snippet: |_| String::new() };
