//! Tells the migrations that a command will run from those that the base has run, by their files alone.

use crate::files::{Files, pattern, slashes};
use crate::{SETTINGS_FILE, ddl};
use eventpact_mapping::ddl::Script;
use eventpact_mapping::ddl::trace::program::is_same_code;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, SourceFile};
use eventpact_model::syntax::{MigrateSettings, Text};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Default)]
pub struct Migrations {
    /// The added files, and the changed ones that an entry names by itself.
    pub new: Vec<Script>,
    /// A file is added, so the command must change the base's database.
    pub must_run: bool,
    /// Merged migrations with other code. No tool runs those again.
    pub edited: Vec<Script>,
    pub has_removed: bool,
    /// A file that the base has only through the branch's own disk, so that no change of it shows.
    pub shared: Option<String>,
}

/// By name.
fn read(
    files: &dyn Files,
    patterns: &[&Text],
    found: &mut Diagnostics,
) -> BTreeMap<String, Script> {
    let mut scripts = BTreeMap::new();
    for entry in patterns {
        for top in pattern::expand(files, Path::new(""), entry) {
            let is_listed = !entry.contains('*') && files.is_file(&top);
            for path in pattern::files_at(files, top) {
                let name = slashes(&path);
                let lower = name.rsplit('/').next().unwrap_or_default().to_lowercase();
                let is_prose = lower.starts_with("readme")
                    || [".md", ".pyc", "~"].iter().any(|it| lower.ends_with(it));
                let text = match files.bytes(&path, ddl::FILE_MB) {
                    _ if is_prose => continue,
                    Ok(bytes) => String::from_utf8_lossy(&bytes)
                        .trim_start_matches('\u{feff}')
                        .replace("\r\n", "\n"),
                    Err(error) => {
                        found.push(error.at(&entry.span));
                        continue;
                    }
                };
                if !text.trim().is_empty() {
                    let script = Script::code(SourceFile::new(files.shown(&path), text));
                    scripts.insert(name.clone(), Script { name, is_listed, ..script });
                }
            }
        }
    }
    scripts
}

/// An entry that is misspelt would hide every change.
pub fn unmatched(files: &dyn Files, settings: &MigrateSettings) -> Vec<Diagnostic> {
    let entries = settings.migrations.iter();
    let entries = entries.filter(|entry| pattern::expand(files, Path::new(""), entry).is_empty());
    let error = |entry: &Text| {
        Diagnostic::error("empty-ddl", format!("`{}` matches no file or folder", entry.value))
            .at(&entry.span)
            .help(format!("name the migrations, relative to {SETTINGS_FILE}"))
    };
    entries.map(error).collect()
}

impl Migrations {
    /// Both sides are read by all the patterns, so that changing the list neither hides nor adds a file.
    pub fn between(
        base: &dyn Files,
        branch: &dyn Files,
        patterns: &[&Text],
        found: &mut Diagnostics,
    ) -> Self {
        let (mut old, new) = (read(base, patterns, found), read(branch, patterns, found));
        let is_shared = |name: &str| {
            let path = Path::new(name);
            base.on_disk(path).is_some_and(|own| Some(own) == branch.on_disk(path))
        };
        let shared =
            new.keys().find(|name| is_shared(name)).filter(|_| !is_shared(SETTINGS_FILE)).cloned();
        let (mut this, mut added) = (Self { shared, ..Self::default() }, Vec::new());
        for (name, script) in new {
            match old.remove(&name) {
                None => added.push(script),
                Some(was) if was.file.text == script.file.text => {}
                Some(_) if script.is_listed => this.new.push(script),
                Some(was) if is_same_code(&was, &script) => {}
                Some(_) => this.edited.push(script),
            }
        }
        // Where a project moves, so do the names of its migrations. Prisma's are told apart by their folders.
        let place =
            |script: &Script| Vec::from_iter(script.name.rsplit('/').take(2).map(String::from));
        for script in added {
            let moved = old
                .iter()
                .find(|(_, was)| was.file.text == script.file.text && place(was) == place(&script));
            match moved.map(|(name, _)| name.clone()) {
                Some(name) => _ = old.remove(&name),
                None => {
                    this.must_run |= !script.is_listed;
                    this.new.push(script);
                }
            }
        }
        Self { has_removed: !old.is_empty(), ..this }
    }

    pub fn is_empty(&self) -> bool {
        self.new.is_empty() && self.edited.is_empty() && !self.has_removed
    }
}
