//! Adds drafts to a project, which it makes if there is none. Unless all of them are valid, it leaves
//! nothing behind. It locks nothing and grants no team access: both are promises that only the owner can make.

use super::draft::{Draft, Keys, identifier, keys};
use crate::invocation::{Failure, Outcome, analyzed, print, report};
use anyhow::anyhow;
use eventpact_model::diagnostic::quoted;
use eventpact_model::format::avro;
use eventpact_model::schema::Classification;
use eventpact_model::syntax::editor;
use eventpact_project::{Needs, Project, Purpose, SETTINGS_FILE, output};
use heck::{ToKebabCase, ToSnakeCase};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const TEAM: &str = "my_team";
const NAMESPACE: &str = "com.example";
const MOVE_IT: &str = "move it away";
/// Holds the schemas that give an editor completion. It is hidden, so it is no part of the project.
const EDITOR: &str = ".editor";

/// Names that a table or a schema may not give.
#[derive(clap::Args)]
pub struct Names {
    /// The contract's name [default: that of the table, record or message]
    #[arg(long)]
    pub name: Option<String>,
    /// The team that owns the contract [default: the project's first team, or my_team]
    #[arg(long, value_name = "TEAM")]
    owner: Option<String>,
    /// The Kafka topic [default: the one that the source names, or NAME.v1]
    #[arg(long)]
    topic: Option<String>,
    /// The namespace of a new project [default: com.example]
    #[arg(long)]
    namespace: Option<String>,
}

pub struct Scaffold<'a> {
    pub root: &'a Path,
    names: &'a Names,
    /// Files and folders, in the order that they were made.
    made: Vec<PathBuf>,
    /// The settings as they were, if they were extended.
    settings: Option<String>,
    placeholders: Vec<String>,
}

impl<'a> Scaffold<'a> {
    /// `owner` and `database` serve only a project that lacks its own.
    pub fn open(
        root: &'a Path,
        names: &'a Names,
        owner: Option<&str>,
        database: impl FnOnce() -> Outcome<Value>,
    ) -> Outcome<Self> {
        let mut this =
            Self { root, names, made: Vec::new(), settings: None, placeholders: Vec::new() };
        this.make_folder(root)?;
        let (file, database) = (root.join(SETTINGS_FILE), database()?);
        let had =
            if file.exists() { Some(this.load(Needs::Contracts)?.model.settings) } else { None };
        let mut added = Keys::new();
        if had.is_none() {
            added.insert("eventpact".into(), json!(1));
        }
        if had.as_ref().is_none_or(|had| had.namespace.is_none()) {
            added
                .insert("namespace".into(), json!(names.namespace.as_deref().unwrap_or(NAMESPACE)));
            this.placeholders.extend(
                names
                    .namespace
                    .is_none()
                    .then(|| format!("`namespace: {NAMESPACE}` in {SETTINGS_FILE}")),
            );
        }
        if had.as_ref().is_none_or(|had| had.teams.is_empty()) {
            let team = names.owner.clone().unwrap_or(
                owner.map_or(TEAM.into(), |owner| identifier(&owner.to_snake_case(), "team")),
            );
            added
                .insert("teams".into(), json!({&team: {"contact": format!("{team}@example.com")}}));
            this.placeholders.push(format!("the `contact` of `{team}` in {SETTINGS_FILE}"));
        }
        if !database.is_null() {
            if had.as_ref().is_some_and(|had| had.database.is_some()) {
                return Err(anyhow!(
                    "{} already has a database; leave out --ddl to use it",
                    file.display()
                )
                .into());
            }
            added.insert("database".into(), database);
        }
        if had.is_none() {
            this.write(SETTINGS_FILE, &(schema_line("project") + &yaml(&added)?), MOVE_IT)?;
        } else if !added.is_empty() {
            let before = this.settings.insert(std::fs::read_to_string(&file)?);
            output::replace(&file, &format!("{}\n\n{}", before.trim_end(), yaml(&added)?))?;
        }
        Ok(this)
    }

    fn make_folder(&mut self, folder: &Path) -> Outcome {
        let missing = Vec::from_iter(
            folder.ancestors().filter(|it| !it.as_os_str().is_empty() && !it.exists()),
        );
        self.made.extend(missing.into_iter().rev().map(PathBuf::from));
        std::fs::create_dir_all(folder)
            .map_err(|error| anyhow!("cannot make {}: {error}", folder.display()).into())
    }

    /// Never replaces a file. `remedy` tells the user what to do if one is in the way.
    pub fn write(&mut self, name: impl AsRef<Path>, text: &str, remedy: &str) -> Outcome {
        let path = self.root.join(name);
        if path.symlink_metadata().is_ok() {
            return Err(anyhow!("{} exists already; {remedy}", path.display()).into());
        }
        self.make_folder(path.parent().unwrap_or(self.root))?;
        output::replace(&path, text)?;
        self.made.push(path);
        Ok(())
    }

    /// Those of an earlier release are brought up to date.
    fn write_editor_schemas(&mut self) -> Outcome {
        for (kind, schema) in
            [("project", editor::project_schema()), ("contract", editor::contract_schema())]
        {
            let (path, text) = (self.root.join(schema_file(kind)), format!("{schema:#}\n"));
            if path.exists() {
                output::replace(&path, &text)?;
            } else {
                self.write(schema_file(kind), &text, MOVE_IT)?;
            }
        }
        Ok(())
    }

