//! Converts a value to its field's scalar type. A conversion that could lose something needs the user's own cast.

use crate::expression::{adapt, convert, whole_cast};
use crate::planner::{Inputs, Planner};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::diagnostic::{Diagnostic, Span, nearest, quoted};
use eventpact_model::plan::types::{Digits, column_type, describe, is_number, is_text};
use eventpact_model::plan::{Aggregate, Expr, ExprKind, Function, Operator, Unit};
use eventpact_model::schema::{Key, Shape, Type};
use eventpact_model::syntax::Text;

/// Where a value comes from, for messages.
#[derive(Clone, Copy)]
pub struct Site<'s> {
    pub span: &'s Span,
    /// Empty for the elements of an array, which no expression can reach.
    pub sql: &'s str,
    /// The field's name, if `select` leaves it out.
    pub omitted: Option<&'s str>,
}

impl<'s> Site<'s> {
    pub fn written(text: &'s Text) -> Self {
        Self { span: &text.span, sql: text.trim(), omitted: None }
    }

    fn subject(&self) -> String {
        if self.sql.is_empty() {
            "an element of this array".into()
        } else {
            format!("`{}`", self.sql)
        }
    }

    fn write(&self, sql: &str) -> String {
        match self.omitted {
            Some(field) => format!("add `{field}: {sql}` to `select`"),
            None => format!("write `{sql}`"),
        }
    }
}

enum Fit {
    Exact,
    /// With what can happen to a value.
    Lossy(&'static str),
    /// A different kind of value: only a cast, if any, turns one into the other.
    Unlike,
}

impl Planner<'_> {
    pub fn fit(&mut self, ty: &Type, value: Expr, site: &Site) -> Option<Expr> {
        let (declared, target) = (ty.required(), column_type(ty));
        let value = adapt(value, &target).map_err(|error| self.report(error.at(site.span))).ok()?;
        let found = describe(&value.ty);
        let subject = site.subject();
        let name = if let Type::Named(_) = declared { "text".into() } else { declared.to_string() };
        let cast = match site.sql {
            "" => "declare the elements with the array's own type".into(),
            sql => site.write(&format!("cast({sql} as {name})")),
        };
        let error = match fit(&value, declared, self.dialect()) {
            Fit::Exact => {
                let (present, symbols) =
                    (self.require(ty, &value, site), self.check_symbols(declared, &value, site));
                return present.and(symbols).map(|()| convert(value, &target));
            }
            Fit::Lossy(loss) => {
                let message =
                    format!("{subject} is {found}, and `{declared}` cannot hold every such value");
                Diagnostic::error("lossy-conversion", message)
                    .note(loss)
                    .help(format!("to accept that, {cast}"))
            }
            Fit::Unlike => {
                let operand = self.cast_operand(value.clone(), &target);
                let help = match operand.and_then(|it| whole_cast(it, &target, self.dialect())) {
                    Ok(_) if !matches!(declared, Type::Fixed(_)) => {
                        format!("if you mean to convert it, {cast}")
                    }
                    _ if value.ty == ColumnType::Other => {
                        "declare a `string`, and cast the value to text".into()
                    }
                    _ => "map a value of the field's type".into(),
                };
                let message = format!("{subject} is {found}, and the field is `{declared}`");
                Diagnostic::error("type-mismatch", message).help(help)
            }
        };
        self.report(self.about(error, &value, site));
        self.require(ty, &value, site).and(None)
    }

    /// Places an error, and points at the column's DDL too, since a migration is as likely a cause as the contract.
    pub fn about(&self, error: Diagnostic, value: &Expr, site: &Site) -> Diagnostic {
        let error = error.at(site.span);
        let (&[column], Inputs::Tables(_)) = (&value.columns()[..], self.inputs) else {
            return error;
        };
        let table = &self.relation(column.relation).table;
        let Some(stored) = table.column(&column.column, true) else { return error };
        let null = if stored.nullable { "nullable " } else { "" };
        error.related(
            &stored.origin,
            format!("`{}.{}` is {null}`{}`", table.id(), stored.name, stored.declared),
        )
    }

