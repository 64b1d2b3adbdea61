//! Keeps a URL that is out of place on the command line, with its password, out of the error.

/// Ends the program for a wrong command line. The parser's own message would quote a URL that is out of place.
pub fn exit_without_secrets<T>(error: clap::Error) -> T {
    let is_secret = |text: String| text.contains("password=") || text.contains("://");
    if !error.context().any(|(_, value)| is_secret(value.to_string())) {
        error.exit()
    }
    anstream::eprintln!(
        "error: a URL is out of place, or is not valid for its option; put a database URL after `--database`, and a registry URL after `--registry`"
    );
    std::process::exit(2)
}

/// Keeps a URL from being taken, and then quoted, as a contract's name.
pub fn contract_name(text: &str) -> anyhow::Result<String> {
    anyhow::ensure!(!text.contains([':', '=']), "a contract is `name` or `name@version`");
    Ok(text.into())
}
