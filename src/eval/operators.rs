//! Operators, as far as their operands are known.

use std::mem::discriminant;

use super::conversions::is_convertible;
use super::{Env, Evaluator, Shape};
use crate::syntax::{Node, TokenKind, scan_hcl};
use crate::value::Value;

/// Longer chains are not written by people.
const MAX_OPERANDS: usize = 32;

/// The binary operators, from those that bind least to those that bind most.
const PRECEDENCE: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand<'s> {
    Null,
    Bool(bool),
    Integer(i64),
    Text(&'s str),
    /// Only in a comparison with null.
    Collection,
}

impl<'a> Evaluator<'a> {
    pub(super) fn operation(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let operands = self.children(env, node);
        // Whether a collection is null does not depend on its order.
        let is_null_test = operands.len() == 2 && operands.iter().any(Shape::is_null);
        let keeps_types = !operands.iter().any(|operand| self.may_be_converted(operand));
        match compute(node, &operands, is_null_test, keeps_types) {
            Some(value) => Shape::of(&value),
            None if is_null_test => {
                self.record(&operands, &|| env.describe("a comparison"));
                Shape::unknown()
            }
            None => self.consume(&operands, &|| env.describe("a comparison")),
        }
    }
}

fn compute(node: Node<'_>, operands: &[Shape], is_null_test: bool, keeps_types: bool) -> Option<Value> {
    if operands.len() > MAX_OPERANDS {
        return None;
    }
    let (text, mut from) = (node.tree().text(), node.span().start());
    // Each operand, with the binary operator before it.
    let mut chain = Vec::new();
    for (child, shape) in node.children().zip(operands) {
        let operand = match shape {
            Shape::Scalar(Value::Null, _) => Operand::Null,
            Shape::Scalar(Value::Bool(flag), _) => Operand::Bool(*flag),
            Shape::Scalar(Value::String(string), _) => Operand::Text(string),
            Shape::Scalar(Value::Number(number), _) => Operand::Integer(number.as_str().parse().ok()?),
            Shape::List(_) | Shape::Map(_) | Shape::Encoded(_) if is_null_test => Operand::Collection,
            _ => return None,
        };
        let tokens = scan_hcl(&text[from..child.span().start()]).ok()?.tokens;
        let mut operators = tokens
            .iter()
            .filter(|token| !matches!(token.kind, TokenKind::Newline | TokenKind::End))
            .filter_map(|token| text.characters(from + token.span.start()..from + token.span.end()));
        let binary = if chain.is_empty() { "" } else { operators.next()? };
        chain.push((binary, operators.try_rfold(operand, unary)?));
        from = child.span().end();
    }
    match value_of(&chain, keeps_types)? {
        Operand::Bool(flag) => Some(Value::Bool(flag)),
        Operand::Integer(number) => Value::parse(&number.to_string()).ok(),
        _ => None,
    }
}

fn value_of<'s>(chain: &[(&str, Operand<'s>)], keeps_types: bool) -> Option<Operand<'s>> {
    let last_among = |operators: &&[&str]| (1..chain.len()).rfind(|at| operators.contains(&chain[*at].0));
    match PRECEDENCE.iter().find_map(last_among) {
        Some(at) => {
            let (left, right) = (value_of(&chain[..at], keeps_types)?, value_of(&chain[at..], keeps_types)?);
            binary(left, chain[at].0, right, keeps_types)
        }
        None => Some(chain.first()?.1),
    }
}

fn unary<'s>(operand: Operand<'s>, operator: &str) -> Option<Operand<'s>> {
    match (operator, operand) {
        ("!", Operand::Bool(flag)) => Some(Operand::Bool(!flag)),
        ("-", Operand::Integer(number)) => number.checked_neg().map(Operand::Integer),
        _ => None,
    }
}

fn binary<'s>(
    left: Operand<'s>,
    operator: &str,
    right: Operand<'s>,
    keeps_types: bool,
) -> Option<Operand<'s>> {
    use Operand::{Bool, Integer, Text};
    let is_null_test = left == Operand::Null || right == Operand::Null;
    Some(match (left, operator, right) {
        // Terraform may have converted one to the other's type, as in `(flag ? 1 : "none") == "1"`.
        _ if discriminant(&left) != discriminant(&right) && !is_null_test => return None,
        // Or only one of the two, as in `(flag ? 1 : "none") == 1`.
        (Bool(_) | Integer(_), "==" | "!=", _) if left == right && !keeps_types => return None,
        (Text(text), "==" | "!=", _) if left == right && !keeps_types && is_convertible(text) => return None,
        (_, "==", _) => Bool(left == right),
        (_, "!=", _) => Bool(left != right),
        (Bool(a), "&&", Bool(b)) => Bool(a && b),
        (Bool(a), "||", Bool(b)) => Bool(a || b),
        (Integer(a), "<", Integer(b)) => Bool(a < b),
        (Integer(a), "<=", Integer(b)) => Bool(a <= b),
        (Integer(a), ">", Integer(b)) => Bool(a > b),
        (Integer(a), ">=", Integer(b)) => Bool(a >= b),
        (Integer(a), "+", Integer(b)) => Integer(a.checked_add(b)?),
        (Integer(a), "-", Integer(b)) => Integer(a.checked_sub(b)?),
        (Integer(a), "*", Integer(b)) => Integer(a.checked_mul(b)?),
        // Terraform keeps a fraction.
        (Integer(a), "/", Integer(b)) if a.checked_rem(b)? == 0 => Integer(a / b),
        (Integer(a), "%", Integer(b)) => Integer(a.checked_rem(b)?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Tree;

    fn result(expression: &str) -> Option<Value> {
        let tree = Tree::parse_hcl(format!("a = ({expression})").into_bytes().into()).unwrap();
        let node = tree.root().attribute("a").unwrap().unwrapped();
        let operand = |child: Node<'_>| Shape::of(&Value::parse(&child.lossy_source()).unwrap());
        compute(node, &node.children().map(operand).collect::<Vec<_>>(), false, true)
    }

    #[test]
    fn operators_give_what_terraform_console_does() {
        for (expression, expected) in [
            ("1 + 2 * 3", "7"),
            ("10 - 3 - 2", "5"),
            ("12 / 2 / 3", "2"),
            ("2 * 7 % 4", "2"),
            ("-7 % 3", "-1"),
            ("- 2 - - 3", "1"),
            ("3 -1", "2"),
            ("1 + 1 <= 2 == 3 >= 4", "false"),
            ("1 < 2 != 1 > 2", "true"),
            ("true || false && false", "true"),
            ("!true || !!true", "true"),
            ("\"a\" != null", "true"),
            ("1 /* - */ + # *\n 2", "3"),
            ("2147483647 * 2147483647", "4611686014132420609"),
        ] {
            assert_eq!(result(expression), Value::parse(expected).ok(), "{expression}");
        }
    }

    #[test]
    fn a_result_that_is_not_exact_is_unknown() {
        let too_large = "9223372036854775807 + 1";
        for expression in [
            "1 / 2",
            "1 / 2 == 0",
            "1 / 0",
            "1 % 0",
            "1.5 == 1.50",
            "\"1\" + 1",
            "1 == \"1\"",
            "!1",
            too_large,
        ] {
            assert_eq!(result(expression), None, "{expression}");
        }
    }
}
