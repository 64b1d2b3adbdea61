//! Lowers a window function to a subquery.

use super::{Typer, refused};
use eventpact_model::plan::Expr;
use sqlparser::ast;

impl Typer<'_, '_> {
    pub fn window(&mut self, _: &str, _: &ast::Function, _: &ast::Expr) -> Option<Expr> {
        self.refuse(refused::unsupported("a window", "write a subquery"))
    }
}
