//! Claim checks in object stores and in each database.

use crate::{block_on, framed, message};
use eventpact_fixtures::first_revision::invoice::v1 as old;
use eventpact_fixtures::second_revision::invoice::v1 as new;
use eventpact_runtime::claims::Claims;
use eventpact_runtime::outbox::{Pool, Row};
use eventpact_runtime::{ClaimCheck, ErrorKind};
use eventpact_tests::servers::{Mariadb, Mysql, Postgres};
use eventpact_tests::{Scratch, files_below, repository};
use object_store::local::LocalFileSystem;
use sqlx::AssertSqlSafe;
use std::collections::HashMap;
use std::future::ready;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const HOUR: Duration = Duration::from_secs(3600);

fn in_folder(claims: Claims, folder: &Scratch) -> Claims {
    claims.objects(Arc::new(LocalFileSystem::new_with_prefix(folder.root()).unwrap()))
}

fn lines(text: &str, scan: Option<ClaimCheck<new::LineScanBody>>) -> new::InvoiceLinesBody {
    new::InvoiceLinesBody { value: vec![new::Line { quantity: 2, text: text.into(), scan }] }
}

fn invoice(lines: &ClaimCheck<new::InvoiceLinesBody>) -> new::Invoice {
    new::Invoice { lines: lines.clone(), ..crate::revisions::new_invoice(new::State::Open) }
}

/// What a program that was built before this revision fetches.
async fn older_text(
    claims: &Claims,
    check: &ClaimCheck<new::InvoiceLinesBody>,
) -> Result<String, ErrorKind> {
    let check =
        ClaimCheck::<old::InvoiceLinesBody>::from_parts(check.uri(), check.sha256(), check.size());
    claims
        .fetch(&check)
        .await
        .map(|mut body| body.value.remove(0).text)
        .map_err(|error| error.kind())
}

#[test]
fn a_body_comes_back_verified_and_only_from_configured_stores() {
    let (first, second) = (Scratch::empty(), Scratch::empty());
    let (own, both) =
        (in_folder(Claims::new(), &second), in_folder(in_folder(Claims::new(), &first), &second));
    block_on(async {
        let check = own.store(&lines("a", None)).await.unwrap();
        assert_eq!(older_text(&both, &check).await, Ok("a".into()));

        let file = format!("com.example.revised.invoice.v1/{}", check.sha256());
        let elsewhere = ClaimCheck::from_parts(
            format!("file://{}", second.path(&file).display()),
            check.sha256(),
            check.size(),
        );
        let only_first = in_folder(Claims::new(), &first);
        assert_eq!(older_text(&only_first, &elsewhere).await, Err(ErrorKind::MissingBody));
        assert_eq!(
            older_text(&both, &ClaimCheck::from_parts("", "../../secret", 1)).await,
            Err(ErrorKind::Malformed)
        );
        assert_eq!(older_text(&both.clone().max_bytes(3), &check).await, Err(ErrorKind::TooLarge));

        first.write(&file, vec![0; check.size() as usize]);
        assert!(message(only_first.fetch(&check).await).contains("size or hash"));
        assert_eq!(both.fetch(&check).await, Ok(lines("a", None)));
    });
}

