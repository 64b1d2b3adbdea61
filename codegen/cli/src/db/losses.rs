//! What an install from this checkout would undo, and other outboxes that write its topics. The scripts refuse both
//! themselves, but only this can name every cause with its remedy.

use super::session::{Session, namespace};
use crate::invocation::Outcome;
use eventpact_outbox::operations::Rival;
use eventpact_project::Project;
use eventpact_sql::outbox::losses;
use eventpact_sql::outbox::losses::Loss;

pub struct Threatened {
    /// `name@version`
    pub contract: String,
    pub loss: Loss,
}

impl std::fmt::Display for Threatened {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (what, remedy, act) = match self.loss {
            Loss::Contract => (
                "is installed, and this checkout neither publishes it nor has retired it",
                "update the checkout or retire the contract",
                "remove it with its queued changes",
            ),
            Loss::Revision => (
                "is installed in a revision that is newer than this checkout's, or that its lock lacks",
                "update the checkout",
                "downgrade it",
            ),
            Loss::Source => (
                "is filled from tables, and this checkout would stop that",
                "update the checkout",
                "stop filling it and drop its queued changes",
            ),
        };
        let contract = &self.contract;
        write!(f, "{contract} {what}; {remedy}, or {act}: eventpact db install --allow {contract}")
    }
}

/// The outbox must be installed.
pub async fn threatened(project: &Project, session: &Session<'_>) -> Outcome<Vec<Threatened>> {
    let loss = losses::loss(&project.model, &project.plan, session.settings.dialect);
    let threatened =
        |(contract, word): (_, String)| Some(Threatened { contract, loss: Loss::parse(&word)? });
    Ok(session.outbox.evaluate(&loss).await?.into_iter().filter_map(threatened).collect())
}

/// Each other outbox of this namespace that writes one of the project's topics, in words.
pub async fn rivals(session: &Session<'_>) -> Outcome<Vec<String>> {
    let published = session.model.own().filter(|entry| entry.is_published());
    let topics = Vec::from_iter(published.map(|entry| &*entry.contract.topic));
    let describe = |Rival { schema, topic }| {
        format!(
            "the outbox `{schema}` in this database writes the topic {topic}, which must have one writer; to remove that outbox, set `database.outbox.schema: {schema}`, drain it and run `eventpact db uninstall`"
        )
    };
    Ok(session
        .outbox
        .rivals(namespace(session.model), &topics)
        .await?
        .into_iter()
        .map(describe)
        .collect())
}
