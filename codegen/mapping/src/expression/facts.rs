//! What the conditions around a value prove: which columns cannot be null there, and which labels of an enum remain.

use crate::planner::Planner;
use eventpact_model::database::ColumnType;
use eventpact_model::plan::types::{TEXT, holds};
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, Function, Operator, RelationId, Role};

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// The relation has a row.
    Present(RelationId),
    NotNull(ColumnRef),
    /// An enum column holds none of these labels.
    Lacks(ColumnRef, Vec<String>),
}

/// What is known of a condition.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    True,
    False,
    /// False or null, as for an arm of `case` that was passed over.
    NotTrue,
}

impl Planner<'_> {
    pub fn is_present(&self, relation: RelationId) -> bool {
        self.relation(relation).role != Role::Lookup { optional: true }
            || self.facts.contains(&Fact::Present(relation))
    }

    pub fn is_known(&self, column: &ColumnRef) -> bool {
        self.facts.iter().any(|fact| matches!(fact, Fact::NotNull(own) if own == column))
    }

    /// A row that was found met its links and conditions.
    pub fn assume_present(&mut self, id: RelationId) {
        if self.facts.contains(&Fact::Present(id)) {
            return;
        }
        self.facts.push(Fact::Present(id));
        let relation = self.relation(id);
        let conditions = relation.conditions.clone();
        for (parent, own) in relation.linked_columns() {
            self.assume_not_null(&parent);
            self.assume_not_null(&own);
        }
        conditions.iter().for_each(|condition| self.assume(condition, Outcome::True));
    }

    fn assume_not_null(&mut self, column: &ColumnRef) {
        if !self.is_known(column) {
            self.facts.push(Fact::NotNull(column.clone()));
            if !self.is_present(column.relation) {
                self.assume_present(column.relation);
            }
        }
    }

    fn assume_value(&mut self, value: &Expr) {
        value.needed_columns().into_iter().for_each(|column| self.assume_not_null(column));
    }

    pub fn assume(&mut self, test: &Expr, outcome: Outcome) {
        use ExprKind::*;
        use Outcome::*;
        let outcome = if outcome == NotTrue && !test.nullable { False } else { outcome };
        if outcome != NotTrue {
            self.assume_value(test);
        }
        match (&test.kind, outcome) {
            (Not(inner), True) => self.assume(inner, False),
            (Not(inner), False) => self.assume(inner, True),
            (IsNull(value), False) => self.assume_value(value),
            (Binary(a, Operator::And, b), True) | (Binary(a, Operator::Or, b), False | NotTrue) => {
                self.assume(a, outcome);
                self.assume(b, outcome);
            }
            (Binary(a, Operator::Or, b), True) => self.assume_either(a, b),
            // `is true`
            (Call(Function::Coalesce, pair), True)
                if pair.len() == 2 && pair[1].literal() == Some("false") =>
            {
                self.assume(&pair[0], True);
            }
            (
                Binary(
                    a,
                    operator @ (Operator::Equal | Operator::NotEqual | Operator::Distinct),
                    b,
                ),
                _,
            ) => {
                let equal = (*operator == Operator::Equal) == (outcome == True);
                self.assume_among(a, std::slice::from_ref(b), equal);
                self.assume_among(b, std::slice::from_ref(a), equal);
            }
            (In(value, list), _) => self.assume_among(value, list, outcome == True),
            _ => {}
        }
    }

    pub fn assume_arm(&mut self, subject: Option<&Expr>, when: &Expr, outcome: Outcome) {
        let Some(subject) = subject else { return self.assume(when, outcome) };
        if outcome == Outcome::True {
            self.assume_value(subject);
        }
        self.assume_among(subject, std::slice::from_ref(when), outcome == Outcome::True);
    }

    /// Keeps what follows from each of the two.
    fn assume_either(&mut self, a: &Expr, b: &Expr) {
        let known = self.facts.len();
        let [a, b] = [a, b].map(|test| {
            self.assume(test, Outcome::True);
            self.facts.split_off(known)
        });
        for fact in a {
            let Fact::Lacks(column, mut labels) = fact else {
                self.facts.extend(b.contains(&fact).then_some(fact));
                continue;
            };
            labels.retain(|label| lacks(&b, &column, label));
            self.facts.push(Fact::Lacks(column, labels));
        }
    }

    fn assume_among(&mut self, value: &Expr, list: &[Expr], among: bool) {
        let listed: Option<Vec<&str>> = list.iter().map(Expr::literal).collect();
        if let Some(((column, labels), listed)) = value.enum_column().zip(listed) {
            let gone = labels.iter().filter(|label| listed.contains(&label.as_str()) != among);
            self.facts.push(Fact::Lacks(column.clone(), gone.cloned().collect()));
        }
    }

    /// Whether a condition is true or false, because it tests for null what it goes on to compare.
    pub fn is_decided(&mut self, test: &Expr) -> bool {
        use ExprKind::*;
        use Operator::*;
        match &test.kind {
            _ if !test.nullable => true,
            Column(column) => self.is_known(column),
            Binary(a, operator @ (And | Or), b) => {
                self.is_decided(a)
                    && self.within(|this| {
                        this.assume(
                            a,
                            if *operator == And { Outcome::True } else { Outcome::False },
                        );
                        this.is_decided(b)
                    })
            }
            Not(_)
            | In(..)
            | Between { .. }
            | Binary(
                _,
                Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Like,
                _,
            ) => test.operands().into_iter().all(|operand| self.is_decided(operand)),
            Cast(inner) if holds(&inner.ty, &test.ty) => self.is_decided(inner),
            _ => false,
        }
    }

    /// Whether the facts leave some column no label and no null.
    pub fn is_unreachable(&self) -> bool {
        self.facts.iter().any(|fact| {
            let Fact::Lacks(column, _) = fact else { return false };
            self.column(column.clone()).is_some_and(|value| match &value.ty {
                ColumnType::Enum { labels, .. } if !value.nullable => {
                    labels.iter().all(|label| lacks(&self.facts, column, label))
                }
                _ => false,
            })
        })
    }

    /// The texts that `value` is known to take, each with the enum column that it comes from, if any.
    pub fn known_texts(&mut self, value: &Expr) -> Vec<(String, Option<ColumnRef>)> {
        use ExprKind::*;
        use Function::*;
        let mut edited = |text: &Expr, edit: &dyn Fn(&str) -> String| {
            self.known_texts(text).into_iter().map(|(text, from)| (edit(&text), from)).collect()
        };
        match (&value.kind, &value.ty) {
            (Literal(text), _) => vec![(text.clone(), None)],
            (Column(column), ColumnType::Enum { labels, .. }) => (labels.iter())
                .filter(|label| !lacks(&self.facts, column, label))
                .map(|label| (label.clone(), Some(column.clone())))
                .collect(),
            (_, ColumnType::Enum { labels, .. })
                if matches!(
                    value.kind,
                    Element
                        | Aggregate { .. }
                        | Subquery(_)
                        | ExprKind::Grouped(..)
                        | Call(Subscript, _)
                ) =>
            {
                labels.iter().map(|label| (label.clone(), None)).collect()
            }
            (Cast(inner), &TEXT) => self.known_texts(inner),
            (Call(IfFound, arguments), _) => self.known_texts(&arguments[0]),
            (Subquery(query), _) => {
                query.value.iter().flat_map(|it| self.known_texts(it)).collect()
            }
            (Call(Upper, arguments), _) => edited(&arguments[0], &str::to_uppercase),
            (Call(Lower, arguments), _) => edited(&arguments[0], &str::to_lowercase),
            (Call(Replace, arguments), _) => match (arguments[1].literal(), arguments[2].literal())
            {
                // A longer replacement could grow without bound.
                (Some(from), Some(to)) if to.len() <= from.len() => {
                    edited(&arguments[0], &|text| text.replace(from, to))
                }
                _ => Vec::new(),
            },
            (Call(NullIf, arguments), _) => {
                let mut texts = self.known_texts(&arguments[0]);
                texts.retain(|(text, _)| Some(text.as_str()) != arguments[1].literal());
                texts
            }
            (Call(Coalesce, arguments), _) => {
                arguments.iter().flat_map(|value| self.known_texts(value)).collect()
            }
            (Case { subject, arms, otherwise }, _) => self.within(|this| {
                let mut texts = Vec::new();
                for (when, then) in arms {
                    texts.extend(this.within(|this| {
                        this.assume_arm(subject.as_deref(), when, Outcome::True);
                        this.known_texts(then)
                    }));
                    this.assume_arm(subject.as_deref(), when, Outcome::NotTrue);
                }
                texts.extend(this.known_texts(otherwise));
                texts
            }),
            _ => Vec::new(),
        }
    }
}

fn lacks(facts: &[Fact], column: &ColumnRef, label: &String) -> bool {
    facts
        .iter()
        .any(|fact| matches!(fact, Fact::Lacks(own, gone) if own == column && gone.contains(label)))
}
