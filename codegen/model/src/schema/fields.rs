//! A record's fields. A contract, its wire types and its base mostly have the same ones, so a copy shares them.

use super::Field;
use serde::{Serialize, Serializer};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Reads as a list. The first write to a shared one copies it.
#[derive(Clone, Debug, Default)]
pub struct Fields(Arc<Vec<Field>>);

impl Deref for Fields {
    type Target = Vec<Field>;

    fn deref(&self) -> &Vec<Field> {
        &self.0
    }
}

impl DerefMut for Fields {
    fn deref_mut(&mut self) -> &mut Vec<Field> {
        Arc::make_mut(&mut self.0)
    }
}

impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl From<Vec<Field>> for Fields {
    fn from(fields: Vec<Field>) -> Self {
        Self(fields.into())
    }
}

impl<'a> IntoIterator for &'a Fields {
    type Item = &'a Field;
    type IntoIter = std::slice::Iter<'a, Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

#[test]
fn a_write_leaves_the_other_copies_alone() {
    let first = Fields::from(vec![Field::new("id", super::Type::Int64, 1)]);
    let mut second = first.clone();
    second[0].number = 2;
    assert_eq!((first[0].number, second[0].number), (1, 2));
    assert_ne!(first, second);
}
