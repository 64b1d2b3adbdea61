//! `--help` describes every command, argument and option, and the manual names each of them.

use eventpact_tests::{Scratch, files_below, repository};

struct Help {
    /// The words after `eventpact`.
    command: Vec<String>,
    text: String,
}

impl Help {
    /// The short help of every command, in which each entry takes one line.
    fn all() -> Vec<Self> {
        let (folder, mut pending, mut all) = (Scratch::empty(), vec![Vec::new()], Vec::new());
        while let Some(command) = pending.pop() {
            let words = Vec::from_iter(command.iter().map(String::as_str).chain(["-h"]));
            let text = folder.run(&words).exits(0).text();
            let help = Self { command, text };
            let below = help.entries(&["Commands:"]).filter(|(name, _)| *name != "help");
            pending.extend(below.map(|(name, _)| [&help.command[..], &[name.into()]].concat()));
            all.push(help);
        }
        assert!(all.iter().any(|help| help.command == ["db", "install"]));
        all
    }

    /// The name and the description of each entry under one of these headings.
    fn entries(&self, headings: &[&str]) -> impl Iterator<Item = (&str, &str)> {
        let sections = self.text.split("\n\n").filter_map(|section| section.split_once('\n'));
        let sections = sections.filter(|(heading, _)| headings.contains(heading));
        sections.flat_map(|(_, entries)| entries.lines()).map(|line| {
            let (name, description) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
            (name, description.trim())
        })
    }

    /// Every heading but that of the examples, so that a new group of options is checked too.
    fn headings(&self) -> Vec<&str> {
        let is_heading = |line: &&str| line.ends_with(':') && !line.contains(' ');
        self.text.lines().filter(is_heading).filter(|line| *line != "Examples:").collect()
    }

    fn examples(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(|line| line.strip_prefix("  eventpact "))
    }
}

/// Whether `name` is in the page by itself, and not as part of a longer name.
fn names(page: &str, name: &str) -> bool {
    let continues = |next: char| next.is_alphanumeric() || next == '-';
    page.match_indices(name).any(|(at, _)| {
        !page[..at].ends_with(continues) && !page[at + name.len()..].starts_with(continues)
    })
}

#[test]
fn every_command_argument_and_option_has_a_description() {
    let mut undescribed = Vec::new();
    for help in Help::all() {
        let headings = help.headings();
        assert!(help.entries(&headings).any(|(name, _)| name == "-h, --help"), "{}", help.text);
        // A default, a variable or a list of values stands in brackets, and describes nothing.
        let bare =
            help.entries(&headings).filter(|(_, text)| text.is_empty() || text.starts_with('['));
        undescribed.extend(bare.map(|(name, _)| format!("{} {name}", help.command.join(" "))));
    }
    assert!(undescribed.is_empty(), "these have no description: {undescribed:#?}");
}

#[test]
fn commands_show_examples_that_parse() {
    let folder = Scratch::empty();
    for help in Help::all() {
        let command = help.command.join(" ");
        let is_obvious = ["completions", "tables", "db uninstall"].contains(&&*command);
        assert!(is_obvious || help.examples().count() > 0, "`{command}` shows no example");
        for example in help.examples() {
            assert!(example.starts_with(&command), "{example}");
            // `--help` ends the run, but only after every word before it was accepted.
            let words = example.split(' ').take_while(|word| *word != "<");
            folder.run(&Vec::from_iter(words.chain(["--help"]))).exits(0);
        }
    }
}

#[test]
fn every_command_and_option_is_in_the_manual() {
    let docs = repository("docs");
    let files = files_below(&docs).into_iter();
    let files = files.filter(|file| file.extension().is_some_and(|kind| kind == "md"));
    let pages = Vec::from_iter(files.map(|file| std::fs::read_to_string(docs.join(file)).unwrap()));
    let is_named = |name: &str| pages.iter().any(|page| names(page, name));
    let mut missing = Vec::new();
    for help in Help::all() {
        let command = help.command.join(" ");
        // Many commands are ordinary words, so only code counts.
        if !is_named(&format!("`{command}")) && !is_named(&format!("eventpact {command}")) {
            missing.push(command.clone());
        }
        for (entry, _) in help.entries(&help.headings()) {
            let option = entry.split([' ', ',']).rfind(|word| word.starts_with('-'));
            let option = option.filter(|option| !is_named(option));
            missing.extend(option.map(|option| format!("{command} {option}")));
        }
    }
    assert!(missing.is_empty(), "no page in docs/ names these: {missing:#?}");
}
