//! An application's own events, validated and encoded before any SQL runs. Values are always bound as parameters.

use crate::support::Route;
use crate::{ClaimBody, ClaimCheck, Composite, Error, Event, Key, Keyed};
use eventpact_wire::text::is_traceparent;
use serde_json::Value;

/// The database that a [`Statement`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// PostgreSQL.
    Postgres,
    /// MySQL and MariaDB.
    Mysql,
    /// SQLite.
    Sqlite,
}

/// A validated and encoded write to the outbox: an event, a delete, a changed key or a claim check's body. It takes
/// effect when the transaction that adds it commits.
///
/// The database fills in the topic, the sequence number and the registry id that is bound there.
#[derive(Clone)]
#[must_use = "a row does nothing until it is added to a transaction"]
pub struct Row {
    contract: String,
    route: Route,
    content: Content,
    traceparent: Option<String>,
}

#[derive(Clone)]
enum Content {
    Message {
        key_text: Option<String>,
        key: Vec<u8>,
        payload: Option<Vec<u8>>,
        op: Option<&'static str>,
    },
    /// The key is a JSON array of strings.
    Changed {
        key: String,
        reason: Option<String>,
    },
    Body {
        uri: String,
        key: String,
        bytes: Vec<u8>,
    },
}

/// SQL with positional parameters, for any driver.
#[non_exhaustive]
pub struct Statement<'a> {
    /// The SQL text. It contains no values, only placeholders: `$1`, `$2` and so on for PostgreSQL, and `?` elsewhere.
    pub sql: String,
    /// The values to bind, in the order of the placeholders.
    pub parameters: Vec<Parameter<'a>>,
}

