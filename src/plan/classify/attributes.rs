//! Reads the diff tree down to the attributes of a resource, and gives each a verdict.

use super::verdict::{ALSO_MOVED, Classifier, KEY_REPEATS, ORDER_MATTERS, ORDER_UNKNOWN, classify_plainly};
use crate::catalog::{Holds, Property, Row};
use crate::compare::{BlockNames, Order, are_numbered, canonical, differs_by_sdk, key_repeats, name_of};
use crate::diff::{Items, Node};
use crate::lang::child_path;
use crate::plan::edits::{hunks, item_label, new_order, opened_new, opened_old, order_by_name};
use crate::plan::report::{Attribute, EditKind, Fold, Hunk, Lead, ValueEdit, Verdict};
use crate::value::Value;

/// An attribute with its verdict, and its node in the diff tree.
pub struct Difference<'v> {
    pub attribute: Attribute,
    pub node: Node<'v>,
    /// The name of the nearest block that has one.
    pub block_name: Option<String>,
}

impl<'v> Difference<'v> {
    pub fn new(mut attribute: Attribute, node: Node<'v>, naming: Naming) -> Self {
        attribute.path = node.path.to_string();
        attribute.label = naming.label;
        attribute.long_label = naming.long_label;
        if attribute.verdict == Verdict::Noise {
            attribute.hunks.clear();
        }
        Self { attribute, node, block_name: naming.block_name }
    }

    /// One that the plan tells beside the values, such as a change of what is sensitive.
    pub fn beside_values(attribute: Attribute, name: &str) -> Self {
        Self::new(attribute, Node::of_values(None, None).member(name), Naming::default().member(name))
    }

    pub fn has_values(&self) -> bool {
        self.node.stored.or(self.node.planned).is_some()
    }
}

/// What a report calls a place: its path, with names for indices where blocks have names.
#[derive(Clone, Default)]
pub struct Naming {
    label: String,
    /// Set where a block on the way has no name, but an argument that identifies it.
    long_label: Option<String>,
    block_name: Option<String>,
}

impl Naming {
    pub fn member(&self, key: &str) -> Self {
        Self {
            label: child_path(&self.label, key),
            long_label: self.long_label.as_ref().map(|label| child_path(label, key)),
            block_name: self.block_name.clone(),
        }
    }

    pub fn item(&self, index: usize, item: &Value) -> Self {
        Self {
            label: item_label(&self.label, index, item),
            long_label: self.long_label.as_ref().map(|label| item_label(label, index, item)),
            block_name: name_of(item).map(str::to_owned).or_else(|| self.block_name.clone()),
        }
    }
}

/// Whether the provider's schema fixes the shape of a value. If not, null and empty may differ in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Typing {
    Typed,
    MayBeFreeForm,
}

type Found<'v> = Vec<Difference<'v>>;

