//! An append-only stream whose root is a view, and whose subqueries compare the inserted row's columns.

use super::{Site, messages};
use crate::operations::inserts::site::TABLES;

const MORE: &str = "
CREATE TABLE rate (id bigint NOT NULL PRIMARY KEY, member_id bigint NOT NULL, since date NOT NULL, floor decimal(6, 2) NOT NULL, name varchar(9) NOT NULL);
CREATE TABLE holiday (day date NOT NULL PRIMARY KEY);
CREATE TABLE sale (id bigint NOT NULL PRIMARY KEY, member_id bigint NOT NULL, day date NOT NULL, amount decimal(6, 2) NOT NULL);
CREATE INDEX rate_member ON rate (member_id);
CREATE INDEX sale_member ON sale (member_id);
CREATE INDEX activity_member ON activity (member_id);
CREATE VIEW booked AS SELECT s.id, s.member_id, s.day, s.amount, m.name FROM sale s JOIN member m ON m.id = s.member_id WHERE s.amount > 0;";
const SOLD: &str = "contract: sold\nowner: catalog\ntopic: sold\nkind: delta\nscope: internal\nkey: [name]
fields: {name: string, rate: optional<string>, festive: bool, earlier: list<date>}
source:
  table: booked
  where: not exists (select 1 from activity a where a.member_id = booked.member_id and a.action = 'ban')
  select:
    rate: (select r.name from rate r where r.member_id = booked.member_id and r.since <= booked.day and r.floor <= booked.amount order by r.since desc limit 1)
    festive: booked.day in (select day from holiday)
    earlier: {table: sale, match: sale.member_id = booked.member_id, where: sale.day < booked.day, value: sale.day, order_by: [sale.day desc], limit: 1}
";

pub fn through_a_view(mut site: Site) {
    site.run(MORE);
    site.run(
        "INSERT INTO rate VALUES (1, 1, '2024-01-01', 2.50, 'old'), (2, 1, '2024-02-01', 10.00, 'new');
         INSERT INTO holiday VALUES ('2024-02-02'); INSERT INTO sale VALUES (1, 1, '2023-12-31', 5.00)",
    );
    site.insert("(1, 2, 'ban', 1)");
    site.start_over(&format!("{TABLES}{MORE}"), &[("sold", SOLD)]);
    site.db("install").exits(0);
    assert_eq!(
        messages(&mut site),
        [r#"Ann {"name":"Ann","rate":null,"festive":false,"earlier":[]}"#]
    );
    site.run(
        "INSERT INTO sale VALUES (2, 1, '2024-02-02', 9.50); INSERT INTO sale VALUES (3, 1, '2024-02-03', 10.00);
         INSERT INTO sale VALUES (4, 1, '2024-03-01', 0), (5, 2, '2024-03-01', 1.00)",
    );
    // The event is of the row as it was inserted.
    site.run("UPDATE sale SET amount = 1.00 WHERE id = 3");
    let expected = [
        r#"Ann {"name":"Ann","rate":"old","festive":true,"earlier":["2023-12-31"]}"#,
        r#"Ann {"name":"Ann","rate":"new","festive":false,"earlier":["2024-02-02"]}"#,
    ];
    assert_eq!(messages(&mut site), expected);
    site.run("UPDATE rate SET name = 'other'; DELETE FROM holiday");
    assert_eq!(messages(&mut site), [""; 0]);
    site.is_settled();
}
