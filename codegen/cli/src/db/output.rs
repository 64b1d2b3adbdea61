//! Progress on standard error, and the wording that the `db` commands share.

use crate::invocation::Outcome;
use eventpact_outbox::operations;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::time::{Duration, Instant};

/// How often progress is written where no bar can be drawn.
const LOG_EVERY: Duration = Duration::from_secs(5);

/// A bar on a terminal, and a line now and then in a log.
pub struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    logged: Instant,
}

impl Progress {
    /// `total` is awaited only if there will be a bar, since counting can mean reading a whole table.
    pub async fn new(
        label: &str,
        unit: &'static str,
        total: impl Future<Output = operations::Result<u64>>,
    ) -> Outcome<Self> {
        let mut bar = ProgressBar::hidden();
        if std::io::stderr().is_terminal() {
            let template =
                format!("{{prefix}} {{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
            bar =
                ProgressBar::new(total.await?).with_style(ProgressStyle::with_template(&template)?);
        }
        // This draws it, however long the first chunk takes.
        bar.set_prefix(label.to_owned());
        Ok(Self { bar, unit, logged: Instant::now() })
    }

    /// For work whose size is not known.
    #[cfg(feature = "relay")]
    pub fn unbounded(label: &str, unit: &'static str) -> Self {
        let bar = ProgressBar::hidden().with_prefix(label.to_owned());
        Self { bar, unit, logged: Instant::now() }
    }

    pub fn reach(&mut self, done: u64) {
        // Live writes add to the work after it was counted.
        self.bar.set_length(self.bar.length().unwrap_or_default().max(done));
        self.bar.set_position(done);
        if self.bar.is_hidden() && self.logged.elapsed() >= LOG_EVERY {
            anstream::eprintln!("{}: {done} {}", self.bar.prefix(), self.unit);
            self.logged = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// A line on standard error. Where a command keeps a log, it is one of the log's, and so has its format.
pub fn note(text: &str) {
    #[cfg(feature = "relay")]
    if tracing::dispatcher::has_been_set() {
        return tracing::info!("{text}");
    }
    anstream::eprintln!("{text}");
}

/// As [`note`].
pub fn warn(text: &str) {
    #[cfg(feature = "relay")]
    if tracing::dispatcher::has_been_set() {
        return tracing::warn!("{text}");
    }
    anstream::eprintln!("warning: {text}");
}

/// Stands for a value that is marked `pii`.
pub const HIDDEN: &str = "<pii>";

/// Such as `1 event` and `2 events`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text from a table, made unable to forge a line or steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
