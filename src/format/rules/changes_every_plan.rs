//! `changes-every-plan`.
//!
//! A value is followed only where it certainly arrives. A conditional or a function that is not listed ends the search.

use std::rc::Rc;

use foldhash::HashSet;

use super::Rule;
use super::lifecycle::may_ignore;
use crate::format::context::Context;
use crate::lang::{Argument, Function, Symbol};
use crate::paths::{Callee, callee};
use crate::syntax::{Kind, Node};
use crate::text::Words;
use crate::workspace::{Module, ModuleId, References, Site};

/// Real values are wrapped far less deeply. This also ends a cycle that keeps wrapping one.
const MAX_STEPS: usize = 16;
const MAX_REFERENCES: usize = 10_000;
/// These exist to be replaced, so any of their arguments may be a trigger.
const TRIGGER_TYPES: [&str; 3] = ["terraform_data", "null_resource", "aws_api_gateway_deployment"];

pub fn may_apply_to(text: &[u8]) -> bool {
    static CALLS: Words = Words::new(&["timestamp(", "uuid(", "bcrypt("]);
    CALLS.any_in(text)
}

pub fn check(cx: &mut Context<'_, '_>, call: Node<'_>) {
    let is_known_in_plan = call.name() == "plantimestamp";
    let Some(module) =
        cx.module().filter(|_| is_known_in_plan || Function::of(call) == Some(Function::Impure))
    else {
        return;
    };
    let mut search =
        Search { cx, is_known_in_plan, pending: Vec::new(), seen: HashSet::default(), reached: Vec::new() };
    search.climb(module, call, Vec::new());
    while let Some((module, reference, steps)) = search.pending.pop() {
        search.climb_from_reference(&module, &reference, steps);
    }
    let mut arguments = search.reached;
    arguments.sort_unstable();
    arguments.dedup();
    let others = match arguments.len() {
        0 => return,
        1 => String::new(),
        count => format!(" and {} more", count - 1),
    };
    let message = format!(
        "`{}()` has a new value in every plan, so {}{others} will always differ; \
         add it to `ignore_changes`, or use a value that is stored",
        call.name(),
        arguments[0]
    );
    cx.warn(Rule::ChangesEveryPlan, call.span(), message);
}

/// The keys under which the value lies, innermost first. `None` is an item of a list.
type Steps = Vec<Option<String>>;

