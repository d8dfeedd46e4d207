//! Walks the two sides of a resource down to its attributes, pairing repeated blocks on the way.

use super::verdict::{ALSO_MOVED, Classifier, KEY_REPEATS, ORDER_MATTERS, ORDER_UNKNOWN, classify_plainly};
use crate::catalog::{Holds, Property, Row};
use crate::compare::{
    BlockNames, Order, Pairing, are_numbered, canonical, differs_by_sdk, key_repeats, name_of,
};
use crate::lang::child_path;
use crate::plan::diff::{hunks, item_label, new_order, opened, order_by_name};
use crate::plan::report::{Attribute, Cure, EditKind, Fold, Hunk, ValueEdit, Verdict};
use crate::value::Value;

/// An attribute with its verdict, with what later steps need to know about it.
pub struct Difference<'v> {
    pub attribute: Attribute,
    pub place: AttributePath,
    pub before: &'v Value,
    pub after: &'v Value,
}

#[derive(Clone, Debug, Default)]
pub struct AttributePath {
    /// The path as the catalogue spells it: dotted, without indices.
    pub pattern: String,
    pub path: String,
    pub label: String,
    /// Set where a block on the way has no name, but an argument that identifies it.
    long_label: Option<String>,
    /// The name of the nearest block that has one.
    pub block_name: Option<String>,
    /// Inside a value whose shape the provider's schema does not fix.
    is_free_form: bool,
}

impl AttributePath {
    pub fn member(&self, key: &str) -> Self {
        Self {
            pattern: child_path(&self.pattern, key),
            path: child_path(&self.path, key),
            label: child_path(&self.label, key),
            long_label: self.long_label.as_ref().map(|label| child_path(label, key)),
            block_name: self.block_name.clone(),
            is_free_form: self.is_free_form,
        }
    }

    pub fn item(&self, index: usize, item: &Value) -> Self {
        Self {
            pattern: self.pattern.clone(),
            path: format!("{}[{index}]", self.path),
            label: item_label(&self.label, index, item),
            long_label: self.long_label.as_ref().map(|label| item_label(label, index, item)),
            block_name: name_of(item).map(str::to_owned).or_else(|| self.block_name.clone()),
            is_free_form: self.is_free_form,
        }
    }
}

type Found<'v> = Vec<Difference<'v>>;

