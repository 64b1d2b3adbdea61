//! What the catalog shows about each contract, and the sweeps that this asks for.

use super::facts::{Fact, Facts, Kind};
use super::{columns, storage, unknown};
use crate::drain::Result;
use crate::drain::installed::Contract;
use crate::drain::session::{Engine, Session};
use crate::drain::sweeps::Stored;

pub struct Survey {
    pub contracts: Vec<Finding>,
    /// The account may not see InnoDB's ids.
    pub hides_storage: bool,
}

pub struct Finding {
    pub contract: Contract,
    /// Its triggers that are gone, changed, on another table, or hidden from this account.
    pub lost: Vec<String>,
    /// What changes its rows unseen, since the DDL lacks it.
    pub unknown: Vec<String>,
    /// Why a drain could not read its tables.
    pub denied: Option<String>,
    /// Why it needs a sweep that is not recorded yet.
    pub cause: Option<String>,
    resend: bool,
    /// The facts to store with that sweep, or alone if they are harmless.
    renewed: Vec<(Kind, Facts)>,
}

/// The present facts about all contracts.
struct Present {
    columns: Facts,
    triggers: Facts,
    storage: Option<Facts>,
    birth: Option<String>,
}

impl Survey {
    pub async fn of(session: &mut Session) -> Result<Self> {
        let contracts = Contract::all(session).await?;
        let all = Vec::from_iter(&contracts);
        let watched = all.iter().map(|it| &it.plan.expected).filter(|it| !it.triggers.is_empty());
        let birth = format!("{}_birth", session.prefix);
        let names = Vec::from_iter(watched.clone().flat_map(|it| &it.triggers).chain([&birth]));
        let tables = Vec::from_iter(watched.flat_map(|it| &it.sources).map(|it| &it.table));
        let triggers = Facts::triggers(session, &names).await?;
        let present = Present {
            columns: Facts::columns(session, &all).await?,
            storage: storage::read(session, &tables).await?,
            birth: triggers.0.iter().find(|it| it.name == birth).map(|it| it.fact.clone()),
            triggers,
        };
        let mut findings = Vec::new();
        for contract in contracts {
            findings.push(Finding::of(session, contract, &present).await?);
        }
        Ok(Self { contracts: findings, hides_storage: present.storage.is_none() })
    }
}

/// A trigger's fact without the word that tells when it was made.
fn definition(trigger: &Fact) -> (&str, &str, Option<&str>) {
    (&trigger.source, &trigger.name, trigger.fact.split_once(' ').map(|(_, rest)| rest))
}

impl Finding {
    async fn of(session: &mut Session, contract: Contract, now: &Present) -> Result<Self> {
        let then = Facts::stored(session, &contract).await?;
        let is_kept = |name: &&String| {
            let was = then.of(Kind::Trigger).find(|it| it.name == **name).map(definition);
            now.triggers.0.iter().any(|it| Some(definition(it)) == was)
        };
        let triggers = &contract.plan.expected.triggers;
        let lost = triggers.iter().filter(|name| !is_kept(name)).cloned().collect();
        let denied = then.of(Kind::Denied).next().map(|it| it.fact.clone());
        let unknown = unknown::find(session, &contract).await?;
        let (is_manual, retyped) =
            (triggers.is_empty(), columns::compare(&contract, &then, &now.columns));
        let mut found = Self {
            contract,
            lost,
            unknown,
            denied,
            cause: None,
            resend: false,
            renewed: Vec::new(),
        };
        // A stuck contract waits for an install, which records its sweep.
        let Ok(retyped) = retyped else { return Ok(found) };
        // A table without its triggers may be half restored, and a sweep would publish that.
        if !is_manual && found.lost.is_empty() {
            found.compare_triggers(&then, now);
            found.compare_unknown(&then);
            found.compare_storage(session, &then, now).await?;
        }
        let columns = found.own(&now.columns, Kind::Column);
        let cause = retyped.map(|column| format!("a change to the type of {column}"));
        found.renew(&then, Kind::Column, columns, cause);
        if let Some(corrections) = found.contract.corrections() {
            let ids = Facts::one(Kind::Ids, &corrections);
            found.renew(&then, Kind::Ids, ids, Some("a corrected registry id".into()));
        }
        found.cause = found.cause.filter(|_| !is_manual);
        Ok(found)
    }

    /// The facts about its mapped tables.
    fn own(&self, facts: &Facts, kind: Kind) -> Facts {
        let sources = self.contract.plan.expected.sources.iter();
        sources.flat_map(|source| facts.about(kind, &source.table)).collect()
    }

