//! examples/relay, as it is written.

mod on_kafka {
    use eventpact_tests::servers::{Kafka, Postgres, provided};
    use eventpact_tests::{Outcome, Scratch, eventpact, repository};
    use std::os::unix::fs::symlink;
    use std::process::Command;

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn it_goes_from_an_empty_database_to_a_consumer() {
        let (programs, database) = (Scratch::empty(), Postgres::fresh());
        symlink(eventpact().get_program(), programs.path("eventpact")).unwrap();
        symlink(provided("PSQL"), programs.path("psql")).unwrap();
        let path = format!(
            "{}:{}:{}",
            programs.root().display(),
            Kafka::folder().display(),
            std::env::var("PATH").unwrap()
        );
        let mut script = Command::new(repository("examples/relay/run.sh"));
        script.arg(Kafka::address()).env("PATH", path).env("DATABASE_URL", &database.url);
        let outcome = Outcome::of(&mut script, b"").exits(0).says("no longer set up");
        outcome
            .says(r#"{"id":1,"name":"Kettle","brand_name":"Acme"}"#)
            .says(r#"{"id":2,"name":"Toaster","brand_name":"Apex"}"#);
    }
}
