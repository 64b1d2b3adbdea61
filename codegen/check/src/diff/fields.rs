//! Pairs the fields of two records, first by what they are and then by what a reader finds.

use super::{Absence, Cursor, Direction, Walk, What};
use crate::graph::{Id, Member, Number, Samples, Shape, Step, Ty, TypeGraph, TypeKind};
use eventpact_model::schema::Format;
use foldhash::HashMap;
use serde_json::{Value, json};

impl<'a> Walk<'a> {
    pub(super) fn records(&mut self, from: Id, to: Id, record: &Cursor) {
        let (written, wanted) = (self.writer.members(from), self.reader.members(to));
        let twins = self.twins(from, to);
        for (field, twin) in wanted.iter().zip(&twins) {
            match *twin {
                Some(index) => self.pair((from, index), field, record),
                None => self.unwritten(from, field, record),
            }
        }
        let mut paired = vec![false; written.len()];
        twins.iter().flatten().for_each(|index| paired[*index] = true);
        for (field, _) in written.iter().zip(paired).filter(|(_, paired)| !paired) {
            self.note(What::FieldRemoved, &record.member(&field.name, &field.name));
        }
    }

    /// For each of the reader's fields, the writer's that is the same field to a person.
    fn twins(&self, from: Id, to: Id) -> Vec<Option<usize>> {
        let (written, wanted) = (self.writer.members(from), self.reader.members(to));
        let mut free: HashMap<&str, usize> =
            written.iter().enumerate().map(|(index, field)| (field.name.as_str(), index)).collect();
        let mut twins: Vec<Option<usize>> =
            wanted.iter().map(|field| free.remove(field.name.as_str())).collect();
        let mut free: Vec<usize> = free.into_values().collect();
        free.sort_unstable();
        let by_type = |a: &Member, b: &Member| {
            self.writer.spell_kind(&a.ty.kind) == self.reader.spell_kind(&b.ty.kind)
        };
        // Outside Protobuf, a number only traces a field through the history of its own record.
        let shares_numbers = self.format == Format::Protobuf
            || self.writer.named[from].name == self.reader.named[to].name;
        let by_number = |a: &Member, b: &Member| {
            a.number == b.number
                && a.number != 0
                && !self.direction.sides(a, b).1.reuses_number
                && (shares_numbers || by_type(a, b))
        };
        let guess: &dyn Fn(&Member, &Member) -> bool =
            if self.one_change { &by_type } else { &by_number };
        for same in [&Member::is_named_as, guess] {
            for (field, twin) in wanted.iter().zip(&mut twins).filter(|(_, twin)| twin.is_none()) {
                *twin = free
                    .iter()
                    .position(|index| same(&written[*index], field))
                    .map(|at| free.remove(at));
            }
        }
        twins
    }

    fn pair(&mut self, (from, index): (Id, usize), wanted: &'a Member, record: &Cursor) {
        let written = &self.writer.members(from)[index];
        // A change leaves most fields as they are. Only a named type or a body can differ below one of those.
        let is_whole = !written.ty.holds_named() && written.body.or(wanted.body).is_none();
        if is_whole && written.ty == wanted.ty && written.field == wanted.field {
            return;
        }
        let (old, new) = self.direction.sides(written, wanted);
        let mut cursor = record.member(&old.name, &new.name).inside(Step::Member(from, index));
        cursor = Cursor { origin: new.origin.clone(), ..cursor.read_under(&wanted.name) };
        let has_alias = new.aliases.contains(&old.name) || old.aliases.contains(&new.name);
        let guessed = old.name != new.name && !has_alias && self.one_change;
        let found = match self.format {
            Format::Protobuf => written.number == wanted.number && !guessed,
            _ => written.name == wanted.name || wanted.aliases.contains(&written.name),
        };
        if guessed {
            self.note(What::FieldRemoved, &record.member(&old.name, &old.name));
        } else {
            self.edits(old, new, &cursor);
        }
        if found {
            return self.field(written, wanted, &cursor);
        }
        if self.format == Format::Protobuf && self.number_taken(from, wanted, record) {
            return;
        }
        let (old_name, new_name) = (old.name.clone(), new.name.clone());
        let what = match (self.does_without(wanted), self.format == Format::Protobuf && !guessed) {
            (true, true) => What::NumberChanged(old.number, new.number),
            (true, false) => What::NameLost { old: old_name, new: new_name, has_alias },
            (false, true) => What::FieldMissing(Absence::Renumbered),
            (false, false) => {
                What::FieldMissing(Absence::Renamed { old: old_name, new: new_name, has_alias })
            }
        };
        let symbols = self.all_symbols(&written.ty, &wanted.ty);
        let same_type = (symbols.is_some() && written.ty.nullable == wanted.ty.nullable)
            || self.writer.spell(&written.ty) == self.reader.spell(&wanted.ty);
        let mut values = self.examples.various(&written.ty, Some(written));
        values.extend(symbols.into_iter().flatten());
        let fallback = self.fallback(wanted);
        let is_lost = |value: &&Value| {
            fallback
                .as_ref()
                .is_none_or(|fallback| !self.reads_as(written, value, wanted, fallback))
        };
        match values.iter().find(is_lost) {
            // Every value of the field would be read as the reader's fallback anyway.
            None if same_type && !values.is_empty() => self.field(written, wanted, &cursor),
            lost => self.report(what, &cursor, lost.or(values.first()).cloned()),
        }
    }

