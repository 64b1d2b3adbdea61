//! A lock's JSON as text: a line per key, and a line per element where a list holds objects.

use serde_json::Value;

pub fn print(value: &Value) -> String {
    let mut out = String::new();
    spread(value, 0, &mut out);
    out + "\n"
}

fn spread(value: &Value, depth: usize, out: &mut String) {
    let start_line = |index: usize, depth: usize, out: &mut String| {
        out.push_str(if index > 0 { ",\n" } else { "\n" });
        out.push_str(&"  ".repeat(depth));
    };
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            out.push('{');
            for (index, (key, value)) in entries.iter().enumerate() {
                start_line(index, depth + 1, out);
                out.push_str(&format!("{}: ", Value::from(key.as_str())));
                spread(value, depth + 1, out);
            }
            start_line(0, depth, out);
            out.push('}');
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                start_line(index, depth + 1, out);
                out.push_str(&item.to_string());
            }
            start_line(0, depth, out);
            out.push(']');
        }
        other => out.push_str(&other.to_string()),
    }
}

/// Gives `take` each byte of valid JSON, apart from the blanks between its tokens.
pub fn compact(json: &str, mut take: impl FnMut(u8)) {
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.find(|byte| *byte > b' ') {
        take(byte);
        let mut is_quoted = byte == b'"';
        while is_quoted && let Some(byte) = bytes.next() {
            take(byte);
            is_quoted = byte != b'"';
            if byte == b'\\' {
                bytes.next().into_iter().for_each(&mut take);
            }
        }
    }
}

#[test]
fn compacting_undoes_the_printing() {
    let value = serde_json::json!({"a b": ["\\", " \" é ", {"c": "\\\" "}], "d": {"e": 1.5}});
    let mut bytes = Vec::new();
    compact(&print(&value), |byte| bytes.push(byte));
    assert_eq!(bytes, value.to_string().into_bytes());
}
