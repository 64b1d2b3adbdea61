//! The entry from a build script. It writes only below `OUT_DIR`, and tells Cargo every path that it read.

use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Severity, terminal};
use eventpact_project::output::Update;
use eventpact_project::targets::{self, Group, Target};
use eventpact_project::{Disk, Needs, Options, Project, Purpose, analyze};
use eventpact_rust::Layout;
use std::fmt;
use std::path::{Path, PathBuf};

/// Compiles a project with other than the default settings.
///
/// ```no_run
/// eventpact_codegen::Builder::new("contracts").contracts(["item"]).derive("PartialOrd").schemas().compile()?;
/// # Ok::<(), eventpact_codegen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    project: PathBuf,
    name: String,
    contracts: Option<Vec<String>>,
    derives: Vec<String>,
    schemas: bool,
    sql: bool,
    mappings: bool,
}

impl Builder {
    /// `project` is the folder that holds `eventpact.yaml`, relative to the package.
    pub fn new(project: impl AsRef<Path>) -> Self {
        Self {
            project: project.as_ref().into(),
            name: "eventpact".into(),
            contracts: None,
            derives: Vec::new(),
            schemas: false,
            sql: false,
            mappings: true,
        }
    }

    /// Generates only these contracts, each given as `name` or `name@N`.
    pub fn contracts<S: Into<String>>(mut self, references: impl IntoIterator<Item = S>) -> Self {
        self.contracts.get_or_insert_default().extend(references.into_iter().map(Into::into));
        self
    }

    /// Adds a derive macro, given by its path, to every generated type.
    pub fn derive(mut self, path: impl Into<String>) -> Self {
        self.derives.push(path.into());
        self
    }

    /// Also writes the Avro, Protobuf and JSON schemas, below `$OUT_DIR/eventpact`.
    pub fn schemas(mut self) -> Self {
        self.schemas = true;
        self
    }

    /// Also writes `$OUT_DIR/eventpact/sql/install.sql` and `uninstall.sql`. This needs the `sql` feature.
    pub fn sql(mut self) -> Self {
        self.sql = true;
        self
    }

    /// Reads no DDL and checks no `source`, for a package that wants only the types.
    pub fn skip_mappings(mut self) -> Self {
        self.mappings = false;
        self
    }

    /// Writes below `$OUT_DIR/<name>` for `include_contracts!("<name>")`, so that a package can hold several projects.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Checks the project, writes what changed, and tells Cargo every input and warning.
    pub fn compile(self) -> Result<(), Error> {
        let out_dir = std::env::var_os("OUT_DIR").map(PathBuf::from);
        let out_dir = out_dir
            .ok_or_else(|| Error("OUT_DIR is not set: call this from a build script".into()))?;
        self.compile_into(&out_dir, &mut |key, value| {
            // Cargo takes each line that a build script prints for an instruction.
            println!("cargo::{key}={}", value.replace(['\n', '\r'], " "));
        })
    }

    fn compile_into(&self, out_dir: &Path, tell_cargo: &mut TellCargo) -> Result<(), Error> {
        if self.name.is_empty()
            || !self.name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        {
            return Err(Error(format!(
                "`{}` cannot name the output: write letters, digits, `_` and `-`",
                self.name
            )));
        }
        let disk = Disk::new(&self.project);
        let folder = out_dir.join(&self.name);
        let mut update = Update::writing(&folder);
        let (is_whole, mut diagnostics) = self.generate(&disk, &mut update);
        declare(&disk, out_dir, tell_cargo, &mut diagnostics);
        let (errors, others): (Vec<_>, Vec<_>) = diagnostics
            .into_sorted()
            .into_iter()
            .partition(|found| found.severity == Severity::Error);
        for warning in others.iter().filter(|found| found.severity == Severity::Warning) {
            tell_cargo("warning", &one_line(warning));
        }
        if is_whole && errors.is_empty() {
            return update.finish().map(drop).map_err(|error| Error(error.to_string()));
        }
        Err(Error(format!(
            "eventpact cannot compile {}\n\n{}",
            self.project.display(),
            terminal::render(&errors, false)
        )))
    }

    fn generate(&self, disk: &Disk, update: &mut Update) -> (bool, Diagnostics) {
        let output = targets::Options {
            contracts: self.contracts.as_deref(),
            derives: &self.derives,
            layout: Layout::Quick,
            ..Default::default()
        };
        let needs = if self.mappings || self.sql { Needs::Everything } else { Needs::Contracts };
        let options = Options { purpose: Purpose::Build, needs, output, ..Options::default() };
        let mut analysis = match analyze(disk, options) {
            Ok(analysis) => analysis,
            Err(unreadable) => return (false, unreadable.into()),
        };
        if !cfg!(feature = "sql") {
            analysis.diagnostics.extend(self.missing_sql_feature(&analysis.project));
        }
        let is_wanted = |target: &Target| match target.group {
            Group::Language => true,
            Group::Schema => self.schemas,
            Group::Outbox => self.sql,
            Group::Joiner | Group::Deployment => false,
        };
        (analysis.emit(is_wanted, update), analysis.diagnostics)
    }

    fn missing_sql_feature(&self, project: &Project) -> Option<Diagnostic> {
        const ENABLE: &str =
            "add `features = [\"sql\"]` to the build dependency `eventpact-codegen`";
        if self.sql {
            return Some(
                Diagnostic::error("missing-feature", "writing SQL needs the `sql` feature")
                    .help(ENABLE),
            );
        }
        let mapped = project.model.own().find(|entry| self.mappings && entry.source.is_some())?;
        let warning = Diagnostic::warning(
            "missing-feature",
            "sources are not checked without the `sql` feature",
        );
        Some(
            warning
                .at(mapped.contract.origin("source"))
                .help(format!("{ENABLE}, or call `Builder::skip_mappings`")),
        )
    }
}

/// Gets the key and the value of an instruction.
type TellCargo<'a> = dyn FnMut(&str, &str) + 'a;

fn declare(disk: &Disk, out_dir: &Path, tell_cargo: &mut TellCargo, diagnostics: &mut Diagnostics) {
    let out_dir = out_dir.canonicalize().unwrap_or_default();
    for path in disk.seen() {
        // Cargo watches a folder with all that is below it, so this one would have every build run again.
        if path.is_dir() && path.canonicalize().is_ok_and(|folder| out_dir.starts_with(folder)) {
            let warning = Diagnostic::warning(
                "unwatched-folder",
                "Cargo cannot notice new contracts in a folder that holds its own output",
            );
            diagnostics
                .push(warning.help("move the project to a folder of its own, such as `contracts`"));
        } else {
            tell_cargo("rerun-if-changed", &path.display().to_string());
        }
    }
}

fn one_line(found: &Diagnostic) -> String {
    let place = found.at.as_ref().map(|at| {
        let (line, column) = at.line_and_column();
        format!("{}:{line}:{column}: ", at.path())
    });
    let help = found.help.as_ref().map(|help| format!("; {help}"));
    format!(
        "{}{} [{}]{}",
        place.unwrap_or_default(),
        found.message,
        found.rule,
        help.unwrap_or_default()
    )
}

/// Why a project did not compile. It prints every problem with its position and remedy.
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

/// The same as `Display`, since this is how `main` shows the error that it returns.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests;
