//! The tree of a YAML file, with a position on every node and every scalar still as text.
//!
//! It reads the parser's events, not serde's data model, which would turn `NO` into false and stop at the first error.

use super::Text;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity, SourceFile, Span, Spanned};
use foldhash::fast::RandomState;
use granit_parser::{self as parser, Event, Parser, ScalarStyle, ScanError, StrInput};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::sync::Arc;

const MAX_DEPTH: usize = 64;
/// Counted with aliases expanded, which is what later stages walk.
const MAX_NODES: usize = 500_000;
const MAX_TEXT_BYTES: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// `plain` is without quotes.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Arc<[Node]>),
    /// Keys are distinct, and merges are applied.
    Map(Arc<Vec<(Text, Node)>>),
}

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar { text, plain: true } if ["", "~", "null", "Null", "NULL"].contains(&&**text))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|(name, _)| name.value == key).map(|(_, node)| node)
    }
}

pub fn parse(file: &Arc<SourceFile>, diagnostics: &mut Diagnostics) -> Option<Node> {
    let mut builder = Builder {
        file,
        events: Parser::new_from_str(&file.text),
        anchors: HashMap::new(),
        size: Size::default(),
        odd_blanks: Vec::new(),
        diagnostics,
    };
    let root = builder.document().map_err(|failure| builder.diagnostics.push(*failure)).ok()?;
    let warning = |place| odd_blank(file, place, Severity::Warning);
    builder.diagnostics.extend(builder.odd_blanks.into_iter().map(warning));
    Some(root)
}

type Built<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    /// The deepest level reached.
    depth: usize,
}

struct Builder<'a> {
    file: &'a Arc<SourceFile>,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, (Node, Size)>,
    size: Size,
    /// Their places. A syntax error names its own.
    odd_blanks: Vec<usize>,
    diagnostics: &'a mut Diagnostics,
}

fn invalid(message: impl Into<String>, at: &Span, help: &str) -> Box<Diagnostic> {
    Diagnostic::error("invalid-yaml", message).at(at).help(help).into()
}

