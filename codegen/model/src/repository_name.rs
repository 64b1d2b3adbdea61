//! What a git repository is called, for the file of its copy and for its consumer group.

use crate::syntax::Repository;

impl Repository {
    /// The last part of the URL, without `.git`. It never holds a credential.
    pub fn name(&self) -> String {
        let url = self.public_url();
        let last = url.trim_end_matches('/').rsplit(['/', '\\', ':']).next().unwrap_or_default();
        last.trim_end_matches(".git").to_owned()
    }
}
