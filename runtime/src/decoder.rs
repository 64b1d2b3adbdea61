//! Decodes Kafka messages into events and tombstones, whichever revision wrote them.

#[cfg(feature = "registry")]
use crate::registry::Registry;
use crate::revisions::Revisions;
use crate::{Error, ErrorKind, Event, Format, Message, Received, SchemaId, Viewable};
use eventpact_wire::avro::RootName;
use eventpact_wire::{Codec, avro};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// A message's decoded value: an event or a tombstone.
// A value is null or it is not, so this enum is closed: a wildcard arm is where deletes would get lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decoded<E> {
    /// An event.
    Event(E),
    /// A null value: the message's key is deleted.
    Tombstone,
}

impl<E> Decoded<E> {
    /// Returns the event, or `None` for a tombstone.
    pub fn event(self) -> Option<E> {
        match self {
            Self::Event(event) => Some(event),
            Self::Tombstone => None,
        }
    }
}

/// Decodes the messages of one contract, from any of its revisions. Clones share one cache of writer schemas.
///
/// Protobuf and JSON messages identify their fields, so decoding them needs no other schema. To decode Avro, the
/// decoder needs the writer's schema. It gets that from the lock that was compiled in, from [`Self::schema_ids`], from
/// [`Self::learn`] or from a registry.
pub struct Decoder<E> {
    ids: Ids,
    revisions: Arc<Revisions>,
    #[cfg(feature = "registry")]
    registry: Option<Registry>,
    event: PhantomData<fn() -> E>,
}

/// The registry ids that need no resolving.
#[derive(Clone, Debug)]
enum Ids {
    Any,
    Only(Vec<u32>),
}

impl<E: Event> Decoder<E> {
    /// Creates a decoder with no registry and no known registry ids.
    pub fn new() -> Self {
        Self {
            ids: if E::FORMAT == Format::Avro { Ids::Only(Vec::new()) } else { Ids::Any },
            revisions: Arc::default(),
            #[cfg(feature = "registry")]
            registry: None,
            event: PhantomData,
        }
    }

    /// Declares registry ids whose schema is exactly [`Event::SCHEMA`]. For Protobuf and JSON, the decoder then rejects
    /// messages with any other id.
    #[must_use]
    pub fn schema_ids(mut self, ids: impl IntoIterator<Item = u32>) -> Self {
        match &mut self.ids {
            Ids::Only(known) => known.extend(ids),
            Ids::Any => self.ids = Ids::Only(ids.into_iter().collect()),
        }
        self
    }

    /// Assumes that every registry id refers to [`Event::SCHEMA`]. An Avro event of another revision may then be
    /// misread.
    #[must_use]
    pub fn trust_any_schema_id(mut self) -> Self {
        self.ids = Ids::Any;
        self
    }

