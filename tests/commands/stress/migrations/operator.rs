//! An operator who knows nothing of what has happened, and does only what `db status` says.

use super::stage::{Stage, Step};
use crate::stress::judge::Fault;
use eventpact_tests::Outcome;

/// One for each of the two contracts, and one to spare.
const MOST_STEPS: usize = 3;

impl Stage<'_> {
    fn at_rest(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(words), b"")
    }

    /// As [`Self::first_problem`]. Where that is the relay, it starts one if need be, and gives it time.
    fn problem(&mut self) -> Step<Option<String>> {
        for _ in 0..100 {
            match self.first_problem()? {
                Some(problem) if self.reader.is_some() && problem.contains("relay") => {
                    if !self.relay_is_running() {
                        self.start_relay();
                    }
                    std::thread::sleep(std::time::Duration::from_millis(100));
                }
                other => return Ok(other),
            }
        }
        self.first_problem()
    }

    /// Drains, and returns the first problem of `db status --check`.
    fn first_problem(&mut self) -> Step<Option<String>> {
        // A drain waits only for a relay that is reading, so one must have been before it.
        let is_ready = self.reader.is_none()
            || !self.at_rest("db status").text().contains("nothing looks for changes");
        let drained = self.drain();
        let status = self.at_rest("db status --check");
        let text = status.text();
        if status.status == Some(0) && !is_ready {
            return self.first_problem();
        } else if status.status == Some(0) {
            self.note("db status passes");
            return drained.map(|()| None);
        }
        let problem = text.lines().find_map(|line| line.strip_prefix("problem: "));
        let problem = problem.ok_or_else(|| (Fault::Stuck, format!("db status: {text}")))?;
        self.note(&format!("db status: {problem}"));
        Ok(Some(problem.into()))
    }

    /// Returns the problem that `db status` names. If it names none, no key may be stale.
    pub fn look(&mut self) -> Step<Option<String>> {
        let problem = self.problem()?;
        if problem.is_none() {
            self.judge.check();
        }
        Ok(problem)
    }

    /// For a time when the mapping does not fit the tables, so that no key can be current.
    pub fn expect_problem(&mut self) -> Step {
        let problem = self.problem()?;
        problem
            .map(drop)
            .ok_or((Fault::Stale, "status passes, and the mapping does not fit".into()))
    }

    /// Takes the steps that `db status` names until it passes.
    pub fn settle(&mut self) -> Step {
        let mut taken = 0;
        while let Some(problem) = self.look()? {
            if taken == MOST_STEPS {
                return Err((Fault::Stuck, format!("after {taken} steps: {problem}")));
            }
            taken += 1;
            self.obey(&problem)?;
        }
        Ok(())
    }

    /// `db verify` must agree with the judge.
    pub fn verify(&mut self) -> Step {
        let verify = self.at_rest("db verify");
        match (verify.status == Some(0)) == (self.judge.count(Fault::Stale) == 0) {
            true => Ok(()),
            false => Err((Fault::Disputed, verify.text())),
        }
    }

    /// A step is a command in backticks, or else SQL after "; run".
    fn obey(&mut self, problem: &str) -> Step {
        let command =
            problem.split('`').skip(1).step_by(2).find_map(|it| it.strip_prefix("eventpact "));
        let sql = problem.rsplit_once("; run ").map(|(_, sql)| sql);
        let step = command.or(sql).ok_or((Fault::Stuck, format!("no step is named: {problem}")))?;
        self.steps.push(Vec::from_iter(step.split(' ').take(2)).join(" "));
        if command.is_some() { self.run(step) } else { self.administer(step) }
    }
}
