//! The project's replication slots on PostgreSQL, with the SQL by which the compiler has them set up and judged.

/// Their names need no escapes, and no topic prefix changes them.
pub struct Slots {
    /// Of the outbox's slot. Also that of its publication, and of the connector's role.
    pub name: String,
    /// That of the second slot and publication, which `capture: log` needs.
    pub log: String,
    /// A query for why it may not carry every event that is in the outbox: words that follow its name, or null.
    pub fault: String,
    /// The same for a reader which knows that nobody has moved the slot or made it again.
    pub damage: String,
    /// Creates the other table of its publication.
    pub heartbeat_table: String,
    /// Records that the slot carries every event from now on.
    pub note: String,
    pub teardown: String,
}