    /// Refuses a value that can be null unless `ty` is optional.
    pub fn require(&mut self, ty: &Type, value: &Expr, site: &Site) -> Option<()> {
        if ty.is_optional() || !value.nullable {
            return Some(());
        }
        let needed = value.needed_columns();
        let absent: Vec<_> =
            needed.iter().map(|c| c.relation).filter(|id| !self.is_present(*id)).collect();
        if let Some(wanted) = &mut self.trial {
            wanted.extend(absent);
            return Some(());
        }
        let message = format!("{} can be null, and a value is required here", site.subject());
        let mut error = Diagnostic::error("nullable-value", message).at(site.span);
        match (absent.first(), &value.kind) {
            (Some(id), _) if self.dependent.contains(id) => {
                error = error
                    .related(&self.relation(*id).origin, "this join starts from an optional one");
            }
            (Some(id), _) => {
                error = error.related(&self.relation(*id).origin, "this join is optional")
            }
            (_, ExprKind::Case { otherwise, .. }) if otherwise.kind == ExprKind::Null => {
                error = error.note("`case` is null when no arm applies and it has no `else`");
            }
            (_, ExprKind::Subquery(_)) => error = error.note("a subquery can find no row"),
            _ if value.has_aggregate() => {
                error = error.note("every aggregate but `count` is null where there is no row")
            }
            _ => error = self.about(error, value, site),
        }
        let is_key = matches!((&self.contract.key, &self.path[..]), (Key::Fields(key), [field]) if key.contains(field));
        let filter = format!("keep only the rows `where: {} is not null`", site.sql);
        let fallback = site.write(&format!("coalesce({}, ...)", site.sql));
        self.fail(error.help(match value.kind {
            ExprKind::Null => "make the field `optional`".into(),
            _ if is_key => format!("a key cannot be null: make the column NOT NULL, or {filter}"),
            ExprKind::Column(_) => format!("make the field `optional`, or {fallback}, or {filter}"),
            _ => format!("make the field `optional`, or {fallback}"),
        }))
    }

    fn check_symbols(&mut self, ty: &Type, value: &Expr, site: &Site) -> Option<()> {
        let Type::Named(name) = ty else { return Some(()) };
        let definition = &self.contract.types[name];
        let Shape::Enum { symbols, .. } = &definition.shape else { return Some(()) };
        let symbols: Vec<&str> = symbols.iter().map(|symbol| &*symbol.name).collect();
        let mut unknown = self.known_texts(value);
        unknown.retain(|(text, _)| !symbols.contains(&text.as_str()));
        let Some((first, column)) = unknown.first() else { return Some(()) };
        let texts: indexmap::IndexSet<_> = unknown.iter().map(|(text, _)| text).collect();
        let message = format!("{} can be {}, which `{name}` lacks", site.subject(), quoted(&texts));
        let upper = texts.iter().all(|text| symbols.contains(&text.to_uppercase().as_str()));
        let help = match (column, nearest(first, &symbols)) {
            (Some(_), _) if upper => site.write(&format!("upper({})", site.sql)),
            (None, Some(symbol)) => format!("did you mean `{symbol}`?"),
            (None, None) => format!("add it to the symbols of `{name}`: {}", quoted(symbols)),
            (Some(_), _) => format!(
                "add to the symbols of `{name}`, or translate with `case`, or leave those rows out with `where`"
            ),
        };
        let source = column.clone().and_then(|column| self.column(column));
        let error = Diagnostic::error("unknown-symbol", message).help(help);
        let error = self.about(error, source.as_ref().unwrap_or(value), site);
        self.fail(error.related(&definition.origin, "the symbols are declared here"))
    }
}

