use super::{Change, Judge, Verdict};
use eventpact_model::diagnostic::quoted;
use eventpact_model::schema::Status;

rule! {
    /// A contract was retired before its sunset or while it has consumers, or its sunset is too early.
    ///
    /// Consumers plan their move around the sunset date, so you cannot make it earlier. If the contract has a declared
    /// consumer, a new sunset must be after today. Retiring such a contract fails on any date, since the consumer would
    /// get no more events. The rule uses the base's sunset and consumers, and today's date in UTC.
    ///
    /// Merge `status: deprecated` with a `sunset` first, and remove each consumer once it has moved. Retire the contract
    /// in a later merge, from that day on. To end it sooner, agree on that with the consumers and waive the finding.
    "retired-early", Policy, Judge::Change(judge)
}

const KEEP: &str = "keep it `deprecated` until the sunset that its consumers were given";

fn judge(change: &Change) -> Option<Verdict> {
    let (old, new) = (change.old, change.new);
    let has_come = |sunset: &String| change.today.map(|today| sunset.as_str() <= today);
    let (in_use, users) = (!change.consumers.is_empty(), quoted(change.consumers.keys()));
    let (key, message, help) = match (&old.sunset, new.status, &new.sunset) {
        _ if old.status == Status::Retired => return None,
        (None, Status::Retired, _) => (
            "status",
            "this contract is retired without having been deprecated".to_owned(),
            "merge `status: deprecated` with a `sunset` first",
        ),
        (Some(sunset), Status::Retired, _) if has_come(sunset) == Some(false) => {
            ("status", format!("this contract is retired before its sunset on {sunset}"), KEEP)
        }
        (Some(_), Status::Retired, _) if in_use => (
            "status",
            format!("this contract is retired, but it is used by {users}"),
            "keep it `deprecated` until a merge has removed its last consumer",
        ),
        (Some(given), Status::Deprecated, Some(sunset)) if sunset < given => {
            ("sunset", format!("the sunset was brought forward from {given}"), KEEP)
        }
        (None, Status::Deprecated, Some(sunset)) if in_use && has_come(sunset) == Some(true) => (
            "sunset",
            format!("the sunset on {sunset} is not in the future, so {users} cannot move in time"),
            "choose a date that gives the consumers time to move",
        ),
        _ => return None,
    };
    Some(change.verdict(key, message, help))
}
