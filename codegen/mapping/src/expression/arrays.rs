//! Types arrays: their constants, subscripts, `any` and `all`, and the functions on them.

use super::functions::integer;
use super::operators::{self, mismatch};
use super::subquery::Form;
use super::{Typer, bare, convert, literal, refused, unify};
use crate::planner::Refusal;
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{INT32, TEXT, common, is_comparable, is_text};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator};
use sqlparser::ast;

pub fn of(element: &ColumnType) -> ColumnType {
    ColumnType::Array(element.clone().into())
}

/// `elements` are of that type.
pub fn listed(elements: Vec<Expr>, element: &ColumnType) -> Expr {
    match elements.is_empty() {
        true => literal::of("{}", of(element)),
        false => {
            let kind = ExprKind::Call(Function::Array, elements);
            Expr { kind, ty: of(element), nullable: false }
        }
    }
}

/// `array[...]`. Quoted text in it is text, also beside an enum.
pub fn built(elements: Vec<Expr>, dialect: Dialect) -> Result<Expr, Refusal> {
    if elements.is_empty() {
        return Ok(literal::of("{}", TEXT));
    }
    let (elements, ty) = unify(elements, dialect)?;
    if !is_comparable(&ty) {
        return Err(mismatch("an array holds only plain values", &elements[0], "cast it to text"));
    }
    let ty = if is_text(&ty) { TEXT } else { ty };
    Ok(listed(elements.into_iter().map(|element| convert(element, &ty)).collect(), &ty))
}

/// The items of a constant such as `{a,"b c"}`, as quoted text.
pub fn items(text: &str) -> Option<Vec<Expr>> {
    let inside = text.trim().strip_prefix('{')?.strip_suffix('}')?.trim();
    let item = |item: &str| match item.trim() {
        null if null.eq_ignore_ascii_case("null") => Some(Expr::null()),
        item => {
            let unquoted = item.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
            let text = unquoted.or(Some(item).filter(|it| !it.is_empty()))?;
            (!text.contains(['"', '\\', '{', '}'])).then(|| literal::of(text, TEXT))
        }
    };
    if inside.is_empty() { Some(Vec::new()) } else { inside.split(',').map(item).collect() }
}

/// The elements of an array that lists them.
pub fn elements(array: &Expr) -> Option<Vec<Expr>> {
    match (&array.kind, &array.ty) {
        (ExprKind::Call(Function::Array, elements), _) => Some(elements.clone()),
        (ExprKind::Literal(text), &TEXT | ColumnType::Array(_)) => items(text),
        _ => None,
    }
}

pub fn or_empty(array: Expr) -> Expr {
    let (ty, empty) = (array.ty.clone(), literal::of("{}", array.ty.clone()));
    Expr { kind: ExprKind::Call(Function::Coalesce, vec![array, empty]), ty, nullable: false }
}

fn element_type<'e>(array: &'e Expr, needs: &str) -> Result<&'e ColumnType, Refusal> {
    match &array.ty {
        ColumnType::Array(element) => Ok(element),
        _ => Err(mismatch(&format!("{needs} needs an array"), array, "use an array column")),
    }
}

pub fn call(function: Function, mut arguments: Vec<Expr>, needs: &str) -> Result<Expr, Refusal> {
    let first = arguments.remove(0);
    let (first, ty) = match function {
        Function::StringToArray => (operators::text(first, needs)?, of(&TEXT)),
        Function::ArrayToString => {
            let element = element_type(&first, needs)?.clone();
            operators::piece(Expr { kind: ExprKind::Element, ty: element, nullable: true }, needs)?;
            (convert(first, &of(&TEXT)), TEXT)
        }
        _ => element_type(&first, needs).map(drop).map(|()| (first, INT32))?,
    };
    let mut all = vec![first];
    for separator in arguments {
        if separator.literal().is_none() {
            return Err(refused::unsupported("a computed separator", "write it as `', '`"));
        }
        all.push(operators::text(separator, needs)?);
    }
    Ok(Expr::strict(ExprKind::Call(function, all), ty))
}

pub fn subscript(array: Expr, index: Expr) -> Result<Expr, Refusal> {
    let ty = element_type(&array, "a subscript")?.clone();
    let kind = ExprKind::Call(Function::Subscript, vec![array, integer(index, "a subscript")?]);
    Ok(Expr { kind, ty, nullable: true })
}

