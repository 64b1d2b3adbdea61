//! Compiles a package's files to descriptors, with no protoc and no disk.

use super::Package;
use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::prost_types::FileDescriptorSet;

impl Package {
    /// Each file comes after those that it imports.
    pub fn descriptors(&self) -> Result<FileDescriptorSet, Box<protox::Error>> {
        let resolver = InMemory(self.files().cloned().collect());
        let mut compiler = protox::Compiler::with_file_resolver(resolver);
        compiler.include_imports(true).open_files(self.files().map(|file| &file.path))?;
        Ok(compiler.file_descriptor_set())
    }
}

struct InMemory(Vec<super::File>);

impl FileResolver for InMemory {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match self.0.iter().find(|file| file.path == name) {
            Some(file) => File::from_source(name, &file.text),
            None => GoogleFileResolver::new().open_file(name),
        }
    }
}
