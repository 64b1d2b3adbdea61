//! `eventpact relay` and `capture: log`, on real databases and a real broker. See docs/relay.md.

mod example;
mod failover;
mod identities;
mod logged;
mod operating;
mod outages;
pub mod process;
mod refusals;
mod rig;
mod slots;
mod tables;
pub mod topics;
mod workload;

use std::fmt::Debug;
use std::time::{Duration, Instant};

/// Polls until `reached` returns `Ok`. The deadline only ends a test that hangs.
#[track_caller]
pub fn eventually<T, E: Debug>(mut reached: impl FnMut() -> Result<T, E>) -> T {
    let (deadline, mut pause) = (Instant::now() + Duration::from_secs(150), 10);
    loop {
        match reached() {
            Ok(value) => return value,
            Err(state) => assert!(Instant::now() < deadline, "{state:#?}"),
        }
        std::thread::sleep(Duration::from_millis(pause));
        pause = (pause * 2).min(300);
    }
}