impl<'a> Builder<'a> {
    fn document(&mut self) -> Built<Node> {
        let mut root = self.null(self.file.span(0..0));
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(root),
                (
                    Event::StreamStart { .. }
                    | Event::DocumentStart { .. }
                    | Event::DocumentEnd { .. },
                    _,
                ) => {}
                (event, span) => match self.node(event, span, 0)? {
                    node if node.is_null() => {}
                    node if root.is_null() => root = node,
                    node => {
                        let help = "put what follows `---` in a file of its own";
                        return Err(invalid(
                            "a second YAML document starts here",
                            &node.span,
                            help,
                        ));
                    }
                },
            }
        }
    }

    fn null(&self, span: Span) -> Node {
        Node { span, value: Value::Scalar { text: String::new(), plain: true } }
    }

    fn next(&mut self) -> Built<(Event<'a>, Span)> {
        let offset = |marker: parser::Marker| marker.byte_offset().unwrap_or_default();
        match self.events.next_event() {
            Some(Ok((event, span))) => {
                Ok((event, self.file.span(offset(span.start)..offset(span.end))))
            }
            Some(Err(error)) => Err(self.syntax_error(&error, offset(*error.marker()))),
            None => Err(invalid(
                "the file ends too early",
                &self.file.span(usize::MAX..usize::MAX),
                "complete it",
            )),
        }
    }

    fn syntax_error(&self, error: &ScanError, offset: usize) -> Box<Diagnostic> {
        let text = &self.file.text;
        // The parser blames the value before a tab-indented line.
        let tab = text
            .get(offset..)
            .filter(|_| error.info().contains("tab"))
            .and_then(|rest| rest.find('\t'));
        let offset = offset + tab.unwrap_or(0);
        let at = self.file.span(offset..offset + 1);
        let start = text[..at.range().start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start().len()];
        if let Some((column, blank)) = indent.char_indices().find(|(_, blank)| *blank != ' ') {
            let name = if blank == '\t' {
                "a tab".into()
            } else {
                format!("the blank U+{:04X}", blank as u32)
            };
            let at = self.file.span(start + column..start + column + 1);
            return invalid(
                format!("this line is indented with {name}"),
                &at,
                "YAML is indented with spaces only",
            );
        }
        if let Some(place) = blank_behind(text, offset) {
            return odd_blank(self.file, place, Severity::Error).into();
        }
        if line.starts_with("```") {
            return invalid(
                "this is a Markdown fence",
                &at,
                "keep only the YAML between the fences",
            );
        }
        if let Some(marker) = conflict_marker(self.file) {
            return invalid(
                "this file has an unresolved merge conflict",
                &marker,
                "keep one side, or combine both",
            );
        }
        let help = "check the indentation, and quote a value that holds `: ` or starts with one of `\"'*&!@%[{`";
        invalid(format!("invalid YAML: {}", error.info()), &at, help)
    }

    fn node(&mut self, event: Event<'a>, mut span: Span, depth: usize) -> Built<Node> {
        let before = self.size;
        self.size.depth = depth;
        self.grow(Size { nodes: 1, bytes: 0, depth }, &span)?;
        let (value, anchor, tag) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.size.bytes += value.len();
                let plain = style.is_plain() && tag.is_none();
                // This is valid YAML, but not what it looks like.
                let odd = Some(span.range())
                    .filter(|_| plain)
                    .and_then(|it| blank_in_syntax(&self.file.text, it));
                self.odd_blanks.extend(odd);
                // The parser writes a value that is left out as `~`.
                let text = if matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                    String::new()
                } else {
                    value.into_owned()
                };
                (Value::Scalar { text, plain }, anchor_id, tag)
            }
            Event::SequenceStart { anchor_id, tag, .. } => (self.list(depth)?, anchor_id, tag),
            Event::MappingStart { anchor_id, tag, .. } => (self.map(depth)?, anchor_id, tag),
            Event::Alias { anchor_id, .. } => {
                let Some((node, size)) = self.anchors.get(&anchor_id).cloned() else {
                    return Err(invalid(
                        "this alias is inside its own anchor",
                        &span,
                        "refer to a type by its name",
                    ));
                };
                self.grow(Size { depth: depth + size.depth, ..size }, &span)?;
                // The comment is found from the value's place.
                if node.seems_cut_sql() {
                    span = node.span;
                }
                (node.value, 0, None)
            }
            _ => return Err(invalid("invalid YAML: a value is missing", &span, "write one")),
        };
        if let Some(tag) = tag.filter(|tag| tag.core_suffix() != Some("str")) {
            let help = "quote the value; in an expression, write `not` for `!`";
            return Err(invalid(
                format!("`{}` is a YAML tag, which has no meaning here", tag.original()),
                &span,
                help,
            ));
        }
        let node = Node { span, value };
        if anchor != 0 {
            let Size { nodes, bytes, depth: deepest } = self.size;
            let size = Size {
                nodes: nodes - before.nodes,
                bytes: bytes - before.bytes,
                depth: deepest - depth,
            };
            self.anchors.insert(anchor, (node.clone(), size));
        }
        self.size.depth = self.size.depth.max(before.depth);
        Ok(node)
    }

    fn grow(&mut self, by: Size, at: &Span) -> Built<()> {
        self.size.nodes += by.nodes;
        self.size.bytes += by.bytes;
        self.size.depth = self.size.depth.max(by.depth);
        let limit = match self.size {
            Size { depth, .. } if depth > MAX_DEPTH => format!("{MAX_DEPTH} levels of nesting"),
            Size { nodes, .. } if nodes > MAX_NODES => {
                format!("{MAX_NODES} values, with aliases expanded")
            }
            Size { bytes, .. } if bytes > MAX_TEXT_BYTES => {
                format!("{} MB, with aliases expanded", MAX_TEXT_BYTES >> 20)
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::error("limit-exceeded", format!("this file is past the limit of {limit}"))
            .at(at)
            .help("declare repeated parts once, as named types")
            .into())
    }

    fn list(&mut self, depth: usize) -> Built<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Value::List(items.into())),
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Built<Value> {
        // Each entry notes whether it was merged in: an explicit key beats such a one wherever it stands.
        let mut entries: IndexMap<String, (Span, Node, bool), RandomState> =
            IndexMap::with_capacity_and_hasher(16, RandomState::default());
        loop {
            let key = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (event, span) => self.node(event, span, depth + 1)?,
            };
            let (event, span) = self.next()?;
            let mut node = self.node(event, span, depth + 1)?;
            if node.is_null() && node.scalar() == Some("") {
                node.span = key.span.clone();
            }
            let Value::Scalar { text, plain } = key.value else {
                return Err(invalid(
                    "a key must be a single word",
                    &key.span,
                    "quote a value that starts with `{` or `[`",
                ));
            };
            if plain && text == "<<" {
                for (name, node) in merged(&node)? {
                    entries.entry(name.value.clone()).or_insert((
                        name.span.clone(),
                        node.clone(),
                        true,
                    ));
                }
            } else if let Some((first, _, false)) = entries.get(&text) {
                let (line, _) = first.line_and_column();
                self.diagnostics.push(
                    Diagnostic::error(
                        "duplicate-key",
                        format!("`{text}` is given twice, first on line {line}"),
                    )
                    .at(&key.span)
                    .related(first, "first given here")
                    .help("keep one of them"),
                );
            } else {
                entries.insert(text, (key.span, node, false));
            }
        }
        let entries =
            entries.into_iter().map(|(value, (span, node, _))| (Spanned { value, span }, node));
        Ok(Value::Map(Vec::from_iter(entries).into()))
    }
}

