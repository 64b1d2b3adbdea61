//! Opens what `--against` names, a folder or a git revision. A base that cannot be found is an error, never an empty
//! one.

mod committed;
mod history;
mod moved;
pub mod paths;

pub use committed::Committed;

use anyhow::{Context, Result, bail, ensure};
use eventpact_project::files::git::{Git, Revision};
use eventpact_project::{Disk, Files, SETTINGS_FILE};
use moved::Copies;
use std::path::{Path, PathBuf};

pub struct Base {
    /// `None` if the base has no project yet.
    pub files: Option<Box<dyn Files>>,
    /// For people, such as `origin/main (merge base 1a2b3c4)`.
    pub label: String,
}

pub fn open(against: &str, project: &Path) -> Result<Base> {
    // An unset variable in a CI script would otherwise compare the project with itself.
    ensure!(!against.trim().is_empty(), "--against is empty: name a folder or a git revision");
    let on_disk = |files: Option<Box<dyn Files>>| Base { files, label: against.into() };
    let folder = Path::new(against);
    let found = project_in(folder, project);
    // No revision is spelt like this, so git need not be asked.
    let is_path = folder.is_absolute() || folder.starts_with(".") || folder.starts_with("..");
    if let Some(found) = found.as_ref().filter(|_| is_path) {
        return Ok(on_disk(Some(Box::new(Disk::new(found)))));
    }
    let revision = Git::holding(project).and_then(|git| {
        let tip = history::commit(&git, against)?;
        Ok((git, tip))
    });
    match (found, revision) {
        // Otherwise a branch could bring its own baseline, in a folder named `origin/main`.
        (Some(_), Ok(_)) => bail!(
            "`{against}` is both a project's folder and a git revision\n\
             help: write `./{against}` for the folder, or `{against}^0` for the revision"
        ),
        (Some(found), Err(_)) => Ok(on_disk(Some(Box::new(Disk::new(&found))))),
        (None, Ok((git, tip))) => at_revision(&git, against, &tip, project),
        (None, Err(_)) if folder.read_dir().is_ok_and(|mut all| all.next().is_none()) => {
            Ok(on_disk(None))
        }
        (None, Err(error)) if folder.is_dir() => {
            Err(error.context(format!("the folder `{against}` has no {SETTINGS_FILE}")))
        }
        (None, Err(error)) => Err(error.context(format!("`{against}` is not a folder"))),
    }
}

/// `folder` is a project, or a copy of the repository that holds one.
fn project_in(folder: &Path, project: &Path) -> Option<PathBuf> {
    let same_place = paths::in_repository(project).map(|path| folder.join(path));
    [Some(folder.to_owned()), same_place, Some(folder.join("contracts"))]
        .into_iter()
        .flatten()
        .find(|candidate| candidate.join(SETTINGS_FILE).is_file())
}

fn at_revision(git: &Git, against: &str, tip: &str, project: &Path) -> Result<Base> {
    let commit = history::merge_base(git, against, tip)?;
    let label = format!("{against} (merge base {})", &commit[..7]);
    let tree = git.tree(&commit)?;
    let Some(then) = moved::origin(git, &tree, &project.canonicalize()?, Copies::KeepHistory)?
    else {
        return Ok(Base { files: None, label });
    };
    let revision = Revision::of_project(git, (&commit, &tree), against, &then, &Disk::new(project))
        .with_context(|| format!("cannot read the project in {label}"))?;
    Ok(Base { files: Some(Box::new(revision)), label })
}
