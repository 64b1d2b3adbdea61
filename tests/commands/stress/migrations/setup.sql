-- What the store gains for migrations: partitions, and an owner that is no superuser.
DROP TABLE item_tag;
CREATE TABLE item_tag (item_id bigint NOT NULL, tag_id int NOT NULL, PRIMARY KEY (item_id, tag_id)) PARTITION BY RANGE (item_id);
CREATE INDEX item_tag_tag ON item_tag (tag_id);
CREATE TABLE item_tag_hot PARTITION OF item_tag FOR VALUES FROM (1) TO (100);
CREATE TABLE item_tag_cold PARTITION OF item_tag FOR VALUES FROM (100) TO (104);
CREATE TABLE item_tag_anchor PARTITION OF item_tag FOR VALUES FROM (200) TO (201);

CREATE ROLE @owner@ LOGIN REPLICATION PASSWORD 'secret';
CREATE ROLE @owner@_other;
ALTER DATABASE @database@ OWNER TO @owner@;
DO $$
DECLARE
  name text;
BEGIN
  FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
    EXECUTE format('ALTER TABLE %I OWNER TO @owner@', name);
  END LOOP;
END $$;
ALTER TYPE grade OWNER TO @owner@;
