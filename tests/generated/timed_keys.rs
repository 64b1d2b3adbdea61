//! Keys that hold timestamps.

use eventpact_fixtures::timed_keys::{receipt::v1::ReceiptKey, tick::v1::TickKey};
use eventpact_runtime::Key;

const KEY: &str = r#"["2024-01-15T12:00:00.250Z","2024-01-15T13:00:00",7]"#;

#[test]
fn a_timestamp_is_spelled_as_an_outbox_spells_it() {
    let (paid_at, booked_at) =
        ("2024-01-15T13:00:00.25+01:00".parse().unwrap(), "2024-01-15T13:00:00".parse().unwrap());
    let (key, mut bytes) = (ReceiptKey { paid_at, booked_at, id: 7 }, Vec::new());
    key.encode(None, &mut bytes).unwrap();
    assert_eq!(bytes, KEY.as_bytes());
    assert_eq!(key.texts(), ["2024-01-15T12:00:00.250Z", "2024-01-15T13:00:00", "7"]);
    assert_eq!(ReceiptKey::decode(&bytes), Ok(key));
    TickKey { at: paid_at }.encode(Some(1), &mut bytes).unwrap();
    assert_eq!(TickKey::decode(&bytes), Ok(TickKey { at: paid_at }));
}
