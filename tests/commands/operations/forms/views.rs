//! A server keeps a view in its own spelling, which must mean what the migration meant.

use super::{Site, messages};
use crate::operations::inserts::site::TABLES;

const VIEWS: &str = "
CREATE INDEX activity_member ON activity (member_id);
CREATE TABLE badge (member_id bigint NOT NULL PRIMARY KEY, shown boolean NOT NULL, worth decimal(6, 2) NOT NULL, since date NOT NULL);
CREATE VIEW deed (id, who, what, size, label) AS
  SELECT a.id, upper(m.name), coalesce(a.note, 'none'), CASE WHEN a.points > 9 THEN 'big' ELSE 'small' END, concat(m.name, ':', a.action)
  FROM activity a JOIN member m ON m.id = a.member_id LEFT JOIN badge b ON b.member_id = m.id AND b.shown
  WHERE a.action IN ('post', 'vote') AND a.points BETWEEN 1 AND 50 AND NOT (m.name = 'Eve') AND a.action NOT IN ('x', 'y')
    AND m.name NOT LIKE 'bot%' AND (b.worth IS NULL OR b.worth > 0 AND b.since >= '2020-01-01') AND a.points <> -1
    AND a.points % 7 <> 0 AND a.points NOT BETWEEN 20 AND 30 AND (b.shown IS NULL OR b.shown = true) AND substring(a.action, 1, 2) <> 'zz'
    AND NOT EXISTS (SELECT 1 FROM activity o WHERE o.member_id = m.id AND o.action = 'ban');
CREATE VIEW feed AS SELECT d.*, (SELECT count(*) FROM activity o WHERE o.id = d.id) AS n FROM deed d;";
const FEED: &str = "contract: feed\nowner: catalog\ntopic: feed\nkey: [id]
fields: {id: int32, who: string, what: string, size: string, label: string, n: int32}
source: {table: feed, select: {id: 'cast(id as int32)', n: 'cast(n as int32)'}}\n";

pub fn from_a_snapshot(mut site: Site) {
    site.run(VIEWS);
    site.start_over(&format!("{TABLES}{VIEWS}"), &[("feed", FEED)]);
    site.db("install").exits(0);
    site.insert("(1, 1, 'post', 10), (2, 1, 'login', 1), (3, 2, 'vote', 2), (4, 2, 'ban', 1)");
    let event = r#"1 {"id":1,"who":"ANN","what":"none","size":"big","label":"Ann:post","n":1}"#;
    assert_eq!(messages(&mut site), [event]);
    site.db("status --check").exits(0);

    // The gate finds nothing to rehearse when the snapshot takes the migrations' place.
    let base = eventpact_tests::Scratch::copy_of(site.project.root());
    site.project.edit("eventpact.yaml", "[migrations]", "[schema.sql]");
    site.db("snapshot").exits(0);
    let against = ["check", "--against", base.root().to_str().unwrap(), "--scratch", "none"];
    site.project.run(&against).exits(0).never_says("rehearsed");
    site.db("install").exits(0);
    assert_eq!(messages(&mut site), [""; 0]);
    site.db("status --check").exits(0);

    let again = &VIEWS[VIEWS.find("CREATE VIEW").unwrap()..].replace("> 9", "> 10");
    site.run(&format!("DROP VIEW feed; DROP VIEW deed; {again}"));
    site.db("status --check")
        .exits(1)
        .says("feed@1 reads a view whose definition in the database differs");
    site.db("snapshot").exits(0);
    site.db("status --check").exits(1).never_says("definition in the database differs");
    site.db("install").exits(0);
    assert_eq!(messages(&mut site), [event.replace("big", "small")]);
    site.db("status --check").exits(0);
}
