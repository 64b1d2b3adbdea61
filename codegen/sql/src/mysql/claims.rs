//! MySQL's trigger that refuses an Avro body unless its schema is stored, since older consumers could not read it.
//!
//! The procedure `add_body` cannot be replaced without revoking its grants.

/// Its name, and all that follows that. Only Avro's bodies start with C3 01, and a little-endian fingerprint follows.
pub fn trigger(prefix: &str) -> (String, String) {
    let head = format!("BEFORE INSERT ON `{prefix}_claim_bodies` FOR EACH ROW");
    // With the whole primary key, this locks no gap that another transaction's body may need.
    let refuse = format!(
        "IF NEW.uri IS NOT NULL AND left(NEW.body, 2) = x'c301' AND NOT EXISTS (\n  \
         SELECT 1 FROM {prefix}_claim_bodies b WHERE b.key_hash = unhex(repeat('0', 64)) AND b.uri =\n    \
         concat(left(NEW.uri, char_length(NEW.uri) - 64), lower(hex(reverse(substr(NEW.body, 3, 8)))), '.avsc')\n\
         ) THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT =\n  \
         'eventpact: the schema of this Avro body is not installed. \
         Run eventpact db install from the checkout that built the program'"
    );
    let definition = format!("{head}{}", super::body::block(&head, &[refuse, "END IF".into()]));
    (format!("{prefix}_body_inserting"), definition)
}
