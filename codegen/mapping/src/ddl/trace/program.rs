//! Reads a migration in any language, as far as that takes no grammar: its words, its constants and the SQL in its
//! strings. What it finds chooses rows and places findings, and never shows that a change is safe.

use crate::ddl::Script;
use eventpact_model::database::Dialect;
use eventpact_model::database::history::mentions;
use eventpact_model::diagnostic::{SourceFile, Span};
use std::collections::HashSet;
use std::ops::Range;

/// Of a string that may be a column's value.
const LONGEST_CONSTANT: usize = 80;
/// The arguments of ORMs whose values describe a table or a migration, and are in no row.
const DESCRIPTIVE: &str = "revision down_revision max_length max_digits decimal_places length precision scale \
    verbose_name help_text comment model_name related_name old_name new_name new_column_name db_table to";

#[derive(Clone, Debug, PartialEq)]
pub enum Lexeme {
    Word(String),
    Text(String),
    Number(String),
    Sign(String),
}

impl Lexeme {
    /// The names that it may stand for, each [`plain`]. Django joins several with `__`.
    pub(super) fn words(&self) -> Vec<String> {
        match self {
            Self::Word(text) | Self::Text(text) => text.split("__").map(plain).collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn operator(&self) -> Option<&'static str> {
        let spelling = match self {
            Self::Word(word) => word.rsplit("__").next()?,
            Self::Sign(sign) => sign,
            _ => return None,
        };
        let all = [(">", "gt"), (">=", "gte"), ("<", "lt"), ("<=", "lte")];
        all.into_iter()
            .find(|(sign, word)| [*sign, *word].contains(&spelling))
            .map(|(sign, _)| sign)
    }
}

/// The same for `unit_price` and `unitPrice`.
pub(super) fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

pub struct Reading {
    /// The file with nothing left but its SQL, each statement in its place.
    pub(super) sql: Script,
    /// The code between blank lines, without SQL and descriptions.
    pub(super) passages: Vec<Vec<Lexeme>>,
    /// Those in strings too, each [`plain`].
    words: HashSet<String>,
}

impl Reading {
    pub(super) fn names(&self, name: &str) -> bool {
        self.words.contains(&plain(name))
    }

    /// Also by a model's name: `OrderLine` for `shop_orderline` or `order_lines`.
    pub fn names_table(&self, table: &str) -> bool {
        let ends = table.match_indices('_').map(|(at, _)| &table[at + 1..]).chain([table]);
        ends.into_iter().any(|end| {
            let stems = [("", ""), ("s", ""), ("es", ""), ("ies", "y")].into_iter();
            stems
                .filter_map(|(plural, own)| Some(format!("{}{own}", end.strip_suffix(plural)?)))
                .any(|it| self.names(&it))
        })
    }
}

fn is_sql_file(script: &Script) -> bool {
    script.name.to_lowercase().ends_with(".sql")
}

/// Each lexeme with its place, which for a string is that of its content. Comments are left out.
fn lexemes(script: &Script) -> Vec<(Lexeme, Range<usize>)> {
    let text = &*script.file.text;
    let comments: &[&str] = match script.name.rsplit('.').next() {
        _ if is_sql_file(script) => &["--"],
        Some("py" | "rb" | "sh" | "exs" | "ini" | "toml" | "txt" | "yaml" | "yml") => &["#"],
        _ => &["//"],
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let until = |test: &dyn Fn(char) -> bool| at + rest.find(test).unwrap_or(rest.len());
        let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|it| rest.starts_with(it));
        // Ruby's `<<~SQL` runs to the line that has only its tag.
        let heredoc = rest.strip_prefix("<<~").or(rest.strip_prefix("<<-")).and_then(|after| {
            let tag = after.trim_start_matches(['\'', '"']).split(|c| !is_word(c)).next()?;
            let start = at + rest.find('\n')?;
            let lines = text[start..].split_inclusive('\n').take_while(|line| line.trim() != tag);
            Some(start..start + lines.map(str::len).sum::<usize>()).filter(|_| !tag.is_empty())
        });
        let (make, range, next): (fn(String) -> Lexeme, _, _) = if let Some(range) = heredoc {
            (Lexeme::Text, range.clone(), range.end)
        } else if let Some(quote) = quote {
            let (start, mut is_escaped) = (at + quote.len(), false);
            let end = text[start..].char_indices().find(|(offset, c)| {
                let ends = !is_escaped && text[start + offset..].starts_with(quote);
                is_escaped = !is_escaped && *c == '\\';
                ends
            });
            let end = end.map_or(text.len(), |(offset, _)| start + offset);
            (Lexeme::Text, start..end, text.len().min(end + quote.len()))
        } else if comments.iter().any(|it| rest.starts_with(it)) {
            at = until(&|c| c == '\n');
            continue;
        } else if first.is_whitespace() || first == ',' {
            at += first.len_utf8();
            continue;
        } else {
            let (make, end): (fn(String) -> Lexeme, _) = match first {
                '0'..='9' => {
                    (Lexeme::Number, until(&|c| !c.is_ascii_digit() && c != '.' && c != '_'))
                }
                '<' | '>' | '=' | '!' => (Lexeme::Sign, until(&|c| !"<>=!".contains(c))),
                _ if is_word(first) => (Lexeme::Word, until(&|c| !is_word(c))),
                _ => (Lexeme::Sign, at + first.len_utf8()),
            };
            (make, at..end, end)
        };
        found.push((make(text[range.clone()].replace('\r', "")), range));
        at = next;
    }
    found
}