/// A value to bind, where `None` is NULL. No variant will be added, so a `match` on it stays exhaustive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter<'a> {
    /// A value to bind as text.
    Text(Option<&'a str>),
    /// A value to bind as binary data.
    Bytes(Option<&'a [u8]>),
}

/// Stands where the database writes the registry id.
const UNKNOWN_ID: Option<u32> = Some(0);

impl Row {
    /// Creates a row for an event that contains its key's fields. Fails if the event is invalid.
    pub fn event<E: Event + Keyed<Key = <E as Event>::Key>>(event: &E) -> Result<Self, Error> {
        Self::keyed(&event.key(), event)
    }

    /// Creates a row for an event that has a generated key or an envelope. Fails if the event is invalid, or if its
    /// fields hold a different key.
    ///
    /// On a changelog, an envelope whose `op` is `DELETE` is followed by a tombstone.
    pub fn keyed<E: Event>(key: &E::Key, event: &E) -> Result<Self, Error> {
        // Under another key it would replace that key's state, and nobody would notice.
        if event.own_key().is_some_and(|own| own.texts() != key.texts()) {
            return Err(Error::invalid("the key differs from the one in the event's fields"));
        }
        let mut payload = Vec::new();
        event.encode(UNKNOWN_ID, &mut payload)?;
        // Only the database knows whether a changelog has the key already.
        let op = event.op().or((!E::ROUTE.changelog).then_some("INSERT"));
        Self::message::<E>(key, Some(payload), op)
    }

    /// Creates a tombstone that deletes a key. Fails unless the contract is a changelog with no envelope.
    pub fn delete<E: Event>(key: &E::Key) -> Result<Self, Error> {
        match E::ROUTE {
            Route { enveloped: true, .. } => {
                Err(Error::invalid("this contract deletes by an envelope whose `op` is `DELETE`"))
            }
            Route { changelog: false, .. } => {
                Err(Error::invalid("an append-only stream has no deletes"))
            }
            _ => Self::message::<E>(key, None, Some("DELETE")),
        }
    }

    /// Creates a row that replaces an earlier event of a `key: generated` stream. Pass the key that you sent that event
    /// with.
    pub fn correct<E: Event>(key: &E::Key, event: &E) -> Result<Self, Error> {
        require_generated::<E>()?;
        let mut row = Self::keyed(key, event)?;
        if let Content::Message { op, .. } = &mut row.content {
            *op = event.op().or(Some("UPDATE"));
        }
        Ok(row)
    }

    /// Creates a tombstone that retracts an earlier event of a `key: generated` stream.
    pub fn retract<E: Event>(key: &E::Key) -> Result<Self, Error> {
        require_generated::<E>()?;
        Self::message::<E>(key, None, Some("DELETE"))
    }

    /// Returns the claim check to put in the event of `key`, and a row that stores `body` in the database. Add that row
    /// in the same transaction as the event.
    pub fn body<E: Event, B: ClaimBody>(
        key: &E::Key,
        body: &B,
    ) -> Result<(ClaimCheck<B>, Self), Error> {
        if E::ROUTE.claim_uri != Some(B::URI_PREFIX) {
            return Err(Error::invalid("the body belongs to another contract"));
        }
        let mut bytes = Vec::new();
        let check = ClaimCheck::encode_body(body, &mut bytes)?;
        let content = Content::Body { uri: check.uri().into(), key: key_text(key), bytes };
        Ok((check, Self::new::<E>(content)))
    }

    /// Creates a row that tells the outbox to build this key's event from the tables, if its state has changed. The
    /// contract needs a `source`. Under `capture: manual`, changes to the tables cause no event without it.
    pub fn changed<E: Event>(key: &E::Key) -> Self {
        Self::changed_with::<E>(key, None)
    }

    /// Like [`Self::changed`], and also sets the `reason` of a composite's event.
    pub fn changed_because<E: Composite>(key: &E::Key, reason: E::Reason) -> Self {
        Self::changed_with::<E>(key, Some(reason.to_string()))
    }

    /// Sets the W3C trace context that becomes the header `traceparent`. A malformed value is ignored, as the standard
    /// asks, so that it cannot fail a transaction.
    pub fn traceparent(mut self, traceparent: &str) -> Self {
        self.traceparent = is_traceparent(traceparent).then(|| traceparent.to_owned());
        self
    }

    /// Returns the SQL that adds this row, for use with any driver. Run the statements in order, in one transaction.
    pub fn statements(&self, dialect: Dialect) -> Vec<Statement<'_>> {
        use Parameter::{Bytes, Text};
        let (contract, trace) = (Text(Some(&self.contract)), Text(self.traceparent.as_deref()));
        match &self.content {
            Content::Changed { key, reason } => {
                vec![self.call(
                    dialect,
                    "emit",
                    vec![contract, Text(Some(key)), Text(reason.as_deref()), trace],
                )]
            }
            Content::Body { uri, key, bytes } => {
                let parameters =
                    vec![contract, Text(Some(uri)), Text(Some(key)), Bytes(Some(bytes))];
                vec![self.call(dialect, "add_body", parameters)]
            }
            Content::Message { key_text, key, payload, op } => {
                let add = |payload: Option<_>| {
                    let value_schema = self.route.value_schema.filter(|_| payload.is_some());
                    let key =
                        [Text(key_text.as_deref()), Bytes(Some(key)), Text(self.route.key_schema)];
                    let rest = [Bytes(payload), Text(value_schema), Text(*op), trace];
                    self.call(dialect, "add_event", [&[contract][..], &key, &rest].concat())
                };
                self.payloads(payload, *op).map(add).collect()
            }
        }
    }

    /// A tombstone follows an enveloped delete, so that compaction erases it.
    fn payloads<'a>(
        &self,
        payload: &'a Option<Vec<u8>>,
        op: Option<&str>,
    ) -> impl Iterator<Item = Option<&'a [u8]>> + use<'a> {
        let needs_tombstone = self.route.changelog && payload.is_some() && op == Some("DELETE");
        [payload.as_deref()].into_iter().chain(needs_tombstone.then_some(None))
    }

    /// Its messages, unless it is one that only a database can act on.
    #[cfg(feature = "kafka")]
    pub(crate) fn outgoing(&self) -> Option<Vec<Outgoing<'_>>> {
        let Content::Message { key, payload, op, .. } = &self.content else { return None };
        let (contract, traceparent) = (&*self.contract, self.traceparent.as_deref());
        let message = |payload| Outgoing { contract, key, payload, op: *op, traceparent };
        Some(self.payloads(payload, *op).map(message).collect())
    }

    fn message<E: Event>(
        key: &E::Key,
        payload: Option<Vec<u8>>,
        op: Option<&'static str>,
    ) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        key.encode(UNKNOWN_ID, &mut bytes)?;
        let key_text = E::ROUTE.sequenced.then(|| key_text(key));
        Ok(Self::new::<E>(Content::Message { key_text, key: bytes, payload, op }))
    }

    fn changed_with<E: Event>(key: &E::Key, reason: Option<String>) -> Self {
        Self::new::<E>(Content::Changed { key: Value::from(key.texts()).to_string(), reason })
    }

    fn new<E: Event>(content: Content) -> Self {
        Self {
            contract: format!("{}@{}", E::CONTRACT, E::VERSION),
            route: E::ROUTE,
            content,
            traceparent: None,
        }
    }

    fn call<'a>(
        &self,
        dialect: Dialect,
        routine: &str,
        parameters: Vec<Parameter<'a>>,
    ) -> Statement<'a> {
        let mark =
            |number| if dialect == Dialect::Postgres { format!("${number}") } else { "?".into() };
        let (outbox, marks) =
            (self.route.outbox, (1..=parameters.len()).map(mark).collect::<Vec<_>>().join(", "));
        let sql = match dialect {
            Dialect::Postgres => format!("SELECT \"{outbox}\".{routine}({marks})"),
            Dialect::Mysql => format!("CALL {outbox}_{routine}({marks})"),
            Dialect::Sqlite => format!("INSERT INTO {outbox}_{routine} VALUES ({marks})"),
        };
        Statement { sql, parameters }
    }
}

