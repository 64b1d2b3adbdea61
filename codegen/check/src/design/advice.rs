//! Advice on where a relation's data belongs, with the reason for it.

use super::profile::{Cardinality, MANY_READS, Profile, Relation, Role, WIDE_FAN_OUT, rounded};
use eventpact_model::words;

words! {
    Advice {
        Embed = "embed", EmbedKeys = "embed keys only", ReferFromChild = "refer from the child",
        LinkStream = "publish a link stream", ClaimCheck = "claim check", Queue = "queue",
    }
}

impl Profile {
    /// Why the events should be built by a drain, if they should.
    pub fn capture_advice(&self) -> Option<String> {
        let waits = self.relations.first()?.facts.writes_at_commit;
        let load = |it: &Relation| it.rows_read.unwrap_or(0.0) * it.keys_per_write();
        let heaviest = self.relations.iter().max_by(|a, b| load(a).total_cmp(&load(b)))?;
        let rows = load(heaviest).max(self.rows_read.at_least);
        (waits && rows > MANY_READS).then(|| {
            format!(
                "a write reads about {} rows before it commits, most of them of `{}`; write `capture: queue`, so that a drain reads them",
                rounded(rows),
                heaviest.table
            )
        })
    }
}

impl Relation {
    /// The events that an ordinary write to it builds. A looked-up row seldom changes, and has a rule of its own.
    fn keys_per_write(&self) -> f64 {
        self.fan_out.filter(|_| self.role != Role::Lookup).map_or(1.0, |keys| keys.max(1.0))
    }

    /// An aggregate is small in the event, but is computed afresh for each.
    fn aggregate_advice(&self) -> (Advice, String) {
        let Some(rows) = self.rows_read.map(|rows| rows * self.keys_per_write()) else {
            let unknown = "it is one value, but each event reads all of its rows; `rows` in `database.tables` would tell whether they are many";
            return (Advice::Embed, unknown.into());
        };
        let reads =
            format!("it is one value, for which a write reads about {} rows", rounded(rows));
        match (self.facts.writes_at_commit, rows > MANY_READS) {
            (true, true) => (
                Advice::Queue,
                format!(
                    "{reads} before it commits; write `capture: queue`, or keep the value in a column"
                ),
            ),
            (true, false) => (
                Advice::Embed,
                format!(
                    "{reads} on average; if a popular key has thousands, write `capture: queue`"
                ),
            ),
            (false, _) => (Advice::Embed, "it is one value, and no trigger reads its rows".into()),
        }
    }

    /// `None` for the root.
    pub fn advice(&self) -> Option<(Advice, String)> {
        use Advice::*;
        use Cardinality::*;
        let rows = self
            .rows_per_parent
            .or(self.facts.max_items.map(f64::from))
            .map(rounded)
            .unwrap_or_default();
        let is_hot = self.facts.is_hot;
        Some(match (self.role, self.cardinality()) {
            (Role::Root, _) => return None,
            (Role::Lookup | Role::Aggregate, _) if is_hot => (EmbedKeys, "it changes far more often than the root, so give it a stream of its own, which those who need it can join".into()),
            (Role::Lookup, _) if self.fan_out >= Some(WIDE_FAN_OUT) && !self.facts.writes_at_commit => (Embed, "it is one row and changes rarely; one change re-emits many keys, but no writer waits for them".into()),
            (Role::Lookup, _) if self.fan_out >= Some(WIDE_FAN_OUT) => (Embed, "it is one row and changes rarely; one change re-emits many keys, so leave those to `capture: queue`".into()),
            (Role::Lookup, _) if self.writes_per_day.is_none() => (Embed, "it is one row, and spares every consumer a join; that holds while it changes rarely".into()),
            (Role::Lookup, _) => (Embed, "it is one row that adds few events, and spares every consumer a join".into()),
            (Role::Aggregate, _) => self.aggregate_advice(),
            (Role::Link, Many | Unbounded) => (LinkStream, format!("it is many-to-many with {rows} links each, and every new link sends them all again")),
            (Role::Link, _) if is_hot => (LinkStream, "it is many-to-many, and its links change far more often than the root".into()),
            (_, Unbounded) => (ReferFromChild, format!("{rows} rows each outgrow any event; publish each row with its parent's key")),
            _ if is_hot => (ReferFromChild, "its rows change far more often than their parent; publish each with its parent's key".into()),
            _ if self.is_large() => (ClaimCheck, "its rows are large together, and not every consumer needs them".into()),
            (_, Many) => (EmbedKeys, format!("{rows} rows each are all sent again when one changes; list their keys, and give the rows a stream")),
            (_, Unknown) => (Embed, "that holds while the list is short; `rows` in `database.tables` or `max_items` would tell".into()),
            _ => (Embed, format!("{rows} rows each are few, and are read with their parent")),
        })
    }
}
