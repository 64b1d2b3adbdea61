//! Finds the tables and columns that a statement names, without knowing its grammar.

use crate::ddl::catalog::{Catalog, Id, RelationKind};
use crate::ddl::read::cursor::Cursor;
use crate::ddl::read::split::Splitter;
use crate::ddl::read::tokens::{self, Token, TokenKind};
use eventpact_model::database::Dialect;
use eventpact_model::database::lineage::ColumnId;
use std::ops::Range;

/// How deep SQL is looked for inside strings.
const NESTING: usize = 3;
/// What a table's name comes after.
const BEFORE_TABLE: &str = "FROM|JOIN|UPDATE|INTO|TABLE|USING|ONLY|EXISTS|TRUNCATE|COPY|IGNORE|LOW_PRIORITY|\
    REPLACE|INSERT|ABORT|FAIL|ROLLBACK|,|(";

/// One statement, alone or in the body of some code.
#[derive(Debug)]
pub struct Piece {
    pub tokens: Vec<Token>,
    /// Each token as it was written.
    pub written: Vec<String>,
    pub dialect: Dialect,
}

impl Piece {
    /// The statement cut at its semicolons, and the SQL in the strings of code.
    pub fn all(text: &str, cursor: Cursor) -> Vec<Self> {
        let mut pieces = Vec::new();
        let is_code = cursor.sees("DO|EXECUTE|PREPARE|SET") || cursor.has("FUNCTION|PROCEDURE");
        Self::collect(text, cursor, if is_code { NESTING } else { 0 }, &mut pieces);
        pieces
    }

    fn collect(text: &str, cursor: Cursor, nesting: usize, pieces: &mut Vec<Self>) {
        let dialect = cursor.dialect;
        for tokens in cursor.tokens.split(|token| token.is(";")) {
            let written = |token: &Token| text.get(token.range.clone()).unwrap_or_default().into();
            let written = tokens.iter().map(written).collect();
            pieces.push(Self { tokens: tokens.to_vec(), written, dialect });
        }
        let is_sql = |token: &&Token| token.kind == TokenKind::Text && token.text.contains(' ');
        for body in cursor.tokens.iter().filter(is_sql).filter(|_| nesting > 0) {
            for statement in Splitter::new(&body.text, 0..body.text.len(), dialect) {
                let tokens = tokens::tokenize(&body.text, &statement, dialect);
                Self::collect(&body.text, Cursor { tokens: &tokens, dialect }, nesting - 1, pieces);
            }
        }
    }

    pub fn at(&self, index: usize) -> Cursor<'_> {
        Cursor { tokens: self.tokens.get(index..).unwrap_or_default(), dialect: self.dialect }
    }

    /// The index of the next token of a cursor that runs to the end.
    pub fn index(&self, cursor: Cursor) -> usize {
        self.tokens.len() - cursor.tokens.len()
    }

    pub fn follows(&self, index: usize, phrases: &'static str) -> bool {
        index > 0 && self.at(index - 1).sees(phrases)
    }

    pub fn is_name(&self, index: usize) -> bool {
        let kind = self.tokens.get(index).map(|token| token.kind);
        matches!(kind, Some(TokenKind::Word | TokenKind::QuotedName))
    }

    /// At any depth of brackets.
    pub fn holds(&self, phrases: &'static str) -> bool {
        (0..self.tokens.len()).any(|index| self.at(index).sees(phrases))
    }

    /// In lower case.
    pub fn calls(&self) -> impl Iterator<Item = String> {
        let is_call = |index: &usize| {
            self.is_name(*index) && (self.at(index + 1).sees("(") || self.follows(*index, "CALL"))
        };
        (0..self.tokens.len()).filter(is_call).map(|index| self.tokens[index].text.to_lowercase())
    }
}

/// One use of a table or a view.
struct Use {
    index: usize,
    table: Id,
    aliases: Vec<String>,
    /// The tokens in the brackets around it.
    group: Range<usize>,
    is_inserted_into: bool,
}

pub struct Scope<'a> {
    pub catalog: &'a Catalog,
    pub piece: &'a Piece,
    uses: Vec<Use>,
}

