//! A project's contracts, tables and plan. It holds whatever is valid, whatever else was reported.

use crate::unchanged::{Surroundings, Unchanged};
use crate::{Files, Options, analyze, consumes, declarations, documents, imports};
use eventpact_model::database::Database;
use eventpact_model::diagnostic::Diagnostics;
use eventpact_model::lock::Locks;
use eventpact_model::resolve::{Declared, Entry, Model, resolve};
use eventpact_model::schema::{Provenance, Status};
use std::path::Path;

#[derive(Debug)]
pub struct Project {
    pub model: Model,
    /// Present where the project has a database and its DDL was asked for.
    pub database: Option<Database>,
    #[cfg(feature = "sql")]
    pub plan: eventpact_model::plan::Plan,
    /// What `database` was replayed from.
    #[cfg(feature = "sql")]
    pub scripts: Vec<eventpact_mapping::ddl::Script>,
}

/// How much of a project is read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Needs {
    /// Contracts and locks, but no DDL.
    Contracts,
    /// `eventpact.yaml` and the DDL, but no contracts.
    Tables,
    #[default]
    Everything,
}

impl Project {
    /// [`analyze`] with the default options, for a caller that generates nothing.
    pub fn load(files: &dyn Files, needs: Needs, diagnostics: &mut Diagnostics) -> Option<Self> {
        let (project, found) = match analyze(files, Options { needs, ..Options::default() }) {
            Ok(analysis) => (Some(analysis.project), analysis.diagnostics),
            Err(unreadable) => (None, unreadable.into()),
        };
        diagnostics.extend(found);
        project
    }

    /// The contracts that are not retired, imported ones too.
    pub fn live(&self) -> Vec<&Entry> {
        self.model.entries.iter().filter(|entry| entry.contract.status != Status::Retired).collect()
    }

    /// What these scripts leave, with the functions that the project declares.
    #[cfg(feature = "sql")]
    pub fn replay(
        &self,
        scripts: &[eventpact_mapping::ddl::Script],
        diagnostics: &mut Diagnostics,
    ) -> Option<Database> {
        let settings = self.model.settings.database.as_ref()?;
        let mut database = eventpact_mapping::ddl::replay(settings.dialect, scripts);
        eventpact_mapping::ddl::declare(&mut database, &settings.functions, diagnostics);
        Some(database)
    }

    #[cfg(feature = "sql")]
    fn with_tables(self, files: &dyn Files, diagnostics: &mut Diagnostics) -> Self {
        let settings = self.model.settings.database.as_ref();
        let scripts = settings.and_then(|settings| crate::ddl::read(files, settings, diagnostics));
        let database = scripts.as_ref().and_then(|scripts| self.replay(scripts, diagnostics));
        let plan = eventpact_mapping::build(&self.model, database.as_ref(), diagnostics);
        Self { database, plan, scripts: scripts.unwrap_or_default(), ..self }
    }

    #[cfg(not(feature = "sql"))]
    fn with_tables(self, _: &dyn Files, _: &mut Diagnostics) -> Self {
        self
    }
}

/// What a project's YAML says, before any history gives it numbers.
pub(crate) struct Declarations {
    declared: Declared,
    /// The contracts that are left out of `declared`, since they are unchanged.
    taken: Vec<Entry>,
    imported: Vec<Entry>,
    copies: Vec<Provenance>,
    /// False if an import may be missing from `imported`.
    has_imports: bool,
    needs: Needs,
}

impl Declarations {
    /// `None` if not even the settings can be read.
    pub fn read(
        files: &dyn Files,
        needs: Needs,
        unchanged: &Unchanged,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let errors = diagnostics.errors();
        let settings = documents::settings(files, Path::new(""), diagnostics)?;
        if needs == Needs::Tables {
            let (contracts, shared_types, examples) = Default::default();
            let declared =
                Declared { settings, contracts, shared_types, examples, complete: false };
            let (taken, imported, copies) = Default::default();
            return Some(Self { declared, taken, imported, copies, has_imports: false, needs });
        }
        let (imported, copies) = imports::read(files, &settings, diagnostics);
        let has_imports = diagnostics.errors() == errors;
        let (declared, taken) =
            documents::declared_beside(files, Path::new(""), settings, unchanged, diagnostics);
        Some(Self { declared, taken, imported, copies, has_imports, needs })
    }

    /// Whether what it took from `unchanged` is what it would resolve to on these locks.
    pub fn holds(&self, unchanged: &Unchanged, locks: &Locks) -> bool {
        unchanged.fits(&self.taken, &self.declared, locks)
    }

    pub fn resolve(self, history: Locks, found: &mut Diagnostics) -> Resolved {
        let Self { declared, taken: mut entries, imported, copies, has_imports, needs } = self;
        entries.splice(..0, imported);
        consumes::settle_clashes(&declared, &mut entries);
        let surroundings = Surroundings::of(&declared);
        let model = Model { copies, ..resolve(declared, history, entries, found) };
        Resolved { model, surroundings, has_imports, needs }
    }
}

/// A project before its consumers and tables are read.
pub(crate) struct Resolved {
    pub model: Model,
    pub surroundings: Surroundings,
    has_imports: bool,
    needs: Needs,
}

impl Resolved {
    pub fn into_project(self, files: &dyn Files, found: &mut Diagnostics) -> Project {
        let mut model = self.model;
        consumes::narrow(&mut model, self.has_imports, found);
        if self.needs != Needs::Tables {
            declarations::attach(files, &mut model, found);
        }
        let project = Project {
            model,
            database: None,
            #[cfg(feature = "sql")]
            plan: Default::default(),
            #[cfg(feature = "sql")]
            scripts: Vec::new(),
        };
        match self.needs {
            Needs::Contracts => project,
            Needs::Tables | Needs::Everything => project.with_tables(files, found),
        }
    }
}
