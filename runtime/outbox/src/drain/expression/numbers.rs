//! Arithmetic on numbers of one kind, with the digits that PostgreSQL gives. An overflow is a violation.

use super::super::plan::Type;
use super::{Checked, Datum, Violation, ill_typed};
use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};

pub fn out_of_range() -> Violation {
    Violation::new("the number is out of range")
}

pub fn integer(number: Option<i128>, ty: &Type) -> Checked<Datum> {
    let range = match *ty {
        Type::Integer { bits, signed: true } => -(1 << (bits - 1))..1 << (bits - 1),
        Type::Integer { bits, .. } => 0..1 << bits,
        _ => i128::MIN..i128::MAX,
    };
    number.filter(|number| range.contains(number)).map(Datum::Integer).ok_or_else(out_of_range)
}

pub fn float(number: f64, operands: &[f64], ty: &Type) -> Checked<Datum> {
    let narrowed = if *ty == Type::Float32 { (number as f32).into() } else { number };
    let overflows = narrowed.is_infinite() && operands.iter().all(|operand| operand.is_finite());
    let underflows = narrowed == 0.0 && number != 0.0;
    if overflows || underflows { Err(out_of_range()) } else { Ok(Datum::Float(narrowed)) }
}

#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

pub fn arithmetic(operator: Arithmetic, a: &Datum, b: &Datum, ty: &Type) -> Checked<Datum> {
    use Arithmetic::*;
    use Datum::*;
    let is_zero = matches!(b, Integer(0) | Float(0.0)) || matches!(b, Decimal(b) if b.is_zero());
    if is_zero && matches!(operator, Divide | Remainder) {
        return Err(Violation::new("division by zero"));
    }
    match (a, b) {
        (&Integer(a), &Integer(b)) => {
            let result = match operator {
                Add => a.checked_add(b),
                Subtract => a.checked_sub(b),
                Multiply => a.checked_mul(b),
                Divide => a.checked_div(b),
                Remainder => a.checked_rem(b),
            };
            integer(result, ty)
        }
        (&Float(a), &Float(b)) => {
            let result = match operator {
                Add => a + b,
                Subtract => a - b,
                Multiply => a * b,
                Divide => a / b,
                Remainder => return Err(ill_typed()),
            };
            float(result, &[a, b], ty)
        }
        (Interval(_), _) | (_, Interval(_)) | (Moment(_) | Time(_), _) => {
            super::intervals::arithmetic(operator, a, b)
        }
        (Decimal(a), Decimal(b)) => {
            // A cast to text shows the scale.
            let (own, other) = (a.fractional_digit_count(), b.fractional_digit_count());
            Ok(Decimal(match operator {
                Add => (a + b).with_scale(own.max(other)),
                Subtract => (a - b).with_scale(own.max(other)),
                Multiply => (a * b).with_scale(own + other),
                Divide => divide(a, b),
                Remainder => (a % b).with_scale(own.max(other)),
            }))
        }
        _ => Err(ill_typed()),
    }
}

/// With as many digits as PostgreSQL gives: at least 16 that count, by an estimate in base 10,000.
fn divide(a: &BigDecimal, b: &BigDecimal) -> BigDecimal {
    let leading = |number: &BigDecimal| {
        let exponent = number.digits() as i64 - number.fractional_digit_count() - 1;
        let weight = if number.is_zero() { 0 } else { exponent.div_euclid(4) };
        (weight, number.abs().with_scale(-4 * weight).as_bigint_and_exponent().0.to_u32())
    };
    let ((own, first), (other, second)) = (leading(a), leading(b));
    let weight = own - other - i64::from(first <= second);
    let given = a.fractional_digit_count().max(b.fractional_digit_count());
    let scale = (16 - 4 * weight).max(given).clamp(0, 1000);
    let digits = |number: &BigDecimal, scale| number.with_scale(scale).into_bigint_and_exponent().0;
    let quotient: BigInt = digits(a, given + scale + 1) / digits(b, given);
    BigDecimal::new(quotient, scale + 1).with_scale_round(scale, RoundingMode::HalfUp)
}

pub fn negate(value: &Datum, ty: &Type) -> Checked<Datum> {
    match value {
        Datum::Integer(number) => integer(number.checked_neg(), ty),
        Datum::Float(number) => Ok(Datum::Float(-number)),
        Datum::Decimal(number) => Ok(Datum::Decimal(-number)),
        _ => Err(ill_typed()),
    }
}

pub fn abs(value: &Datum, ty: &Type) -> Checked<Datum> {
    match value {
        Datum::Integer(number) => integer(number.checked_abs(), ty),
        Datum::Float(number) => Ok(Datum::Float(number.abs())),
        Datum::Decimal(number) => Ok(Datum::Decimal(number.abs())),
        _ => Err(ill_typed()),
    }
}

/// `float` rounds a float to a whole number, and `mode` a decimal to that many places.
pub fn round(
    value: &Datum,
    places: i128,
    float: fn(f64) -> f64,
    mode: RoundingMode,
) -> Checked<Datum> {
    let places = places.clamp(-2000, 2000) as i64;
    match value {
        Datum::Float(number) => Ok(Datum::Float(float(*number))),
        Datum::Decimal(number) => {
            let rounded = number.with_scale_round(places, mode);
            Ok(Datum::Decimal(rounded.with_scale(places.max(0))))
        }
        _ => Err(ill_typed()),
    }
}
