//! Builds the event that each row would give now, on MySQL, MariaDB or SQLite, and writes none.

use super::chunks::{self, Chunk};
use super::reading::Reader;
use super::session::{Access, Session};
use super::{Error, Result};
use crate::database::Database;

/// How many keys are read at a time.
pub const BATCH: u32 = 250;

/// A key's state, as the event that would insert it.
pub struct Current {
    /// Framed, with 0 for a registry id.
    pub payload: Vec<u8>,
    /// Of its claim checks.
    pub bodies: Vec<Vec<u8>>,
}

/// Takes a contract's place in the list, and an event, or `None` for a row that breaks the contract. An error ends the walk.
pub type EachCurrent<'a> =
    &'a mut (dyn FnMut(usize, Option<Current>) -> std::result::Result<(), String> + Send);

pub async fn walk(database: &Database, names: &[&str], each: EachCurrent<'_>) -> Result {
    let mut session = Session::begin(database, Access::Snapshot).await?;
    for (place, name) in names.iter().enumerate() {
        let mut contract = chunks::readable(&mut session, name).await?;
        (contract.value_id, contract.key_id) = (Some(0), Some(0));
        let mut after = Some(chunks::FIRST_ROW.to_owned());
        while after.is_some() {
            let Chunk { targets, resume, .. } =
                chunks::next(&mut session, &contract, after.as_deref(), BATCH).await?;
            let mut reader = Reader::new(&contract, targets);
            while let Some(readings) = reader.next(&mut session).await? {
                for reading in readings {
                    let Some(built) = reading.now.transpose() else { continue };
                    let key = contract.key_fields(&reading.target.key);
                    let current = built.ok().and_then(|built| {
                        let mut event = contract.event(&key, Some(&built), false, None).ok()?;
                        let bodies = built.bodies.into_iter().map(|(.., body)| body).collect();
                        Some(Current { payload: event.payloads.pop()??, bodies })
                    });
                    each(place, current).map_err(Error::refused)?;
                }
            }
            after = resume;
        }
    }
    session.commit().await
}
