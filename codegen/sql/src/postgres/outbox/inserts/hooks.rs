//! The places where the fixed routines turn to those of append-only streams. A project with no such stream gets neither.

use crate::template::fill;

/// Each is a placeholder, its text without such streams, and its text with them. `@appends@` lists the contracts.
const HOOKS: &[(&str, &str, &str)] = &[
    (
        "write_inserts",
        "",
        "\n  IF target.contract = ANY (@appends@) THEN RETURN @schema@.append_events(target, keys, may_reject); END IF;",
    ),
    ("drain_inserts", "", include_str!("drain.sql")),
    (
        "verify_inserts",
        "",
        "\n  IF target.contract = ANY (@appends@) THEN\n    \
         RETURN QUERY SELECT * FROM @schema@.unpublished(target, keys);\n    RETURN;\n  END IF;",
    ),
    (
        "row_by_key",
        "'_row'",
        "CASE WHEN target.contract = ANY (@appends@) THEN '_image' ELSE '_row' END",
    ),
    // A restore must not repeat a whole history.
    ("restore_resends", "true", "c.contract <> ALL (@appends@)"),
    // No hash can show that a joined table is a copy. A new root is how such a table is rotated.
    (
        "swapped_inserts",
        "",
        "\n  IF target.contract = ANY (@appends@) THEN RETURN marker IS NOT NULL; END IF;",
    ),
    ("not_appends", "", " AND target.contract <> ALL (@appends@)"),
    ("erases_rows", "", "name = ANY (@appends@) OR "),
    (
        "emit_inserts",
        "",
        "\n  IF name = ANY (@appends@) THEN\n    \
         RAISE wrong_object_type USING MESSAGE = format('eventpact: only an insert makes an event of %s', name);\n  END IF;",
    ),
];

/// `appends` is the array of the append-only contracts, if there is one.
pub fn parts(schema: &str, appends: Option<&str>) -> Vec<(&'static str, String)> {
    let part = |&(name, without, with): &(&'static str, &str, &str)| match appends {
        None => (name, without.into()),
        Some(appends) => {
            (name, fill(with, &[("schema", schema.into()), ("appends", appends.into())]))
        }
    };
    HOOKS.iter().map(part).collect()
}
