//! Users' text as Python source. Both forms are string literals, so one escape serves for both.

use std::fmt::Write;

/// In single quotes if that saves escapes, as for JSON.
pub fn quoted(text: &str) -> String {
    let quote = if text.contains('"') { '\'' } else { '"' };
    format!("{quote}{}{quote}", escaped(text, |c| c == quote))
}

/// Without the indentation of its first line. The lines have no line ends.
pub fn docstring(lines: &[String], indent: &str) -> String {
    let text = lines.join("\n");
    let could_end = text.contains("\"\"\"") || text.ends_with('"');
    let line = |(index, line): (usize, &String)| {
        let indent = if index == 0 || line.is_empty() { "" } else { indent };
        format!("{indent}{}", escaped(line, |c| c == '"' && could_end))
    };
    let end = if lines.len() > 1 { format!("\n{indent}") } else { String::new() };
    format!("\"\"\"{}{end}\"\"\"", Vec::from_iter(lines.iter().enumerate().map(line)).join("\n"))
}

fn escaped(text: &str, is_quote: impl Fn(char) -> bool) -> String {
    let mut out = String::new();
    for c in text.chars() {
        if c == '\\' || is_quote(c) {
            out.extend(['\\', c]);
        } else if matches!(c, '"' | '\'') || c.escape_debug().len() == 1 {
            out.push(c);
        } else {
            write!(out, "\\U{:08x}", u32::from(c)).expect("a `String` takes every write");
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_its_literal() {
        assert_eq!(quoted("\"it's\" \\ é\n\u{200B}"), r#"'"it\'s" \\ é\U0000000a\U0000200b'"#);
        assert_eq!(docstring(&["a \"b\" \\".into()], ""), r#""""a "b" \\""""#);
        let lines = ["\"\"\"", "", "b"].map(String::from);
        assert_eq!(docstring(&lines, " "), "\"\"\"\\\"\\\"\\\"\n\n b\n \"\"\"");
    }
}
