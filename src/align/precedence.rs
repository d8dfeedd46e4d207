//! Recognising firewall rules and their like, of which the first that matches decides.

use crate::value::Value;

/// The last word of an attribute that says what a rule does, as in `rule_action`.
const OUTCOME_WORDS: &[&str] = &[
    "access",
    "action",
    "actions",
    "actiontype",
    "allow",
    "decision",
    "deny",
    "effect",
    "permit",
    "policy",
    "verdict",
];

/// Whether putting `items` in `order` moves one past another that has a different action or effect.
pub fn changes_precedence(items: &[Value], order: &[usize]) -> bool {
    let outcomes: Vec<_> = items.iter().map(outcome).collect();
    let runs = outcomes.chunk_by(|a, b| a == b).enumerate();
    let run_of: Vec<_> = runs.flat_map(|(run, items)| std::iter::repeat_n(run, items.len())).collect();
    !order.iter().map(|item| run_of[*item]).is_sorted()
}

pub fn have_different_outcomes(items: &[Value]) -> bool {
    items.windows(2).any(|pair| outcome(&pair[0]) != outcome(&pair[1]))
}

/// The attributes, at any depth, that say what a rule does.
fn outcome(rule: &Value) -> Vec<&(String, Value)> {
    let mut found = Vec::new();
    let mut pending = vec![rule];
    while let Some(value) = pending.pop() {
        pending.extend(value.items());
        for member @ (key, inner) in value.members() {
            if !names_outcome(key) {
                pending.push(inner);
            } else if !inner.is_blank() && *inner != Value::List(Vec::new()) {
                found.push(member);
            }
        }
    }
    found
}

fn names_outcome(key: &str) -> bool {
    let is_listed = |word: &str| OUTCOME_WORDS.iter().any(|listed| word.eq_ignore_ascii_case(listed));
    let last_word = key.rfind(|c: char| c == '_' || c == '-' || c.is_ascii_uppercase()).unwrap_or(0);
    is_listed(&key.replace(['_', '-'], "")) || is_listed(key[last_word..].trim_start_matches(['_', '-']))
}