struct Search<'s, 'a> {
    cx: &'s Context<'s, 'a>,
    /// `plantimestamp()` is. The others are unknown until the apply, and so is whatever is computed from them.
    is_known_in_plan: bool,
    pending: Vec<(Rc<Module<'a>>, Site, Steps)>,
    seen: HashSet<(ModuleId, Symbol<'static>, Steps)>,
    reached: Vec<String>,
}

impl<'a> Search<'_, 'a> {
    fn climb_from_reference(&mut self, module: &Rc<Module<'a>>, reference: &Site, mut steps: Steps) {
        let node = reference.node();
        let first = Symbol::referred_to_by(node).and_then(|(_, step)| step);
        let mut selectors = std::iter::successors(first, |step| step.next_sibling());
        let selects_it = selectors
            .all(|step| steps.pop().flatten().is_some_and(|key| step.field_name() == Some(key.into())));
        if selects_it && !reference.file().directives().protects(node.span()) {
            self.climb(module, node, steps);
        }
    }

    fn climb(&mut self, module: &Rc<Module<'a>>, mut node: Node<'_>, mut steps: Steps) {
        while let Some(parent) = node.parent().filter(|_| steps.len() <= MAX_STEPS) {
            match parent.kind() {
                Kind::Attribute => return self.arrive(module, parent, steps),
                Kind::Paren | Kind::Interpolation | Kind::Map => {}
                Kind::String | Kind::Heredoc
                    if parent.children().all(|it| it.kind() == Kind::Interpolation) => {}
                Kind::List => steps.push(None),
                Kind::Entry if parent.value() == Some(node) && parent.key().is_some() => {
                    steps.push(parent.key().map(String::from));
                }
                Kind::Call if self.passes(parent, node, &mut steps) => {}
                _ => return,
            }
            node = parent;
        }
    }

    /// Whether the result of a call certainly differs if this argument does.
    fn passes(&self, call: Node<'_>, argument: Node<'_>, steps: &mut Steps) -> bool {
        match Function::named(call.name()) {
            Function::Mark | Function::ToMap | Function::ToList | Function::ToSet | Function::Concat => true,
            Function::Merge => {
                let Some(Some(key)) = steps.last() else { return false };
                let lacks_key = |map: Node<'_>| {
                    map.kind() == Kind::Map
                        && map.children().all(|entry| entry.key().is_some_and(|it| it != *key))
                };
                std::iter::successors(argument.next_sibling(), |later| later.next_sibling()).all(lacks_key)
            }
            Function::JsonEncode | Function::YamlEncode | Function::Join => {
                steps.clear();
                true
            }
            Function::Format | Function::Hash | Function::ToString | Function::Trim => steps.is_empty(),
            _ if matches!(call.name(), "timeadd" | "base64encode") => true,
            // The year of `plantimestamp()` is the same in the next plan.
            _ if call.name() == "formatdate" && self.is_known_in_plan => {
                call.argument(0).and_then(Node::constant_string).is_some_and(|format| format.contains("mm"))
            }
            function => {
                let may_shorten =
                    function == Function::Respell || matches!(call.name(), "formatdate" | "substr");
                may_shorten && !self.is_known_in_plan
            }
        }
    }

    fn arrive(&mut self, module: &Rc<Module<'a>>, attribute: Node<'_>, steps: Steps) {
        if let Some(local) = Symbol::defined_by(attribute) {
            return self.follow(module, local, steps);
        }
        if let Some(argument) = Argument::of(attribute) {
            if is_stored(&argument) && !may_ignore(module, &argument, steps.last().and_then(Option::as_deref))
            {
                self.reached.push(format!("{}.{}", argument.resource, argument.path));
            }
        } else if let Some(block) = attribute.enclosing_block().filter(|block| block.name() == "module")
            && let Callee::Local(called) = callee(self.cx.workspace(), module, block)
        {
            let variable = Symbol::new("var", attribute.name());
            // An `object` type may drop the key.
            let has_object_type = |it: Site| {
                it.node().attribute("type").is_some_and(|it| it.subtree().any(|it| it.name() == "object"))
            };
            if !called.definition(&variable).is_none_or(has_object_type) {
                self.follow(&called, variable, steps);
            }
        }
    }

    fn follow(&mut self, module: &Rc<Module<'a>>, symbol: Symbol<'_>, steps: Steps) {
        let is_new = self.seen.len() < MAX_REFERENCES
            && self.seen.insert((module.id, symbol.clone().into_owned(), steps.clone()));
        if is_new && module.definition(&symbol).is_some() {
            let (references, _) = module.references(&symbol, References::All);
            self.pending.extend(references.into_iter().map(|site| (module.clone(), site, steps.clone())));
        }
    }
}

/// Whether the argument is always set, is compared in the next plan, and is not there to cause a change.
fn is_stored(argument: &Argument<'_>) -> bool {
    let is_trigger = TRIGGER_TYPES.contains(&&*argument.resource.scope)
        || ["trigger", "keepers", "force_update"].iter().any(|word| argument.path.contains(word));
    let may_be_absent = argument.member.ancestors().any(|outer| outer.as_dynamic_block().is_some());
    let is_terraform_own = argument.is_meta() || matches!(&*argument.path, "count" | "for_each");
    !(argument.resource.is_data
        || is_terraform_own
        || argument.path.ends_with("_wo")
        || is_trigger
        || may_be_absent)
}
