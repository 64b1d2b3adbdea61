//! A database's URL as a driver's options, checked against the project's dialect.

use super::parameters::Parameters;
use anyhow::{Result, anyhow, bail, ensure};
use eventpact_wire::stored::Engine;
use sqlx::ConnectOptions;
use sqlx::mysql::MySqlConnectOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use std::env;
use std::time::Duration;
use url::Url;

#[derive(Clone)]
pub struct Address {
    pub(super) options: Options,
    /// For making a connection.
    pub(super) timeout: Duration,
    /// What to add if the server's certificate is refused.
    pub(super) tls_advice: Option<&'static str>,
    /// The file of the only authorities to trust.
    pub(super) authority: Option<String>,
}

#[derive(Clone)]
pub(super) enum Options {
    Postgres(Box<PgConnectOptions>),
    Mysql(Box<MySqlConnectOptions>),
    Sqlite(Box<SqliteConnectOptions>),
}

/// The engine that a URL's scheme names.
pub fn engine(url: &str) -> Option<Engine> {
    named(url.trim().split_once(':')?.0)
}

/// Schemes and dialects have the same names.
fn named(name: &str) -> Option<Engine> {
    match &*name.to_ascii_lowercase() {
        "postgres" | "postgresql" => Some(Engine::Postgres),
        "mysql" | "mariadb" => Some(Engine::Mysql),
        "sqlite" => Some(Engine::Sqlite),
        _ => None,
    }
}

/// What people call an engine, and the form of its URLs.
fn described(engine: Engine) -> (&'static str, &'static str) {
    match engine {
        Engine::Postgres => ("PostgreSQL", "postgres://user:password@host:port/name"),
        Engine::Mysql => ("MySQL or MariaDB", "mysql://user:password@host:port/name"),
        Engine::Sqlite => ("SQLite", "sqlite:FILE"),
    }
}

impl Address {
    /// `dialect` is as eventpact.yaml spells it.
    pub fn parse(text: &str, dialect: &str) -> Result<Self> {
        let address = Self::parse_server(text, dialect)?;
        if let Options::Mysql(options) = &address.options {
            let (_, form) = described(Engine::Mysql);
            ensure!(options.get_database().is_some(), "the URL names no database; write {form}");
        }
        Ok(address)
    }

    /// As [`Self::parse`], where no particular database is meant.
    pub fn parse_server(text: &str, dialect: &str) -> Result<Self> {
        let wanted = named(dialect).ok_or_else(|| anyhow!("`{dialect}` is not a known dialect"))?;
        let (_, form) = described(wanted);
        let unclear = || {
            anyhow!(
                "the database's URL is not understood; write {form}, with special characters percent-encoded"
            )
        };
        let (scheme, rest) = text.split_once(':').ok_or_else(unclear)?;
        let engine = named(scheme).ok_or_else(unclear)?;
        ensure!(
            engine == wanted,
            "the URL is for {}, but eventpact.yaml has `dialect: {dialect}`; write {form}, or change the dialect",
            described(engine).0
        );
        if engine == Engine::Sqlite {
            return file(format!("sqlite:{rest}").parse().map_err(|_| unclear())?);
        }

        choose_cryptography();
        let mut url = server_url(text).ok_or_else(unclear)?;
        let Parameters { pairs, timeout, tls_advice, authority } =
            Parameters::read(&url, engine == Engine::Postgres)?;
        url.query_pairs_mut().clear().extend_pairs(pairs);
        let options = if engine == Engine::Postgres {
            let options = PgConnectOptions::from_url(&url).map_err(|_| unclear())?;
            // PgBouncer refuses this setting, and the outbox's routines have their own.
            Options::Postgres(options.extra_float_digits(None).into())
        } else {
            let mut options = MySqlConnectOptions::from_url(&url).map_err(|_| unclear())?;
            if let (None, Ok(password)) = (url.password(), env::var("MYSQL_PWD")) {
                options = options.password(&password);
            }
            Options::Mysql(options.into())
        };
        Ok(Self { options, timeout, tls_advice, authority })
    }
}

