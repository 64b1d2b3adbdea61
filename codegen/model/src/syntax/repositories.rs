//! The keys of `eventpact.yaml` that tie a project to other repositories: `imports`, `consumer`, `consumes` and
//! `consumers`.
//!
//! A URL and a ref end up on git's command line, so only forms that git takes as plain data get through.

use super::keys::{GIT_CONSUMER, GIT_IMPORT, IDENTITY};
use super::read::Keys;
use super::yaml::Node;
use super::{Text, is_identifier, is_snake_case};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::schema::Contract;
use std::fmt;

/// The transports that run no command of the URL's choosing.
pub const PROTOCOLS: [&str; 5] = ["https", "ssh", "http", "git", "file"];

#[derive(Clone)]
pub struct Repository {
    /// As written, with any credentials. Only git gets it.
    pub url: Text,
    pub reference: Option<String>,
    /// From the repository's root, with no `.` or `..`. It is empty for the root itself.
    pub path: Option<String>,
}

/// One of a producer's `consumers`.
#[derive(Clone, Debug)]
pub struct ConsumerRepository {
    pub repository: Repository,
    /// These take the place of what the repository says of itself. A name comes with a team.
    pub name: Option<Text>,
    pub team: Option<Text>,
}

/// The project as a consumer.
#[derive(Clone, Debug)]
pub struct Identity {
    pub name: Text,
    pub team: Text,
}

#[derive(Clone, Debug)]
pub struct Consumed {
    /// `[namespace.]name[@N]`, whose parts follow.
    pub contract: Text,
    pub namespace: Option<String>,
    pub name: String,
    pub version: Option<u32>,
    /// Field paths. `None` is every field.
    pub uses: Option<Vec<Text>>,
}

impl Consumed {
    /// Whether it is about some version of that contract.
    pub fn shares_name(&self, contract: &Contract) -> bool {
        self.name == contract.name
            && self.namespace.as_ref().is_none_or(|it| *it == contract.namespace)
    }

    pub fn names(&self, contract: &Contract) -> bool {
        self.shares_name(contract) && self.version.is_none_or(|it| it == contract.version)
    }
}

impl Repository {
    /// Without the user and the password, since a token can be either.
    pub fn public_url(&self) -> String {
        match self.url.split_once("://") {
            Some((scheme, rest)) => {
                let authority = rest.split('/').next().unwrap_or_default();
                format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
            }
            None => self.url.value.clone(),
        }
    }

    /// The last part of the URL, without `.git`. It never holds a credential.
    pub fn name(&self) -> String {
        let url = self.public_url();
        let last = url.trim_end_matches('/').rsplit(['/', '\\', ':']).next().unwrap_or_default();
        last.trim_end_matches(".git").to_owned()
    }

    /// Whether the URL is a plain path. Git reads `host:path` as SSH, unless the host is a drive's letter.
    pub fn is_path(&self) -> bool {
        self.url.split_once(':').is_none_or(|(host, _)| host.contains('/') || host.len() == 1)
    }

    /// Equal for two entries that have the same copy.
    pub fn identity(&self) -> (String, Option<String>, Option<String>) {
        (self.public_url(), self.reference.clone(), self.path.clone())
    }

