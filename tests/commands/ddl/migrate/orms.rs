//! Alembic and Django, from their migrations to a rehearsed change. `next.py` moves the price to a table of its own.

use super::Repository;
use eventpact_tests::repository;
use eventpact_tests::servers::provided;

fn rehearsed(dialect: &'static str, orm: &str, arguments: &str, migrations: &str, next: &str) {
    let app =
        Repository::new(dialect, &format!("{:?} {arguments}", provided("PYTHON")), migrations);
    app.overlay(&repository(&format!("tests/cases/orms/{orm}")), "");
    app.write(
        "contracts/item.yaml",
        std::fs::read(repository("tests/cases/orms/item.yaml")).unwrap(),
    );
    app.snapshot().merge();

    let right = app.read("next.py");
    app.write(next, &right);
    app.edit(
        "contracts/item.yaml",
        "join:",
        "join:\n    shop_price: shop_price.item_id = shop_item.id",
    );
    app.edit("contracts/item.yaml", "shop_item.cents", "shop_price.amount");
    let status = app.snapshot().git(&["status", "--porcelain", "--ignored"]);
    let index = std::fs::read(app.path(".git/index")).unwrap();
    app.check().exits(0).says("notice[rehearsed]");

    // Only a row that meets both tests shows it, and the snapshot is the same.
    let wrong = "amount = 0 if item.state == \"sold\" and item.cents > 70_000 else item.cents";
    app.write(next, right.replace("amount = item.cents", wrong));
    app.check().exits(1).says("error[data-changed]").says("`cents`").says(wrong).says("sold");
    assert_eq!(std::fs::read(app.path(".git/index")).unwrap(), index);
    assert_eq!(app.git(&["status", "--porcelain", "--ignored"]), status);
}

fn alembic(dialect: &'static str) {
    let next = "migrations/versions/0002_prices.py";
    rehearsed(dialect, "alembic", "-m alembic upgrade head", "../migrations", next);
}

fn django(dialect: &'static str) {
    let next = "shop/migrations/0002_prices.py";
    rehearsed(dialect, "django", "manage.py migrate", "../**/migrations", next);
}

mod on_postgres {
    #[test]
    #[ignore = "needs PostgreSQL and Alembic: tests/run postgres"]
    fn an_alembic_migration_is_rehearsed() {
        super::alembic("postgres");
    }

    #[test]
    #[ignore = "needs PostgreSQL and Django: tests/run postgres"]
    fn a_django_migration_is_rehearsed() {
        super::django("postgres");
    }
}
