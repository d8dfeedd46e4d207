//! `missing-version`.

use super::Rule;
use crate::catalog::Traits;
use crate::edit::prepend_entry;
use crate::format::context::Context;
use crate::format::readers::Change;
use crate::iam::Position;
use crate::lang::Symbol;
use crate::syntax::{Dialect, Kind, Node, Part};
use crate::text::Span;
use crate::workspace::{Flow, Module, Typing};

/// How many locals and variables are searched for `${`, which also ends cycles.
const MAX_REFERENCES: usize = 256;

pub fn check(cx: &mut Context<'_, '_>, map: Node<'_>) {
    let Some(statements) = map.get("Statement").filter(|_| cx.enables(Rule::MissingVersion)) else { return };
    if map.children().any(|entry| entry.key().is_none_or(|key| key.eq_ignore_ascii_case("Version"))) {
        return;
    }
    let readers = cx.readers_in_module(map, Flow::default(), Change::Content);
    let is_whole_policy = readers.all_at(|position| position == Position::Document)
        && !readers.typing.contains(Typing::EXTENDED)
        && readers.merged_at.is_none();
    if !is_whole_policy || !readers.traits_of_any.contains(Traits::NEEDS_VERSION) {
        return;
    }
    let readers = cx.readers(map, Change::Content);
    let mut search = Search { module: cx.module().map(|module| &**module), references_left: MAX_REFERENCES };
    let written = cx.host().unwrap_or(map);
    let fix = if search.may_hold_variable(written) {
        Err("adding it could turn `${...}` from text into a policy variable")
    } else if !is_written_out(statements) {
        Err("its statements cannot be checked for text that would become a policy variable")
    } else if readers.typing.contains(Typing::UNIFIED) {
        Err("a conditional or a function above it needs the types to unify")
    } else {
        prepend_entry(map, "Version", "2012-10-17").ok_or("there is no place to add it")
    };
    let brace = Span::new(map.span().start(), map.span().start() + 1);
    let problem = "the policy has no Version, so SQS adds one and apply times out";
    cx.warn_or_fix(Rule::MissingVersion, brace, problem, &readers, fix);
}

fn is_written_out(statements: Node<'_>) -> bool {
    let statements = statements.unwrapped();
    match statements.kind() {
        Kind::Map | Kind::Clause | Kind::Word => true,
        Kind::List | Kind::ForList => statements.children().all(is_written_out),
        Kind::Conditional | Kind::Call => statements.children().skip(1).all(is_written_out),
        _ => false,
    }
}

struct Search<'m, 'f> {
    module: Option<&'m Module<'f>>,
    references_left: usize,
}

impl Search<'_, '_> {
    /// Whether the text `${` can be seen in the value, in a local that it uses or in a variable's default.
    fn may_hold_variable(&mut self, value: Node<'_>) -> bool {
        value.subtree().any(|node| match node.kind() {
            Kind::String if node.tree().dialect() != Dialect::Hcl => node.decoded().contains("${"),
            Kind::String | Kind::Heredoc | Kind::Template => node.parts().into_iter().any(|part| {
                let Part::Literal(span) = part else { return false };
                let literal = node.literal_text(span);
                // A lone `$` is how people put one before an interpolated `{`.
                literal.contains("${") || literal == "$"
            }),
            Kind::Call => node.name().contains("file"),
            Kind::Traversal => self.refers_to_variable(node),
            _ => false,
        })
    }

    fn refers_to_variable(&mut self, reference: Node<'_>) -> bool {
        let symbol = Symbol::referred_to_by(reference)
            .filter(|(symbol, _)| ["local", "var"].contains(&&*symbol.scope));
        let Some(definition) = symbol.and_then(|(symbol, _)| self.module?.definition(&symbol)) else {
            return false;
        };
        let Some(left) = self.references_left.checked_sub(1) else { return true };
        self.references_left = left;
        let node = definition.node();
        node.value().or_else(|| node.attribute("default")).is_some_and(|value| self.may_hold_variable(value))
    }
}
