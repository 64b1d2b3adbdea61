//! The outbox on a real PostgreSQL. Every test here runs under `tests/run postgres`.

mod backlogs;
mod chinook;
mod draining;
mod every_type;
mod harness;
mod installing;
mod interleavings;
mod live_installs;
mod live_tables;
mod mappings;
mod possible_violations;
mod shop;
mod store;
mod transactions;
mod upgrading;
mod violations;
