use eventpact_model::Generated;
use eventpact_model::lock::{self, Lock, Locks};
use eventpact_project::targets::{self, Group, Repository};
use eventpact_project::{
    Analysis, Base, Committed, Memory, Needs, Options, Purpose, Unreadable, analyze,
};

const SETTINGS: &str = "eventpact: 1
namespace: com.example
teams:
  catalog: {contact: catalog@example.com, reviewers: ['@example/catalog']}
database: {dialect: postgres, ddl: [../migrations]}
";
const ITEM: &str = "contract: item
owner: catalog
topic: item
key: [id]
source:
  table: item
fields:
  id: int64
  name: string
";
const TABLE: &str = "CREATE TABLE item (id bigint PRIMARY KEY, name text NOT NULL, cost int);";

fn run<'a>(files: &Memory, purpose: Purpose, base: Base<'a>) -> Analysis<'a> {
    analyze(files, Options { purpose, base, ..Options::default() }).unwrap()
}

fn rules(analysis: &Analysis) -> Vec<&'static str> {
    analysis.diagnostics.clone().into_sorted().iter().map(|found| found.rule).collect()
}

/// Records each contract's current revision, and returns the locks.
fn lock(files: &mut Memory) -> Locks {
    let model = run(files, Purpose::Use, Base::OwnLock).project.model;
    let locks = model.own().map(|entry| Lock::extended(entry.lock.as_ref(), &entry.contract));
    let locks: Locks = locks.map(|lock| (lock.newest().reference(), lock)).collect();
    for (reference, lock) in &locks {
        files.insert(format!("lock/{}", lock::file_name(reference)), lock.to_text());
    }
    locks
}

fn unlocked(item: &str) -> Memory {
    let table = ("../migrations/1_item.sql", TABLE);
    Memory::from_iter([("eventpact.yaml", SETTINGS), ("item.yaml", item), table])
}

fn locked(item: &str) -> Memory {
    let mut files = unlocked(item);
    lock(&mut files);
    files
}

#[test]
fn a_project_in_memory_is_compared_with_its_base_and_generated() {
    let base = locked(ITEM);
    let mut files = base.clone();
    files.insert("../migrations/2_colour.sql", "ALTER TABLE item ADD colour text;");
    files.insert("item.yaml", format!("{ITEM}  colour: optional<string>\n"));
    assert!(rules(&run(&files, Purpose::Check, Base::Project(&base))).contains(&"lock-stale"));
    lock(&mut files);

    let file_of = |at: &eventpact_model::diagnostic::Span| Some(at.path().to_owned());
    let repository = Some(Repository { lock_folder: "lock", file_of: &file_of });
    let output = targets::Options { repository, ..Default::default() };
    let (purpose, base) = (Purpose::Check, Base::Project(&base));
    let mut analysis =
        analyze(&files, Options { purpose, base, output, ..Default::default() }).unwrap();
    assert_eq!(analysis.diagnostics.errors(), 0, "{:?}", rules(&analysis));
    assert!(
        matches!(&analysis.safe_changes[..], [(contract, change)] if contract == "item@1" && change.contains("colour"))
    );

    let mut generated = Generated::new();
    assert!(analysis.emit(|_| true, &mut generated));
    assert!(generated["rust/mod.rs"].contains("pub colour:"));
    assert!(generated["sql/install.sql"].contains("\"colour\""));
    assert!(generated["CODEOWNERS"].contains("/lock/item.v1.json @example/catalog"));
    let mut folders =
        Vec::from_iter(generated.keys().filter_map(|path| Some(path.split_once('/')?.0)));
    folders.dedup();
    assert_eq!(folders, ["avro", "debezium", "jsonschema", "kafka", "proto", "rust", "sql"]);
}

