//! `db bind`, and the binding that `publish --database` does.

use super::installed::{published, waiting};
use super::session::{Session, with_session};
use crate::binding::{Binding, require_locked};
use crate::invocation::Outcome;
use crate::output::Format;
use anyhow::Context;
use eventpact_model::format::SchemaDigests;
use eventpact_model::resolve::{Entry, Model};
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// The contract, as NAME or NAME@VERSION
    #[arg(value_parser = super::contract_name)]
    contract: String,
    /// The registry id of the value's schema
    #[arg(long, value_name = "N", required_unless_present = "key_id", value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    id: Option<u32>,
    /// The registry id of the key's schema, under `key_format: schema`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    key_id: Option<u32>,
}

impl Binding {
    /// For the revision that the project has now. Refuses an id for which the contract's framing has no place.
    fn new(entry: &Entry, id: Option<u32>, key_id: Option<u32>) -> Outcome<Self> {
        let (contract, framing) = (entry.contract.reference().to_string(), entry.contract.framing);
        let digests = SchemaDigests::of(&entry.contract, &entry.wire);
        let value_schema = digests.value.with_context(|| {
            format!("`{contract}` has `framing: {framing}`, which needs no registry id")
        })?;
        let mut ids = Vec::from_iter(id.map(|id| (value_schema, id)));
        if let Some(id) = key_id {
            let key_schema = digests.key.with_context(|| {
                format!("`{contract}` has `key_format: text`, which needs no registry id")
            })?;
            ids.push((key_schema, id));
        }
        require_locked([entry])?;
        Ok(Self { contract, ids })
    }

    /// The outbox must be installed. This revision need not be.
    async fn apply(&self, session: &Session<'_>) -> Outcome {
        let installed = session.outbox.installed().await?;
        let corrects = session.outbox.bind_all(&self.contract, &self.ids).await?;
        let contract = &self.contract;
        match installed.iter().find(|one| corrects && one.contract == *contract) {
            Some(one) if one.capture.is_some() => anstream::eprintln!(
                "warning: events of {contract} may carry the old id; `eventpact db drain` replaces them"
            ),
            Some(_) => anstream::eprintln!(
                "warning: events of {contract} may carry the old id, and only the application can add them again"
            ),
            None => {}
        }
        Ok(())
    }
}

/// Fails unless the outbox is installed, even with no bindings.
#[cfg(feature = "publish")]
pub fn bind_all(model: &Model, url: &str, bindings: &[Binding]) -> Outcome {
    with_session(model, Some(url), async |session| {
        session.outbox.installed().await?;
        for binding in bindings {
            binding.apply(session).await?;
        }
        Ok(())
    })
}

pub fn run(arguments: &Arguments, model: &Model, url: Option<&str>, format: Format) -> Outcome {
    let Arguments { contract, id, key_id } = arguments;
    let entry = published(model, contract)?;
    let binding = Binding::new(entry, *id, *key_id)?;
    let value_schema = SchemaDigests::of(&entry.contract, &entry.wire).value;
    let contract = binding.contract.as_str();
    with_session(model, url, async |session| {
        binding.apply(session).await?;
        let installed = session
            .outbox
            .installed()
            .await?
            .into_iter()
            .find(|one| one.contract == contract && one.value_schema == value_schema);
        let queued = session.outbox.has_queued(contract).await?;
        let next = match installed.as_ref().map(waiting) {
            None => {
                "this revision is not installed: the id takes effect with `eventpact db install`\n"
                    .into()
            }
            Some(Some(waiting)) => waiting + "\n",
            Some(None) if queued => {
                "keys are queued: `eventpact db drain` writes their events\n".into()
            }
            Some(None) => String::new(),
        };
        format.print(
            format!("bound {contract}\n{next}"),
            json!({ "contract": contract, "id": id, "key_id": key_id, "installed": installed.is_some() }),
        )
    })
}
