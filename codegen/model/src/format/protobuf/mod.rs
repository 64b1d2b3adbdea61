//! A contract's types as Protobuf declares them: a [`Package`] of files, messages and enums.
//!
//! Names here are Protobuf's. A `source` is the contract's name for the same thing.

mod java;
mod lower;
mod names;
mod text;

pub use java::clashes as java_clashes;
pub use lower::slot;

use super::Wire;
use crate::schema::Type;
use indexmap::IndexMap;

/// The `oneof` in every union's message.
pub(crate) const ONEOF: &str = "one_of";

#[derive(Clone, Debug)]
pub struct Package {
    /// Empty only under a `wire_name` with no dot.
    pub name: String,
    /// The value's message first, then the other types and the claim-check bodies.
    pub value: File,
    /// Under `key_format: schema`.
    pub key: Option<File>,
    /// Records and unions, by their key in [`Wire::types`].
    pub messages: IndexMap<String, Message>,
    /// By their key in [`Wire::types`].
    pub enums: IndexMap<String, Enum>,
    /// By name: the [`Slot`] of the wrapper's one field. Types that Protobuf cannot tell apart share a wrapper.
    pub wrappers: IndexMap<String, Slot>,
    /// The user chose a name that `buf lint` may dislike, and it is kept.
    pub adopted: bool,
    /// Each wrapper's name, by the name that it would have if no other type had taken that.
    wrapper_names: IndexMap<String, String>,
}

/// A self-contained `.proto` file. It imports at most `google/protobuf/timestamp.proto`.
#[derive(Clone, Debug, Default)]
pub struct File {
    /// Such as `com/example/item/v1/item.proto`.
    pub path: String,
    pub text: String,
    /// The text without options for Java, if it has any.
    pub unescaped: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub name: String,
    /// A record's fields or a union's branches, in the contract's order. They are written in the order of their numbers.
    pub members: Vec<Member>,
    pub reserved: Reservations,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub source: String,
    pub name: String,
    pub number: u32,
    pub slot: Slot,
}

/// How one Protobuf field holds a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub label: Label,
    /// The field's value, or each element or map value.
    pub item: Item,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// A zero or empty scalar is left out; a message is always written.
    Plain,
    /// Written unless it is null. A required field has this label under `Field::presence`.
    Optional,
    Repeated,
    Map,
    /// A union's branch: written even when zero.
    Branch,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// Never a list, a map or an optional.
    Value(Type),
    /// A message whose one field has the number 1, the name [`Slot::wrapped_name`] and this slot.
    /// [`Package::wrapper_name`] names the message.
    Wrapper(Box<Slot>),
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: String,
    /// The name of the added value 0, unless a symbol has that number.
    pub unspecified: String,
    /// In the contract's order.
    pub values: Vec<EnumValue>,
    pub reserved: Reservations,
}

#[derive(Clone, Debug)]
pub struct EnumValue {
    pub source: String,
    pub name: String,
    pub number: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Reservations {
    pub numbers: Vec<u32>,
    pub names: Vec<String>,
}

impl Package {
    pub fn new(wire: &Wire) -> Self {
        let mut package = lower::package(wire);
        let is_key = |name: &&str| wire.key.as_deref() == Some(name);
        let mut types: Vec<&str> = wire.types.keys().map(String::as_str).collect();
        // Confluent's framing names a message by its place in the file, and only the first has the short form.
        types.sort_by_key(|name| (*name != wire.value, *name != wire.state));
        let (key, value): (Vec<&str>, Vec<&str>) = types.into_iter().partition(is_key);
        let file = |suffix: &str, types: &[&str], is_value: bool| {
            let path = names::path(wire, suffix);
            let wrappers = package.wrappers.keys().map(String::as_str).filter(|_| is_value);
            let declared =
                Vec::from_iter(types.iter().map(|it| package.type_name(it)).chain(wrappers));
            let print = |options: &str| text::file(wire, &package, types, is_value, options);
            let options = java::options(&package, &path, &declared);
            File {
                path,
                text: print(&options),
                unescaped: (!options.is_empty()).then(|| print("")),
            }
        };
        let files = (file("", &value, true), (!key.is_empty()).then(|| file("_key", &key, false)));
        (package.value, package.key) = files;
        package
    }

    /// For a caller that needs only the names and numbers. Its files are empty.
    pub fn without_files(wire: &Wire) -> Self {
        lower::package(wire)
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        std::iter::once(&self.value).chain(&self.key)
    }

    /// The name of the message or enum for a key of [`Wire::types`].
    pub fn type_name(&self, source: &str) -> &str {
        self.messages.get(source).map_or_else(|| &self.enums[source].name, |message| &message.name)
    }

    /// A name of this package with the package before it.
    pub fn full_name(&self, name: &str) -> String {
        if self.name.is_empty() { name.to_owned() } else { format!("{}.{name}", self.name) }
    }

    /// The name of the message for an [`Item::Wrapper`] around `slot`.
    pub fn wrapper_name(&self, slot: &Slot) -> &str {
        &self.wrapper_names[&lower::wanted_wrapper_name(self, slot)]
    }
}

impl Slot {
    /// The name of a wrapper's field.
    pub fn wrapped_name(&self) -> &'static str {
        if self.label == Label::Optional { "value" } else { "values" }
    }
}

/// The Protobuf scalar that holds `ty`. Timestamps and named types have none.
pub fn scalar(ty: &Type) -> Option<&'static str> {
    ty.scalar()?.row().protobuf.keyword()
}
