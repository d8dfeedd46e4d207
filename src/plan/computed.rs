//! Telling an unknown value that the provider computes from one that the configuration sets.

use std::cell::OnceCell;

use crate::diff::Node;
use crate::lang::{Descent, keys_of};
use crate::tfjson::{Configuration, ResourceChange, decode};
use crate::value::Value;

/// What a plan's configuration says of a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Setting {
    Unset,
    /// It is a constant or stands in one, so the configuration has not made it unknown.
    Constant,
    /// The configuration leaves `dynamic` blocks out, so only the source can tell.
    UnsetOrDynamic,
    Set,
}

/// Whether an argument of a resource is a `dynamic` block or holds one; `None` without the source.
pub type HasDynamicBlock<'a> = &'a dyn Fn(&ResourceChange<'_>, &str) -> Option<bool>;

/// Answers for one resource.
pub struct Computed<'a> {
    configuration: &'a Configuration<'a>,
    has_dynamic_block: HasDynamicBlock<'a>,
    resource: &'a ResourceChange<'a>,
    expressions: OnceCell<Option<Value>>,
}

impl<'a> Computed<'a> {
    pub fn new(
        configuration: &'a Configuration<'a>,
        has_dynamic_block: HasDynamicBlock<'a>,
        resource: &'a ResourceChange<'a>,
    ) -> Self {
        Self { configuration, has_dynamic_block, resource, expressions: OnceCell::new() }
    }

    /// The same for the resource as another plan has it.
    pub fn in_plan(&self, configuration: &'a Configuration<'a>, resource: &'a ResourceChange<'a>) -> Self {
        Self::new(configuration, self.has_dynamic_block, resource)
    }

    /// Whether the provider computes all that is unknown at a node. `planned` holds all attributes of the resource.
    pub fn covers(&self, node: &Node<'_>, planned: &Value) -> bool {
        match node.after() {
            after if !after.has_unknown() => true,
            Value::Map(members) => members.iter().all(|(key, _)| self.covers(&node.member(key), planned)),
            Value::List(items) => (0..items.len()).all(|at| self.covers(&node.planned_item(at), planned)),
            _ => self.is_unset(node, planned),
        }
    }

    /// Whether the source leaves a place to the provider.
    pub fn is_unwritten(&self, steps: &[Descent], planned: &Value) -> bool {
        self.setting(steps, planned) == Setting::Unset && self.has_dynamic_block(steps) != Some(true)
    }

    fn is_unset(&self, node: &Node<'_>, planned: &Value) -> bool {
        let steps = node.path.steps();
        let setting = self.setting(steps, planned);
        if setting == Setting::Set {
            return false;
        }
        match self.has_dynamic_block(steps) {
            Some(is_dynamic) => !is_dynamic,
            None if node.repeats_arguments() => true,
            None => setting != Setting::UnsetOrDynamic && !node.before().revealed().is_blocks(),
        }
    }

    fn has_dynamic_block(&self, steps: &[Descent]) -> Option<bool> {
        (self.has_dynamic_block)(self.resource, keys_of(steps).next()?)
    }

    /// Without a configuration, anything may be set.
    fn setting(&self, steps: &[Descent], planned: &Value) -> Setting {
        let decoded = || Some(decode(self.configuration.of_resource(self.resource)?.expressions));
        self.expressions
            .get_or_init(decoded)
            .as_ref()
            .map_or(Setting::Set, |block| setting(block, planned, steps))
    }
}

/// Follows `steps` through the expressions of a block, and through the value that is planned for it.
fn setting(block: &Value, planned: &Value, steps: &[Descent]) -> Setting {
    match steps {
        [Descent::Key(key), rest @ ..] => match block.get(key) {
            None if rest.is_empty() => Setting::Unset,
            None => Setting::UnsetOrDynamic,
            Some(expression) if expression.get("constant_value").is_some() => Setting::Constant,
            // A call without references, such as `timestamp()`, leaves an empty expression.
            Some(expression) if expression.get("references").is_some() || expression.is_empty() => {
                Setting::Set
            }
            Some(inner) => setting(inner, planned.at(key), rest),
        },
        // A plan sorts a set of blocks, so any of the written ones may be this item.
        [Descent::Item(at), rest @ ..] => {
            let item = planned.items().get(*at).unwrap_or(&Value::Null);
            let are_all_written = block.items().len() == planned.items().len();
            let least = if are_all_written { Setting::Unset } else { Setting::UnsetOrDynamic };
            block.items().iter().map(|written| setting(written, item, rest)).fold(least, Setting::max)
        }
        _ => Setting::Set,
    }
}
