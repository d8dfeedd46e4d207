//! `second-owner` for Google's grants: a policy owns every role of its target, and a binding all members of one role.

use foldhash::HashMap;

use super::Rule;
use crate::format::context::Context;
use crate::lang::{Symbol, has_instances};
use crate::syntax::{Kind, Node};
use crate::text::Words;
use crate::workspace::{FileKind, Module};

/// From the form that owns least to the one that owns most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Member,
    Binding,
    Policy,
}

/// What is granted on, as the type and the other arguments spell it, and for a binding or a member its role.
type Subject<'t> = (String, Vec<(&'t str, &'t [u8])>, Option<&'t [u8]>);

struct Grant<'t> {
    block: Node<'t>,
    symbol: Symbol<'t>,
    form: Form,
    subject: Subject<'t>,
}

fn form_of(resource_type: &str) -> Option<(&str, Form)> {
    let forms =
        [("_iam_member", Form::Member), ("_iam_binding", Form::Binding), ("_iam_policy", Form::Policy)];
    let resource_type = Some(resource_type).filter(|it| it.starts_with("google_"))?;
    forms.into_iter().find_map(|(end, form)| Some((resource_type.strip_suffix(end)?, form)))
}

pub fn looks_at(resource_type: &str) -> bool {
    form_of(resource_type).is_some()
}

impl<'t> Grant<'t> {
    /// `None` if its target or its role may differ from one instance to the next, or it has a condition.
    fn of(block: Node<'t>) -> Option<Self> {
        let symbol = Symbol::defined_by(block).filter(|_| block.name() == "resource")?;
        let (target_type, form) = form_of(&symbol.scope)?;
        let mut target = Vec::new();
        for member in block.members() {
            match (member.name(), member.value()) {
                ("member" | "members" | "policy_data" | "count" | "for_each" | "depends_on", _) => {}
                (name, Some(value)) if !value.subtree().any(is_instance_key) => {
                    target.push((name, value.source()))
                }
                // A `lifecycle` block may ignore the members.
                _ => return None,
            }
        }
        let role = target.iter().position(|(name, _)| *name == "role").map(|index| target.remove(index).1);
        target.sort_unstable();
        let subject = (target_type.to_owned(), target, role);
        Some(Self { block, symbol, form, subject })
    }

    fn is_undone_by(&self, other: &Self) -> bool {
        // Of two of one form, only the one whose name sorts later is reported.
        let outranks = (other.form, &self.symbol.name) > (self.form, &other.symbol.name);
        // Two blocks with `count` or `for_each` are often alternatives.
        let may_be_alternatives = has_instances(self.block) && has_instances(other.block);
        outranks && !may_be_alternatives && !self.is_repeated_by(other)
    }

    /// Two owners that say the same have nothing to undo.
    fn is_repeated_by(&self, other: &Self) -> bool {
        let value = |grant: &Self| {
            ["member", "members", "policy_data"].iter().find_map(|name| grant.block.attribute(name))
        };
        value(self)
            .zip(value(other))
            .is_none_or(|(own, other)| other.subtree().any(|it| it.source() == own.source()))
    }
}

fn is_instance_key(node: Node<'_>) -> bool {
    node.kind() == Kind::Variable && matches!(node.source(), b"each" | b"count")
}

pub fn check_file(cx: &mut Context<'_, '_>, root: Node<'_>) {
    let grants: Vec<_> = root.members().filter_map(Grant::of).collect();
    let Some(module) = cx.module().filter(|_| !grants.is_empty()) else { return };
    let owners = authoritative_grants(module);
    for grant in grants {
        let (target_type, target, _) = &grant.subject;
        let subjects = [grant.subject.clone(), (target_type.clone(), target.clone(), None)];
        let mut others = subjects.iter().filter_map(|subject| owners.get(subject)).flatten();
        if let Some(other) = others.find(|other| grant.is_undone_by(other)) {
            let what = if other.form == Form::Policy { "every role" } else { "all members of this role" };
            let message = format!(
                "{} sets {what}, so it and {} undo each other on every apply; keep one of the two",
                other.symbol, grant.symbol
            );
            cx.warn(Rule::SecondOwner, grant.block.child(0).unwrap_or(grant.block).span(), message);
        }
    }
}

fn authoritative_grants<'m>(module: &'m Module<'_>) -> HashMap<Subject<'m>, Vec<Grant<'m>>> {
    static FORMS: Words = Words::new(&["_iam_binding", "_iam_policy"]);
    let files = module.members().iter().filter(|file| file.kind() == FileKind::Configuration);
    let trees =
        files.filter(|file| file.text().is_ok_and(|text| FORMS.any_in(text))).flat_map(|file| file.tree());
    let mut grants = HashMap::<_, Vec<_>>::default();
    for grant in trees.flat_map(|tree| tree.root().members()).filter_map(Grant::of) {
        if grant.form != Form::Member && module.definition(&grant.symbol).is_some() {
            grants.entry(grant.subject.clone()).or_default().push(grant);
        }
    }
    grants
}
