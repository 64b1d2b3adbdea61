//! Runs a blocking request on a thread of its own, so that the client needs no particular executor.

use crate::{Error, ErrorKind};
use eventpact_wire::Result;
use futures_channel::oneshot;
use futures_util::FutureExt;
use futures_util::future::Shared;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

/// A registry request in progress. Await it on any executor, or block on it with [`wait`](Self::wait).
#[derive(Clone)]
#[must_use]
pub struct Pending<T>(Shared<oneshot::Receiver<(Result<T>, Instant)>>);

impl<T: Clone + Send + Sync + 'static> Pending<T> {
    pub(super) fn spawn(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = oneshot::channel();
        let thread = std::thread::Builder::new().name("eventpact-registry".into());
        // A thread that cannot start drops its sender, which `poll` reports.
        thread.spawn(move || sender.send((work(), Instant::now())).ok()).ok();
        Self(receiver.shared())
    }

    /// Blocks this thread until the registry answers.
    pub fn wait(self) -> Result<T> {
        pollster::block_on(self)
    }

    /// Why it failed and how long ago, if it has.
    pub(super) fn failure(&self) -> Option<(Error, Duration)> {
        match self.0.clone().now_or_never()? {
            Ok((outcome, ended)) => Some((outcome.err()?, ended.elapsed())),
            Err(_) => Some((no_thread(), Duration::MAX)),
        }
    }
}

fn no_thread() -> Error {
    Error::new(ErrorKind::Unavailable, "the thread that asks the registry ended early")
}

impl<T: Clone> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        self.0
            .poll_unpin(context)
            .map(|answer| answer.map_or_else(|_| Err(no_thread()), |(it, _)| it))
    }
}

impl<T> std::fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
