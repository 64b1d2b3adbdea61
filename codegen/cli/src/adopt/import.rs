//! `eventpact import`

use super::avsc::{self, Library};
use super::draft::Draft;
use super::protobuf::Imports;
use super::scaffold::{Names, Scaffold};
use super::{avro, odcs, protobuf};
use crate::invocation::{Failure, Invocation, Outcome, report};
use crate::publish;
use anyhow::{Context, anyhow};
use eventpact_model::diagnostic::{Diagnostics, SourceFile};
use eventpact_model::syntax::yaml;
use eventpact_project::{Disk, Files};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_FILE_MB: u64 = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// An .avsc, .avpr or .proto file, or an ODCS file in YAML or JSON. With --registry, the name of a subject
    #[arg(value_name = "FILE or SUBJECT")]
    source: String,
    /// The fields of the key, separated by commas [default: the key that the source names, or `generated`]
    #[arg(long, value_delimiter = ',', value_name = "FIELDS")]
    key: Vec<String>,
    /// The Protobuf message or Avro record that is the event [default: the first message, or the outermost record]
    #[arg(long, value_name = "NAME")]
    message: Option<String>,
    /// Another folder to search for Protobuf imports or Avro schemas
    #[arg(long, short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    #[command(flatten)]
    names: Names,
    /// Import the subject's newest version from this schema registry
    #[arg(long, value_name = "URL")]
    registry: Option<String>,
    #[command(flatten)]
    options: publish::Options,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let mut drafts = match &arguments.registry {
        Some(url) => vec![subject(url, &arguments)?],
        None => file(&arguments)?,
    };
    if !arguments.key.is_empty() && arguments.key != ["generated"] {
        drafts.iter_mut().for_each(|draft| draft.key = arguments.key.clone());
    }
    drafts.iter_mut().for_each(Draft::mark_by_names);
    let owner = drafts.iter().find_map(|draft| draft.owner.as_deref());
    Scaffold::open(invocation.destination(), &arguments.names, owner, || Ok(Value::Null))?
        .finish(drafts)
}

/// A source that cannot become a contract is a finding about it.
fn refused(source: &str) -> impl FnOnce(anyhow::Error) -> Failure {
    move |error| {
        anstream::eprintln!("error: {source} cannot be imported: {error:#}");
        Failure::Findings
    }
}

fn file(
    arguments @ Arguments { source, message, include, names, .. }: &Arguments,
) -> Outcome<Vec<Draft>> {
    let (path, name) = (Path::new(source), names.name.as_deref());
    let file = Disk::new(Path::new("."))
        .text(path, MAX_FILE_MB)
        .map_err(|error| anyhow!("{}", error.message))?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_odcs = || {
        serde_json::from_str::<Value>(&file.text).is_ok_and(|json| json.get("apiVersion").is_some())
    };
    let avro = || {
        let document = avsc::json(&file.text).context("it is not JSON")?;
        let library =
            Library { include: include.clone(), file: Some(path.into()), ..Library::default() };
        let mut draft = avro::draft(&library.event(&document, message.as_deref())?, name)?;
        if document.is_array() {
            draft.lose("the file's list of schemas. If a topic uses that whole list as a union, its events start with a branch index, and this contract cannot read them");
        }
        Ok(vec![draft])
    };
    let drafts = match &*extension {
        "proto" => {
            proto(&file.text, Imports::of_file(path, include), arguments).map(|draft| vec![draft])
        }
        "yaml" | "yml" => odcs::drafts(&document(&file)?, name),
        "json" if is_odcs() => odcs::drafts(&document(&file)?, name),
        "avsc" | "avpr" | "json" => avro(),
        "avdl" => {
            Err(anyhow!("it is Avro IDL; convert it with `avro-tools idl`, and import the result"))
        }
        _ => {
            let ends = ".avsc, .avpr, .proto, .yaml or .json";
            return Err(
                anyhow!("{source} must end in {ends}; for a subject, add --registry").into()
            );
        }
    };
    drafts.map_err(refused(source))
}

fn proto(text: &str, imports: Imports, arguments: &Arguments) -> anyhow::Result<Draft> {
    let Arguments { source, message, names, key, .. } = arguments;
    protobuf::draft(&imports.compile(text, source)?, message.as_deref(), names.name.as_deref(), key)
}

fn document(file: &Arc<SourceFile>) -> Outcome<yaml::Node> {
    let mut diagnostics = Diagnostics::default();
    let node = yaml::parse(file, &mut diagnostics);
    report(diagnostics)?;
    Ok(node.with_context(|| format!("{} is empty", file.path))?)
}

fn subject(
    url: &str,
    arguments @ Arguments { source, include, names, options, .. }: &Arguments,
) -> Outcome<Draft> {
    let (newest, level) = publish::newest(url, options, source)?;
    let name = names.name.as_deref();
    let text = newest["schema"].as_str().context("the registry's answer has no schema")?;
    let references =
        Vec::from_iter(newest["references"].as_array().into_iter().flatten().filter_map(|it| {
            Some((it["name"].as_str()?.to_owned(), it["schema"].as_str()?.to_owned()))
        }));
    let avro = || {
        let schemas = references.iter().map(|(_, text)| avsc::json(text)).collect::<Result<_, _>>();
        let library = Library {
            schemas: schemas.context("a reference is not JSON")?,
            include: include.clone(),
            file: None,
        };
        avro::draft(&library.complete(&avsc::json(text).context("it is not JSON")?)?, name)
    };
    let draft = match newest["schemaType"].as_str().unwrap_or("AVRO") {
        "AVRO" => avro(),
        "PROTOBUF" => {
            let imports =
                Imports { texts: references.iter().cloned().collect(), folders: include.clone() };
            proto(text, imports, arguments)
        }
        other => Err(anyhow!(
            "its schema is {other}, but only Avro and Protobuf schemas can be imported without changing the events' bytes"
        )),
    };
    let mut draft = draft.map_err(refused(source))?;
    draft.topic = source
        .strip_suffix("-value")
        .filter(|topic| topic.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-".contains(&c)))
        .map(String::from);
    let mut registry = json!({"subject": source});
    if let Some(level) = level {
        registry["compatibility"] = json!(level);
    }
    draft.settings.insert("registry".into(), registry);
    if !references.is_empty() {
        draft.lose("the references to other subjects. Their types were copied into the contract");
    }
    if newest["version"].as_u64() > Some(1) {
        draft.lose(
            "the subject's older versions. To check changes against them too, run `check --registry`",
        );
    }
    Ok(draft)
}
