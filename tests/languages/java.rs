//! Generated Java, compiled by `javac` with every warning an error.

use crate::Toolchain;
use crate::project::Project;
use eventpact_tests::{Outcome, files_below, repository};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

mod limits;

pub struct Java;

crate::suite!(in_java, Java);

const QUICK_START: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

impl Toolchain for Java {
    const LANGUAGE: &str = "java";

    fn lint(project: &Project) {
        let snippet = |(index, module)| {
            let snippet = (eventpact_java::LANGUAGE.snippet)(module);
            let (import, rest) = snippet.split_once('\n').unwrap();
            let method = "@SuppressWarnings(\"deprecation\") void read(byte[] value)";
            let text = format!("{import}\nclass Snippet{index} {{ {method} {{ {rest} }} }}");
            project.write(&format!("Snippet{index}.java"), text)
        };
        let mut sources = Vec::from_iter(project.modules().iter().enumerate().map(snippet));
        sources.push(repository("tests/benchmarks/consumers/java/Benchmark.java"));
        compile(project, &all_jars(), sources);
    }

    fn driver(project: &Project) -> Command {
        let class = |module: &eventpact_language::Module| {
            let snippet = (eventpact_java::LANGUAGE.snippet)(module);
            (
                module.contract.reference().to_string(),
                snippet.split([' ', ';']).nth(1).unwrap().to_owned(),
            )
        };
        let classes = Value::from_iter(project.modules().iter().map(class));
        let mut driver = program(project, &all_jars(), "tests/languages/java/Driver.java");
        driver.arg(project.write("classes.json", classes.to_string()));
        driver
    }

    fn example(project: &Project) -> Command {
        program(project, &all_jars(), "examples/consumers/java/src/main/java/Items.java")
    }
}

fn jars() -> PathBuf {
    std::env::var_os("EVENTPACT_TEST_JARS").expect("tests/run in-java sets it").into()
}

fn all_jars() -> String {
    format!("{}/*", jars().display())
}

fn generated(project: &Project) -> Vec<PathBuf> {
    let folder = project.path("generated/java/src/main/java");
    files_below(&folder).iter().map(|file| folder.join(file)).collect()
}

fn class_path(project: &Project, jars: &str) -> String {
    format!("{}:{jars}", project.path("classes").display())
}

/// The first call compiles the generated code too.
fn compile(project: &Project, jars: &str, mut sources: Vec<PathBuf>) {
    if std::fs::create_dir(project.path("classes")).is_ok() {
        sources.extend(generated(project));
    }
    let list = String::from_iter(sources.iter().map(|source| format!("{source:?}\n")));
    let mut javac = Command::new("javac");
    javac.args(QUICK_START.map(|flag| format!("-J{flag}")));
    javac.args(["--release", "17", "-encoding", "ascii", "-proc:none", "-Werror"]);
    javac.args(["-Xlint:all", "-Xdoclint:all,-missing", "-cp", &class_path(project, jars), "-d"]);
    javac.arg(project.path("classes"));
    Outcome::of(javac.arg(format!("@{}", project.write("sources", list).display())), b"").exits(0);
}

/// Builds a program of one file. Its heap is small, so that a message which takes too much memory fails.
fn program(project: &Project, jars: &str, source: &str) -> Command {
    compile(project, jars, vec![repository(source)]);
    let mut java = Command::new("java");
    java.args(QUICK_START).args(["-Xmx256m", "-cp", &class_path(project, jars)]);
    java.arg(Path::new(source).file_stem().unwrap());
    java
}
