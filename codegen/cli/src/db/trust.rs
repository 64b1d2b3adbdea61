//! Limits the certificate authorities that the program trusts to those that a database's URL names.

use anyhow::Result;
use eventpact_outbox::connect;
use std::env;
use std::process::Command;

/// Where the URL names a file of authorities, runs the program again with that file in place of the system's.
///
/// The driver would trust both, so that under `verify-ca` any public certificate would pass for the server's. Only the
/// environment can replace the system's, and a running program cannot safely change its own. Call this before any output.
pub fn trust_only_its_authority(url: Option<&str>) -> Result<()> {
    let Some(file) = url.and_then(connect::authority) else { return Ok(()) };
    if env::var("SSL_CERT_FILE").as_ref() == Ok(&file) && env::var_os("SSL_CERT_DIR").is_none() {
        return Ok(());
    }
    let mut again = Command::new(env::current_exe()?);
    again.args(env::args_os().skip(1)).env("SSL_CERT_FILE", file).env_remove("SSL_CERT_DIR");
    #[cfg(not(unix))]
    std::process::exit(again.status()?.code().unwrap_or(2));
    #[cfg(unix)]
    anyhow::Context::context(
        Err(std::os::unix::process::CommandExt::exec(&mut again)),
        "cannot restart eventpact to trust the certificate authorities in `sslrootcert`",
    )
}
