CREATE EXTENSION citext;
CREATE EXTENSION btree_gist;
CREATE SCHEMA "Odd; name";
CREATE COLLATION plain (lc_collate = 'C', lc_ctype = 'C');
CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, language = 'english');
CREATE TEXT SEARCH CONFIGURATION words (PARSER = default);
ALTER TEXT SEARCH CONFIGURATION words ADD MAPPING FOR asciiword WITH stems, simple;
CREATE TYPE z_state AS ENUM ('draft', 'it''s live');
ALTER TYPE z_state ADD VALUE 'held' BEFORE 'it''s live';
CREATE FUNCTION is_even(n integer) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT n % 2 = 0';
CREATE DOMAIN y_even AS integer NOT NULL DEFAULT 2 CHECK (is_even(VALUE));
CREATE DOMAIN x_states AS z_state[];
CREATE TYPE pair AS (a y_even, b text);
CREATE TYPE span AS RANGE (subtype = numeric);
CREATE TABLE item (
    id bigint GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 5) PRIMARY KEY,
    number serial,
    name citext NOT NULL UNIQUE,
    code text COLLATE plain DEFAULT E'a\\b;\n',
    size y_even,
    twice integer GENERATED ALWAYS AS (size * 2) STORED,
    states x_states,
    both_of pair,
    during span,
    since timestamptz DEFAULT '2020-01-01 00:00+02',
    place bigint,
    CHECK (size < 100),
    EXCLUDE USING gist (number WITH =, during WITH &&)
);
ALTER TABLE item ADD UNIQUE (id);
ALTER TABLE item ADD CONSTRAINT later CHECK (number > 0) NOT VALID;
CREATE INDEX ON item USING gin (to_tsvector('words', code)) WHERE size > 0;
-- The table's default needs a routine that needs the table.
CREATE FUNCTION next_place() RETURNS bigint STABLE LANGUAGE sql BEGIN ATOMIC SELECT count(*) + 1 FROM item; END;
ALTER TABLE item ALTER place SET DEFAULT next_place();
CREATE FUNCTION all_items() RETURNS SETOF item LANGUAGE sql AS 'SELECT * FROM item';
CREATE AGGREGATE product(integer) (SFUNC = int4mul, STYPE = integer, INITCOND = '1');
CREATE OPERATOR ### (FUNCTION = is_even, RIGHTARG = integer);
CREATE TABLE "Odd; name"."log ""of"" it" (
    item_id bigint NOT NULL REFERENCES item ON DELETE CASCADE,
    day date NOT NULL DEFAULT '2021-05-05',
    PRIMARY KEY (item_id, day)
) PARTITION BY RANGE (day);
CREATE INDEX ON "Odd; name"."log ""of"" it" (day);
CREATE TABLE a_log PARTITION OF "Odd; name"."log ""of"" it" FOR VALUES FROM ('2021-01-01') TO ('2022-01-01');
CREATE TABLE b_log PARTITION OF "Odd; name"."log ""of"" it" DEFAULT;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO "Odd; name"."log ""of"" it" (item_id) VALUES (NEW.id); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON item FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER off AFTER INSERT ON item FOR EACH ROW EXECUTE FUNCTION note();
ALTER TABLE item DISABLE TRIGGER off;
CREATE RULE keep AS ON DELETE TO item DO INSTEAD NOTHING;
CREATE VIEW z_view AS SELECT id, name, product(size) AS sizes FROM item GROUP BY id;
CREATE VIEW a_view AS SELECT *, ### sizes AS even FROM z_view;
CREATE MATERIALIZED VIEW kept AS SELECT id FROM a_view;
CREATE UNIQUE INDEX ON kept (id);
-- probe
INSERT INTO item (name, size) VALUES ('Kettle', 4);
INSERT INTO item (name, states) VALUES ('Pot', '{held}');
DELETE FROM item;
SELECT id, number, twice, place, length(code), states FROM all_items() ORDER BY id;
SELECT * FROM a_view WHERE name = 'KETTLE';
SELECT count(*), enum_range(NULL::z_state), to_tsvector('words', 'kettles') FROM a_log;
SELECT proname, provolatile FROM pg_proc WHERE proname IN ('is_even', 'next_place', 'note') ORDER BY 1;
-- prints
-- 10|1|8|1|5|
-- 15|2|4|2|5|{held}
-- 10|Kettle|4|t
-- 2|{draft,held,"it's live"}|'kettl':1
-- is_even|i
-- next_place|s
-- note|v
