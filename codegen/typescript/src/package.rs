//! What surrounds the contracts' modules: the manifests, and the support code that their formats need.

use crate::NOTICE;
use eventpact_model::Generated;
use eventpact_model::schema::{Contract, Format};
use serde_json::{Map, Value, json};

macro_rules! runtime {
    ($($path:literal)*) => { &[$(($path, include_str!(concat!("../runtime/", $path)))),*] };
}

type Sources = &'static [(&'static str, &'static str)];

/// The registry's client takes fingerprints, which needs the schema parser and no library.
const ALWAYS: Sources = runtime! {
    "avro/schema.ts" "claim.ts" "decimal.ts" "decoder.ts" "errors.ts" "framing.ts" "http.ts" "index.ts" "json.ts"
    "key.ts" "message.ts" "registry.ts" "revisions.ts" "support.ts" "table.ts" "text.ts" "time.ts" "types.ts"
};

/// A format's library, its versions and the code over it. avsc's low-level reader may change in any minor version.
const LIBRARIES: [(Format, &str, &str, Sources); 2] = [
    (Format::Protobuf, "@bufbuild/protobuf", "^2.17.0", runtime!("protobuf.ts")),
    (
        Format::Avro,
        "avsc",
        "~5.7.9",
        runtime!("avro/index.ts" "avro/input.ts" "avro/resolve.ts" "avro/scalars.ts" "avro/tap.d.ts"),
    ),
];

/// What follows `contracts/` in an import.
pub fn subpath(contract: &Contract) -> String {
    format!("{}/v{}", contract.name, contract.version)
}

/// A folder for each contract could be called `runtime` or `node_modules`.
pub fn stem(contract: &Contract) -> String {
    format!("{}.v{}", contract.name, contract.version)
}

pub fn files(contracts: &[&Contract]) -> Generated {
    let (mut sources, mut dependencies) = (ALWAYS.to_vec(), Map::new());
    for (format, library, versions, code) in LIBRARIES {
        if contracts.iter().any(|contract| contract.format == format) {
            sources.extend(code);
            dependencies.insert(library.into(), versions.into());
        }
    }
    let source = |(path, text)| (format!("src/runtime/{path}"), format!("// {NOTICE}\n\n{text}"));
    let mut files = Generated::from_iter(sources.into_iter().map(source));
    files.insert("package.json".into(), format!("{:#}\n", manifest(contracts, dependencies)));
    let settings = include_str!("tsconfig.json");
    files.insert("tsconfig.json".into(), format!("// {NOTICE}\n{settings}"));
    files.insert(".gitignore".into(), format!("# {NOTICE}\n/dist\n/node_modules\n"));
    files
}

fn manifest(contracts: &[&Contract], dependencies: Map<String, Value>) -> Value {
    let export = |it| (format!("./{}", subpath(it)), format!("./dist/{}.js", stem(it)));
    let index = (".".into(), "./dist/runtime/index.js".into());
    json!({
        "description": NOTICE,
        "name": "contracts",
        "version": "0.0.0",
        "private": true,
        "type": "module",
        "engines": {"node": ">=20"},
        "exports": Value::from_iter([index].into_iter().chain(contracts.iter().copied().map(export))),
        "files": ["dist"],
        "scripts": {"prepare": "tsc"},
        "dependencies": dependencies,
        "devDependencies": {"@types/node": "^20.19.0", "typescript": "^5.9.0"},
    })
}
