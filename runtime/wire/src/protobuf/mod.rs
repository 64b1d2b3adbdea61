//! Reads generated types through prost's private messages. They are written directly, which copies no text.

pub mod put;

use super::{At, Result, time};
use crate::Error;
use chrono::{DateTime, Utc};
use prost::Message;
use std::collections::BTreeMap;

pub use prost;

/// A record or a union.
pub trait Convert: Sized {
    type Message: Message + Default;

    /// The fields, without a tag or a length.
    fn write(&self, out: &mut Vec<u8>);

    fn from_message(message: Self::Message) -> Result<Self>;
}

impl<T: Convert> Convert for Box<T> {
    type Message = T::Message;

    fn write(&self, out: &mut Vec<u8>) {
        T::write(self, out);
    }

    fn from_message(message: T::Message) -> Result<Self> {
        T::from_message(message).map(Box::new)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub struct Claim {
    #[prost(string, tag = "1")]
    pub uri: String,
    #[prost(string, tag = "2")]
    pub sha256: String,
    #[prost(int64, tag = "3")]
    pub size: i64,
}

#[inline]
pub fn encode(record: &impl Convert, out: &mut Vec<u8>) -> Result {
    record.write(out);
    Ok(())
}

#[inline]
pub fn decode<T: Convert>(body: &[u8]) -> Result<T> {
    T::from_message(Message::decode(body).map_err(|error| placed(&error))?)
}

/// prost quotes no values. It tells the fields only in its text, innermost first, and by their private names, such as
/// `PbLine.f2_quantity`.
#[cold]
fn placed(error: &prost::DecodeError) -> Error {
    let text = error.to_string();
    let (steps, problem): (Vec<&str>, Vec<&str>) =
        text.split(": ").skip(1).partition(|part| !part.contains(' '));
    let fields = steps.iter().filter_map(|step| step.split_once(".f")?.1.split_once('_'));
    let error =
        Err::<(), _>(Error::malformed(format!("not valid Protobuf: {}", problem.join(": "))));
    fields.fold(error, |error, (_, name)| error.field(name)).unwrap_err()
}

/// `google.protobuf.Timestamp`
#[derive(Clone, Copy, PartialEq, Eq, Hash, Message)]
pub struct Timestamp {
    #[prost(int64, tag = "1")]
    seconds: i64,
    #[prost(int32, tag = "2")]
    nanos: i32,
}

impl Timestamp {
    /// Keeps whole multiples of `unit` nanoseconds.
    #[inline]
    pub fn write(out: &mut Vec<u8>, instant: DateTime<Utc>, unit: u32) {
        let nanos = time::fraction(instant.time()) * 1000;
        put::unless_zero(out, 1, instant.timestamp());
        put::unless_zero(out, 2, (nanos - nanos % unit).into());
    }

    #[inline]
    pub fn instant(self, unit: u32) -> Result<DateTime<Utc>> {
        let nanos = u32::try_from(self.nanos).ok().filter(|&nanos| nanos < 1_000_000_000);
        let nanos = nanos.ok_or_else(|| Error::malformed("`nanos` is not within one second"))?;
        DateTime::from_timestamp(self.seconds, nanos - nanos % unit).ok_or_else(time::too_far)
    }
}

/// prost boxes the messages of a cycle, and not always the ones that the generated types do.
pub trait Unbox<M> {
    fn unbox(self) -> M;
}

impl<M> Unbox<M> for M {
    #[inline]
    fn unbox(self) -> M {
        self
    }
}

impl<M> Unbox<M> for Box<M> {
    #[inline]
    fn unbox(self) -> M {
        *self
    }
}

#[cold]
pub fn absent<T>() -> Result<T> {
    Err(Error::malformed("the field is absent, and has no default"))
}

#[cold]
pub fn no_branch<T>() -> Result<T> {
    Err(Error::malformed("the union's branch is absent or unknown"))
}

#[inline]
pub fn list<M, T>(items: Vec<M>, convert: impl Fn(M) -> Result<T>) -> Result<Vec<T>> {
    let mut list = Vec::with_capacity(items.len());
    for (index, item) in items.into_iter().enumerate() {
        list.push(convert(item).index(index)?);
    }
    Ok(list)
}

#[inline]
pub fn map<M, T>(
    entries: BTreeMap<String, M>,
    convert: impl Fn(M) -> Result<T>,
) -> Result<BTreeMap<String, T>> {
    let entry = |(key, value): (String, M)| convert(value).key(&key).map(|value| (key, value));
    entries.into_iter().map(entry).collect()
}
