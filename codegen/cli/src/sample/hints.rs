//! What a field's name says about its values.
//!
//! A table has lines of `names: choice | choice`. The name that ends latest in the field's wins, and of those the
//! longest. So `price_currency` is no price, and `email_address` is no street.

use eventpact_model::schema::Field;
use heck::ToSnakeCase;
use std::collections::HashMap;

pub struct Hints(HashMap<&'static str, Vec<&'static str>>);

/// The words of a field's name, after those of its record's, so that `Customer.name` is a `customer_name`.
pub struct Name {
    words: Vec<String>,
    /// Where the field's own words start.
    own: usize,
}

impl Name {
    pub fn new(record: &str, field: &Field) -> Self {
        let split = |name: &str| {
            let words = name.replace(|c: char| c.is_ascii_digit(), "_").to_snake_case();
            Vec::from_iter(words.split('_').filter(|it| !it.is_empty()).map(String::from))
        };
        let (record, own) = (split(record), split(&field.name));
        Self { own: record.len(), words: [record, own].concat() }
    }

    /// The field's own words, as people write them.
    pub fn spoken(&self) -> String {
        self.words[self.own..].join(" ")
    }
}

impl Hints {
    pub fn new(table: &'static str) -> Self {
        let lines = table.lines().filter(|line| !line.starts_with('#'));
        let rows = lines.filter_map(|line| line.split_once(": ")).flat_map(|(names, choices)| {
            names.split(' ').map(move |name| (name, choices.split(" | ").collect()))
        });
        Self(rows.collect())
    }

    pub fn row(&self, name: &str) -> Option<&[&'static str]> {
        let singular = || self.0.get(name.strip_suffix('s')?);
        self.0.get(name).or_else(singular).map(Vec::as_slice)
    }

    pub fn find(&self, Name { words, own }: &Name) -> Option<&[&'static str]> {
        // No name in a table has more than three words.
        let ending = |end: usize| (end.saturating_sub(3)..end).map(move |start| start..end);
        (own + 1..=words.len()).rev().flat_map(ending).find_map(|it| self.row(&words[it].join("_")))
    }

    /// For a table whose rows are `low | high`.
    pub fn range(&self, name: &Name) -> Option<(i128, i128)> {
        let &[low, high] = self.find(name)? else { return None };
        low.parse().ok().zip(high.parse().ok())
    }
}
