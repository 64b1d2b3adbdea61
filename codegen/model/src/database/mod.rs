//! Tables as the DDL leaves them.

mod definitions;
pub mod history;
pub mod lineage;
mod lookup;
mod names;
pub mod replication;

pub use definitions::{Function, View, ViewInput};
pub use history::{Former, Procedural, Unsupported};
pub use lookup::same_letters;
pub use names::{find_table, name_parts};

use crate::diagnostic::Span;
use eventpact_wire::stored::Engine;

/// The SQL that a project's DDL and mappings are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Postgres,
    Mysql,
    Mariadb,
    Sqlite,
}

impl Dialect {
    pub fn engine(self) -> Engine {
        match self {
            Self::Postgres => Engine::Postgres,
            Self::Mysql | Self::Mariadb => Engine::Mysql,
            Self::Sqlite => Engine::Sqlite,
        }
    }

    /// As eventpact.yaml spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::Mysql => "mysql",
            Self::Mariadb => "mariadb",
            Self::Sqlite => "sqlite",
        }
    }

    /// Whether a name keeps the case of its letters without quotes.
    pub fn keeps_case(self, name: &str) -> bool {
        self != Self::Postgres || name == name.to_lowercase()
    }

    pub fn quoted(self, name: &str) -> String {
        let quote = if self.is_mysql() { "`" } else { "\"" };
        format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)))
    }

    pub fn is_mysql(self) -> bool {
        matches!(self, Self::Mysql | Self::Mariadb)
    }

    /// Whether two stored names are one.
    pub fn same(self, a: &str, b: &str) -> bool {
        match self {
            Self::Postgres => a == b,
            _ if a.is_ascii() || self == Self::Sqlite => a.eq_ignore_ascii_case(b),
            _ => same_letters(a, b),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Database {
    pub dialect: Dialect,
    /// Base tables, partitions included. Views are not.
    pub tables: Vec<Table>,
    pub views: Vec<View>,
    /// On PostgreSQL, like the next.
    pub functions: Vec<Function>,
    /// Each with the schema that holds its functions.
    pub extensions: Vec<TableName>,
    /// Statements that were not understood, in the order of the DDL.
    pub unsupported: Vec<Unsupported>,
    pub former_tables: Vec<Former<TableName>>,
    pub procedural: Vec<Procedural>,
}

/// Names are as the engine stores them: on PostgreSQL an unquoted name is already in lower case.
#[derive(Clone, Debug)]
pub struct Table {
    pub dialect: Dialect,
    /// Always present on PostgreSQL.
    pub schema: Option<String>,
    pub name: String,
    pub columns: Vec<Column>,
    pub primary_key: Vec<String>,
    /// Other keys that hold for every row: no partial or expression indexes.
    pub unique_keys: Vec<Vec<String>>,
    /// On SQLite, everything on which `OR REPLACE` deletes a row: all keys, with partial and expression indexes.
    pub conflicts: Vec<Conflict>,
    /// The leading plain columns of every index that covers all rows, keys included.
    pub indexes: Vec<Vec<String>>,
    /// The same for each index that leaves out only nulls, with the columns that it needs to be present.
    pub sparse_indexes: Vec<(Vec<String>, Vec<String>)>,
    pub foreign_keys: Vec<ForeignKey>,
    pub partitioned: bool,
    pub partition_of: Option<TableName>,
    pub inherits: Vec<TableName>,
    /// On PostgreSQL.
    pub replication: replication::Replication,
    pub former_columns: Vec<Former<String>>,
    /// How many of [`Database::procedural`] ran before the table existed.
    pub procedural_before: usize,
    pub origin: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    /// With domains resolved to their base type.
    pub ty: ColumnType,
    /// The type as its engine spells it, for people.
    pub declared: String,
    pub nullable: bool,
    /// Of a virtual generated column on PostgreSQL.
    pub formula: Option<Formula>,
    /// The statement that last gave it its name, type or nullability.
    pub origin: Span,
}

#[derive(Clone, Debug)]
pub struct Formula {
    pub sql: Span,
    /// The columns that have been renamed since, each with its present name.
    pub renames: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnType {
    Bool,
    Integer {
        bits: u8,
        signed: bool,
    },
    Float32,
    Float64,
    /// Precision and scale, unless the column takes any.
    Decimal(Option<(u32, i32)>),
    /// `padded` is `char(n)`; `case_insensitive` is `citext` or a known collation of that kind.
    Text {
        max_length: Option<u32>,
        padded: bool,
        case_insensitive: bool,
    },
    /// `fixed_length` is `binary(n)`.
    Bytes {
        fixed_length: Option<u32>,
    },
    Uuid,
    Date,
    /// `precision` is the digits of a second that the column keeps.
    Time {
        precision: u8,
    },
    /// `instant` is false for a timestamp without a zone.
    Timestamp {
        instant: bool,
        precision: u8,
    },
    /// Only of a computed value. A column of intervals is `Other`, until an expression reads it.
    Interval,
    Json,
    /// MySQL's enums have no name.
    Enum {
        name: Option<TableName>,
        labels: Vec<String>,
    },
    Array(Box<ColumnType>),
    /// Anything else; a mapping reads it through `cast(... as text)`.
    Other,
}

#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub columns: Vec<String>,
    pub table: TableName,
    pub references: Vec<String>,
    /// Deleting or updating the parent changes the child: CASCADE, SET NULL or SET DEFAULT.
    pub acts_on_delete: bool,
    pub acts_on_update: bool,
    /// `ON DELETE CASCADE`.
    pub deletes: bool,
}

/// Two rows conflict if both pass `filter` and are equal in every term.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conflict {
    pub terms: Vec<Vec<Piece>>,
    /// Empty for every row.
    pub filter: Vec<Piece>,
}

/// A token of an index's expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// A column if the table has it, and else `sql`.
    Name {
        name: String,
        sql: String,
    },
    Sql(String),
}
