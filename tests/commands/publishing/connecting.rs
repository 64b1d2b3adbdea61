//! Credentials, certificates, and a registry that fails.

use super::{project, publish, publish_with};
use eventpact_tests::servers::{FakeRegistry, Fault, Flavour};
use std::time::Duration;

#[test]
fn credentials_are_sent_and_never_shown() {
    let (registry, project) = (FakeRegistry::start(Flavour::Confluent), project(""));
    let with_login = registry.url.replace("://", "://ann:hunter%402@");
    let login = [("USER", "ann"), ("PASSWORD", "hunter@2\n")];
    for (url, variables, header) in [
        (&registry.url, &login[..], "Basic YW5uOmh1bnRlckAy"),
        (&with_login, &[], "Basic YW5uOmh1bnRlckAy"),
        (&registry.url, &[("TOKEN", "hunter@2")], "Bearer hunter@2"),
    ] {
        let before = registry.state().requests.len();
        registry.fail(
            "GET",
            1,
            Fault::Answer(401, format!("<h1>Bad\n\u{1b}[2Jlogin</h1> {header} hunter@2")),
        );
        let refused =
            publish_with(&project, url, &["--header", "target-sr-cluster: a"], variables).exits(2);
        refused
            .says("answered 401: <h1>Bad [2Jlogin</h1>")
            .says("check the credentials")
            .never_says("hunter")
            .never_says("YW5u");
        let state = registry.state();
        assert!(
            state.headers.contains(&format!("authorization: {header}"))
                && state.headers.contains(&"target-sr-cluster: a".into())
        );
        assert_eq!(state.requests.len(), before + 1);
    }
    publish_with(&project, &with_login, &[], &[("TOKEN", "t")])
        .exits(2)
        .says("both a password and a token");
    for url in [
        "ann:hunter2@127.0.0.1",
        "http://ann:1/hunter2@127.0.0.1",
        "http://ann:1?hunter2@127.0.0.1",
    ] {
        publish(&project, url, &[]).exits(2).says("must be http").never_says("hunter2");
    }
    publish_with(&project, &registry.url, &[], &[("TOKEN", "hunter\n2")])
        .exits(2)
        .never_says("hunter");
}

#[test]
fn faults_that_may_pass_are_retried_a_bounded_number_of_times() {
    let (registry, project) = (FakeRegistry::start(Flavour::Confluent), project(""));
    registry.fail("GET /subjects", 1, Fault::Answer(429, String::new()));
    registry.fail("POST /subjects/item-value/versions", 1, Fault::Cut);
    publish(&project, &registry.url, &[]).exits(0).says("registered revision 1 as id 1");

    registry.state().requests.clear();
    registry.fail(
        "GET",
        9,
        Fault::Answer(503, r#"{"error_code": 50004, "message": "No leader"}"#.into()),
    );
    publish(&project, &registry.url, &["--retries", "1"])
        .exits(2)
        .says("answered 503 (error 50004): No leader");
    assert_eq!(registry.state().requests.len(), 2);
}

#[test]
fn each_bad_answer_names_its_cause() {
    let project = project("");
    let refusal = r#"{"error_code": 40901, "message": "READER_FIELD_MISSING_DEFAULT_VALUE"}"#;
    for (request, fault, status, cause) in [
        ("GET", Fault::Delay(Duration::from_secs(600)), 2, "no answer within 2s"),
        (
            "GET",
            Fault::Answer(200, "<html>Sign in</html>".into()),
            2,
            "not a schema registry's reply",
        ),
        ("GET", Fault::Answer(404, "nginx".into()), 2, "check the URL's path"),
        ("GET", Fault::Answer(302, String::new()), 2, "the URL that it redirects to"),
        ("GET", Fault::Answer(200, " ".repeat(17 << 20)), 2, "longer than 16 MB"),
        (
            "POST",
            Fault::Answer(409, refusal.into()),
            1,
            "(error 40901): READER_FIELD_MISSING_DEFAULT_VALUE",
        ),
        ("POST", Fault::Answer(200, r#"{"id": 5}"#.into()), 2, "does not find that schema"),
    ] {
        let registry = FakeRegistry::start(Flavour::Confluent);
        registry.fail(request, 1, fault);
        publish(&project, &registry.url, &["--retries", "0", "--timeout", "2s"])
            .exits(status)
            .says(cause);
    }
}

mod on_registry {
    use super::*;
    use eventpact_tests::servers::provided;
    use rustls::pki_types::pem::PemObject;
    use rustls::pki_types::{CertificateDer, PrivateKeyDer};

    #[test]
    #[ignore = "needs certificates: tests/run registry"]
    #[allow(deprecated, reason = "ring is the provider that the product uses")]
    fn a_private_authority_and_a_client_certificate_are_used() {
        let (authority, folder) = (provided("CA"), provided("CERTIFICATES"));
        let [certificate, key] = ["crt", "key"].map(|ending| format!("{folder}/server.{ending}"));
        rustls::crypto::ring::default_provider().install_default().ok();
        let mut roots = rustls::RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(&authority).unwrap()).unwrap();
        let clients = rustls::server::WebPkiClientVerifier::builder(roots.into()).build().unwrap();
        let own = (
            vec![CertificateDer::from_pem_file(&certificate).unwrap()],
            PrivateKeyDer::from_pem_file(&key).unwrap(),
        );
        let config = rustls::ServerConfig::builder()
            .with_client_cert_verifier(clients)
            .with_single_cert(own.0, own.1);
        let (registry, project) = (FakeRegistry::with_tls(config.unwrap()), project(""));
        let attempt = |variables: &[(&str, &str)]| {
            publish_with(&project, &registry.url, &["--retries", "0"], variables)
        };

        attempt(&[]).exits(2).says("UnknownIssuer");
        attempt(&[("CA", &authority)]).exits(2);
        attempt(&[("CA", &key)]).exits(2).says("holds no PEM certificate");
        attempt(&[("CA", &authority), ("CERT", &authority), ("KEY", &key)])
            .exits(2)
            .says("does not match its certificate");
        assert_eq!(registry.state().requests, [""; 0]);
        attempt(&[("CA", &authority), ("CERT", &certificate), ("KEY", &key)]).exits(0);
    }
}
