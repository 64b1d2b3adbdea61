//! The generated go.
