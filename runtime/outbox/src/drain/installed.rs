//! The installation and its contracts as a drain reads them, anew in each transaction, since an install may come between.

use super::epochs::{self, Epoch};
use super::inserts::Inserts;
use super::plan::Plan;
use super::session::{Engine, Session};
use super::{Error, Result};
use eventpact_wire::stored::LAYOUT;

pub const UNFINISHED: &str = "an install was interrupted; run `eventpact db install`";

pub struct Installation {
    layout: i64,
    pub cleanup: String,
    /// False while a script is under way on MySQL, or after it was interrupted.
    pub finished: bool,
    /// The most bytes that one value can have on its way to the engine.
    pub largest_value: usize,
}

impl Installation {
    pub async fn read(session: &mut Session) -> Result<Option<Self>> {
        Self::select(session, "").await
    }

    /// Waits for every other drain. SQLite has one writer anyway.
    pub async fn lock(session: &mut Session) -> Result<Self> {
        let installation = Self::lock_any_layout(session).await?.current()?;
        if session.engine == Engine::Mysql {
            // To read this table first and write it later would deadlock with an install that replaces its triggers.
            let sql = format!("SELECT 1 FROM {}_state LIMIT 0 FOR UPDATE", session.prefix);
            session.execute(sql).await?;
        }
        Ok(installation)
    }

    /// For work on tables that every layout so far has had.
    pub async fn lock_any_layout(session: &mut Session) -> Result<Self> {
        let locking = session.engine.pick("FOR UPDATE", "");
        Self::select(session, locking).await?.ok_or_else(|| absent(session))
    }

    /// Whether a script holds its lock on MySQL. On SQLite nobody sees a script that is under way.
    pub async fn is_running(session: &mut Session) -> Result<bool> {
        let name = format!("concat(database(), '.{}')", session.prefix);
        let sql = format!("SELECT is_used_lock(concat('eventpact ', left(sha2({name}, 256), 40)))");
        Ok(session.engine == Engine::Mysql && session.number(sql).await? != 0)
    }

    pub fn current(self) -> Result<Self> {
        match self.layout {
            LAYOUT => Ok(self),
            layout => Err(other_layout(layout)),
        }
    }

    async fn select(session: &mut Session, locking: &str) -> Result<Option<Self>> {
        let (prefix, packet) =
            (&session.prefix, session.engine.pick("@@max_allowed_packet", "1000000000"));
        let sql = format!(
            "SELECT layout, cleanup, installed_at, {packet} \
             FROM {prefix}_installation {locking}"
        );
        let rows = match session.rows(sql).await {
            Err(error) if error.is_missing_table() => return Ok(None),
            rows => rows?,
        };
        let Some(row) = rows.first() else { return Ok(None) };
        let layout = row[0].number().unwrap_or(i64::MAX);
        if layout > LAYOUT {
            return Err(other_layout(layout));
        }
        Ok(Some(Self {
            layout,
            cleanup: row[1].string(),
            finished: row[2].text().is_some(),
            // The rest of its row needs room too.
            largest_value: row[3].number().map_or(usize::MAX, |packet: usize| packet / 64 * 63),
        }))
    }
}

fn other_layout(layout: i64) -> Error {
    Error::refused(format!(
        "the outbox has layout {layout}, and this release drains layout {LAYOUT}: \
         install and drain with the same release of eventpact"
    ))
}

pub fn absent(session: &Session) -> Error {
    Error::refused(format!(
        "the database has no outbox named `{}`: run `eventpact db install`",
        session.prefix
    ))
}

/// A contract that is filled from tables.
pub struct Contract {
    pub name: String,
    /// `contract = ...`, as SQL.
    pub own: String,
    pub engine: Engine,
    pub topic: String,
    pub claim_uri: String,
    /// The schema that `value_id` is bound to: its own, or its lender.
    pub value_schema: Option<String>,
    pub value_id: Option<u32>,
    pub key_id: Option<u32>,
    pub bound: bool,
    pub plan: Plan,
    /// Only an append-only stream has this.
    pub inserts: Option<Box<Inserts>>,
    pub epochs: Vec<Epoch>,
}

/// Of `c`, with the ids `v` and `k`.
pub const BOUND: &str =
    "(c.value_schema IS NULL OR v.id IS NOT NULL) AND (c.key_schema IS NULL OR k.id IS NOT NULL)";

/// `FROM` the contracts and their ids.
pub fn with_ids(prefix: &str) -> String {
    format!(
        "FROM {prefix}_contracts c \
         LEFT JOIN {prefix}_bindings v ON v.contract = c.contract AND v.`schema` = c.value_schema \
         LEFT JOIN {prefix}_bindings k ON k.contract = c.contract AND k.`schema` = c.key_schema"
    )
}

impl Contract {
    /// One that is not installed, and only computes values.
    pub fn bare(engine: Engine, plan: Plan) -> Self {
        Self {
            engine,
            plan,
            name: String::new(),
            own: String::new(),
            topic: String::new(),
            claim_uri: String::new(),
            value_schema: None,
            value_id: None,
            key_id: None,
            bound: false,
            inserts: None,
            epochs: Vec::new(),
        }
    }

    pub async fn read(session: &mut Session, name: &str) -> Result<Self> {
        Self::find(session, name).await?.ok_or_else(|| {
            Error::refused(format!(
                "the contract {name} is not installed, or is not filled from tables"
            ))
        })
    }

    pub async fn all(session: &mut Session) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT contract FROM {}_contracts WHERE capture IS NOT NULL ORDER BY contract",
            session.prefix
        );
        let mut all = Vec::new();
        for name in session.texts(sql).await? {
            all.extend(Self::find(session, &name).await?);
        }
        Ok(all)
    }

    pub async fn find(session: &mut Session, name: &str) -> Result<Option<Self>> {
        let (engine, from) = (session.engine, with_ids(&session.prefix));
        let own = format!("contract = {}", engine.text(name));
        let sql = format!(
            "SELECT c.plan, c.topic, c.claim_uri, v.id, k.id, {BOUND}, coalesce(v.lender, c.value_schema) \
             {from} WHERE c.{own} AND c.plan IS NOT NULL"
        );
        let Some(row) = session.rows(sql).await?.pop() else { return Ok(None) };
        let (plan, inserts) = Inserts::parse(engine, &row[0].string()).map_err(|error| {
            Error::refused(format!(
                "the stored plan of {name} cannot be read ({error}): run `eventpact db install`"
            ))
        })?;
        Ok(Some(Self {
            name: name.into(),
            epochs: epochs::read(session, &own).await?,
            own,
            engine,
            topic: row[1].string(),
            claim_uri: row[2].string(),
            value_id: row[3].number(),
            key_id: row[4].number(),
            bound: row[5].number() == Some(1),
            value_schema: row[6].text(),
            plan,
            inserts,
        }))
    }
}