/// Under `verify-ca` the driver leaves the choice to rustls, which panics where a program is built with two providers.
/// The relay's replication client brings the second.
#[allow(deprecated, reason = "ring is the provider that the driver uses otherwise")]
fn choose_cryptography() {
    rustls::crypto::ring::default_provider().install_default().ok();
}

fn file(options: SqliteConnectOptions) -> Result<Address> {
    let path = options.get_filename();
    if !path.is_file() {
        let shown = Some(path.display().to_string()).filter(|path| !path.contains(['@', '=', ':']));
        bail!(
            "there is no SQLite file {}; check the path, which is relative to the current folder, or create the file and its tables first",
            shown.map_or("at that URL".into(), |path| format!("`{path}`"))
        );
    }
    let options = options.create_if_missing(false).busy_timeout(Duration::from_secs(60));
    Ok(Address::local(Options::Sqlite(options.into())))
}

pub(super) fn server_url(text: &str) -> Option<Url> {
    // Cloud SQL's URLs give a socket in a parameter, and no host. The parser needs one, and the driver ignores it.
    let has_socket = ["host=", "socket="].iter().any(|name| text.contains(name));
    let url = match Url::parse(text) {
        Err(url::ParseError::EmptyHost) if has_socket => {
            Url::parse(&text.replacen("@/", "@localhost/", 1))
        }
        parsed => parsed,
    };
    // A bare `/` or `#` in a password ends the host early, and the rest would be sent to a stranger.
    url.ok()
        .filter(|url| url.has_authority() && !url.path().contains('@') && url.fragment().is_none())
}

/// The file of the only authorities to trust, if the URL or libpq's variables name one. [`Address::parse`] reports a
/// bad URL.
///
/// The driver trusts the system's as well, so the caller must replace those with `SSL_CERT_FILE`.
pub fn authority(url: &str) -> Option<String> {
    let postgres = match engine(url)? {
        Engine::Postgres => true,
        Engine::Mysql => false,
        Engine::Sqlite => return None,
    };
    Parameters::read(&server_url(url.trim())?, postgres).ok()?.authority
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(url: &str, dialect: &str) -> String {
        format!("{:#}", Address::parse(url, dialect).err().unwrap())
    }

    #[test]
    fn a_url_must_be_for_the_projects_engine() {
        assert!(Address::parse("MariaDB://u@localhost/shop", "mysql").is_ok());
        assert!(Address::parse("mysql://u@localhost/shop", "mariadb").is_ok());
        let message = refusal("postgresql://u@localhost/shop", "sqlite");
        assert!(
            message
                .starts_with("the URL is for PostgreSQL, but eventpact.yaml has `dialect: sqlite`")
        );
    }

    #[test]
    fn no_refusal_quotes_the_url() {
        for url in [
            "mysql://u:hunter2/x@localhost/shop",
            "mysql://u:hunter2#x@localhost/shop",
            "mysql://u@localhost/shop?hunter2=1",
            "mysql://u@localhost/shop?ssl-mode=hunter2",
            "hunter2://u@localhost/shop",
        ] {
            assert!(!refusal(url, "mysql").contains("hunter2"), "{url}");
        }
    }

    #[test]
    fn a_demand_for_security_is_met_or_refused() {
        let mode = |query| {
            let address = Address::parse(&format!("mysql://u@localhost/shop?{query}"), "mysql");
            let Options::Mysql(options) = address.unwrap().options else { panic!("not MySQL") };
            options.get_ssl_mode()
        };
        assert!(matches!(mode("ssl=true"), sqlx::mysql::MySqlSslMode::Required));
        assert!(matches!(mode("sslmode=verify-ca"), sqlx::mysql::MySqlSslMode::VerifyIdentity));
        let message = refusal("mysql://u@localhost/shop?sslaccept=strict&ssl=false", "mysql");
        assert_eq!(message, "`sslaccept=strict` needs TLS, but `sslmode` turns it off");
    }
}