impl<'a> Classifier<'a> {
    pub fn differences(&self) -> Vec<Difference<'a>> {
        let mut differences = Vec::new();
        let [before, after] = self.sides;
        if before.is_map() && after.is_map() {
            self.members(&AttributePath::default(), before, after, &mut differences);
        } else {
            self.attribute(
                AttributePath { is_free_form: true, ..AttributePath::default() },
                before,
                after,
                &mut differences,
            );
        }
        differences
    }

    fn members<'v>(&self, place: &AttributePath, before: &'v Value, after: &'v Value, found: &mut Found<'v>) {
        for (key, old, new) in before.zip_members(after).into_iter().filter(|(_, old, new)| old != new) {
            let mut inner = place.member(key);
            // A plan lists every argument of a block, set or not. So `[{ a = "x" }]` against `[{}]` is a list of maps.
            let lacks_string = old.xor(new).is_some_and(|only| only.as_str().is_some());
            let (before, after) = (old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null));
            let is_doubtful_null = !self.rows.has_typed_blocks && [before, after].contains(&&Value::Null);
            inner.is_free_form |= (lacks_string || is_doubtful_null) && !place.pattern.is_empty();
            if inner.is_free_form && before == after {
                let hunks = Hunk::plain(vec![ValueEdit::new("", old, new)]);
                found.push(difference(Attribute { hunks, ..Attribute::default() }, inner, before, after));
            } else {
                let is_argument = !inner.is_free_form && !place.pattern.is_empty() && old.and(new).is_some();
                let earlier = found.len();
                self.attribute(inner, before, after, found);
                if is_argument && self.rows.stores_zero_values && differs_by_sdk(key, before, after) {
                    found[earlier..].iter_mut().for_each(|it| it.attribute.fold = Some(Fold::SdkDifference));
                }
            }
        }
    }

    fn attribute<'v>(
        &self,
        mut place: AttributePath,
        before: &'v Value,
        after: &'v Value,
        found: &mut Found<'v>,
    ) {
        let row = self.rows.at(&place.pattern);
        let holds = row.map(|row| self.holds(row));
        if before == after || (holds == Some(Holds::Computed) && *after == Value::Unknown) {
            return;
        }
        place.is_free_form |= holds.is_some_and(|holds| holds.is(Property::Untyped));
        let has_rows_below = || self.rows.has_any_below(&place.pattern);
        let are_blocks = [before, after]
            .iter()
            .all(|side| matches!(side, Value::List(items) if items.iter().all(Value::is_map)));

        let mut classified = if before.is_secret() || after.is_secret() {
            self.in_the_clear(&place, before, after)
        } else if !place.is_free_form
            && let Some(reason) = self.both_unset(before, after)
        {
            Some(Attribute::noise(reason, Cure::None))
        } else if before.is_map() && after.is_map() && has_rows_below() {
            // Blocks come in lists. A bare map, as in `variables = { … }`, may have a user's keys.
            return self.members(&AttributePath { is_free_form: true, ..place }, before, after, found);
        } else if are_blocks
            && (!place.is_free_form || has_rows_below())
            && holds != Some(Holds::SecurityGroupRules)
        {
            return self.blocks(&place, row, before, after, found);
        } else if before.has_secret() || after.has_secret() {
            let hunks = hunks(before, after, self.redactor);
            self.in_the_clear(&place, before, after).map(|classified| Attribute { hunks, ..classified })
        } else if let Some(classified) = row.and_then(|row| self.classify_by_row(row, before, after)) {
            Some(classified)
        } else if are_blocks && !place.is_free_form {
            return self.blocks(&place, None, before, after, found);
        } else {
            let name = place.pattern.rsplit('.').next().unwrap_or_default();
            let order = holds.map_or_else(|| Order::UNKNOWN.under(name, before), canonical::order);
            Some(classify_plainly(before, after, order, self.redactor))
        };
        if holds == Some(Holds::SecurityGroupRules) {
            classified.iter_mut().flat_map(|it| &mut it.hunks).for_each(mark_sdk_differences);
        }
        found.extend(classified.map(|attribute| difference(attribute, place, before, after)));
    }

    /// Providers store an unset argument as null or as its type's empty value.
    fn both_unset(&self, before: &Value, after: &Value) -> Option<&'static str> {
        let ((Value::Null, other) | (other, Value::Null)) = (before, after) else { return None };
        match other {
            _ if other.is_empty_collection() => Some("null against empty"),
            _ if other.is_blank() && self.is_drift => Some("null against an empty string"),
            _ => None,
        }
    }

    /// Classifies what secrets hold, and keeps nothing of it but the verdict and its reasons.
    fn in_the_clear(&self, place: &AttributePath, before: &Value, after: &Value) -> Option<Attribute> {
        let (before, after, mut parts) = (before.revealed(), after.revealed(), Vec::new());
        self.attribute(place.clone(), &before, &after, &mut parts);
        let only_order = parts.iter().all(|part| part.attribute.only_order);
        let worst = parts
            .into_iter()
            .map(|part| part.attribute)
            .max_by_key(|part| (part.verdict, !part.only_order))?;
        let (verdict, reasons, cure) = (worst.verdict, worst.reasons, worst.cure);
        Some(Attribute { verdict, reasons, cure, only_order, sensitive: true, ..Attribute::default() })
    }

    fn blocks<'v>(
        &self,
        place: &AttributePath,
        row: Option<&Row>,
        before: &'v Value,
        after: &'v Value,
        found: &mut Found<'v>,
    ) {
        let (old, new) = (before.items(), after.items());
        let mut pairing = Pairing::of_blocks(old, new);
        pairing.pair_rest_by_position(|from, to| name_of(&old[from]).and(name_of(&new[to])).is_none());
        let earlier = found.len();
        self.paired_blocks(place, &pairing, [old, new], found);

        let gone = pairing.removed().map(|at| ValueEdit::item("", Some(&without_unset(&old[at])), None));
        let come = pairing.added().map(|at| ValueEdit::item("", None, Some(&without_unset(&new[at]))));
        let mut edits: Vec<_> = gone.chain(come).collect();
        let is_edited = found[earlier..].iter().any(|found| found.attribute.verdict > Verdict::Reordered);
        let repeats = || [before, after].iter().any(|side| key_repeats(side.revealed().items()));
        let set_row = row.filter(|row| row.holds.is(Property::Set));
        let mut classified = if !edits.is_empty() {
            if !pairing.keeps_order() && (set_row.is_none() || repeats()) {
                edits.push(new_order("", old, new));
            }
            let is_empty_block =
                |edit: &ValueEdit| edit.before.iter().chain(&edit.after).all(Value::is_empty_collection);
            let mut attribute = Attribute::default();
            if row.is_some_and(|row| row.holds == Holds::InlinePolicies) && edits.iter().any(is_empty_block) {
                attribute.reasons.push("an empty block means: remove every inline policy".into());
            }
            Attribute { hunks: Hunk::plain(edits), ..attribute }
        } else if pairing.keeps_order() {
            return;
        } else if is_edited {
            let verdict = match (set_row, row) {
                _ if repeats() => Verdict::Real,
                (Some(_), _) => return,
                (None, Some(_)) => Verdict::Real,
                (None, None) => Verdict::Reordered,
            };
            let is_moot = verdict == Verdict::Reordered && self.rows.stores_zero_values && are_numbered(new);
            Attribute {
                hunks: Hunk::plain(vec![new_order("", old, new)]),
                fold: if is_moot { Some(Fold::Order) } else { None },
                ..Attribute::new(verdict, ALSO_MOVED)
            }
        } else {
            let classified = match (set_row, row) {
                _ if repeats() => Attribute::new(Verdict::Real, KEY_REPEATS),
                (Some(row), _) => Attribute::noise(canonical::reason(row.holds), self.cure(row, &[], true)),
                (None, Some(_)) => Attribute::new(Verdict::Real, ORDER_MATTERS),
                (None, None) => Attribute::new(Verdict::Reordered, ORDER_UNKNOWN),
            };
            Attribute { only_order: true, hunks: Hunk::plain(vec![new_order("", old, new)]), ..classified }
        };
        if let (Some(hunk), Some(redactor)) = (classified.hunks.first_mut(), self.redactor) {
            let readable = |edit: &ValueEdit| match edit.kind {
                EditKind::Order => order_by_name("", &pairing, old, new),
                _ => {
                    let [before, after] =
                        [&edit.before, &edit.after].map(|it| it.as_ref().map(|it| opened(it, redactor)));
                    ValueEdit { path: String::new(), kind: edit.kind, before, after }
                }
            };
            hunk.readable =
                Some(hunk.edits.iter().map(readable).collect()).filter(|edits| *edits != hunk.edits);
        }
        found.push(difference(classified, place.clone(), before, after));
    }

    fn paired_blocks<'v>(
        &self,
        place: &AttributePath,
        pairing: &Pairing,
        [old, new]: [&'v [Value]; 2],
        found: &mut Found<'v>,
    ) {
        let names = BlockNames::of(new);
        for (at, partner) in pairing.old_of_new.iter().enumerate() {
            if let Some(partner) = partner.map(|from| &old[from]).filter(|partner| **partner != new[at]) {
                let mut inner = place.item(at, &new[at]);
                let label = format!(
                    "{}[{}]",
                    place.long_label.as_ref().unwrap_or(&place.label),
                    names.name(at, partner)
                );
                inner.long_label = Some(label).filter(|label| *label != inner.label);
                self.members(&inner, partner, &new[at], found);
            }
        }
    }
}

