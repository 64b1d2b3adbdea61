//! One replication connection, and how far its transactions are complete.

use super::pgoutput::{Change, Entry, Relation, parse};
use crate::Source;
use eventpact_outbox::connect::{Login, Tls};
use eventpact_outbox::operations::{Fault, Result};
use eventpact_wire::stored::LOG_PROMPT;
use futures_util::FutureExt;
use pgwire_replication::{
    Lsn, PgWireError, ReplicationClient, ReplicationConfig, ReplicationEvent, SslMode, TlsConfig,
};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

/// Values must read back the same, whatever the role's own settings are.
const TEXT_SETTINGS: &str = "-c DateStyle=ISO -c TimeZone=UTC -c extra_float_digits=1 -c bytea_output=hex \
    -c IntervalStyle=iso_8601 -c lc_monetary=C -c statement_timeout=0";

/// PostgreSQL counts time from 2000.
const EPOCH_MS: i64 = 946_684_800_000;

pub fn unix_ms(micros: i64) -> i64 {
    micros.div_euclid(1000) + EPOCH_MS
}

pub struct Stream {
    client: ReplicationClient,
    relations: HashMap<u32, Rc<Relation>>,
    /// The transaction that is being read, and the time of its commit.
    pub open: Option<(u32, i64)>,
    /// Every transaction that committed before this has been returned whole.
    pub reached: u64,
}

pub enum Item {
    Change(Rc<Relation>, Change),
    Truncated(Vec<u32>),
    /// Somebody waits for the position to be stored.
    Prompt,
    /// Only `open` or `reached` may have changed.
    Other,
}

fn fault(error: PgWireError) -> Fault {
    let message = format!("replication: {error}");
    // The slot is in use, no connection is free, or the server is going down.
    let passes =
        ["55006", "53300", "57P0"].iter().any(|code| message.contains(&format!("SQLSTATE {code}")));
    let lasts = !passes && (error.is_server() || error.is_auth() || error.is_tls());
    if lasts { Fault::refused(message) } else { Fault::passing(message) }
}

fn config(login: Login, slot: &str, publication: &str) -> ReplicationConfig {
    let tls = TlsConfig {
        mode: match login.tls {
            _ if login.host.starts_with('/') => SslMode::Disable,
            Tls::Disable => SslMode::Disable,
            Tls::Prefer => SslMode::Prefer,
            Tls::Require => SslMode::Require,
            Tls::VerifyCa => SslMode::VerifyCa,
            Tls::VerifyFull => SslMode::VerifyFull,
        },
        // The system's, as for every other connection.
        ca_pem_path: login.authority.or_else(|| openssl_probe::probe().cert_file),
        sni_hostname: Some(login.server_name),
        client_cert_pem_path: login.certificate,
        client_key_pem_path: login.key,
    };
    ReplicationConfig::new(
        login.host,
        login.user,
        login.password,
        login.database,
        slot,
        publication,
    )
    .with_port(login.port)
    .with_tls(tls)
    .with_options(format!("{} {TEXT_SETTINGS}", login.options))
    .with_application_name("eventpact relay")
    .with_status_interval(Duration::from_millis(200))
    // It counts rows, and each may be large.
    .with_buffer_size(128)
}

impl Stream {
    /// `first` is SQL to run before, such as that which makes a temporary slot. `from` may be 0 for the slot's own position.
    pub async fn open(
        source: &Source,
        [slot, publication]: [&str; 2],
        from: u64,
        binary: bool,
        first: Option<&str>,
    ) -> Result<Self> {
        let login =
            source.address.login().ok_or_else(|| Fault::refused("only PostgreSQL has slots"))?;
        let config = config(login, slot, publication).with_start_lsn(Lsn(from)).with_binary(binary);
        let mut client = ReplicationClient::connect_gated(config).await.map_err(fault)?;
        if let Some(sql) = first {
            client.simple_query(sql).await.map_err(fault)?;
        }
        client.start().await.map_err(fault)?;
        client.wait_started().await.map_err(fault)?;
        Ok(Self { client, relations: HashMap::new(), open: None, reached: from })
    }

    /// It may be cancelled.
    pub async fn next(&mut self) -> Result<Item> {
        let event = self.client.recv().await.map_err(fault)?;
        match event.ok_or_else(|| Fault::passing("the server has ended the replication"))? {
            ReplicationEvent::Begin { xid, commit_time_micros, .. } => {
                self.open = Some((xid, unix_ms(commit_time_micros)));
            }
            ReplicationEvent::Commit { end_lsn, .. } => {
                (self.open, self.reached) = (None, self.reached.max(end_lsn.0));
            }
            ReplicationEvent::KeepAlive { wal_end, .. } if self.open.is_none() => {
                self.reached = self.reached.max(wal_end.0);
            }
            ReplicationEvent::Message { prefix, .. } if prefix == LOG_PROMPT => {
                return Ok(Item::Prompt);
            }
            ReplicationEvent::XLogData { data, .. } => {
                let garbled = || {
                    Fault::refused("replication: the server sent a message that is not pgoutput's")
                };
                match parse(data).ok_or_else(garbled)? {
                    Entry::Relation(relation) => {
                        drop(self.relations.insert(relation.id, relation.into()))
                    }
                    Entry::Truncate(tables) => return Ok(Item::Truncated(tables)),
                    Entry::Row(table, change) => {
                        let relation = self.relations.get(&table).ok_or_else(garbled)?;
                        return Ok(Item::Change(relation.clone(), change));
                    }
                    Entry::Other => {}
                }
            }
            _ => {}
        }
        Ok(Item::Other)
    }

    /// What has arrived already.
    pub fn next_if_there(&mut self) -> Result<Option<Item>> {
        self.next().now_or_never().transpose()
    }

    /// Lets the server forget the log before a position.
    pub fn confirm(&self, position: u64) {
        self.client.update_applied_lsn(Lsn(position));
    }
}