    /// Whether a value of the writer's field arrives as that value of the reader's.
    fn reads_as(&self, written: &Member, value: &Value, wanted: &Member, other: &Value) -> bool {
        let (from, to) = (&written.ty.kind, &wanted.ty.kind);
        // A symbol that keeps its name and changes its number has a finding of its own.
        self.same_value((from, value), (to, other))
            || self.symbol_read(from, to, value).as_ref() == Some(other)
    }

    /// A field that the reader has and the writer does not.
    fn unwritten(&mut self, from: Id, wanted: &Member, record: &Cursor) {
        let mut cursor = record.member(&wanted.name, &wanted.name);
        if self.direction == Direction::Backward {
            cursor.origin = wanted.origin.clone();
        }
        self.note(
            What::Edited(format!("was added, as `{}`", self.reader.spell(&wanted.ty))),
            &cursor,
        );
        let taken = self.format == Format::Protobuf && self.number_taken(from, wanted, record);
        let what = match self.does_without(wanted) {
            _ if taken => return,
            false => What::FieldMissing(Absence::NotWritten),
            // Removing a field is no misread, whatever old readers get in its place.
            true => match self.excludes_zero(wanted) {
                Some(key) if self.direction == Direction::Backward => What::ConstraintExceeded(key),
                _ => return,
            },
        };
        let value = self.examples.least(&Ty { nullable: false, kind: TypeKind::Named(from) }, None);
        self.report(what, &Cursor { unwritten: true, ..cursor.read_under(&wanted.name) }, value);
    }

