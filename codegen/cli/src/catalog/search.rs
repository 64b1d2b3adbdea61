//! The index that `search.js` looks through: for each page, its texts with a label and a weight.

use super::links::Link;
use serde::Serialize;
use std::collections::BTreeSet;

/// How much a match says about a page.
#[derive(Clone, Copy)]
pub enum Weight {
    Name = 10,
    Part = 5,
    Neighbour = 3,
    Prose = 1,
}

#[derive(Serialize)]
pub struct Document {
    #[serde(flatten)]
    link: Link,
    kind: &'static str,
    summary: String,
    /// A label, a weight, whether they are paths, and the texts.
    terms: Vec<(&'static str, u8, bool, BTreeSet<String>)>,
}

impl Document {
    pub fn new(kind: &'static str, link: Link, summary: String) -> Self {
        Self { link, kind, summary, terms: Vec::new() }
    }

    /// The label tells the reader what matched.
    pub fn words(
        self,
        label: &'static str,
        weight: Weight,
        texts: impl IntoIterator<Item: ToString>,
    ) -> Self {
        self.with(label, weight, false, texts)
    }

    /// These match only a word with a dot, so that a table's name does not find each of its columns.
    pub fn paths(
        self,
        label: &'static str,
        weight: Weight,
        texts: impl IntoIterator<Item: ToString>,
    ) -> Self {
        self.with(label, weight, true, texts)
    }

    fn with(
        mut self,
        label: &'static str,
        weight: Weight,
        are_paths: bool,
        texts: impl IntoIterator<Item: ToString>,
    ) -> Self {
        let texts = BTreeSet::from_iter(texts.into_iter().map(|it| it.to_string()));
        self.terms.extend((!texts.is_empty()).then_some((label, weight as u8, are_paths, texts)));
        self
    }
}

/// JSON that can stand inside a `<script>`, which only a `<` could end.
pub fn index(documents: &[Document]) -> serde_json::Result<String> {
    Ok(serde_json::to_string(documents)?.replace('<', r"\u003c"))
}
