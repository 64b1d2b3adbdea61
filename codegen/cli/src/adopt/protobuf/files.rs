//! Compiles a `.proto` file with those that it imports.

use super::{MAX_DEPTH, editions};
use anyhow::{Context, Result, anyhow, ensure};
use eventpact_project::{Disk, Files};
use prost_reflect::FileDescriptor;
use protox::file::{File, FileResolver, GoogleFileResolver};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

/// No import can mean this file.
const MAIN: &str = "the schema";
const MAX_FILE_MB: u64 = 4;

/// Where imports are found. The well-known types need no place.
#[derive(Default)]
pub struct Imports {
    /// By the name that imports them, such as a subject's references.
    pub texts: HashMap<String, String>,
    pub folders: Vec<PathBuf>,
}

impl Imports {
    /// An import is relative to the root of its module, which is one of the folders above a file.
    pub fn of_file(file: &Path, include: &[PathBuf]) -> Self {
        let file = std::path::absolute(file).unwrap_or(file.into());
        let above = file.ancestors().skip(1).map(PathBuf::from);
        let folders = include.iter().cloned().chain(above).chain([".".into()]);
        Self { folders: folders.collect(), ..Self::default() }
    }

    /// `shown` names the file in messages.
    pub fn compile(mut self, text: &str, shown: &str) -> Result<FileDescriptor> {
        self.texts.insert(MAIN.into(), text.into());
        let mut compiler = protox::Compiler::with_file_resolver(self);
        compiler.include_source_info(true).open_file(MAIN).map_err(|error| {
            let hint = if error.is_file_not_found() { "; name its folder with -I" } else { "" };
            // Only the debug form has the line.
            anyhow!("{}{hint}", format!("{error:?}").replace(MAIN, shown))
        })?;
        compiler.descriptor_pool().get_file_by_name(MAIN).context("it was not read")
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        let stays_inside =
            Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        let mut paths =
            self.folders.iter().filter(|_| stays_inside).map(|folder| folder.join(name));
        let text = match (self.texts.get(name), paths.find(|path| path.is_file())) {
            (Some(text), _) => text.clone(),
            (_, Some(path)) => {
                let file = Disk::new(Path::new("")).text(&path, MAX_FILE_MB);
                file.map_err(|error| anyhow!(error.message))?.text.clone()
            }
            _ => return Ok(None),
        };
        // The parser recurses.
        ensure!(
            editions::depth(&text) <= MAX_DEPTH,
            "it is past the limit of {MAX_DEPTH} levels of braces"
        );
        editions::as_proto2(&text).map(Some)
    }
}

impl FileResolver for Imports {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        if let Ok(known) = GoogleFileResolver::new().open_file(name) {
            return Ok(known);
        }
        // These declare only the features of one language's code, which are left out.
        if name.starts_with("google/protobuf/") && name.ends_with("_features.proto") {
            return File::from_source(name, "");
        }
        match self.text(name) {
            Ok(Some(text)) => File::from_source(name, &text),
            Ok(None) => Err(protox::Error::file_not_found(name)),
            Err(error) => Err(protox::Error::new(anyhow!("{name}: {error}"))),
        }
    }
}
