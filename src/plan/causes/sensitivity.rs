//! Whether an argument reads anything sensitive. The plan cannot be relied on to mark a value that is still unknown,
//! and it does not hold what `sensitive("…")` or a module's sensitive variable is given.

use std::cell::{OnceCell, RefCell};

use foldhash::{HashMap, HashSet};

use super::reads::Reads;
use super::resolver::{BlockInstance, Resolver};
use super::search::{MAX_CHAIN, split_key};
use crate::iam::is_iam_word;
use crate::lang::{ModulePath, Reference, Step, with_key};
use crate::syntax::{Kind, Node};
use crate::tfjson::{Instance, is_marked, sensitive_data_sources};
use crate::value::Value;

#[derive(Default)]
pub struct Sensitivity {
    answers: RefCell<HashMap<(ModulePath, Reference), bool>>,
    /// The addresses of the data sources with a sensitive value, also without keys. `None` if they cannot be read.
    data_sources: OnceCell<Option<HashSet<String>>>,
}

/// A step of the search.
#[derive(Clone, Copy)]
struct At<'s, 'a> {
    resolver: &'s Resolver<'a>,
    scope: &'s ModulePath,
    depth: usize,
}

impl Sensitivity {
    /// True when in doubt.
    pub fn may_reach(&self, resolver: &Resolver<'_>, block: &BlockInstance, path: &[&str]) -> bool {
        let at = At { resolver, scope: &block.scope, depth: 0 };
        resolver.argument(block, path, None, &[]).is_none_or(|reads| self.reads(at, &reads))
    }

    fn reads(&self, at: At<'_, '_>, reads: &Reads) -> bool {
        let deeper = At { depth: at.depth + 1, ..at };
        !reads.is_complete
            || at.depth == MAX_CHAIN
            || reads.functions.iter().any(|function| function == "sensitive")
            || reads.references.iter().any(|reference| self.reference(deeper, reference))
    }

    fn reference(&self, at: At<'_, '_>, reference: &Reference) -> bool {
        let key = (at.scope.clone(), reference.clone());
        if let Some(&known) = self.answers.borrow().get(&key) {
            return known;
        }
        // What a cycle finds.
        self.answers.borrow_mut().insert(key.clone(), true);
        let [Step::Name(head), Step::Name(name), rest @ ..] = &reference.0[..] else { return true };
        let answer = match (head.as_str(), rest) {
            ("local", _) => at.resolver.local(at.scope, name, rest).is_none_or(|it| self.reads(at, &it)),
            ("var", _) => self.variable(at, name, rest),
            ("module", _) => self.outputs(at, name, rest),
            ("ephemeral", _) => true,
            ("data", [Step::Name(data), rest @ ..]) => {
                let address = format!("data.{name}.{data}");
                self.was_read_as_sensitive(at, &address) || self.resource(at, &address, rest)
            }
            _ => self.resource(at, &format!("{head}.{name}"), rest),
        };
        self.answers.borrow_mut().insert(key, answer);
        answer
    }

    fn variable(&self, at: At<'_, '_>, name: &str, rest: &[Step]) -> bool {
        let is_given_sensitive = |call: BlockInstance| {
            let given = at.resolver.argument(&call, &[name], None, rest);
            given.is_some_and(|reads| self.reads(At { scope: &call.scope, ..at }, &reads))
        };
        at.resolver.module(at.scope).is_none_or(|module| module.is_sensitive_variable(name))
            || BlockInstance::calling(at.scope).is_some_and(is_given_sensitive)
    }

    fn outputs(&self, at: At<'_, '_>, call: &str, rest: &[Step]) -> bool {
        let (key, rest) = split_key(rest);
        let wanted = rest.first().and_then(Step::key);
        at.resolver.module_instances(at.scope, call, key).iter().any(|scope| {
            let Some(module) = at.resolver.module(scope) else { return true };
            let mut taken = module.outputs.iter().filter(|(name, _)| wanted.is_none_or(|it| it == *name));
            taken.any(|(name, output)| {
                // Only a module whose source is at hand is evaluated.
                let reads = at.resolver.output(scope, name, &[]).filter(|reads| reads.is_complete);
                output.sensitive || reads.is_some_and(|reads| self.reads(At { scope, ..at }, &reads))
            })
        })
    }

    fn was_read_as_sensitive(&self, at: At<'_, '_>, address: &str) -> bool {
        // A key may hold a bracket too. Then several prefixes are kept, one of which is the right one.
        let prefixes = |address: &str| {
            let ends = address.match_indices('[').map(|(end, _)| end).chain([address.len()]);
            Vec::from_iter(ends.map(|end| address[..end].to_owned()))
        };
        let known = self.data_sources.get_or_init(|| {
            let read = sensitive_data_sources(at.resolver.plan.prior_state).ok()?;
            Some(read.iter().filter(|it| is_marked(&it.mask)).flat_map(|it| prefixes(&it.address)).collect())
        });
        known.as_ref().is_none_or(|known| known.contains(&format!("{}{address}", at.scope)))
    }

    fn resource(&self, at: At<'_, '_>, address: &str, rest: &[Step]) -> bool {
        let (key, rest) = split_key(rest);
        let attribute = rest.first().and_then(Step::key);
        let is_marked_there = |instance: &Instance<'_>| {
            instance.change.may_be_sensitive()
                && instance.values().ok().is_none_or(|change| match attribute {
                    Some(name) => change.marks(name),
                    None => change.masks.iter().any(is_marked),
                })
        };
        let picked =
            key.and_then(|key| at.resolver.instance(&with_key(&format!("{}{address}", at.scope), key)));
        let instances =
            picked.as_ref().map_or(at.resolver.instances(at.scope, address), std::slice::from_ref);
        // A data source drops the marks of its arguments, as in the `json` of a policy document.
        let passed_on = Vec::from_iter(attribute.filter(|_| !address.starts_with("data.")));
        let block = BlockInstance { scope: at.scope.clone(), address: address.to_owned(), key: Value::Null };
        // `each.key` and the variable of a loop look like resources, and have no block.
        let reads =
            at.resolver.config(&block).and_then(|_| at.resolver.argument(&block, &passed_on, None, &[]));
        instances.iter().any(is_marked_there) || reads.is_some_and(|reads| self.reads(at, &reads))
    }
}

/// The texts that an argument spells out itself. No sensitive value can have gone into those.
#[derive(Default)]
pub struct Literals(HashSet<String>);

impl Literals {
    pub fn of(argument: Node<'_>) -> Self {
        let is_marking = |node: Node<'_>| node.kind() == Kind::Call && node.name().ends_with("sensitive");
        let mut texts = HashSet::default();
        for node in argument.subtree().filter(|node| !node.ancestors().any(is_marking)) {
            texts.extend(node.key().or_else(|| node.constant_string()).map(|text| text.into_owned()));
            if node.kind() == Kind::Heredoc && !node.subtree().any(is_marking) {
                texts.extend(String::from_utf8_lossy(node.source()).split('"').map(str::to_owned));
            }
        }
        Self(texts)
    }

    /// Makes a secret of every other part of a policy.
    pub fn hide_others(&self, value: &mut Value) {
        let is_plain = |text: &str| self.0.contains(text) || is_iam_word(text) || text == "Sid";
        let has_other_key = value.members().iter().any(|(key, _)| !is_plain(key));
        if has_other_key || value.scalar_text().is_some_and(|text| !is_plain(text)) {
            *value = Value::Secret(Box::new(std::mem::take(value)));
        }
        value.children_mut().for_each(|child| self.hide_others(child));
    }
}
