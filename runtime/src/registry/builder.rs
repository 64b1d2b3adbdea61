//! The settings of a registry client: its address, credentials and certificates. No error quotes a secret.

use super::Registry;
use super::api::Api;
use super::http::Http;
use crate::Error;
use base64::prelude::{BASE64_STANDARD, Engine};
use eventpact_wire::Result;
use percent_encoding::percent_decode_str;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use ureq::http::{HeaderName, HeaderValue};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};
use url::Url;

/// The settings of a [`Registry`].
#[must_use]
pub struct Builder {
    url: String,
    login: Option<(String, String)>,
    token: Option<String>,
    headers: Vec<(String, String)>,
    authority: Option<PathBuf>,
    identity: Option<(PathBuf, PathBuf)>,
    context: Option<String>,
    timeout: Duration,
    retries: u32,
}

impl Builder {
    pub(super) fn new(url: String) -> Self {
        let (login, token, authority, identity, context) = Default::default();
        let (headers, timeout, retries) = (Vec::new(), Duration::from_secs(15), 3);
        Self { url, login, token, headers, authority, identity, context, timeout, retries }
    }

    /// Reads settings from the environment variables `EVENTPACT_REGISTRY_USER`, `_PASSWORD`, `_TOKEN`, `_CA`, `_CERT`,
    /// `_KEY` and `_CONTEXT`. Variables that are unset or empty are ignored.
    pub fn environment(mut self) -> Self {
        let get = |name| {
            let value = std::env::var(format!("EVENTPACT_REGISTRY_{name}")).ok()?;
            // A secret that was read from a file often ends with its line.
            Some(value.trim_end_matches(['\r', '\n']).to_owned()).filter(|value| !value.is_empty())
        };
        if get("USER").or(get("PASSWORD")).is_some() {
            self.login =
                Some((get("USER").unwrap_or_default(), get("PASSWORD").unwrap_or_default()));
        }
        // One file may hold both.
        if let Some((certificate, key)) = get("CERT").or(get("KEY")).zip(get("KEY").or(get("CERT")))
        {
            self.identity = Some((certificate.into(), key.into()));
        }
        self.token = get("TOKEN").or(self.token);
        self.authority = get("CA").map(PathBuf::from).or(self.authority);
        self.context = get("CONTEXT").or(self.context);
        self
    }

    /// Uses HTTP basic authentication, for example with an API key and its secret.
    pub fn basic_auth(self, user: impl Into<String>, password: impl Into<String>) -> Self {
        Self { login: Some((user.into(), password.into())), ..self }
    }