    fn read(keys: &Keys, diagnostics: &mut Diagnostics) -> Option<Self> {
        let errors = diagnostics.errors();
        let [url, reference, path] = ["git", "ref", "path"].map(|key| keys.text(key, diagnostics));
        let mut refuse = |text: &Text, message: &str, help: &str| {
            diagnostics.push(Diagnostic::error("invalid-value", message).at(&text.span).help(help));
        };
        if let Some(url) = url.as_ref().filter(|url| !is_url(url)) {
            let help = "write an https, ssh, http, git or file URL with no query, `user@host:path`, or a folder";
            refuse(url, "eventpact does not fetch from this kind of URL", help);
        }
        if let Some(reference) = reference.as_ref().filter(|it| !is_reference(it)) {
            let help = "write a branch, a tag or a commit's full id, such as `main`";
            refuse(reference, "this cannot name a git ref", help);
        }
        let folder = path.as_ref().map(|path| {
            let parts = path.split(['/', '\\']).filter(|part| !["", "."].contains(part));
            if parts.clone().any(|part| part == ".." || part.contains(char::is_control)) {
                let help = "write it from the repository's root, such as `contracts`";
                refuse(path, "this is no path inside a repository", help);
            }
            Vec::from_iter(parts).join("/")
        });
        let reference = reference.map(|it| it.value);
        (diagnostics.errors() == errors).then_some(Self { url: url?, reference, path: folder })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.public_url())?;
        self.reference.iter().try_for_each(|reference| write!(f, " at {reference}"))
    }
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn is_url(url: &str) -> bool {
    // SSH would take a user or a host that starts with a dash for an option.
    let is_option = |host: &str| host.split(['@', '[']).any(|part| part.starts_with('-'));
    let is_plain = match (url.split_once("://"), url.split_once(':')) {
        (Some((scheme, rest)), _) => {
            let authority = rest.split('/').next().unwrap_or_default();
            let host = authority.rsplit('@').next().unwrap_or_default();
            // A password with a slash in it leaves its start where the port would be.
            let port = host.rsplit(']').next().and_then(|it| Some(it.split_once(':')?.1));
            PROTOCOLS.contains(&scheme)
                && !is_option(authority)
                && !rest.contains(['?', '#'])
                && !authority.contains(char::is_whitespace)
                && port.is_none_or(|port| port.parse::<u16>().is_ok())
        }
        // `helper::address` names a program.
        (None, Some((host, path))) => !is_option(host) && !path.starts_with([':', '-']),
        (None, None) => !url.starts_with('-'),
    };
    is_plain && !url.contains(char::is_control)
}

/// Stricter than git, so that no option, refspec or pattern gets through.
fn is_reference(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "._-/+@#=".contains(c))
        && !name.contains("..")
}

/// The paths, and the git repositories.
pub(super) fn imports(keys: &Keys, diagnostics: &mut Diagnostics) -> (Vec<Text>, Vec<Repository>) {
    let (mut paths, mut repositories) = (Vec::new(), Vec::new());
    for node in keys.get("imports").map_or(&[][..], Node::items) {
        if node.is_map() {
            let keys = node.section(&GIT_IMPORT, diagnostics);
            repositories.extend(keys.and_then(|keys| Repository::read(&keys, diagnostics)));
        } else if node.scalar().is_some_and(|it| it.contains("://") || it.starts_with("git@")) {
            let error = Diagnostic::error("invalid-value", "this import is a URL, not a path");
            diagnostics.push(error.at(&node.span).help("write `{git: URL, ref: main}`"));
        } else {
            paths.extend(node.text(diagnostics));
        }
    }
    refuse_repeats(repositories.iter(), diagnostics);
    (paths, repositories)
}

pub(super) fn consumers(keys: &Keys, diagnostics: &mut Diagnostics) -> Vec<ConsumerRepository> {
    let listed = |node: &Node| {
        let keys = node.section(&GIT_CONSUMER, diagnostics)?;
        let (name, team) = (consumer_name(&keys, diagnostics), keys.text("team", diagnostics));
        if let Some(name) = name.as_ref().filter(|_| team.is_none()) {
            let error = Diagnostic::error("missing-key", "`name` needs `team`").at(&name.span);
            diagnostics.push(error.help("add the team that gets the consumer group of this name"));
        }
        Some(ConsumerRepository { repository: Repository::read(&keys, diagnostics)?, name, team })
    };
    let nodes = keys.get("consumers").map_or(&[][..], Node::items);
    let all = Vec::from_iter(nodes.iter().filter_map(listed));
    refuse_repeats(all.iter().map(|it| &it.repository), diagnostics);
    all
}

