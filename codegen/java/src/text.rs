//! Users' text in comments and literals. All of it is ASCII, because before Java 18 the compiler reads a file in the
//! machine's encoding.

/// A class file holds a constant of at most 65,535 bytes.
const LONGEST_CONSTANT: usize = 60_000;
const LINE: usize = 100;

/// A comment of paragraphs and then tags, each of which is its start and the user's text. Every line has `indent`.
pub fn javadoc(lines: &[String], tags: &[(String, String)], indent: &str) -> String {
    let mut out = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let is_paragraph = index > 0 && !line.is_empty() && lines[index - 1].is_empty();
        out.push(format!("{}{}", if is_paragraph { "<p>" } else { "" }, html(line)));
    }
    out.extend((!tags.is_empty()).then(String::new));
    out.extend(tags.iter().map(|(tag, text)| format!("{tag} {}", html(text))));
    match &out[..] {
        [line] => format!("{indent}/** {line} */"),
        _ => {
            let line = |line| format!("{}\n", format!("{indent} * {line}").trim_end());
            format!("{indent}/**\n{}{indent} */", String::from_iter(out.iter().map(line)))
        }
    }
}

/// The compiler reads `\u` even in a comment.
fn html(text: &str) -> String {
    let escaped = |c| match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '@' | '\\' => format!("&#{};", c as u32),
        _ => c.to_string(),
    };
    ascii(&String::from_iter(text.chars().map(escaped)).replace("*/", "*&#47;"))
}

/// Java and JSON have the same escape for the other characters.
fn ascii(text: &str) -> String {
    let unit = |unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(unit).collect()
}

/// JSON's escapes are Java's too, and it has short ones for the line ends, which would end the literal.
pub fn quoted(text: &str) -> String {
    ascii(&serde_json::Value::from(text).to_string())
}

/// An expression for JSON of any length, in text blocks. Compact JSON never has three quotes in a row.
pub fn json(value: &serde_json::Value, string: &str, indent: &str) -> String {
    let line = |line: &[u8]| {
        format!("{indent}{}\\\n", String::from_utf8_lossy(line).replace('\\', "\\\\"))
    };
    let block = |block: &[u8]| {
        format!("\"\"\"\n{}{indent}\"\"\"", String::from_iter(block.chunks(LINE).map(line)))
    };
    let text = ascii(&value.to_string());
    match &Vec::from_iter(text.as_bytes().chunks(LONGEST_CONSTANT).map(block))[..] {
        [only] => only.clone(),
        // The compiler would fold `+` into one constant.
        blocks => format!("{string}.join(\"\", {})", blocks.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_cannot_end_its_comment_or_start_a_tag() {
        let comment = javadoc(&[r"*/ \u002a/ {@code <b>} é".into()], &[], "");
        assert_eq!(comment, r"/** *&#47; &#92;u002a/ {&#64;code &lt;b&gt;} \u00e9 */");
    }

    #[test]
    fn a_literal_has_no_escape_that_the_compiler_reads_as_its_end() {
        assert_eq!(quoted("\"\n\\u0022😀"), r#""\"\n\\u0022\ud83d\ude00""#);
    }

    #[test]
    fn long_json_is_joined_when_the_program_runs() {
        let expression = json(&"x".repeat(2 * LONGEST_CONSTANT).into(), "String", "");
        assert!(expression.starts_with("String.join("));
        assert_eq!(expression.matches("\"\"\"\n").count(), 3);
    }
}
