//! A client for Confluent's Schema Registry API, which Karapace, Redpanda and Apicurio also speak.
//!
//! ```no_run
//! # use eventpact_runtime::{Decoder, Error, Event, registry::Registry};
//! # fn example<Item: Event>() -> Result<(), Error> {
//! let registry = Registry::builder("https://registry.example.com").environment().build()?;
//! let ids = registry.schema_ids::<Item>("").wait()?; // or .await
//! let decoder = Decoder::<Item>::new().registry(registry);
//! # Ok(()) }
//! ```

#[doc(hidden)]
pub mod api;
mod builder;
mod http;
mod pending;

pub use builder::Builder;
pub use pending::Pending;

use crate::{Error, ErrorKind, Event, Key, SchemaId};
use api::Api;
use eventpact_wire::Result;
use eventpact_wire::avro::schema::Schema;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// How long a schema that the registry lacks is not asked for again.
const UNKNOWN_FOR: Duration = Duration::from_secs(5);

/// A schema registry client that caches the schemas it fetches. Clones share the client and the cache.
#[derive(Clone)]
pub struct Registry {
    api: Arc<Api>,
    schemas: Arc<Mutex<HashMap<SchemaId, Pending<Arc<str>>>>>,
}

/// The registry ids of the schemas that your program was generated with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SchemaIds {
    /// The id of the value's schema, for [`Event::encode`]. It is set under `confluent` framing.
    pub value: Option<u32>,
    /// The id of the key's schema, for [`Key::encode`]. It is set under `confluent` framing with `key_format: schema`.
    pub key: Option<u32>,
}

impl Registry {
    /// Starts configuring a client. `url` may include a path, and a user and password.
    pub fn builder(url: impl Into<String>) -> Builder {
        Builder::new(url.into())
    }

    /// Looks up the ids of the schemas that `E` was generated with. It never registers one: `eventpact publish` does.
    ///
    /// `topic_prefix` is this deployment's prefix for topic names, or `""` if it has none.
    pub fn schema_ids<E: Event>(&self, topic_prefix: &str) -> Pending<SchemaIds> {
        let (api, topic_prefix) = (self.api.clone(), topic_prefix.to_owned());
        Pending::spawn(move || {
            let subjects = E::ROUTE.subjects.filter(|_| E::ROUTE.value_schema.is_some());
            let Some(subjects) = subjects else { return Ok(SchemaIds::default()) };
            let prefix = if subjects.follow_topic { &topic_prefix } else { "" };
            let id = |(subject, schema): (&str, &str)| {
                let subject = format!("{prefix}{subject}");
                let found = api.find(&subject, E::FORMAT, schema)?;
                found.map(|version| version.id).ok_or_else(|| {
                    let message = format!(
                        "this program's revision is not in the subject `{subject}`; run `eventpact publish`"
                    );
                    Error::new(ErrorKind::UnknownSchema, message)
                })
            };
            let key = subjects.key.zip(<E::Key as Key>::SCHEMA).map(id).transpose()?;
            Ok(SchemaIds { value: Some(id((subjects.value, E::SCHEMA))?), key })
        })
    }

    /// The schema that wrote a message, unless there is no way to ask for it. Those who want the same one share a
    /// request. A fingerprint is searched for in the contract's subject.
    pub(crate) fn writer(
        &self,
        id: SchemaId,
        subject: Option<&'static str>,
    ) -> Option<Pending<Arc<str>>> {
        let subject = if matches!(id, SchemaId::Fingerprint(_)) { subject? } else { "" };
        let mut schemas = self.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        schemas.retain(|_, pending| match pending.failure() {
            Some((error, age)) => error.kind() == ErrorKind::UnknownSchema && age < UNKNOWN_FOR,
            None => true,
        });
        let api = self.api.clone();
        let fetch = move || {
            let text = match id {
                SchemaId::Registry(id) => api.schema("ids", &id.to_string())?,
                SchemaId::Guid(guid) => api.schema("guids", &guid.to_string())?,
                SchemaId::Fingerprint(print) => by_fingerprint(&api, subject, print)?,
                _ => None,
            };
            let unknown =
                || Error::new(ErrorKind::UnknownSchema, format!("the registry has no {id}"));
            text.map(Arc::from).ok_or_else(unknown)
        };
        Some(schemas.entry(id).or_insert_with(|| Pending::spawn(fetch)).clone())
    }
}

fn by_fingerprint(api: &Api, subject: &str, wanted: u64) -> Result<Option<String>> {
    for number in api.versions(subject)?.into_iter().rev() {
        let text = api.version(subject, number)?.schema;
        if Schema::parse_text(&text).is_ok_and(|schema| schema.fingerprint() == wanted) {
            return Ok(Some(text));
        }
    }
    Ok(None)
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Registry").field("url", &self.api.url()).finish_non_exhaustive()
    }
}
