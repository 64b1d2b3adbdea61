//! The generated TypeScript, compiled by `tsc` and run on Node.

use crate::Toolchain;
use crate::project::Project;
use eventpact_tests::{Outcome, eventpact, repository};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

struct TypeScript;

crate::suite!(in_typescript, TypeScript);

fn node_modules() -> PathBuf {
    std::env::var_os("EVENTPACT_TEST_NODE_MODULES").expect("run it through tests/run").into()
}

fn run(tool: &str, folder: &Path, arguments: &[&str]) {
    let mut command = Command::new(node_modules().join(".bin").join(tool));
    Outcome::of(command.current_dir(folder).args(arguments), b"").exits(0);
}

fn biome(folder: &Path, paths: &[&str]) {
    run(
        "biome",
        folder,
        &[&["lint", "--error-on-warnings", "--vcs-enabled=false"], paths].concat(),
    );
}

fn copy(project: &Project, from: &str, folder: &str, names: &[&str]) {
    for name in names {
        let text = std::fs::read(repository(from).join(name)).unwrap();
        project.write(&format!("{folder}/{name}"), text);
    }
}

/// Builds the generated package under its own strict settings, and then the program in `folder` on it.
fn compile(project: &Project, folder: &str) {
    let (package, modules) =
        (project.path("generated/typescript"), format!("{folder}/node_modules"));
    symlink(node_modules(), project.path("node_modules")).unwrap();
    std::fs::create_dir_all(project.path(&modules)).unwrap();
    symlink(&package, project.path(&modules).join("contracts")).unwrap();
    run("tsc", &package, &[]);
    run("tsc", &project.path(folder), &[]);
}

fn node(project: &Project, program: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(project.path(program));
    command
}

const OWN: &str = "tests/languages/typescript";

impl Toolchain for TypeScript {
    const LANGUAGE: &str = "typescript";

    /// `tsc` has checked the types as it built the driver.
    fn lint(project: &Project) {
        biome(&project.path(""), &["generated/typescript/src", "driver/driver.ts"]);
    }

    /// The catalog's snippets are type-checked beside it.
    fn driver(project: &Project) -> Command {
        copy(project, OWN, "driver", &["package.json", "tsconfig.json", "driver.ts"]);
        for (index, module) in project.modules().iter().enumerate() {
            let snippet = (eventpact_typescript::LANGUAGE.snippet)(module);
            let rest =
                "declare const message: { value: Uint8Array | null };\nconsole.log(event);\n";
            project.write(&format!("driver/snippet{index}.ts"), snippet + rest);
        }
        compile(project, "driver");
        node(project, "driver/dist/driver.js")
    }

    fn example(project: &Project) -> Command {
        let files = ["package.json", "tsconfig.json", "items.ts"];
        copy(project, "examples/consumers/typescript", "typescript", &files);
        compile(project, "typescript");
        biome(&project.path("typescript"), &files);
        node(project, "typescript/dist/items.js")
    }
}

/// `suite!` owns the module `in_typescript`, and tests/run knows a suite by that name at any depth.
mod own {
    mod in_typescript {
        use super::super::*;

        const EVENT: &str = r#"{
            "id": 9007199254740993, "region": "eu", "email": "hunter2", "blob": "AQI=",
            "counts": {"__proto__": -9223372036854775808, "constructor": 2},
            "object": {"class": {"__proto__": "AQ=="}}
        }"#;

        #[test]
        #[ignore = "needs the language's tools: see tests/run --help"]
        fn the_package_passes_its_own_tests() {
            let contracts = repository(OWN).join("contracts");
            let project =
                Project::generate(&contracts, "typescript", Project::folder("typescript-own"));
            for name in ["class", "node_modules", "runtime"] {
                let mut encode = eventpact();
                encode.current_dir(&contracts).args(["encode", name, "--schema-id", "7"]);
                let message = Outcome::of(&mut encode, EVENT.as_bytes()).exits(0).stdout;
                project.write(&format!("{name}.bin"), message);
            }
            let files = [
                "package.json",
                "tsconfig.json",
                "messages.ts",
                "package.test.ts",
                "registry.test.ts",
            ];
            copy(&project, OWN, "tests", &files);
            compile(&project, "tests");
            for program in ["tests/dist/package.test.js", "tests/dist/registry.test.js"] {
                let mut tests = node(&project, program);
                tests.current_dir(project.path("")).env_remove("EVENTPACT_REGISTRY_URL");
                Outcome::of(&mut tests, b"").exits(0).says("fail 0");
            }
            copy(&project, "tests/benchmarks/consumers/typescript", "tests", &["time.ts"]);
            biome(&project.path("tests"), &[&files[..], &["time.ts"]].concat());
        }
    }
}
