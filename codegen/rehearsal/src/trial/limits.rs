//! Finds the fewest kinds of rows to leave out so that a migration runs.
//!
//! A migration that fails changes no data, so those rows are no verdict. Leaving out more than needed could hide one.

use super::{Stop, Trial, wishes};
use crate::rows::{Limits, Loaded, Trait};
use crate::scratch::Server;
use crate::script::Failure;
use eventpact_check::mapping::Outcome;
use eventpact_project::SEEDS_FILE;

/// Each makes the database anew.
const MOST_ATTEMPTS: usize = 120;

/// Words of the engines' messages, and the start of the names of the values that they usually blame.
const HINTS: [(&str, &[&str]); 5] = [
    ("null", &["null"]),
    ("too long", &["long text"]),
    ("range", &["a very", "a negative"]),
    ("overflow", &["a very"]),
    ("check constraint", &["a negative", "a very low"]),
];

#[derive(Default)]
pub struct Search {
    pub limits: Limits,
    /// Why a table has no made-up rows, which explains whatever is then not covered.
    pub emptied: Option<Outcome>,
    attempts: usize,
}

impl Search {
    /// Whether the failed step runs once these are left out too.
    async fn passes(
        &mut self,
        trial: &Trial<'_>,
        server: &mut Server,
        step: usize,
        more: &[Trait],
    ) -> Result<bool, Outcome> {
        self.attempts += 1;
        let mut limits = self.limits.clone();
        limits.banned.extend(more.iter().cloned());
        let ran = async {
            trial
                .advance(
                    trial.stage(server, &limits).await?,
                    trial.loaded_at..trial.trace.steps.len(),
                )
                .await
        };
        match ran.await {
            Ok(_) => Ok(true),
            Err(Stop::Rows(failure, _)) => Ok(failure.step > step),
            Err(Stop::Other(outcome)) => Err(outcome),
        }
    }

    /// Bans what the step fails on.
    pub async fn get_past(
        &mut self,
        trial: &Trial<'_>,
        server: &mut Server,
        failure: &Failure,
        loaded: &Loaded,
    ) -> Result<(), Outcome> {
        let (step, message) =
            (&trial.trace.steps[failure.step], failure.refusal.message.to_lowercase());
        let named = Vec::from_iter(
            step.facts.columns.keys().filter_map(|it| wishes::slot(trial, &loaded.schema, *it)),
        );
        let open = loaded.traits.iter().filter(|it| !self.limits.banned.contains(it)).cloned();
        let (tables, all): (Vec<_>, Vec<_>) = open.partition(|it| matches!(it, Trait::Rows(_)));
        let is_named = |it: &Trait| match it {
            Trait::Value(slot, _) | Trait::Repeats(slot) | Trait::Dangles(slot) => {
                named.contains(slot)
            }
            _ => true,
        };
        let is_hinted = |it: &Trait| match it {
            Trait::Value(_, name) => HINTS.iter().any(|(word, starts)| {
                message.contains(word) && starts.iter().any(|it| name.starts_with(it))
            }),
            Trait::Repeats(_) => message.contains("unique") || message.contains("duplicate"),
            Trait::Dangles(_) => message.contains("foreign key") || message.contains("null"),
            Trait::Lonely(..) | Trait::Rows(_) => false,
        };
        let some = |test: &dyn Fn(&Trait) -> bool| {
            Vec::from_iter(all.iter().filter(|it| test(it)).cloned())
        };
        let mut tiers = vec![
            some(&|it| is_named(it) && is_hinted(it)),
            some(&is_hinted),
            some(&is_named),
            all.clone(),
        ];
        tiers.dedup();
        let has_own_rows = loaded.rows.iter().flatten().any(|row| !row.is_made_up);
        let message = trial.discreet(&failure.refusal.message, has_own_rows);
        let on_rows = Outcome::not_rehearsed(
            format!("the migration fails on the made-up rows: {message}"),
            format!(
                "add a constraint that rules out the rows it fails on, or add valid rows to {SEEDS_FILE}"
            ),
        );
        let mut needs_rows = false;
        for candidates in tiers.into_iter().chain([tables.clone()]).filter(|it| !it.is_empty()) {
            if self.attempts < MOST_ATTEMPTS
                && self.passes(trial, server, failure.step, &candidates).await?
            {
                let fewest = self.fewest(trial, server, failure.step, candidates).await?;
                if matches!(fewest[..], [Trait::Rows(_), ..]) {
                    self.emptied = Some(on_rows.at(&step.at));
                }
                self.limits.banned.extend(fewest);
                return Ok(());
            }
            needs_rows = needs_rows || self.passes(trial, server, failure.step, &tables).await?;
            if !needs_rows {
                let why = format!("the migration fails: {message}");
                return Err(Outcome::not_rehearsed(why, "correct the statement, or what it needs")
                    .at(&step.at));
            }
        }
        Err(on_rows.at(&step.at))
    }

    /// Finds one culprit after another, each as the last of the shortest list that passes.
    async fn fewest(
        &mut self,
        trial: &Trial<'_>,
        server: &mut Server,
        step: usize,
        mut rest: Vec<Trait>,
    ) -> Result<Vec<Trait>, Outcome> {
        let mut needed = Vec::new();
        while !rest.is_empty() {
            if self.attempts > MOST_ATTEMPTS {
                let why = format!(
                    "the migration fails on more kinds of made-up rows than {MOST_ATTEMPTS} runs could tell apart"
                );
                return Err(Outcome::not_rehearsed(
                    why,
                    "add its constraints in a separate change",
                )
                .at(trial.place(step)));
            }
            let (mut fails, mut passes) = (0, rest.len());
            while passes - fails > 1 {
                // Culprits often come in runs, so the next one is first looked for at the end.
                let middle = if passes == rest.len() && !needed.is_empty() {
                    passes - 1
                } else {
                    (fails + passes) / 2
                };
                let is_enough =
                    self.passes(trial, server, step, &[&needed, &rest[..middle]].concat()).await?;
                *(if is_enough { &mut passes } else { &mut fails }) = middle;
            }
            rest.truncate(passes);
            needed.extend(rest.pop());
            if !rest.is_empty() && self.passes(trial, server, step, &needed).await? {
                break;
            }
        }
        Ok(needed)
    }
}