#[test]
fn a_store_of_ones_own_gives_a_newer_body_to_an_older_reader() {
    fn sendable<F: Future + Send>(future: F) -> F {
        future
    }
    let mut stored = HashMap::new();
    let put = |uri, bytes| {
        stored.insert(uri, bytes);
        ready(Ok::<_, &str>(()))
    };
    let check = block_on(sendable(ClaimCheck::store_with(&lines("a", None), put))).unwrap();
    let older = ClaimCheck::<old::InvoiceLinesBody>::from_parts("", check.sha256(), check.size());
    let get = |uri| ready(Ok::<_, &str>(stored.get(&uri).cloned()));
    assert_eq!(block_on(sendable(older.fetch_with(get))).unwrap().value[0].text, "a");

    stored.retain(|uri, _| uri == check.uri());
    let get = |uri| ready(Ok::<_, &str>(stored.get(&uri).cloned()));
    let error = block_on(older.fetch_with(get)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownSchema);
    let error = block_on(older.fetch_with(|_| ready(Err("down")))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
}

#[test]
fn an_object_that_no_event_names_goes_in_two_collections() {
    let folder = Scratch::empty();
    let claims = in_folder(Claims::new(), &folder);
    let pass_time = || {
        for file in files_below(folder.root()) {
            std::fs::File::open(folder.root().join(file))
                .unwrap()
                .set_modified(SystemTime::now() - 2 * HOUR)
                .unwrap();
        }
    };
    block_on(async {
        let scan = claims.store(&new::LineScanBody { value: vec![1] }).await.unwrap();
        let named = claims.store(&lines("named", Some(scan.clone()))).await.unwrap();
        let unnamed = claims.store(&lines("unnamed", None)).await.unwrap();
        let again = claims.store(&lines("again", None)).await.unwrap();
        let collect = async || {
            let mut collection = claims.collection::<new::Invoice>(HOUR).await.unwrap();
            collection.keep(Some(&framed(&invoice(&named))));
            collection.finish().await.unwrap().removed
        };
        pass_time();
        assert!(
            message(claims.collection::<new::Invoice>(HOUR).await.unwrap().finish().await)
                .contains("no message")
        );
        assert_eq!([collect().await, collect().await], [0, 0]);
        assert!(claims.fetch(&unnamed).await.is_ok());
        pass_time();
        claims.store(&lines("again", None)).await.unwrap();
        assert_eq!(collect().await, 1);
        assert_eq!(older_text(&claims, &unnamed).await, Err(ErrorKind::MissingBody));
        assert!(claims.fetch(&scan).await.is_ok() && claims.fetch(&again).await.is_ok());
        assert_eq!(older_text(&claims, &named).await, Ok("named".into()));
    });
}

async fn connect(url: &str) -> Pool {
    match url.split(':').next().unwrap() {
        "postgres" => sqlx::PgPool::connect_with(Postgres::options(url)).await.unwrap().into(),
        "mysql" => sqlx::MySqlPool::connect(url).await.unwrap().into(),
        _ => sqlx::SqlitePool::connect(url).await.unwrap().into(),
    }
}

/// Runs SQL and adds rows, in one transaction.
async fn commit(pool: &Pool, sql: &str, rows: &[Row]) {
    macro_rules! on {
        ($pool:ident) => {{
            let mut transaction = $pool.begin().await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut *transaction).await.unwrap();
            for row in rows {
                row.add_to(&mut transaction).await.unwrap();
            }
            transaction.commit().await.unwrap();
        }};
    }
    match pool {
        Pool::Postgres(pool) => on!(pool),
        Pool::MySql(pool) => on!(pool),
        Pool::Sqlite(pool) => on!(pool),
        _ => unreachable!(),
    }
}