/// Whether two files differ only in comments, layout and the kind of their quotes.
pub fn is_same_code(a: &Script, b: &Script) -> bool {
    let [a, b] = [a, b].map(|script| lexemes(script).into_iter().map(|(lexeme, _)| lexeme));
    a.eq(b)
}

fn writes_rows(text: &str) -> bool {
    let text = text.to_lowercase();
    let verb = text.split_whitespace().next().unwrap_or_default();
    ["update", "insert", "delete", "merge", "with", "do"].contains(&verb)
        && ["set", "into", "from"].iter().any(|word| mentions(&text, word))
}

pub fn read(script: &Script, dialect: Dialect) -> Reading {
    let (text, all) = (&script.file.text, lexemes(script));
    let names = all.iter().flat_map(|(_, range)| {
        text[range.clone()].split(|c: char| !c.is_alphanumeric() && c != '_')
    });
    let words =
        names.flat_map(|name| name.split("__")).filter(|it| !it.is_empty()).map(plain).collect();
    if is_sql_file(script) {
        return Reading {
            sql: Script::sql(script.file.clone(), dialect),
            passages: Vec::new(),
            words,
        };
    }
    let mut sql = Vec::from_iter(text.bytes().map(|byte| if byte == b'\n' { byte } else { b' ' }));
    let mut passages = vec![Vec::new()];
    // Strings that follow each other are one, unless a comma parts them.
    let continues = |(a, before): &(Lexeme, Range<usize>), (b, after): &(Lexeme, Range<usize>)| {
        matches!((a, b), (Lexeme::Text(_), Lexeme::Text(_)))
            && !text[before.end..after.start].contains(',')
    };
    let mut end = 0;
    for run in all.chunk_by(continues) {
        let (start, last) = (run[0].1.start, run[run.len() - 1].1.end);
        if text[end..start].replace([' ', '\r', '\t'], "").contains("\n\n") {
            passages.push(Vec::new());
        }
        end = last;
        let whole = String::from_iter(run.iter().map(|(_, range)| &text[range.clone()]));
        let passage = passages.last_mut().expect("there is a first");
        let is_described = matches!(&passage[..], [.., Lexeme::Word(name), Lexeme::Sign(_)]
            if DESCRIPTIVE.split_whitespace().any(|it| it == name));
        match &run[0].0 {
            Lexeme::Text(_) if writes_rows(&whole) => {
                for (_, range) in run {
                    let own = text[range.clone()]
                        .replace("\\n", "  ")
                        .replace("\\\"", " \"")
                        .replace("\\'", " '");
                    sql[range.clone()].copy_from_slice(own.as_bytes());
                }
                sql.get_mut(last).into_iter().for_each(|byte| *byte = b';');
            }
            Lexeme::Text(_) if whole.len() > LONGEST_CONSTANT || whole.contains('\n') => {}
            Lexeme::Text(_) | Lexeme::Number(_) if is_described => {}
            Lexeme::Text(_) => passage.push(Lexeme::Text(whole)),
            Lexeme::Number(digits) => {
                let is_negative =
                    text[..start].strip_suffix('-').is_some_and(|it| it.ends_with([' ', '=', '(']));
                let digits =
                    format!("{}{}", if is_negative { "-" } else { "" }, digits.replace('_', ""));
                let digits = digits.trim_end_matches('.');
                passage.extend(digits.parse::<f64>().ok().map(|_| Lexeme::Number(digits.into())));
            }
            other => passage.push(other.clone()),
        }
    }
    let file = SourceFile::new(&script.file.path, String::from_utf8_lossy(&sql));
    Reading { sql: Script { tool: None, ..Script::sql(file, dialect) }, passages, words }
}

/// The first line of code that names one of the columns, and by choice one that seems to write it.
pub fn line_about(files: &[Script], columns: &[&str]) -> Option<Span> {
    let mut lines = Vec::new();
    for script in files {
        let text = &script.file.text;
        let is_code = |(lexeme, range): &(Lexeme, Range<usize>)| {
            let own = &text[range.clone()];
            !matches!(lexeme, Lexeme::Text(_)) || !own.trim().contains(' ') || writes_rows(own)
        };
        for (_, range) in lexemes(script).into_iter().filter(is_code) {
            let mut start = range.start;
            for piece in text[range].split_inclusive('\n') {
                let names = piece.to_lowercase().replace("__", " ");
                if columns.iter().any(|column| mentions(&names, column)) {
                    let before = text[..start].rfind('\n').map_or(0, |at| at + 1);
                    let line = text[before..].lines().next().unwrap_or_default();
                    let indent = line.len() - line.trim_start().len();
                    lines.push(script.file.span(before + indent..before + line.len()));
                }
                start += piece.len();
            }
        }
    }
    let writes = |line: &&Span| {
        let text = line.text().to_lowercase();
        ["update", "set", "values", "delete"].iter().any(|word| mentions(&text, word))
            || text.contains(" = ")
    };
    lines.iter().find(writes).or(lines.first()).cloned()
}
