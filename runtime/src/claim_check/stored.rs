//! How bodies lie in any store. An Avro body has its schema beside it, for readers that were built before its revision.

use super::{ClaimBody, ClaimCheck};
use crate::revisions::Revisions;
use crate::{Error, ErrorKind, SchemaId};
use eventpact_wire::avro::RootName;
use eventpact_wire::{Frame, Result};
use std::fmt;

impl<B: ClaimBody> ClaimCheck<B> {
    /// Validates `body`, and puts it into a store of your own. Await this before you send the event.
    ///
    /// `put` stores bytes under a URI, and may get the same URI again. It is called for an Avro body's schema, and then
    /// for the body.
    pub async fn store_with<F, E>(
        body: &B,
        mut put: impl FnMut(String, Vec<u8>) -> F,
    ) -> Result<Self>
    where
        F: Future<Output = std::result::Result<(), E>>,
        E: fmt::Display,
    {
        let mut bytes = Vec::new();
        let check = Self::encode_body(body, &mut bytes)?;
        if let Some((name, schema)) = schema_of::<B>() {
            put(name.to_string(), schema.into()).await.map_err(unavailable)?;
        }
        put(check.uri().into(), bytes).await.map_err(unavailable)?;
        Ok(check)
    }

    /// Fetches the body from a store of your own, verifies it and decodes it, whichever revision wrote it.
    ///
    /// `get` returns the bytes that are stored under a URI, or `None`. It is called for the body, and then for its schema
    /// if a newer revision wrote it in Avro. Both URIs are the contract's own, whatever the event says.
    pub async fn fetch_with<F, E>(&self, mut get: impl FnMut(String) -> F) -> Result<B>
    where
        F: Future<Output = std::result::Result<Option<Vec<u8>>, E>>,
        E: fmt::Display,
    {
        let name = Name::body(B::URI_PREFIX, self.sha256())?;
        let bytes = get(name.to_string()).await.map_err(unavailable)?;
        let bytes = bytes.ok_or_else(|| {
            Error::new(ErrorKind::MissingBody, format!("the store has no {name}"))
        })?;
        let schema = |name: Name| async move { get(name.to_string()).await.map_err(unavailable) };
        self.decode_stored(&bytes, &Revisions::default(), schema).await
    }

    /// `get` is asked for the writer's schema, if neither the lock nor `revisions` has it.
    pub(crate) async fn decode_stored<F: Future<Output = Result<Option<Vec<u8>>>>>(
        &self,
        bytes: &[u8],
        revisions: &Revisions,
        get: impl FnOnce(Name) -> F,
    ) -> Result<B> {
        let error = match self.decode_with(bytes, revisions) {
            Ok(body) => return Ok(body),
            Err(error) => error,
        };
        let Some(id @ SchemaId::Fingerprint(print)) = error.missing_schema() else {
            return Err(error);
        };
        let name = Name::schema(B::URI_PREFIX, print);
        let schema = get(name.clone()).await?.ok_or_else(|| {
            Error::new(ErrorKind::UnknownSchema, format!("the store has no {name}, which is the body's schema; the producer must store it"))
        })?;
        revisions.learn::<B>(id, &String::from_utf8_lossy(&schema), RootName::Ignored)?;
        self.decode_with(bytes, revisions)
    }
}

/// The name and the text of an Avro body's schema.
pub fn schema_of<B: ClaimBody>() -> Option<(Name, &'static str)> {
    let Frame::SingleObject(print) = B::FRAME else { return None };
    Some((Name::schema(B::URI_PREFIX, print), B::AVRO?))
}

pub type Hash = [u8; 64];

/// A body or a schema of one contract. It is made of the program's own prefix and of checked digits, so it is safe in
/// a path.
#[derive(Clone, Debug)]
pub struct Name {
    /// `eventpact://<package>/`
    pub prefix: &'static str,
    pub rest: String,
}

pub fn is_digit(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f')
}

impl Name {
    pub fn body(prefix: &'static str, sha256: &str) -> Result<Self> {
        let name = Self::parse(prefix, sha256).filter(|name| name.hash().is_some());
        name.ok_or_else(|| Error::malformed("the claim check's `sha256` is not a hash"))
    }

    pub fn schema(prefix: &'static str, fingerprint: u64) -> Self {
        Self { prefix, rest: format!("{fingerprint:016x}.avsc") }
    }

    /// `None` for what is neither a body nor a schema.
    pub fn parse(prefix: &'static str, rest: &str) -> Option<Self> {
        let (digits, length) = rest.strip_suffix(".avsc").map_or((rest, 64), |digits| (digits, 16));
        let fits = digits.len() == length && digits.as_bytes().iter().all(is_digit);
        fits.then(|| Self { prefix, rest: rest.into() })
    }

    /// `None` for a schema.
    pub fn hash(&self) -> Option<Hash> {
        self.rest.as_bytes().try_into().ok()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.prefix, self.rest)
    }
}

pub fn unavailable(error: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("a store of claim checks failed: {error}"))
}
