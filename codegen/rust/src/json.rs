//! Generates serde's traits for a module's types, so that serde spells them as the JSON format does.

use super::code::{Code, code};
use super::definitions::default_fn;
use super::literal::count;
use super::module::Module;
use eventpact_model::schema::{Branch, Definition, Shape, Type};

pub fn impls(module: &Module) -> Code {
    let one = |(name, definition): (&String, &Definition)| {
        let (constants, write, read) = match &definition.shape {
            Shape::Record { .. } => record(module, name),
            Shape::Union { branches } => union(module, name, branches),
            Shape::Enum { .. } => return None,
        };
        let path = module.path(name);
        Some(code! {
            impl json::Record for #path {
                const NAME: &str = #name;
                #constants
                fn write_fields<S: SerializeStruct>(&self, out: &mut S) -> json::Written<S> { #write }
                fn read_fields<'de, A: MapAccess<'de>>(mut o: json::Object<A>) -> json::Read<'de, Self, A> { #read }
            }
        })
    };
    let records = module.types.iter().filter_map(one);
    let paths = module.types.keys().map(|name| module.path(name));
    code!(#(#records)* serde_as_json!(#(#paths),*);)
}

fn unit(ty: &Type) -> Code {
    if *ty.innermost() == Type::TimestampMillis { code!(Millis) } else { code!(Plain) }
}

fn record(module: &Module, name: &str) -> (Code, Code, Code) {
    let (mut writes, mut arms, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (field, ident)) in module.fields(name).enumerate() {
        let (name, aliases, unit, index) =
            (&field.name, &field.aliases, unit(&field.ty), count(index));
        writes.push(code!(json::field(out, #name, &self.#ident, #unit)?;));
        let names = Code::joined([name].into_iter().chain(aliases), " | ");
        arms.push(code!(#names => o.field(&mut f.#index, #name, #unit),));
        values.push(match (&field.default, &field.ty) {
            (Some(_), _) => {
                let default = default_fn(ident);
                code!(#ident: f.#index.unwrap_or_else(Self::#default))
            }
            (None, Type::Optional(_)) => code!(#ident: f.#index.flatten()),
            (None, _) => code!(#ident: o.required(f.#index, #name)?),
        });
    }
    let (size, empty) = (count(values.len()), values.iter().map(|_| code!(None,)));
    let pii: Vec<&str> =
        module.fields(name).filter(|(f, _)| f.pii).map(|(f, _)| &*f.name).collect();
    let pii = (!pii.is_empty()).then(|| code!(const PII: &[&str] = &[#(#pii),*];));
    let gather = match arms.is_empty() {
        true => code!(while o.next_name()?.is_some() {
            o.skip()?;
        }),
        false => code! {
            let mut f = (#(#empty)*);
            while let Some(name) = o.next_name()? {
                match &*name { #(#arms)* _ => o.skip() }?;
            }
        },
    };
    let read = code!(#gather Ok(Self { #(#values),* }));
    (code!(const FIELDS: usize = #size; #pii), code!(#(#writes)* Ok(())), read)
}

fn union(module: &Module, name: &str, branches: &[Branch]) -> (Code, Code, Code) {
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    for (Branch { name, ty, .. }, variant) in branches.iter().zip(module.members(name)) {
        let unit = unit(ty);
        writes.push(code!(Self::#variant(v) => json::field(out, #name, v, #unit)));
        reads.push(code!(Some(#name) => Some(Self::#variant(o.value(#name, #unit)?)),));
    }
    let read = code! {
        let branch = match o.next_name()?.as_deref() { #(#reads)* _ => None };
        o.only(branch)
    };
    (code! { const FIELDS: usize = 1; }, code!(match self { #(#writes),* }), read)
}
