//! librdkafka's settings, from a file and the environment. No message quotes a value, since any may be a password.

use eventpact_outbox::operations::{Fault, Result};
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use std::ops::RangeInclusive;

/// `EVENTPACT_KAFKA_SASL_PASSWORD` is the setting `sasl.password`.
const VARIABLES: &str = "EVENTPACT_KAFKA_";

/// What the promise rests on: each setting under all its names, with the values that mean the same.
const REQUIRED: [(&[&str], &[&str]); 7] = [
    // Java's, so that a key has the partition that Debezium gives it.
    (&["partitioner"], &["murmur2_random"]),
    (&["enable.idempotence"], &["true"]),
    (&["acks", "request.required.acks"], &["all", "-1"]),
    // With these three no message passes an earlier one that fails. Idempotence alone does not see to that for a
    // producer's first batch, nor after a timeout.
    (&["enable.gapless.guarantee"], &["true"]),
    (&["max.in.flight", "max.in.flight.requests.per.connection"], &["1"]),
    (&["message.timeout.ms", "delivery.timeout.ms"], &["0"]),
    (&["delivery.report.only.error"], &["false"]),
];

#[derive(Clone)]
pub struct Settings(pub(super) ClientConfig);

impl Settings {
    /// `file` has a `name=value` on each line, and `variables` take precedence over it. `message_bytes` runs from the
    /// lowest of the topics' limits to the highest.
    pub fn new(
        brokers: &str,
        file: &str,
        variables: impl IntoIterator<Item = (String, String)>,
        message_bytes: RangeInclusive<u32>,
    ) -> Result<Self> {
        let mut config = ClientConfig::new();
        config
            .set("client.id", "eventpact-relay")
            // The broker would make a topic that forgets, where the contract promises one that does not.
            .set("allow.auto.create.topics", "false")
            .set("topic.metadata.propagation.max.ms", "3000")
            .set("reconnect.backoff.max.ms", "2000")
            .set("socket.keepalive.enable", "true")
            .set("socket.nagle.disable", "true")
            // A topic's limit holds for a whole batch, and librdkafka does not split one that is refused.
            .set("batch.size", message_bytes.start().min(&(1 << 19)).to_string())
            // Events of a newer checkout may be larger than this one knows.
            .set(
                "message.max.bytes",
                message_bytes.end().clamp(&(64 << 20), &1_000_000_000).to_string(),
            );
        let from_variables = variables.into_iter().filter_map(|(name, value)| {
            Some((name.strip_prefix(VARIABLES)?.replace('_', "."), value))
        });
        for (name, value) in lines(file)?.into_iter().chain(from_variables) {
            let name = name.to_ascii_lowercase();
            match REQUIRED.iter().find(|(names, _)| names.contains(&&*name)) {
                Some((_, values)) if values.iter().any(|it| it.eq_ignore_ascii_case(&value)) => {}
                Some((_, values)) => {
                    let message =
                        format!("the relay needs the Kafka setting `{name}={}`", values[0]);
                    return Err(Fault::refused(message));
                }
                None if name == "transactional.id" => {
                    return Err(Fault::refused(
                        "the relay uses no Kafka transactions; remove `transactional.id`",
                    ));
                }
                None if matches!(&*name, "bootstrap.servers" | "metadata.broker.list") => {}
                None => drop(config.set(name, value)),
            }
        }
        for (names, values) in REQUIRED {
            config.set(names[0], values[0]);
        }
        config.set("bootstrap.servers", brokers);
        // A database's `sslrootcert` replaces the authorities that OpenSSL finds by itself.
        if ["ssl.ca.location", "ssl.ca.pem"].iter().all(|name| config.get(name).is_none())
            && cfg!(unix)
        {
            config.set("ssl.ca.location", "probe");
        }
        config.create_native_config().map_err(refusal)?;
        Ok(Self(config))
    }
}

fn lines(file: &str) -> Result<Vec<(String, String)>> {
    let file = file.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lines = (1..).zip(file.split(['\r', '\n']).map(str::trim));
    let setting = |(number, line): (u32, &str)| {
        let is_name =
            |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c));
        let pair = line.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        let (name, value) = pair.filter(|(name, _)| is_name(name)).ok_or_else(|| {
            Fault::refused(format!("line {number} of Kafka's settings is not `name=value`"))
        })?;
        Ok((name.into(), value.into()))
    };
    lines
        .filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', '!']))
        .map(setting)
        .collect()
}

pub(super) fn refusal(error: KafkaError) -> Fault {
    Fault::refused(match error {
        KafkaError::ClientConfig(_, _, name, _)
            if name == "sasl.jaas.config" || name.contains("truststore") =>
        {
            format!(
                "`{name}` is a setting of Java's client; librdkafka takes `sasl.username`, `sasl.password` and `ssl.ca.location`"
            )
        }
        KafkaError::ClientConfig(_, _, name, _) => {
            format!("librdkafka refuses the setting `{name}` or its value")
        }
        KafkaError::ClientCreation(reason) => format!("librdkafka refuses the settings: {reason}"),
        _ => "librdkafka refuses the settings".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str, variables: &[(&str, &str)]) -> Result<Settings> {
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string()));
        Settings::new("broker:9092", file, variables, 60_000..=2_000_000)
    }

    #[test]
    fn a_file_is_read_as_people_save_it_and_a_variable_wins() {
        let file = "\u{feff}# a note\r\n\r\n# and another\r SASL.Username = ann \r\nsasl.password=a=b#c\r\nacks=-1\r\nlinger.ms=1\r\nbootstrap.servers=x";
        let Settings(config) =
            read(file, &[("EVENTPACT_KAFKA_LINGER_MS", "9"), ("HOME", "/")]).unwrap();
        let names =
            ["sasl.username", "sasl.password", "linger.ms", "bootstrap.servers", "batch.size"];
        assert_eq!(
            names.map(|name| config.get(name).unwrap()),
            ["ann", "a=b#c", "9", "broker:9092", "60000"]
        );
    }

    #[test]
    fn a_refusal_names_the_setting_or_the_line_and_never_a_value() {
        for (file, expected) in [
            ("acks=hunter2", "needs the Kafka setting `acks=all`"),
            ("delivery.timeout.ms=5", "`delivery.timeout.ms=0`"),
            ("security.protocol=hunter2", "refuses the setting `security.protocol`"),
            ("\nsasl.password hunter2", "line 2 "),
            ("sasl.password: hunter2==", "line 1 "),
            ("sasl.jaas.config=x password=\"hunter2\";", "Java's client"),
        ] {
            let message = read(file, &[]).err().unwrap().to_string();
            assert!(message.contains(expected) && !message.contains("hunter2"), "{message}");
        }
    }
}
