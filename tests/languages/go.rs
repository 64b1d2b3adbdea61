//! The generated Go. Each program is a module of its own beside `generated`, as a user's would be.

use crate::Toolchain;
use crate::project::Project;
use eventpact_tests::{Outcome, files_below, repository};
use std::path::{Path, PathBuf};
use std::process::Command;

struct Go;

crate::suite!(in_go, Go);

fn go(folder: &Path, words: &str) -> Outcome {
    let mut command = Command::new("go");
    command.current_dir(folder).args(words.split(' ')).env("GOWORK", "off");
    // Optimising a hundred packages takes far longer than running them.
    command.env("GOFLAGS", "-buildvcs=false '-gcflags=contracts/...=-N -l -dwarf=false'");
    Outcome::of(command.env_remove("EVENTPACT_REGISTRY_URL"), b"").exits(0)
}

fn vet_and_format(folder: &Path) {
    go(folder, "vet ./...");
    is_formatted(folder);
}

fn is_formatted(folder: &Path) {
    assert_eq!(Outcome::of(Command::new("gofmt").arg("-d").arg(folder), b"").text(), "");
}

/// Copies a folder of the repository into the project.
fn copied(project: &Project, from: &str, to: &str) -> PathBuf {
    for file in files_below(&repository(from)) {
        let text = std::fs::read(repository(from).join(&file)).unwrap();
        project.write(&format!("{to}/{}", file.display()), text);
    }
    project.path(to)
}

/// The module of tests/languages/go.
fn programs(project: &Project) -> PathBuf {
    project.write("programs/go.sum", std::fs::read(project.path("generated/go/go.sum")).unwrap());
    copied(project, "tests/languages/go", "programs")
}

fn built(folder: &Path) -> Command {
    go(folder, "build -o program");
    Command::new(folder.join("program"))
}

impl Toolchain for Go {
    const LANGUAGE: &str = "go";

    fn lint(project: &Project) {
        vet_and_format(&project.path("generated/go"));
        go(&project.path("generated/go"), "mod tidy -diff");
    }

    fn driver(project: &Project) -> Command {
        let (mut imports, mut calls) = (String::new(), String::new());
        let files = files_below(&project.path("generated/go"));
        for (n, file) in files.iter().filter(|file| file.ends_with("decode.go")).enumerate() {
            imports += &format!("import p{n} \"contracts/{}\"\n", file.parent().unwrap().display());
            calls += &format!(
                "\tadd(p{n}.ContractName, p{n}.ContractVersion, \
                 p{n}.NewDecoder, p{n}.Decode, p{n}.DecodeKey, new(p{n}.Table))\n"
            );
        }
        let text = format!("package main\n\n{imports}\nfunc init() {{\n{calls}}}\n");
        project.write("programs/driver/packages.go", text);
        built(&programs(project).join("driver"))
    }

    fn example(project: &Project) -> Command {
        let folder = copied(project, "examples/consumers/go", "example");
        vet_and_format(&folder);
        built(&folder)
    }
}

mod own {
    mod in_go {
        use super::super::*;

        /// Generates from tests/languages/go/contracts, or from those of its files that `wanted` names.
        fn project(name: &str, wanted: impl Fn(&Path) -> bool) -> Project {
            let (from, folder) =
                (repository("tests/languages/go/contracts"), Project::folder(name));
            let contracts = folder.join("contracts");
            std::fs::create_dir(&contracts).unwrap();
            for file in files_below(&from) {
                if file.ends_with("eventpact.yaml") || wanted(&file) {
                    std::fs::copy(from.join(&file), contracts.join(&file)).unwrap();
                }
            }
            Project::generate(&contracts, "go", folder)
        }

        #[test]
        #[ignore = "needs Go: tests/run in-go"]
        fn a_program_uses_the_packages_and_the_snippets() {
            let project = project("go-own", |_| true);
            Go::lint(&project);
            for (n, module) in project.modules().iter().enumerate() {
                let snippet = (eventpact_go::LANGUAGE.snippet)(module);
                project.write(
                    &format!("programs/snippets/{n}/a.go"),
                    format!("package a\n\n{snippet}"),
                );
            }
            let folder = programs(&project);
            vet_and_format(&folder);
            // Its own script vets it, since that takes the benchmark's contracts.
            is_formatted(&repository("tests/benchmarks/consumers/go"));
            go(&folder, "test -count=1 -vet=off ./api").says("ok");
        }

        #[test]
        #[ignore = "needs Go: tests/run in-go"]
        fn json_alone_needs_no_library_of_another_format() {
            let project = project("go-json", |file| file.ends_with("internal.yaml"));
            Go::lint(&project);
            let listed = go(&project.path("generated/go"), "list -m all").says("decimal");
            listed.never_says("avro").never_says("protobuf");
        }
    }
}
