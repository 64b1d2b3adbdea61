-- One row for each Kafka message, with its exact bytes. With one writer at a time, `position` is commit order.
;CREATE TABLE IF NOT EXISTS @prefix@_outbox (
  position    INTEGER PRIMARY KEY AUTOINCREMENT,
  id          TEXT NOT NULL DEFAULT (lower(
    hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2) || '-'
    || substr('89ab', 1 + (random() & 3), 1) || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6))
  )),
  topic       TEXT NOT NULL,
  event_key   BLOB NOT NULL,
  payload     BLOB, -- null is a tombstone
  contract    TEXT NOT NULL,
  sequence    INTEGER,
  op          TEXT,
  traceparent TEXT,
  created_at  TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f', 'now'))
)

-- Layout 1 lacks `lender`, and a script cannot add a column on a condition, so the table is made again. In the
-- subquery that name means the table's column if it has one, and else the outer null.
;CREATE TABLE IF NOT EXISTS @prefix@_bindings (contract, schema, id)
;CREATE TEMP TABLE eventpact_bound AS
SELECT *, (SELECT lender FROM @prefix@_bindings b WHERE b.contract = o.contract AND b.schema = o.schema) AS kept
FROM (SELECT contract, schema, id, NULL AS lender FROM @prefix@_bindings) o
;DROP TABLE @prefix@_bindings
;CREATE TABLE @prefix@_bindings (
  contract TEXT NOT NULL,
  schema   TEXT NOT NULL,
  id       INTEGER NOT NULL CHECK (id >= 0),
  lender   TEXT, -- the earlier schema whose id it uses until it has its own
  PRIMARY KEY (contract, schema)
)
;INSERT INTO @prefix@_bindings SELECT contract, schema, id, kept FROM eventpact_bound
;DROP TABLE eventpact_bound

-- Periods in which a contract's events had one revision, one topic and the same ids. A drain starts them.
;CREATE TABLE IF NOT EXISTS @prefix@_epochs (
  contract     TEXT NOT NULL,
  since        INTEGER NOT NULL, -- its sequences are at least this, and those of earlier epochs are below
  revision     TEXT,             -- the digest of its messages; null once something else has written the topic
  topic        TEXT NOT NULL,
  value_schema TEXT,
  value_id     INTEGER,
  key_id       INTEGER,
  PRIMARY KEY (contract, since)
)

-- What was last published for each key. Rows outlive deletes.
;CREATE TABLE IF NOT EXISTS @prefix@_state (
  contract TEXT NOT NULL,
  key_hash BLOB NOT NULL, -- the key's bytes
  key      TEXT NOT NULL,
  source   TEXT,          -- the key as the table holds it, in the form of a mark
  sequence INTEGER NOT NULL DEFAULT 0,
  hash     BLOB,          -- null while the key is not in the stream
  kept     BLOB,          -- the last state, for `before`
  PRIMARY KEY (contract, key_hash)
)

;CREATE TABLE IF NOT EXISTS @prefix@_quarantine (
  contract       TEXT NOT NULL,
  key_hash       BLOB NOT NULL,
  key            TEXT NOT NULL,
  field          TEXT,
  reason         TEXT NOT NULL,
  quarantined_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f', 'now')),
  PRIMARY KEY (contract, key_hash)
)

-- Each key has its own copy of a body, so that a key can be erased.
;CREATE TABLE IF NOT EXISTS @prefix@_claim_bodies (
  uri        TEXT NOT NULL,
  contract   TEXT NOT NULL,
  key_hash   BLOB NOT NULL,
  body       BLOB NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f', 'now')),
  PRIMARY KEY (uri, key_hash)
)

-- Sweeps: orders to compare every key of a contract with the tables.
;CREATE TABLE IF NOT EXISTS @prefix@_backfills (
  contract TEXT PRIMARY KEY,
  stamp    TEXT NOT NULL, -- its cause
  resume   TEXT NOT NULL  -- who does it, and how far it is
)

-- What the catalog showed when it was last compared.
;CREATE TABLE IF NOT EXISTS @prefix@_facts (
  contract TEXT NOT NULL,
  kind     TEXT NOT NULL,
  source   TEXT NOT NULL,
  name     TEXT NOT NULL,
  fact     TEXT NOT NULL,
  PRIMARY KEY (contract, kind, source, name)
)

-- What triggers note: the rows with this value have changed, and this route leads from them to events. No insert can
-- conflict here, so a statement's OR IGNORE or OR REPLACE, which its triggers inherit, changes nothing.
;CREATE TABLE IF NOT EXISTS @prefix@_queue (
  id          INTEGER PRIMARY KEY,
  contract    TEXT NOT NULL,
  route       TEXT NOT NULL,
  value       TEXT,
  reason      TEXT,
  traceparent TEXT,
  marked_at   TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f', 'now'))
)

-- The relay that has worked last, and what it has to say.
;CREATE TABLE IF NOT EXISTS @prefix@_relay (
  id         INTEGER PRIMARY KEY CHECK (id = 1),
  name       TEXT NOT NULL,
  token      TEXT, -- tells one turn of a relay from the next; null once it has stopped
  started_at TEXT NOT NULL,
  seen_at    TEXT NOT NULL,
  held       INTEGER NOT NULL,
  problems   TEXT NOT NULL, -- one on each line
  sends_to   TEXT           -- the cluster's id and the topics' prefix
)

-- The messages of topics that Kafka has refused, which the relay tries again in this order.
;CREATE TABLE IF NOT EXISTS @prefix@_held (
  position    INTEGER PRIMARY KEY AUTOINCREMENT,
  id          TEXT NOT NULL,
  topic       TEXT NOT NULL,
  event_key   BLOB NOT NULL,
  payload     BLOB,
  contract    TEXT NOT NULL,
  sequence    INTEGER,
  op          TEXT,
  traceparent TEXT,
  created_ms  INTEGER NOT NULL
)

-- Its one row is copied into each mark. A transaction sets it before its writes, and clears it before it commits.
;CREATE TABLE IF NOT EXISTS @prefix@_context (id INTEGER PRIMARY KEY CHECK (id = 1), reason TEXT, traceparent TEXT)

-- SQLite stores a comment that follows an index or a view, where it hides the semicolon in a dump of the schema.
;CREATE INDEX IF NOT EXISTS @prefix@_claim_bodies_of_key ON @prefix@_claim_bodies (contract, key_hash)
;CREATE INDEX IF NOT EXISTS @prefix@_queue_order ON @prefix@_queue (contract, id)
;CREATE INDEX IF NOT EXISTS @prefix@_held_order ON @prefix@_held (topic, position)
;INSERT OR IGNORE INTO @prefix@_context (id) VALUES (1)

;CREATE TRIGGER IF NOT EXISTS @prefix@_immediate_cleanup AFTER INSERT ON @prefix@_outbox
WHEN (SELECT cleanup FROM @prefix@_installation) = 'immediate' BEGIN
  DELETE FROM @prefix@_outbox WHERE position = NEW.position;
END
