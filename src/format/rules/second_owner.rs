//! `second-owner`, for an inline form beside a separate resource. `google_owners` has Google's three forms of a grant.

use super::Rule;
use super::lifecycle::may_ignore;
use crate::catalog::echoes::{Link, MIRRORS, Mirror, Part};
use crate::format::context::Context;
use crate::lang::{Argument, Function, Symbol};
use crate::syntax::{Kind, Node};
use crate::workspace::Module;

pub fn looks_at(resource_type: &str) -> bool {
    MIRRORS.iter().any(|mirror| mirror.owner == resource_type)
}

/// `block` is the separate resource.
pub fn check(cx: &mut Context<'_, '_>, block: Node<'_>) {
    let (Some(module), Some(owner)) = (cx.module(), Symbol::defined_by(block)) else { return };
    let mirrors =
        MIRRORS.iter().filter(|mirror| mirror.owner == owner.scope && has_direction_of(mirror, block));
    let mut inline =
        mirrors.filter_map(|mirror| Some((inline_parent(module, mirror, block)?, mirror.attribute)));
    if let Some((parent, attribute)) = inline.next().filter(|_| module.merged_blocks(&owner).is_empty()) {
        let message = format!(
            "{parent} sets `{attribute}` itself, so it and {owner} undo each other on every apply; keep one of the two forms"
        );
        cx.warn(Rule::SecondOwner, block.child(0).unwrap_or(block).span(), message);
    }
}

/// A rule goes in one direction, and inline rules of the other leave it alone.
fn has_direction_of(mirror: &Mirror, rule: Node<'_>) -> bool {
    match (mirror.part, rule.attribute("type")) {
        (Part::Count, _) => false,
        (Part::Permission, Some(direction)) => {
            direction.constant_string().is_some_and(|it| it == mirror.attribute)
        }
        (Part::AclRule, _) => {
            let is_egress = rule.attribute("egress").map_or(&b"false"[..], Node::source);
            is_egress == if mirror.attribute == "egress" { &b"true"[..] } else { b"false" }
        }
        _ => true,
    }
}

/// The resource of this module that `owner` refers to, if that sets the mirrored attribute too.
fn inline_parent(module: &Module<'_>, mirror: &Mirror, owner: Node<'_>) -> Option<String> {
    let link = match mirror.link {
        Link::Id(name) | Link::Arn(name) | Link::Name(name) => owner.attribute(name)?,
        Link::AzureChild => owner.attribute(&format!("{}_name", mirror.parent.strip_prefix("azurerm_")?))?,
    };
    let links = if link.kind() == Kind::List { link.children().collect() } else { vec![link] };
    links.into_iter().find_map(|link| {
        let (parent, _) = Symbol::referred_to_by(link.unwrapped())?;
        let definition =
            module.definition(&parent).filter(|_| parent.scope == mirror.parent && !parent.is_data)?;
        let mut members = definition.node().members();
        let member = members.find(|member| member.name() == mirror.attribute)?;
        let differs =
            member.value().is_none_or(|value| is_set(value) && !holds_the_same(mirror, value, owner));
        (differs && !may_ignore(module, &Argument::of(member)?, None)).then(|| parent.to_string())
    })
}

/// Whether an argument is certainly not null, which would leave it to the other resource.
fn is_set(value: Node<'_>) -> bool {
    let value = value.unwrapped();
    match value.kind() {
        Kind::List | Kind::ForList | Kind::Heredoc => true,
        Kind::String => value.source() != b"\"\"",
        Kind::Traversal => value.source().starts_with(b"data.aws_iam_policy_document."),
        _ => matches!(Function::of(value), Some(Function::JsonEncode | Function::File(_))),
    }
}

/// Two owners that say the same have nothing to undo.
fn holds_the_same(mirror: &Mirror, inline: Node<'_>, owner: Node<'_>) -> bool {
    let (Part::Document(name) | Part::Item(name)) = mirror.part else { return false };
    let Some(own) = owner.attribute(name) else { return false };
    // An item that a loop gives may be one of those in the list.
    own.subtree().any(|node| matches!(node.source(), b"each" | b"count"))
        || inline.subtree().any(|node| node.source() == own.source())
}