    /// Notes the facts if they differ from the stored ones. The first cause stays.
    fn renew(&mut self, then: &Facts, kind: Kind, now: Facts, cause: Option<String>) {
        if !then.of(kind).eq(now.of(kind)) {
            self.cause = self.cause.take().or(cause);
            self.renewed.push((kind, now));
        }
    }

    fn compare_triggers(&mut self, then: &Facts, now: &Present) {
        if let Some(birth) = &now.birth {
            // The topic may hold later events than the dump knows of, so equal hashes prove nothing.
            let is_restored = then.of(Kind::Birth).any(|it| it.fact != *birth);
            // An append-only stream would repeat its whole history.
            self.resend = is_restored && self.contract.inserts.is_none();
            let cause = is_restored.then(|| "the restore of a dump".into());
            self.renew(then, Kind::Birth, Facts::one(Kind::Birth, birth), cause);
        }
        let names = &self.contract.plan.expected.triggers;
        let own = now.triggers.0.iter().filter(|it| names.contains(&it.name)).collect();
        self.renew(then, Kind::Trigger, own, Some("a time without triggers".into()));
    }

    /// One that is dropped again needs no install, but may have changed rows meanwhile.
    fn compare_unknown(&mut self, then: &Facts) {
        let is_gone = |line: &str| self.unknown.iter().all(|unknown| unknown != line);
        let cause = then.of(Kind::Unknown).flat_map(|it| it.fact.lines()).any(is_gone);
        let now = match self.unknown.is_empty() {
            true => Facts::default(),
            false => Facts::one(Kind::Unknown, &self.unknown.join("\n")),
        };
        self.renew(
            then,
            Kind::Unknown,
            now,
            cause.then(|| "a constraint that the DDL lacked".into()),
        );
    }

    async fn compare_storage(
        &mut self,
        session: &mut Session,
        then: &Facts,
        now: &Present,
    ) -> Result {
        let Some(storage) = &now.storage else { return Ok(()) };
        let own = self.own(storage, Kind::Storage);
        let changed = Vec::from_iter(own.0.iter().filter(|fact| !then.0.contains(fact)));
        let known = changed.iter().find(|fact| !then.about(Kind::Storage, &fact.source).is_empty());
        let cause = match known {
            Some(fact) => Some(format!("the table {} was truncated or altered", fact.source)),
            // A script may lack the right to read InnoDB's ids, so a table's are first seen here.
            None if !changed.is_empty() && self.may_be_stale(session).await? => {
                Some("a time in which no drain could see a TRUNCATE".into())
            }
            None => None,
        };
        self.renew(then, Kind::Storage, own, cause);
        Ok(())
    }

    /// Whether it has published keys, and no sweep that has yet to start.
    async fn may_be_stale(&self, session: &mut Session) -> Result<bool> {
        let sql =
            format!("SELECT 1 FROM {}_state WHERE {} LIMIT 1", session.prefix, self.contract.own);
        Ok(!session.rows(sql).await?.is_empty()
            && Stored::read(session, &self.contract).await?.is_none_or(|sweep| sweep.started))
    }

    pub(super) fn is_news(&self) -> bool {
        !self.renewed.is_empty()
    }
}

/// The session must hold the installation's lock.
pub(super) async fn record(session: &mut Session, findings: &[Finding]) -> Result {
    let mut were_put_back = false;
    for Finding { contract, cause, resend, renewed, .. } in findings {
        if let Some(cause) = cause {
            let earlier = Stored::read(session, contract).await?;
            let waiting = earlier.as_ref().filter(|it| !it.started && !resend);
            let cause = waiting.map_or(cause, |it| &it.cause);
            Stored::anew(earlier.as_ref(), cause, *resend).save(session, contract).await?;
        }
        for (kind, facts) in renewed {
            match (kind, session.engine) {
                (Kind::Trigger, Engine::Sqlite) => were_put_back = true,
                _ => facts.replace(session, contract, *kind).await?,
            }
        }
    }
    if were_put_back { make_emit_last(session).await } else { Ok(()) }
}

/// SQLite reuses the numbers of dropped objects, so a trigger that is put back twice shows only if `emit` is last again.
async fn make_emit_last(session: &mut Session) -> Result {
    let emit = format!("{}_emit", session.prefix);
    let sql = format!("SELECT sql FROM sqlite_master WHERE type = 'trigger' AND name = '{emit}'");
    for create in session.texts(sql).await? {
        session.execute(format!("DROP TRIGGER {emit}; {create}")).await?;
    }
    Ok(())
}