    /// Authenticates with a bearer token.
    pub fn bearer_auth(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Adds a header to every request, such as Confluent Cloud's `target-sr-cluster`.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Trusts the certificates in this PEM file, instead of the public certificate authorities.
    pub fn certificate_authority(self, file: impl Into<PathBuf>) -> Self {
        Self { authority: Some(file.into()), ..self }
    }

    /// Uses mutual TLS, with the certificate chain and the private key in these PEM files.
    pub fn client_certificate(self, chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { identity: Some((chain.into(), key.into())), ..self }
    }

    /// Sets the schema context that holds the subjects and ids, for a registry that supports contexts.
    pub fn context(self, name: impl Into<String>) -> Self {
        Self { context: Some(name.into()), ..self }
    }

    /// Sets the timeout for each attempt at a request. The default is 15 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how many times a request is retried after a transient error. The default is 3.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Checks the settings, reads the certificates and returns the client. It sends no request.
    pub fn build(self) -> Result<Registry> {
        Ok(Registry { api: Arc::new(self.api()?), schemas: Arc::default() })
    }

    #[doc(hidden)]
    pub fn api(self) -> Result<Api> {
        let (base, login_in_url) = address(&self.url)?;
        let (authorization, secret) = match (self.login.clone().or(login_in_url), &self.token) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid(
                    "the registry has both a password and a token; give one",
                ));
            }
            (Some((user, password)), None) => {
                let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
                (Some(format!("Basic {encoded}")), vec![encoded, password])
            }
            (None, Some(token)) => (Some(format!("Bearer {token}")), vec![token.clone()]),
            (None, None) => (None, Vec::new()),
        };
        let agent = ureq::Agent::config_builder()
            .tls_config(self.tls()?)
            .timeout_global(Some(self.timeout))
            .http_status_as_error(false)
            // A redirect would turn a POST into a GET, or take the request to another host.
            .max_redirects(0)
            .user_agent(concat!("eventpact/", env!("CARGO_PKG_VERSION")));
        let header = |(name, value): &(String, String)| {
            let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            pair.ok_or_else(|| {
                Error::invalid("a header or token holds a character that HTTP forbids")
            })
        };
        let authorization = authorization.map(|value| ("authorization".into(), value));
        let http = Http {
            agent: agent.build().into(),
            base,
            headers: self
                .headers
                .iter()
                .chain(&authorization)
                .map(header)
                .collect::<Result<_>>()?,
            secrets: secret.into_iter().filter(|secret| !secret.is_empty()).collect(),
            timeout: self.timeout,
            retries: self.retries,
        };
        let context = self.context.as_deref().map(|name| name.trim_matches(['.', ':']));
        let context = context.filter(|name| !name.is_empty()).map(|name| format!(":.{name}:"));
        Ok(Api { http, context: context.unwrap_or_default() })
    }

    fn tls(&self) -> Result<TlsConfig> {
        #[allow(
            deprecated,
            reason = "the other provider is a long C build, and sqlx uses this one too"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider.clone());
        if let Some(file) = &self.authority {
            tls = tls
                .root_certs(RootCerts::new_with_certs(&certificates(file, "the registry's CA")?));
        }
        if let Some((chain, key)) = &self.identity {
            let chain = certificates(chain, "the client's certificate")?;
            let key = PrivateKey::from_pem(&read(key, "the client's key")?)
                .map_err(|_| Error::invalid("the client's key is not an unencrypted PEM key"))?;
            // The HTTP client would panic on a pair that does not fit.
            let ders = chain.iter().map(|certificate| certificate.der().to_vec().into()).collect();
            let pair = key.der().to_vec().try_into().ok();
            pair.and_then(|key| rustls::sign::CertifiedKey::from_der(ders, key, &provider).ok())
                .ok_or_else(|| Error::invalid("the client's key does not match its certificate"))?;
            tls = tls.client_cert(Some(ClientCert::new_with_certs(&chain, key)));
        }
        Ok(tls.build())
    }
}

/// The URL without its user and password, and those.
fn address(text: &str) -> Result<(Url, Option<(String, String)>)> {
    // An `@` further on, or a query, is a password that was not encoded.
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.query().or(url.fragment()).is_none()
            && !url.path().contains('@')
    };
    let mut url = Url::parse(text.trim()).ok().filter(is_plain).ok_or_else(|| {
        Error::invalid(
            "the registry's URL must be http:// or https://, a host and at most a path; \
             percent-encode a password in it, or set EVENTPACT_REGISTRY_PASSWORD",
        )
    })?;
    let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let login = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
    url.set_password(None).and(url.set_username("")).ok();
    Ok((url, Some(login).filter(|login| *login != Default::default())))
}

/// The path is not shown, since a variable meant for it may hold the key itself.
fn read(file: &PathBuf, what: &str) -> Result<Vec<u8>> {
    std::fs::read(file)
        .map_err(|error| Error::invalid(format!("cannot read the file of {what}: {error}")))
}

fn certificates(file: &PathBuf, what: &str) -> Result<Vec<Certificate<'static>>> {
    let certificate = |item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    };
    let found: Vec<_> = parse_pem(&read(file, what)?).filter_map(certificate).collect();
    match found.is_empty() {
        true => Err(Error::invalid(format!("the file of {what} holds no PEM certificate"))),
        false => Ok(found),
    }
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}