/// One Kafka message of a row, before it has registry ids.
#[cfg(feature = "kafka")]
pub(crate) struct Outgoing<'a> {
    pub contract: &'a str,
    pub key: &'a [u8],
    pub payload: Option<&'a [u8]>,
    pub op: Option<&'a str>,
    pub traceparent: Option<&'a str>,
}

/// As the outbox's tables name a key.
fn key_text(key: &impl Key) -> String {
    match &key.texts()[..] {
        [only] => only.clone(),
        several => Value::from(several).to_string(),
    }
}

fn require_generated<E: Event>() -> Result<(), Error> {
    match E::ROUTE.sequenced {
        true => {
            Err(Error::invalid("only an event with `key: generated` can be corrected or retracted"))
        }
        false => Ok(()),
    }
}

/// The bytes may hold personal data, so only the contract is shown.
impl std::fmt::Debug for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Row").field("contract", &self.contract).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(changelog: bool, op: &'static str) -> Row {
        let route = Route {
            outbox: "events",
            value_schema: Some("digest"),
            key_schema: None,
            changelog,
            sequenced: true,
            enveloped: true,
            claim_uri: None,
            subjects: None,
        };
        let (key_text, payload) = (Some("secret".into()), Some(b"secret".into()));
        let content = Content::Message { key_text, key: b"secret".into(), payload, op: Some(op) };
        Row { contract: "item@1".into(), route, content, traceparent: None }
    }

    #[test]
    fn a_tombstone_follows_an_enveloped_delete_on_a_changelog_alone() {
        let has_payload = |row: Row| {
            let statements = row.statements(Dialect::Sqlite);
            Vec::from_iter(statements.iter().map(|it| it.parameters[4] != Parameter::Bytes(None)))
        };
        assert_eq!(has_payload(row(true, "DELETE")), [true, false]);
        assert_eq!(has_payload(row(true, "UPDATE")), [true]);
        assert_eq!(has_payload(row(false, "DELETE")), [true]);
    }

    #[test]
    fn no_value_reaches_the_sql_or_a_log() {
        let row = row(true, "INSERT");
        for (dialect, sql) in [
            (Dialect::Postgres, "SELECT \"events\".add_event($1, $2, $3, $4, $5, $6, $7, $8)"),
            (Dialect::Mysql, "CALL events_add_event(?, ?, ?, ?, ?, ?, ?, ?)"),
            (Dialect::Sqlite, "INSERT INTO events_add_event VALUES (?, ?, ?, ?, ?, ?, ?, ?)"),
        ] {
            assert_eq!(row.statements(dialect)[0].sql, sql);
        }
        assert_eq!(format!("{row:?}"), r#"Row { contract: "item@1", .. }"#);
    }

    #[test]
    fn a_malformed_trace_context_is_left_out() {
        let good = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
        for (given, sent) in [(good, Some(good)), (&good[1..], None)] {
            let row = row(true, "INSERT").traceparent(given);
            assert!(row.statements(Dialect::Mysql)[0].parameters[7] == Parameter::Text(sent));
        }
    }
}
