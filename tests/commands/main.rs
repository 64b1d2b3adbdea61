//! Runs the command line and the compiler on files. Needs no server.

mod adoption;
mod baseline;
mod codec;
mod contracts;
mod ddl;
mod design;
mod engines;
mod gate;
mod layout;
mod manual;
mod mappings;
mod migration;
mod mutations;
mod operations;
mod packaging;
mod pinned;
mod publishing;
mod registry;
mod rehearsal;
mod relay;
mod reports;
mod schemas;
mod stored;
mod stress;
mod sturdiness;
mod transport;
