//! The page that `explain` prints for a contract.

use eventpact_check::design::profile::{Estimate, Profile, Relation, rounded};
use eventpact_check::violations::Violation;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::Stream;
use eventpact_model::syntax::{Capture, OnViolation, Source};
use serde_json::json;

const WEAKER: &str = "A stream processor writes the events. They can show intermediate states, with values that the tables never held at the same time.\n\
    They have no transaction boundaries, and no sequence header.";

pub fn page(
    Entry { contract, source, .. }: &Entry,
    profile: &Profile,
    unused: &[String],
    sections: &str,
    is_live: bool,
    seconds: Option<f64>,
) -> String {
    let appends = contract.stream == Stream::AppendOnly && profile.capture.is_some();
    let capture = match (profile.capture, source) {
        (Some(Capture::Queue), _) if appends => {
            "A transaction queues the rows that it inserts, and a drain writes their events."
        }
        (Some(Capture::Commit), _) => "The transaction that changes the rows writes the events.",
        (Some(Capture::Queue), _) => {
            "A transaction queues the keys that it changes, and a drain writes their events."
        }
        (Some(Capture::Log), _) => {
            "The relay reads the changes from the write-ahead log, and writes their events. Transactions run no trigger."
        }
        (Some(Capture::Manual), _) => {
            "The application reports each key that changed. No change causes an event by itself."
        }
        (Some(Capture::Stream), _) => WEAKER,
        (None, Some(Source::Streams(_))) => {
            "A stream processor writes one event for each driving event, with the joined facts as they were at that event's time.\n\
            A change to a fact re-emits nothing. A fact that arrives late is missed, and there is no sequence header."
        }
        (None, _) => "The application builds the events.",
    };
    let mut page = format!(
        "{}: {} on {}, owned by {}\nReaders: {}\n{capture}\n",
        contract.reference(),
        contract.kind,
        contract.topic,
        contract.owner,
        contract.audience()
    );
    if !unused.is_empty() {
        page += &format!("No declared consumer uses: {}\n", unused.join(", "));
    }
    let lineage =
        profile.lineage.iter().filter(|(_, columns)| !columns.is_empty()).map(|(path, columns)| {
            vec![
                path.clone(),
                Vec::from_iter(columns.iter().map(|it| format!("{}.{}", it.table, it.column)))
                    .join(", "),
            ]
        });
    page += &section("Lineage", lineage);
    let relations = || profile.relations.iter();
    let causes = match appends {
        true => "Only an insert into the first table causes an event, which reads these columns",
        false => "An insert, a delete, or a change to these columns causes events",
    };
    page += &section(causes, relations().map(|it| vec![name(it), it.columns.join(", ")]));
    page += sections;

    let figure = |value: Option<f64>| Estimate::from(value).to_string();
    let cost = |it: &Relation| {
        let share = it.events_per_day.zip(profile.events_per_day.value().filter(|all| *all > 0.0));
        let share =
            share.map_or("unknown".into(), |(own, all)| format!("{:.0}%", 100.0 * own / all));
        let cardinality = json!(it.cardinality()).as_str().unwrap_or_default().to_owned();
        vec![
            name(it),
            cardinality,
            figure(it.rows_read),
            figure(it.writes_per_day),
            figure(it.fan_out),
            figure(it.events_per_day),
            share,
            figure(it.bytes.value()),
        ]
    };
    let head = [
        "",
        "rows",
        "rows read",
        "writes a day",
        "keys per write",
        "events a day",
        "share",
        "bytes",
    ]
    .map(String::from)
    .to_vec();
    page += &section(
        "Cost of each table",
        relations().take(1).map(|_| head.clone()).chain(relations().map(cost)),
    );
    let totals = [
        ("bytes per event", profile.event_bytes),
        ("events a day", profile.events_per_day),
        ("bytes a day", profile.bytes_per_day()),
    ];
    let reads = relations().next().map(|_| ("rows read per event", profile.rows_read));
    page += &section(
        "Estimates",
        reads.into_iter().chain(totals).map(|(label, value)| vec![label.into(), value.to_string()]),
    );
    let advice = |it: &Relation| {
        it.advice().map(|(advice, reason)| vec![name(it), format!("{advice}: {reason}")])
    };
    page += &section(
        "Advice, which also holds for a document store that is fed from the topic",
        relations().filter_map(advice),
    );
    page.extend(profile.capture_advice().map(|advice| format!("\nCapture: {advice}\n")));

    let source = match (is_live, seconds) {
        _ if profile.relations.is_empty() => return page,
        (false, _) => "Figures are from `database.tables`.".into(),
        (true, None) => "Row counts are from the database. Write rates are from `database.tables`; on PostgreSQL, --sample measures them.".into(),
        (true, Some(seconds)) => format!("Figures are from the database, with writes counted over {} seconds.", rounded(seconds)),
    };
    page + &format!(
        "\n{source} The estimates count every write, so the real number is smaller if a `where` filters rows or writes change only unmapped columns.\n"
    )
}

pub fn violations(action: OnViolation, possible: &[Violation]) -> String {
    let (title, none) = match action {
        OnViolation::Reject => ("What `reject` can refuse", "`reject` can refuse nothing"),
        OnViolation::Quarantine => {
            ("What `quarantine` can hold back", "`quarantine` can hold back nothing")
        }
    };
    if possible.is_empty() {
        return format!("\n{none}: the contract holds every value of its columns' types.\n");
    }
    let row = |it: &Violation| {
        let columns = it.columns.iter().map(|it| format!("{}.{}", it.table, it.column));
        let parts = [Vec::from_iter(columns).join(", "), it.reason.clone()];
        let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
        vec![it.field.clone().unwrap_or_else(|| "(the row)".into()), parts.join(": ")]
    };
    section(title, possible.iter().map(row))
}

fn name(Relation { alias, table, .. }: &Relation) -> String {
    if alias == table { table.clone() } else { format!("{table} as {alias}") }
}

/// Nothing, without rows.
pub fn section(title: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows = Vec::from_iter(rows);
    let Some(first) = rows.first() else { return String::new() };
    let widths = Vec::from_iter(
        (0..first.len())
            .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)),
    );
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.chars().count())));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    format!("\n{title}\n{}", rows.iter().map(line).collect::<String>())
}
