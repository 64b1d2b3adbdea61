//! The option that says where rehearsals and tests get a database.

use eventpact_check::mapping::Outcome;
use eventpact_project::Rehearsal;

#[derive(clap::Args)]
#[group(id = "scratch_options")]
pub struct Options {
    /// A database server on which eventpact may create and drop temporary databases, or `none` [default: start a server
    /// that is installed on this machine]
    #[arg(long, value_name = "URL", env = "EVENTPACT_SCRATCH_URL", hide_env_values = true)]
    scratch: Option<String>,
}

#[cfg(feature = "db")]
impl Options {
    /// It may start the program again, so call it before any output.
    pub fn source(&self) -> anyhow::Result<eventpact_rehearsal::Source<'_>> {
        use eventpact_rehearsal::Source;
        Ok(match self.scratch.as_deref().map(str::trim).filter(|url| !url.is_empty()) {
            None => Source::Private,
            Some(word) if word.eq_ignore_ascii_case("none") => Source::Forbidden,
            Some(url) => {
                crate::db::trust::trust_only_its_authority(Some(url))?;
                Source::Url(url)
            }
        })
    }
}

impl Options {
    #[cfg(feature = "db")]
    pub fn rehearse(&self, rehearsal: &Rehearsal) -> anyhow::Result<Vec<Outcome>> {
        eventpact_rehearsal::rehearse(rehearsal, self.source()?)
    }

    /// The gate refuses each question that is left without an answer.
    #[cfg(not(feature = "db"))]
    pub fn rehearse(&self, _: &Rehearsal) -> anyhow::Result<Vec<Outcome>> {
        Ok(Vec::new())
    }
}
