//! Reads the events of an outbox, past and future.
//!
//! Positions are not in commit order, so a reader that remembered only the highest would miss events. This one shows
//! every event once, and a key's events in their order.

mod gaps;

use super::{Operations, Result};
use crate::database::Row;
use gaps::Gaps;
use std::collections::HashMap;
use std::ops::{ControlFlow, RangeInclusive};

/// Events in memory at a time.
const PAGE: usize = 200;
/// Positions that one statement searches for gaps.
const SEARCH: usize = 50_000;

/// One row of the outbox.
pub struct Event<'a> {
    pub position: i64,
    pub contract: String,
    pub key: &'a [u8],
    /// `None` is a tombstone.
    pub payload: Option<&'a [u8]>,
    pub topic: String,
    pub sequence: Option<i64>,
    pub op: Option<String>,
    pub traceparent: Option<String>,
    pub id: Option<String>,
    /// In RFC 3339, with microseconds.
    pub created_at: Option<String>,
    /// The registry ids of the contract's schemas, by digest, as they were after the row was read.
    pub bindings: &'a [(String, i64)],
}

/// Is shown each event, and breaks when it has had enough.
type Reader<'a> = &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>;

pub struct Tail<'a> {
    outbox: &'a (dyn Operations + 'static),
    /// The only contract to show.
    only: Option<&'a str>,
    /// Where the history ends.
    end: i64,
    gaps: Gaps,
    bindings: HashMap<String, Vec<(String, i64)>>,
}

impl dyn Operations {
    /// The highest position in the outbox, or 0.
    pub(super) async fn last_position(&self) -> Result<i64> {
        let sql = "SELECT coalesce(max(o.position), 0) FROM @schema@.outbox o";
        Ok(self.database().row(sql, &[]).await?[0].required()?)
    }
}

