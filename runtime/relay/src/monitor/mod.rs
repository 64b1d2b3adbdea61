//! What the relay knows about its own state, for its log, for `db status`, and for its health check and metrics.
//!
//! A problem is logged when it appears, changes or ends, and not while it lasts.

mod http;
mod metrics;
mod sample;

pub use http::serve;
pub(crate) use sample::sample;

use metrics::Metrics;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Instant, SystemTime};

/// As long as `db status` lets a change wait in the queue.
const LATE_SECONDS: f64 = 60.0;

/// The problem of a relay that knows nothing yet of whether it can deliver.
pub(crate) const STARTING: &str = "delivery has yet to start";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Database,
    Kafka,
    Delivery,
    Log,
    Drain,
    Retries,
    Prune,
    Figures,
}

impl Part {
    fn name(self) -> &'static str {
        match self {
            Self::Database => "database",
            Self::Kafka => "kafka",
            Self::Delivery => "delivery",
            Self::Log => "log",
            Self::Drain => "drain",
            Self::Retries => "retries",
            Self::Prune => "prune",
            Self::Figures => "figures",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    #[default]
    Starting,
    Waiting,
    Active,
}

#[derive(Default)]
pub struct Monitor {
    state: Mutex<State>,
    pub(crate) metrics: Metrics,
}

#[derive(Default)]
struct State {
    role: Role,
    problems: BTreeMap<Part, String>,
    /// By topic.
    refusals: BTreeMap<String, String>,
    has_worked: BTreeSet<Part>,
    /// The parts that have worked or failed in this turn.
    has_started: BTreeSet<Part>,
    /// When the first event of each batch that awaits the broker was written.
    unacknowledged: VecDeque<i64>,
    acknowledged_at: Option<Instant>,
    /// When the change that is being queued from the log committed.
    reading_ms: Option<i64>,
}

fn seconds_since(millis: Option<&i64>) -> f64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    millis.map_or(0.0, |then| (now - *then as f64 / 1000.0).max(0.0))
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.lines().map(str::trim)).join(" ")
}

impl Monitor {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn report(&self, part: Part, problem: String) {
        let (problem, mut state) = (one_line(&problem), self.state());
        state.has_started.insert(part);
        self.metrics.faults.inc();
        if state.problems.insert(part, problem.clone()).as_ref() != Some(&problem) {
            tracing::warn!(part = part.name(), "{problem}");
        }
    }

    pub(crate) fn works(&self, part: Part) {
        let mut state = self.state();
        state.has_worked.insert(part);
        state.has_started.insert(part);
        if state.problems.remove(&part).is_some() {
            tracing::info!(part = part.name(), "working again");
        }
    }

    /// Has the next lasting fault of a part end the relay.
    pub(crate) fn fail(&self, part: Part) {
        self.state().has_worked.remove(&part);
    }

    /// Whether the relay cannot do without a part, which has yet to work.
    pub(crate) fn must_work(&self, part: Part) -> bool {
        matches!(part, Part::Database | Part::Delivery | Part::Log)
            && !self.state().has_worked.contains(&part)
    }

    pub(crate) fn has_started(&self, part: Part) -> bool {
        self.state().has_started.contains(&part)
    }

    /// `None` says that Kafka takes the topic again.
    pub(crate) fn refused(&self, topic: &str, problem: Option<String>) {
        let mut state = self.state();
        match problem {
            Some(problem) if state.refusals.get(topic) == Some(&problem) => {}
            Some(problem) => {
                tracing::error!(topic, "{problem}");
                state.refusals.insert(topic.into(), problem);
            }
            None => {
                tracing::info!(topic, "the relay no longer holds any message for this topic");
                state.refusals.remove(topic);
            }
        }
    }

    pub(crate) fn wait(&self) {
        self.works(Part::Database);
        if std::mem::replace(&mut self.state().role, Role::Waiting) != Role::Waiting {
            tracing::info!("waiting: another relay is active, or the database is a standby");
        }
    }

    pub(crate) fn begin_turn(&self) {
        self.works(Part::Database);
        self.state().role = Role::Active;
        tracing::info!("relaying");
    }

    /// What it knew of the outbox is another relay's to tell now.
    pub(crate) fn end_turn(&self) {
        let mut state = self.state();
        *state = State { has_worked: std::mem::take(&mut state.has_worked), ..State::default() };
        self.metrics.clear_gauges();
    }

    pub(crate) fn sending(&self, created_ms: i64) {
        self.state().unacknowledged.push_back(created_ms);
    }

    pub(crate) fn acknowledged(&self, messages: usize) {
        self.metrics.sent.inc_by(messages as u64);
        let mut state = self.state();
        state.unacknowledged.pop_front();
        state.acknowledged_at = Some(Instant::now());
    }

    /// For a new producer. The last one's may have arrived.
    pub(crate) fn forget_batches(&self) {
        let mut state = self.state();
        if !std::mem::take(&mut state.unacknowledged).is_empty() {
            state.acknowledged_at = Some(Instant::now());
        }
    }

    pub(crate) fn has_sent_since(&self, then: Instant) -> bool {
        let state = self.state();
        !state.unacknowledged.is_empty() || state.acknowledged_at.is_some_and(|last| last > then)
    }

    pub(crate) fn reading_log(&self, committed_ms: Option<i64>) {
        self.state().reading_ms = committed_ms;
    }

    /// The ages of the oldest message that awaits the broker, and of the change that is being read from the log.
    fn lag_seconds(&self) -> [f64; 2] {
        let state = self.state();
        [state.unacknowledged.front(), state.reading_ms.as_ref()].map(seconds_since)
    }

    pub(crate) fn problems(&self) -> Vec<String> {
        let lags = ["delivery", "reading the log"].into_iter().zip(self.lag_seconds());
        let late = lags.filter(|(_, seconds)| *seconds >= LATE_SECONDS);
        let late = Vec::from_iter(
            late.map(|(what, seconds)| format!("{what} is {seconds:.0} seconds behind")),
        );
        let state = self.state();
        let is_starting =
            state.role == Role::Active && !state.has_started.contains(&Part::Delivery);
        let known = state.problems.values().chain(state.refusals.values()).cloned();
        known.chain(late).chain(is_starting.then(|| STARTING.into())).collect()
    }
}
