//! The outbox: the table through which events leave a database.
//!
//! An application adds its own events as a [`Row`], inside its own transaction.

#[cfg(all(
    feature = "drain",
    any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite")
))]
pub mod drain {
    //! Writes the events of the keys that triggers have queued.
    //!
    //! `sql/install.sql` stores the drain's configuration in the database, so a drain always matches the installed
    //! triggers.
    //!
    //! ```no_run
    //! # use eventpact_runtime::outbox::drain::{Drain, Error, Pool};
    //! # async fn example(pool: Pool) -> Result<(), Error> {
    //! let drained = Drain::new(pool).once().await?;
    //! println!("{} events", drained.written);
    //! # Ok(()) }
    //! ```

    #[doc(inline)]
    pub use eventpact_outbox::drain::{Drain, Drained, Error, Pool};
}
mod row;
#[cfg(any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite"))]
mod transaction;

#[cfg(any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite"))]
#[doc(inline)]
pub use eventpact_outbox::Pool;
#[cfg(feature = "kafka")]
pub(crate) use row::Outgoing;
pub use row::{Dialect, Parameter, Row, Statement};
#[cfg(any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite"))]
pub use transaction::Driver;
