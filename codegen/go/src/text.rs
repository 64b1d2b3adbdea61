//! Users' text as Go literals and comments, and the other things that gofmt is particular about.

use std::collections::BTreeSet;

pub fn quoted(text: &str) -> String {
    let is_plain = |c: char| matches!(c, ' '..='~');
    if text.contains('"') && text.chars().all(|c| is_plain(c) && c != '`') {
        return format!("`{text}`");
    }
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_plain(c) => c.to_string(),
        '\0'..='\u{FFFF}' => format!("\\u{:04x}", u32::from(c)),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escaped)))
}

/// The comment of a struct's field, with the advice if that is deprecated.
pub fn field_comment(lines: Vec<String>, deprecated: Option<&str>) -> String {
    printed(paragraphs(lines, deprecated), "\t")
}

/// The comment of a declaration. gofmt would turn doubled quotes into curly ones, and a lone phrase into a heading.
pub fn comment(lines: Vec<String>, deprecated: Option<&str>) -> String {
    let mut lines = paragraphs(lines, deprecated);
    for line in &mut lines {
        while line.contains("``") || line.contains("''") {
            *line = line.replace("``", "` `").replace("''", "' '");
        }
    }
    for at in 1..lines.len().saturating_sub(1) {
        let is_alone = lines[at - 1].is_empty() && lines[at + 1].is_empty();
        if is_alone && lines[at].ends_with(char::is_alphanumeric) {
            lines[at].push('.');
        }
    }
    printed(lines, "")
}

/// A backslash goes before a line that Go's tools would obey, or move as the definition of a link.
fn paragraphs(mut lines: Vec<String>, deprecated: Option<&str>) -> Vec<String> {
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    for line in &mut lines {
        let is_obeyed = ["+build", "go:build", "Deprecated:"].iter().any(|it| line.starts_with(it));
        if is_obeyed || line.starts_with('[') && line.contains("]:") {
            line.insert(0, '\\');
        }
    }
    if let Some(advice) = deprecated {
        let advice = if advice.is_empty() { "It may be removed." } else { advice };
        lines.extend([String::new(), format!("Deprecated: {advice}")]);
    }
    lines
}

fn printed(lines: Vec<String>, indent: &str) -> String {
    let line = |line: &String| format!("{indent}// {line}").trim_end().to_owned();
    Vec::from_iter(lines.iter().map(line)).join("\n")
}

/// The standard library's packages, and then the others. Empty if there are none.
pub fn imports(paths: &BTreeSet<&str>) -> String {
    let is_standard = |path: &str| !path.starts_with("contracts") && !path.contains('.');
    let group = |standard: bool| -> String {
        let paths = paths.iter().filter(|path| is_standard(path) == standard);
        paths.map(|path| format!("\t\"{path}\"\n")).collect()
    };
    let groups = Vec::from_iter([true, false].map(group).into_iter().filter(|it| !it.is_empty()));
    if groups.is_empty() { String::new() } else { format!("import (\n{})", groups.join("\n")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_holds_any_text() {
        assert_eq!(quoted(r#"{"a":"\n"}"#), r#"`{"a":"\n"}`"#);
        assert_eq!(quoted("\"`\\\r\u{FEFF}😀"), r#""\"`\\\u000d\ufeff\U0001f600""#);
    }

    #[test]
    fn a_description_is_never_obeyed() {
        let lines = ["Deprecated: no", "", "", "Title", "", "+build ignore"].map(String::from);
        let wanted = "// \\Deprecated: no\n//\n// Title.\n//\n// \\+build ignore";
        assert_eq!(comment(lines.into(), None), wanted);
    }
}
