//! The few conditions that are decided, so that a loop's filter can leave a path out.

use std::rc::Rc;

use super::collections::may_be_equal;
use super::types::spells_number_or_bool;
use super::{Choice, Env, Possible, Resolver};
use crate::syntax::Node;

/// An operand, with the operators between it and the one before.
struct Operand {
    operators: String,
    value: Possible,
}

impl Resolver<'_> {
    /// Only `!`, `==`, `!=`, `&&` and `||` are computed.
    pub(super) fn operation(&self, env: &Rc<Env>, node: Node<'_>) -> Possible {
        let mut operands = Vec::new();
        let mut from = node.span().start();
        for child in node.children() {
            let operators: String =
                node.tree().text().lossy(from..child.span().start()).split_whitespace().collect();
            if !matches!(operators.trim_end_matches('!'), "" | "==" | "!=" | "&&" | "||") {
                return Possible::unknown();
            }
            operands.push(Operand { operators, value: self.resolve(env, child) });
            from = child.span().end();
        }
        let all = |terms: &[Operand]| combine(joined_by(terms, "&&").map(term), false);
        let truth = combine(joined_by(&operands, "||").map(all), true);
        truth.map_or_else(Possible::unknown, |truth| Possible::text(truth.to_string()))
    }
}

/// Whether a condition holds, if that is certain.
pub(super) fn truth(condition: &Possible) -> Option<bool> {
    condition.as_known()?.parse().ok()
}

fn joined_by<'o>(operands: &'o [Operand], operator: &'o str) -> impl Iterator<Item = &'o [Operand]> {
    operands.chunk_by(move |_, next| !next.operators.starts_with(operator))
}

/// One term that is `decisive` settles the whole.
fn combine(terms: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let terms: Vec<_> = terms.collect();
    if terms.contains(&Some(decisive)) {
        return Some(decisive);
    }
    terms.iter().all(Option::is_some).then_some(!decisive)
}

fn term(operands: &[Operand]) -> Option<bool> {
    match operands {
        [only] => Some(truth(&only.value)? != (only.operators.matches('!').count() % 2 == 1)),
        [left, right] if !left.operators.ends_with('!') => match &*right.operators {
            "==" => equality(&left.value, &right.value),
            "!=" => equality(&left.value, &right.value).map(|is_equal| !is_equal),
            _ => None,
        },
        _ => None,
    }
}

fn equality(a: &Possible, b: &Possible) -> Option<bool> {
    let is_same = match (a.choices(), b.choices()) {
        ([Choice::Null], [Choice::Null]) => true,
        // Types are not followed, and `"1"` is not equal to `1`.
        ([Choice::Text(a)], [Choice::Text(b)]) => {
            a == b && a.as_known().is_some() && !spells_number_or_bool(a)
        }
        _ => false,
    };
    if is_same { Some(true) } else { (!may_be_equal(a, b)).then_some(false) }
}