#[test]
fn a_lock_that_was_made_again_hides_no_break() {
    let mut base = unlocked(ITEM);
    let released = lock(&mut base);
    let files = locked(&ITEM.replace("  name: string\n", ""));
    assert_eq!(run(&files, Purpose::Check, Base::OwnLock).diagnostics.errors(), 0);
    assert_eq!(run(&files, Purpose::Check, Base::Empty).diagnostics.errors(), 0);

    let committed =
        |_: &Locks| Committed { released: Some((released.clone(), "HEAD".into())), warning: None };
    for base in [Base::Project(&base), Base::Committed(&committed)] {
        let mut analysis = run(&files, Purpose::Check, base);
        let found = rules(&analysis);
        assert!(found.contains(&"lock-rewritten") && found.contains(&"field-missing"), "{found:?}");
        assert!(!analysis.emit(|_| true, &mut Generated::new()));
    }
}

#[test]
fn a_fault_in_the_base_warns_while_anything_is_left_to_compare() {
    let files = locked(ITEM);
    let mut base = files.clone();
    base.insert("eventpact.yaml", "[");
    let analysis = run(&files, Purpose::Check, Base::Project(&base));
    assert_eq!(analysis.diagnostics.errors(), 0);
    assert!(rules(&analysis).contains(&"base-invalid"));

    let nothing = Memory::from_iter([("eventpact.yaml", "[")]);
    let options = Options { base: Base::Project(&nothing), ..Options::default() };
    assert!(matches!(analyze(&files, options), Err(Unreadable::Base(_))));
    let outcome = analyze(&nothing, Options::default());
    assert!(matches!(outcome, Err(Unreadable::Settings(found)) if found.errors() > 0));
}

#[test]
fn each_purpose_checks_the_targets_that_it_needs() {
    // No stream processor writes Protobuf.
    let job = ITEM.replace("source:", "format: protobuf\nsource:\n  capture: stream");
    let mut files = locked(&job);
    files.insert("eventpact.yaml", SETTINGS.replace("@example/catalog", "no handle"));
    for (purpose, joiners, deployment) in [
        (Purpose::Use, false, false),
        (Purpose::Lock, false, false),
        (Purpose::Describe, true, false),
        (Purpose::Build, true, false),
        (Purpose::Generate, true, true),
        (Purpose::Check, true, true),
    ] {
        let found = rules(&run(&files, purpose, Base::OwnLock));
        let checked = ["joiner-limit", "invalid-name"].map(|rule| found.contains(&rule));
        assert_eq!(checked, [joiners, deployment], "{purpose:?}");
    }
}

#[test]
fn only_what_is_needed_is_read() {
    let mut files = locked(ITEM);
    files.insert("../migrations/2_bad.sql", "\0");
    let load =
        |files: &Memory, needs| analyze(files, Options { needs, ..Default::default() }).unwrap();
    assert_eq!(rules(&load(&files, Needs::Contracts)), [""; 0]);
    assert_eq!(rules(&load(&files, Needs::Everything)), ["unreadable-file"]);

    let mut files = unlocked("[");
    files.insert("lock/item.v1.json", "damaged");
    let tables = load(&files, Needs::Tables);
    assert_eq!(rules(&tables), [""; 0]);
    assert_eq!(tables.project.database.unwrap().tables[0].name, "item");
}

#[test]
fn an_import_gets_types_and_schemas() {
    let mut files = locked(ITEM);
    files.insert("eventpact.yaml", format!("{SETTINGS}imports: [../other]\n"));
    files.insert("../other/eventpact.yaml", SETTINGS);
    files.insert("../other/offer.yaml", ITEM.replace("item", "offer"));
    let mut analysis = run(&files, Purpose::Generate, Base::OwnLock);
    let mut generated = Generated::new();
    assert!(
        analysis.emit(|it| matches!(it.group, Group::Language | Group::Schema), &mut generated)
    );
    assert!(generated["rust/mod.rs"].contains("pub mod offer"));
    let schemas = generated.keys().filter(|path| path.contains("offer"));
    let folders = Vec::from_iter(schemas.filter_map(|path| path.split('/').next()));
    assert_eq!(folders, ["avro", "jsonschema", "proto"]);
}
