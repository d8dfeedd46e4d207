//! Chooses which values of a created, deleted or replaced resource a reviewer sees.

mod arguments;

use super::edits::{MaySplit, opened_new, opened_old};
use super::report::{Attributes, Content};
use crate::catalog::{AccessKind, Property, overlap};
use crate::compare::{BlockNames, Rows, differs_by_sdk, is_zero};
use crate::diff::{Node, Resource};
use crate::value::Value;
use arguments::{Members, Sorter};

/// The attributes that name a resource, by preference.
const NAMES: &[&str] =
    &["name", "bucket", "identifier", "cluster_identifier", "function_name", "display_name", "filename"];
/// These identify it too, but a new object has new ones.
const IDS: &[&str] = &["id", "arn"];
const MAX_IDENTIFYING: usize = 2;
/// So few other attributes only say what a grant is for, and stay beside it.
const MAX_BESIDE_GRANT: usize = 3;
/// Where these are true, a delete takes data with it.
const LOSING_DATA: &[&str] = &["force_destroy", "force_delete", "skip_final_snapshot"];
/// What names a resource that has no other name, such as an EC2 instance.
const NAME_TAG: &str = "tags.Name";

pub struct ContentChooser<'a> {
    pub rows: &'a Rows<'a>,
    pub may_split: MaySplit<'a>,
}

