//! Tells a branch's new migrations from the scripts that the base has already run.
//!
//! A script that was edited after it was merged has not run anywhere in its new form, and will not: it is not new.

use super::{Step, steps};
use crate::ddl::{Script, Tool};
use eventpact_model::database::history::mentions;
use eventpact_model::database::{Database, Dialect, Table};
use eventpact_model::diagnostic::Span;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Change {
    pub new: Vec<Script>,
    /// What dumps and merged migrations have gained, where that could change rows if it ran.
    pub edits: Vec<Edit>,
    /// The first dump or merged migration that differs.
    pub rewritten: Option<Script>,
}

pub struct Edit {
    pub at: Span,
    /// In lower case.
    text: String,
    /// It changes only columns that it names.
    is_on_columns: bool,
}

impl Edit {
    pub fn touches(&self, table: &Table, columns: &[String]) -> bool {
        mentions(&self.text, &table.name)
            && (!self.is_on_columns || columns.iter().any(|name| mentions(&self.text, name)))
    }

    fn of(step: &Step, is_dump: bool) -> Option<Self> {
        let text = step.text().to_lowercase();
        let verb = text.split(|c: char| !c.is_ascii_alphabetic()).next()?;
        let has = |words: &[&str]| words.iter().any(|word| mentions(&text, word));
        let changes = match verb {
            "update" | "delete" | "truncate" | "merge" | "with" | "do" | "call" => true,
            "insert" | "replace" => !is_dump || !step.is_rows(),
            "alter" => has(&["rename", "drop column"]) || has(&["type"]) && has(&["using"]),
            _ => false,
        };
        let is_on_columns = matches!(verb, "update" | "alter");
        changes.then(|| Self { at: step.at.clone(), text, is_on_columns })
    }
}

fn words(step: &Step) -> String {
    if step.is_rows() { step.text().replace('\r', "") } else { step.normalized() }
}

impl Change {
    /// `tables` are those that `base` leaves.
    pub fn between(base: &[Script], tables: &Database, branch: &[Script]) -> Self {
        let dialect = tables.dialect;
        let by_name: HashMap<&str, &Script> = base.iter().map(|it| (&*it.name, it)).collect();
        let kept: HashSet<&str> = branch.iter().map(|script| &*script.name).collect();
        let mut gone = Vec::from_iter(base.iter().filter(|script| !kept.contains(&*script.name)));
        let (mut change, mut edited, mut added) = (Self::default(), Vec::new(), Vec::new());
        for script in branch {
            // Under another number, a migration would run again.
            let is_moved = |old: &&Script| {
                old.name.rsplit('/').next() == script.name.rsplit('/').next()
                    && old.file.text.lines().eq(script.file.text.lines())
            };
            match by_name.get(&*script.name) {
                Some(old) if old.file.text == script.file.text => {}
                Some(old) => match script.continuing(old, dialect) {
                    Some(rest) => change.new.extend(rest),
                    None => edited.push(script),
                },
                None if let Some(index) = gone.iter().position(is_moved) => _ = gone.remove(index),
                None => {
                    added.push(change.new.len());
                    change.new.push(script.clone());
                }
            }
        }
        // Where files are gone, a new one that creates their tables stands for them.
        for index in added.into_iter().rev().filter(|_| !gone.is_empty()) {
            let creates = crate::ddl::replay(dialect, &change.new[index..=index]);
            let is_known = |table: &Table| tables.by_id(&table.id()).is_some();
            let text = change.new[index].file.text.to_lowercase();
            let rebuilds =
                mentions(&text, "rename to") && creates.tables.len() < tables.tables.len();
            if creates.tables.iter().any(is_known) && !rebuilds {
                let name = change.new.remove(index).name;
                edited.extend(branch.iter().filter(|script| script.name == name));
            }
        }
        change.rewritten = edited.first().or(gone.first()).map(|script| (*script).clone());
        change.find_edits(base, &edited, dialect);
        change
    }

    fn find_edits(&mut self, base: &[Script], edited: &[&Script], dialect: Dialect) {
        let mut known: Option<HashMap<String, usize>> = None;
        for script in edited {
            for step in steps(script, dialect) {
                let Some(edit) = Edit::of(&step, script.is_listed) else { continue };
                let known = known.get_or_insert_with(|| {
                    let mut known = HashMap::new();
                    for step in base.iter().flat_map(|script| steps(script, dialect)) {
                        *known.entry(words(&step)).or_default() += 1;
                    }
                    known
                });
                match known.get_mut(&words(&step)).filter(|count| **count > 0) {
                    Some(count) => *count -= 1,
                    None => self.edits.push(edit),
                }
            }
        }
    }
}

impl Script {
    /// What this script adds to its earlier form, unless it changes that.
    fn continuing(&self, earlier: &Self, dialect: Dialect) -> Option<Option<Self>> {
        // Flyway runs a repeatable migration again whenever it changes.
        if self.name.rsplit('/').next().is_some_and(|file| file.starts_with("R__")) {
            return Some(Some(self.clone()));
        }
        let (old, new) = (steps(earlier, dialect), steps(self, dialect));
        let same =
            |(old, new): (&Step, &Step)| old.text() == new.text() || words(old) == words(new);
        let may_grow = self.is_listed || self.tool == Some(Tool::Liquibase);
        let continues = old.len() <= new.len() && old.iter().zip(&new).all(same);
        match new.len() - old.len().min(new.len()) {
            0 if continues => Some(None),
            _ if continues && may_grow => Some(Some(Self { skipped: old.len(), ..self.clone() })),
            _ => None,
        }
    }
}
