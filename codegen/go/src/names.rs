//! Go's names for one contract's package and what it declares. All that come from a contract start with a capital, so
//! none can be a keyword, a built-in or an import.

use eventpact_language::Module;
use eventpact_language::names::{self, Scope, is_among};
use eventpact_model::schema::Shape;
use heck::{ToSnakeCase, ToUpperCamelCase};
use std::collections::HashMap;

/// What every package declares.
const DECLARED: &str =
    "ContractName ContractVersion Decode DecodeKey Decoder NewDecoder Received Table Topic";
/// Of a record with personal data. Every record keeps clear of them, so that marking a field renames nothing.
const METHODS: &str = "GoString LogValue String";
/// Folders that Go treats specially, or refuses in an import path because Windows does.
const FOLDERS: &str = "internal vendor testdata aux con nul prn";
const INITIALISMS: &str = "acl api ascii cpu css dns eof guid html http https id ip json qps ram rpc \
    sku sla smtp sql ssh tcp tls ttl udp ui uid uri url utc utf8 uuid vm xml xsrf xss";

pub struct Names {
    /// Below the module, such as `item/v1`.
    pub folder: String,
    pub package: String,
    pub types: HashMap<String, String>,
    /// For each type: its struct's fields, its symbols' constants or its branches' structs.
    pub members: HashMap<String, Vec<String>>,
}

impl Names {
    pub fn new(module: &Module) -> Self {
        let (name, version) = (&module.contract.name, module.contract.version);
        let is_declared = |word: &str| is_among(word, DECLARED);
        let is_method = |word: &str| is_among(word, METHODS);
        let mut scope = Scope::new(&is_declared);
        let types = names::types(module, &mut scope);
        // The types that a consumer leaves out choose too, so that declaring another field renames nothing.
        let mut sources = Vec::from_iter(types.keys());
        sources.sort();
        let mut members = HashMap::new();
        for source in sources {
            let definition =
                module.types.get(source).unwrap_or_else(|| &module.written.types[source]);
            let (scope, prefix) = match definition.shape {
                Shape::Record { .. } => (&mut Scope::new(&is_method), ""),
                _ => (&mut scope, types[source].as_str()),
            };
            let chosen = definition.identifiers(|name, number| {
                scope.claim(format!("{prefix}{}", exported(name)), &format!("_{number}"))
            });
            members.insert(source.clone(), chosen);
        }
        let package = format!("{}v{version}", name.replace('_', ""));
        Self { folder: format!("{}/v{version}", folder(name)), package, types, members }
    }
}

fn folder(contract: &str) -> String {
    let stem = contract.trim_end_matches('_');
    let is_port = matches!(
        stem.as_bytes(),
        [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    );
    if is_port || is_among(stem, FOLDERS) { format!("{contract}_") } else { contract.to_owned() }
}

fn exported(name: &str) -> String {
    let word = |word: &str| match word.strip_suffix('s') {
        _ if is_among(word, INITIALISMS) => word.to_ascii_uppercase(),
        Some(one) if is_among(one, INITIALISMS) => format!("{}s", one.to_ascii_uppercase()),
        _ => word.to_upper_camel_case(),
    };
    names::words(name).to_snake_case().split('_').map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn initialisms_keep_their_capitals() {
        let names = ["item_id", "imageUrl", "tag_ids", "HTTPS_ONLY", "identity", "_1st"];
        let wanted = ["ItemID", "ImageURL", "TagIDs", "HTTPSOnly", "Identity", "N1st"];
        assert_eq!(names.map(exported), wanted);
    }

    #[test]
    fn a_special_folder_gains_an_underscore() {
        let wanted = ["internal_", "internal__", "com1_", "com", "main"];
        assert_eq!(["internal", "internal_", "com1", "com", "main"].map(folder), wanted);
    }
}
