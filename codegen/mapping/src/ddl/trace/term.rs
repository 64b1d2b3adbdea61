//! Expressions as far as made-up rows need them. Any SQL gives a term: what is not understood keeps only its columns
//! and literals.

use super::names::Scope;
use crate::ddl::catalog::Shape;
use crate::ddl::read::cursor::Cursor;
use crate::ddl::read::tokens::TokenKind;
use crate::ddl::read::types;
use eventpact_model::database::ColumnType;
use eventpact_model::database::lineage::ColumnId;
use std::ops::Range;

const DEPTH: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Column(ColumnId),
    Null,
    Bool(bool),
    Number(String),
    Text(String),
    Cast(Box<Term>, ColumnType),
    /// An operator or a function, in lower case. `case` has pairs and then the last value; `among` has a value and the
    /// column that a subquery selects.
    Call(String, Vec<Term>),
}

impl Term {
    /// The name of what is not understood.
    pub const UNKNOWN: &str = "?";

    pub fn call(name: &str, operands: impl IntoIterator<Item = Self>) -> Self {
        Self::Call(name.into(), operands.into_iter().collect())
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Cast(value, _) => std::slice::from_ref(value),
            Self::Call(_, operands) => operands,
            _ => &[],
        }
    }

    pub fn name(&self) -> &str {
        if let Self::Call(name, _) = self { name } else { "" }
    }

    /// Itself and all that it holds.
    pub fn parts(&self) -> Vec<&Self> {
        let (mut parts, mut next) = (vec![self], 0);
        while let Some(part) = parts.get(next).copied() {
            parts.extend(part.operands());
            next += 1;
        }
        parts
    }

    /// Each once.
    pub fn columns(&self) -> Vec<ColumnId> {
        let columns = self.parts().into_iter().filter_map(|part| match part {
            Self::Column(id) => Some(*id),
            _ => None,
        });
        Vec::from_iter(indexmap::IndexSet::<_>::from_iter(columns))
    }

    /// The tests that `and`, `or` and `not` combine.
    pub fn atoms(&self) -> Vec<&Self> {
        match self.name() {
            "and" | "or" | "not" => self.operands().iter().flat_map(Self::atoms).collect(),
            _ => vec![self],
        }
    }

    /// Without the casts around it.
    pub fn bare(&self) -> &Self {
        if let Self::Cast(value, _) = self { value.bare() } else { self }
    }

    pub fn with_columns(&self, replace: &dyn Fn(ColumnId) -> Self) -> Self {
        match self {
            Self::Column(id) => replace(*id),
            Self::Cast(value, ty) => Self::Cast(value.with_columns(replace).into(), ty.clone()),
            Self::Call(name, operands) => {
                Self::call(name, operands.iter().map(|it| it.with_columns(replace)))
            }
            literal => literal.clone(),
        }
    }

    pub fn negated(self) -> Self {
        Self::call("not", [self])
    }
}

/// Reads ranges of a piece's tokens.
pub struct Reader<'a> {
    pub scope: &'a Scope<'a>,
}

