-- Layout 2. No table with rows is rewritten.
CREATE TABLE @schema@.epochs (
  contract     text COLLATE "C",
  epoch        integer,
  revision     text, -- the digest of its messages; null once something else has written the topic
  topic        text NOT NULL,
  value_schema text,
  value_id     integer,
  key_id       integer,
  swept        boolean NOT NULL DEFAULT false, -- a sweep was recorded when its events stopped being good
  PRIMARY KEY (contract, epoch)
);

-- What layout 1 published counts as epoch 0, under the revision that it had installed last.
INSERT INTO @schema@.epochs
SELECT c.contract, 0, c.stamp::jsonb ->> 'contract', c.topic, c.value_schema, c.value_id, c.key_id
FROM @schema@.contracts c WHERE c.capture IS NOT NULL AND EXISTS (SELECT FROM @schema@.state s WHERE s.contract = c.contract);

ALTER TABLE @schema@.state ADD epoch integer DEFAULT 0; -- of the key's last event
ALTER TABLE @schema@.state ALTER epoch DROP DEFAULT;

ALTER TABLE @schema@.contracts
  ADD version         text,      -- the digest of its routines
  ADD max_fan_out     integer,
  ADD alike           text[],    -- the installed revision, then those whose bytes mean the same
  ADD epoch           integer,   -- of the events that are written now
  ADD good_epochs     integer[], -- whose events a consumer reads as today's
  ADD detour_epochs   integer[], -- whose deletes went elsewhere, after the key may have been on today's topic
  ADD miskeyed_epochs integer[]; -- whose events are on today's topic under another key id

ALTER TABLE @schema@.bindings ADD lender text; -- the earlier schema whose id stands in, until this one has its own

-- Which of the event's fields the change can affect: bit n for field n, and bit 62 if the key may have entered the stream.
ALTER TYPE @schema@.mark ADD ATTRIBUTE fields bigint;

-- Keys that share a row's mark, which then has no key of its own.
ALTER TABLE @schema@.queue ADD packed text[] COLLATE "C";

-- A transaction that cannot publish at its commit leaves its tick and its rows of the queue behind, so both must last.
DROP TABLE @schema@.marks;
ALTER TABLE @schema@.ticks SET LOGGED, ADD more boolean NOT NULL DEFAULT false; -- it has further marks in the queue

-- The sweeps: one row for each transaction that has asked for one, and one with the xid 0 for the sweep that is under way.
ALTER TABLE @schema@.backfills
  DROP CONSTRAINT backfills_pkey,
  DROP stamp,
  ALTER resume DROP NOT NULL,
  ADD xid        xid8 NOT NULL DEFAULT '0',
  ADD cause      text NOT NULL DEFAULT 'a backfill',
  ADD held       boolean NOT NULL DEFAULT false, -- only a backfill may do it
  ADD settled    boolean NOT NULL DEFAULT false, -- its cause has committed, so its own transaction may start it
  ADD writers    text[],                         -- the transactions that must end first
  ADD resend     boolean NOT NULL DEFAULT false,
  ADD forgetting boolean NOT NULL DEFAULT false, -- the first half of a resend
  ADD passed     bigint NOT NULL DEFAULT 0,
  ADD PRIMARY KEY (contract, xid);
UPDATE @schema@.backfills b SET resend = b.resume ~ '"resend":true', forgetting = b.resume ~ '"forgetting":true', resume = NULL
WHERE true;

-- A contract's routines that name tables, as templates, and the state of the catalog that they were last written for.
CREATE TABLE @schema@.linked (
  contract     text COLLATE "C" PRIMARY KEY,
  version      text NOT NULL,
  templates    text[] NOT NULL,
  routes       text[] NOT NULL, -- a name for each edge that outlives a change of the mapping
  newest_table oid,             -- at the install
  facts        text[] NOT NULL DEFAULT '{}',
  fault        text,            -- why they could not be written again, with the step that mends it
  failed_facts text[],          -- set if only running them showed the fault
  failed_at    timestamptz,
  refused_at   timestamptz      -- when a drain last failed to lock a table for a trigger
);

-- Each mapped column: what the mapping calls it and needs of it, and then what it was last found to be.
CREATE TABLE @schema@.links (
  contract    text COLLATE "C",
  placeholder text COLLATE "C",
  source      text COLLATE "C" NOT NULL, -- the placeholder of its table
  watcher     name,                      -- the routine of its table's triggers, if the contract needs any
  marker      name,                      -- the routine that they call for this contract
  schema_name name NOT NULL,
  table_name  name NOT NULL,
  column_name name NOT NULL,
  kinds       text[],                    -- the types that the routines can read; null is any
  digits      integer,                   -- the most digits that they keep
  log_place   integer,                   -- under `capture: log`: its place among the values that make a mark, or 0
  relid       oid,
  attnum      smallint,
  place       integer,                   -- among the columns that are not dropped, which a dump keeps
  seen_schema name,
  seen_table  name,
  seen_column name,
  fault       text,                      -- never stored
  PRIMARY KEY (contract, placeholder)
);

-- One row that holds its own table's oid and its own xmin. After a dump and a restore they no longer agree.
CREATE TABLE @schema@.home (table_oid oid PRIMARY KEY, written xid);

-- The relay that has worked last, and what it has to say.
CREATE TABLE @schema@.relay (
  id         integer PRIMARY KEY CHECK (id = 1),
  name       text NOT NULL,
  token      text, -- tells one turn of a relay from the next; null once it has stopped
  started_at timestamp NOT NULL,
  seen_at    timestamp NOT NULL,
  held       bigint NOT NULL,
  problems   text NOT NULL, -- one on each line
  sends_to   text           -- the cluster's id and the topics' prefix
);

-- How far the relay has come in each slot. It confirms a position only after storing it, so a slot that is further on
-- was moved or made by somebody else.
CREATE TABLE @schema@.positions (
  slot        name PRIMARY KEY,
  system      text NOT NULL,
  timeline    text NOT NULL,
  position    pg_lsn NOT NULL,
  mirrored    boolean NOT NULL, -- the slot gives nothing that a standby lacks
  stored_at   timestamptz NOT NULL,
  publication oid               -- that which the slot was made for
);

-- The messages of topics that Kafka has refused, which the relay tries again in this order.
CREATE TABLE @schema@.held (
  position    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id          text NOT NULL,
  topic       text NOT NULL,
  event_key   bytea NOT NULL,
  payload     bytea,
  contract    text NOT NULL,
  sequence    bigint,
  op          text,
  traceparent text,
  created_ms  bigint NOT NULL
);
CREATE INDEX ON @schema@.held (topic, position);

CREATE INDEX ON @schema@.claim_bodies (contract, key);

-- Layout 1 stored PostgreSQL's messages, which quote values.
UPDATE @schema@.quarantine q SET reason = 'the mapping fails on this row' WHERE q.reason !~ '^(must|the|a|JSON) ';

UPDATE @schema@.installation SET layout = 2 WHERE true;
upgraded := NOT fresh;
