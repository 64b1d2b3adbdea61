//! Claim checks: values that are stored outside their event. The event carries the body's hash and size, and bytes that
//! do not match them are never decoded.

pub(crate) mod stored;

use crate::revisions::Revisions;
use crate::{Error, event};
use eventpact_wire::{At, Codec, Result, avro, json};
use serde::de::MapAccess;
use serde::ser::{SerializeStruct, Serializer};
use sha2::{Digest, Sha256};
use std::marker::PhantomData;
use std::{cmp, fmt, hash};

/// The stored body of a `claim_check` field. Its one field, `value`, has the declared type.
///
/// Only generated code implements this trait, so it may gain items.
pub trait ClaimBody: Codec {
    /// The part of a body's URI before its hash: `eventpact://<namespace>.<contract>.v<N>/`.
    const URI_PREFIX: &'static str;
}

/// A reference, inside an event, to a body of type `B` that is stored elsewhere.
pub struct ClaimCheck<B> {
    uri: String,
    sha256: String,
    size: i64,
    body: PhantomData<fn() -> B>,
}

impl<B> ClaimCheck<B> {
    /// Creates the claim check for a body that is already stored, from its URI, hash and size in bytes.
    pub fn from_parts(uri: impl Into<String>, sha256: impl Into<String>, size: i64) -> Self {
        Self { uri: uri.into(), sha256: sha256.into(), size, body: PhantomData }
    }

    /// The body's URI. It identifies the contract and the body, and does not say where the body is stored.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// The SHA-256 hash of the body, in lower-case hexadecimal.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// The length of the body in bytes.
    pub fn size(&self) -> i64 {
        self.size
    }

    fn parts(&self) -> (&str, &str, i64) {
        (&self.uri, &self.sha256, self.size)
    }
}

impl<B: ClaimBody> ClaimCheck<B> {
    /// Validates `body`, replaces the content of `out` with its bytes, and returns the claim check for them.
    /// [`Self::store_with`] also stores an Avro body's schema, which older consumers need.
    pub fn encode_body(body: &B, out: &mut Vec<u8>) -> Result<Self> {
        event::replace(out, |out| body.write_framed(None, out))?;
        let sha256 = hexadecimal_sha256(out);
        Ok(Self::from_parts(format!("{}{sha256}", B::URI_PREFIX), sha256, out.len() as i64))
    }

    /// Verifies and decodes bytes that you have fetched. Like a decoder with no registry, it knows only the Avro
    /// revisions in its lock; [`Self::fetch_with`] reads newer ones too.
    pub fn decode_body(&self, bytes: &[u8]) -> Result<B> {
        self.decode_with(bytes, &Revisions::default())
    }

    fn decode_with(&self, bytes: &[u8], revisions: &Revisions) -> Result<B> {
        if bytes.len() as i64 != self.size || hexadecimal_sha256(bytes) != self.sha256 {
            return Err(Error::malformed("the body's size or hash is not the claim check's"));
        }
        match B::FRAME.read(bytes, None)? {
            (None, body) => B::read_written(body),
            (Some(writer), body) => revisions.read(writer, body, avro::RootName::Ignored),
        }
    }
}

pub(crate) fn hexadecimal_sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl<B> avro::Record for ClaimCheck<B> {
    fn write(&self, out: &mut Vec<u8>) {
        avro::write::bytes(out, self.uri.as_bytes());
        avro::write::bytes(out, self.sha256.as_bytes());
        avro::write::long(out, self.size);
    }
}

impl<B> avro::Fields<'_> for ClaimCheck<B> {
    fn read(r: &mut avro::Reader) -> Result<Self> {
        Ok(Self::from_parts(
            r.str().field("uri")?,
            r.str().field("sha256")?,
            r.long().field("size")?,
        ))
    }
}

impl<B> json::Record for ClaimCheck<B> {
    const NAME: &str = "ClaimCheck";
    const FIELDS: usize = 3;

    fn write_fields<S: SerializeStruct>(&self, out: &mut S) -> json::Written<S> {
        out.serialize_field("uri", &self.uri)?;
        out.serialize_field("sha256", &self.sha256)?;
        out.serialize_field("size", &self.size)
    }

    fn read_fields<'de, A: MapAccess<'de>>(
        mut object: json::Object<A>,
    ) -> json::Read<'de, Self, A> {
        let (mut uri, mut sha256, mut size) = (None::<String>, None::<String>, None);
        while let Some(name) = object.next_name()? {
            match &*name {
                "uri" => object.field(&mut uri, "uri", json::Plain)?,
                "sha256" => object.field(&mut sha256, "sha256", json::Plain)?,
                "size" => object.field(&mut size, "size", json::Plain)?,
                _ => object.skip()?,
            }
        }
        let (uri, sha256) = (object.required(uri, "uri")?, object.required(sha256, "sha256")?);
        Ok(Self::from_parts(uri, sha256, object.required(size, "size")?))
    }
}

impl<B> serde::Serialize for ClaimCheck<B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        json::Value::write(self, serializer)
    }
}

impl<'de, B> serde::Deserialize<'de> for ClaimCheck<B> {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        json::deserialize(input)
    }
}

// Derives would ask the same of `B`, of which a check holds nothing.

impl<B> Clone for ClaimCheck<B> {
    fn clone(&self) -> Self {
        Self::from_parts(&self.uri, &self.sha256, self.size)
    }
}

impl<B> fmt::Debug for ClaimCheck<B> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut check = f.debug_struct("ClaimCheck");
        check
            .field("uri", &self.uri)
            .field("sha256", &self.sha256)
            .field("size", &self.size)
            .finish()
    }
}

impl<B> PartialEq for ClaimCheck<B> {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl<B> Eq for ClaimCheck<B> {}

impl<B> PartialOrd for ClaimCheck<B> {
    fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<B> Ord for ClaimCheck<B> {
    fn cmp(&self, other: &Self) -> cmp::Ordering {
        self.parts().cmp(&other.parts())
    }
}

impl<B> hash::Hash for ClaimCheck<B> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

#[cfg(feature = "protobuf")]
mod protobuf {
    use super::ClaimCheck;
    use eventpact_wire::Result;
    use eventpact_wire::protobuf::{Claim, Convert, put};

    impl<B> Convert for ClaimCheck<B> {
        type Message = Claim;

        fn write(&self, out: &mut Vec<u8>) {
            for (number, text) in [(1, self.uri()), (2, self.sha256())]
                .into_iter()
                .filter(|(_, text)| !text.is_empty())
            {
                put::bytes(put::tag(out, number, put::LENGTH), text.as_bytes());
            }
            put::unless_zero(out, 3, self.size());
        }

        fn from_message(claim: Claim) -> Result<Self> {
            Ok(Self::from_parts(claim.uri, claim.sha256, claim.size))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_in_lower_case_and_keeps_its_zeros() {
        assert_eq!(
            hexadecimal_sha256(b"abc"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );
    }

    #[test]
    fn a_check_in_json_may_have_more_members_but_not_fewer() {
        let read = |text: &str| serde_json::from_str::<ClaimCheck<()>>(text);
        let check = read(r#"{"size":3,"later":[],"sha256":"ab","uri":"u"}"#).unwrap();
        assert_eq!(check, ClaimCheck::from_parts("u", "ab", 3));
        assert_eq!(read(&serde_json::to_string(&check).unwrap()).unwrap(), check);
        assert!(read(r#"{"size":3,"uri":"u"}"#).unwrap_err().to_string().contains("sha256"));
    }
}
