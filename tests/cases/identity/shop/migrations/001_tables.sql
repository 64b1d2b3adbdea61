CREATE TABLE item (id bigint PRIMARY KEY, name text NOT NULL);

-- Its primary key holds the item.
CREATE TABLE tag (item_id bigint NOT NULL, word text NOT NULL, rank int NOT NULL DEFAULT 0, PRIMARY KEY (item_id, rank));

-- Its primary key does not, so the install sets FULL.
CREATE TABLE line (id bigint PRIMARY KEY, item_id bigint NOT NULL, word text NOT NULL);

-- The same, with an index as its identity, as pg_dump writes one.
CREATE TABLE note (id bigint PRIMARY KEY, item_id bigint NOT NULL, word text NOT NULL, shard int NOT NULL DEFAULT 0);
CREATE UNIQUE INDEX note_identity ON public.note USING btree (id, item_id, shard);
ALTER TABLE ONLY public.note REPLICA IDENTITY USING INDEX note_identity;

CREATE TABLE stock (item_id bigint PRIMARY KEY, word text NOT NULL) PARTITION BY RANGE (item_id);
CREATE TABLE stock_low PARTITION OF stock FOR VALUES FROM (0) TO (100);
CREATE TABLE stock_high PARTITION OF stock FOR VALUES FROM (100) TO (200);

CREATE TABLE audit (id bigint PRIMARY KEY, word text);
