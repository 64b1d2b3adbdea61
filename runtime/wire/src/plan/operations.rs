//! The operators, functions, aggregates and units of a mapping. Each means what its word means in PostgreSQL.
//!
//! The planner, the SQL dialects and the drain all match on these enums, so rustc names each place that a new row
//! needs. A row's two texts are stored in users' databases and never change: the SQL word in drain plans, and the label
//! after `as` in the digest of a mapping.

use std::ops::RangeInclusive;

/// Declares [`Word`](crate::Word)s that also have a label.
macro_rules! labelled {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal as $label:literal,)+ })*) => {$(
        crate::words! { $(#[$doc])* $name { $($variant = $word),+ } }

        impl $name {
            /// Its name in the digest of a mapping.
            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),+ }
            }
        }
    )*};
}

labelled! {
    /// Dividing integers drops the remainder.
    Operator {
        Add = "+" as "Add",
        Subtract = "-" as "Subtract",
        Multiply = "*" as "Multiply",
        Divide = "/" as "Divide",
        Remainder = "%" as "Remainder",
        Concat = "||" as "Concat",
        Equal = "=" as "Equal",
        NotEqual = "<>" as "NotEqual",
        Less = "<" as "Less",
        LessOrEqual = "<=" as "LessOrEqual",
        Greater = ">" as "Greater",
        GreaterOrEqual = ">=" as "GreaterOrEqual",
        Distinct = "is distinct from" as "Distinct",
        Like = "like" as "Like",
        ILike = "ilike" as "ILike",
        And = "and" as "And",
        Or = "or" as "Or",
        // JSON on the left; a literal key or index on the right.
        JsonMember = "->" as "JsonMember",
        JsonText = "->>" as "JsonText",
        // The same along an array of keys and indexes.
        JsonPath = "#>" as "JsonPath",
        JsonPathText = "#>>" as "JsonPathText",
        HasKey = "?" as "HasKey",
        // Two JSON values, or two arrays.
        Contains = "@>" as "Contains",
        Overlaps = "&&" as "Overlaps",
        Matches = "~" as "Matches",
        MatchesFolded = "~*" as "MatchesFolded",
        BitAnd = "&" as "BitAnd",
        BitOr = "|" as "BitOr",
    }
    Aggregate {
        Count = "count" as "Count",
        Sum = "sum" as "Sum",
        Min = "min" as "Min",
        Max = "max" as "Max",
        Average = "avg" as "Average",
        All = "bool_and" as "All",
        Any = "bool_or" as "Any",
    }
    /// What a subquery takes from its rows.
    Take {
        Exists = "exists" as "Exists",
        // Its value for the only row, or null if there is none.
        Row = "row" as "Row",
        // Its value, with the aggregates in it taken over all rows.
        Total = "total" as "Total",
    }
    Unit {
        Millennium = "millennium" as "Millennium",
        Century = "century" as "Century",
        Decade = "decade" as "Decade",
        IsoYear = "isoyear" as "IsoYear",
        Year = "year" as "Year",
        Quarter = "quarter" as "Quarter",
        Month = "month" as "Month",
        Week = "week" as "Week",
        DayOfYear = "doy" as "DayOfYear",
        DayOfWeek = "dow" as "DayOfWeek",
        IsoDayOfWeek = "isodow" as "IsoDayOfWeek",
        Day = "day" as "Day",
        Hour = "hour" as "Hour",
        Minute = "minute" as "Minute",
        Second = "second" as "Second",
        Millisecond = "milliseconds" as "Millisecond",
        Microsecond = "microseconds" as "Microsecond",
        Epoch = "epoch" as "Epoch",
    }
}

/// What a call of a function must look like.
pub struct Signature {
    pub arguments: RangeInclusive<usize>,
    pub typing: Typing,
    pub nulls: Nulls,
}

