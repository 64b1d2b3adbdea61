//! Reads a page of the manual as steps. A block that is no step is an error, so none can go untested.
//!
//! | Block | Step |
//! |---|---|
//! | `sh` | Commands. A `text` block after it shows their output, in which `...` stands for any text. |
//! | `diff` | Edits. `--- PATH` names the file, and `@@` starts another edit of it. |
//! | Any other, whose first line is a comment with a path | That file. |

use eventpact_tests::repository;

pub struct Step {
    /// The page and the line.
    pub place: String,
    /// The heading above it.
    pub section: String,
    pub action: Action,
}

pub enum Action {
    Run {
        script: String,
        shown: Option<String>,
    },
    Edit(Vec<Edit>),
    Write {
        path: String,
        text: String,
    },
    /// YAML that names no file.
    Sample,
}

/// Both texts are whole lines, between line ends.
pub struct Edit {
    pub path: String,
    pub old: String,
    pub new: String,
}

pub fn steps(page: &str) -> Vec<Step> {
    parse(page, &std::fs::read_to_string(repository(page)).unwrap()).unwrap()
}

fn parse(page: &str, text: &str) -> Result<Vec<Step>, String> {
    let (mut steps, mut section) = (Vec::<Step>::new(), "");
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let place = format!("{page}:{number}");
        let untested = || format!("{place}: no test can run this block");
        if line.starts_with('#') {
            section = line.trim_start_matches(['#', ' ']);
        }
        let Some(language) = line.strip_prefix("```") else {
            if line.starts_with("    ") || ["```", "~~~", "<pre"].iter().any(|it| line.contains(it))
            {
                return Err(untested());
            }
            continue;
        };
        let body = lines.by_ref().map(|(line, _)| line).take_while(|line| *line != "```");
        let body = String::from_iter(body.map(|line| format!("{line}\n")));
        let action = match (language, named_file(&body)) {
            ("text", _) => match steps.last_mut().map(|step| &mut step.action) {
                Some(Action::Run { shown: shown @ None, .. }) => {
                    *shown = Some(body);
                    continue;
                }
                _ => return Err(untested()),
            },
            ("sh", _) => Action::Run { script: body, shown: None },
            ("diff", _) => Action::Edit(edits(&body).ok_or_else(untested)?),
            (_, Some(path)) => Action::Write { path, text: body },
            ("yaml", None) => Action::Sample,
            _ => return Err(untested()),
        };
        steps.push(Step { place, section: section.into(), action });
    }
    Ok(steps)
}

fn named_file(body: &str) -> Option<String> {
    let (comment, path) = body.lines().next()?.split_once(' ')?;
    let is_path = path.contains('.') && !path.contains(' ');
    (["#", "//", "--"].contains(&comment) && is_path).then(|| path.into())
}

fn edits(diff: &str) -> Option<Vec<Edit>> {
    let mut edits = Vec::<Edit>::new();
    let start = |path: &str| Edit { path: path.into(), old: "\n".into(), new: "\n".into() };
    for line in diff.lines() {
        if let Some(path) = line.strip_prefix("--- ") {
            edits.push(start(path));
        } else if line == "@@" {
            edits.push(start(&edits.last()?.path));
        } else {
            let (edit, (sign, text)) = (edits.last_mut()?, line.split_at_checked(1)?);
            if sign != "+" {
                edit.old += &format!("{text}\n");
            }
            if sign != "-" {
                edit.new += &format!("{text}\n");
            }
        }
    }
    Some(edits)
}

/// The first shown line that the output lacks. Lines must come in order, and runs of blanks count as one.
pub fn missing<'a>(shown: &'a str, output: &str) -> Option<&'a str> {
    let squeezed = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    let mut printed = output.lines().map(squeezed);
    shown.lines().filter(|line| !["", "..."].contains(&line.trim())).find(|line| {
        let pattern = squeezed(line);
        !printed.any(|line| fits(&pattern, &line))
    })
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((head, tail)) = pattern.split_once("...") else { return pattern == line };
    line.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|start| rest.get(start..)).any(|rest| fits(tail, rest))
    })
}

#[test]
fn a_block_that_nothing_would_run_is_refused() {
    for text in [
        "```bash\nls\n```",
        "```\nls\n```",
        "```text\nno command printed this\n```",
        "```sh\nls\n```\n```text\none\n```\n```text\ntwo\n```",
        "```python\nprint(1)\n```",
        "```diff\n+no file\n```",
        "1. A list\n   ```sh\n   ls\n   ```",
        "~~~sh\nls\n~~~",
        "    ls",
    ] {
        assert!(parse("page", text).is_err(), "{text}");
    }
}

#[test]
fn shown_output_must_be_printed_whole_and_in_order() {
    let output = "one  1\ntwo 2\nthree 3\n";
    assert_eq!(missing("one 1\n...\n... 3\n", output), None);
    assert_eq!(missing("one\n", output), Some("one"));
    assert_eq!(missing("t... 4\n", output), Some("t... 4"));
    assert_eq!(missing("two 2\none 1\n", output), Some("one 1"));
}
