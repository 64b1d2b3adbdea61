//! What each target makes of one small mapping. The suites with real engines run the results.

use eventpact_mapping::ddl::{Script, replay};
use eventpact_model::Generated;
use eventpact_model::database::Database;
use eventpact_model::diagnostic::{Diagnostics, Severity, SourceFile};
use eventpact_model::plan::Plan;
use eventpact_model::resolve::{Declared, Model, resolve};
use eventpact_model::syntax::{self, Document, yaml};
use eventpact_sql::{Deployment, debezium, joiner, kafka, outbox};

const TABLES: &str = "
CREATE TABLE maker (id bigint NOT NULL PRIMARY KEY);
CREATE TABLE item (
  id bigint NOT NULL PRIMARY KEY, maker_id bigint, code varchar(9) NOT NULL UNIQUE, secret text,
  FOREIGN KEY (maker_id) REFERENCES maker (id) ON DELETE CASCADE
);";

struct Project {
    model: Model,
    database: Database,
    plan: Plan,
}

impl Project {
    fn new(dialect: &str, capture: &str) -> Self {
        let found = &mut Diagnostics::default();
        let mut parse = |text: String| yaml::parse(&SourceFile::new("file", text), found).unwrap();
        let settings = parse(format!(
            "eventpact: 1\nnamespace: com.example\ndatabase: {{dialect: {dialect}, ddl: [a.sql]}}\n\
             teams:\n  catalog: {{contact: catalog@example.com, principals: ['User:catalog']}}"
        ));
        let contract = parse(format!(
            "contract: item\nowner: catalog\ntopic: item\nkey: [id]\n\
             fields: {{id: int64, code: string}}\nsource: {{table: item, capture: {capture}}}"
        ));
        let settings = syntax::settings(&settings, found).unwrap();
        let Some(Document::Contract(contract)) = syntax::document(&contract, found) else {
            panic!("{found:?}")
        };
        let dialect = settings.database.as_ref().unwrap().dialect;
        let declared = Declared {
            settings,
            contracts: vec![*contract],
            shared_types: vec![],
            examples: Vec::new(),
            complete: true,
        };
        let model = resolve(declared, Default::default(), Vec::new(), found);
        let database = replay(dialect, &[Script::sql(SourceFile::new("a.sql", TABLES), dialect)]);
        let plan = eventpact_mapping::build(&model, Some(&database), found);
        assert_eq!(found.errors(), 0, "{found:?}");
        Self { model, database, plan }
    }

    fn scripts(&self) -> Generated {
        outbox::files(&self.model, &self.database, &self.plan)
    }

    /// The names of the triggers on the user's tables, on a drained engine.
    fn triggers(&self) -> Vec<String> {
        let install = &self.scripts()["sql/install.sql"];
        let names = install.split("CREATE TRIGGER eventpact__").skip(1);
        names.filter_map(|rest| Some(rest.split(' ').next()?.to_owned())).collect()
    }
}

#[test]
fn every_part_of_every_template_is_filled() {
    for dialect in ["postgres", "mysql", "mariadb", "sqlite"] {
        let project = Project::new(dialect, "queue");
        let connector = debezium::files(&project.model, &project.plan, &Deployment::default());
        for (path, text) in project.scripts().into_iter().chain(connector) {
            let is_part = |it: &&str| {
                !it.is_empty() && it.bytes().all(|b| b.is_ascii_lowercase() || b == b'_')
            };
            assert_eq!(text.split('@').find(is_part), None, "{dialect}, {path}");
        }
    }
}

#[test]
fn each_drained_engine_watches_the_changes_that_fire_no_trigger_there() {
    let mysql = Project::new("mysql", "queue").triggers();
    assert_eq!(mysql, ["item_inserted", "item_updated", "item_deleted", "maker_deleting"]);
    let sqlite = Project::new("sqlite", "queue").triggers();
    let replacing = ["item_updating", "item_inserting"];
    assert_eq!(
        sqlite,
        [&["item_inserted", "item_updated", "item_deleted"][..], &replacing].concat()
    );
}

#[test]
fn manual_capture_adds_no_trigger() {
    assert_eq!(Project::new("mysql", "manual").triggers(), [""; 0]);
    let has_trigger = |capture| {
        let scripts = Project::new("postgres", capture).scripts();
        scripts["sql/install.sql"].contains("FUNCTION eventpact.item_changed()")
    };
    assert_eq!(
        ["commit", "queue", "manual", "stream"].map(has_trigger),
        [true, true, false, false]
    );
}

#[test]
fn uninstalling_drops_every_trigger_that_installing_can_leave() {
    for (dialect, suffixes) in [("mysql", &["", "_2"][..]), ("sqlite", &[""])] {
        let project = Project::new(dialect, "queue");
        let uninstall = &project.scripts()["sql/uninstall.sql"];
        for name in project.triggers() {
            for suffix in suffixes {
                let drop = format!("DROP TRIGGER IF EXISTS eventpact__{name}{suffix}");
                assert!(uninstall.lines().any(|line| line.trim_matches(';') == drop), "{drop}");
            }
        }
    }
}

#[test]
fn a_job_reads_the_topic_that_its_mirror_fills_and_kafka_creates() {
    let Project { model, plan, .. } = &Project::new("postgres", "stream");
    let deployment = Deployment { topic_prefix: "test.".parse().unwrap(), connect_principal: None };
    let connector = &debezium::files(model, plan, &deployment)["debezium/flink/connector.json"];
    let config = &serde_json::from_str::<serde_json::Value>(connector).unwrap()["config"];
    let topic = config["transforms.route0.topic.replacement"].as_str().unwrap();
    assert!(!connector.contains("secret"));

    let job = &joiner::files(model, plan, &deployment)["flink/item_v1.sql"];
    let topics =
        &kafka::files(model, plan, &deployment, &mut Diagnostics::default())["kafka/topics.sh"];
    for topic in [topic, "test.item"] {
        assert!(job.contains(&format!("'topic' = '{topic}'")), "{topic}");
        assert!(topics.contains(&format!("topic {topic} ")), "{topic}");
    }
}

#[test]
fn a_job_that_no_engine_can_run_is_an_error_and_has_no_file() {
    let Project { model, plan, .. } = &Project::new("mysql", "stream");
    let found = joiner::check(model, plan);
    assert!(
        matches!(&found[..], [only] if only.severity == Severity::Error && only.message.contains("the binlog"))
    );
    assert_eq!(joiner::refused_files(model, plan), ["flink/item_v1.sql", "ksqldb/item_v1.sql"]);
    assert!(joiner::files(model, plan, &Deployment::default()).is_empty());
}
