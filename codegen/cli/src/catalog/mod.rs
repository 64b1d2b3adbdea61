//! `eventpact docs`: a site that needs no server and no network.
//!
//! Each page has a view whose texts are plain, and the templates escape them.

mod code;
mod contract;
mod effects;
mod fields;
mod history;
mod lineage;
mod links;
mod picture;
mod public;
mod reach;
mod search;
mod tables;

use crate::invocation::{Invocation, Needs, Outcome};
use anyhow::anyhow;
use eventpact_model::resolve::Entry;
use eventpact_model::syntax::Settings;
use eventpact_model::{Generated, parallel};
use eventpact_project::{Project, Purpose, SETTINGS_FILE, output};
use handlebars::Handlebars;
use lineage::Lineage;
use picture::Picture;
use reach::counted;
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

const TEMPLATES: [(&str, &str); 8] = [
    ("head", include_str!("templates/head.hbs")),
    ("links", include_str!("templates/links.hbs")),
    ("team", include_str!("templates/team.hbs")),
    ("reach", include_str!("templates/reach.hbs")),
    ("picture", include_str!("templates/picture.hbs")),
    ("index", include_str!("templates/index.hbs")),
    ("contract", include_str!("templates/contract.hbs")),
    ("table", include_str!("templates/table.hbs")),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write. Only files that eventpact wrote there earlier are replaced or removed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Leave out what is private: tables, mappings, and the contracts and revisions that only their owner may read
    #[arg(long)]
    public: bool,
}

/// What every page is made from.
struct Site<'a> {
    title: &'a str,
    is_public: bool,
    settings: &'a Settings,
    lineage: Lineage<'a>,
    rust_modules: HashMap<&'a str, String>,
    templates: Handlebars<'static>,
}

#[derive(Serialize)]
struct Index<'a> {
    title: &'a str,
    contracts: Vec<contract::Card>,
    tables: Vec<tables::Row>,
    picture: Option<Picture>,
    /// JSON.
    search: String,
}

pub fn run(Arguments { out, public }: Arguments, invocation: &Invocation) -> Outcome {
    // Each would remove the other's files.
    if out.join(SETTINGS_FILE).exists()
        || out.join(output::MANIFEST).exists() && out.join("rust/mod.rs").exists()
    {
        return Err(anyhow!(
            "{} holds a project or its generated code; give the catalog a folder of its own",
            out.display()
        )
        .into());
    }
    // A public catalog has no plan, so no page can show a table or a mapping.
    let needs = if public { Needs::Contracts } else { Needs::Everything };
    let project = invocation.load_for(Purpose::Describe, needs)?;
    let site = Site::new(&project, public)?;
    output::write(&out, &site.files()?)?;
    let contracts = counted(site.lineage.entries.len(), "contract");
    anstream::eprintln!("{contracts} in {}", out.join("index.html").display());
    Ok(())
}

impl<'a> Site<'a> {
    fn new(Project { model, plan, .. }: &'a Project, is_public: bool) -> anyhow::Result<Self> {
        let mut templates = Handlebars::new();
        templates.set_strict_mode(true);
        templates.set_prevent_indent(true);
        for (name, text) in TEMPLATES {
            templates.register_template_string(name, text)?;
        }
        let inputs = HashSet::<_>::from_iter(plan.enrichments.iter().flat_map(|it| &it.inputs));
        let is_shown = |Entry { contract, imported, .. }: &&Entry| match (is_public, imported) {
            (true, _) => !imported && public::shows(contract),
            (false, true) => public::shows(contract) || inputs.contains(&contract.reference()),
            (false, false) => true,
        };
        let entries = Vec::from_iter(model.entries.iter().filter(is_shown));
        Ok(Self {
            title: model.settings.namespace.as_ref().map_or("Contracts", |name| name.as_str()),
            settings: &model.settings,
            rust_modules: code::rust_modules(&entries),
            lineage: Lineage::new(entries, plan),
            is_public,
            templates,
        })
    }

    fn files(&self) -> anyhow::Result<Generated> {
        let mut files = Generated::from([
            ("style.css".into(), include_str!("style.css").into()),
            ("search.js".into(), include_str!("search.js").into()),
        ]);
        let mut all = Vec::from_iter(&self.lineage.plan.tables);
        all.sort_by_cached_key(|table| table.id().to_string());
        let (mut tables, mut stored) = (Vec::new(), Vec::new());
        let mut columns = vec![Vec::new(); self.lineage.entries.len()];
        for pages in parallel::map(all, |table| tables::pages(table, self)) {
            let pages = pages?;
            files.extend(pages.files);
            tables.push(pages.row);
            stored.extend(pages.documents);
            pages.reached.into_iter().for_each(|(column, place)| columns[place].push(column));
        }
        let (mut contracts, mut documents, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        let all = Vec::from_iter(columns.iter().enumerate());
        for pages in parallel::map(all, |(place, columns)| contract::pages(place, columns, self)) {
            let pages = pages?;
            files.extend(pages.files);
            contracts.push(pages.card);
            documents.push(pages.document);
            edges.extend(pages.edges);
        }
        // Of two results that rank alike, the earlier is shown first.
        documents.extend(stored);
        let (picture, search) = (Picture::of(&edges), search::index(&documents)?);
        let index = Index { title: self.title, contracts, tables, picture, search };
        files.insert("index.html".into(), self.templates.render("index", &index)?);
        Ok(files)
    }
}