/// How the planner types a call.
#[derive(Clone, Copy)]
pub enum Typing {
    /// The type of each parameter, and of the result.
    Fixed(&'static [Parameter], Parameter),
    /// The arguments are converted to one type, which the result has too.
    Common,
    /// As `Common`, and values of that type must be comparable.
    Compared,
    /// Each argument is converted to text, and the result is text.
    Concatenation,
    /// A number, then perhaps a count of decimal places. The result's digits follow from theirs.
    Rounding,
    /// The planner has a rule for this function alone.
    Own,
    /// No mapping can name it: the planner makes it from other syntax.
    Internal,
}

#[derive(Clone, Copy)]
pub enum Parameter {
    Text,
    /// Of 32 bits.
    Integer,
    Bool,
    Bytes,
    Json,
}

/// What a null argument does to the result.
#[derive(Clone, Copy, PartialEq)]
pub enum Nulls {
    /// The result is null exactly if an argument is.
    Strict,
    /// A null first argument makes the result null. It can be null for other reasons too.
    First,
    /// A null argument alone does not make the result null.
    Skipped,
}

/// The most arguments of a function that takes any number.
const MANY: usize = 100;

macro_rules! functions {
    ($($function:ident = $word:literal as $label:literal: $signature:tt;)*) => {
        labelled! {
            /// What every database has, since the drain computes it. PostgreSQL's other functions go by their signatures.
            Function { $($function = $word as $label,)* }
        }

        impl Function {
            pub fn signature(self) -> Signature {
                use {Nulls::*, Parameter::*, Typing::*};
                let (arguments, typing, nulls) = match self { $(Self::$function => $signature,)* };
                Signature { arguments, typing, nulls }
            }
        }
    };
}

functions! {
    Coalesce = "coalesce" as "Coalesce": (1..=MANY, Common, Skipped);
    NullIf = "nullif" as "NullIf": (2..=2, Compared, First);
    Greatest = "greatest" as "Greatest": (1..=MANY, Compared, Skipped);
    Least = "least" as "Least": (1..=MANY, Compared, Skipped);
    Lower = "lower" as "Lower": (1..=1, Fixed(&[Text], Text), Strict);
    Upper = "upper" as "Upper": (1..=1, Fixed(&[Text], Text), Strict);
    Trim = "btrim" as "Trim": (1..=2, Fixed(&[Text, Text], Text), Strict);
    TrimStart = "ltrim" as "TrimStart": (1..=2, Fixed(&[Text, Text], Text), Strict);
    TrimEnd = "rtrim" as "TrimEnd": (1..=2, Fixed(&[Text, Text], Text), Strict);
    Length = "char_length" as "Length": (1..=1, Fixed(&[Text], Integer), Strict);
    ByteLength = "octet_length" as "ByteLength": (1..=1, Fixed(&[Text], Integer), Strict);
    Substring = "substr" as "Substring": (2..=3, Fixed(&[Text, Integer, Integer], Text), Strict);
    Left = "left" as "Left": (2..=2, Fixed(&[Text, Integer], Text), Strict);
    Right = "right" as "Right": (2..=2, Fixed(&[Text, Integer], Text), Strict);
    Replace = "replace" as "Replace": (3..=3, Fixed(&[Text, Text, Text], Text), Strict);
    PadStart = "lpad" as "PadStart": (2..=3, Fixed(&[Text, Integer, Text], Text), Strict);
    PadEnd = "rpad" as "PadEnd": (2..=3, Fixed(&[Text, Integer, Text], Text), Strict);
    SplitPart = "split_part" as "SplitPart": (3..=3, Fixed(&[Text, Text, Integer], Text), Strict);
    Concat = "concat" as "Concat": (1..=MANY, Concatenation, Skipped);
    ConcatWith = "concat_ws" as "ConcatWith": (2..=MANY, Concatenation, First);
    Md5 = "md5" as "Md5": (1..=1, Fixed(&[Text], Text), Strict);
    Abs = "abs" as "Abs": (1..=1, Rounding, Strict);
    Round = "round" as "Round": (1..=2, Rounding, Strict);
    Floor = "floor" as "Floor": (1..=1, Rounding, Strict);
    Ceil = "ceil" as "Ceil": (1..=1, Rounding, Strict);
    Trunc = "trunc" as "Trunc": (1..=2, Rounding, Strict);
    Position = "strpos" as "Position": (2..=2, Fixed(&[Text, Text], Integer), Strict);
    StartsWith = "starts_with" as "StartsWith": (2..=2, Fixed(&[Text, Text], Bool), Strict);
    InitCap = "initcap" as "InitCap": (1..=1, Fixed(&[Text], Text), Strict);
    Repeat = "repeat" as "Repeat": (2..=2, Fixed(&[Text, Integer], Text), Strict);
    Reverse = "reverse" as "Reverse": (1..=1, Fixed(&[Text], Text), Strict);
    Translate = "translate" as "Translate": (3..=3, Fixed(&[Text, Text, Text], Text), Strict);
    Ascii = "ascii" as "Ascii": (1..=1, Fixed(&[Text], Integer), Strict);
    Sha256 = "sha256" as "Sha256": (1..=1, Fixed(&[Bytes], Bytes), Strict);
    Sha512 = "sha512" as "Sha512": (1..=1, Fixed(&[Bytes], Bytes), Strict);
    Encode = "encode" as "Encode": (2..=2, Fixed(&[Bytes, Text], Text), Strict);
    ConvertTo = "convert_to" as "ConvertTo": (2..=2, Fixed(&[Text, Text], Bytes), Strict);
    RegexpReplace = "regexp_replace" as "RegexpReplace": (3..=4, Fixed(&[Text, Text, Text, Text], Text), Strict);
    RegexpSubstring = "substring" as "RegexpSubstring": (2..=2, Fixed(&[Text, Text], Text), First);
    JsonType = "jsonb_typeof" as "JsonType": (1..=1, Fixed(&[Json], Text), Strict);
    JsonLength = "jsonb_array_length" as "JsonLength": (1..=1, Fixed(&[Json], Integer), Strict);
    Cardinality = "cardinality" as "Cardinality": (1..=1, Own, Strict);
    ArrayToString = "array_to_string" as "ArrayToString": (2..=2, Own, Strict);
    StringToArray = "string_to_array" as "StringToArray": (2..=2, Own, Strict);
    Array = "array[]" as "Array": (1..=MANY, Internal, Skipped);
    Subscript = "[]" as "Subscript": (2..=2, Internal, First);
    IsAny = "= any" as "IsAny": (2..=2, Internal, Skipped);
    // False for null and for JSON's null, and a violation for any other value that is no object.
    IsObject = "is object" as "IsObject": (1..=1, Internal, Skipped);
    // Its first argument, which is not computed if another is null: a column of a view that an optional join missed.
    IfFound = "if found" as "IfFound": (2..=usize::MAX, Internal, Strict);
    // MySQL's own. The drain's `mysql.rs` says what each takes.
    SubstringIndex = "substring_index" as "SubstringIndex": (3..=3, Internal, Strict);
    FindInSet = "find_in_set" as "FindInSet": (2..=2, Internal, Strict);
    Crc32 = "crc32" as "Crc32": (1..=1, Internal, Strict);
    Soundex = "soundex" as "Soundex": (1..=1, Internal, Strict);
    Thousands = "format" as "Thousands": (2..=2, Internal, Strict);
    YearWeek = "yearweek" as "YearWeek": (2..=2, Internal, Strict);
    MonthsBetween = "timestampdiff" as "MonthsBetween": (2..=2, Internal, Strict);
    DateFormat = "date_format" as "DateFormat": (2..=2, Internal, Strict);
    // SQLite's own, in the drain's `sqlite.rs`.
    Modified = "datetime" as "Modified": (1..=MANY, Internal, First);
    Strftime = "strftime" as "Strftime": (2..=2, Internal, Strict);
    Printed = "printf" as "Printed": (4..=4, Internal, Strict);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Word;
    use std::collections::HashSet;

    #[test]
    fn no_two_functions_share_a_stored_name() {
        for name in [Function::word, Function::label] {
            let names: HashSet<_> = Function::ALL.iter().copied().map(name).collect();
            assert_eq!(names.len(), Function::ALL.len());
        }
    }

    /// The planner pairs arguments with parameters, and would drop an argument that has none.
    #[test]
    fn a_fixed_signature_has_a_parameter_for_every_argument() {
        for function in Function::ALL {
            let Signature { arguments, typing, .. } = function.signature();
            if let Typing::Fixed(parameters, _) = typing {
                assert_eq!(parameters.len(), *arguments.end(), "{function}");
            }
        }
    }
}
