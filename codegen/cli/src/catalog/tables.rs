//! The pages of a table and of each of its columns.

use super::Site;
use super::lineage::Impacts;
use super::links::{self, Link};
use super::picture::{Kind, Node, Picture};
use super::reach::{self, Reach};
use super::search::{Document, Weight};
use eventpact_model::database::{self, Table};
use serde::Serialize;

#[derive(Serialize)]
struct Page<'a> {
    title: &'a str,
    namespace: &'a str,
    kind: Kind,
    /// A column's table.
    table: Option<&'a Link>,
    badges: &'a [String],
    reach: &'a Reach,
    picture: Option<Picture>,
    /// A table's columns.
    columns: &'a [Column],
}

#[derive(Serialize)]
struct Column {
    link: Link,
    ty: String,
    reaches: String,
    is_read: bool,
}

/// A table's row in the index.
#[derive(Serialize)]
pub struct Row {
    link: Link,
    reaches: String,
    is_read: bool,
}

pub struct Pages {
    pub row: Row,
    pub files: Vec<(String, String)>,
    /// The table's first.
    pub documents: Vec<Document>,
    /// Each column's name, with each contract that it reaches.
    pub reached: Vec<(String, usize)>,
}

pub fn pages(table: &Table, site: &Site) -> anyhow::Result<Pages> {
    let (id, Site { lineage, settings, .. }) = (table.id(), site);
    let link = links::table(&id);
    let (mut files, mut documents, mut reached) = (Vec::new(), Vec::new(), Vec::new());
    let mut add_page =
        |kind, own: &Link, impacts: &Impacts, badges: &[String], columns: &[Column]| {
            let reach = Reach::new(impacts, lineage, settings);
            let start = Node::new(kind, own.clone());
            let page = Page {
                title: &own.name,
                namespace: site.title,
                table: (kind == Kind::Column).then_some(&link),
                reach: &reach,
                picture: Picture::of(&reach::edges(Some(&start), impacts, lineage)),
                kind,
                badges,
                columns,
            };
            files.push((own.href.clone(), site.templates.render("table", &page)?));
            anyhow::Ok(reach.summary)
        };
    // With its schema, even if that is the default one.
    let in_full = [table.schema.as_deref(), Some(&table.name)].into_iter().flatten();
    let in_full = Vec::from_iter(in_full).join(".");

    let mut columns = Vec::new();
    for column in &table.columns {
        let own = links::column(&id, &column.name);
        let impacts = lineage.of_columns(&id, [column.name.as_str()].into_iter());
        let reaches = add_page(Kind::Column, &own, &impacts, &badges(table, column), &[])?;
        reached.extend(impacts.keys().map(|place| (own.name.clone(), *place)));
        documents.push(
            Document::new("column", own.clone(), format!("Reaches {reaches}."))
                .paths("Column", Weight::Name, [&own.name, &format!("{in_full}.{}", column.name)])
                .words("Column", Weight::Part, [&column.name]),
        );
        columns.push(Column {
            link: Link { name: column.name.clone(), ..own },
            ty: column.declared.clone(),
            is_read: !impacts.is_empty(),
            reaches,
        });
    }
    let impacts = lineage.of_columns(&id, table.columns.iter().map(|it| it.name.as_str()));
    let reaches = add_page(Kind::Table, &link, &impacts, &[], &columns)?;
    let document = Document::new("table", link.clone(), format!("Reaches {reaches}."))
        .words("Table", Weight::Name, [&table.name])
        .paths("Table", Weight::Name, [in_full]);
    documents.insert(0, document);
    Ok(Pages {
        row: Row { link, reaches, is_read: !impacts.is_empty() },
        files,
        documents,
        reached,
    })
}

fn badges(table: &Table, column: &database::Column) -> Vec<String> {
    let all = [
        Some(column.declared.clone()).filter(|it| !it.is_empty()),
        Some(if column.nullable { "nullable" } else { "not null" }.into()),
        table.primary_key.contains(&column.name).then(|| "primary key".into()),
    ];
    all.into_iter().flatten().collect()
}
