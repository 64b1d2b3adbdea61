//! URLs, TLS and passwords.

use super::shop::{Shop, project};
use crate::stress::connection::Engine;
use eventpact_tests::Outcome;
use eventpact_tests::servers::{certificate_authority, fresh_name};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

/// Writes `NAME.key` and `NAME.crt`.
pub fn certificate(shop: &Shop, name: &str, authority: Option<&Path>) {
    let request = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt"
    );
    let mut openssl = Command::new("openssl");
    openssl.current_dir(shop.project.root()).args(request.split(' '));
    if let Some(authority) = authority {
        openssl.arg("-CA").arg(authority).arg("-CAkey").arg(authority.with_extension("key"));
        openssl.args(["-addext", "basicConstraints=CA:FALSE"]);
    }
    Outcome::of(&mut openssl, b"").exits(0);
}

pub fn a_client_certificate_is_presented(shop: &mut Shop) {
    certificate(shop, "operator", Some(&certificate_authority()));
    shop.install(7);
    let parameters = "sslmode=require&sslcert=operator.crt&sslkey=operator.key";
    if shop.engine == Engine::Postgres {
        shop.url = format!("{}?{parameters}", shop.url);
        let tail = shop.start("tail --follow");
        tail.notes("waiting for events");
        let names = "SELECT DISTINCT client_dn FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
            WHERE datname = current_database() AND client_dn IS NOT NULL";
        return assert_eq!(shop.sql.rows(names), [["/CN=operator"]]);
    }
    let (user, server) = (fresh_name(), shop.url.split_once('@').unwrap().1);
    shop.sql.run(&format!(
        "CREATE USER {user} IDENTIFIED BY 'secret' REQUIRE SUBJECT '/CN=operator'; GRANT ALL ON * TO {user}"
    ));
    let url = format!("mysql://{user}:secret@{server}");
    shop.db_at(&url, "drain").exits(2).says("Access denied");
    shop.db_at(&format!("{url}?{parameters}"), "drain").exits(0);
}

pub fn tls_is_verified_and_passwords_stay_secret(shop: &mut Shop) {
    certificate(shop, "other", None);
    let (url, authority) = (&shop.url, certificate_authority().display().to_string());
    let verified = format!("{url}?sslmode=verify-full&sslrootcert={authority}");
    shop.db_at(&verified, "install").exits(0);
    shop.db_at(&format!("{url}?ssl-mode=VERIFY_IDENTITY&ssl-ca={authority}"), "drain").exits(0);
    let refused =
        |url: &str, why| drop(shop.db_at(url, "drain").exits(2).says("cannot connect").says(why));
    for parameters in [
        "sslmode=verify-full&sslrootcert=other.crt",
        "sslmode=require&sslrootcert=other.crt",
        "sslrootcert=other.crt",
        "sslmode=verify-full",
    ] {
        refused(&format!("{url}?{parameters}"), "UnknownIssuer");
    }
    refused(&verified.replace("127.0.0.1", "localhost"), "not valid for name");

    let ((scheme, rest), (login, _)) =
        (url.split_once("://").unwrap(), url.rsplit_once('/').unwrap());
    let (account, server) = rest.split_once('@').unwrap();
    let (user, password) = account.split_once(':').unwrap();
    let denied =
        if shop.engine == Engine::Postgres { "authentication failed" } else { "Access denied" };
    for (url, why) in [
        (format!("{scheme}://{user}:hunter2@{server}"), denied),
        // MySQL answers for an unknown user with any of its plugins.
        (format!("{scheme}://{user}%3Ahunter2:x@{server}"), "cannot connect"),
        (format!("{login}/hunter2"), "database"),
    ] {
        shop.db_at(&url, "status").exits(2).says(why).never_says("hunter2").never_says(password);
    }
}

#[test]
fn a_wrong_url_is_explained_and_never_quoted() {
    // Every address is this one, which never answers.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = listener.local_addr().unwrap();
    for dialect in ["postgres", "mysql"] {
        let project = project(dialect);
        let good = format!("{dialect}://u:hunter2@{server}/shop");
        for (url, why) in [
            ("hunter2".into(), "not understood"),
            (format!("{dialect}:hunter2@{server}/shop"), "not understood"),
            (format!("{dialect}://{server}/hunter2@{server}/shop"), "percent-encoded"),
            (format!("{dialect}://{server}#hunter2@{server}/shop"), "percent-encoded"),
            (format!("{dialect}://{server}?hunter2@{server}/shop"), "parameter 1"),
            (format!("{dialect}://u:%ffhunter2@{server}/shop"), "not understood"),
            (format!("{good}?sslmode=hunter2"), "`sslmode` must be"),
            (format!("{good}?sslmode=require&useSSL=hunter2"), "parameter 2"),
            (format!("{good}?sslrootcert=hunter2"), "cannot read the file of `sslrootcert`"),
            (format!("{good}?connect_timeout=1"), "no answer within 1 s"),
            ("sqlite:hunter2".into(), "the URL is for SQLite, but eventpact.yaml has `dialect: "),
        ] {
            project
                .run(&["db", "install", "--database", &url])
                .exits(2)
                .says(why)
                .never_says("hunter2");
        }
        for arguments in [
            &["db", &good][..],
            &["db", "install", &good],
            &["db", "tail", &good],
            &["db", "drain", "--batch", &good],
        ] {
            project
                .run(arguments)
                .exits(2)
                .says("put a database URL after `--database`")
                .never_says("hunter2");
        }
    }
}

#[test]
fn a_sqlite_file_must_exist_and_hold_the_tables() {
    let project = project("sqlite");
    let install = |url| project.run(&["db", "install", "--database", url]).exits(2);
    for url in ["sqlite:shop.db", "sqlite://shop.db?mode=rwc"] {
        install(url).says("there is no SQLite file `shop.db`");
    }
    assert!(!project.path("shop.db").exists());
    install("sqlite::memory:").says("there is no SQLite file");
    install("shop.db").says("write sqlite:FILE");
    install("sqlite://u:hunter2@shop.db").never_says("hunter2");
    install("sqlite:schema.sql").says("not a database");
    project.write("shop.db", "");
    install("sqlite:shop.db").says("no such table: item");
    assert_eq!(project.read("shop.db"), "");
}