type Opener = fn(Value, MaySplit<'_>) -> Value;

impl ContentChooser<'_> {
    /// `expressions` are the resource's in the plan's `configuration`, if that has the resource.
    pub fn of_create(&self, after: &Value, expressions: Option<&Value>) -> Content {
        let mut sorter = Sorter::new(self.rows);
        let shown = Value::Map(sorter.of_resource(after, expressions));
        let access = self.access_of(&shown);
        let access_apart = access.and_then(|kind| self.access_apart(&shown, kind));
        let may_grant = (access.is_some() && access_apart.is_none()) || self.has_granting_text(&shown);
        let access_apart = access_apart.map(|part| self.attributes(Value::Map(part), opened_new));
        Content {
            shown: self.attributes(shown, opened_new),
            folded_count: sorter.folded.len(),
            folded: self.attributes(Value::Map(sorter.folded), opened_new),
            access,
            may_grant,
            access_apart,
        }
    }

    pub fn of_invocation(&self, arguments: &Value) -> Option<Content> {
        let set = arguments.members().iter().filter(|(_, value)| *value != Value::Null);
        self.all_shown(set.cloned().collect())
    }

    pub fn of_delete(&self, before: &Value) -> Content {
        let all = Value::Map(Sorter::new(self.rows).of_resource(before, None));
        let identifying = self.identifying(before, IDS);
        let is_named = |(key, value): &&(String, Value)| {
            identifying.contains(&key.as_str())
                || (LOSING_DATA.contains(&key.as_str()) && *value == Value::Bool(true))
        };
        let mut shown = Value::Map(self.access_part(&all));
        all.members().iter().filter(is_named).for_each(|(key, value)| shown.set(key, value.clone()));
        let access = self.access_of(&all);
        let mut folded = all;
        folded.retain(|key, value| shown.get(key) != Some(value));
        for path in identifying {
            if !shown.members().iter().any(|(key, _)| overlap(key, path)) {
                shown.set(path, at_path(before, path).clone());
            }
        }
        Content {
            shown: self.attributes(shown, opened_old),
            folded_count: folded.members().len(),
            folded: self.attributes(folded, opened_old),
            access,
            may_grant: true,
            access_apart: None,
        }
    }

    /// What names a replaced resource, and what makes it lose data. If one of those changes, its edit shows it,
    /// unless the change is noise.
    pub fn of_replaced(
        &self,
        before: &Value,
        after: &Value,
        is_noise: impl Fn(&str) -> bool,
    ) -> Option<Attributes> {
        let losing_data = LOSING_DATA.iter().copied().filter(|key| *before.at(key) == Value::Bool(true));
        let mut shown = Vec::new();
        for path in self.identifying(before, &[]).into_iter().chain(losing_data) {
            let [old, new] = [before, after].map(|side| at_path(side, path));
            if old == new || *new == Value::Unknown || is_noise(path) {
                shown.push((path.to_owned(), old.clone()));
            }
        }
        (!shown.is_empty()).then(|| self.attributes(Value::Map(shown), opened_old))
    }

    /// The dotted paths that identify a resource: those of the catalogue, or else its names and `ids`, and its tag.
    fn identifying(&self, resource: &Value, ids: &[&'static str]) -> Vec<&'static str> {
        let is_set = |path: &&str| !at_path(resource, path).is_empty();
        let is_new =
            |paths: &[&str], path| paths.iter().all(|it| at_path(resource, it) != at_path(resource, path));
        let mut paths: Vec<_> = self.rows.review().identifying.iter().copied().filter(is_set).collect();
        if paths.is_empty() {
            for key in NAMES.iter().chain(ids).copied().filter(is_set) {
                if paths.len() < MAX_IDENTIFYING && is_new(&paths, key) {
                    paths.push(key);
                }
            }
        }
        if is_set(&NAME_TAG) && is_new(&paths, NAME_TAG) {
            paths.push(NAME_TAG);
        }
        paths
    }

    /// What stays of a binding or a firewall rule that changes: a new member says little without its role.
    pub fn of_update(&self, before: &Value, after: &Value) -> Option<Content> {
        let root = Resource { rows: self.rows, sides: [before, after] }.root();
        let mut shown = if self.rows.access().is_all_access() { self.unchanged(&root) } else { Vec::new() };
        // A rule of a security group and a named policy are shown whole, or not at all.
        let are_rules = |list: &Node<'_>| {
            list.row.is_none()
                && list.before().is_blocks()
                && list.after().is_blocks()
                && list.is_listed_itself()
        };
        for list in root.members().into_iter().filter(are_rules) {
            let items = list.items();
            let names = BlockNames::of(items.new);
            for (at, rule) in items.planned().filter(|(_, rule)| rule.stored.is_some() && is_edited(rule)) {
                let kept = self.unchanged(&rule);
                if !kept.is_empty() {
                    shown.push((
                        format!("{}[{}]", list.path, names.name(at, rule.before())),
                        Value::Map(kept),
                    ));
                }
            }
        }
        self.all_shown(shown)
    }

    /// The arguments of a block that control access, are set and stay.
    fn unchanged(&self, block: &Node<'_>) -> Members {
        let mut kept = Sorter::new(self.rows).of_block(block.pattern(), block.after());
        kept.retain(|(key, value)| {
            let node = block.member(key);
            let stays = node.before() == node.after() || differs_by_sdk(key, node.before(), node.after());
            let is_telling = !is_zero(value) && !value.is_empty() && key != "description";
            stays
                && is_telling
                && !node.is(Property::Policy)
                && self.rows.access().certain_at(node.pattern()).is_some()
        });
        kept
    }

    fn all_shown(&self, shown: Members) -> Option<Content> {
        (!shown.is_empty()).then(|| Content {
            shown: self.attributes(Value::Map(shown), opened_new),
            folded: Attributes::new(&Value::Map(Vec::new())),
            folded_count: 0,
            access: None,
            may_grant: true,
            access_apart: None,
        })
    }

    fn attributes(&self, map: Value, open: Opener) -> Attributes {
        Attributes::new(&open(map, self.may_split))
    }

    /// The gravest access that a resource with these attributes controls.
    fn access_of(&self, attributes: &Value) -> Option<AccessKind> {
        // Nothing is graver than a policy, so the other attributes need no search.
        if self.has_policy(attributes) {
            return Some(AccessKind::Grant);
        }
        let set = self.access_members(attributes).into_iter().filter_map(|node| node.certain_access()).min();
        set.or(self.rows.access().is_all_access().then_some(AccessKind::Grant))
    }

    fn has_policy(&self, attributes: &Value) -> bool {
        let is_policy = |key| self.rows.at(key).is_some_and(|row| row.holds.is(Property::Policy));
        attributes.members().iter().any(|(key, _)| is_policy(key))
    }

    /// The access in a new resource, if that is not what it is there for. A role is there for its policies, but a
    /// function is not there for its role.
    fn access_apart(&self, attributes: &Value, kind: AccessKind) -> Option<Members> {
        if self.has_policy(attributes) || self.rows.access().is_mainly_access() {
            return None;
        }
        let part = self.access_part(attributes);
        let is_little_else = attributes.members().len() - part.len() <= MAX_BESIDE_GRANT;
        if kind == AccessKind::Grant && is_little_else { None } else { Some(part) }
    }

    /// Whether a text may be a policy by its name, as the `policy` of a provider that the catalogue lacks.
    fn has_granting_text(&self, attributes: &Value) -> bool {
        let is_text = |value: &Value| value.as_str().is_some_and(|text| text.contains(char::is_whitespace));
        attributes.any(&is_text)
            && self
                .access_members(attributes)
                .iter()
                .any(|node| node.after().any(&is_text) && node.may_change_grant())
    }

    /// Those attributes, and those parts of their blocks, that control access.
    fn access_part(&self, attributes: &Value) -> Members {
        self.access_members(attributes).iter().filter_map(access_member).collect()
    }

    /// The attributes that could: `publicly_accessible = false` does not, and neither does a provider's copy.
    fn access_members<'v>(&'v self, attributes: &'v Value) -> Vec<Node<'v>> {
        let mut members =
            Resource { rows: self.rows, sides: [attributes; 2] }.root().without_stored().members();
        members.retain(|node| {
            *node.after() != Value::Bool(false) && !self.rows.review().is_echo(node.pattern())
        });
        members
    }
}

fn access_member(node: &Node<'_>) -> Option<(String, Value)> {
    node.certain_access()?;
    let is_whole = node.row.is_some() || node.context.is_in_grant || node.is_listed_itself();
    let value = if node.after().is_blocks() && !is_whole {
        let part_of =
            |at| Value::Map(node.planned_item(at).members().iter().filter_map(access_member).collect());
        (0..node.after().items().len()).map(part_of).filter(|part| !part.is_empty()).collect()
    } else {
        node.after().clone()
    };
    Some((node.path.name().to_owned(), value))
}

/// Whether a rule differs in more than the way in which its provider stores it.
fn is_edited(rule: &Node<'_>) -> bool {
    rule.members().iter().any(|argument| {
        let [old, new] = [argument.before(), argument.after()];
        old != new && !(old.is_empty() && new.is_empty()) && !differs_by_sdk(argument.path.name(), old, new)
    })
}

fn at_path<'v>(resource: &'v Value, path: &str) -> &'v Value {
    path.split('.').fold(resource, Value::at)
}