pub fn difference<'v>(
    mut attribute: Attribute,
    place: AttributePath,
    before: &'v Value,
    after: &'v Value,
) -> Difference<'v> {
    (attribute.path, attribute.label) = (place.path.clone(), place.label.clone());
    attribute.long_label.clone_from(&place.long_label);
    if attribute.verdict == Verdict::Noise {
        attribute.hunks.clear();
    }
    Difference { attribute, place, before, after }
}

/// Rules with an unknown source have no canonical form, so they are compared as they are stored.
fn mark_sdk_differences(hunk: &mut Hunk) {
    for edit in hunk.readable.as_mut().unwrap_or(&mut hunk.edits) {
        let key = edit.path.rsplit('.').next().unwrap_or_default();
        if let (EditKind::Value, Some(before), Some(after)) = (edit.kind, &edit.before, &edit.after)
            && differs_by_sdk(key, before, after)
        {
            edit.kind = EditKind::SdkDifference;
        }
    }
}

/// A block less its unset arguments, which in a WAF rule outnumber the others many times over.
fn without_unset(block: &Value) -> Value {
    let argument = |value: &Value| match value {
        Value::List(items) if items.iter().all(Value::is_map) => items.iter().map(without_unset).collect(),
        other => other.clone(),
    };
    let set = block.members().iter().filter(|(_, value)| !value.is_empty());
    Value::Map(set.map(|(key, value)| (key.clone(), argument(value))).collect())
}
