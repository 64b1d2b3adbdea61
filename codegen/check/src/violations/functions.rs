//! The values of functions and aggregates, and the arguments that they refuse. Neither match has a wildcard.

use super::expressions::{any_of, is_float, total};
use super::interval::Interval;
use super::values::Values;
use super::{Check, Search};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::{Aggregate, Expr, Function};

/// A nested source is taken to have no more rows for one key. A sum of `int32` then fits `int64`.
const ROWS: Interval = Interval::whole(0, u32::MAX as i128);

impl Search<'_> {
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        function: Function,
        arguments: &[Expr],
        mut given: Vec<Values>,
    ) -> Values {
        use Function::*;
        let Values { range, length, .. } = given[0];
        let times = |factor: Option<u64>| length?.checked_mul(factor?);
        let cut = |count: Option<u64>| Values::text(length.into_iter().chain(count).min());
        match function {
            Coalesce => any_of(&expr.ty, arguments.iter().zip(given)),
            NullIf => {
                let mut values = given.remove(0);
                let gone = arguments[1].literal();
                values.texts.iter_mut().for_each(|all| all.retain(|it| Some(&**it) != gone));
                values
            }
            Greatest | Least => {
                let sign =
                    |range: Interval| if function == Least { range.negated() } else { range };
                // A null argument is left out, so only the others set a floor.
                let floors = arguments.iter().zip(&given).filter(|(value, _)| !value.nullable);
                let floors = Vec::from_iter(floors.map(|(_, values)| sign(values.range)));
                let all = any_of(&expr.ty, arguments.iter().zip(given));
                let range = sign(floors.into_iter().fold(sign(all.range), Interval::raised_to));
                Values { range, texts: None, ..all }
            }
            Lower | Upper => match given.remove(0).texts {
                Some(texts) if texts.iter().all(|text| text.is_ascii()) => {
                    let edit =
                        if function == Upper { str::to_uppercase } else { str::to_lowercase };
                    Values::among(texts.iter().map(|text| edit(text)).collect())
                }
                // Under an ICU collation one letter can become three.
                _ => Values::text(times(Some(if self.is_drained() { 1 } else { 3 }))),
            },
            Trim | TrimStart | TrimEnd => Values::text(length),
            Length | ByteLength => {
                let is_binary = matches!(arguments[0].ty, ColumnType::Bytes { .. });
                let most = times(Some(if function == Length || is_binary { 1 } else { 4 }));
                let most = most.unwrap_or(u64::MAX).min(i32::MAX as u64);
                self.number(expr, Interval::whole(0, most.into()), &[])
            }
            Substring => {
                let count = given.get(2).map(|count| count.range);
                if count.is_some_and(Interval::has_negatives) {
                    self.report(Check::Argument, &arguments[2], "the length can be negative");
                }
                cut(count.and_then(Interval::most))
            }
            // A negative count says how much to leave out.
            Left | Right => cut(given[1].range.most().filter(|_| !given[1].range.has_negatives())),
            Replace => match (arguments[1].literal(), arguments[2].literal(), &given[0].texts) {
                (Some(from), Some(to), Some(texts))
                    if to.len() <= from.len() && !from.is_empty() =>
                {
                    Values::among(texts.iter().map(|text| text.replace(from, to)).collect())
                }
                _ if given[2].length.is_some_and(|length| length <= 1) => Values::text(length),
                _ => self.grown(expr, times(given[2].length)),
            },
            PadStart | PadEnd => self.grown(expr, given[1].range.most()),
            SplitPart => {
                if given[2].range.has_zero() {
                    self.report(Check::Argument, &arguments[2], "the position can be zero");
                }
                Values::text(length)
            }
            Concat => self.grown(expr, total(&given)),
            ConcatWith => {
                let separators = times(Some(given.len() as u64 - 2));
                self.grown(
                    expr,
                    total(&given[1..]).zip(separators).map(|(a, b)| a.saturating_add(b)),
                )
            }
            Md5 => Values { shape: Some("^[0-9a-f]{32}$"), ..Values::text(Some(32)) },
            Abs => self.number(expr, range.abs(), &given),
            IfFound => given.remove(0),
            Position | StartsWith | Ascii | Cardinality | IsAny | Array | StringToArray => {
                Values::typed(&expr.ty)
            }
            Subscript => Values::of(&expr.ty, self.dialect),
            InitCap => Values::text(times(Some(3))),
            Reverse | Translate => Values::text(length),
            Repeat => self.grown(expr, times(given[1].range.most())),
            ArrayToString => self.grown(expr, None),
            Sha256 | Sha512 => {
                let length = Some(if function == Sha256 { 32 } else { 64 });
                Values { length, is_fixed: true, ..Values::ANY }
            }
            Encode | ConvertTo | RegexpReplace | RegexpSubstring => {
                let usual = ["hex", "base64", "UTF8"].map(Some);
                let is_known = match function {
                    Encode | ConvertTo => usual.contains(&arguments[1].literal()),
                    _ => arguments[1].literal().is_some(),
                };
                if !is_known {
                    self.report(
                        Check::Argument,
                        expr,
                        format!("`{function}` can refuse its arguments"),
                    );
                }
                match function {
                    RegexpSubstring => Values::text(length),
                    Encode if arguments[1].literal() == Some("hex") => {
                        self.grown(expr, times(Some(2)))
                    }
                    Encode | ConvertTo => self.grown(expr, times(Some(4))),
                    _ => self.grown(expr, None),
                }
            }
            SubstringIndex => Values::text(length),
            Soundex => Values::text(length.map(|length| length.max(4))),
            FindInSet | Crc32 => Values::typed(&expr.ty),
            Thousands => Values::text(None),
            YearWeek | MonthsBetween | DateFormat | Strftime => {
                arguments.iter().zip(&given).for_each(|(value, all)| self.calendar(value, all));
                Values::typed(&expr.ty)
            }
            Modified if arguments.len() > 1 => self.moved(expr),
            Modified => {
                self.calendar(&arguments[0], &given[0]);
                Values::typed(&expr.ty)
            }
            Printed => {
                let cuts = matches!(arguments[0].ty, ColumnType::Text { .. })
                    && arguments[3].literal() != Some("-1");
                if cuts || is_float(&arguments[0].ty) {
                    self.report(Check::Argument, expr, "`printf` can refuse its arguments");
                }
                Values::text(None)
            }
            JsonType => {
                self.parse_json(&arguments[0]);
                Values::text(Some(7))
            }
            JsonLength | IsObject => {
                self.report(Check::Cast, &arguments[0], "can be JSON of another kind");
                Values::typed(&expr.ty)
            }
            Round | Trunc | Floor | Ceil => {
                let places = arguments.get(1).map_or(Some(0), |it| it.literal()?.parse().ok());
                self.number(expr, places.map_or(Interval::ALL, |it| range.rounded(it)), &given)
            }
        }
    }

    pub(super) fn aggregate(
        &mut self,
        expr: &Expr,
        function: Aggregate,
        mut given: Vec<Values>,
    ) -> Values {
        match function {
            Aggregate::Count => self.number(expr, ROWS, &[]),
            Aggregate::All | Aggregate::Any => Values::typed(&expr.ty),
            Aggregate::Sum | Aggregate::Average if expr.ty == ColumnType::Interval => {
                self.overflow(expr);
                Values::ANY
            }
            Aggregate::Average => {
                if is_float(&expr.ty) {
                    self.overflow(expr);
                }
                Values { length: None, ..self.number(expr, given[0].range, &given) }
            }
            Aggregate::Sum => {
                let range = given[0].range.times(ROWS);
                if !range.is_bounded() && is_float(&expr.ty) {
                    self.overflow(expr);
                }
                self.number(expr, range, &given)
            }
            Aggregate::Min | Aggregate::Max => {
                let values = given.remove(0);
                let is_enum = matches!(expr.ty, ColumnType::Enum { .. });
                Values { texts: values.texts.filter(|_| is_enum), ..values }
            }
        }
    }
}
