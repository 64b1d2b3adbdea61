//! The value of `--to`, and a list of brokers. No message quotes either, since somebody may have put a password there.

use anyhow::{Result, bail, ensure};

#[derive(Debug, PartialEq)]
pub enum Target {
    /// As `bootstrap.servers` takes them.
    Kafka(String),
    Stdout,
}

impl Target {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        if text == "stdout" || text == "-" {
            return Ok(Self::Stdout);
        } else if !text.starts_with("kafka://") {
            bail!(
                "write `--to kafka://HOST:PORT` or `--to stdout`; TLS and SASL go in `--kafka-config FILE`"
            );
        }
        brokers(&text, "--to").map(Self::Kafka)
    }
}

/// The value of `option`, as `bootstrap.servers` takes it. `kafka://` may be left out.
pub fn brokers(text: &str, option: &str) -> Result<String> {
    let text = text.to_ascii_lowercase();
    let brokers =
        text.split(',').map(|it| it.trim().trim_start_matches("kafka://").trim_end_matches('/'));
    let brokers = Vec::from_iter(brokers);
    let is_broker = |broker: &&str| {
        let (host, port) =
            broker.rsplit_once(':').filter(|_| !broker.ends_with(']')).unwrap_or((broker, "9092"));
        let is_plain = host.chars().all(|c| c.is_ascii_alphanumeric() || "._-[:]".contains(c));
        is_plain && !host.is_empty() && port.parse::<u16>().is_ok()
    };
    ensure!(
        brokers.iter().all(is_broker),
        "`{option}` takes only hosts and ports, as in kafka://one:9092,two:9092; a login and other settings go in `--kafka-config FILE`"
    );
    Ok(brokers.join(","))
}

#[test]
fn a_target_is_read_as_people_type_it_and_never_quoted() {
    for (text, brokers) in [
        ("kafka://a:1", "a:1"),
        (" KAFKA://a:1/ ", "a:1"),
        ("kafka://a:1, kafka://b,[::1]:2", "a:1,b,[::1]:2"),
    ] {
        assert_eq!(Target::parse(text).unwrap(), Target::Kafka(brokers.into()));
    }
    assert_eq!(Target::parse("Stdout").unwrap(), Target::Stdout);
    for text in [
        "kafka://u:hunter2@a:1",
        "kafka://a:1?password=hunter2",
        "hunter2:9092",
        "kafka://",
        "kafka://a:1/hunter2",
    ] {
        assert!(!Target::parse(text).unwrap_err().to_string().contains("hunter2"));
    }
}
