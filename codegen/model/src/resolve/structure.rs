//! Checks what no single member shows: unions that Avro cannot write, and types that no finite value has.

use super::types::Scope;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::schema::{Branch, Shape, Type};
use eventpact_wire::scalar::Primitive;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

pub fn check(scope: &mut Scope, diagnostics: &mut Diagnostics) {
    for index in 0..scope.definitions.len() {
        let Shape::Union { branches } = &scope.definitions[index].shape else { continue };
        let (kept, lost) = writable(branches, scope, diagnostics);
        if let Some((name, definition)) =
            scope.definitions.get_index_mut(index).filter(|_| !lost.is_empty())
        {
            definition.shape = Shape::Union { branches: kept };
            scope.damaged.entry(name.clone()).or_default().extend(lost);
        }
    }
    check_nested_unions(scope, diagnostics);
    check_finite(scope, diagnostics);
}

fn writable(
    branches: &[Branch],
    scope: &Scope,
    diagnostics: &mut Diagnostics,
) -> (Vec<Branch>, Vec<String>) {
    let (mut kept, mut lost, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
    for branch in branches {
        let error =
            |message: String| Diagnostic::error("invalid-union", message).at(&branch.origin);
        let wrap = "wrap it in a record of its own";
        let problem = match &branch.ty {
            Type::Optional(_) => Some(
                error(format!("the branch `{}` is optional", branch.name))
                    .help("make the field that holds the union optional instead"),
            ),
            Type::Named(name)
                if matches!(
                    scope.get(name).map(|found| &found.shape),
                    Some(Shape::Union { .. })
                ) =>
            {
                Some(
                    error(format!(
                        "the branch `{}` is itself a union, which Avro does not allow",
                        branch.name
                    ))
                    .help(wrap),
                )
            }
            ty => seen
                .insert(
                    (
                        avro_kind(ty),
                        branch.avro.fixed_name.as_ref().filter(|_| matches!(ty, Type::Fixed(_))),
                    ),
                    branch,
                )
                .map(|first: &Branch| {
                    error(format!(
                    "Avro cannot tell the branches `{}` and `{}` apart: both are written as `{}`",
                    first.name,
                    branch.name,
                    avro_kind(ty)
                ))
                .related(&first.origin, "the other branch")
                .help(wrap)
                }),
        };
        match problem {
            Some(problem) => {
                diagnostics.push(problem);
                lost.push(branch.name.clone());
            }
            None => kept.push(branch.clone()),
        }
    }
    (kept, lost)
}

/// An Avro union has no name, so it is written out at each use: one that holds itself would never end, and a few inside
/// each other multiply.
fn check_nested_unions(scope: &mut Scope, diagnostics: &mut Diagnostics) {
    const MAX_NESTED: usize = 4;
    for index in 0..scope.definitions.len() {
        let branches_of = |name: &str| match scope.get(name).map(|found| &found.shape) {
            Some(Shape::Union { branches }) => &branches[..],
            _ => &[],
        };
        let inner = |unions: HashSet<&str>| -> HashSet<&str> {
            let held =
                unions.into_iter().flat_map(branches_of).filter_map(|branch| branch.ty.named());
            held.filter(|name| !branches_of(name).is_empty()).collect()
        };
        let Some((name, _)) = scope.definitions.get_index(index) else { continue };
        if branches_of(name).is_empty() {
            continue;
        }
        if (0..MAX_NESTED)
            .fold(HashSet::from_iter([name.as_str()]), |unions, _| inner(unions))
            .is_empty()
        {
            continue;
        }
        let (name, definition) = (name.clone(), &mut scope.definitions[index]);
        let message = format!(
            "the union `{name}` holds itself, or more than {MAX_NESTED} unions inside each other, with no record between"
        );
        diagnostics.push(
            Diagnostic::error("invalid-union", message)
                .at(&definition.origin)
                .help("wrap the list or map in a record of its own"),
        );
        definition.shape = Shape::Union { branches: Vec::new() };
        scope.damaged.entry(name).or_default();
    }
}

/// A union holds each of these at most once.
fn avro_kind(ty: &Type) -> String {
    match (ty, ty.scalar().map(|scalar| scalar.avro().primitive)) {
        (
            _,
            Some(
                shared @ (Primitive::Int | Primitive::Long | Primitive::String | Primitive::Bytes),
            ),
        ) => shared.name().into(),
        (Type::List(_), _) => "array".into(),
        (Type::Map(_), _) => "map".into(),
        _ => ty.to_string(),
    }
}

fn check_finite(scope: &mut Scope, diagnostics: &mut Diagnostics) {
    let types = &scope.definitions;
    let held = |name: &str| -> Vec<&str> {
        let direct =
            types[name].member_types().into_iter().filter(|ty| matches!(ty, Type::Named(_)));
        direct.filter_map(Type::named).filter(|name| types.contains_key(*name)).collect()
    };
    // A record waits for all of the types that it holds directly, and a union for any one of its branches.
    let (mut waiting, mut holders, mut finite) =
        (HashMap::new(), HashMap::<_, Vec<_>>::new(), Vec::new());
    for (name, definition) in types {
        let needs = held(name);
        let count = match &definition.shape {
            Shape::Union { branches } => {
                usize::from(!needs.is_empty() && needs.len() == branches.len())
            }
            _ => needs.len(),
        };
        needs.into_iter().for_each(|need| holders.entry(need).or_default().push(name.as_str()));
        if count == 0 {
            finite.push(name.as_str());
        } else {
            waiting.insert(name.as_str(), count);
        }
    }
    while let Some(name) = finite.pop() {
        for holder in holders.remove(name).unwrap_or_default() {
            if waiting.get_mut(holder).is_some_and(|count| {
                *count -= 1;
                *count == 0
            }) {
                waiting.remove(holder);
                finite.push(holder);
            }
        }
    }
    let mut visited = HashSet::new();
    for start in types.keys().filter(|name| waiting.contains_key(name.as_str())) {
        let (mut path, mut next) = (Vec::new(), Some(start.as_str()));
        while let Some(name) = next.filter(|name| visited.insert(*name)) {
            path.push(name);
            next = held(name).into_iter().find(|name| waiting.contains_key(name));
        }
        if let Some(first) = path.iter().position(|name| Some(*name) == next) {
            let name = path[first];
            diagnostics.push(
                Diagnostic::error(
                    "invalid-type",
                    format!(
                        "`{name}` always holds itself ({} -> {name}), so no value of it is finite",
                        path[first..].join(" -> ")
                    ),
                )
                .at(&types[name].origin)
                .help("make a field on the way optional, or a list"),
            );
        }
    }
    for name in waiting.into_keys() {
        scope.damaged.entry(name.into()).or_default();
    }
}