impl Reader<'_> {
    fn at(&self, range: &Range<usize>) -> Cursor<'_> {
        let piece = self.scope.piece;
        Cursor {
            tokens: piece.tokens.get(range.clone()).unwrap_or_default(),
            dialect: piece.dialect,
        }
    }

    /// The places of the phrases outside brackets and `CASE`, with each phrase and its length.
    pub fn find(
        &self,
        range: Range<usize>,
        phrases: &'static str,
    ) -> Vec<(usize, &'static str, usize)> {
        let (mut found, mut depth, mut between) = (Vec::new(), 0, false);
        let mut index = range.start;
        while index < range.end {
            let mut cursor = self.at(&(index..range.end));
            let own = cursor;
            let is_bound = between && own.sees("AND");
            between = between && !is_bound || depth == 0 && own.sees("BETWEEN");
            if let Some(phrase) = cursor.eat_any(phrases).filter(|_| depth == 0 && !is_bound) {
                let length = own.tokens.len() - cursor.tokens.len();
                found.push((index, phrase, length));
                index += length;
                continue;
            }
            depth += i32::from(own.sees("(|[|CASE")) - i32::from(own.sees(")|]|END"));
            if depth < 0 {
                break;
            }
            index += 1;
        }
        found
    }

    pub fn split(&self, range: Range<usize>, phrases: &'static str) -> Vec<Range<usize>> {
        let (mut start, mut parts) = (range.start, Vec::new());
        for (index, _, length) in self.find(range.clone(), phrases) {
            parts.push(start..index);
            start = index + length;
        }
        parts.push(start..range.end);
        parts
    }

    /// What brackets that span the whole range hold.
    pub fn inside(&self, range: &Range<usize>) -> Option<Range<usize>> {
        let mut cursor = self.at(range);
        let opens = cursor.sees("(|[");
        cursor.skip();
        (opens && cursor.is_empty() && range.len() >= 2).then(|| range.start + 1..range.end - 1)
    }

    pub fn read(&self, range: Range<usize>) -> Term {
        self.term(range, 0)
    }

    fn term(&self, range: Range<usize>, depth: usize) -> Term {
        let understood =
            (depth < DEPTH && !range.is_empty()).then(|| self.operation(&range, depth + 1));
        understood.flatten().unwrap_or_else(|| self.unknown(range))
    }

    fn unknown(&self, range: Range<usize>) -> Term {
        let (mut parts, mut index) = (Vec::new(), range.start);
        while index < range.end {
            let column = self.scope.column(index);
            parts.extend(column.map(|(id, ..)| Term::Column(id)).or_else(|| self.literal(index)));
            index = column.map_or(index + 1, |(.., end)| end);
        }
        Term::call(Term::UNKNOWN, parts)
    }

    fn literal(&self, index: usize) -> Option<Term> {
        let token = &self.scope.piece.tokens[index];
        Some(match token.kind {
            TokenKind::Text => Term::Text(token.text.clone()),
            TokenKind::Other if token.text.parse::<f64>().is_ok() => {
                Term::Number(token.text.clone())
            }
            _ if token.is("NULL") => Term::Null,
            _ if token.is("TRUE") || token.is("FALSE") => Term::Bool(token.is("TRUE")),
            _ => return None,
        })
    }

    fn list(&self, range: Range<usize>, depth: usize) -> Vec<Term> {
        self.split(range, ",").into_iter().map(|item| self.term(item, depth)).collect()
    }

    fn operation(&self, range: &Range<usize>, depth: usize) -> Option<Term> {
        let term = |range| self.term(range, depth);
        if self.at(range).sees("SELECT|WITH") {
            return Some(Term::call(Term::UNKNOWN, []));
        }
        for word in ["OR", "AND"] {
            let parts = self.split(range.clone(), word);
            if parts.len() > 1 {
                return Some(Term::call(&word.to_lowercase(), parts.into_iter().map(term)));
            }
        }
        if self.at(range).sees("NOT") {
            return Some(term(range.start + 1..range.end).negated());
        }
        let tests = "IS NOT DISTINCT FROM|IS DISTINCT FROM|IS NOT|IS|NOT IN|IN|NOT BETWEEN|BETWEEN|NOT LIKE|LIKE|\
            NOT ILIKE|ILIKE|NOT REGEXP|REGEXP|RLIKE|=|==|<=>|<>|!=|<=|>=|<|>|~~*|~~|!~~|~*|~|!~";
        if let Some(&(index, word, length)) = self.find(range.clone(), tests).first() {
            return self.test(term(range.start..index), word, index + length..range.end, depth);
        }
        for operators in ["+|-", "*|/|%", "->>|->|#>>"] {
            let is_binary = |(index, ..): &(usize, _, _)| {
                *index > range.start && !self.scope.piece.follows(*index, "*|/|+|-")
            };
            if let Some((index, word, _)) =
                self.find(range.clone(), operators).into_iter().rfind(is_binary)
            {
                return Some(Term::call(
                    word,
                    [term(range.start..index), term(index + 1..range.end)],
                ));
            }
        }
        if let Some(&(index, ..)) = self.find(range.clone(), "::").last() {
            return self.cast(term(range.start..index), index + 1..range.end);
        }
        self.primary(range, depth)
    }

    fn cast(&self, value: Term, name: Range<usize>) -> Option<Term> {
        let mut cursor = self.at(&name);
        let is_integer = cursor.sees("SIGNED|UNSIGNED");
        let written = types::read(&mut cursor).ok().filter(|_| cursor.is_empty() || is_integer)?;
        let catalog = self.scope.catalog;
        let own =
            catalog.resolve(written.clone(), None).user.map(|index| &catalog.types[index].shape);
        let ty = match own {
            _ if is_integer => eventpact_model::plan::types::INT64,
            Some(Shape::Enum(labels)) => ColumnType::Enum { name: None, labels: labels.clone() },
            _ => written.ty,
        };
        Some(Term::Cast(value.into(), ty))
    }

    fn test(&self, value: Term, word: &str, rest: Range<usize>, depth: usize) -> Option<Term> {
        let other = || self.term(rest.clone(), depth);
        let is_negated = word.contains("NOT") || word.starts_with("!~") || word == "<=>";
        let test = match word.replace("NOT", "").trim().trim_start_matches('!') {
            "IS" => match other() {
                Term::Null => Term::call("is null", [value]),
                other => Term::call("distinct", [value, other]).negated(),
            },
            "IS DISTINCT FROM" | "IS  DISTINCT FROM" | "<=>" => {
                Term::call("distinct", [value, other()])
            }
            "IN" => {
                let list = self.inside(&rest)?;
                match self.at(&list).sees("SELECT") {
                    true => {
                        let start =
                            list.start + 1 + usize::from(self.at(&list).sees("SELECT DISTINCT"));
                        Term::call(
                            "among",
                            [
                                value,
                                self.term(self.split(start..list.end, "FROM").remove(0), depth),
                            ],
                        )
                    }
                    false => Term::call("in", [vec![value], self.list(list, depth)].concat()),
                }
            }
            "BETWEEN" => {
                let bounds =
                    self.split(rest, "AND").into_iter().map(|bound| self.term(bound, depth));
                Term::call("between", [value].into_iter().chain(bounds))
            }
            "LIKE" | "~~" => Term::call("like", [value, other()]),
            "ILIKE" | "~~*" => Term::call("ilike", [value, other()]),
            "REGEXP" | "RLIKE" | "~" | "~*" => Term::call("~", [value, other()]),
            // This is how PostgreSQL prints `IN`.
            _ if self.at(&rest).sees("ANY|ALL") => {
                let items = self.term(rest.start + 1..rest.end, depth);
                let listed =
                    (items.bare().name() == "array").then(|| items.bare().operands().to_vec())?;
                let test = Term::call("in", [vec![value], listed].concat());
                return Some(if word == "=" { test } else { test.negated() });
            }
            _ => {
                let name = match word {
                    "==" => "=",
                    "!=" => "<>",
                    word => word,
                };
                Term::call(name, [value, other()])
            }
        };
        Some(if is_negated { test.negated() } else { test })
    }

    fn primary(&self, range: &Range<usize>, depth: usize) -> Option<Term> {
        let (piece, last) = (self.scope.piece, range.end - 1);
        let cursor = self.at(range);
        if let Some(inside) = self.inside(range) {
            return Some(self.term(inside, depth));
        }
        if let Some((id, ..)) = self.scope.column(range.start).filter(|it| it.2 == range.end) {
            return Some(Term::Column(id));
        }
        if cursor.sees("-") {
            return Some(match self.term(range.start + 1..range.end, depth) {
                Term::Number(digits) => Term::Number(format!("-{digits}")),
                other => Term::call("-", [Term::Number("0".into()), other]),
            });
        }
        // A type or a character set may stand before a string.
        if range.len() == 1
            || range.len() == 2 && piece.is_name(range.start) && !cursor.sees("INTERVAL")
        {
            return self.literal(last);
        }
        if cursor.sees("CASE") && piece.tokens[last].is("END") {
            return Some(self.case(range.start + 1..last, depth));
        }
        let arguments =
            self.inside(&(range.start + 1..range.end)).filter(|_| piece.is_name(range.start))?;
        let name = piece.tokens[range.start].text.to_lowercase();
        match &self.split(arguments.clone(), "AS")[..] {
            [value, ty] if name == "cast" => self.cast(self.term(value.clone(), depth), ty.clone()),
            _ if name == "if" || name == "iif" => {
                Some(Term::call("case", self.list(arguments, depth)))
            }
            _ if name == "regexp_like" => Some(Term::call("~", self.list(arguments, depth))),
            _ => Some(Term::call(&name, self.list(arguments, depth))),
        }
    }

    fn case(&self, range: Range<usize>, depth: usize) -> Term {
        let mut parts = self.split(range, "WHEN|THEN|ELSE").into_iter();
        let subject = parts.next().filter(|it| !it.is_empty()).map(|it| self.term(it, depth));
        let mut operands = Vec::from_iter(parts.map(|part| self.term(part, depth)));
        if operands.len() % 2 == 0 {
            operands.push(Term::Null);
        }
        for pair in operands.chunks_exact_mut(2) {
            if let Some(subject) = &subject {
                pair[0] = Term::call("=", [subject.clone(), pair[0].clone()]);
            }
        }
        Term::call("case", operands)
    }
}