    /// Shows only errors. `check` has the rest.
    pub fn load(&self, needs: Needs) -> Outcome<Project> {
        let (project, diagnostics) = analyzed(self.root, Purpose::Describe, needs);
        if diagnostics.errors() > 0 {
            report(diagnostics)?;
        }
        project.ok_or(Failure::Findings)
    }

    pub fn finish(mut self, mut drafts: Vec<Draft>) -> Outcome {
        let teams = self.load(Needs::Contracts)?.model.settings.teams;
        let mut notes = String::new();
        for draft in &mut drafts {
            let known = draft
                .owner
                .as_ref()
                .map(|owner| owner.to_snake_case())
                .filter(|owner| teams.contains_key(owner));
            draft.owner = self.names.owner.clone().or(known);
            draft.topic = self.names.topic.clone().or(draft.topic.take());
            let marked = draft.marked();
            if !marked.is_empty() {
                draft.raise(Some(Classification::Confidential));
                notes += &format!("{}: marked `pii`: {}\n", draft.name, quoted(marked));
            }
            let (text, placeholders) =
                text(draft, teams.keys().next().map_or(TEAM, String::as_str))?;
            let (file, text) = (format!("{}.yaml", draft.name), schema_line("contract") + &text);
            self.write(file, &text, "give the contract another --name")?;
            notes.extend(
                placeholders.iter().map(|what| format!("{}: placeholder: {what}\n", draft.name)),
            );
            notes.extend(
                draft.lost.iter().map(|what| format!("{}: not kept: {what}\n", draft.name)),
            );
        }
        let needs = if drafts.iter().any(|draft| draft.source.is_some()) {
            Needs::Everything
        } else {
            Needs::Contracts
        };
        let project = self.load(needs)?;
        for draft in &drafts {
            let entry = crate::invocation::find(&project.model, &format!("{}@1", draft.name))?;
            let form = || avro::canonical_form(&avro::schema(&entry.wire, &entry.wire.value));
            if let Some(wanted) = draft.canonical_form.as_ref().filter(|wanted| **wanted != form())
            {
                return Err(anyhow!(
                    "the contract would change the Avro schema. It would be\n{}\ninstead of\n{wanted}",
                    form()
                )
                .into());
            }
        }
        self.write_editor_schemas()?;
        let files = std::mem::take(&mut self.made).into_iter().filter(|path| path.is_file());
        let files = files.chain(self.settings.take().map(|_| self.root.join(SETTINGS_FILE)));
        let written: String = files.map(|path| format!("wrote {}\n", path.display())).collect();
        notes.extend(self.placeholders.iter().map(|what| format!("placeholder: {what}\n")));
        print(written + &notes)?;
        let release = match drafts.iter().any(|draft| draft.is_provisional) {
            true => "remove `status: draft` and run",
            false => "run",
        };
        anstream::eprintln!(
            "Nothing is locked yet, and only the owning team may read the events. Review the fields, and the `pii` marks, which are guessed from names. List other teams in `access.readers`. Then {release} `eventpact lock`."
        );
        Ok(())
    }
}

impl Drop for Scaffold<'_> {
    fn drop(&mut self) {
        if let Some(text) = &self.settings {
            output::replace(&self.root.join(SETTINGS_FILE), text).ok();
        }
        for path in self.made.iter().rev() {
            std::fs::remove_file(path).or_else(|_| std::fs::remove_dir(path)).ok();
        }
        if !self.made.is_empty() {
            anstream::eprintln!("Nothing was written.");
        }
    }
}

fn schema_file(kind: &str) -> String {
    format!("{EDITOR}/{kind}.schema.json")
}

fn schema_line(kind: &str) -> String {
    format!("# yaml-language-server: $schema={}\n", schema_file(kind))
}

/// The file, and its placeholders.
fn text(draft: &Draft, team: &str) -> Outcome<(String, Vec<String>)> {
    let mut placeholders = Vec::new();
    let mut given = |key: &str, value: Option<Value>, placeholder: &str| {
        placeholders.extend(value.is_none().then(|| format!("`{key}: {placeholder}`")));
        value.unwrap_or(json!(placeholder))
    };
    let mut head = keys(json!({
        "contract": draft.name,
        "owner": given("owner", draft.owner.clone().map(Value::from), team),
        "topic": given("topic", draft.topic.clone().map(Value::from), &format!("{}.v1", draft.name.to_kebab_case())),
        "key": given("key", (!draft.key.is_empty()).then(|| json!(draft.key)), "generated"),
        "stream": draft.key.is_empty().then_some("append_only"),
        "status": draft.is_provisional.then_some("draft"),
    }));
    head.extend(draft.settings.clone());
    let mut access = Keys::from_iter([("readers".into(), json!([]))]);
    access.extend(keys(json!({"classification": draft.classification})));
    head.insert("access".into(), access.into());
    let parts = [
        json!(head),
        json!({"types": draft.types}),
        json!({"fields": draft.fields}),
        json!({"source": draft.source}),
    ];
    let parts = parts
        .map(keys)
        .iter()
        .filter(|part| !part.is_empty())
        .map(yaml)
        .collect::<Outcome<Vec<_>>>()?;
    Ok((parts.join("\n"), placeholders))
}

pub fn yaml(value: &impl serde::Serialize) -> Outcome<String> {
    Ok(serde_saphyr::to_string(value)?)
}
