//! What Avro's and Protobuf's generators of Java have in common. Both accept names for which their output does not
//! compile. A name is a promise to every other language and to the registry, so it is reported and not changed.

use crate::schema::Definition;
use foldhash::HashSet;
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

/// How the declarations that follow a field's name end. The `Or` is that of `OrBuilder`.
const ENDINGS: [&str; 7] = ["builder", "bytes", "count", "list", "map", "or", "value"];

/// False for most records, and only if [`collisions`] would find nothing, for either generator. That saves spelling
/// each field's declarations.
///
/// Apart from case and underscores, a declaration is a field's name and perhaps some [`ENDINGS`]. So two meet only
/// where one name equals another, or continues it and has such an ending. `getMutable` is the one other start.
pub(super) fn may_collide(record: &Definition, own: &[Stem]) -> bool {
    let removed = record.reserved.iter().map(|it| &*it.name);
    let names =
        Vec::from_iter(record.fields().iter().map(|it| &*it.name).chain(removed).map(Stem::of));
    let hashes = HashSet::from_iter(names.iter().map(|it| it.hash));
    let continues = |stem: &Stem| {
        let mut starts = stem.word.char_indices().map(|(end, _)| Stem::of(&stem.word[..end]).hash);
        stem.has_ending && starts.any(|it| it != stem.hash && hashes.contains(&it))
    };
    let is_doubtful = |name: &Stem| {
        // Protobuf puts a word before a name that starts with no letter.
        !name.word.starts_with(|c: char| c.is_ascii_alphabetic())
            || folded(name.word).take(7).eq(*b"mutable")
            || continues(name)
    };
    hashes.len() < names.len()
        || names.iter().any(is_doubtful)
        || own.iter().any(|it| hashes.contains(&it.hash) || continues(it))
}

fn folded(word: &str) -> impl DoubleEndedIterator<Item = u8> {
    word.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
}

/// A word apart from its case and underscores. Two that share a hash by chance only cost the full look.
#[derive(Clone, Copy)]
pub(super) struct Stem<'a> {
    word: &'a str,
    hash: u64,
    has_ending: bool,
}

impl<'a> Stem<'a> {
    fn of(word: &'a str) -> Self {
        let hash =
            folded(word).fold(0_u64, |hash, it| hash.wrapping_mul(131).wrapping_add(it.into()));
        let last = folded(word).next_back();
        let is_ending = |it: &&str| {
            it.bytes().next_back() == last && it.bytes().rev().eq(folded(word).rev().take(it.len()))
        };
        Self { word, hash, has_ending: ENDINGS.iter().any(is_ending) }
    }

    /// For a list of getters and variables.
    pub(super) fn all(declarations: &'a str) -> Vec<Self> {
        let name =
            |it: &'a str| it.split_once('(').map_or(it, |(getter, _)| &getter["get".len()..]);
        declarations.split_ascii_whitespace().map(name).map(Self::of).collect()
    }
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

#[test]
fn the_quick_look_hides_no_clash() {
    use crate::resolve::tests::contract_with;
    let starts = Vec::from_iter(
        "a a b A mutable mutable_a descriptor default_instance unknown_field_set parent_for_children bit_field0 class \
         schema decoder serial_version_uid long java shop conversions a2 x"
            .split(' '),
    );
    let endings = Vec::from_iter(
        "_ _count Count _list _map _value Value _bytes _builder Builder _or OrBuilder _2 _name"
            .split(' '),
    );
    let types = Vec::from_iter(
        "int32 string date E R list<int32> list<string> list<E> list<R> map<int32> map<E>"
            .split(' '),
    );
    let (mut rng, mut clashing, mut passed) = (fastrand::Rng::with_seed(1), 0, 0);
    for _ in 0..1500 {
        let name = |rng: &mut fastrand::Rng| {
            let most = rng.usize(1..=starts.len());
            let start = starts[rng.usize(..most)].to_owned();
            (0..rng.usize(..3)).fold(start, |name, _| name + rng.choice(&endings).unwrap())
        };
        let fields =
            (0..3).map(|_| format!("{}: {}, ", name(&mut rng), rng.choice(&types).unwrap()));
        let (fields, removed) = (String::from_iter(fields), name(&mut rng));
        let top = format!(
            "types: {{E: {{symbols: [X]}}, R: {{fields: {{}}}}}}\nreserved: {{{removed}: 1}}"
        );
        // A name that starts with no letter gets its record the full look.
        let both =
            ["", "_z: bool"].map(|it| contract_with(&format!("{top}\nfields: {{{fields}{it}}}")));
        let [Ok(quick), Ok(full)] = both else { continue };
        let [found, all] = [&quick.wire, &full.wire].map(|wire| {
            format!("{:?}", [super::avro::java_clashes(wire), super::protobuf::java_clashes(wire)])
        });
        assert_eq!(found, all, "{top}\n{fields}");
        clashing += usize::from(all.contains("reason"));
        passed += usize::from(!may_collide(quick.contract.root(), &[]));
    }
    assert!(clashing > 200 && passed > 200, "{clashing} {passed}");
}
