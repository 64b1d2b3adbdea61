//! The generated typescript.
