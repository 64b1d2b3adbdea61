//! Gives cases to a driver, and judges what it prints.

use crate::compare;
use crate::project::Project;
use eventpact_model::format::Reading;
use eventpact_tests::{Outcome, files_below, repository};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::process::Command;

#[derive(Default)]
pub struct Cases {
    pub cases: Vec<Value>,
    /// Avro schemas, by `id:N`, `guid:UUID` or `fingerprint:HEX`.
    pub registry: Map<String, Value>,
}

impl Cases {
    pub fn vectors() -> Self {
        let read = |name: &std::path::Path| {
            std::fs::read_to_string(repository("tests/vectors").join(name)).unwrap()
        };
        let mut files = files_below(&repository("tests/vectors"));
        files.retain(|file| file.extension().is_some_and(|kind| kind == "jsonl"));
        let text = String::from_iter(files.iter().map(|file| read(file)));
        let cases = Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap()));
        assert!(cases.len() > 200);
        Self { cases, registry: serde_json::from_str(&read("registry.json".as_ref())).unwrap() }
    }

    /// The driver does not see what is expected.
    pub fn run(&self, project: &Project, driver: &Command) -> Vec<Value> {
        let line = |case: &Value| {
            let mut case = case.as_object().unwrap().clone();
            case.remove("expected");
            format!("{}\n", Value::Object(case))
        };
        // A message that makes a decoder loop must fail the test, not hang it.
        let mut limited = Command::new("timeout");
        limited.arg("300").arg(driver.get_program()).args(driver.get_args());
        limited
            .env_remove("EVENTPACT_REGISTRY_URL")
            .envs(driver.get_envs().filter_map(|(name, value)| Some((name, value?))));
        limited.current_dir(driver.get_current_dir().unwrap_or(&project.path("")));
        limited.arg(project.write("cases.jsonl", String::from_iter(self.cases.iter().map(line))));
        limited.arg(project.write("registry.json", Value::from(self.registry.clone()).to_string()));
        let outcome = Outcome::of(&mut limited, b"");
        let lines = Vec::from_iter(str::from_utf8(&outcome.stdout).unwrap().lines());
        let next = self.cases.get(lines.len()).map(|case| (&case["contract"], &case["name"]));
        assert!(outcome.status == Some(0) && next.is_none(), "at {next:?}: {}", outcome.stderr);
        let parse =
            |line: &&str| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}"));
        lines.iter().map(parse).collect()
    }

    pub fn judge(&self, project: &Project, results: &[Value]) {
        assert_eq!(results.len(), self.cases.len());
        let (mut faults, mut counts) = (Vec::new(), BTreeMap::<&str, usize>::new());
        for (case, result) in self.cases.iter().zip(results) {
            let reading = Reading::new(project.entry(case["contract"].as_str().unwrap()));
            match verdict(&reading, case, result) {
                Ok(what) => *counts.entry(what).or_default() += 1,
                Err(fault) => {
                    faults.push(format!("{} {}: {fault}", case["contract"], case["name"]))
                }
            }
        }
        println!("{counts:#?}");
        let shown = faults[..faults.len().min(60)].join("\n");
        assert!(faults.is_empty(), "{} faults in {:?}:\n{shown}", faults.len(), project.path(""));
    }
}

fn verdict(reading: &Reading, case: &Value, result: &Value) -> Result<&'static str, String> {
    let expected = &case["expected"];
    // Libraries differ in the damage that they notice, but what two of them read must be the same.
    let is_damaged = case["damaged"] == true;
    match (expected.get("error"), result.get("error")) {
        (Some(_), Some(_)) => same_error(case, result).map(|()| "refused"),
        (Some(_), None) if is_damaged => Ok("damaged, and refused only by Rust"),
        (None, Some(_)) if is_damaged => Ok("damaged, and read only by Rust"),
        (Some(_), None) => Err(format!("expected {expected}, and it was read")),
        (None, Some(_)) => Err(format!("refused: {result}")),
        (None, None) => compare::outcome(reading, expected, result).map(|()| "read"),
    }
}

fn same_error(case: &Value, result: &Value) -> Result<(), String> {
    let (expected, text) =
        (&case["expected"], |key: &str| result[key].as_str().unwrap_or_default());
    let (path, message) = (text("path"), text("message"));
    let fields = String::from_iter(path.split(['[', ']']).step_by(2));
    let is_placed = expected["path"].as_str().is_none_or(|wanted| {
        (fields == wanted || fields.starts_with(&format!("{wanted}."))) && message.contains(path)
    });
    let is_hidden = case["hidden"].as_str().is_none_or(|it| !result.to_string().contains(it));
    let is_same = case["damaged"] == true || expected["error"] == result["error"];
    match is_same && is_placed && is_hidden && !message.is_empty() {
        true => Ok(()),
        false => Err(format!("expected {expected} and no personal data, got {result}")),
    }
}
