//! What generated Rust adds to the scalar table: the runtime's functions for a scalar's count and its text.

use super::code::{Code, Ident, code};
use super::literal::count;
use super::module::Operand;
use eventpact_model::schema::Type;
use eventpact_wire::scalar::Protobuf;

/// A date or a time, which Avro stores as a count of days or of parts of a second.
pub struct Temporal {
    /// chrono's type.
    pub name: &'static str,
    /// The runtime's functions from a value to its count, and back.
    pub to_count: Code,
    pub from_count: Code,
}

pub fn temporal(ty: &Type) -> Option<Temporal> {
    use Type::*;
    let (name, unit) = match ty {
        Date => ("NaiveDate", "days"),
        Time => ("NaiveTime", "time_micros"),
        Timestamp => ("DateTime", "micros"),
        TimestampMillis => ("DateTime", "millis"),
        LocalTimestamp => ("NaiveDateTime", "local_micros"),
        // No wildcard: the callers rely on this list for every type that they do not name.
        Bool
        | Int32
        | Int64
        | Float32
        | Float64
        | String
        | Bytes
        | Fixed(_)
        | Uuid
        | Decimal { .. }
        | List(_)
        | Map(_)
        | Optional(_)
        | Named(_) => return None,
    };
    let (to, from) = (Ident::new(unit.into()), Ident::new(format!("from_{unit}")));
    Some(Temporal { name, to_count: code!(time::#to), from_count: code!(time::#from) })
}

/// For a type that keys and Protobuf hold as text: the text of `operand`, and the function that parses one.
pub fn text_form(ty: &Type, operand: &Operand) -> Option<(Code, Code)> {
    let row = ty.scalar()?.row();
    let argument = match ty {
        Type::Decimal { scale, .. } => {
            let (receiver, scale) = (operand.receiver(), count(*scale));
            return Some((code!(decimal::text(#receiver.unscaled(), #scale)), code!(str::parse)));
        }
        Type::Uuid => operand.borrowed(),
        _ if row.text.is_some() && row.protobuf == Protobuf::String => operand.copied(),
        _ => return None,
    };
    let (write, parse) = (Ident::new(row.name.into()), Ident::new(format!("parse_{}", row.name)));
    Some((code!(text::#write(#argument)), code!(text::#parse)))
}
