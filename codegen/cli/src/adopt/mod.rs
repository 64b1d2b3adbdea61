//! `init` and `import`: each makes drafts, which `scaffold` checks and adds to a project.

mod avro;
pub mod avsc;
mod children;
mod columns;
pub mod draft;
pub mod import;
pub mod init;
mod odcs;
mod protobuf;
pub mod scaffold;
mod sensitive;
mod tables;
mod types;
