//! Cuts a contract's types down to the fields that a consumer declares.
//!
//! What stays is what the gate takes the consumer to use: each step of a path, and everything below its end.

use super::Wire;
use crate::schema::{Contract, Field, Reserved, Shape, Type, Types};
use serde_json::Value;
use std::collections::HashSet;

impl Wire {
    /// `None` if the paths cover every field. A path that leads nowhere keeps nothing.
    ///
    /// A union keeps all its branches, since any may arrive. A field that goes leaves its name reserved, so that the
    /// others are called the same in every consumer's code.
    pub fn narrowed(&self, contract: &Contract, paths: &[String]) -> Option<Self> {
        let (mut named, mut whole) = (HashSet::new(), HashSet::new());
        for steps in paths.iter().filter_map(|path| contract.follow(path)) {
            whole.extend(steps.last().into_iter().flat_map(|(.., ty)| contract.reached_by(ty)));
            named.extend(steps.iter().map(|(holder, member, _)| (*holder, *member)));
        }
        let (mut wire, mut is_cut) = (self.clone(), false);
        for (name, definition) in &mut wire.types {
            let Shape::Record { fields } = &mut definition.shape else { continue };
            if contract.types.contains_key(name) && !whole.contains(name.as_str()) {
                let is_unused = |field: &mut Field| !named.contains(&(name, &field.name));
                for Field { name, number, .. } in fields.extract_if(.., is_unused) {
                    definition.reserved.push(Reserved { name, number });
                    is_cut = true;
                }
            }
        }
        is_cut.then(|| wire.without_unreached())
    }

    fn without_unreached(mut self) -> Self {
        let mut roots = Vec::from_iter([&self.value].into_iter().chain(&self.key));
        let mut reached = HashSet::new();
        while let Some(root) = roots.pop() {
            reached.extend(self.reached_from(root).into_iter().map(str::to_owned));
            let claimed = self.bodies.iter().filter(|body| {
                reached.contains(&body.holder)
                    && !reached.contains(&body.record)
                    && self.types[&body.holder].field(&body.field).is_some()
            });
            roots.extend(claimed.map(|body| &body.record));
        }
        self.types.retain(|name, _| reached.contains(name));
        self.bodies.retain(|body| reached.contains(&body.record));
        let types = self.types.clone();
        for definition in self.types.values_mut() {
            let Shape::Record { fields } = &mut definition.shape else { continue };
            for Field { ty, extras, .. } in fields.iter_mut().filter(|it| it.default.is_some()) {
                extras.default.iter_mut().for_each(|value| trim(&types, ty, value));
            }
        }
        self
    }
}

/// Takes the fields that are gone out of a default.
fn trim(types: &Types, ty: &Type, value: &mut Value) {
    match (ty.required(), value) {
        (Type::List(item), Value::Array(items)) => {
            items.iter_mut().for_each(|value| trim(types, item, value));
        }
        (Type::Map(item), Value::Object(entries)) => {
            entries.values_mut().for_each(|value| trim(types, item, value));
        }
        (Type::Named(name), Value::Object(entries)) => {
            let members = types[name].members().into_iter().zip(types[name].member_types());
            entries.retain(|key, value| {
                let member = members.clone().find(|((name, _), _)| name == key);
                member.map(|(_, ty)| trim(types, ty, value)).is_some()
            });
        }
        _ => {}
    }
}
