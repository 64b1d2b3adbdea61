//! Databases that a `migrate` command has built. A rehearsal needs the base's many times, so it is copied where the
//! engine can do that.

use super::{Command, Failed, Server, Session};
use eventpact_model::database::Dialect;
use std::fs;

/// What follows the run's name in that of the copy.
pub(super) const COPY: &str = "_copy";

fn of_server(error: impl std::fmt::Display) -> Failed {
    Failed::new(error, "run it again, or on another server")
}

impl Server {
    /// An empty database after the command.
    pub async fn migrated(&mut self, command: &Command) -> Result<Session, Failed> {
        let mut session = self.fresh().await.map_err(of_server)?;
        session.migrate(command).await?;
        if crate::snapshot::take(&mut session).await.map_err(of_server)?.is_none() {
            return Err(Failed::new(
                "the `migrate` command made no table in the scratch database, so it may have used another",
                "make the tool take its database from DATABASE_URL, and from nowhere else",
            ));
        }
        Ok(session)
    }

    /// As [`Self::migrated`], from the copy if that is of this command.
    pub async fn built_by(&mut self, command: &Command) -> Result<Session, Failed> {
        if self.copied.as_ref() == Some(&command.folder) {
            return self.renewed(true).await.map_err(of_server);
        }
        self.migrated(command).await?.close().await;
        let (name, copy) = (self.name.clone(), format!("{}{COPY}", self.name));
        let is_copied = match &self.files {
            Some(folder) => fs::copy(folder.path().join(name), folder.path().join(copy)).is_ok(),
            None if self.dialect == Dialect::Postgres => {
                self.run(self.dropping(&copy)).await.ok();
                self.run(format!("CREATE DATABASE {copy} TEMPLATE {name} OWNER {name}"))
                    .await
                    .is_ok()
            }
            None => false,
        };
        self.copied = is_copied.then(|| command.folder.clone());
        self.connect().await.map_err(of_server)
    }
}
