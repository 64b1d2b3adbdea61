//! Stand-ins for the modules of features that are off. Every command and flag is still parsed, so that it can say which
//! feature it needs.

#[cfg(not(feature = "db"))]
pub mod db;
#[cfg(not(feature = "publish"))]
pub mod publish;
#[cfg(not(feature = "relay"))]
pub mod relay;
#[cfg(not(feature = "db"))]
pub mod test;

use crate::invocation::Outcome;
use std::ffi::OsString;

/// Accepts whatever follows a command.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
    _rest: Vec<OsString>,
}

fn needs<T>(what: &str, feature: &str) -> Outcome<T> {
    let message = format!(
        "`{what}` needs the feature `{feature}`, which this eventpact was built without; \
         install it again with `--features {feature}`"
    );
    Err(anyhow::Error::msg(message).into())
}

#[cfg(all(test, not(feature = "db"), not(feature = "publish")))]
#[test]
fn a_command_names_its_feature_whatever_follows_it() {
    use crate::Command;
    use crate::invocation::{Failure, Invocation};
    use clap::Parser;

    for line in [
        "db",
        "db --help",
        "db --database sqlite:x tail -f",
        "publish --registry x --sql",
        "relay --to stdout",
    ] {
        let words = ["eventpact"].into_iter().chain(line.split(' '));
        let outcome = match crate::Arguments::try_parse_from(words).unwrap().command {
            Command::Db(arguments) => db::run(arguments, &Invocation::new(None)),
            Command::Publish(arguments) => publish::run(arguments, &Invocation::new(None)),
            Command::Relay(arguments) => relay::run(arguments, &Invocation::new(None)),
            _ => panic!("`{line}` is another command"),
        };
        let Err(Failure::CouldNotRun(error)) = outcome else { panic!("`{line}` ran") };
        let feature = line.split(' ').next().unwrap();
        assert!(error.to_string().contains(&format!("`--features {feature}`")), "{error}");
    }
}
