//! `policy-order`, `document-order` and `list-order`: one sort, named after who reads the list.

use std::borrow::Cow;

use super::{Rule, argument_holding, is_under, owner};
use crate::catalog::Holds;
use crate::edit::Slots;
use crate::format::context::Context;
use crate::format::obstacle::Obstacle;
use crate::format::unreached::is_action;
use crate::iam::Position;
use crate::readers::{Change, ItemTypes, Passage, Readers, Role};
use crate::syntax::{Kind, Node};

pub fn check(cx: &mut Context<'_, '_>, list: Node<'_>) {
    // Statements are maps, and have a rule of their own.
    let is_statement_list = list.children().any(|item| item.get("Effect").is_some());
    if !list.has_several_children() || is_statement_list {
        return;
    }
    let keys: Vec<_> = list.children().map(sort_key).collect();
    if keys.is_sorted() {
        return;
    }
    let slots = Slots::of(list);
    let sorted = sorted_in_sections(&keys, &slots);
    let order = keeping_commented_items(&sorted, &slots);
    if order.is_sorted() {
        return;
    }
    let readers = cx.readers(list, Change::Order);
    let problem = || format!("{} is not sorted", owner(list));
    match readers.roles.iter().map(|role| rule_for(*role, &readers)).collect::<Option<Vec<_>>>().as_deref() {
        Some(rules @ [first, ..]) if rules.iter().all(|rule| cx.enables(*rule)) => {
            // A list that could not be sorted whole passes `--check`, and must go on passing.
            let fix = if slots.items_can_move(&sorted) { slots.permute(&order) } else { None };
            let fix = keeps_types(cx, list, &readers).and(fix.ok_or(Obstacle::AmbiguousMove));
            // An ACL in a called module cannot see the entries that it is given.
            let fix = if readers.is_acl && cx.names_entity_twice(list) {
                Err(Obstacle::RepeatedEntity)
            } else {
                fix
            };
            cx.rewrite(*rules.iter().min().unwrap_or(first), list.span(), &problem(), &readers, fix);
        }
        Some([]) if is_under(list, "Statement") => explain(cx, list, &problem(), &readers),
        Some([]) | None if holds_action(list) => {
            explain(cx, list, &problem(), &readers);
        }
        _ => {}
    }
}

pub fn holds_action(list: Node<'_>) -> bool {
    list.children().any(|it| it.constant_string().is_some_and(|it| is_action(&it)))
}

/// Says why a list of a policy is left, which no rule's reader takes for one.
fn explain(cx: &mut Context<'_, '_>, list: Node<'_>, problem: &str, readers: &Readers) {
    let obstacle = match &readers.reason {
        Some(reason) => Obstacle::Reader(reason.clone()),
        None if !readers.roles.is_empty() => Obstacle::OrderOfOthers,
        None if cx.module().is_none() => Obstacle::NoReaderOfFile,
        None => Obstacle::NoReader,
    };
    if cx.enables(Rule::PolicyOrder) {
        cx.leave(Rule::PolicyOrder, list.span(), problem, &obstacle);
    }
}

/// Strings may change places anywhere. Other items may not where types are matched by position:
/// `c ? ["a", ["b"]] : ["c", ["d"]]` fails once one branch is reordered.
fn keeps_types(cx: &Context<'_, '_>, list: Node<'_>, readers: &Readers) -> Result<(), Obstacle> {
    let is_kept = !readers.passage.contains(Passage::CONVERTED)
        || match ItemTypes::of(list, cx.module().map(|module| &**module)) {
            ItemTypes::Same => true,
            // Every reader takes strings, so only `flatten` lets an item be a list.
            ItemTypes::Unknown => !readers.passage.contains(Passage::FLATTENED),
            ItemTypes::Different => false,
        };
    if is_kept { Ok(()) } else { Err(Obstacle::MovesTypes) }
}

fn sorted_in_sections(keys: &[Cow<'_, str>], slots: &Slots<'_>) -> Vec<usize> {
    // The items of a long list share a prefix. The bytes after it settle most comparisons without a look at the text.
    let shared = |length: usize, key: &Cow<'_, str>| {
        keys[0].bytes().zip(key.bytes()).take(length).take_while(|(a, b)| a == b).count()
    };
    let prefix = keys.iter().fold(usize::MAX, shared);
    let head = |key: &str| {
        u64::from_be_bytes(std::array::from_fn(|at| key.as_bytes().get(prefix + at).copied().unwrap_or(0)))
    };
    let mut items: Vec<_> =
        keys.iter().enumerate().map(|(index, key)| (slots.section(index), head(key), key, index)).collect();
    items.sort_unstable();
    items.into_iter().map(|(.., index)| index).collect()
}

/// The order in which items that touch a comment line stay, and the others fill the slots around them.
fn keeping_commented_items(sorted: &[usize], slots: &Slots<'_>) -> Vec<usize> {
    let mut order: Vec<_> = (0..sorted.len()).collect();
    let is_free = |index: &usize| !slots.touches_comment_line(*index);
    for (slot, item) in (0..sorted.len()).filter(is_free).zip(sorted.iter().copied().filter(is_free)) {
        order[slot] = item;
    }
    order
}

fn rule_for(role: Role, readers: &Readers) -> Option<Rule> {
    match role {
        Role::Policy(Position::Values(_)) if readers.is_rendered => Some(Rule::DocumentOrder),
        Role::Policy(Position::Values(_)) => Some(Rule::PolicyOrder),
        Role::Policy(_) | Role::Setting => None,
        Role::DocumentSet => Some(Rule::DocumentOrder),
        Role::List => Some(Rule::ListOrder),
    }
}

/// The decoded value of a literal, with interpolations as written; `${e}` for any other expression.
pub fn sort_key(item: Node<'_>) -> Cow<'_, str> {
    let key = match item.kind() {
        Kind::String | Kind::Heredoc => item.decoded_as_written(),
        Kind::Number | Kind::Bool | Kind::Interpolation => item.lossy_source(),
        _ => ["${", &item.lossy_source(), "}"].concat().into(),
    };
    if item.source().contains(&b'\n') {
        // Line ends and padding depend on where the item stands, so they must not decide it.
        return key.split_ascii_whitespace().collect::<Vec<_>>().join(" ").into();
    }
    key
}

/// Warns of an ACL that names one entity twice, sorted or not.
pub fn check_acl(cx: &mut Context<'_, '_>, attribute: Node<'_>) {
    if let Some(entity) = argument_holding(cx, attribute, Holds::Acl).and_then(|acl| cx.repeated_entity(&acl))
    {
        let message =
            format!("the ACL names `{entity}` twice and only one role is kept, so it is left alone");
        cx.warn(Rule::ListOrder, attribute.span(), message);
    }
}
