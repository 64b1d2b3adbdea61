//! Consumers in every language, held to the vectors and to Rust. `tests/vectors/README.md` has the form of a case.
//!
//! `EVENTPACT_LANGUAGE_SEEDS=FIRST..END` chooses other random contracts, and `--nocapture` shows the figures.

mod cases;
mod compare;
mod go;
mod java;
mod oracle;
mod project;
mod published;
mod python;
mod random;
mod registry;
mod rust;
mod shop;
mod typescript;
// The command line's own module, since a process for each pair of revisions would take minutes.
#[path = "../../codegen/cli/src/witness.rs"]
mod witness;

use cases::Cases;
use project::Project;
use std::process::Command;

/// What the tests need of one language.
pub trait Toolchain {
    /// Its word in `--lang`.
    const LANGUAGE: &str;

    /// Fails unless the generated code passes the language's type checker and linters.
    fn lint(project: &Project);

    /// Builds a program that takes a file of cases and a file of schemas, and prints a line for each case.
    fn driver(project: &Project) -> Command;

    /// Builds the language's program of examples/consumers on the project's generated code, and lints it.
    fn example(project: &Project) -> Command;
}

/// The tests of a language, in the modules that tests/run knows its suites by.
#[macro_export]
macro_rules! suite {
    ($module:ident, $toolchain:ident) => {
        mod $module {
            #[test]
            #[ignore = "needs the language's tools: see tests/run --help"]
            fn passes_the_vectors() {
                $crate::passes_the_vectors::<super::$toolchain>();
            }

            #[test]
            #[ignore = "needs the language's tools: see tests/run --help"]
            fn agrees_with_rust() {
                $crate::agrees_with_rust::<super::$toolchain>();
            }
        }

        mod on_registry_consumers {
            #[test]
            #[ignore = "needs a registry: tests/run registry-consumers"]
            fn published_revisions_are_read() {
                $crate::published::are_read::<super::$toolchain>();
            }
        }

        mod on_consumers {
            #[test]
            #[ignore = "needs Kafka: tests/run consumers"]
            fn the_examples_table_equals_the_join() {
                $crate::shop::is_read::<super::$toolchain>();
            }
        }
    };
}

pub fn passes_the_vectors<T: Toolchain>() {
    let project = Project::of_vectors(T::LANGUAGE);
    let (cases, mut driver) = (Cases::vectors(), T::driver(&project));
    cases.judge(&project, &cases.run(&project, &driver));
    registry::is_asked(&project, &mut driver);
    T::lint(&project);
}

pub fn agrees_with_rust<T: Toolchain>() {
    let (project, cases) = random::project(T::LANGUAGE);
    cases.judge(&project, &cases.run(&project, &T::driver(&project)));
    T::lint(&project);
}
