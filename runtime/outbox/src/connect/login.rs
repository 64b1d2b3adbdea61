//! A PostgreSQL address in parts, for a client other than the driver. It connects to the same place, as the same user and
//! with the same demands.

use super::address::{Address, Options};
use percent_encoding::percent_decode_str;
use sqlx::ConnectOptions;
use sqlx::postgres::PgSslMode;
use std::path::PathBuf;

pub struct Login {
    /// A name, an address, or the folder of a socket.
    pub host: String,
    /// What the server's certificate must name.
    pub server_name: String,
    pub port: u16,
    pub user: String,
    pub password: String,
    pub database: String,
    /// As libpq's parameter of this name.
    pub options: String,
    pub tls: Tls,
    /// The file of the only authorities to trust.
    pub authority: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

pub enum Tls {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Address {
    /// `None` on another engine.
    pub fn login(&self) -> Option<Login> {
        let Options::Postgres(options) = &self.options else { return None };
        // The driver shows some settings only in a URL, where it does not escape these two.
        let url = options.clone().username("user").host("host").to_url_lossy();
        let parameter =
            |name| url.query_pairs().find(|it| it.0 == name).map(|it| it.1.into_owned());
        let file = |name| Some(parameter(name)?.strip_prefix("file: ")?.into());
        let server_name = options.get_host().trim_matches(['[', ']']).to_owned();
        let socket = options.get_socket().map(|folder| folder.display().to_string());
        let password = percent_decode_str(url.password().unwrap_or_default());
        Some(Login {
            host: socket.or_else(|| parameter("hostaddr")).unwrap_or(server_name.clone()),
            server_name,
            port: options.get_port(),
            user: options.get_username().into(),
            password: password.decode_utf8_lossy().into(),
            database: options.get_database().unwrap_or(options.get_username()).into(),
            options: options.get_options().unwrap_or_default().into(),
            tls: match options.get_ssl_mode() {
                PgSslMode::Disable => Tls::Disable,
                PgSslMode::Allow | PgSslMode::Prefer => Tls::Prefer,
                PgSslMode::Require => Tls::Require,
                PgSslMode::VerifyCa => Tls::VerifyCa,
                PgSslMode::VerifyFull => Tls::VerifyFull,
            },
            authority: self.authority.as_ref().map(PathBuf::from),
            certificate: file("sslcert"),
            key: file("sslkey"),
        })
    }
}

#[test]
fn the_parts_are_those_that_the_url_means() {
    let login = |url| Address::parse(url, "postgres").unwrap().login().unwrap();
    let it = login("postgres://a%2Fb:p%40%25+w@[::1]:7/shop?sslmode=require");
    assert_eq!([it.user, it.password, it.host, it.database], ["a/b", "p@%+w", "::1", "shop"]);
    assert!(matches!((it.port, it.tls), (7, Tls::Require)));
    let it = login("postgres://u:secret@/shop?host=/run/postgresql");
    assert_eq!([it.host, it.password], ["/run/postgresql", "secret"]);
    let it = login(
        "postgres://u@db.example/shop?hostaddr=127.0.0.1&sslcert=Cargo.toml&sslkey=src/lib.rs",
    );
    assert_eq!([it.host, it.server_name], ["127.0.0.1", "db.example"]);
    assert_eq!([it.certificate, it.key], [Some("Cargo.toml".into()), Some("src/lib.rs".into())]);
}
