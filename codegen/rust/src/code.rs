//! Rust source as text, in which a user's text cannot become code.
//!
//! [`Code`] comes from the templates in this crate. A template's holes take only what implements [`Spell`], which
//! writes a string as a quoted literal. Token streams give the same guarantee, but a build script is not optimised,
//! and there they cost ten times as much as `format!`, which the standard library ships compiled.

use std::fmt::{self, Display, Formatter, Write};

#[derive(Clone, Default)]
pub struct Code(String);

/// Tokens with holes, as in `quote!`: `#value`, and `#(#items)*` or `#(#items),*` for an iterator.
macro_rules! code {
    ($($token:tt)*) => { $crate::code::template!([] [] $($token)*) };
}

/// For the part that users read, where the spacing matters. Each `{}` takes one argument.
macro_rules! verbatim {
    ($text:expr $(, $hole:expr)* $(,)?) => {
        // A format string from `concat!` cannot capture a variable, which would get past `Spell`.
        $crate::code::Code::trusted(::std::fmt::format(format_args!(concat!($text) $(, $crate::code::Hole(&$hole))*)))
    };
}

/// Moves one token at a time into a format string and its arguments. `@` marks text that closes a group.
macro_rules! template {
    ([$($text:tt)*] [$($hole:tt)*]) => { $crate::code::verbatim!(concat!($($text)*) $($hole)*) };
    ([$($text:tt)*] [$($hole:tt)*] #(#$items:ident),* $($rest:tt)*) => {
        $crate::code::template!([$($text)* "{} ",] [$($hole)*, $crate::code::Code::joined($items, ", ")] $($rest)*)
    };
    ([$($text:tt)*] [$($hole:tt)*] #(#$items:ident)* $($rest:tt)*) => {
        $crate::code::template!([$($text)* "{} ",] [$($hole)*, $crate::code::Code::joined($items, " ")] $($rest)*)
    };
    ([$($text:tt)*] [$($hole:tt)*] #$value:ident $($rest:tt)*) => {
        $crate::code::template!([$($text)* "{} ",] [$($hole)*, $value] $($rest)*)
    };
    ([$($text:tt)*] $holes:tt ($($inner:tt)*) $($rest:tt)*) => {
        $crate::code::template!([$($text)* "(",] $holes $($inner)* @ ") " $($rest)*)
    };
    ([$($text:tt)*] $holes:tt [$($inner:tt)*] $($rest:tt)*) => {
        $crate::code::template!([$($text)* "[",] $holes $($inner)* @ "] " $($rest)*)
    };
    // Clippy takes two `if`s on one line for a missing `else`.
    ([$($text:tt)*] $holes:tt {$($inner:tt)*} $($rest:tt)*) => {
        $crate::code::template!([$($text)* "{{ ",] $holes $($inner)* @ "}}\n" $($rest)*)
    };
    ([$($text:tt)*] $holes:tt @ $close:literal $($rest:tt)*) => {
        $crate::code::template!([$($text)* $close,] $holes $($rest)*)
    };
    ([$($text:tt)*] $holes:tt $token:tt $($rest:tt)*) => {
        $crate::code::template!([$($text)* stringify!($token), " ",] $holes $($rest)*)
    };
}

pub(crate) use {code, template, verbatim};

impl Code {
    /// Text that holds nothing of a user's, apart from identifiers and quoted literals.
    pub fn trusted(text: String) -> Self {
        Self(text)
    }

    pub fn joined(items: impl IntoIterator<Item: Spell>, separator: &'static str) -> Self {
        let (mut text, mut before) = (String::new(), "");
        for item in items {
            append(&mut text, format_args!("{before}{}", Hole(&item)));
            before = separator;
        }
        Self(text)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Spell> FromIterator<T> for Code {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::joined(items, "")
    }
}

fn append(text: &mut String, more: fmt::Arguments) {
    text.write_fmt(more).expect("a string takes any text");
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ident(String);

impl Ident {
    /// # Panics
    ///
    /// If `name` has more than letters, digits and `_` after any `r#`. The model refuses such names.
    pub(crate) fn new(name: String) -> Self {
        let ident = Self(name);
        assert!(is_word(ident.unraw()), "{:?} is not an identifier", ident.0);
        ident
    }

    pub fn unraw(&self) -> &str {
        self.0.strip_prefix("r#").unwrap_or(&self.0)
    }
}

pub fn is_word(text: &str) -> bool {
    let mut chars = text.chars();
    chars.next().is_some_and(|c| c == '_' || c.is_alphabetic())
        && chars.all(|c| c == '_' || c.is_alphanumeric())
}

impl Display for Ident {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What may fill a hole.
pub trait Spell {
    fn spell(&self, f: &mut Formatter) -> fmt::Result;
}

pub struct Hole<'a>(pub &'a dyn Spell);

impl Display for Hole<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.spell(f)
    }
}

impl Spell for Code {
    fn spell(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Spell for Ident {
    fn spell(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Spell for str {
    fn spell(&self, f: &mut Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl Spell for String {
    fn spell(&self, f: &mut Formatter) -> fmt::Result {
        self.as_str().spell(f)
    }
}

impl Spell for [u8] {
    fn spell(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "b\"{}\"", self.escape_ascii())
    }
}

impl Spell for bool {
    fn spell(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl<T: Spell> Spell for Option<T> {
    fn spell(&self, f: &mut Formatter) -> fmt::Result {
        self.as_ref().map_or(Ok(()), |value| value.spell(f))
    }
}

impl<T: Spell + ?Sized> Spell for &T {
    fn spell(&self, f: &mut Formatter) -> fmt::Result {
        T::spell(self, f)
    }
}

/// Indented items with their docs.
pub struct Lines {
    text: String,
    indent: String,
}

const INDENT: &str = "    ";

impl Lines {
    pub fn new() -> Self {
        Self { text: String::new(), indent: String::new() }
    }

    pub fn line(&mut self, code: Code) {
        append(&mut self.text, format_args!("{}{}\n", self.indent, code.0));
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = Code>) {
        lines.into_iter().for_each(|code| self.line(code));
    }

    /// Only a line feed ends a comment, and each one here starts the next.
    pub fn doc(&mut self, markdown: &str) {
        for line in markdown.split('\n') {
            let gap = if line.is_empty() { "" } else { " " };
            append(&mut self.text, format_args!("{}///{gap}{line}\n", self.indent));
        }
    }

    pub fn open(&mut self, head: Code) {
        self.line(verbatim!("{} {{", head));
        self.indent += INDENT;
    }

    pub fn close(&mut self) {
        self.indent.truncate(self.indent.len() - INDENT.len());
        self.line(verbatim!("}}"));
    }

    /// Lets `write` add lines, and puts those that it returns before them.
    pub fn headed(&mut self, write: impl FnOnce(&mut Self) -> Vec<Code>) {
        let mut body = Self { text: String::new(), indent: self.indent.clone() };
        self.lines(write(&mut body));
        self.text += &body.text;
    }

    pub fn finish(self) -> String {
        self.text
    }
}
