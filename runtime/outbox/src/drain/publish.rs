//! Writes the events of some keys, or quarantines them. The session must hold the installation's lock.

use super::Result;
use super::event::{Built, Event};
use super::installed::{Contract, Installation};
use super::reading::{Reader, Reading, Target};
use super::session::{Cell, Engine, Row, Session, blob};
use super::violation::{Checked, Violation};
use eventpact_wire::text::is_traceparent;

/// Returns how many messages it wrote.
pub async fn publish(
    session: &mut Session,
    installation: &Installation,
    contract: &Contract,
    targets: Vec<Target>,
) -> Result<u64> {
    let (mut reader, mut written) = (Reader::new(contract, targets), 0);
    let least = contract.enter_epoch(session).await?;
    while let Some(readings) = reader.next(session).await? {
        let mut changes = Changes::default();
        for reading in readings {
            changes.add(contract, reading, least, installation.largest_value);
        }
        written += changes.messages.len() as u64;
        changes.write(session, installation, contract).await?;
    }
    Ok(written)
}

/// Rows for the outbox's tables.
#[derive(Default)]
pub struct Changes {
    pub messages: Vec<Row>,
    pub states: Vec<Row>,
    pub bodies: Vec<Row>,
    pub parked: Vec<Row>,
    /// Hashes of keys as SQL, like the next.
    pub released: Vec<String>,
    /// A cascade that is under way may yet change these unseen.
    read: Vec<String>,
}

/// `None` if the stream is up to date.
fn event(contract: &Contract, reading: &Reading, largest: usize) -> Checked<Option<Event>> {
    if reading.is_current() {
        return Ok(None);
    }
    let (now, was) = (reading.now.as_ref().map_err(Violation::clone)?.as_ref(), &reading.was);
    let key = contract.key_fields(&reading.target.key);
    let event = contract.event(&key, now, was.hash.is_some(), was.kept.as_deref())?;
    check_size(contract, &event, now, largest).map(|()| Some(event))
}

pub fn check_size(
    contract: &Contract,
    event: &Event,
    now: Option<&Built>,
    largest: usize,
) -> Checked<()> {
    // The server would drop the connection, and so hold up every other key.
    let bodies = now.iter().flat_map(|now| &now.bodies).map(|(_, field, body)| (&**field, body));
    let whole = event.payloads.iter().chain([&event.kept]).flatten().map(|bytes| ("", bytes));
    if let Some((field, bytes)) = bodies.chain(whole).find(|(_, bytes)| bytes.len() > largest) {
        let limit = contract.engine.pick("max_allowed_packet", "SQLite's limit for a value");
        return Err(Violation::new(format!(
            "it takes {} bytes, too many for {limit}",
            bytes.len()
        ))
        .within(field));
    }
    Ok(())
}

/// A row of the table `outbox`.
pub fn message(
    contract: &Contract,
    (key, payload, op): (Vec<u8>, Option<Vec<u8>>, &str),
    sequence: Option<i64>,
    traceparent: Option<&str>,
) -> Row {
    vec![
        (*uuid::Uuid::new_v4().to_string()).into(),
        (*contract.topic).into(),
        key.into(),
        payload.into(),
        (*contract.name).into(),
        sequence.map_or(Cell::Null, Cell::Integer),
        op.into(),
        traceparent.filter(|it| is_traceparent(it)).into(),
    ]
}

impl Changes {
    /// `least` is the lowest sequence that a new message may have.
    fn add(&mut self, contract: &Contract, reading: Reading, least: i64, largest: usize) {
        let event = event(contract, &reading, largest);
        let Reading { target, mut was, source, now } = reading;
        let (name, key_hash) = (&*contract.name, contract.key_hash(&target.key));
        let named = || vec![Cell::from(name), key_hash.clone().into(), (*target.key).into()];
        let mut changed = source != was.source;
        if was.quarantined && event.is_ok() {
            self.released.push(blob(&key_hash));
        }
        match event {
            Ok(None) => {}
            Err(Violation { field, reason }) => {
                let field = Some(&*field).filter(|field| !field.is_empty());
                self.parked.push([named(), vec![field.into(), (*reason).into()]].concat());
            }
            Ok(Some(event)) => {
                let traceparent = target.context.traceparent.as_deref();
                // A corrected key id changes the key's bytes, so compaction would keep the old message for ever.
                let old_key = |id: u32| [&[0], &id.to_be_bytes()[..], &event.key[5..]].concat();
                let tombstone = was.wrong_key_id.map(|id| (old_key(id), None, "DELETE"));
                let own = event.payloads.into_iter().map(|it| (event.key.clone(), it, event.op));
                for parts in tombstone.into_iter().chain(own) {
                    was.sequence = least.max(was.sequence + 1);
                    self.messages.push(message(contract, parts, Some(was.sequence), traceparent));
                }
                let (hash, bodies) = now.ok().flatten().map(|now| (now.hash, now.bodies)).unzip();
                for (uri, _, body) in bodies.into_iter().flatten() {
                    self.bodies.push(vec![
                        (*uri).into(),
                        key_hash.clone().into(),
                        name.into(),
                        body.into(),
                    ]);
                }
                (was.hash, was.kept, changed) = (hash, event.kept, true);
            }
        }
        if contract.plan.swept && (changed || !target.precaution) {
            self.read.push(blob(&key_hash));
        }
        if changed {
            let rest = [
                source.as_deref().into(),
                Cell::Integer(was.sequence),
                was.hash.into(),
                was.kept.into(),
            ];
            self.states.push(named().into_iter().chain(rest).collect());
        }
    }

    pub async fn write(
        self,
        session: &mut Session,
        installation: &Installation,
        contract: &Contract,
    ) -> Result {
        const KEY: &[&str] = &["contract", "key_hash"];
        const MESSAGE: &[&str] = &[
            "id",
            "topic",
            "event_key",
            "payload",
            "contract",
            "sequence",
            "op",
            "traceparent",
            "created_at",
        ];
        let (prefix, own) = (session.prefix.clone(), &contract.own);
        session
            .put("state", (KEY, &["key", "source", "sequence", "hash", "kept"]), self.states)
            .await?;
        session.put("quarantine", (KEY, &["key", "field", "reason"]), self.parked).await?;
        session.delete("quarantine", own, "key_hash", &self.released).await?;
        session
            .put(
                "claim_bodies",
                (&["uri", "key_hash"], &["contract", "body", "created_at"]),
                self.bodies,
            )
            .await?;
        if !self.read.is_empty() {
            let keys = self.read.join(", ");
            let sql = format!(
                "UPDATE {prefix}_state SET read_at = utc_timestamp(6) WHERE {own} AND key_hash IN ({keys})"
            );
            session.execute(sql).await?;
        }
        // On SQLite a trigger cleans up.
        if installation.cleanup != "immediate"
            || session.engine != Engine::Mysql
            || self.messages.is_empty()
        {
            return session.put("outbox", (&[], MESSAGE), self.messages).await;
        }
        let last = session
            .texts(format!("SELECT coalesce(max(`position`), 0) FROM {prefix}_outbox"))
            .await?;
        session.put("outbox", (&[], MESSAGE), self.messages).await?;
        let added = format!(
            "SELECT `position` FROM {prefix}_outbox WHERE `position` > {} AND {own}",
            last.concat()
        );
        let added = session.texts(added).await?;
        session.delete("outbox", own, "position", &added).await
    }
}
