//! Every format carries the witness of a difference.

use super::Change;
use serde_json::json;

#[test]
fn every_format_has_the_row_and_both_events() {
    let change = Change::of_shop("sqlite");
    change.migration("UPDATE item SET cents = 0 WHERE id = 4711;");
    for format in ["human", "github", "sarif", "junit", "markdown"] {
        let report = change.check_on("none", &["--format", format]).exits(1);
        report
            .says("and becomes 0")
            .says("row of item: ")
            .says("before: ")
            .says("after:  ")
            .says("003_change.sql")
            .says("pricing");
    }
    let report = change.check_on("none", &["--format", "json"]).exits(1).json();
    let finding = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["rule"] == "data-changed")
        .unwrap();
    let witness = &finding["witness"];
    assert_eq!(
        (&finding["path"], &finding["consumers"][0]["name"]),
        (&json!("cents"), &json!("pricing"))
    );
    assert_eq!((&witness["key"], &witness["after"]["cents"]), (&json!({"id": 4711}), &json!(0)));
    assert_eq!(witness["rows"][0]["values"]["cents"], witness["before"]["cents"]);
    assert_eq!(witness["difference"]["written"], witness["before"]["cents"]);
    assert_eq!(witness["statement"], "UPDATE item SET cents = 0 WHERE id = 4711");
}
