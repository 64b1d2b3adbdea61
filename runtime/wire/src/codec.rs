//! What generated code implements so that the public traits work: checks, and one format's body behind one framing.

use super::{Result, framing};
use crate::{Error, SchemaId};
use std::fmt;

pub trait Check {
    /// `depth` is how deep this value lies, as the contract's format counts; the outermost is at 1.
    #[inline]
    fn check(&self, _depth: u32) -> Result {
        Ok(())
    }
}

impl<T: Check> Check for Box<T> {
    fn check(&self, depth: u32) -> Result {
        T::check(self, depth)
    }
}

/// A record that is a whole message: a value, a key or a claim-check body.
pub trait Codec: Check + Sized {
    const FRAME: Frame;
    /// Its schema, if it is Avro that other revisions can have written.
    const AVRO: Option<&'static str> = None;
    /// The lock's other schemas of it, by fingerprint, where the framing has one.
    const EARLIER: &'static [(u64, &'static str)] = &[];

    /// The value has passed its check.
    fn write_body(&self, out: &mut Vec<u8>) -> Result;

    fn read_body(body: &[u8]) -> Result<Self>;

    /// Today's writer's Avro without the fields that this record leaves out. `None` if it has them all.
    #[inline]
    fn narrowed(_written: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Reads a body as today's writer wrote it.
    #[inline]
    fn read_written(body: &[u8]) -> Result<Self> {
        Self::read_body(Self::narrowed(body)?.as_deref().unwrap_or(body))
    }

    #[inline]
    fn write_framed(&self, schema_id: Option<u32>, out: &mut Vec<u8>) -> Result {
        self.check(1)?;
        Self::FRAME.write(schema_id, out)?;
        self.write_body(out)
    }
}

/// Implements [`Codec`] by the `write` and `read` of a format's module.
#[doc(hidden)]
#[macro_export]
macro_rules! __codec {
    ($record:ty, $format:ident, $frame:expr $(, $avro:expr, $earlier:expr)?) => {
        impl $crate::Codec for $record {
            const FRAME: $crate::Frame = $frame;
            $(
                const AVRO: Option<&'static str> = Some($avro);
                const EARLIER: &'static [(u64, &'static str)] = &$earlier;
            )?

            #[inline]
            fn write_body(&self, out: &mut Vec<u8>) -> $crate::Result {
                $crate::$format::encode(self, out)
            }

            #[inline]
            fn read_body(body: &[u8]) -> $crate::Result<Self> {
                $crate::$format::decode(body)
            }
        }
    };
}

/// Like [`__codec`], for the records of a consumer that declares only some fields. `$written` has them all.
#[doc(hidden)]
#[macro_export]
macro_rules! __narrowed_codec {
    ($record:ty, $format:ident, $frame:expr $(, $avro:expr, $earlier:expr, $written:expr)?) => {
        impl $crate::Codec for $record {
            const FRAME: $crate::Frame = $frame;
            $(
                const AVRO: Option<&'static str> = Some($avro);
                const EARLIER: &'static [(u64, &'static str)] = &$earlier;

                fn narrowed(written: &[u8]) -> $crate::Result<Option<Vec<u8>>> {
                    use $crate::avro::{Plan, RootName};
                    static PLAN: ::std::sync::LazyLock<$crate::Result<Plan>> =
                        ::std::sync::LazyLock::new(|| Plan::new($written, $avro, RootName::Checked));
                    PLAN.as_ref().map_err(Clone::clone)?.rewrite(written).map(Some)
                }
            )?

            fn write_body(&self, _: &mut Vec<u8>) -> $crate::Result {
                Err($crate::Error::invalid("this type has only the fields in `consumes`, so it cannot be written"))
            }

            #[inline]
            fn read_body(body: &[u8]) -> $crate::Result<Self> {
                $crate::$format::decode(body)
            }
        }
    };
}

#[derive(Clone, Copy)]
pub enum Frame {
    None,
    Confluent,
    /// With the indexes of the file's first message.
    ConfluentProtobuf,
    /// With this fingerprint.
    SingleObject(u64),
}

impl Frame {
    #[inline]
    fn write(self, schema_id: Option<u32>, out: &mut Vec<u8>) -> Result {
        let missing = || Error::invalid("`confluent` framing needs the schema's registry id");
        match self {
            Self::None => {}
            Self::Confluent => framing::write_confluent(out, schema_id.ok_or_else(missing)?),
            Self::ConfluentProtobuf => {
                Self::Confluent.write(schema_id, out)?;
                framing::write_message_indexes(out, &[0]);
            }
            Self::SingleObject(fingerprint) => framing::write_single_object(out, fingerprint),
        }
        Ok(())
    }

    /// The writer's schema unless it is known to be this one, and the body. `header` is where Confluent's newer
    /// serializers put the framing.
    #[inline]
    pub fn read<'a>(
        self,
        message: &'a [u8],
        header: Option<&'a [u8]>,
    ) -> Result<(Option<SchemaId>, &'a [u8])> {
        match self {
            Self::None => Ok((None, message)),
            Self::Confluent | Self::ConfluentProtobuf => {
                let (id, mut rest) = framing::read_confluent(header.unwrap_or(message))?;
                if matches!(self, Self::ConfluentProtobuf) {
                    rest = framing::read_first_message(rest)?;
                }
                Ok((Some(id), if header.is_some() { message } else { rest }))
            }
            Self::SingleObject(own) => {
                let (found, body) = framing::read_single_object(message)?;
                Ok(((found != own).then_some(SchemaId::Fingerprint(found)), body))
            }
        }
    }
}

/// What `Debug` shows for a `pii` field.
pub struct Redacted;

impl fmt::Debug for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("<pii>")
    }
}

/// `!=`, except that a NaN equals a NaN.
#[allow(clippy::eq_op, reason = "only a value that holds a NaN differs from itself")]
pub fn differs<T: PartialEq + fmt::Debug>(a: &T, b: &T) -> bool {
    let shown = |value: &T| Some(format!("{value:?}")).filter(|text| !text.contains("<pii>"));
    a != b && (a == a || shown(a).is_none_or(|text| Some(text) != shown(b)))
}
