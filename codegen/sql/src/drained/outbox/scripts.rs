//! What an engine adds to the scripts that the drained engines share.

use super::DrainedOutbox;
use super::triggers::{Event, Trigger, Untriggered};
use crate::drained::watches::Watch;
use crate::drained::{Marks, Syntax, member};
use crate::names::backticked;
use eventpact_model::database::Database;
use eventpact_model::plan::{Plan, Relation};
use indexmap::IndexSet;

/// The text for each `@name@` of a template.
pub type Parts = Vec<(&'static str, String)>;

pub trait Scripts: Syntax {
    fn fixed(&self) -> &'static Fixed;

    /// With its semicolon.
    fn statement(&self, sql: String) -> String;

    /// These texts as one, or null if one of them is.
    fn concat(&self, texts: &[String]) -> String;

    fn untriggered<'a>(&self, database: &'a Database, watches: &'a [Watch<'a>]) -> Untriggered<'a>;

    /// By table, the foreign keys or unique indexes that [`Self::untriggered`] accounts for.
    fn known(&self, database: &Database, watches: &[Watch]) -> Vec<(String, Vec<String>)>;

    /// What follows `head`, which ends in `FOR EACH ROW`, to add these marks to the queue.
    fn trigger_body(&self, prefix: &str, head: &str, marks: &[Marks]) -> String;

    /// Its own parts of `install.sql` and `tables.sql`.
    fn install(&self, install: &Install) -> Parts;

    /// Every name that an install, finished or not, can leave this trigger under.
    fn installed_as(&self, trigger: String) -> Vec<String>;
}

/// An engine's templates, and the facts about it that depend on no project.
pub struct Fixed {
    /// What both scripts start and end with.
    pub begin: &'static str,
    pub end: &'static str,
    pub install: &'static str,
    pub uninstall: &'static str,
    pub tables: &'static str,
    pub losses: &'static str,
    /// Cancels the sweep of a contract that has no row and no published key.
    pub empty: &'static str,
    /// SQL for who does the sweeps that this install records: `drain` or `backfill`.
    pub sweeper: &'static str,
    /// SQL for the digest of the revision in the row `c` of the table `contracts`.
    pub revision: &'static str,
    /// Those of the outbox's tables that it has no use for.
    pub lacks_tables: &'static [&'static str],
    /// The triggers that a table can get, in the order of their creation.
    pub events: [Event; 5],
    /// What precedes `WHERE` in a `SELECT` that reads no table.
    pub from_no_table: &'static str,
    /// Starts an insert that leaves a row with the same key alone, and so waits for none of its readers.
    pub insert_if_absent: &'static str,
    /// Whether a connector can still read an event whose row was deleted.
    pub has_log: bool,
}

/// What is being installed.
pub struct Install<'a> {
    pub outbox: &'a DrainedOutbox<'a>,
    pub plan: &'a Plan,
    /// Of every mapping that the drain runs.
    pub relations: Vec<&'a Relation>,
    pub triggers: &'a [Trigger<'a>],
    /// The application writes some contract's events itself.
    pub application_writes: bool,
}

impl Install<'_> {
    /// Queries that return nothing, and fail if the database lacks a mapped column.
    pub fn probes(&self) -> IndexSet<String> {
        let probe = |relation: &&Relation| {
            let columns = Vec::from_iter(relation.reads.iter().map(|name| member("t", name)));
            let table = backticked(&relation.table.name);
            format!("SELECT {} FROM {table} t LIMIT 0", columns.join(", "))
        };
        self.relations.iter().map(probe).collect()
    }
}
