//! Reads a lock that is as eventpact wrote it, in one pass and without building JSON values.

use super::FORMAT_VERSION;
use super::pretty::compact;
use crate::format::Digest;
use crate::schema::Contract;
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// Oldest first. `None` for any other text, valid or not. Line ends do not matter.
pub fn revisions(text: &str) -> Option<Arc<[Contract]>> {
    let (head, rest) = text.split_once("\"current\":")?;
    let (current, current_text, rest) = first::<Contract>(rest)?;
    let rest = rest.strip_prefix(',')?.trim_ascii_start().strip_prefix("\"history\":")?;
    let (history, history_text, rest) = first::<Vec<Contract>>(rest)?;
    let mut digest = Digest::default();
    for text in [current_text, history_text] {
        compact(text, |byte| digest.add(byte));
    }
    let (revision, checksum) = (history.len() + 1, digest.finish());
    let expected = format!(
        r#"{{ "eventpact_lock": {FORMAT_VERSION}, "revision": {revision}, "checksum": "{checksum}","#
    );
    (head.split([' ', '\r', '\n']).filter(|it| !it.is_empty()).eq(expected.split(' '))
        && rest.trim_ascii() == "}")
        .then(|| history.into_iter().chain([current]).collect())
}

/// The value that `text` starts with, its text, and the rest.
fn first<T: DeserializeOwned>(text: &str) -> Option<(T, &str, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    let (own, rest) = text.split_at(values.byte_offset());
    Some((value, own, rest))
}
