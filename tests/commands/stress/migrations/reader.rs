//! The relay that a stage needs under `capture: log`. The judge reads the database's log, so a broker in memory will do.

use super::stage::{Stage, Step};
use crate::relay::process::Relay;
use eventpact_runtime::kafka::rdkafka::mocking::MockCluster;
use eventpact_runtime::kafka::rdkafka::producer::DefaultProducerContext;

pub struct Reader {
    relay: Option<Relay>,
    broker: MockCluster<'static, DefaultProducerContext>,
}

impl Reader {
    pub fn new() -> Self {
        let broker = MockCluster::new(1).unwrap();
        ["item", "orders"].into_iter().for_each(|topic| broker.create_topic(topic, 1, 1).unwrap());
        Self { relay: None, broker }
    }
}

impl Stage<'_> {
    pub fn start_relay(&mut self) {
        let Some(brokers) = self.reader.as_ref().map(|it| it.broker.bootstrap_servers()) else {
            return;
        };
        let relay =
            Relay::start(&mut self.command(&format!("relay --to kafka://{brokers} --keep 1d")));
        self.reader.as_mut().unwrap().relay = Some(relay);
    }

    pub fn stop_relay(&mut self) {
        self.reader.iter_mut().for_each(|reader| reader.relay = None);
    }

    pub fn relay_is_running(&mut self) -> bool {
        self.reader.iter_mut().flat_map(|reader| &mut reader.relay).any(Relay::is_running)
    }

    pub fn tear_relay_down(&mut self) -> Step {
        if self.reader.is_none() {
            return Ok(());
        }
        self.stop_relay();
        self.run("relay --teardown")
    }

    pub fn relay_log(&self) -> String {
        self.reader.iter().flat_map(|reader| &reader.relay).map(Relay::log).collect()
    }
}
