//! Finding where sensitive and ephemeral values are written. A plan need not hold them, so the source is asked.

use std::rc::Rc;

use super::survey::Survey;
use crate::eval::{Scope, Shape, Spot};
use crate::lang::Symbol;
use crate::syntax::{Kind, Node};
use crate::text::Words;
use crate::value::Value;
use crate::workspace::Site;

impl<'a> Survey<'_, 'a> {
    pub(super) fn secret_variables(&mut self, scope: &Rc<Scope<'a>>) {
        static MARKS: Words = Words::new(&["sensitive", "ephemeral"]);
        if !scope.module.members().iter().flat_map(|file| file.text()).any(|text| MARKS.any_in(text)) {
            return;
        }
        self.evaluation.sensitive.may_exist = true;
        let (evaluator, is_root) = (self.evaluator, scope.address.is_empty());
        let is_secret = |name: &str| {
            let declarations = scope.module.definitions(&Symbol::new("var", name));
            declarations.iter().any(|declaration| is_marked(declaration.node()))
        };
        if is_root {
            for (path, names) in evaluator.automatic_names(scope) {
                if names.iter().any(|name| is_secret(name)) {
                    self.evaluation.sensitive.files.insert(path);
                }
            }
        }
        for block in scope.blocks() {
            let node = block.node();
            for call in node.subtree().filter(|inner| marks_a_literal(*inner)) {
                self.evaluation
                    .sensitive
                    .calls
                    .push(Spot::new(&evaluator.env(scope, block.file()).path, call));
            }
            let Some(name) = node.label(0).filter(|name| node.name() == "variable" && is_secret(name)) else {
                continue;
            };
            if node.attribute("default").is_some_and(has_literal) {
                self.withhold(scope, &block);
            }
            match scope.caller() {
                Some((caller, call)) if call.node().attribute(&name).is_some_and(has_literal) => {
                    self.withhold(caller, call)
                }
                Some(_) => {}
                None => self.learn(&self.index.variable(&name).unwrap_or_default()),
            }
            // The value may come from a local in any file.
            let value = evaluator.symbol(scope, Symbol::new("var", name));
            let mut pending = vec![&value];
            while let Some(part) = pending.pop()
                && evaluator.budget.spend(1)
            {
                pending.extend(part.children());
                match part {
                    Shape::Scalar(scalar, _) => self.learn(scalar),
                    Shape::Unknown(unknown) => {
                        unknown.fragments.iter().for_each(|text| self.learn(&text.as_str().into()))
                    }
                    _ => {}
                }
            }
        }
    }

    fn learn(&mut self, secret: &Value) {
        self.evaluation.sensitive.values.learn(secret, &Value::Bool(true));
    }

    fn withhold(&mut self, scope: &Rc<Scope<'a>>, block: &Site) {
        self.evaluation.sensitive.files.insert(self.evaluator.env(scope, block.file()).path);
    }
}

fn is_marked(variable: Node<'_>) -> bool {
    let mut flags = ["sensitive", "ephemeral"].into_iter().filter_map(|name| variable.attribute(name));
    flags.any(|flag| flag.source() != b"false")
}

fn marks_a_literal(node: Node<'_>) -> bool {
    node.kind() == Kind::Call && node.name() == "sensitive" && has_literal(node)
}

fn has_literal(expression: Node<'_>) -> bool {
    expression.subtree().any(|node| {
        let is_index = node.parent().is_some_and(|parent| parent.kind() == Kind::Index);
        matches!(node.kind(), Kind::String | Kind::Heredoc | Kind::Number)
            && node.source() != b"\"\""
            && !is_index
    })
}
