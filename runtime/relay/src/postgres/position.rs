//! A slot beside the relay's own record of it.
//!
//! The relay stores a position before it confirms it. So a slot that is not beyond the stored position has passed over
//! nothing, whatever has happened to it: one that is made again starts behind the write that stored the position.

use eventpact_outbox::database::{Access, Connection, Database, Statement};
use eventpact_outbox::operations::{Fault, Result};

const SYSTEM: &str = "(SELECT c.system_identifier::text FROM pg_control_system() c)";
const TIMELINE: &str = "left(pg_walfile_name(pg_current_wal_lsn()), 8)";

pub struct Slot {
    /// `None` if there is no slot, or it can never be read.
    pub confirmed: Option<u64>,
    pub is_in_use: bool,
    /// `None` before the first turn, and where the record comes from another server.
    pub stored: Option<u64>,
    /// The relay has worked on this outbox before, here or where it was dumped.
    pub is_known: bool,
    /// A standby has taken over that may lack commits whose events were sent.
    pub may_have_lost_commits: bool,
}

impl Slot {
    /// Fails unless this role can read such a slot here.
    pub async fn read(database: &Database, name: &str) -> Result<Self> {
        let sql = format!(
            "SELECT current_setting('wal_level'), r.rolsuper OR r.rolreplication
                 OR coalesce(pg_has_role(to_regrole('rds_replication'), 'MEMBER'), false), quote_ident(r.rolname),
               nullif(s.database::text, current_database()::text), s.active,
               CASE WHEN s.wal_status <> 'lost' AND s.plugin = 'pgoutput' AND to_jsonb(s) ->> 'invalidation_reason' IS NULL
                 THEN (s.confirmed_flush_lsn - '0/0')::text END,
               CASE WHEN p.system = {SYSTEM} THEN (p.position - '0/0')::text END, p.slot IS NOT NULL,
               p.timeline <> {TIMELINE} AND NOT p.mirrored
             FROM pg_roles r LEFT JOIN pg_replication_slots s ON s.slot_name = $1 LEFT JOIN @schema@.positions p ON p.slot = $1
             WHERE r.rolname = current_user"
        );
        let row = database.row(&sql, &[name.into()]).await?;
        let holds = |at: usize| row[at].number() == Some(1);
        let refusal = if row[0].string() != "logical" {
            "the relay needs wal_level = logical; set it, and restart the server".into()
        } else if !holds(1) {
            format!(
                "the relay's role may not read the log; run ALTER ROLE {} REPLICATION",
                row[2].string()
            )
        } else if let Some(other) = row[3].text() {
            format!(
                "the slot {name} belongs to the database {other}; a slot's name holds for the whole server, so give this project its own database.outbox.schema"
            )
        } else {
            return Ok(Self {
                confirmed: row[5].number(),
                is_in_use: holds(4),
                stored: row[6].number(),
                is_known: holds(7),
                may_have_lost_commits: holds(8),
            });
        };
        Err(Fault::refused(refusal))
    }

    /// Where to read on, if the slot has everything from there.
    pub fn resumes_at(&self) -> Option<u64> {
        self.stored.filter(|stored| self.confirmed.is_some_and(|confirmed| confirmed <= *stored))
    }
}

/// A transaction for [`store`]. It waits for no standby: one that lacks it has a slot that is beyond its record.
pub async fn begin(database: &Database) -> Result<Connection> {
    let mut connection = database.begin(Access::Write).await?;
    connection.execute(Statement::script("SET LOCAL synchronous_commit = local")).await?;
    Ok(connection)
}

/// Commits the transaction, with the position.
pub async fn store(
    database: &Database,
    mut connection: Connection,
    slot: &str,
    position: u64,
) -> Result {
    let sql = format!(
        "INSERT INTO {} VALUES (
           '{slot}', {SYSTEM}, {TIMELINE}, '0/0'::pg_lsn + {position},
           coalesce(current_setting('synchronized_standby_slots', true), '') <> '', clock_timestamp(),
           (SELECT p.oid FROM pg_publication p WHERE p.pubname = '{slot}')
         ) ON CONFLICT (slot) DO UPDATE SET (system, timeline, position, mirrored, stored_at) =
           (excluded.system, excluded.timeline, excluded.position, excluded.mirrored, excluded.stored_at)",
        database.table("positions")
    );
    let result = connection.execute(Statement::script(sql)).await;
    connection.finish(result).await?;
    Ok(())
}
