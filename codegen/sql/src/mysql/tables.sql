-- One row for each Kafka message, with its exact bytes. BLACKHOLE takes no expression as a default.
CREATE TABLE IF NOT EXISTS @prefix@_outbox (
  `position`  bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
  id          char(36) NOT NULL,
  topic       varchar(255) NOT NULL,
  event_key   longblob NOT NULL,
  payload     longblob, -- null is a tombstone
  contract    varchar(255) NOT NULL,
  `sequence`  bigint,
  op          varchar(6),
  traceparent varchar(55),
  created_at  datetime(6) NOT NULL
) ENGINE = @storage@ DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

SET @eventpact_change = coalesce((
  SELECT 'ALTER TABLE @prefix@_outbox ENGINE = @storage@' FROM information_schema.tables
  WHERE table_schema = database() AND table_name = '@prefix@_outbox' AND engine <> '@storage@'
), 'DO 0');
PREPARE eventpact_change FROM @eventpact_change;
EXECUTE eventpact_change;
DEALLOCATE PREPARE eventpact_change;

CREATE TABLE IF NOT EXISTS @prefix@_bindings (
  contract varchar(255),
  `schema` varchar(64),
  id       int unsigned NOT NULL,
  lender   varchar(64), -- the earlier schema whose id it uses until it has its own
  PRIMARY KEY (contract, `schema`)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

SET @eventpact_change = (
  SELECT IF(count(*) = 0, 'ALTER TABLE @prefix@_bindings ADD lender varchar(64)', 'DO 0') FROM information_schema.columns
  WHERE table_schema = database() AND table_name = '@prefix@_bindings' AND column_name = 'lender'
);
PREPARE eventpact_change FROM @eventpact_change;
EXECUTE eventpact_change;
DEALLOCATE PREPARE eventpact_change;

-- Periods in which a contract's events had one revision, one topic and the same ids. A drain starts them.
CREATE TABLE IF NOT EXISTS @prefix@_epochs (
  contract     varchar(255),
  since        bigint,      -- its sequences are at least this, and those of earlier epochs are below
  revision     varchar(64), -- the digest of its messages; null once something else has written the topic
  topic        varchar(255) NOT NULL,
  value_schema varchar(64),
  value_id     int unsigned,
  key_id       int unsigned,
  PRIMARY KEY (contract, since)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What was last published for each key. Rows outlive deletes.
CREATE TABLE IF NOT EXISTS @prefix@_state (
  contract   varchar(255),
  key_hash   binary(32), -- SHA-256 of the key, which may be too long for an index
  `key`      longtext NOT NULL,
  source     longtext,   -- the key as the table holds it, in the form of a mark
  `sequence` bigint NOT NULL DEFAULT 0,
  hash       binary(32), -- null while the key is not in the stream
  kept       longblob,   -- the last state, for `before`
  read_at    datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
  PRIMARY KEY (contract, key_hash),
  KEY (contract, read_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS @prefix@_quarantine (
  contract       varchar(255),
  key_hash       binary(32),
  `key`          longtext NOT NULL,
  field          longtext,
  reason         longtext NOT NULL,
  quarantined_at datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
  PRIMARY KEY (contract, key_hash)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Each key has its own copy of a body, so that a key can be erased.
CREATE TABLE IF NOT EXISTS @prefix@_claim_bodies (
  uri        varchar(400),
  contract   varchar(255) NOT NULL,
  key_hash   binary(32),
  body       longblob NOT NULL,
  created_at datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
  PRIMARY KEY (uri, key_hash)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

SET @eventpact_change = (
  SELECT IF(count(*) = 0, 'CREATE INDEX of_key ON @prefix@_claim_bodies (contract, key_hash)', 'DO 0')
  FROM information_schema.statistics
  WHERE table_schema = database() AND table_name = '@prefix@_claim_bodies' AND index_name = 'of_key'
);
PREPARE eventpact_change FROM @eventpact_change;
EXECUTE eventpact_change;
DEALLOCATE PREPARE eventpact_change;

-- Sweeps: orders to compare every key of a contract with the tables.
CREATE TABLE IF NOT EXISTS @prefix@_backfills (
  contract varchar(255) PRIMARY KEY,
  stamp    text NOT NULL,    -- its cause
  resume   longtext NOT NULL -- who does it, and how far it is
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What the catalog showed when it was last compared.
CREATE TABLE IF NOT EXISTS @prefix@_facts (
  contract varchar(255),
  kind     varchar(16),
  source   varchar(64),
  name     varchar(64),
  fact     longtext NOT NULL,
  PRIMARY KEY (contract, kind, source, name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What triggers note: the rows with this value have changed, and this route leads from them to events.
CREATE TABLE IF NOT EXISTS @prefix@_queue (
  contract    varchar(255),
  id          bigint unsigned, -- from uuid_short(): AUTO_INCREMENT takes a table lock in INSERT ... SELECT
  route       varchar(32) NOT NULL,
  value       longtext,
  reason      varchar(255),
  traceparent varchar(56),
  marked_at   datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
  PRIMARY KEY (contract, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The relay that has worked last, and what it has to say.
CREATE TABLE IF NOT EXISTS @prefix@_relay (
  id         int PRIMARY KEY,
  name       text NOT NULL,
  token      char(36), -- tells one turn of a relay from the next; null once it has stopped
  started_at datetime(6) NOT NULL,
  seen_at    datetime(6) NOT NULL,
  held       bigint NOT NULL,
  problems   longtext NOT NULL, -- one on each line
  sends_to   text               -- the cluster's id and the topics' prefix
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The messages of topics that Kafka has refused, which the relay tries again in this order.
CREATE TABLE IF NOT EXISTS @prefix@_held (
  `position`  bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
  id          char(36) NOT NULL,
  topic       varchar(255) NOT NULL,
  event_key   longblob NOT NULL,
  payload     longblob,
  contract    varchar(255) NOT NULL,
  `sequence`  bigint,
  op          varchar(6),
  traceparent varchar(55),
  created_ms  bigint NOT NULL,
  KEY (topic, `position`)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
