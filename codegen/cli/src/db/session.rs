//! Joins a project to its outbox for the length of one command.

use crate::invocation::Outcome;
use anyhow::Context;
use eventpact_model::resolve::Model;
use eventpact_model::syntax::DatabaseSettings;
use eventpact_outbox::connect::Address;
use eventpact_outbox::operations::{self, Operations, Owner, Slot};
use eventpact_sql::debezium;
use eventpact_sql::outbox::statements;
use std::time::Duration;

pub struct Session<'a> {
    pub model: &'a Model,
    pub settings: &'a DatabaseSettings,
    pub outbox: &'a (dyn Operations + 'static),
}

/// Where a project's outbox is. Nothing has connected yet.
pub struct Place<'a> {
    pub settings: &'a DatabaseSettings,
    pub address: Address,
    pub owner: Owner,
}

impl<'a> Place<'a> {
    pub fn of(model: &'a Model, url: Option<&str>) -> Outcome<Self> {
        let settings = model.settings.database.as_ref();
        let settings =
            settings.context("the project has no database; add `database` to eventpact.yaml")?;
        let url = url.map(str::trim).filter(|url| !url.is_empty());
        let url = url.context("name the database with `--database URL` or DATABASE_URL")?;
        let owner = Owner {
            namespace: namespace(model).into(),
            contracts: model.own().map(|entry| entry.contract.name.clone()).collect(),
            guard: statements::guard(model, settings),
        };
        Ok(Self { settings, address: Address::parse(url, settings.dialect.name())?, owner })
    }
}

/// Connects, does the work, and disconnects. The outbox need not be installed, but must not be another project's.
pub fn with_session<T>(
    model: &Model,
    url: Option<&str>,
    work: impl AsyncFnOnce(&Session) -> Outcome<T>,
) -> Outcome<T> {
    let Place { settings, address, owner } = Place::of(model, url)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let database = address.connect(&settings.outbox_schema).await?;
        let outcome = match operations::open(database.clone(), Some(owner)).await {
            Ok(outbox) => work(&Session { model, settings, outbox: &*outbox }).await,
            Err(fault) => Err(fault.into()),
        };
        // A statement that a signal cut short may still be waiting for a lock.
        tokio::time::timeout(Duration::from_secs(2), database.close()).await.ok();
        outcome
    });
    runtime.shutdown_background();
    outcome
}

pub fn namespace(model: &Model) -> &str {
    model.settings.namespace.as_ref().map_or("", |name| name.as_str())
}

impl Session<'_> {
    pub async fn slots(&self) -> Outcome<Vec<Slot>> {
        let Some(own) = debezium::slots(&self.model.settings) else { return Ok(Vec::new()) };
        Ok(self.outbox.slots(&own.name, &own.fault).await?)
    }
}
