//! Operators, which hcl-rs computes once their operands are known.

use hcl::eval::{Context, Evaluate};

use super::{Env, Evaluator, Shape};
use crate::syntax::Node;
use crate::value::Value;

/// Longer chains are not written by people, and hcl-rs refuses the longest.
const MAX_OPERANDS: usize = 32;

impl<'a> Evaluator<'a> {
    pub(super) fn operation(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let operands = self.children(env, node);
        // Whether a collection is null does not depend on its order.
        let is_null_test = operands.len() == 2 && operands.iter().any(Shape::is_null);
        match compute(node, &operands, is_null_test) {
            Some(value) => Shape::of(&value),
            None if is_null_test => {
                self.record(&operands, &|| env.describe("a comparison"));
                Shape::unknown()
            }
            None => self.consume(&operands, &|| env.describe("a comparison")),
        }
    }
}

fn compute(node: Node<'_>, operands: &[Shape], is_null_test: bool) -> Option<Value> {
    let text = node.tree().text();
    let (mut expression, mut context) = (String::from("("), Context::new());
    let mut from = node.span().start();
    if operands.len() > MAX_OPERANDS {
        return None;
    }
    for (index, (child, operand)) in node.children().zip(operands).enumerate() {
        let operator = std::str::from_utf8(&text[from..child.span().start()]).ok()?;
        let value = match operand {
            Shape::Scalar(Value::Null, _) => hcl::Value::Null,
            Shape::Scalar(Value::Bool(flag), _) => (*flag).into(),
            Shape::Scalar(Value::String(string), _) => string.as_str().into(),
            // Small integers only: beyond them hcl-rs and Terraform round differently.
            Shape::Scalar(Value::Number(number), _) => number
                .as_str()
                .parse::<i32>()
                .ok()
                .filter(|number| *number != 0 || !operator.contains(['/', '%']))?
                .into(),
            Shape::List(_) | Shape::Map(_) | Shape::Encoded(_) if is_null_test => true.into(),
            _ => return None,
        };
        context.declare_var(format!("operand{index}"), value);
        expression += &format!("{operator} operand{index} ");
        from = child.span().end();
    }
    // hcl-rs overflows on a longer product.
    if expression.matches('*').count() > 1 {
        return None;
    }
    match (expression + ")").parse::<hcl::Expression>().ok()?.evaluate(&context).ok()? {
        hcl::Value::Bool(flag) => Some(Value::Bool(flag)),
        hcl::Value::Number(number) => Value::parse(&number.as_i64()?.to_string()).ok(),
        _ => None,
    }
}
