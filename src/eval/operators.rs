//! Operators, as far as their operands are known. hcl-rs gives their precedence and their results.

use std::mem::discriminant;

use hcl::eval::{Context, Evaluate};
use hcl::expr::{BinaryOp, BinaryOperator, Expression, Operation, UnaryOp};

use super::{Dependence, Env, Evaluator, Shape};
use crate::syntax::Node;
use crate::value::Value;

/// Longer chains are not written by people, and hcl-rs recurses on each operator.
const MAX_OPERATOR_BYTES: usize = 256;

struct Operand {
    value: hcl::Value,
    may_be_converted: bool,
}

impl<'a> Evaluator<'a> {
    pub(super) fn operation(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let reader = || env.describe("a comparison");
        let operands = self.children(env, node);
        match compute(node, &operands) {
            Some(value) => Shape::of(&value),
            // Whether a collection is null does not depend on its order.
            None if is_null_test(&operands) => {
                self.record(Dependence::Content, &operands, &reader);
                Shape::unknown()
            }
            None => self.consume(&operands, &reader),
        }
    }
}

fn is_null_test(operands: &[Shape]) -> bool {
    operands.len() == 2 && operands.iter().any(Shape::is_null)
}

fn compute(node: Node<'_>, operands: &[Shape]) -> Option<Value> {
    let operand = |shape: &Shape| match shape {
        Shape::Scalar(value, provenance) => {
            Some(Operand { value: scalar(value)?, may_be_converted: provenance.may_be_converted })
        }
        Shape::Unknown(_) => None,
        // Any value that is not null stands for a collection.
        _ => is_null_test(operands).then_some(Operand { value: true.into(), may_be_converted: false }),
    };
    let operands: Vec<_> = operands.iter().map(operand).collect::<Option<_>>()?;
    match value_of(&skeleton(node)?, &mut operands.into_iter())?.value {
        hcl::Value::Bool(flag) => Some(Value::Bool(flag)),
        hcl::Value::Number(number) => Value::parse(&number.as_i64()?.to_string()).ok(),
        _ => None,
    }
}

/// The operation with a name in the place of each operand, as in `(!x || x > x)`.
fn skeleton(node: Node<'_>) -> Option<Expression> {
    let mut text = String::new();
    let mut from = node.span().start();
    for child in node.children() {
        text.extend([&node.tree().text().lossy(from..child.span().start()), " x "]);
        from = child.span().end();
    }
    let length: usize = text.split_whitespace().map(str::len).sum();
    if length > MAX_OPERATOR_BYTES { None } else { format!("({text})").parse().ok() }
}

fn scalar(value: &Value) -> Option<hcl::Value> {
    Some(match value {
        Value::Null => hcl::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.as_str().into(),
        Value::Number(number) => number.as_str().parse::<i32>().ok()?.into(),
        _ => return None,
    })
}

/// `operands` are taken from left to right.
fn value_of(expression: &Expression, operands: &mut impl Iterator<Item = Operand>) -> Option<Operand> {
    let operation = match expression {
        Expression::Parenthesis(inner) => return value_of(inner, operands),
        Expression::Operation(operation) => operation,
        _ => return operands.next(),
    };
    let value = match &**operation {
        Operation::Unary(unary) => {
            UnaryOp::new(unary.operator, value_of(&unary.expr, operands)?.value).evaluate(&Context::new())
        }
        Operation::Binary(binary) => {
            let left = value_of(&binary.lhs_expr, operands)?;
            let right = value_of(&binary.rhs_expr, operands)?;
            if !is_decided(&left, binary.operator, &right) {
                return None;
            }
            BinaryOp::new(left.value, binary.operator, right.value).evaluate(&Context::new())
        }
    };
    // Terraform's numbers are exact. Those of hcl-rs are while they stay small integers.
    let is_exact = |number: &hcl::Number| number.as_i64().is_some_and(|it| i32::try_from(it).is_ok());
    let value = value.ok().filter(|value| value.as_number().is_none_or(is_exact))?;
    Some(Operand { value, may_be_converted: false })
}

fn is_decided(left: &Operand, operator: BinaryOperator, right: &Operand) -> bool {
    match operator {
        BinaryOperator::Eq | BinaryOperator::NotEq if left.value.is_null() || right.value.is_null() => true,
        // Only equality tells `1` from `"1"`, as in `(flag ? 1 : "none") == 1`. Other operators convert back.
        BinaryOperator::Eq | BinaryOperator::NotEq => {
            let is_in_doubt = left.may_be_converted || right.may_be_converted;
            !is_in_doubt && discriminant(&left.value) == discriminant(&right.value)
        }
        BinaryOperator::Div | BinaryOperator::Mod => right.value.as_i64() != Some(0),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Tree;

    fn result(expression: &str) -> Option<Value> {
        let tree = Tree::parse_hcl(format!("a = ({expression})").into_bytes().into()).unwrap();
        let node = tree.root().attribute("a").unwrap().unwrapped();
        let operand = |child: Node<'_>| Shape::of(&Value::parse(&child.lossy_source()).unwrap());
        compute(node, &node.children().map(operand).collect::<Vec<_>>())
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
            ("-3 * -4 - 20", "-8"),
        ] {
            assert_eq!(result(expression), Value::parse(expected).ok(), "{expression}");
        }
    }

    #[test]
    fn a_result_that_is_not_exact_is_unknown() {
        let too_large = "2147483647 * 2147483647 * 2147483647";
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
