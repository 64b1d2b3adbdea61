//! Generated Rust, compiled and run.

mod changelog;
mod claims;
mod drain;
mod emitter;
mod framing;
mod fuzz;
mod hostile;
mod interop;
mod kafka;
mod names;
mod outbox;
mod properties;
mod reading;
mod registry;
mod revisions;
mod timed_keys;
mod types;
mod views;
mod writing;

use eventpact_runtime::{Error, Event};

/// The event's bytes without framing.
#[track_caller]
fn raw(event: &impl Event) -> Vec<u8> {
    let mut bytes = Vec::new();
    event.encode_raw(&mut bytes).unwrap();
    bytes
}

/// The event's bytes, under the registry id 7 where its framing has one.
#[track_caller]
fn framed(event: &impl Event) -> Vec<u8> {
    let mut bytes = Vec::new();
    event.encode(Some(7), &mut bytes).unwrap();
    bytes
}

#[track_caller]
fn message<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    result.unwrap_err().to_string()
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// The shop's item.
fn item(id: i64, name: &str) -> eventpact_fixtures::shop::item::v1::Item {
    let json = serde_json::json!({
        "id": id, "name": name, "price": "12.50", "listed_on": "2024-02-29", "brand_name": "Acme", "tags": ["new"],
    });
    serde_json::from_value(json).unwrap()
}
