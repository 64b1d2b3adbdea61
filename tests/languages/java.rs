//! The generated java.
