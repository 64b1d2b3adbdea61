//! Numbers, dates and times: within their limits always, and within what their names suggest where that is possible.

use super::dice::{Dice, Style};
use super::hints::{Hints, Name};
use eventpact_model::schema::Field;
use eventpact_wire::decimal::power;
use eventpact_wire::scalar::{Raw, Scalar};
use std::sync::LazyLock;

static NUMBERS: LazyLock<Hints> = LazyLock::new(|| Hints::new(include_str!("numbers.txt")));
static DAYS: LazyLock<Hints> = LazyLock::new(|| Hints::new(include_str!("days.txt")));

/// Both ends count.
type Range = (i128, i128);

const UNNAMED: Range = (1, 100);
const DAY: i128 = 86_400;
/// 0001-01-01 and 9999-12-31, in days.
const CALENDAR: Range = (-719_162, 2_932_896);
const LEAP_DAY: i128 = 19_782;
/// From this [`Dice::spread`] on, any allowed value may be drawn.
const ANY_VALUE: u32 = 40;

fn limits(scalar: Scalar, field: &Field) -> [Option<Raw>; 2] {
    [&field.min, &field.max].map(|limit| scalar.raw(limit.as_ref()?).ok())
}

/// An integer, or a decimal without its point.
pub fn exact(dice: &mut Dice, scalar: Scalar, name: &Name, field: &Field) -> i128 {
    let ((least, most), scale) = match scalar {
        Scalar::Decimal { precision, scale } => {
            ((1 - power(precision), power(precision) - 1), scale)
        }
        Scalar::Int32 => ((i32::MIN.into(), i32::MAX.into()), 0),
        _ => ((i64::MIN.into(), i64::MAX.into()), 0),
    };
    let [min, max] = limits(scalar, field).map(|limit| match limit? {
        Raw::Int(limit) => Some(limit.into()),
        Raw::Unscaled(limit) => Some(limit),
        _ => None,
    });
    let allowed = (min.unwrap_or(least), max.unwrap_or(most));
    // The last two are just beyond what 32 bits and a double can hold.
    edge(dice, allowed, &[0, 1, -1, 1 << 31, (1 << 53) + 1]).unwrap_or_else(|| {
        let (low, high) = NUMBERS.range(name).unwrap_or(UNNAMED);
        let usual = (low.saturating_mul(power(scale)), high.saturating_mul(power(scale)));
        draw(dice, allowed, usual, power(scale.saturating_sub(2)))
    })
}

/// A JSON topic has no NaN or infinity.
pub fn float(dice: &mut Dice, scalar: Scalar, name: &Name, field: &Field, is_json: bool) -> f64 {
    let (most, tiny) = match scalar {
        Scalar::Float32 => (f32::MAX.into(), f32::from_bits(1).into()),
        _ => (f64::MAX, f64::from_bits(1)),
    };
    let [min, max] = limits(scalar, field).map(|limit| match limit? {
        Raw::Float(limit) => Some(limit),
        _ => None,
    });
    let (low, high) = (min.unwrap_or(-most), max.unwrap_or(most));
    let mut awkward = Vec::from([0.0, tiny, 0.1 + 0.2, 1e21].map(|it| it.clamp(low, high)));
    if !is_json && min.or(max).is_none() {
        awkward.extend([f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
    }
    dice.edge(high, low, &awkward).unwrap_or_else(|| {
        let (from, to) = NUMBERS.range(name).unwrap_or(UNNAMED);
        let allowed = ((low * 100.0) as i128, (high * 100.0) as i128);
        (draw(dice, allowed, (from * 100, to * 100), 1) as f64 / 100.0).clamp(low, high)
    })
}

/// Days, or the type's units. `now` is in seconds.
pub fn time(dice: &mut Dice, scalar: Scalar, name: &Name, now: i64) -> i128 {
    let second = scalar.unit().map(|unit| power(unit as u8));
    let day = second.map_or(1, |second| second * DAY);
    let (allowed, usual, step) = match scalar {
        Scalar::Time(_) => ((0, day - 1), (day / 3, day * 3 / 4), day / 96),
        _ => {
            let (now, (from, to)) =
                (i128::from(now) * day / DAY, DAYS.range(name).unwrap_or((0, 0)));
            let allowed = (CALENDAR.0 * day, (CALENDAR.1 + 1) * day - 1);
            (allowed, (now + from * day, now + to * day), second.unwrap_or(1))
        }
    };
    edge(dice, allowed, &[0, -1, 1, LEAP_DAY * day])
        .unwrap_or_else(|| draw(dice, allowed, usual, step))
}

fn edge(dice: &mut Dice, (least, most): Range, awkward: &[i128]) -> Option<i128> {
    dice.edge(most, least, &Vec::from_iter(awkward.iter().map(|it| (*it).clamp(least, most))))
}

/// A multiple of `step` from the usual range, or else from as near to it as is allowed.
fn draw(dice: &mut Dice, (least, most): Range, usual: Range, step: i128) -> i128 {
    if dice.spread >= ANY_VALUE {
        return dice.rng.i128(least..=most);
    }
    let (low, high) = if dice.style == Style::Least { (0, 0) } else { usual };
    let width = high.saturating_sub(low);
    let (low, high) = match (low > most, high < least) {
        (true, _) if most > 0 => (0, most),
        (true, _) => (most.saturating_sub(width), most),
        (_, true) => (least, least.saturating_add(width)),
        _ => (low, high),
    };
    let further = width.max(step).saturating_mul((1 << dice.spread) - 1);
    let (low, high) = (low.max(least), high.saturating_add(further).min(most));
    let value = dice.rng.i128(low..=high);
    (value - value % step).clamp(low, high)
}
