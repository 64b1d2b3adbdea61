//! Generates prost's structs for a contract's `.proto` files, with no protoc and no disk.
//!
//! The structs are private, so they are renamed first: prost makes methods and modules of users' names, and those can
//! collide. Enums become the `int32` that they are on the wire.

use super::code::{Code, Ident, code};
use super::lints;
use eventpact_model::format::protobuf::Package;
use heck::{ToSnakeCase, ToUpperCamelCase};
use prost_build::{Config, Module};
use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::prost_types::field_descriptor_proto::Type;
use protox::prost_reflect::prost_types::{FieldDescriptorProto, FileDescriptorProto};
use std::error::Error;

const RUNTIME: &str = "::eventpact_runtime::support::protobuf";
const TIMESTAMP: &str = ".google.protobuf.Timestamp";

fn private_message(name: &str) -> String {
    format!("Pb{name}")
}

fn private_field(name: &str, number: impl std::fmt::Display) -> String {
    format!("f{number}_{name}")
}

pub fn message(name: &str) -> Code {
    let ident = Ident::new(private_message(name).to_upper_camel_case());
    code!(pb::#ident)
}

pub fn field(name: &str, number: u32) -> Ident {
    Ident::new(private_field(name, number).to_snake_case())
}

/// The variant for one branch of a union's message.
pub fn branch(message: &str, name: &str, number: u32) -> Code {
    let module = Ident::new(private_message(message).to_snake_case());
    let variant = Ident::new(private_field(name, number).to_upper_camel_case());
    code!(pb::#module::OneOf::#variant)
}

struct InMemory(Vec<eventpact_model::format::protobuf::File>);

impl FileResolver for InMemory {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match self.0.iter().find(|file| file.path == name) {
            Some(file) => File::from_source(name, &file.text),
            None => GoogleFileResolver::new().open_file(name),
        }
    }
}

/// The runtime has the message `claim_check`, because it has its type.
pub fn structs(package: &Package, claim_check: Option<&str>) -> Result<Code, Box<dyn Error>> {
    let resolver = InMemory(package.files().cloned().collect());
    let mut compiler = protox::Compiler::with_file_resolver(resolver);
    compiler.include_imports(true).open_files(package.files().map(|file| &file.path))?;
    let request = |mut file: FileDescriptorProto| {
        if package.files().any(|own| own.path == file.name()) {
            make_private(&mut file, &format!(".{}", package.full_name("")));
        }
        (Module::from_protobuf_package_name(file.package()), file)
    };
    let requests = compiler.file_descriptor_set().file.into_iter().map(request).collect();
    let mut config = Config::new();
    config.btree_map(["."]).skip_debug(["."]).format(false);
    config.prost_path(format!("{RUNTIME}::prost")).prost_types_path(RUNTIME);
    if let Some(name) = claim_check {
        config.extern_path(format!(".{}", private_message(name)), format!("{RUNTIME}::Claim"));
    }
    // The files were compiled without their comments, so only names are left of the user's text.
    let structs = Code::trusted(config.generate(requests)?.into_values().collect());
    let allow = lints::messages();
    Ok(code!(#allow mod pb { #structs }))
}

fn make_private(file: &mut FileDescriptorProto, package: &str) {
    let retype = |field: &mut FieldDescriptorProto| {
        field.options = None;
        if field.r#type() == Type::Enum {
            field.set_type(Type::Int32);
            field.type_name = None;
        } else if let Some(name) = field.type_name().strip_prefix(package)
            && field.type_name() != TIMESTAMP
        {
            field.type_name = Some(format!(".{}", private_message(name)));
        }
    };
    file.package = None;
    file.enum_type.clear();
    for message in &mut file.message_type {
        message.name = Some(private_message(message.name()));
        for field in &mut message.field {
            field.name = Some(private_field(field.name(), field.number()));
            retype(field);
        }
        // The only nested messages are the entries of maps.
        message.nested_type.iter_mut().flat_map(|entry| &mut entry.field).for_each(retype);
    }
}
