//! What a difference has to do with access: the catalogue's answer for its places, and the grants in its content.

use super::kind::says_nothing;
use super::tree::{Inside, Node};
use crate::catalog::{Access, AccessKind, holds_grant, is_iam_policy, is_in_user_map};
use crate::value::Value;

/// How many levels of documents in strings in documents are searched.
const MAX_LEVELS: usize = 3;

impl Node<'_> {
    /// What this place has to do with access, whatever it holds.
    pub fn access_here(&self) -> Option<Access> {
        let access = self.resource?.rows.access().at(self.pattern());
        match access {
            _ if self.context.is_in_grant => Some(self.grant_by_content()),
            // The keys of a document are no provider's, so a row for `role_arn` only suggests something there.
            Some(access) if self.path.is_in_document() => Some(Access { is_certain: false, ..access }),
            _ => access,
        }
    }

    /// The gravest access among all that differs here. What is certain comes before what is not.
    pub fn access(&self) -> Option<Access> {
        self.all_access().into_iter().min_by_key(|access| (!access.is_certain, access.kind))
    }

    /// The same, where it is certain.
    pub fn certain_access(&self) -> Option<AccessKind> {
        self.access().filter(|access| access.is_certain).map(|access| access.kind)
    }

    /// Whether a grant may be among all that differs here.
    pub fn may_change_grant(&self) -> bool {
        self.all_access().iter().any(|access| access.kind.grants())
    }

    /// Whether ignoring this place would hide a grant made by hand, also one that both sides have now.
    pub fn may_hide_grant(&self) -> bool {
        self.may_change_grant()
            || [self.before(), self.after()].iter().any(|side| holds_grant(&side.revealed()))
    }

    /// The access of anything that is set on either side, whether it differs or not.
    pub fn access_in_either_side(&self) -> Option<Access> {
        [self.before(), self.after()].iter().find_map(|side| {
            let side = side.revealed();
            let opened = side.json_or_yaml().unwrap_or(side);
            self.with([&opened; 2]).without_stored().access_of_leaves()
        })
    }

    fn access_of_leaves(&self) -> Option<Access> {
        let items = (0..self.after().items().len()).map(|at| self.planned_item(at));
        let is_set = self.after().scalar_text().is_some() && !self.after().is_blank();
        let own = self.access_here().filter(|_| is_set);
        own.or_else(|| items.chain(self.members()).find_map(|part| part.access_of_leaves()))
    }

    pub(super) fn all_access(&self) -> Vec<Access> {
        let mut found = Vec::new();
        self.add_access(MAX_LEVELS, &mut found);
        found
    }

    fn add_access(&self, levels: usize, found: &mut Vec<Access>) {
        let sides = [self.before(), self.after()];
        let here = self.access_here();
        // A row for `vpc_config.public_access_cidrs` also answers for the block around it, which may not set that.
        let is_whole = || {
            self.row.is_some()
                || self.context.is_in_grant
                || self.is_listed_itself()
                || self.after().has_unknown()
        };
        if sides.iter().any(|side| side.is_secret()) {
            return self.with(sides.map(Value::revealed).each_ref()).add_access(levels, found);
        } else if here.is_some_and(|access| access.is_certain) && is_whole() {
            return found.extend(here);
        } else if sides.iter().any(|side| is_iam_policy(side)) {
            return found.push(self.grant_by_content());
        }
        found.extend(here.filter(|access| !access.is_certain));
        let parts = match self.inside() {
            Inside::Members(members) => members,
            Inside::Nothing if sides.iter().any(|side| side.is_map()) => self.members(),
            _ if sides.iter().any(|side| !side.items().is_empty()) => {
                let items = self.items();
                items.planned().map(|(_, item)| item).chain(items.removed()).collect()
            }
            _ => return self.add_access_of_texts(levels, found),
        };
        let is_lone = |part: &Node<'_>| part.stored.is_none() || part.planned.is_none();
        for part in parts.iter().filter(|part| !(is_lone(part) && part.says_nothing())) {
            part.add_access(levels, found);
        }
    }

    /// Whether all below this place is access, and not only some part.
    pub fn is_listed_itself(&self) -> bool {
        self.resource.is_some_and(|it| it.rows.access().certain_at(self.path.member("-").pattern()).is_some())
    }

    /// A policy in a function's environment may be handed on, but does not itself grant anything.
    fn grant_by_content(&self) -> Access {
        Access { kind: AccessKind::Grant, is_certain: !is_in_user_map(self.pattern()) }
    }

    fn says_nothing(&self) -> bool {
        says_nothing(self.before()) && says_nothing(self.after())
    }

    fn add_access_of_texts(&self, levels: usize, found: &mut Vec<Access>) {
        match self.opened().filter(|_| levels > 0) {
            Some(opened) => self.within(&opened).add_access(levels - 1, found),
            None if holds_grant(self.before()) || holds_grant(self.after()) => {
                found.push(self.grant_by_content())
            }
            None => {}
        }
    }
}