fn fit(value: &Expr, declared: &Type, dialect: Dialect) -> Fit {
    use ColumnType::*;
    const OVERFLOWS: &str = "a value that is too large cannot be published";
    const ROUNDS: &str = "digits would be rounded away";
    let exact_if = |exact: bool, loss| if exact { Fit::Exact } else { Fit::Lossy(loss) };
    let (loose, sqlite) = (dialect != Dialect::Postgres, dialect == Dialect::Sqlite);
    match (&value.ty, &column_type(declared)) {
        (Bytes { fixed_length: Some(own) }, _) if matches!(declared, Type::Fixed(size) if size != own) => {
            Fit::Unlike
        }
        (Bytes { .. }, Bytes { .. }) => Fit::Exact,
        (from, to) if from == to => Fit::Exact,
        (Uuid | Json, _) if *declared == Type::String => Fit::Exact,
        (from, Text { .. }) if is_text(from) => Fit::Exact,
        (Integer { bits, signed }, Integer { bits: room, .. }) => {
            exact_if(u32::from(*bits) + u32::from(!signed) <= u32::from(*room), OVERFLOWS)
        }
        (Decimal(_), Float64) if is_measured(value, true) => Fit::Exact,
        (Decimal(None), Decimal(_)) if is_measured(value, false) => Fit::Exact,
        (Integer { .. } | Decimal(_), to @ (Integer { .. } | Decimal(_))) => {
            let (own, room) = (size(value), Digits::of(to));
            // An integer type holds only some numbers of its full length.
            let whole = room.map(|room| room.whole - u32::from(matches!(to, Integer { .. })));
            if own.fraction.is_none_or(|own| Some(own) > room.map(|room| room.fraction)) {
                return Fit::Lossy(ROUNDS);
            }
            let is_bounded = matches!(to, Decimal(_)) && is_computed(value);
            exact_if(is_bounded || own.whole.is_some() && own.whole <= whole, OVERFLOWS)
        }
        (from, Float32 | Float64) if is_number(from) && value.literal().is_some() => Fit::Exact,
        (Float32, Float64)
        | (Integer { bits: ..=32, .. }, Float64)
        | (Integer { bits: ..=24, .. }, Float32) => Fit::Exact,
        (from, to) if is_number(from) && is_number(to) => Fit::Lossy(ROUNDS),
        (Time { .. }, Time { .. }) => Fit::Exact,
        // SQLite keeps no zone and no precision, whatever a column is called.
        (Timestamp { .. }, Timestamp { precision: 6, .. }) if sqlite => Fit::Exact,
        (Timestamp { instant: true, .. }, Timestamp { instant: false, .. }) => Fit::Lossy(
            "the cast gives the time in UTC; for another zone, write `at time zone 'Europe/Berlin'`",
        ),
        (Timestamp { instant: false, .. }, Timestamp { instant: true, .. }) if !sqlite => {
            Fit::Lossy(
                "the cast takes the time to be UTC; for another zone, write `at time zone 'Europe/Berlin'`, \
             or declare a `local_timestamp`",
            )
        }
        (Timestamp { precision, .. }, Timestamp { precision: room, .. }) => {
            exact_if(precision <= room, "microseconds would be cut off")
        }
        (Timestamp { .. }, Date) => {
            Fit::Lossy("the time of day would be cut off, and an instant's date is UTC's")
        }
        // These engines have no type of their own for such values.
        (Integer { bits: ..=8, .. }, Bool) | (Bool, Integer { .. }) if loose => Fit::Exact,
        (Text { .. } | Bytes { fixed_length: None | Some(16) }, Uuid) if loose => Fit::Exact,
        (Integer { .. }, Bool)
        | (Text { .. }, Date | Time { .. } | Timestamp { precision: 6, .. })
            if sqlite =>
        {
            Fit::Exact
        }
        _ => Fit::Unlike,
    }
}

/// Whether its last digits are of no account, so that the field's type may round them: an average has as many as the
/// engine happens to give. With `in_float`, so do seconds, a quotient and a rounded number.
fn is_measured(value: &Expr, in_float: bool) -> bool {
    let within = |value: &Expr| is_measured(value, in_float);
    match &value.kind {
        ExprKind::Aggregate { function: Aggregate::Average, .. } => true,
        ExprKind::Extract(Unit::Epoch, _)
        | ExprKind::Call(Function::Round | Function::Trunc | Function::Floor | Function::Ceil, _) => {
            in_float
        }
        ExprKind::Binary(_, Operator::Divide, _) if in_float => true,
        ExprKind::Cast(_) => false,
        ExprKind::Case { arms, otherwise, .. } => {
            arms.iter().map(|(_, then)| then).chain([&**otherwise]).any(within)
        }
        _ => value.operands().into_iter().any(within),
    }
}

