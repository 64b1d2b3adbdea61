//! What leaves the project: the folder that `generate` writes, and the crates as other packages use them.

mod generate;
mod package;
mod with_installs;
mod with_packages;
mod with_tools;
