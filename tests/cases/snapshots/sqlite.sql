CREATE TABLE z_item (
    id integer PRIMARY KEY AUTOINCREMENT,
    name text NOT NULL DEFAULT 'it''s; new', -- a comment
    size integer NOT NULL CHECK (size < 100),
    twice integer GENERATED ALWAYS AS (size * 2) STORED
) STRICT;
CREATE TABLE "a log" (item_id integer NOT NULL REFERENCES z_item, said text);
CREATE UNIQUE INDEX named ON z_item (lower(name)) WHERE size > 0 -- ends in a comment
;
CREATE TRIGGER note AFTER INSERT ON z_item BEGIN INSERT INTO "a log" VALUES (NEW.id, NEW.name); END;
CREATE VIEW z_view AS SELECT id, twice FROM z_item;
CREATE VIEW a_view AS SELECT z_view.*, said FROM z_view JOIN "a log" ON item_id = id -- so does this
;
-- probe
INSERT INTO z_item (size) VALUES (2);
INSERT OR IGNORE INTO z_item (size) VALUES (3);
SELECT * FROM a_view;
-- prints
-- 1|4|it's; new
