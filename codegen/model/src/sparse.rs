//! Keeps a large part that few values have out of line, so that the others pay one pointer for it.

use std::ops::{Deref, DerefMut};

pub trait Unset: Clone + 'static {
    const UNSET: &'static Self;
}

/// Reads as [`Unset::UNSET`] until it is first borrowed for writing.
#[derive(Clone, Debug)]
pub struct Sparse<T>(Option<Box<T>>);

impl<T> Default for Sparse<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> From<T> for Sparse<T> {
    fn from(value: T) -> Self {
        Self(Some(value.into()))
    }
}

impl<T: Unset> Sparse<T> {
    pub fn is_unset(&self) -> bool {
        self.0.is_none()
    }

    /// Allocates only if `value` has anything set.
    pub fn new(value: T) -> Self
    where
        T: PartialEq,
    {
        Self((value != *T::UNSET).then(|| value.into()))
    }
}

impl<T: Unset> Deref for Sparse<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_deref().unwrap_or(T::UNSET)
    }
}

impl<T: Unset> DerefMut for Sparse<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.get_or_insert_with(|| T::UNSET.clone().into())
    }
}

impl<T: Unset + PartialEq> PartialEq for Sparse<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_none() && other.0.is_none() || **self == **other
    }
}
