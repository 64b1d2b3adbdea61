//! Random writes to the tables. Ids are few, so that rows meet.

use fastrand::Rng;
use serde_json::json;

/// Each table, its highest id, and its other columns with the kind of their values. A `?` may be null.
#[rustfmt::skip]
pub const TABLES: [(&str, u32, &str); 6] = [
    ("author", 4, "name:text email:text? born:date? data:json?"),
    ("post", 7, "author_id:4 editor_id:5? title:text score:int price:dec? published:time edited:time? data:json? hidden:bool"),
    ("reply", 16, "post_id:6 author_id:4? body:text? stars:int? tip:dec sent:time"),
    ("vote", 14, "reply_id:9 weight:int"),
    ("tag", 4, "name:text"),
    ("post_tag", 10, "post_id:6 tag_id:4"),
];
const TEXTS: [&str; 9] = ["a", "Ada", "an e", "banana b", "É1 x22", "", "o''neil-ann", "B", "a  b"];

pub fn columns(table: usize) -> Vec<(&'static str, &'static str)> {
    TABLES[table].2.split(' ').map(|column| column.split_once(':').unwrap()).collect()
}

fn value(kind: &str, random: &mut Rng) -> String {
    let mut day = || {
        format!(
            "{}-{:02}-{}",
            random.choice([2000, 2023, 2024]).unwrap(),
            random.choice([1, 3, 12]).unwrap(),
            random.u8(29..=31)
        )
    };
    let day = day();
    match kind.trim_end_matches('?') {
        _ if kind.ends_with('?') && random.u8(..4) == 0 => "NULL".into(),
        "text" => format!("'{}'", random.choice(TEXTS).unwrap()),
        "int" => random.i8(-4..6).to_string(),
        "dec" => format!("{}.{:02}", random.i8(-9..99), random.u8(..100)),
        "bool" => (random.u8(..4) == 0).to_string(),
        "date" => format!("'{day}'"),
        "time" => format!(
            "'{day} {:02}:30:07{}'",
            random.u8(..24),
            random.choice(["", ".25", ".000125"]).unwrap()
        ),
        "json" => {
            let tags = &["a", "b c", "é"][..random.usize(..4)];
            let items = [json!({"k": "x", "q": random.u8(1..4)}), json!({"k": "y", "q": null})];
            let mut all = json!({"n": random.i8(..), "s": "an", "on": day, "tags": tags, "dims": {"w": random.u8(..), "h": -1}, "items": items[..random.usize(..3)]});
            all.as_object_mut().unwrap().retain(|_, _| random.u8(..4) > 0);
            format!("'{all}'")
        }
        highest => random.u32(1..=highest.parse().unwrap()).to_string(),
    }
}

fn insert(table: usize, id: u32, random: &mut Rng) -> String {
    let values = Vec::from_iter(columns(table).into_iter().map(|(_, kind)| value(kind, random)));
    format!("INSERT INTO {} VALUES ({id}, {});", TABLES[table].0, values.join(", "))
}

pub fn first_rows(random: &mut Rng) -> String {
    let rows = (0..TABLES.len()).flat_map(|table| (2..=TABLES[table].1).map(move |id| (table, id)));
    rows.map(|(table, id)| insert(table, id, random)).collect()
}

/// An insert may find its id taken.
pub fn statement(random: &mut Rng) -> String {
    let table = random.usize(..TABLES.len());
    let ((name, highest, _), (column, kind)) =
        (TABLES[table], random.choice(columns(table)).unwrap());
    let id = random.u32(1..=highest);
    match random.u8(..8) {
        0 => format!("DELETE FROM {name} WHERE id = {id};"),
        1 => insert(table, 1, random),
        2 => format!("DELETE FROM {name} WHERE id = {id}; {}", insert(table, id, random)),
        3 => format!(
            "UPDATE {name} SET {column} = {} WHERE id % 3 = {};",
            value(kind, random),
            id % 3
        ),
        _ => format!("UPDATE {name} SET {column} = {} WHERE id = {id};", value(kind, random)),
    }
}