impl<'a> Tail<'a> {
    /// Only with `follow` may [`Self::catch_up`] be called.
    pub async fn new(
        outbox: &'a (dyn Operations + 'static),
        only: Option<&'a str>,
        follow: bool,
    ) -> Result<Self> {
        let end = outbox.last_position().await?;
        let mut tail = Self { outbox, only, end, gaps: Gaps::default(), bindings: HashMap::new() };
        if follow {
            tail.find_gaps().await?;
        }
        Ok(tail)
    }

    /// A transaction that is open now may hold any position below the highest.
    async fn find_gaps(&mut self) -> Result {
        let sql = format!(
            "SELECT previous, here FROM (
               SELECT here, lag(here) OVER (ORDER BY here) AS previous, lead(here) OVER (ORDER BY here) AS later FROM (
                 SELECT o.position AS here FROM @schema@.outbox o WHERE o.position > $1 ORDER BY o.position LIMIT {SEARCH}
               ) chunk
             ) pairs WHERE previous IS NULL OR later IS NULL OR here > previous + 1 ORDER BY here"
        );
        while self.gaps.highest() < self.end {
            let rows = self.outbox.database().query(&sql, &[self.gaps.highest().into()]).await?;
            if rows.is_empty() {
                break;
            }
            for row in rows {
                self.gaps.skip(row[0].number().unwrap_or(0), row[1].required()?);
            }
        }
        self.end = self.gaps.highest();
        Ok(())
    }

    /// Shows the last `count` events or all, but for those that [`Self::catch_up`] will show.
    pub async fn history(
        &mut self,
        count: Option<u32>,
        reader: Reader<'_>,
    ) -> Result<ControlFlow<()>> {
        let mut after = 0;
        if let Some(count) = count {
            let sql = format!(
                "SELECT o.position FROM @schema@.outbox o WHERE o.position <= $1 AND o.contract = coalesce($2, o.contract)
                 ORDER BY o.position DESC LIMIT 1 OFFSET {count}"
            );
            let rows =
                self.outbox.database().query(&sql, &[self.end.into(), self.only.into()]).await?;
            after = rows.first().map_or(Ok(0), |row| row[0].required())?;
        }
        loop {
            let page = self.page(after + 1..=self.end, self.only).await?;
            for row in &page {
                let event = self.event(row)?;
                after = event.position;
                if self.gaps.around(after).is_none() && reader(event).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            if page.len() < PAGE {
                return Ok(ControlFlow::Continue(()));
            }
        }
    }

    /// Shows the events that have committed since the last call. After a fault, calling again loses and repeats nothing.
    pub async fn catch_up(&mut self, reader: Reader<'_>) -> Result<ControlFlow<()>> {
        loop {
            // Gaps are read after the page and shown before it, so a key's earlier event comes before its later one.
            let page = self.page(self.gaps.highest() + 1..=i64::MAX, None).await?;
            while let Some(late) = self.first_filled().await? {
                let late = self.page(late, None).await?;
                if self.show(&late, reader)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            self.gaps.take_turn();
            let flow = self.show(&page, reader)?;
            if flow.is_break() || page.len() < PAGE {
                return Ok(flow);
            }
        }
    }

    /// The lowest of the watched gaps that has an event now.
    async fn first_filled(&self) -> Result<Option<RangeInclusive<i64>>> {
        let within = |(first, last)| format!("o.position BETWEEN {first} AND {last}");
        let gaps: Vec<String> = self.gaps.watched().into_iter().map(within).collect();
        if gaps.is_empty() {
            return Ok(None);
        }
        // For a bare minimum, a planner would walk the whole index in order.
        let sql = format!(
            "SELECT min(o.position + 0) FROM @schema@.outbox o WHERE {}",
            gaps.join(" OR ")
        );
        let position = self.outbox.database().row(&sql, &[]).await?[0].number();
        Ok(position.and_then(|position| self.gaps.around(position)))
    }

    async fn page(
        &mut self,
        positions: RangeInclusive<i64>,
        only: Option<&str>,
    ) -> Result<Vec<Row>> {
        let database = self.outbox.database();
        let id_and_time = database.pick(
            r#"o.id::text, to_char(o.created_at, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')"#,
            "o.id, date_format(o.created_at, '%Y-%m-%dT%H:%i:%s.%fZ')",
            "o.id, strftime('%Y-%m-%dT%H:%M:%f000Z', o.created_at)",
        );
        let sql = format!(
            "SELECT o.position, o.contract, o.event_key, o.payload, o.topic, o.sequence, o.op, o.traceparent, {id_and_time}
             FROM @schema@.outbox o WHERE o.position BETWEEN $1 AND $2 AND o.contract = coalesce($3, o.contract)
             ORDER BY o.position LIMIT {PAGE}"
        );
        let (first, last) = positions.into_inner();
        let rows = database.query(&sql, &[first.into(), last.into(), only.into()]).await?;
        if !rows.is_empty() {
            self.bindings = self.outbox.bindings().await?;
        }
        Ok(rows)
    }

    fn event<'r>(&'r self, row: &'r Row) -> Result<Event<'r>> {
        let contract = row[1].string();
        Ok(Event {
            position: row[0].required()?,
            bindings: self.bindings.get(&contract).map_or(&[], Vec::as_slice),
            contract,
            key: row[2].bytes().unwrap_or_default(),
            payload: row[3].bytes(),
            topic: row[4].string(),
            sequence: row[5].number(),
            op: row[6].text(),
            traceparent: row[7].text(),
            id: row[8].text(),
            created_at: row[9].text(),
        })
    }

    fn show(&mut self, rows: &[Row], reader: Reader<'_>) -> Result<ControlFlow<()>> {
        for row in rows {
            let event = self.event(row)?;
            let (position, is_wanted) =
                (event.position, self.only.is_none_or(|it| it == event.contract));
            let had_enough = is_wanted && reader(event).is_break();
            self.gaps.see(position);
            if had_enough {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