fn merged(node: &Node) -> Built<Vec<&(Text, Node)>> {
    match &node.value {
        Value::Map(entries) => Ok(entries.iter().collect()),
        Value::List(maps) => Ok(maps.iter().map(merged).collect::<Built<Vec<_>>>()?.concat()),
        Value::Scalar { .. } => {
            Err(invalid("`<<` merges maps only", &node.span, "write `<<: *anchor`"))
        }
    }
}

/// Web pages and word processors leave these. To YAML they are letters.
fn is_odd_blank(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii()) || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

fn odd_blank(file: &Arc<SourceFile>, place: usize, severity: Severity) -> Diagnostic {
    let blank = file.text[place..].chars().next().unwrap_or_default();
    let name = if blank == '\u{a0}' { "no-break space" } else { "blank" };
    let message =
        format!("this is the {name} U+{:04X}, which YAML does not take for a space", blank as u32);
    Diagnostic::new(severity, "invalid-yaml", message)
        .at(&file.span(place..place + blank.len_utf8()))
        .help("type a plain space, here and wherever else the text was pasted")
}

/// The place of an odd blank that causes the syntax error at `offset`, which is often on a later line. It is the last
/// one from which on plain spaces get the parser past that line.
fn blank_behind(text: &str, offset: usize) -> Option<usize> {
    let line_of =
        |text: &str, at: usize| text.bytes().take(at).filter(|byte| *byte == b'\n').count();
    let line = line_of(text, offset);
    let end = text.split_inclusive('\n').take(line + 1).map(str::len).sum();
    let is_cause = |place: &usize| {
        let mended = text[..*place].to_owned() + &text[*place..].replace(is_odd_blank, " ");
        let mut parser = Parser::new_from_str(&mended);
        let error = std::iter::from_fn(|| parser.next_event()).find_map(Result::err);
        error.is_none_or(|it| line_of(&mended, it.marker().byte_offset().unwrap_or(0)) > line)
    };
    let places = text[..end].match_indices(is_odd_blank).map(|(place, _)| place);
    places.clone().rev().take(8).chain(places.take(1)).find(is_cause)
}

/// The place of an odd blank at either end of a plain scalar, or after the `-` or the `key:` with which it starts a line.
fn blank_in_syntax(text: &str, scalar: std::ops::Range<usize>) -> Option<usize> {
    let own = text.get(scalar.clone()).filter(|own| !own.is_ascii())?;
    let (place, blank) = own.match_indices(is_odd_blank).next()?;
    let starts_line = text[..scalar.start]
        .trim_end_matches([' ', '-'])
        .chars()
        .last()
        .is_none_or(|c| "\n\r{,".contains(c));
    let before = &own[..place];
    let is_syntax = before == "-" || before.strip_suffix(':').is_some_and(super::is_identifier);
    let ends_word = place + blank.len() == own.len() && !before.contains(' ');
    (before.is_empty() || ends_word || (starts_line && is_syntax)).then_some(scalar.start + place)
}

/// The first line that git wrote to mark a conflict.
pub fn conflict_marker(file: &Arc<SourceFile>) -> Option<Span> {
    const MARKER: &str = "<<<<<<< ";
    let (start, _) = file
        .text
        .match_indices(MARKER)
        .find(|(at, _)| *at == 0 || file.text[..*at].ends_with('\n'))?;
    Some(file.span(start..start + MARKER.len() - 1))
}
