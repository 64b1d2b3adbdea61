//! Reads a migration in any language, as far as that takes no grammar: its words, its constants and the SQL in its
//! strings. What it finds chooses rows and places findings, and never shows that a change is safe.

use super::lexemes::{Lexeme, is_sql_file, lexemes, plain};
use crate::ddl::Script;
use eventpact_model::database::Dialect;
use eventpact_model::database::history::mentions;
use eventpact_model::diagnostic::{SourceFile, Span};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Of a string that may be a column's value.
const LONGEST_CONSTANT: usize = 80;
/// Of a constant that is a list.
const MOST_VALUES: usize = 20;
/// The arguments of ORMs whose values describe a table or a migration, and are in no row.
const DESCRIPTIVE: &str = "revision down_revision max_length max_digits decimal_places length precision scale \
    verbose_name help_text comment model_name related_name old_name new_name new_column_name db_table to";

/// The methods of ORMs that change rows, each [`plain`].
const WRITERS: &str = "update updateall updatecolumn updatecolumns updatemany bulkupdate save delete deleteall \
    deletemany destroy destroyall";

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
        let mut ends = table.match_indices('_').map(|(at, _)| &table[at + 1..]).chain([table]);
        ends.any(|end| {
            let stems = [("", ""), ("s", ""), ("es", ""), ("ies", "y")].into_iter();
            stems
                .filter_map(|(plural, own)| Some(format!("{}{own}", end.strip_suffix(plural)?)))
                .any(|it| self.names(&it) || self.names(&format!("{it}s")))
        })
    }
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

/// A string's content in as many bytes. The blank for a quote's backslash goes outside of what it quotes.
fn unescaped(text: &str, is_open: &mut bool) -> String {
    let mut pieces = text.split('\\');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        plain += &match piece.split_at_checked(1) {
            Some((quote @ ("'" | "\""), rest)) => {
                *is_open = !*is_open;
                if *is_open { format!(" {piece}") } else { format!("{quote} {rest}") }
            }
            Some(("n" | "t", rest)) => format!("  {rest}"),
            _ => format!(" {piece}"),
        };
    }
    plain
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
                let mut is_open = false;
                for (_, range) in run {
                    let own = unescaped(&text[range.clone()], &mut is_open);
                    sql[range.clone()].copy_from_slice(own.as_bytes());
                }
                sql.get_mut(last).into_iter().for_each(|byte| *byte = b';');
            }
            // A condition in SQL, as in `where("cents > ?", 100)`.
            Lexeme::Text(_) if [" = ", " <", " >", " IN ("].iter().any(|it| whole.contains(it)) => {
                let condition = Script::code(SourceFile::new("", whole));
                passage.extend(read(&condition, dialect).passages.concat());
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
    spell_out_constants(&mut passages);
    let file = SourceFile::new(&script.file.path, String::from_utf8_lossy(&sql));
    Reading { sql: Script { tool: None, ..Script::sql(file, dialect) }, passages, words }
}

/// After `LIMIT = 100`, each `LIMIT` becomes `100`.
fn spell_out_constants(passages: &mut [Vec<Lexeme>]) {
    let mut values = HashMap::<String, Vec<Lexeme>>::new();
    for passage in passages {
        let written = std::mem::take(passage);
        for (place, lexeme) in written.iter().enumerate() {
            match &written[place..] {
                [Lexeme::Word(name), Lexeme::Sign(sign), rest @ ..]
                    if sign == "=" && !name.contains(char::is_lowercase) =>
                {
                    // The value ends at the next name that is not called.
                    let is_name = |at: &usize| {
                        matches!(rest[*at], Lexeme::Word(_))
                            && rest.get(at + 1) != Some(&Lexeme::Sign("(".into()))
                    };
                    let value = &rest[..(0..rest.len()).find(is_name).unwrap_or(rest.len())];
                    let constants =
                        value.iter().filter(|it| matches!(it, Lexeme::Text(_) | Lexeme::Number(_)));
                    values.insert(name.clone(), constants.take(MOST_VALUES).cloned().collect());
                }
                [Lexeme::Word(name), ..] if let Some(value) = values.get(name) => {
                    passage.extend(value.clone())
                }
                _ => passage.push(lexeme.clone()),
            }
        }
    }
}

fn line_at(script: &Script, at: usize) -> Span {
    let text = &script.file.text;
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    script.file.span(start + line.len() - line.trim_start().len()..start + line.len())
}

/// The first line of a program that has its ORM change rows.
pub fn line_that_writes(script: &Script) -> Option<Span> {
    let is_writer = |pair: &&[(Lexeme, Range<usize>)]| {
        matches!(pair, [(Lexeme::Sign(dot), _), (Lexeme::Word(name), _)]
            if dot == "." && WRITERS.split_whitespace().any(|it| it == plain(name)))
    };
    let all = lexemes(script);
    let pair = all.windows(2).find(is_writer).filter(|_| !is_sql_file(script))?;
    Some(line_at(script, pair[1].1.start))
}

/// The first line of code that names one of the columns: by choice one that seems to write it, and not only in quotes.
pub fn line_about(files: &[Script], columns: &[&str]) -> Option<Span> {
    let mut lines = Vec::new();
    for script in files {
        for (lexeme, range) in lexemes(script) {
            let (own, mut start) = (&script.file.text[range.clone()], range.start);
            let is_quoted = matches!(lexeme, Lexeme::Text(_)) && !writes_rows(own);
            let is_prose = is_quoted && own.trim().contains(' ');
            for piece in own.split_inclusive('\n').filter(|_| !is_prose) {
                let names = piece.to_lowercase().replace("__", " ");
                if columns.iter().any(|column| mentions(&names, column)) {
                    let line = line_at(script, start);
                    let text = line.text().to_lowercase();
                    let writes = text.contains(" = ")
                        || ["update", "set", "values", "delete"]
                            .iter()
                            .any(|it| mentions(&text, it));
                    lines.push(((!writes, is_quoted), line));
                }
                start += piece.len();
            }
        }
    }
    lines.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, line)| line)
}
