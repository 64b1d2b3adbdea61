//! The functions of a mapping. The match has no wildcard, so one that is left out does not compile.

use super::{Checked, Datum, Expr, Scope, arrays, ill_typed, json, numbers, patterns, text};
use super::{mysql, sqlite, times};
use bigdecimal::RoundingMode;
use eventpact_wire::plan::{Function, Nulls};
use std::cmp::Ordering;

struct Arguments(Vec<Datum>);

impl Arguments {
    fn value(&self, index: usize) -> Checked<&Datum> {
        self.0.get(index).ok_or_else(ill_typed)
    }

    fn text(&self, index: usize) -> Checked<&str> {
        if let Datum::Text(text) = self.value(index)? { Ok(text) } else { Err(ill_typed()) }
    }

    fn bytes(&self, index: usize) -> Checked<&[u8]> {
        match self.value(index)? {
            Datum::Bytes(bytes) => Ok(bytes),
            _ => self.text(index).map(str::as_bytes),
        }
    }

    fn integer(&self, index: usize) -> Checked<i128> {
        if let Datum::Integer(number) = self.value(index)? { Ok(*number) } else { Err(ill_typed()) }
    }

    fn optional_integer(&self, index: usize) -> Checked<Option<i128>> {
        (index < self.0.len()).then(|| self.integer(index)).transpose()
    }

    fn text_or_space(&self, index: usize) -> Checked<&str> {
        if index < self.0.len() { self.text(index) } else { Ok(" ") }
    }
}