impl<'a> Classifier<'a> {
    pub fn differences(&self) -> Vec<Difference<'a>> {
        let mut differences = Vec::new();
        let root = self.resource.root();
        if root.before().is_map() && root.after().is_map() {
            self.members(&root, &Naming::default(), Typing::Typed, &mut differences);
        } else {
            self.attribute(root, Naming::default(), Typing::MayBeFreeForm, &mut differences);
        }
        differences
    }

    /// Whether two values that might stand at a node are equal but for noise.
    pub fn means_the_same(&self, node: &Node<'_>, sides: [&Value; 2]) -> bool {
        if sides[0] == sides[1] {
            return true;
        }
        let typing = if node.path.is_top_level() { Typing::Typed } else { Typing::MayBeFreeForm };
        let mut found = Vec::new();
        self.attribute(node.with(sides), Naming::default(), typing, &mut found);
        !found.is_empty() && found.iter().all(|it| it.attribute.verdict == Verdict::Noise)
    }

    fn members<'v>(&self, block: &Node<'v>, naming: &Naming, typing: Typing, found: &mut Found<'v>) {
        let provider = self.resource.rows.provider;
        for node in block.members() {
            let naming = naming.member(node.path.name());
            let is_nested = !node.path.is_top_level();
            // A plan lists every argument of a block, set or not. So `[{ a = "x" }]` against `[{}]` is a list of maps.
            let lacks_string = node.stored.xor(node.planned).is_some_and(|only| only.as_str().is_some());
            let is_doubtful_null =
                !provider.has_typed_blocks && [node.before(), node.after()].contains(&&Value::Null);
            let typing =
                if is_nested && (lacks_string || is_doubtful_null) { Typing::MayBeFreeForm } else { typing };
            if typing == Typing::MayBeFreeForm && node.before() == node.after() {
                let hunks = Hunk::plain(vec![ValueEdit::new("", node.stored, node.planned)]);
                found.push(Difference::new(Attribute { hunks, ..Attribute::default() }, node, naming));
                continue;
            }
            let is_argument = typing == Typing::Typed && is_nested && node.stored.and(node.planned).is_some();
            let is_by_sdk = is_argument
                && provider.stores_zero_values
                && differs_by_sdk(node.path.name(), node.before(), node.after());
            let earlier = found.len();
            self.attribute(node, naming, typing, found);
            for Difference { attribute, .. } in found[earlier..].iter_mut().filter(|_| is_by_sdk) {
                attribute.fold.get_or_insert(Fold::SdkDifference);
            }
        }
    }

    fn attribute<'v>(&self, node: Node<'v>, naming: Naming, typing: Typing, found: &mut Found<'v>) {
        let [before, after] = [node.before(), node.after()];
        let holds = node.holds();
        if before == after || (holds == Some(Holds::Computed) && *after == Value::Unknown) {
            return;
        }
        let typing = if node.is(Property::Untyped) { Typing::MayBeFreeForm } else { typing };
        let is_typed = typing == Typing::Typed;
        let has_rows_below = || self.resource.rows.has_any_below(node.pattern());
        let are_blocks = before.is_blocks() && after.is_blocks();

        let mut classified = if before.is_secret() || after.is_secret() {
            self.in_the_clear(&node, typing)
        } else if is_typed && let Some(reason) = self.both_unset(before, after) {
            Some(Attribute { fold: Some(Fold::NullAgainstEmpty), ..Attribute::noise(reason, Lead::Nothing) })
        } else if before.is_map() && after.is_map() && has_rows_below() {
            // Blocks come in lists. A bare map, as in `variables = { … }`, may have a user's keys.
            return self.members(&node, &naming, Typing::MayBeFreeForm, found);
        } else if are_blocks && (is_typed || has_rows_below()) && holds != Some(Holds::SecurityGroupRules) {
            return self.blocks(node.row, node, naming, typing, found);
        } else if before.has_secret() || after.has_secret() {
            let hunks = hunks(&node, self.may_split);
            self.in_the_clear(&node, typing).map(|classified| Attribute { hunks, ..classified })
        } else if let Some(classified) = self.classify_by_row(&node) {
            Some(classified)
        } else if are_blocks && is_typed {
            return self.blocks(None, node, naming, typing, found);
        } else {
            let order =
                holds.map_or_else(|| Order::UNKNOWN.under(node.path.name(), before), canonical::order);
            Some(Attribute { hunks: hunks(&node, self.may_split), ..classify_plainly(before, after, order) })
        };
        if holds == Some(Holds::SecurityGroupRules) {
            classified.iter_mut().flat_map(|it| &mut it.hunks).for_each(mark_sdk_differences);
        }
        found.extend(classified.map(|attribute| Difference::new(attribute, node, naming)));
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
    fn in_the_clear(&self, node: &Node<'_>, typing: Typing) -> Option<Attribute> {
        let revealed = [node.before(), node.after()].map(Value::revealed);
        let mut parts = Vec::new();
        self.attribute(node.with(revealed.each_ref()), Naming::default(), typing, &mut parts);
        let only_order = parts.iter().all(|part| part.attribute.only_order);
        let parts = parts.into_iter().map(|part| part.attribute);
        let Attribute { verdict, reasons, lead, .. } =
            parts.max_by_key(|part| (part.verdict, !part.only_order))?;
        Some(Attribute { verdict, reasons, lead, only_order, sensitive: true, ..Attribute::default() })
    }

    /// `row` is the one whose rule says what the order of the blocks means.
    fn blocks<'v>(
        &self,
        row: Option<&Row>,
        list: Node<'v>,
        naming: Naming,
        typing: Typing,
        found: &mut Found<'v>,
    ) {
        let items = list.items();
        let earlier = found.len();
        self.paired_blocks(&items, &naming, typing, found);
        let is_edited = found[earlier..].iter().any(|found| found.attribute.verdict > Verdict::Reordered);
        let is_same_set = items.pairing.removed().chain(items.pairing.added()).next().is_none();
        let classified = match (is_same_set, items.pairing.keeps_order()) {
            (true, true) => None,
            (true, false) if is_edited => self.order_beside_edits(row, &items),
            (true, false) => Some(self.order_alone(row, &items)),
            (false, _) => Some(lone_blocks(row, &items)),
        };
        let Some(mut classified) = classified else { return };
        if let Some(hunk) = classified.hunks.first_mut() {
            let readable = |edit: &ValueEdit| match edit.kind {
                EditKind::Order => order_by_name("", &items),
                kind => ValueEdit {
                    path: String::new(),
                    kind,
                    before: edit.before.clone().map(|old| opened_old(old, self.may_split)),
                    after: edit.after.clone().map(|new| opened_new(new, self.may_split)),
                },
            };
            hunk.readable =
                Some(hunk.edits.iter().map(readable).collect()).filter(|edits| *edits != hunk.edits);
        }
        found.push(Difference::new(classified, list, naming));
    }

    fn paired_blocks<'v>(&self, items: &Items<'v>, list: &Naming, typing: Typing, found: &mut Found<'v>) {
        let names = BlockNames::of(items.new);
        for (at, block) in items.planned().filter(|(_, block)| block.stored.is_some()) {
            let mut naming = list.item(at, block.after());
            let outer = list.long_label.as_ref().unwrap_or(&list.label);
            let label = format!("{outer}[{}]", names.name(at, block.before()));
            naming.long_label = Some(label).filter(|label| *label != naming.label);
            self.members(&block, &naming, typing, found);
        }
    }

    fn order_beside_edits(&self, row: Option<&Row>, items: &Items<'_>) -> Option<Attribute> {
        let verdict = match row {
            _ if has_repeated_key(items) => Verdict::Real,
            Some(row) if row.holds.is(Property::Set) => return None,
            Some(_) => Verdict::Real,
            None => Verdict::Reordered,
        };
        let is_moot = verdict == Verdict::Reordered
            && self.resource.rows.provider.stores_zero_values
            && are_numbered(items.new);
        Some(Attribute {
            hunks: Hunk::plain(vec![new_order("", items.old, items.new)]),
            fold: is_moot.then_some(Fold::Order),
            ..Attribute::new(verdict, ALSO_MOVED)
        })
    }

    fn order_alone(&self, row: Option<&Row>, items: &Items<'_>) -> Attribute {
        let classified = match row {
            _ if has_repeated_key(items) => Attribute::new(Verdict::Real, KEY_REPEATS),
            Some(row) if row.holds.is(Property::Set) => {
                Attribute::noise(canonical::reason(row.holds), self.lead(row, &[], true))
            }
            Some(_) => Attribute::new(Verdict::Real, ORDER_MATTERS),
            None => Attribute::new(Verdict::Reordered, ORDER_UNKNOWN),
        };
        Attribute {
            only_order: true,
            hunks: Hunk::plain(vec![new_order("", items.old, items.new)]),
            ..classified
        }
    }
}

