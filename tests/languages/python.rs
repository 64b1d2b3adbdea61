//! Python, from the virtual environment of tests/suites/in-python.sh.

use crate::Toolchain;
use crate::project::Project;
use eventpact_tests::{Outcome, repository};
use std::path::{Path, PathBuf};
use std::process::Command;

struct Python;

crate::suite!(in_python, Python);

/// What the vectors cannot show. Its name puts it in the same suite.
mod particulars {
    mod in_python {
        use super::super::*;

        #[test]
        #[ignore = "needs the language's tools: see tests/run --help"]
        fn names_types_adapters_and_the_registry_work() {
            let folder = Project::folder("python-particulars");
            let project = Project::generate(&own("project"), Python::LANGUAGE, folder);
            let tests = ["test_json.py", "test_registry.py", "test_use.py"].map(own);
            let mut unittest = python(&project);
            unittest.args(["-B", "-m", "unittest", "discover", "-s"]).arg(own(""));
            Outcome::of(&mut unittest, b"").exits(0).never_says("Ran 0 tests");
            let benchmark = repository("tests/benchmarks/consumers/python/measure.py");
            let others = [project.path("generated/python/contracts"), benchmark];
            check(&project, &[&tests[..], &others].concat());
        }

        #[test]
        #[ignore = "needs the language's tools: see tests/run --help"]
        fn a_project_in_json_needs_no_library() {
            let contracts = eventpact_tests::Scratch::copy_of(&own("project"));
            for other in ["order.yaml", "internal.yaml"] {
                std::fs::remove_file(contracts.path(other)).unwrap();
            }
            let folder = Project::folder("python-json");
            let project = Project::generate(contracts.root(), Python::LANGUAGE, folder);
            let manifest = std::fs::read_to_string(project.path("generated/python/pyproject.toml"));
            assert!(manifest.unwrap().contains("dependencies = []"));
            let program = "from contracts.class_.v1 import ClassKey; print(ClassKey.decode(b'7'))";
            // With -S the environment's packages cannot be imported.
            let outcome = Outcome::of(python(&project).args(["-S", "-c", program]), b"");
            outcome.exits(0).says("ClassKey(self=7)");
        }
    }
}

fn python(project: &Project) -> Command {
    let program = std::env::var_os("EVENTPACT_TEST_IN_PYTHON").expect("run: tests/run in-python");
    let mut command = Command::new(program);
    command.current_dir(project.path("")).env("PYTHONPATH", project.path("generated/python"));
    command
}

fn own(file: &str) -> PathBuf {
    repository("tests/languages/python").join(file)
}

/// Type-checks and lints these files and folders.
fn check(project: &Project, paths: &[PathBuf]) {
    // The cache is shared, so that the standard library is analysed once.
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mypy");
    std::fs::create_dir_all(&cache).unwrap();
    let turn = std::fs::File::open(&cache).unwrap();
    turn.lock().unwrap();
    let mut mypy = python(project);
    mypy.args(["-m", "mypy", "--strict", "--python-version", "3.10", "--cache-dir"]).arg(cache);
    mypy.env_remove("PYTHONPATH").env("MYPYPATH", project.path("generated/python"));
    Outcome::of(mypy.args(paths), b"").exits(0);
    ruff(project, &["check"], paths);
}

fn ruff(project: &Project, words: &[&str], paths: &[PathBuf]) {
    let mut ruff = python(project);
    ruff.args(["-m", "ruff"]).args(words).args(["--no-cache", "--no-respect-gitignore"]);
    // Without a manifest, which imports are a project's own depends on the folder. CI lints from the root.
    ruff.current_dir(repository(""));
    Outcome::of(ruff.args(paths), b"").exits(0).never_says("No Python files");
}

impl Toolchain for Python {
    const LANGUAGE: &str = "python";

    fn lint(project: &Project) {
        let package = project.path("generated/python/contracts");
        let mut paths = vec![package.clone(), own("driver.py")];
        for (index, module) in project.modules().iter().enumerate() {
            let snippet = (eventpact_python::LANGUAGE.snippet)(module);
            paths.push(project.write(&format!("snippets/snippet_{index}.py"), snippet));
        }
        check(project, &paths);
        ruff(project, &["format", "--check"], &[package.join("_support")]);
    }

    fn driver(project: &Project) -> Command {
        let mut driver = python(project);
        driver.arg(own("driver.py"));
        driver
    }

    /// It is installed as its manifest says, but into a folder of its own and beside the suite's libraries.
    fn example(project: &Project) -> Command {
        let source = repository("examples/consumers/python");
        let copy = |name: &str| {
            project.write(&format!("python/{name}"), std::fs::read(source.join(name)).unwrap())
        };
        let (program, installed) = (copy("items.py"), project.path("installed"));
        check(project, &[source.join("items.py")]);
        let mut pip = python(project);
        pip.args(["-m", "pip", "install", "-q", "--no-deps", "--target"]).arg(&installed);
        pip.arg("-r").arg(copy("requirements.txt")).current_dir(project.path("python"));
        Outcome::of(&mut pip, b"").exits(0);
        assert!(installed.join("contracts/py.typed").exists());
        let mut example = python(project);
        example.env("PYTHONPATH", installed).arg(program);
        example
    }
}
