//! Adds a row to the outbox inside an application's sqlx transaction.

use super::{Dialect, Parameter, Row};
use eventpact_outbox::database::{self, Borrowed, Statement};
use sqlx::Transaction;

/// An sqlx database that can have an outbox. Each needs its feature: `sqlx-postgres`, `sqlx-mysql` or `sqlx-sqlite`.
pub trait Driver: sealed::Lend {}

mod sealed {
    pub trait Lend: sqlx::Database {
        const DIALECT: super::Dialect;

        fn lend(connection: &mut Self::Connection) -> super::Borrowed<'_>;
    }
}

macro_rules! driver {
    ($feature:literal, $database:ident, $dialect:ident) => {
        #[cfg(feature = $feature)]
        impl Driver for sqlx::$database {}

        #[cfg(feature = $feature)]
        impl sealed::Lend for sqlx::$database {
            const DIALECT: Dialect = Dialect::$dialect;

            fn lend(connection: &mut Self::Connection) -> Borrowed<'_> {
                Borrowed::$database(connection)
            }
        }
    };
}

driver!("sqlx-postgres", Postgres, Postgres);
driver!("sqlx-mysql", MySql, Mysql);
driver!("sqlx-sqlite", Sqlite, Sqlite);

impl Row {
    /// Adds this row to the outbox. It commits or rolls back with everything else in the transaction.
    pub async fn add_to<D: Driver>(
        &self,
        transaction: &mut Transaction<'_, D>,
    ) -> sqlx::Result<()> {
        for statement in self.statements(D::DIALECT) {
            let parameters = Vec::from_iter(statement.parameters.into_iter().map(bound));
            D::lend(transaction).execute(Statement::new(statement.sql, &parameters)).await?;
        }
        Ok(())
    }
}

fn bound(parameter: Parameter<'_>) -> database::Parameter<'_> {
    match parameter {
        Parameter::Text(text) => database::Parameter::Text(text),
        Parameter::Bytes(bytes) => database::Parameter::Bytes(bytes),
    }
}