/// The blocks that go and come.
fn lone_blocks(row: Option<&Row>, items: &Items<'_>) -> Attribute {
    let Items { old, new, pairing, .. } = items;
    let gone = pairing.removed().map(|at| ValueEdit::item("", Some(&without_unset(&old[at])), None));
    let come = pairing.added().map(|at| ValueEdit::item("", None, Some(&without_unset(&new[at]))));
    let mut edits: Vec<_> = gone.chain(come).collect();
    let is_set = row.is_some_and(|row| row.holds.is(Property::Set));
    if !pairing.keeps_order() && (!is_set || has_repeated_key(items)) {
        edits.push(new_order("", old, new));
    }
    let is_empty_block =
        |edit: &ValueEdit| edit.before.iter().chain(&edit.after).all(Value::is_empty_collection);
    let mut attribute = Attribute::default();
    if row.is_some_and(|row| row.holds == Holds::InlinePolicies) && edits.iter().any(is_empty_block) {
        attribute.reasons.push("an empty block means: remove every inline policy".into());
    }
    Attribute { hunks: Hunk::plain(edits), ..attribute }
}

fn has_repeated_key(items: &Items<'_>) -> bool {
    [items.old, items.new]
        .iter()
        .any(|blocks| key_repeats(&Vec::from_iter(blocks.iter().map(Value::revealed))))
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
