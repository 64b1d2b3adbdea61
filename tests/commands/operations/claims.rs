//! No order of deploying and installing stores an Avro body that older consumers cannot read.

use super::shop::Shop;
use crate::stress::connection::{Connection, Engine};
use crate::sturdiness::frozen;
use eventpact_tests::Scratch;
use eventpact_tests::servers::Mysql;
use sha2::{Digest, Sha256};

const LETTER: &str = "contract: letter\nowner: catalog\ntopic: letter\nkey: [id]\nframing: single_object\n\
    types:\n  Page:\n    fields:\n      text: string\n\
    fields:\n  id: int64\n  pages: {type: list<Page>, claim_check: true}\n";
const PREFIX: &str = "eventpact://com.example.letter.v1/";

/// Locks a revision whose body has one more field, and returns a body as its program writes it.
fn revise(project: &Scratch, field: &str) -> Vec<u8> {
    let added = format!("      {field}: optional<string>\n      text:");
    project.edit("letter.yaml", "      text:", &added);
    project.run(&["lock"]).exits(0);
    let body = br#"{"value": [{"text": "a"}]}"#;
    project.pipe(&["encode", "letter", "--body=pages"], body).exits(0).stdout
}

fn add(engine: Engine, body: &[u8]) -> String {
    let (hash, hex) = (hex::encode(Sha256::digest(body)), hex::encode(body));
    let values = format!("'letter@1', '{PREFIX}{hash}', '4'");
    match engine {
        Engine::Postgres => format!("SELECT eventpact.add_body({values}, '\\x{hex}')"),
        Engine::Mysql => format!("CALL eventpact_add_body({values}, x'{hex}')"),
        Engine::Sqlite => format!("INSERT INTO eventpact_add_body VALUES ({values}, x'{hex}')"),
    }
}

pub fn a_claim_checks_body_is_refused_until_its_schema_is_installed(shop: &mut Shop) {
    shop.project.write("letter.yaml", LETTER);
    let installed = revise(&shop.project, "first");
    shop.install(7);
    // No install is ever made from the revision in the middle.
    let newer = [revise(&shop.project, "second"), revise(&shop.project, "third")];
    shop.sql.run(&add(shop.engine, &installed));
    for body in &newer {
        let error = format!("{:?}", shop.sql.execute(&add(shop.engine, body)).unwrap_err());
        assert!(error.contains("Run eventpact db install from the checkout"), "{error}");
    }
    assert_eq!(shop.count("claim_bodies"), 2);

    shop.install(7);
    for body in newer.iter().chain([&installed]) {
        shop.sql.run(&add(shop.engine, body));
        let print = u64::from_le_bytes(body[2..10].try_into().unwrap());
        assert_eq!(shop.count(&format!("claim_bodies WHERE uri = '{PREFIX}{print:016x}.avsc'")), 1);
    }
    // The other formats need no schema.
    shop.sql.run(&add(shop.engine, br#"{"value":[]}"#));
    shop.sql.run(&add(shop.engine, b""));
}

/// The last release's procedure stays, and with it the right to call it.
pub fn a_claim_checks_writer_keeps_its_grant_and_waits_for_nobody(server: Mysql) {
    server.run(frozen::dump(server.dialect)).exits(0);
    let user = format!("{}_bodies", server.name);
    let grant = format!(
        "CREATE USER {user}@'127.0.0.1' IDENTIFIED BY 'secret';
         GRANT EXECUTE ON PROCEDURE eventpact_add_body TO {user}@'127.0.0.1'"
    );
    server.run(grant).exits(0);
    let project = frozen::project(server.dialect);
    project.write("letter.yaml", LETTER);
    let install = || project.run(&["db", "install", "--database", &server.url]).exits(0);
    let add = |body: &[u8]| add(Engine::Mysql, body).replace("com.example", "com.example.shop");
    let url = format!("mysql://{user}:secret@{}", server.url.rsplit('@').next().unwrap());
    let [mut one, mut other] = [(); 2].map(|()| Connection::open(Engine::Mysql, &url));

    let installed = revise(&project, "first");
    install();
    let newer = revise(&project, "second");
    let error = format!("{:?}", one.execute(&add(&newer)).unwrap_err());
    assert!(error.contains("Run eventpact db install"), "{error}");

    // A lock on more than the schema's row would hold up the bodies whose URIs lie beside it, and the install.
    one.run(&format!("BEGIN; {}", add(&installed)));
    for last in 0..50 {
        other.run(&add(&[&installed[..], &[last]].concat()));
    }
    install();
    one.run(&format!("{}; COMMIT", add(&newer)));
}
