//! The `mapping-changed` notice for each kind of change to `tests/cases/migration`.

use eventpact_check::mapping::Outcome;
use eventpact_model::diagnostic::{Diagnostic, Severity};
use eventpact_project::{Base, Disk, Options, Purpose, Rehearsal, analyze};
use eventpact_tests::{Scratch, repository};

/// Each replaces every occurrence in the contract.
type Edits<'a> = &'a [(&'a str, &'a str)];

const NEW_TABLE: &str = "CREATE TABLE cost (item_id bigint PRIMARY KEY REFERENCES item, price numeric(10, 2) NOT NULL, live bool);";
const JOIN_COST: Edits =
    &[("  join:\n", "  join:\n    cost: cost.item_id = item.id\n"), ("item.price", "cost.price")];

fn item(migration: &str, edits: Edits) -> Scratch {
    let database = "database:\n  dialect: postgres\n  ddl: [schema.sql]\n";
    let scratch = Scratch::copy_of(&repository("tests/cases/migration"));
    scratch.write("eventpact.yaml", format!("{}{database}", Scratch::SETTINGS));
    scratch.write("schema.sql", scratch.read("schema.sql") + migration);
    for (from, to) in edits {
        let text = scratch.read("item.yaml");
        assert!(text.contains(from), "{from}");
        scratch.write("item.yaml", text.replace(from, to));
    }
    scratch
}

/// The notice about a contract, where every rehearsal finds its events equal, or else cannot tell.
fn judged(old: &Scratch, new: &Scratch, name: &str, is_equal: bool) -> Option<Diagnostic> {
    let equal = Outcome::Equal { covered: String::new(), notes: Vec::new() };
    let rehearse =
        |asked: &Rehearsal| vec![equal.clone(); asked.questions.len() * usize::from(is_equal)];
    let base = Disk::new(old.root());
    let options = Options {
        purpose: Purpose::Check,
        base: Base::Project(&base),
        rehearse: Some(&rehearse),
        ..Options::default()
    };
    let found = analyze(&Disk::new(new.root()), options).unwrap().diagnostics;
    let invalid = found.iter().find(|it| {
        it.severity == Severity::Error && eventpact_check::rules::find(it.rule).is_none()
    });
    assert!(invalid.is_none(), "{invalid:?}");
    found
        .into_iter()
        .find(|it| it.rule == "mapping-changed" && it.contract == Some(format!("{name}@1")))
}

fn between(old: &Scratch, new: &Scratch, name: &str) -> Option<Diagnostic> {
    judged(old, new, name, true)
}

fn notice(migration: &str, edits: Edits) -> Option<Diagnostic> {
    between(&item("", &[]), &item(migration, edits), "item")
}

