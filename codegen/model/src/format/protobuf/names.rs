//! Turns a contract's names into ones that `buf lint` and every Protobuf compiler accept.

use crate::format::Wire;
use foldhash::{HashSet, HashSetExt};

/// The names in use in one scope. Compilers drop underscores and change case, so names must differ in more than those.
#[derive(Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    pub fn with_capacity(names: usize) -> Self {
        Self(HashSet::with_capacity(names))
    }

    /// Whether `name` was still free.
    pub fn insert(&mut self, name: &str) -> bool {
        let mut folded = name.to_ascii_lowercase();
        folded.retain(|c| c != '_');
        self.0.insert(folded)
    }

    /// `wanted`, or else that with the first free number after it.
    pub fn type_name(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        for number in 2.. {
            if self.insert(&name) {
                break;
            }
            name = format!("{wanted}{number}");
        }
        name
    }

    /// `wanted`, or else that with the member's own number after it, which no later change can alter.
    pub fn member_name(&mut self, wanted: String, number: u32) -> String {
        let mut name = wanted;
        while !self.insert(&name) {
            name = format!("{name}_{number}");
        }
        name
    }
}

/// Splits words where `buf lint` does, since it derives an enum's prefix this way.
pub fn snake(name: &str) -> String {
    let bytes = name.as_bytes();
    let (mut words, mut starts) = (String::with_capacity(name.len()), false);
    for (index, byte) in bytes.iter().enumerate() {
        let beside_lower = |index| bytes.get(index).is_some_and(u8::is_ascii_lowercase);
        starts |= *byte == b'_'
            || byte.is_ascii_uppercase()
                && index > 0
                && (beside_lower(index - 1) || beside_lower(index + 1));
        if *byte != b'_' {
            if std::mem::take(&mut starts) && !words.is_empty() {
                words.push('_');
            }
            words.push(byte.to_ascii_lowercase().into());
        }
    }
    words
}

pub fn field(name: &str) -> String {
    lettered(snake(name), "field_")
}

pub fn enum_value(enum_name: &str, symbol: &str) -> String {
    let symbol = Some(snake(symbol)).filter(|symbol| !symbol.is_empty());
    let prefix = lettered(snake(enum_name), "type_");
    format!("{prefix}_{}", symbol.as_deref().unwrap_or("value")).to_ascii_uppercase()
}

/// Keeps capitals, so that a name which is already in Pascal case stays as it is.
pub fn pascal(name: &str) -> String {
    let mut out = String::new();
    for mut word in name.split('_').map(str::chars) {
        out.extend(word.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(word));
    }
    lettered(out, "Type")
}

/// Dropping underscores can leave nothing, or a digit first.
fn lettered(name: String, prefix: &str) -> String {
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("{prefix}{name}").trim_end_matches('_').to_owned()
    }
}

pub fn path(wire: &Wire, suffix: &str) -> String {
    let mut stem = snake(&wire.reference.name);
    // An adopted package does not hold the version, and versions run side by side.
    if wire.adopted.contains(&wire.state) {
        stem = format!("{stem}_v{}", wire.reference.version);
    }
    let path = format!("{}/{stem}{suffix}.proto", wire.package().replace('.', "/"));
    path.trim_start_matches('/').to_owned()
}
