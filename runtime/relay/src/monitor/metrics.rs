//! The relay's metrics. Their labels are names of contracts and slots, never keys.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use std::sync::atomic::AtomicU64;

type Real = Gauge<f64, AtomicU64>;
pub type Labelled = Family<[(&'static str, String); 1], Real>;

#[derive(Default)]
pub struct Metrics {
    pub sent: Counter,
    pub written: Counter,
    pub changes: Counter,
    pub faults: Counter,
    pub held: Gauge,
    pub obstacles: Gauge,
    pub lag_bytes: Labelled,
    pub queued: Labelled,
    pub queue_seconds: Labelled,
    pub quarantined: Labelled,
    pub sweeps: Labelled,
    pub swept_rows: Labelled,
}

impl Metrics {
    pub fn clear_gauges(&self) {
        let Self { lag_bytes, queued, queue_seconds, quarantined, sweeps, swept_rows, .. } = self;
        [lag_bytes, queued, queue_seconds, quarantined, sweeps, swept_rows]
            .into_iter()
            .for_each(Family::clear);
        self.held.set(0);
        self.obstacles.set(0);
    }

    /// In OpenMetrics' text format, which Prometheus reads.
    pub fn text(&self, is_active: bool, is_healthy: bool, [delivery, log]: [f64; 2]) -> String {
        let mut registry = Registry::with_prefix("eventpact_relay");
        let lag_seconds = Labelled::default();
        lag_seconds.get_or_create(&[("stream", "outbox".into())]).set(delivery);
        lag_seconds.get_or_create(&[("stream", "log".into())]).set(log);
        for (name, help, value) in [
            ("active", "1 if this relay is active, and 0 if it is waiting", i64::from(is_active)),
            ("healthy", "1 if the health check passes", is_healthy.into()),
            (
                "held_messages",
                "Messages that wait because Kafka refuses their topic",
                self.held.get(),
            ),
            (
                "obstacles",
                "Reasons why changes do not become events, which db status names",
                self.obstacles.get(),
            ),
        ] {
            let gauge = Gauge::<i64>::default();
            gauge.set(value);
            registry.register(name, help, gauge);
        }
        for (name, help, family) in [
            (
                "lag_seconds",
                "The age of the oldest event or change that is being delivered",
                &lag_seconds,
            ),
            (
                "lag_bytes",
                "The log that a slot holds, or the size of the events in the table",
                &self.lag_bytes,
            ),
            ("queued_changes", "Rows in the queue", &self.queued),
            ("queue_age_seconds", "The age of the oldest row in the queue", &self.queue_seconds),
            ("quarantined_keys", "Keys whose rows break their contract", &self.quarantined),
            ("sweeps", "1 if a sweep is pending or running", &self.sweeps),
            ("swept_rows", "Rows that the sweep has compared", &self.swept_rows),
        ] {
            registry.register(name, help, family.clone());
        }
        for (name, help, counter) in [
            ("messages", "Messages that Kafka has acknowledged", &self.sent),
            ("events_written", "Events that the relay's drain has written", &self.written),
            ("log_changes", "Changed rows that were read from the log", &self.changes),
            ("faults", "Attempts that failed", &self.faults),
        ] {
            registry.register(name, help, counter.clone());
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).ok();
        text
    }
}
