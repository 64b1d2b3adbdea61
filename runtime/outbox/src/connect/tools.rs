//! Tells a migration tool where a scratch database is, in the spelling that most tools share.

use super::address::{Address, Options, server_url};
use sqlx::postgres::PgSslMode;
use std::path::{Path, absolute};
use url::form_urlencoded::{byte_serialize, parse};

/// Those that a URL, or a variable in its place, may log in with.
pub fn passwords(url: &str) -> Vec<String> {
    let mut found = Vec::from_iter(["PGPASSWORD", "MYSQL_PWD"].iter().flat_map(std::env::var));
    if let Some(url) = server_url(url) {
        let written = url.password().unwrap_or_default();
        let pair = format!("={}", written.replace('+', "%2B").replace('&', "%26"));
        found.extend(parse(pair.as_bytes()).map(|(_, value)| value.into_owned()));
        found.extend(url.query_pairs().filter(|it| it.0 == "password").map(|it| it.1.into_owned()));
        found.push(written.into());
    }
    found.retain(|password| !password.is_empty());
    found
}

fn encoded(text: &str) -> String {
    String::from_iter(byte_serialize(text.as_bytes())).replace('+', "%20")
}

/// A `%` would start an interpolation in Alembic's settings, so paths keep their slashes.
fn parameter(name: &str, value: &str) -> String {
    format!("{name}={}", encoded(value).replace("%2F", "/"))
}

impl Address {
    /// `password` is that of this address's user.
    pub fn variables(&self, password: &str) -> Vec<(&'static str, String)> {
        let shown = |path: &Path| absolute(path).unwrap_or(path.into()).display().to_string();
        let mut query = Vec::new();
        let (scheme, host, port, socket, user, name) = match &self.options {
            Options::Sqlite(it) => {
                let file = shown(it.get_filename());
                return vec![
                    ("DATABASE_URL", format!("sqlite:///{file}")),
                    ("EVENTPACT_DB_NAME", file),
                ];
            }
            Options::Postgres(it) => {
                let authority = self.authority.as_ref().map(|file| shown(file.as_ref()));
                let (mode, authority) = match it.get_ssl_mode() {
                    PgSslMode::Require => (Some("require"), None),
                    PgSslMode::VerifyCa => (Some("verify-ca"), authority),
                    PgSslMode::VerifyFull => {
                        (Some("verify-full"), authority.or(Some("system".into())))
                    }
                    _ => (None, None),
                };
                query.extend(mode.map(|mode| parameter("sslmode", mode)));
                query.extend(authority.map(|file| parameter("sslrootcert", &file)));
                (
                    "postgresql",
                    it.get_host(),
                    it.get_port(),
                    it.get_socket(),
                    it.get_username(),
                    it.get_database(),
                )
            }
            Options::Mysql(it) => (
                "mysql",
                it.get_host(),
                it.get_port(),
                it.get_socket(),
                it.get_username(),
                it.get_database(),
            ),
        };
        let host = socket.map_or_else(|| host.trim_matches(['[', ']']).into(), |it| shown(it));
        let in_url = match &host {
            socket if socket.starts_with('/') => {
                query.push(parameter(if scheme == "mysql" { "socket" } else { "host" }, socket));
                encoded(socket)
            }
            address if address.contains(':') => format!("[{address}]"),
            name => name.clone(),
        };
        let (name, mark) = (name.unwrap_or_default(), if query.is_empty() { "" } else { "?" });
        let url = format!(
            "{scheme}://{user}:{}@{in_url}:{port}/{name}{mark}{}",
            encoded(password),
            query.join("&")
        );
        let values = [host, port.to_string(), user.into(), password.into(), name.into()];
        let own = [
            "EVENTPACT_DB_HOST",
            "EVENTPACT_DB_PORT",
            "EVENTPACT_DB_USER",
            "EVENTPACT_DB_PASSWORD",
            "EVENTPACT_DB_NAME",
        ];
        // A tool that names no host must not fall back to this machine's own server.
        let defaults: &[_] = match scheme {
            "mysql" => &["MYSQL_HOST", "MYSQL_TCP_PORT"],
            _ => &["PGHOST", "PGPORT", "PGUSER", "PGPASSWORD", "PGDATABASE"],
        };
        let mut variables = vec![("DATABASE_URL", url)];
        variables.extend(
            own.into_iter().zip(values.clone()).chain(defaults.iter().copied().zip(values)),
        );
        variables
    }
}