    /// The constraint that the field breaks when Protobuf reads its absence as zero.
    fn excludes_zero(&self, wanted: &Member) -> Option<&'static str> {
        let TypeKind::Scalar(scalar) = wanted.ty.kind else { return None };
        let takes_zero = self.format == Format::Protobuf
            && scalar.zero(None).is_some_and(|zero| self.fallback(wanted) == Some(zero));
        let above_zero = |min: Number| min.compare(Number::Exact(0, 0)).is_gt();
        (takes_zero && scalar.zero(Some(wanted)).is_none()).then(|| match &wanted.min {
            _ if wanted.pattern.is_some() => "pattern",
            Some(min) if Number::of(min).is_some_and(above_zero) => "min",
            _ => "max",
        })
    }

    /// Reports that the reader's field or branch would get the value of another one that has its number.
    pub(super) fn number_taken(&mut self, from: Id, wanted: &Member, holder: &Cursor) -> bool {
        let members = self.writer.members(from);
        let Some(index) = members.iter().position(|other| other.number == wanted.number) else {
            return false;
        };
        let written = &members[index];
        let (old, new) = self.direction.sides(written, wanted);
        let mut cursor = holder.member(&old.name, &new.name).inside(Step::Member(from, index));
        cursor = Cursor { origin: new.origin.clone(), ..cursor.read_under(&wanted.name) };
        let value = self.examples.typical(&written.ty.kind, Some(written));
        self.report(
            What::NumberReused { number: wanted.number, old: old.name.clone() },
            &cursor,
            value,
        );
        true
    }

    /// Whether the reader has a value for a field that it does not find.
    fn does_without(&self, wanted: &Member) -> bool {
        wanted.has_fallback || (self.format == Format::Protobuf && self.fallback(wanted).is_some())
    }

    /// That value.
    fn fallback(&self, wanted: &Member) -> Option<Value> {
        let (default, null) = (wanted.default.clone(), wanted.ty.nullable.then_some(Value::Null));
        if self.format != Format::Protobuf {
            return default.or(null);
        }
        null.or_else(|| match (&wanted.ty.kind, self.reader.shape(&wanted.ty.kind)) {
            (TypeKind::List(_), _) => Some(json!([])),
            (TypeKind::Map(_), _) => Some(json!({})),
            (TypeKind::Scalar(scalar), _) if wanted.presence => default.or(scalar.zero(None)),
            (TypeKind::Scalar(scalar), _) => scalar.zero(None).or(default),
            (_, Some(Shape::Enum { default: Some(symbol), .. })) => default.or(Some(json!(symbol))),
            _ => default,
        })
    }

    /// Two fields that are the same on the wire.
    fn field(&mut self, written: &'a Member, wanted: &'a Member, cursor: &Cursor) {
        if written.body.is_some() != wanted.body.is_some() {
            let spell = |graph: &TypeGraph, field: &Member| {
                if field.body.is_some() { "claim_check".into() } else { graph.spell(&field.ty) }
            };
            let (old, new) =
                self.direction.sides(spell(self.writer, written), spell(self.reader, wanted));
            return self.report(
                What::Mismatch(old, new),
                cursor,
                self.examples.typical(&written.ty.kind, Some(written)),
            );
        }
        let before = self.found.len();
        self.types(&written.ty, &wanted.ty, Some((written, wanted)), cursor);
        let comparable = self.found[before..].iter().all(|found| {
            found.path != cursor.path
                || !matches!(
                    found.what,
                    What::Mismatch(..) | What::Reinterpreted(..) | What::ValueRefused(..)
                )
        });
        if comparable && self.format == Format::Protobuf {
            self.presence(written, wanted, cursor);
        }
        if let (Some(from), Some(to), true) =
            (written.own_default(), wanted.own_default(), comparable)
            && from != to
            && !self.reads_as(written, from, wanted, to)
        {
            let (old, new) = self.direction.sides(from.clone(), to.clone());
            let event = self.examples.event(&cursor.route, None);
            self.report_event(What::DefaultChanged(old, new), cursor, event);
        }
        if let (Some(from), Some(to), true) = (written.body, wanted.body, self.enters_bodies) {
            let body = Some((
                self.writer.named[from].name.clone(),
                self.reader.named[to].name.clone(),
                cursor.path.clone(),
            ));
            let start =
                Cursor { route: Vec::new(), read_at: String::new(), body, ..cursor.clone() };
            self.named(from, to, None, &start);
        }
    }

    /// Protobuf leaves out both null and a required zero, so what a reader makes of nothing must be what was meant.
    fn presence(&mut self, written: &Member, wanted: &Member, cursor: &Cursor) {
        if written.ty.nullable && !wanted.ty.nullable {
            let what = if self.does_without(wanted) { What::NullLost } else { What::NullRefused };
            self.report(what, cursor, Some(Value::Null));
        } else if !written.ty.nullable
            && !written.presence
            && let Some(zero) =
                self.writer.scalar(&written.ty.kind).and_then(|scalar| scalar.zero(Some(written)))
            && let Some(fallback) = self.fallback(wanted)
            && !self.same_value((&written.ty.kind, &zero), (&wanted.ty.kind, &fallback))
        {
            self.report(What::ZeroLost, cursor, Some(zero));
        }
    }

    /// What changed about a field, whether or not it matters to a reader.
    fn edits(&mut self, old: &Member, new: &Member, cursor: &Cursor) {
        if self.direction == Direction::Forward {
            return;
        }
        if old.pii && !new.pii {
            self.note(What::PiiDropped, cursor);
        }
        let constraints = |f: &'_ Member| {
            (f.min.clone(), f.max.clone(), f.max_length, f.max_items, f.pattern.clone())
        };
        let edits = [
            (old.name != new.name).then(|| format!("was renamed from `{}`", old.name)),
            (old.field.ty != new.field.ty)
                .then(|| format!("changed from `{}` to `{}`", old.field.ty, new.field.ty)),
            (old.default != new.default).then(|| {
                if new.default.is_some() { "has a new default" } else { "lost its default" }.into()
            }),
            (constraints(old) != constraints(new)).then(|| "has other constraints".into()),
            (old.deprecated.is_none() && new.deprecated.is_some()).then(|| "was deprecated".into()),
            (!old.pii && new.pii).then(|| "was marked as personal data".into()),
            (old.description != new.description).then(|| "has a new description".into()),
        ];
        edits.into_iter().flatten().for_each(|edit| self.note(What::Edited(edit), cursor));
    }
}