/// `account` gives the statement that makes a user with every right that a reader needs.
fn a_database_keeps_bodies_for_its_readers(
    dialect: &str,
    url: &str,
    account: Option<fn(&str) -> String>,
) {
    let project = Scratch::copy_of(&repository("tests/projects/second_revision"));
    project.edit("eventpact.yaml", "postgres", dialect);
    project.run(&["db", "install", "--database", url]).exits(0);
    let table = |name| format!("eventpact{}{name}", if dialect == "postgres" { '.' } else { '_' });
    block_on(async {
        let pool = connect(url).await;
        let add = async |text: &str| {
            let (check, body) =
                Row::body::<new::Invoice, _>(&new::InvoiceKey { id: 4 }, &lines(text, None))
                    .unwrap();
            commit(&pool, "SELECT 1", &[body, Row::event(&invoice(&check)).unwrap()]).await;
            check
        };
        let (compacted, retained, again) =
            (add("compacted").await, add("retained").await, add("again").await);
        commit(&pool, &format!("DELETE FROM {}", table("outbox")), &[]).await;
        let unsent = add("unsent").await;

        let (owner, mut reader) = (Claims::new().database(pool.clone(), "eventpact"), None);
        if let Some(account) = account {
            for (user, expected) in [
                ("eventpact_test_seller", Err(ErrorKind::MissingBody)),
                ("eventpact_test_auditor", Ok("compacted".into())),
            ] {
                commit(&pool, &account(user), &[]).await;
                let url = format!(
                    "{}://{user}:x@{}",
                    url.split(':').next().unwrap(),
                    url.split_once('@').unwrap().1
                );
                let claims =
                    reader.insert(Claims::new().database(connect(&url).await, "eventpact"));
                assert_eq!(older_text(claims, &compacted).await, expected);
            }
        }
        let folder = Scratch::empty();
        let copying = in_folder(owner.clone(), &folder);
        assert_eq!(
            [
                copying.copy_to_objects::<new::Invoice>().await,
                copying.copy_to_objects::<new::Invoice>().await
            ],
            [Ok(4), Ok(0)]
        );
        assert_eq!(
            older_text(&in_folder(Claims::new(), &folder), &compacted).await,
            Ok("compacted".into())
        );

        commit(
            &pool,
            &format!("UPDATE {} SET created_at = '2001-01-01 00:00:00'", table("claim_bodies")),
            &[],
        )
        .await;
        let mut collection = owner.collection::<new::Invoice>(HOUR).await.unwrap();
        collection.keep(Some(&framed(&invoice(&retained))));
        add("again").await;
        let collected = collection.finish().await.unwrap();
        assert_eq!((collected.removed, collected.kept), (1, 3));
        let reader = reader.unwrap_or(owner);
        assert_eq!(older_text(&reader, &compacted).await, Err(ErrorKind::MissingBody));
        for (check, text) in [(retained, "retained"), (again, "again"), (unsent, "unsent")] {
            assert_eq!(older_text(&reader, &check).await, Ok(text.into()));
        }
    });
}

#[test]
fn sqlite_keeps_bodies() {
    let folder = Scratch::with(&[("db", "")]);
    a_database_keeps_bodies_for_its_readers(
        "sqlite",
        &format!("sqlite:{}", folder.path("db").display()),
        None,
    );
}

fn on_the_mysql_family(database: Mysql) {
    let account = |user: &str| {
        format!(
            "CREATE USER {user} IDENTIFIED BY 'x'; GRANT SELECT ON eventpact_readable_bodies TO {user}"
        )
    };
    a_database_keeps_bodies_for_its_readers(database.dialect, &database.url, Some(account));
}

mod on_postgres {
    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn bodies_are_kept_for_their_readers() {
        let account = |user: &str| {
            format!(
                "CREATE ROLE {user} LOGIN PASSWORD 'x'; GRANT USAGE ON SCHEMA eventpact TO {user};
                 GRANT EXECUTE ON FUNCTION eventpact.claim_body TO {user}"
            )
        };
        super::a_database_keeps_bodies_for_its_readers(
            "postgres",
            &super::Postgres::fresh().url,
            Some(account),
        );
    }
}

mod on_pgbouncer {
    #[test]
    #[ignore = "needs PgBouncer: tests/run pgbouncer"]
    fn bodies_are_kept_and_nothing_is_left_in_the_pool() {
        let database = super::Postgres::fresh().through("PGBOUNCER");
        let before = database.pooled_sessions();
        super::a_database_keeps_bodies_for_its_readers("postgres", &database.url, None);
        assert_eq!(database.pooled_sessions(), before);
    }
}

mod on_mysql {
    #[test]
    #[ignore = "needs MySQL: tests/run mysql"]
    fn bodies_are_kept_for_their_readers() {
        super::on_the_mysql_family(super::Mysql::fresh());
    }
}

mod on_mariadb {
    #[test]
    #[ignore = "needs MariaDB: tests/run mariadb"]
    fn bodies_are_kept_for_their_readers() {
        super::on_the_mysql_family(super::Mariadb::fresh());
    }
}
