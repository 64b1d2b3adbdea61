//! `docs`. See docs/catalog.md.

mod lineage;
mod parts;

use eventpact_tests::{Scratch, files_below, repository};

const MARKUP: &str = r#"</p><script>document.title = "run"</script><img src=x> & {{title}}"#;

/// The shop with a second revision of its item, in which each description is markup, and with two consumers of its
/// derived contract.
fn catalog(options: &[&str]) -> Scratch {
    let project = Scratch::copy_of(&repository("contracts"));
    project.edit("item.yaml", "An item on sale,", &format!("|\n  {MARKUP} An item on sale,"));
    project.edit("item.yaml", "  listed_on: date\n", &format!("  listed_on: date\n  colour: {{type: string, optional: true, description: '{MARKUP}'}}\n"));
    project.edit("item.yaml", "  select:\n", "  select:\n    colour: null\n");
    let consumers = "consumers:\n  ranking: {team: discovery, uses: [brand_name]}\n  sessions: {team: catalog, uses: [session_id]}\n";
    project.edit("enriched_item_click.yaml", "source:\n", &format!("{consumers}source:\n"));
    built(project, options)
}

fn built(project: Scratch, options: &[&str]) -> Scratch {
    project.run(&["lock"]).exits(0);
    project.run(&[&["docs", "--out", "site"], options].concat()).exits(0);
    project
}

/// What stands between two marks of a page, or nothing if it lacks the first.
fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    page.split_once(start).map_or("", |(_, rest)| rest.split_once(end).unwrap().0)
}

/// As a browser shows it.
fn text(html: &str) -> String {
    let parts = html.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text));
    let entities = [
        ("&quot;", "\""),
        ("&#x27;", "'"),
        ("&#x60;", "`"),
        ("&#x3D;", "="),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
    ];
    entities
        .iter()
        .fold(parts.collect(), |text: String, (entity, plain)| text.replace(entity, plain))
}

/// The body of the first table after a mark, a line for each row, with `|` between its cells.
fn rows(page: &str, mark: &str) -> Vec<String> {
    let rows = between(page, mark, "</table>").split("<tr").skip(2);
    let line =
        |row: &str| text(&row.replace('\n', "").replace("<td", "| <td").replace("</t", " </t"));
    rows.map(|row| Vec::from_iter(line(row).split_whitespace()).join(" ")).collect()
}

fn assert_every_link_leads_somewhere(project: &Scratch) {
    for file in files_below(&project.path("site")) {
        let name = file.to_str().unwrap();
        let page = project.read(&format!("site/{name}"));
        let links = page.split("href=\"").skip(1).chain(page.split("src=\"").skip(1));
        for link in
            links.map(|rest| rest.split('"').next().unwrap()).filter(|_| name.ends_with(".html"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                project.read(&format!("site/{}", if file.is_empty() { name } else { file }));
            assert!(
                anchor.is_empty() || target.contains(&format!("id=\"{anchor}\"")),
                "{name}: {link}"
            );
        }
    }
}

#[test]
fn a_public_catalog_has_no_table_and_no_internal_contract() {
    let project = catalog(&["--public"]);
    for file in files_below(&project.path("site")) {
        let text = project.read(&format!("site/{}", file.display()));
        assert!(
            ["item_tag", "brand.name", "item_added_to_cart", "table-", "column-", "Feeds", "Reads"]
                .iter()
                .all(|private| !text.contains(private)),
            "{file:?}"
        );
    }
    assert_every_link_leads_somewhere(&project);
    project.run(&["generate", "--out", "out"]).exits(0);
    project.run(&["docs", "--out", "out"]).exits(2).says("a folder of its own");
}

#[test]
fn a_public_catalog_has_nothing_from_a_time_when_only_the_owner_could_read() {
    for private in
        ["scope: internal", "access: {classification: restricted}", "access: {readers: []}"]
    {
        let project = Scratch::with(&[]);
        let release = |head: &str, symbols: &str, fields: &str| {
            let text = format!(
                "contract: item\nowner: catalog\ntopic: item\nkey: [id]\ncompatibility: none\n{head}
types: {{Grade: {{symbols: [A{symbols}], default: A}}}}\nfields: {{id: int64, grade: Grade{fields}}}\n"
            );
            project.write("item.yaml", text);
            project.run(&["lock"]).exits(0);
        };
        let site = |options: &[&str]| -> String {
            project.run(&[&["docs", "--out", "site"], options].concat()).exits(0);
            let files = files_below(&project.path("site"));
            files.iter().map(|file| project.read(&format!("site/{}", file.display()))).collect()
        };
        let consumer = format!("{private}\nconsumers: {{secret_job: {{team: catalog, uses: id}}}}");
        release(&consumer, ", SECRET_GRADE", ", secret_margin: int32");
        assert!(!site(&["--public"]).contains("item@1"), "{private}");
        release("", "", ", colour: string");
        release(private, "", ", colour: string, secret_supplier: bool");
        release("", "", ", size: int64");

        let whole = site(&[]);
        for name in ["secret_job", "SECRET_GRADE", "secret_margin", "secret_supplier"] {
            assert!(whole.contains(name), "{name}");
        }
        let public = site(&["--public"]);
        for word in ["secret", "internal", "restricted", "revision 1", "revision 3"] {
            assert!(!public.to_lowercase().contains(word), "{private}: {word}");
        }
        for part in ["Removed Item.colour", "Added Item.size", "reserved 3, 4, 5;", "\"colour\""] {
            assert!(public.contains(part), "{private}: {part}");
        }
    }
}

mod in_browsers {
    use super::*;
    use eventpact_tests::Outcome;
    use eventpact_tests::servers::provided;

    fn browse(browser: &str) {
        let (shop, large) = (catalog(&[]), lineage::many_contracts());
        let mut browse = std::process::Command::new(provided("PYTHON"));
        browse.arg(repository("tests/commands/catalog/browse.py")).args([browser, MARKUP]);
        Outcome::of(browse.args([shop.path("site"), large.path("site")]), b"")
            .exits(0)
            .says("passed");
    }

    #[test]
    #[ignore = "needs Chromium: tests/run browsers"]
    fn chromium_follows_a_column_and_searches() {
        browse("chromium");
    }

    #[test]
    #[ignore = "needs Firefox: tests/run browsers"]
    fn firefox_follows_a_column_and_searches() {
        browse("firefox");
    }
}