fn refuse_repeats<'a>(all: impl Iterator<Item = &'a Repository>, diagnostics: &mut Diagnostics) {
    let mut seen = std::collections::HashMap::<_, &Span>::new();
    for repository in all {
        if let Some(first) = seen.insert(repository.identity(), &repository.url.span) {
            let error =
                Diagnostic::error("duplicate-name", format!("{repository} is listed twice"));
            let error = error.at(&repository.url.span).related(first, "also here");
            diagnostics.push(error.help("remove one"));
        }
    }
}

pub(super) fn identity(project: &Keys, diagnostics: &mut Diagnostics) -> Option<Identity> {
    let keys = project.section("consumer", &IDENTITY, diagnostics)?;
    if consumes_entry(project).is_none() {
        let error = Diagnostic::error("missing-key", "`consumer` needs `consumes`")
            .at(project.entry("consumer").map(|(key, _)| &key.span));
        diagnostics.push(error.help("list what it reads, as in `consumes: {item@1: [id, price]}`"));
    }
    let (name, team) = (consumer_name(&keys, diagnostics), keys.text("team", diagnostics));
    Some(Identity { name: name?, team: team? })
}

fn consumer_name(keys: &Keys, diagnostics: &mut Diagnostics) -> Option<Text> {
    const MAX: usize = 200;
    let name = keys.text("name", diagnostics)?;
    if name.len() > MAX || !name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) {
        let error = Diagnostic::error("invalid-name", "this cannot name a consumer").at(&name.span);
        let help = format!("write up to {MAX} ASCII letters, digits, `.`, `_` and `-`");
        diagnostics.push(error.help(help));
    }
    Some(name)
}

/// Even with no value: deleting the last line below the key must not give types to every import.
fn consumes_entry<'a>(keys: &Keys<'a>) -> Option<&'a (Text, Node)> {
    keys.entries.iter().copied().find(|(key, _)| key.value == "consumes")
}

pub(super) fn consumes(keys: &Keys, diagnostics: &mut Diagnostics) -> Option<Vec<Consumed>> {
    let (key, node) = consumes_entry(keys)?;
    if node.is_null() {
        let message = "`consumes` is empty, so no imported contract gets types";
        let help = "list contracts below it, or write `consumes: {}` if there are none";
        diagnostics.push(Diagnostic::warning("invalid-value", message).at(&key.span).help(help));
    }
    let entries = node.entries(diagnostics).into_iter();
    Some(entries.filter_map(|entry| consumed(entry, diagnostics)).collect())
}

fn consumed((contract, uses): &(Text, Node), diagnostics: &mut Diagnostics) -> Option<Consumed> {
    let mut uses = (!uses.is_null()).then(|| uses.texts(diagnostics));
    let mut refuse = |text: &Text, what: &str, help: &str| {
        let message = format!("`{}` is not {what}", text.escape_debug());
        diagnostics.push(Diagnostic::error("invalid-name", message).at(&text.span).help(help));
    };
    if let Some(paths) = &mut uses {
        for path in paths.extract_if(.., |path| !path.split('.').all(is_identifier)) {
            let help = "write a list such as `[id, lines.quantity]`, or nothing for every field";
            refuse(&path, "a field's path", help);
        }
    }
    let (full, version) = match contract.split_once('@') {
        Some((full, version)) => (full, Some(version.parse().ok().filter(|it| *it > 0))),
        None => (contract.as_str(), None),
    };
    if !full.split('.').all(is_snake_case) || version == Some(None) {
        refuse(contract, "a contract's name", "write it as `item@1`, or `com.example.shop.item@1`");
        return None;
    }
    let (namespace, name) =
        full.rsplit_once('.').map_or((None, full), |(space, name)| (Some(space.into()), name));
    let (name, version) = (name.into(), version.flatten());
    Some(Consumed { contract: contract.clone(), namespace, name, version, uses })
}
