//! The verdict on one attribute whose two sides differ.

use crate::catalog::{Holds, Property, Row, Version};
use crate::compare::{Order, canonical, key_repeats, may_become, same_content, same_items};
use crate::diff::{Node, Resource};
use crate::iam::{Respelling, Spellings};
use crate::plan::edits::{MaySplit, binding_hunks, hunks, statements};
use crate::plan::report::{Attribute, Lead, Verdict};
use crate::value::Value;

pub const ORDER_UNKNOWN: &str = "the same content in another order or layout, which may or may not matter";
pub const ORDER_MATTERS: &str = "the same items in another order, and here order has a meaning";
pub const ALSO_MOVED: &str = "the order changes as well";
pub const KEY_REPEATS: &str =
    "the same items in another order, and a key repeats, so order decides which wins";

/// Compares the two sides of one resource.
#[derive(Clone, Copy)]
pub struct Classifier<'a> {
    pub resource: Resource<'a>,
    pub is_drift: bool,
    pub may_split: MaySplit<'a>,
    /// The newest provider release that the configuration allows.
    pub newest: Option<Version>,
}

impl<'a> Classifier<'a> {
    /// The same for two other versions of the resource.
    pub fn of_sides<'b>(&self, sides: [&'b Value; 2]) -> Classifier<'b>
    where
        'a: 'b,
    {
        Classifier { resource: Resource { sides, ..self.resource }, ..*self }
    }

    pub fn lead(&self, row: &Row, respellings: &[Respelling], only_order: bool) -> Lead {
        Lead::of(row, self.is_drift, self.newest, respellings, only_order)
    }

    /// Classifies values without secrets by the rule of their row; `None` where no rule applies.
    pub fn classify_by_row(&self, node: &Node<'_>) -> Option<Attribute> {
        let (row, holds) = node.row.zip(node.holds())?;
        let [before, after] = [node.before(), node.after()];
        if after.has_unknown() {
            return None;
        } else if holds == Holds::Policy {
            return self.classify_policy(row, before, after);
        }
        let canonical = |value, side| canonical::form(holds, value, side, &Spellings::default());
        let (old, new) =
            (canonical(before, self.resource.sides[0])?, canonical(after, self.resource.sides[1])?);
        if old == new {
            let is_layout = holds.is(Property::Json)
                && before.document().is_some_and(|old| Some(old) == after.document());
            let only_order = !is_layout && same_content(before, after, Order::Ignored);
            // Sorting the source helps only if the API returns the list sorted.
            let is_sorted_in_vain = holds == Holds::Sorted && !before.items().is_sorted() && !self.is_drift;
            let lead = if is_sorted_in_vain { Lead::Order(None) } else { self.lead(row, &[], only_order) };
            let reason = canonical::reason(if is_layout { Holds::Json } else { holds });
            return Some(Attribute::noise(reason, lead));
        } else if holds == Holds::Caseless {
            // A real change is shown as it is written, not in lower case.
            return None;
        }
        let mut attribute = classify_plainly(&old, &new, canonical::order(holds));
        attribute.hunks = hunks(&node.with([&old, &new]), self.may_split);
        match holds {
            Holds::GooglePolicy => attribute.hunks = binding_hunks(&old, &new).unwrap_or(attribute.hunks),
            Holds::Xml if canonical::same_xml_but_for_attribute_order(before, after) => {
                attribute =
                    Attribute { hunks: attribute.hunks, ..Attribute::new(Verdict::Reordered, ORDER_UNKNOWN) };
            }
            _ => {}
        }
        Some(attribute)
    }

    fn classify_policy(&self, row: &Row, before: &Value, after: &Value) -> Option<Attribute> {
        let (mut old, mut new) = (before.document_or_empty()?, after.document_or_empty()?);
        let spellings =
            Spellings::of([&new, &old]).for_resource_in(canonical::partition_of(self.resource.sides[0]));
        let dialects = [spellings.canonicalize(&mut old), spellings.canonicalize(&mut new)];
        if old != new {
            let mut attribute = Attribute { hunks: statements::hunks(&old, &new), ..Attribute::default() };
            if old.has_repeated_key() || new.has_repeated_key() {
                attribute.reasons.push("a key repeats, so no IAM rule applies".into());
            }
            return if attribute.hunks.is_empty() { None } else { Some(attribute) };
        } else if before.is_blank() || after.is_blank() {
            return None;
        }
        let respellings: Vec<_> = dialects[0].differences(&dialects[1]).collect();
        let names: Vec<_> = respellings.iter().map(|respelling| describe(*respelling)).collect();
        let reason = match names[..] {
            [] => "the same policy, but for its layout".to_owned(),
            _ => format!("the same policy, but for {}", names.join(", ")),
        };
        Some(Attribute::noise(reason, self.lead(row, &respellings, false)))
    }
}

fn describe(respelling: Respelling) -> &'static str {
    match respelling {
        Respelling::Order => "order",
        Respelling::Repeat => "repeats",
        Respelling::ScalarOrList => "scalar or list",
        Respelling::LoneStatement => "a lone statement",
        Respelling::Quoting => "quoted booleans or numbers",
        Respelling::EmptySid => "an empty Sid",
        Respelling::ActionCase => "action case",
        Respelling::AccountId => "account id or root ARN",
    }
}

/// Classifies values without secrets that no rule can prove the same.
pub fn classify_plainly(before: &Value, after: &Value, order: Order) -> Attribute {
    let is_rearranged = same_content(before, after, Order::Ignored);
    let only_order = is_rearranged && same_items(before, after);
    let classified = if after.has_unknown() && may_become(before, after, order) {
        Attribute::new(Verdict::Unknown, "known after apply")
    } else if !is_rearranged {
        Attribute::default()
    } else if same_content(before, after, order) {
        Attribute::new(Verdict::Reordered, ORDER_UNKNOWN)
    } else if before.any(&|part| key_repeats(part.items())) {
        Attribute::new(Verdict::Real, KEY_REPEATS)
    } else if !only_order {
        Attribute::new(Verdict::Real, "only order or layout differs, but here every byte counts")
    } else {
        Attribute::new(Verdict::Real, ORDER_MATTERS)
    };
    Attribute { only_order, ..classified }
}
