CREATE TABLE z_item (
    id int AUTO_INCREMENT PRIMARY KEY,
    name varchar(40) NOT NULL DEFAULT 'it''s; \\ new',
    state enum('draft', 'live') NOT NULL DEFAULT 'draft',
    size int NOT NULL CHECK (size < 100),
    twice int GENERATED ALWAYS AS (size * 2) STORED
);
CREATE TABLE `a log` (item_id int NOT NULL, said varchar(40), FOREIGN KEY (item_id) REFERENCES z_item (id));
CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2;
DELIMITER //
CREATE FUNCTION half(n int) RETURNS int DETERMINISTIC BEGIN RETURN n DIV 2; END//
CREATE TRIGGER z_first BEFORE INSERT ON z_item FOR EACH ROW SET NEW.size = NEW.size + 1//
CREATE TRIGGER a_second BEFORE INSERT ON z_item FOR EACH ROW SET NEW.size = NEW.size * 10//
SET sql_mode = 'PIPES_AS_CONCAT'//
CREATE TRIGGER note AFTER INSERT ON z_item FOR EACH ROW BEGIN
    INSERT INTO `a log` VALUES (NEW.id, 'it''s ' || NEW.state); -- with a comment
END//
DELIMITER ;
CREATE VIEW z_view AS SELECT id, half(twice) AS size FROM z_item;
CREATE VIEW a_view AS SELECT z_view.*, said FROM z_view JOIN `a log` ON item_id = id;
-- probe
INSERT INTO z_item (size) VALUES (2);
SELECT concat_ws('|', id, size, said) FROM a_view;
SELECT char_length(name) FROM z_item;
-- prints
-- 1|30|it's draft
-- 11
