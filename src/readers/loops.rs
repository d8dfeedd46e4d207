//! Following a value from the collection of a loop to the places that use the loop's variables.

use super::{Consumer, Exit, Flow, Passage, Step};
use crate::syntax::{Kind, Node};

#[derive(Clone, Copy)]
pub enum Loop<'t> {
    /// A `for` expression.
    For(Node<'t>),
    /// A block with `for_each`, `dynamic` or not.
    Block(Node<'t>),
}

impl<'t> Loop<'t> {
    /// The `for` expression whose collection this clause is.
    pub(super) fn over(clause: Node<'t>) -> Option<Self> {
        let expression = clause.parent()?;
        (expression.as_for()?.collection.parent() == Some(clause)).then_some(Self::For(expression))
    }

    /// Where the value goes from here, each place with its own flow.
    pub fn exits(self, flow: &Flow) -> Vec<(Flow, Exit<'t>)> {
        let mut flow = Flow { was_referenced: true, passage: flow.passage | Passage::FAR, ..flow.clone() };
        let is_followed = !flow.is_in_set;
        let outermost = flow.steps.pop();
        let is_in_element =
            matches!(outermost, Some(Step::Item | Step::Key(_) | Step::AnyKey | Step::Instance));
        let (scope, variable) = match self {
            Self::For(expression) if is_followed && outermost.is_none() && !flow.became_set => {
                let exit = through_own_items(&mut flow, expression);
                return vec![(flow, exit)];
            }
            Self::For(expression) if is_followed && is_in_element => {
                (expression, expression.as_for().map_or("", |it| it.variables().1).into())
            }
            Self::Block(block) if is_followed && is_in_element => {
                flow.steps.push(Step::Key("value".into()));
                (block, block.as_dynamic_block().map_or("each".into(), |dynamic| dynamic.iterator))
            }
            _ => {
                flow.steps.extend(outermost);
                let consumer =
                    if matches!(self, Self::For(_)) { Consumer::ForClause } else { Consumer::ForEach };
                return vec![(flow, Exit::Opaque(consumer))];
            }
        };
        let climb = |used: Node<'t>| {
            let mut flow = flow.clone();
            let exit = flow.climb(used, None);
            (flow, exit)
        };
        uses_of(&variable, scope).map(climb).collect()
    }
}

/// `[for action in ours : "s3:${action}"]` has the order of `ours`, and a map made from it has none.
fn through_own_items<'t>(flow: &mut Flow, expression: Node<'t>) -> Exit<'t> {
    flow.note(Passage::CONVERTED);
    let Some(view) = expression.as_for() else { return Exit::Opaque(Consumer::ForClause) };
    if view.variables().0.is_some_and(|index| uses_of(index, expression).next().is_some()) {
        Exit::Opaque(Consumer::ForIndex)
    } else if view.result.kind() == Kind::Spread {
        Exit::Opaque(Consumer::ForGroup)
    } else if view.result_key.is_some() {
        Exit::Counted
    } else {
        flow.is_mapped = true;
        flow.climb(expression, None)
    }
}

/// The nodes under `scope` that refer to the variable which it binds.
pub fn uses_of<'t>(variable: &str, scope: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    let is_named = move |node: &Node<'t>| node.kind() == Kind::Variable && node.word() == variable;
    let own_heads = heads(scope);
    scope.subtree().filter(is_named).filter(move |used| {
        let is_in =
            |heads: [Option<Node<'_>>; 2]| heads.iter().flatten().any(|it| it.span().contains(used.span()));
        let mut inner = used.ancestors().take_while(|outer| *outer != scope);
        !is_in(own_heads) && !inner.any(|outer| binds(outer, variable) && !is_in(heads(outer)))
    })
}

fn binds(node: Node<'_>, variable: &str) -> bool {
    let names = node.as_for().map(|expression| expression.variables());
    names.is_some_and(|(key, value)| key == Some(variable) || value == variable)
        || node.as_dynamic_block().is_some_and(|dynamic| dynamic.iterator == variable)
}

/// The parts of a loop in which its own variables are not bound: its collection, and its iterator's name.
fn heads(looping: Node<'_>) -> [Option<Node<'_>>; 2] {
    match looping.as_for() {
        Some(expression) => [Some(expression.collection), None],
        None => [
            looping.attribute("for_each"),
            looping.as_dynamic_block().and_then(|_| looping.attribute("iterator")),
        ],
    }
}