/// Whether the mapping makes the number. Its type then says little of its size, and the field's is the user's word for
/// that, as in a cast. A stored number is as large as its column allows.
fn is_computed(value: &Expr) -> bool {
    use {ExprKind::*, Function::*};
    match &value.kind {
        Column(_) | Element | Null | Literal(_) | Call(Subscript, _) => false,
        Call(IfFound | NullIf, arguments) => is_computed(&arguments[0]),
        Case { arms, otherwise, .. } => {
            arms.iter().map(|(_, then)| then).chain([&**otherwise]).any(is_computed)
        }
        Cast(_)
        | Negate(_)
        | Subquery(_)
        | Call(Coalesce, _)
        | Aggregate { function: self::Aggregate::Min | self::Aggregate::Max, .. } => {
            value.operands().into_iter().any(is_computed)
        }
        _ => true,
    }
}

/// The digits that a field needs for an exact number; `None` is any number of them.
struct Size {
    whole: Option<u32>,
    fraction: Option<u32>,
}

/// As with integers, a computed decimal needs only the room of its widest operand: no field could hold every sum, and
/// an overflow is a violation, never a wrong number. Digits after the point are counted in full, as they would be rounded.
fn size(value: &Expr) -> Size {
    use ExprKind::*;
    use Function::*;
    let own = value.digits();
    let operands: Vec<&Expr> = match &value.kind {
        Null => return Size { whole: Some(0), fraction: Some(0) },
        _ if !matches!(value.ty, ColumnType::Decimal(_)) && value.literal().is_none() => Vec::new(),
        Extract(Unit::Epoch, of) => {
            let fraction = match of.ty {
                ColumnType::Date => 0,
                ColumnType::Time { precision } | ColumnType::Timestamp { precision, .. } => {
                    precision
                }
                _ => 6,
            };
            return Size { whole: Some(0), fraction: Some(fraction.into()) };
        }
        Call(Subscript, _) => Vec::new(),
        Binary(..)
        | Negate(_)
        | Aggregate { .. }
        | Subquery(_)
        | ExprKind::Grouped(..)
        | Call(Coalesce | Greatest | Least, _) => value.operands(),
        Call(_, arguments) => vec![&arguments[0]],
        Case { arms, otherwise, .. } => {
            arms.iter().map(|(_, then)| then).chain([&**otherwise]).collect()
        }
        _ => Vec::new(),
    };
    if operands.is_empty() {
        return Size { whole: own.map(|own| own.whole), fraction: own.map(|own| own.fraction) };
    }
    // A quantity or a count is far smaller than its type.
    let is_count = |it: &Expr| {
        matches!(&it.kind, Cast(inner) if matches!(inner.ty, ColumnType::Integer { .. }))
            || matches!(it.ty, ColumnType::Integer { .. })
    };
    let is_scaled = matches!(
        value.kind,
        Binary(_, Operator::Multiply | Operator::Divide, _)
            | Aggregate { function: self::Aggregate::Average, .. }
    );
    let of = |it: &Expr| {
        if is_scaled && is_count(it) { Size { whole: Some(0), ..size(it) } } else { size(it) }
    };
    let sizes: Vec<Size> = operands.into_iter().map(of).collect();
    let widest = |side: fn(&Size) -> Option<u32>| {
        sizes.iter().try_fold(0, |most, size| Some(side(size)?.max(most)))
    };
    let fraction = match &value.kind {
        Binary(_, Operator::Divide, _) | Aggregate { function: self::Aggregate::Average, .. } => {
            None
        }
        Binary(_, Operator::Multiply, _) => {
            sizes.iter().try_fold(0, |sum: u32, size| sum.checked_add(size.fraction?))
        }
        Call(Round | Trunc | Floor | Ceil, arguments) => match arguments.get(1) {
            Some(places) => places.literal().map(|places| places.parse().unwrap_or(0)),
            None => Some(0),
        },
        _ => widest(|size| size.fraction),
    };
    Size { whole: widest(|size| size.whole), fraction }
}