#[track_caller]
fn assert_notices(verdict: &str, cases: &[(&str, Edits, &str)]) {
    let wrong = cases.iter().filter_map(|(migration, edits, changes)| {
        let found =
            judged(&item("", &[]), &item(migration, edits), "item", verdict.starts_with("no"));
        let found = found.map(|notice| notice.message);
        let expected = format!("the mapping of `item` changed, and {verdict}: {changes}");
        (found.as_ref() != Some(&expected)).then(|| format!("{found:?}, not {expected}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn the_same_meaning_is_silent() {
    #[rustfmt::skip]
    let cases: &[(&str, Edits)] = &[
        ("", &[("    name: item.name\n", "    # As the column of that name.\n")]),
        ("", &[("item.stock > 0 and item.id in (1, 2)", "(ITEM.\"id\" IN (2, 1)) AND 0 < stock")]),
        ("", &[("item.stock + 1", "1 + item.stock"), ("item.brand_id = brand.id", "brand.id = item.brand_id")]),
        ("", &[("    maker: {", "    m: {"), ("maker.", "m.")]),
        ("", &[("    brand: item.brand_id = brand.id\n", ""), ("  select:", "    brand: item.brand_id = brand.id\n  select:")]),
        ("", &[("  tags: list<string>\n", ""), ("fields:\n", "fields:\n  tags: list<string>\n")]),
        ("", &[("value: tag.label", "value: tag.label, order_by: [tag.id asc]")]),
        ("", &[("  table: item", "  table: public.item\n  capture: commit")]),
        ("ALTER TABLE item ALTER name TYPE text, ALTER stock TYPE bigint, ADD note text;", &[]),
        ("ALTER TYPE state ADD VALUE 'BROKEN' BEFORE 'USED';", &[]),
        ("", &[("  id: int64\n", "  id: int64\n  note: optional<string>\n"), ("  select:\n", "  select:\n    note: default\n")]),
    ];
    for (migration, edits) in cases {
        assert_eq!(notice(migration, edits).map(|notice| notice.message), None, "{edits:?}");
    }
}

#[test]
fn values_that_only_move_are_not_sent_again() {
    let moved = format!("{NEW_TABLE} ALTER TABLE item DROP price;");
    let detail = "CREATE TABLE detail (id bigint PRIMARY KEY, brand_id bigint NOT NULL); ALTER TABLE item DROP brand_id;";
    let inlined = "ALTER TABLE item ADD brand_name text NOT NULL; ALTER TABLE brand DROP name;";
    #[rustfmt::skip]
    assert_notices("no event will be sent again", &[
        ("ALTER TABLE item RENAME name TO label;", &[("item.name", "item.label")], "`item.name` moved to `item.label`"),
        ("ALTER TABLE item DROP stock, ADD units int NOT NULL;", &[("item.stock", "item.units")], "`item.stock` moved to `item.units`"),
        ("ALTER TABLE item RENAME brand_id TO make_id;", &[("brand_id", "make_id")], "`item.brand_id` moved to `item.make_id`"),
        ("ALTER TABLE item RENAME TO product;", &[("table: item", "table: product"), ("item.", "product.")], "the table `item` is now `product`"),
        ("ALTER TABLE tag RENAME TO topic;", &[("table: tag", "table: topic"), ("tag.", "topic.")], "the table `tag` is now `topic`"),
        (&moved, JOIN_COST, "`item.price` moved to `cost.price`"),
        (NEW_TABLE, JOIN_COST, "`item.price` moved to `cost.price`"),
        (detail, &[("    brand: item.", "    detail: detail.id = item.id\n    brand: detail.")], "`item.brand_id` moved to `detail.brand_id`"),
        ("", &[("  table: item", "  table: item\n  capture: queue")], "`capture` is `queue` instead of `commit`"),
        ("", &[("  table: item", "  table: item\n  on_violation: quarantine")], "`on_violation` is `quarantine` instead of `reject`"),
    ]);
    let no_maker = [("  maker: optional<string>\n", ""), ("    maker: maker.name\n", "")];
    let own = [
        no_maker[0],
        no_maker[1],
        ("brand.name", "item.brand_name"),
        ("    brand: item.brand_id = brand.id\n", ""),
    ];
    let found = between(&item("", &no_maker), &item(inlined, &own), "item").unwrap();
    assert!(
        found
            .message
            .ends_with("no event will be sent again: `brand.name` moved to `item.brand_name`")
    );
}

#[test]
fn what_existing_rows_publish_may_be_sent_again() {
    let renames = "ALTER TABLE item RENAME name TO a; ALTER TABLE item RENAME title TO b;";
    let only_live = [
        JOIN_COST[0],
        JOIN_COST[1],
        ("cost.item_id = item.id", "cost.item_id = item.id and cost.live"),
    ];
    #[rustfmt::skip]
    assert_notices("events may be sent again", &[
        ("", &[("item.name", "upper(item.name)")], "`name` is computed differently"),
        ("", &[("item.name", "cast(item.name as varchar(5))")], "`name` is computed differently"),
        ("", &[("item.stock + 1", "item.stock + 2")], "`spare` is computed differently"),
        // Other columns, which only look like moves.
        ("", &[("item.name", "item.title")], "`name` is computed differently"),
        ("ALTER TABLE item DROP name;", &[("item.name", "item.title")], "`name` is computed differently"),
        ("ALTER TABLE item ADD alias text NOT NULL;", &[("item.name", "item.alias")], "`name` is computed differently"),
        (renames, &[("item.name", "item.b")], "`item.name` moved to `item.b`"),
        ("", &[("  join:\n", "  join:\n    offer: offer.item_id = item.id\n"), ("item.price", "offer.price")], "`price` is computed differently; the join `offer` is added"),
        ("", &[("maker: maker.name", "maker: brand.name")], "`maker` is computed differently"),
        // A migration that rewrites values fires no trigger.
        ("ALTER TABLE item ALTER price TYPE numeric(9, 1);", &[], "`price` is computed differently"),
        ("ALTER TABLE item ALTER added_at TYPE timestamptz(0);", &[], "`added_at` is computed differently"),
        ("ALTER TYPE state RENAME VALUE 'USED' TO 'WORN';", &[], "`state` is computed differently"),
        // Rows.
        ("", &[("item.stock > 0", "item.stock >= 0")], "`where` changed"),
        ("", &[("  where: item.stock > 0 and item.id in (1, 2)\n", "")], "`where` changed"),
        ("", &[("optional: true", "optional: false")], "the join `maker` changed"),
        ("", &[("item.brand_id = brand.id", "item.maker_id = brand.id")], "the join `brand` changed"),
        ("", &[("  join:\n", "  join:\n    offer: offer.item_id = item.id\n")], "the join `offer` is added"),
        (NEW_TABLE, &only_live, "the join `cost` is added; `item.price` moved to `cost.price`"),
        // Nested sources.
        ("", &[("value: tag.label", "value: tag.label, order_by: [tag.id desc]")], "the order of `tags` changed"),
        ("", &[("value: tag.label", "value: tag.label, where: tag.id > 5")], "`tags` is taken from other rows"),
        ("", &[("cast(l.id as text)", "cast(l.id as text), where: l.id > 5")], "`labels` is taken from other rows"),
        ("", &[("value: l.label", "value: lower(l.label)")], "`labels` is computed differently"),
        ("", &[("count(*)", "count(distinct c.label)")], "`tag_count` is computed differently"),
    ]);
    #[rustfmt::skip]
    assert_notices("events will be sent again", &[
        ("", &[("  id: int64\n", "  id: int64\n  title: optional<string>\n")], "`title` is added"),
        ("", &[("  state: string\n", "")], "`state` is removed"),
    ]);
}

#[test]
fn a_source_that_comes_or_goes_is_noticed() {
    let (mapped, plain) = (item("", &[]), item("", &[("source:", "x-source:")]));
    let added = between(&plain, &mapped, "item").unwrap();
    assert!(added.message.ends_with("events may be sent again: a source is added"));
    assert_eq!((added.severity, added.at.unwrap().text()), (Severity::Notice, "source"));
    let removed = between(&mapped, &plain, "item").unwrap();
    assert!(removed.message.contains("no event will be sent again: the source is removed"));
    assert!(removed.help.unwrap().contains("db install --allow item"));
    assert!(between(&plain, &plain, "item").is_none());
}

#[test]
fn the_order_of_deployment_names_what_is_no_longer_read() {
    let notes = |migration, edits| notice(migration, edits).unwrap().notes.join("\n");
    assert!(notes(NEW_TABLE, JOIN_COST).contains(
        "1. expand the tables\n2. run the new install.sql\n3. only then drop what it no longer reads: `item.price`"
    ));
    let topic = &[("table: tag", "table: topic"), ("tag.", "topic.")];
    assert!(notes("ALTER TABLE tag RENAME TO topic;", topic).contains("reads: the table `tag`"));
    let renamed = notes("ALTER TABLE item RENAME name TO label;", &[("item.name", "item.label")]);
    assert_eq!(
        renamed,
        "events go on when you rename `item.name`, so the install can follow later"
    );
    // The filter still reads `stock`.
    assert_eq!(notes("", &[("item.stock + 1", "item.id")]), "");
}

#[test]
fn a_joiner_of_tables_is_not_told_to_install() {
    let shop = Scratch::copy_of(&repository("contracts"));
    shop.edit("item.yaml", "  where:", "  capture: stream\n  where:");
    let old = Scratch::copy_of(shop.root());
    shop.edit("item.yaml", "brand_name: brand.name", "brand_name: item.name");
    let found = judged(&old, &shop, "item", false).unwrap();
    assert!(found.message.contains("earlier events may be out of date"));
    let advice = found.notes.concat() + &found.help.unwrap();
    assert!(advice.contains("2. deploy the new joiner") && !advice.contains("install"), "{advice}");
}

#[test]
fn a_source_of_streams_is_compared_too() {
    let shop = Scratch::copy_of(&repository("contracts"));
    let (name, old) = ("enriched_item_click", Scratch::copy_of(shop.root()));
    assert!(between(&old, &shop, name).is_none());
    shop.edit("enriched_item_click.yaml", "item_name: item.name", "item_name: item.brand_name");
    shop.edit("enriched_item_click.yaml", "  time: item_click.clicked_at\n", "");
    let found = between(&old, &shop, name).unwrap();
    assert!(
        found.message.ends_with("out of date: `item_name` is computed differently; `time` changed")
    );
    assert!(found.help.unwrap().contains("replay"));
}
