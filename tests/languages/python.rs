//! The generated python.
