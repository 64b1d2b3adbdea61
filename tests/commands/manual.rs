//! The commands and samples of the manual, as they are written there.

mod page;
mod tasks;
mod terminal;

use eventpact_tests::{Scratch, repository};

/// The page's blocks of one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")).map(String::from))
        .collect()
}

#[test]
fn the_readmes_contract_gives_what_it_says() {
    let [contract] = &blocks("README.md", "yaml")[..] else { panic!("a sample has no test") };
    let project = Scratch::with(&[("item.yaml", contract)]);
    project.overlay(&repository("contracts"), "shop");
    for file in ["eventpact.yaml", "schema.sql"] {
        project.write(file, project.read(&format!("shop/{file}")));
    }
    project.run(&["lock"]).exits(0);
    project.edit("item.yaml", "decimal(10, 2)", "decimal(10, 4)");
    project.run(&["check"]).exits(1).says("123.45").says("1.2345").says("pricing");
}

#[test]
fn every_command_in_the_manual_has_the_options_that_it_shows() {
    let pages = eventpact_tests::files_below(&repository("docs"))
        .into_iter()
        .filter(|page| page.extension().unwrap() == "md");
    let scripts =
        Vec::from_iter(pages.flat_map(|page| blocks(&format!("docs/{}", page.display()), "sh")));
    let commands = Vec::from_iter(
        scripts
            .iter()
            .flat_map(|script| script.lines())
            .filter_map(|line| line.strip_prefix("eventpact ")),
    );
    assert!(commands.len() > 30);
    for command in commands {
        let words = Vec::from_iter(command.split(['#', '|']).next().unwrap().split_whitespace());
        let name = &words[..if words[0] == "db" { 2 } else { 1 }];
        let help = Scratch::empty().run(&[name, &["--help"]].concat()).exits(0).text();
        assert!(
            words.iter().filter(|word| word.starts_with("--")).all(|option| help.contains(option)),
            "{command}"
        );
    }
}