/// The operands of `@>` and `&&`, which PostgreSQL takes only if they have one type.
pub fn alike(left: Expr, right: Expr, needs: &str) -> Result<(Expr, Expr), Refusal> {
    let typed = [&left, &right].into_iter().filter(|it| !it.is_untyped());
    let types = typed.map(|it| element_type(it, needs).cloned()).collect::<Result<Vec<_>, _>>()?;
    let ty = match types.into_iter().map(Some).reduce(|a, b| common(&a?, &b?)).flatten() {
        Some(ColumnType::Text { case_insensitive: true, .. }) | None => None,
        Some(ty) if is_text(&ty) => Some(TEXT),
        Some(ColumnType::Decimal(_)) => Some(ColumnType::Decimal(None)),
        Some(ty) => Some(ty).filter(is_comparable),
    };
    let needs = format!("{needs} needs two arrays of plain values of the same type");
    let ty = of(&ty.ok_or_else(|| mismatch(&needs, &left, "cast both, as in `tags::text[]`"))?);
    let side = |value| literal::adapt(value, &ty).map(|value| convert(value, &ty));
    Ok((side(left)?, side(right)?))
}

/// `value = any(array)`
fn among(value: Expr, array: Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    let ty = element_type(&array, "`any`")?.clone();
    let element = Expr { kind: ExprKind::Element, ty, nullable: true };
    let mut pair = operators::comparable(vec![value, element], dialect)?;
    let element = pair.remove(1);
    let is_converted = element.kind != ExprKind::Element;
    pair.push(if is_converted { convert(array, &of(&element.ty)) } else { array });
    Ok(Expr { kind: ExprKind::Call(Function::IsAny, pair), ty: ColumnType::Bool, nullable: true })
}

impl Typer<'_, '_> {
    /// `left operator any(right)`, or with `is_all` `all`. `negated` says that the operator is.
    pub fn quantified(
        &mut self,
        (left, right): (&ast::Expr, &ast::Expr),
        (operator, negated): (Operator, bool),
        (is_all, only_truth): (bool, bool),
        node: &ast::Expr,
    ) -> Option<Expr> {
        let (value, dialect) = (self.expr(left)?, self.dialect());
        let not_if = |negated: bool, test: Expr| if negated { test.negated() } else { test };
        let is_membership = operator == if is_all { Operator::NotEqual } else { Operator::Equal };
        let other = || {
            let help = "only `= any` and `<> all` take a column or a subquery; or write `exists`";
            refused::unsupported("this form of `any` or `all`", help)
        };
        if let ast::Expr::Subquery(query) = bare(right) {
            self.judge(node, is_membership.then_some(()).ok_or_else(other))?;
            let form = Form::Among { value, only_truth: only_truth && !is_all };
            return Some(not_if(is_all, self.subquery(query, form, node)?));
        }
        let array = self.expr(right)?;
        let result = match elements(&array).filter(|it| !it.is_empty()) {
            Some(list) if is_membership => {
                operators::comparable([vec![value], list].concat(), dialect).map(|mut list| {
                    let kind = ExprKind::In(list.remove(0).into(), list);
                    not_if(is_all, Expr::strict(kind, ColumnType::Bool))
                })
            }
            Some(list) if value.parts().len() * list.len() <= super::parse::MAX_TOKENS => {
                let test = |item| operators::binary(value.clone(), operator, item, dialect);
                let tests = list.into_iter().map(|item| test(item).map(|it| not_if(negated, it)));
                let joint = if is_all { Operator::And } else { Operator::Or };
                let tests = tests.collect::<Result<_, _>>();
                tests.and_then(|tests| Expr::combined(tests, joint).ok_or_else(other))
            }
            None if is_membership => among(value, array, dialect).map(|it| not_if(is_all, it)),
            _ => Err(other()),
        };
        self.judge(node, result)
    }

    /// `item.tags[1]`. The parser takes the table's name for the start of the chain.
    pub fn accessed(
        &mut self,
        root: &ast::Expr,
        chain: &[ast::AccessExpr],
        node: &ast::Expr,
    ) -> Option<Expr> {
        let dotted = chain.iter().map_while(|step| match step {
            ast::AccessExpr::Dot(ast::Expr::Identifier(name)) => Some(name.clone()),
            _ => None,
        });
        let mut names = Vec::from_iter(dotted);
        let steps = &chain[names.len()..];
        let mut value = match root {
            _ if steps.len() > super::parse::MAX_DEPTH => {
                return self.refuse(super::parse::too_large(self.text));
            }
            _ if names.is_empty() => self.expr(root)?,
            ast::Expr::Identifier(first) => {
                names.insert(0, first.clone());
                self.name(&names, node)?
            }
            _ => return self.refuse(refused::construct(node)),
        };
        for step in steps {
            let ast::AccessExpr::Subscript(ast::Subscript::Index { index }) = step else {
                return self.refuse(refused::construct(node));
            };
            let index = self.expr(index)?;
            let next = match value.ty {
                ColumnType::Json => {
                    operators::binary(value, Operator::JsonMember, index, self.dialect())
                }
                _ => subscript(value, index),
            };
            value = self.judge(node, next)?;
        }
        Some(value)
    }
}
