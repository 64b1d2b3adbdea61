//! The packages that `packaging/build` has written to `dist/`, on a machine that has no Rust.

mod contents;
mod installing;
mod pipelines;

use eventpact_tests::{Outcome, Scratch, repository};
use std::env::{consts::ARCH, join_paths, split_paths, var_os};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The archive's name without its ending, and the folder in it.
fn stem() -> String {
    format!("eventpact-{ARCH}-unknown-linux-gnu")
}

fn archive() -> String {
    format!("{}.tar.gz", stem())
}

fn dist(file: &str) -> PathBuf {
    repository("dist").join(file)
}

fn wheel() -> PathBuf {
    dist(&format!("eventpact-{VERSION}-py3-none-manylinux2014_{ARCH}.manylinux_2_17_{ARCH}.whl"))
}

/// The launcher, and this platform's package.
fn npm_packages() -> [PathBuf; 2] {
    let cpu = if ARCH == "x86_64" { "x64" } else { "arm64" };
    ["eventpact".into(), format!("eventpact-linux-{cpu}")]
        .map(|name| dist(&format!("{name}-{VERSION}.tgz")))
}

/// A command in the folder, with neither Rust nor another eventpact on its PATH.
fn command(scratch: &Scratch, program: impl AsRef<OsStr>) -> Command {
    let path = var_os("PATH").unwrap();
    let hidden = ["cargo", "rustc", "eventpact"];
    let path = split_paths(&path).filter(|it| !hidden.iter().any(|name| it.join(name).exists()));
    let mut command = Command::new(program);
    command.current_dir(scratch.root()).env("PATH", join_paths(path).unwrap());
    command
}

fn run(command: &mut Command) -> Outcome {
    Outcome::of(command, b"")
}