    /// Sets the registry from which the decoder fetches unknown Avro schemas. Each schema is fetched once, and cached.
    #[cfg(feature = "registry")]
    #[must_use]
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry: Some(registry), ..self }
    }

    /// Gives the decoder the writer's Avro schema for `id`. Use it to supply schemas yourself, for example after an
    /// error that has a [`missing_schema`](Error::missing_schema).
    pub fn learn(&self, id: SchemaId, schema: &str) -> Result<(), Error> {
        self.revisions.learn::<E>(id, schema, RootName::Checked)
    }

    /// Decodes a message's value. Pass `None` for a null value, which is a tombstone. An empty value is never a
    /// tombstone.
    ///
    /// If the decoder has a registry, this call blocks while it fetches an unknown schema.
    #[inline]
    pub fn decode(&self, value: Option<&[u8]>) -> Result<Decoded<E>, Error> {
        self.fetching(|| self.value(value, None))
    }

    /// Like [`Self::decode`], but the event borrows its strings and bytes from `value`. If another revision wrote the
    /// message, it is converted into `scratch`, and the event borrows from there.
    #[inline]
    pub fn view<'a>(
        &self,
        value: Option<&'a [u8]>,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Decoded<E::View<'a>>, Error>
    where
        E: Viewable,
    {
        let Some(value) = value else { return Ok(Decoded::Tombstone) };
        let (writer, mut body) = E::FRAME.read(value, None)?;
        let rewritten = match self.other(writer) {
            Some(id) => self.fetching(|| self.revisions.rewrite::<E>(id, body, RootName::Checked)),
            None => E::narrowed(body),
        };
        if let Some(own) = rewritten? {
            *scratch = own;
            body = scratch;
        }
        avro::decode(body).map(Decoded::Event)
    }

    /// Like [`Self::decode`], but decodes a whole message: its key, value and headers.
    pub fn read(&self, message: &Message) -> Result<Received<E>, Error> {
        self.fetching(|| self.message(message))
    }

    /// Like [`Self::decode`], but never blocks. It runs on any executor.
    #[cfg(feature = "registry")]
    pub async fn decode_async(&self, value: Option<&[u8]>) -> Result<Decoded<E>, Error> {
        self.fetching_async(|| self.value(value, None)).await
    }

    /// Like [`Self::read`], but never blocks. It runs on any executor.
    #[cfg(feature = "registry")]
    pub async fn read_async(&self, message: &Message<'_>) -> Result<Received<E>, Error> {
        self.fetching_async(|| self.message(message)).await
    }

    #[inline]
    fn value(&self, value: Option<&[u8]>, header: Option<&[u8]>) -> Result<Decoded<E>, Error> {
        let Some(value) = value else { return Ok(Decoded::Tombstone) };
        let (writer, body) = E::FRAME.read(value, header)?;
        let event = match self.other(writer) {
            None => E::read_written(body),
            Some(id) if E::FORMAT == Format::Avro => {
                self.revisions.read(id, body, RootName::Checked)
            }
            Some(id) => {
                let message = format!("{id} is not among this decoder's `schema_ids`");
                Err(Error::new(ErrorKind::UnknownSchema, message))
            }
        };
        event.map(Decoded::Event)
    }

    /// The writer's schema, unless it is known to be this one.
    #[inline]
    fn other(&self, writer: Option<SchemaId>) -> Option<SchemaId> {
        writer.filter(|id| match (id, &self.ids) {
            (SchemaId::Registry(_) | SchemaId::Guid(_), Ids::Any) => false,
            (SchemaId::Registry(id), Ids::Only(own)) => !own.contains(id),
            _ => true,
        })
    }

    fn message(&self, message: &Message) -> Result<Received<E>, Error> {
        let key = message.key.ok_or_else(|| Error::malformed("the message has no key"))?;
        let key = <E::Key>::FRAME
            .read(key, message.key_schema)
            .and_then(|(_, body)| Codec::read_body(body));
        let key = key.map_err(|error| Error::new(error.kind(), format!("in the key: {error}")))?;
        message.with(key, self.value(message.value, message.value_schema)?)
    }

    #[inline]
    fn fetching<T>(&self, read: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
        let outcome = read();
        #[cfg(feature = "registry")]
        if let Err(error) = &outcome
            && let Some(learning) = self.learn_missing(error)
        {
            return pollster::block_on(learning).and_then(|()| read());
        }
        outcome
    }

    #[cfg(feature = "registry")]
    async fn fetching_async<T>(&self, read: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
        let learning = match read() {
            Ok(value) => return Ok(value),
            Err(error) => self.learn_missing(&error).ok_or(error)?,
        };
        learning.await.and_then(|()| read())
    }

    #[cfg(feature = "registry")]
    fn learn_missing(
        &self,
        error: &Error,
    ) -> Option<impl Future<Output = Result<(), Error>> + use<'_, E>> {
        let id = error.missing_schema()?;
        let schema =
            self.registry.as_ref()?.writer(id, E::ROUTE.subjects.map(|subjects| subjects.value))?;
        Some(async move { self.learn(id, &schema.await?) })
    }
}

impl<E: Event> Default for Decoder<E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<E> Clone for Decoder<E> {
    fn clone(&self) -> Self {
        Self {
            ids: self.ids.clone(),
            revisions: self.revisions.clone(),
            #[cfg(feature = "registry")]
            registry: self.registry.clone(),
            event: PhantomData,
        }
    }
}

impl<E> fmt::Debug for Decoder<E> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Decoder").field("ids", &self.ids).finish_non_exhaustive()
    }
}