impl<'a> Scope<'a> {
    /// `fired_by` is the table of a trigger that runs the piece.
    pub fn new(catalog: &'a Catalog, piece: &'a Piece, fired_by: Option<Id>) -> Self {
        let whole = 0..piece.tokens.len();
        let (mut uses, mut open) = (Vec::<Use>::new(), Vec::new());
        for (index, token) in piece.tokens.iter().enumerate() {
            if token.is("(") {
                open.push(index);
            } else if token.is(")")
                && let Some(start) = open.pop()
            {
                let inside = uses.iter_mut().filter(|it| it.group.start == start + 1);
                inside.for_each(|it| it.group.end = index);
            }
            let mut cursor = piece.at(index);
            let may_be_table = piece.is_name(index) && piece.follows(index, BEFORE_TABLE);
            let Some(name) = may_be_table.then(|| cursor.qualified().ok()).flatten() else {
                continue;
            };
            let Ok(table) = catalog.require(&name) else { continue };
            cursor.eat("AS");
            let alias = piece.is_name(piece.index(cursor)).then(|| cursor.name().ok()).flatten();
            uses.push(Use {
                index,
                table,
                aliases: alias.into_iter().chain([name.name]).collect(),
                group: open.last().map_or(0, |start| start + 1)..whole.end,
                is_inserted_into: piece.follows(index, "INTO"),
            });
        }
        uses.extend(fired_by.map(|table| Use {
            index: whole.end,
            table,
            aliases: vec!["new".into(), "old".into()],
            group: whole,
            is_inserted_into: true,
        }));
        Self { catalog, piece, uses }
    }

    /// The tables and views that these tokens name.
    pub fn within(&self, tokens: Range<usize>) -> Vec<Id> {
        self.uses.iter().filter(|it| tokens.contains(&it.index)).map(|it| it.table).collect()
    }

    pub fn tables(&self) -> impl Iterator<Item = Id> {
        let tables = self.uses.iter().map(|it| it.table);
        tables.filter(|id| self.catalog.relations[*id].kind == RelationKind::Table)
    }

    /// A `*` names every column.
    pub fn columns(&self) -> Vec<(ColumnId, Id)> {
        let piece = self.piece;
        let is_star =
            |index: usize| piece.at(index).sees("*") && piece.follows(index, "SELECT|.|,");
        let all = (0..piece.tokens.len()).any(is_star);
        let names = piece.at(0).mentioned();
        let fields = self.tables().flat_map(|table| {
            self.catalog.relations[table].fields.iter().map(move |it| (it, table))
        });
        let is_named = |own: &str| names.iter().any(|name| piece.dialect.same(name, own));
        fields
            .filter(|(field, _)| all || is_named(&field.name))
            .map(|(field, table)| (field.id, table))
            .collect()
    }

    /// The column whose name starts at this token, its table, and the index after the name.
    pub fn column(&self, index: usize) -> Option<(ColumnId, Id, usize)> {
        let mut cursor = self.piece.at(index);
        let name = self.piece.is_name(index).then(|| cursor.qualified().ok())??;
        let end = self.piece.index(cursor);
        let is_meant = |it: &Use| {
            let same =
                |alias: &String| name.schema.iter().any(|own| own.eq_ignore_ascii_case(alias));
            it.aliases.iter().any(same)
        };
        // The name of a subquery or of a loop's variable says nothing of the table.
        let is_qualified = self.uses.iter().any(is_meant);
        let candidates = self.uses.iter().filter(|it| !is_qualified || is_meant(it));
        let found = candidates.filter_map(|it| {
            let field = self.catalog.field(it.table, &name.name).ok()?;
            let is_visible = it.group.contains(&index);
            let rank = (!is_visible, it.is_inserted_into, it.group.len(), it.index.abs_diff(index));
            Some((rank, self.catalog.relations[it.table].fields[field].id, it.table))
        });
        found.min().filter(|_| !cursor.sees("(")).map(|(_, column, table)| (column, table, end))
    }
}