impl Scope<'_> {
    pub(super) fn call(&self, function: Function, expr: &Expr) -> Checked<Datum> {
        use Datum::{Integer, Null, Text};
        use Function::*;
        // A row that a view does not have is no violation, whatever its columns would make of it.
        for guard in expr.operands.iter().skip(1).filter(|_| function == IfFound) {
            if self.eval(guard)?.is_null() {
                return Ok(Null);
            }
        }
        let mut values = Vec::with_capacity(expr.operands.len());
        for operand in &expr.operands {
            match self.eval(operand)? {
                // Later arguments are not computed, so they cannot be a violation.
                value if function == Coalesce && !value.is_null() => return Ok(value),
                value => values.push(value),
            }
        }
        let is_null = match function.signature().nulls {
            Nulls::Strict => values.iter().any(Datum::is_null),
            Nulls::First => values.first().is_some_and(Datum::is_null),
            Nulls::Skipped => false,
        };
        if is_null {
            return Ok(Null);
        }
        let of = expr.operands.first().map_or(&expr.ty, |first| &first.ty);
        let args = Arguments(values);
        let trimmed = || args.text_or_space(1).map(|set| move |c: char| set.contains(c));
        let rounded = |float, mode| {
            numbers::round(args.value(0)?, args.optional_integer(1)?.unwrap_or(0), float, mode)
        };
        let padded = || text::padded(args.text(0)?, args.integer(1)?, args.text_or_space(2)?);
        let moment = |index| times::moment(args.value(index)?);
        Ok(match function {
            Coalesce => Null,
            NullIf => match args.value(0)?.compare(args.value(1)?, of, self.engine) {
                Some(Ordering::Equal) => Null,
                _ => args.value(0)?.clone(),
            },
            Greatest => self.extreme(args.0, of, true),
            Least => self.extreme(args.0, of, false),
            Lower => Text(args.text(0)?.chars().map(text::lower).collect()),
            Upper => Text(args.text(0)?.chars().map(text::upper).collect()),
            Trim => Text(args.text(0)?.trim_matches(trimmed()?).into()),
            TrimStart => Text(args.text(0)?.trim_start_matches(trimmed()?).into()),
            TrimEnd => Text(args.text(0)?.trim_end_matches(trimmed()?).into()),
            Length => Integer(text::length(args.text(0)?)),
            ByteLength => Integer(args.bytes(0)?.len() as i128),
            Substring => {
                Text(text::substring(args.text(0)?, args.integer(1)?, args.optional_integer(2)?)?)
            }
            Left => Text(text::left(args.text(0)?, args.integer(1)?)),
            Right => Text(text::right(args.text(0)?, args.integer(1)?)),
            Replace => Text(text::replace(args.text(0)?, args.text(1)?, args.text(2)?)?),
            PadStart => Text(padded().map(|(kept, padding)| padding + &kept)?),
            PadEnd => Text(padded().map(|(kept, padding)| kept + &padding)?),
            SplitPart => Text(text::split_part(args.text(0)?, args.text(1)?, args.integer(2)?)?),
            Concat => text::join("", &args.0),
            ConcatWith => text::join(args.text(0)?, &args.0[1..]),
            Md5 => Text(hex::encode(<md5::Md5 as md5::Digest>::digest(args.bytes(0)?))),
            Abs => numbers::abs(args.value(0)?, &expr.ty)?,
            Round => rounded(f64::round_ties_even, RoundingMode::HalfUp)?,
            Trunc => rounded(f64::trunc, RoundingMode::Down)?,
            Floor => rounded(f64::floor, RoundingMode::Floor)?,
            Ceil => rounded(f64::ceil, RoundingMode::Ceiling)?,
            Position => {
                let before = args.text(0)?.split_once(args.text(1)?);
                Integer(before.map_or(0, |(before, _)| text::length(before) + 1))
            }
            StartsWith => Some(args.text(0)?.starts_with(args.text(1)?)).into(),
            InitCap => Text(text::initcap(args.text(0)?)),
            Repeat => Text(text::repeat(args.text(0)?, args.integer(1)?)?),
            Reverse => Text(args.text(0)?.chars().rev().collect()),
            Translate => Text(text::translate(args.text(0)?, args.text(1)?, args.text(2)?)),
            Ascii => Integer(args.text(0)?.chars().next().map_or(0, u32::from).into()),
            Sha256 => Datum::Bytes(<sha2::Sha256 as sha2::Digest>::digest(args.bytes(0)?).to_vec()),
            Sha512 => Datum::Bytes(<sha2::Sha512 as sha2::Digest>::digest(args.bytes(0)?).to_vec()),
            Encode => Text(text::encode(args.bytes(0)?, args.text(1)?)),
            ConvertTo => Datum::Bytes(args.bytes(0)?.into()),
            RegexpReplace => Text(patterns::replace(
                args.text(0)?,
                args.text(1)?,
                args.text(2)?,
                args.text_or_space(3)?,
            )?),
            RegexpSubstring => patterns::substring(args.text(0)?, args.text(1)?)?,
            JsonType => Text(json::kind(args.value(0)?)?.into()),
            JsonLength => Integer(json::elements(args.value(0)?)?.len() as i128),
            IsObject => Some(json::is_object(args.value(0)?)?).into(),
            Cardinality => Integer(arrays::items(args.value(0)?)?.len() as i128),
            ArrayToString => text::join(args.text(1)?, arrays::items(args.value(0)?)?),
            StringToArray => arrays::split(args.text(0)?, args.text(1)?),
            Subscript => arrays::element(args.value(0)?, args.value(1)?)?,
            IsAny => self.is_among(args.value(0)?, args.value(1)?, of)?,
            IfFound => args.value(0)?.clone(),
            Array => Datum::List(args.0),
            SubstringIndex => {
                Text(mysql::substring_index(args.text(0)?, args.text(1)?, args.integer(2)?).into())
            }
            FindInSet => Integer(mysql::find_in_set(args.text(0)?, args.text(1)?)),
            Crc32 => Integer(mysql::crc32(args.bytes(0)?).into()),
            Soundex => Text(mysql::soundex(args.text(0)?)),
            Thousands => Text(mysql::grouped(args.value(0)?, args.integer(1)?)?),
            YearWeek => Integer(mysql::year_week(moment(0)?.date(), args.integer(1)?)?),
            MonthsBetween => Integer(mysql::months_between(moment(0)?, moment(1)?)),
            DateFormat => Text(mysql::date_format(moment(0)?, args.text(1)?)?),
            Modified if args.0.iter().any(Datum::is_null) => Null,
            Modified => sqlite::modified(args.value(0)?, &args.0[1..])?,
            Strftime => Text(sqlite::strftime(moment(0)?, args.text(1)?)?),
            Printed => Text(sqlite::printed(
                args.value(0)?,
                args.text(1)?,
                args.integer(2)?,
                args.integer(3)?,
            )?),
        })
    }
}
