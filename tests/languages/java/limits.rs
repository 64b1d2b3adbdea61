//! What the shared cases do not reach: Java's own names and limits, its dependencies, and the adapters.

use super::{all_jars, compile, jars, program};
use crate::oracle::Side;
use crate::project::Project;
use eventpact_tests::{Outcome, Scratch, files_below, repository};
use eventpact_wire::dynamic::Part;
use serde_json::{Value, json};

const SETTINGS: &str = "eventpact: 1\nnamespace: com.example\nteams: {a: {contact: chat}}\n";

fn contract(name: &str, format: &str, rest: Value) -> String {
    let head = format!("contract: {name}\nowner: a\nstatus: draft\ntopic: {name}\nkey: [f0]\n");
    let entries = rest.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n"));
    format!("{head}format: {format}\n{}", String::from_iter(entries))
}

fn numbered(count: usize, ty: &str) -> Value {
    (0..count).map(|index| (format!("f{index}"), ty)).collect()
}

/// Each of `largest` and `wide` is on one side of a limit of class files.
fn project() -> Project {
    let contracts = Scratch::copy_of(&repository("tests/languages/java/contracts"));
    contracts.write("eventpact.yaml", SETTINGS);
    for (name, longs, symbols) in [("largest", 124, 3000), ("wide", 1500, 3001)] {
        let mut fields = numbered(longs, "int64");
        fields["secret"] =
            json!({"type": "string", "pii": true, "default": "é\"\\".repeat(20_000)});
        fields["many"] = json!({"type": "Many", "default": format!("S{}", symbols - 1)});
        let symbols = Value::from_iter((0..symbols).map(|index| format!("S{index}")));
        let rest = json!({"types": {"Many": {"symbols": symbols}}, "fields": fields});
        contracts.write(&format!("{name}.yaml"), contract(name, "avro", rest));
    }
    Project::generate(contracts.root(), "java", Project::folder("java-limits"))
}

mod in_java {
    use super::*;

    #[test]
    #[ignore = "needs the language's tools: see tests/run --help"]
    fn names_limits_and_adapters_hold() {
        let project = project();
        let write = |name: &str, event: Value| {
            let side = Side::new(&project.entry(&format!("{name}@1")).contract, 0);
            let body = side.codec.encode(Part::Value, &event).unwrap();
            project.write(&format!("{name}.bin"), side.framed(Part::Value, &body));
        };
        for (name, longs, many) in [("largest", 124, "S2999"), ("wide", 1500, "S3000")] {
            let mut event = Value::from_iter((0..longs).map(|index| (format!("f{index}"), index)));
            (event["secret"], event["many"]) = ("hunter2".into(), many.into());
            write(name, event);
        }
        let mut checks = program(&project, &all_jars(), "tests/languages/java/Checks.java");
        checks.env_remove("EVENTPACT_REGISTRY_URL").current_dir(project.path(""));
        Outcome::of(&mut checks, b"").exits(0).says("checked");
    }

    #[test]
    #[ignore = "needs the language's tools: see tests/run --help"]
    fn json_needs_only_the_libraries_that_its_pom_names() {
        let small = contract("small", "json", json!({"fields": numbered(1, "string")}));
        let contracts = Scratch::with(&[("eventpact.yaml", SETTINGS), ("small.yaml", &small)]);
        let project = Project::generate(contracts.root(), "java", Project::folder("java-json"));
        let pom = std::fs::read_to_string(project.path("generated/java/pom.xml")).unwrap();
        let pom = String::from_iter(pom.split_whitespace());
        let mut named = files_below(&jars());
        named.retain(|jar| {
            let (name, version) =
                jar.to_str().unwrap().trim_end_matches(".jar").rsplit_once('-').unwrap_or_default();
            pom.contains(&format!("<artifactId>{name}</artifactId><version>{version}<"))
        });
        assert_eq!(named.len(), 2, "Jackson and Kafka: {named:?}");
        let path = std::env::join_paths(named.iter().map(|jar| jars().join(jar))).unwrap();
        compile(&project, path.to_str().unwrap(), Vec::new());
    }
}
