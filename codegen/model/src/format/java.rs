//! What Avro's and Protobuf's generators of Java have in common. Both accept names for which their output does not
//! compile. A name is a promise to every other language and to the registry, so it is reported and not changed.

use std::collections::HashMap;

/// A name for which a generator's Java does not compile.
#[derive(Clone, Debug)]
pub struct Clash {
    /// A key of [`Wire::types`](super::Wire::types).
    pub ty: String,
    /// Its field, branch or symbol. `None` for the type's own name or package.
    pub member: Option<String>,
    pub reason: String,
}

impl Clash {
    pub(super) fn new(ty: &str, member: Option<&str>, reason: String) -> Self {
        Self { ty: ty.into(), member: member.map(Into::into), reason }
    }

    pub(super) fn of_class(ty: &str, name: &str) -> Self {
        Self::new(ty, None, format!("`{name}` cannot be the name of a class there"))
    }

    pub(super) fn of_package(ty: &str, first: &str) -> Self {
        Self::new(ty, None, format!("a variable hides a package that starts with `{first}`"))
    }
}

const KEYWORDS: &str = "_ abstract assert boolean break byte case catch char class const continue default do double \
    else enum extends false final finally float for goto if implements import instanceof int interface long native new \
    null package private protected public return short static strictfp super switch synchronized this throw throws \
    transient true try void volatile while";

/// Whether `name` is one of these words.
pub fn is_among(name: &str, words: &str) -> bool {
    // The search for a substring is far quicker, and nearly always says no.
    words.contains(name) && words.split(' ').any(|word| word == name)
}

pub fn is_keyword(name: &str) -> bool {
    is_among(name, KEYWORDS)
}

/// The part of a package that a class or a variable of that name would hide.
pub(super) fn first_part(package: &str) -> &str {
    package.split('.').next().unwrap_or_default()
}

/// Finds the members of one class that declare the same method or variable. Each member comes with its declarations,
/// and `own` are the class's own.
pub(super) fn collisions<'a>(
    ty: &str,
    own: &str,
    members: impl IntoIterator<Item = (&'a str, Vec<String>)>,
) -> Vec<Clash> {
    let members = members.into_iter();
    let mut owners = HashMap::<String, &str>::with_capacity(members.size_hint().0 * 4);
    let mut clashes = Vec::new();
    for (member, declarations) in members {
        let reason = declarations.iter().find_map(|it| match owners.get(it) {
            Some(other) => Some(format!("`{other}` and `{member}` both give `{it}`")),
            None => is_among(it, own)
                .then(|| format!("`{member}` gives `{it}`, which the class uses already")),
        });
        clashes.extend(reason.map(|reason| Clash::new(ty, Some(member), reason)));
        owners.extend(declarations.into_iter().map(|it| (it, member)));
    }
    clashes
}
