//! Strings, the JSON inside them, and the files that `file()` and `templatefile()` read.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::{Env, Evaluator, Shape};
use crate::syntax::{Dialect, Kind, Node, Part, Tree};
use crate::workspace::Files;

/// The JSON and template files read so far, by real path.
#[derive(Default)]
pub struct Documents(RefCell<HashMap<Rc<Path>, Option<Rc<Tree>>>>);

impl Documents {
    /// `None` if the file does not parse, or was first read the other way.
    pub(super) fn load(&self, files: &dyn Files, path: &Rc<Path>, as_template: bool) -> Option<Rc<Tree>> {
        let parse = || {
            let text = files.read(path).ok()?;
            if as_template { Tree::parse_template(text) } else { Tree::parse_json(text) }.ok().map(Rc::new)
        };
        let tree = self.0.borrow_mut().entry(path.clone()).or_insert_with(parse).clone()?;
        (as_template == (tree.dialect() == Dialect::Hcl)).then_some(tree)
    }

    pub fn get(&self, path: &Path) -> Option<Rc<Tree>> {
        self.0.borrow().get(path)?.clone()
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn text(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        if node.tree().dialect() != Dialect::Hcl {
            return self.json_text(env, node);
        }
        let only = if node.kind() == Kind::Interpolation { node.child(0) } else { node.sole_interpolation() };
        if let Some(inner) = only {
            return self.evaluate(env, inner);
        }
        let holes: Vec<_> =
            node.children().map(|sequence| (sequence.span(), self.evaluate(env, sequence))).collect();
        if node.may_hold_json()
            && let Ok(json) = Tree::parse_embedded_json(node)
        {
            let env = Env { holes: &holes, is_in_resource: false, ..env.clone() };
            return Shape::Encoded(Rc::new(self.evaluate(&env, json.root())));
        }
        let mut sequences = holes.iter().map(|(_, shape)| shape.clone());
        let parts: Vec<_> = (node.parts().into_iter())
            .filter_map(|part| {
                let Part::Literal(span) = part else { return sequences.next() };
                Some(Shape::text(node.literal_text(span)))
            })
            .collect();
        let mut content =
            parts.iter().filter(|part| part.as_text().is_none_or(|text| !text.trim().is_empty()));
        if let (Some(only @ Shape::Encoded(_)), None) = (content.next(), content.next()) {
            return only.clone();
        }
        // Strip markers and a heredoc's indentation change the text around the parts.
        let is_plain = node.kind() == Kind::String
            && node.children().all(|it| it.kind() == Kind::Interpolation && !it.source().contains(&b'~'));
        let is_constant_heredoc = node.kind() == Kind::Heredoc && holes.is_empty();
        let mut text = self.join(env, &parts, is_plain || is_constant_heredoc);
        if node.source().starts_with(b"<<-")
            && let Some(indented) = text.as_text()
        {
            text = Shape::text(unindented(indented));
        }
        self.record_template(env, node, &holes, text)
    }

    pub(super) fn join(&self, env: &Env<'a, '_>, parts: &[Shape], is_plain: bool) -> Shape {
        let text = parts
            .iter()
            .map(Shape::as_text)
            .collect::<Option<String>>()
            .filter(|text| is_plain && self.budget.spend(text.len() / 32));
        text.map_or_else(|| self.consume(parts, &|| env.describe("a string template")), Shape::text)
    }

    /// A JSON string, or an interpolation that stands for a JSON value.
    fn json_text(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let first = env.holes.partition_point(|(span, _)| span.start() < node.span().start());
        let mut holes = env.holes[first..].iter().take_while(|(span, _)| node.span().contains(*span));
        if node.kind() == Kind::Interpolation {
            return match holes.next() {
                Some((_, Shape::Encoded(value))) => (**value).clone(),
                other => self.consume(other.map(|(_, shape)| shape), &|| env.describe("a string template")),
            };
        }
        let decoded = node.decoded_as_written();
        let (mut rest, mut parts) = (&*decoded, Vec::new());
        let holes: Vec<_> = holes.cloned().collect();
        for (span, shape) in &holes {
            let source = node.tree().text().lossy(span.range());
            let (literal, after) = rest.split_once(&*source).unwrap_or((rest, ""));
            parts.extend([Shape::text(literal), shape.clone()]);
            rest = after;
        }
        parts.push(Shape::text(rest));
        self.record_template(env, node, &holes, self.join(env, &parts, true))
    }

    /// The content of the file that `call` reads, if it can be found and parsed.
    pub(super) fn file(
        &self,
        env: &Env<'a, '_>,
        call: Node<'_>,
        path: &Shape,
        variables: Option<&Shape>,
    ) -> Option<Shape> {
        let files = self.workspace.files();
        // Terragrunt copies a unit's files over the module, which may read them under another path.
        if env.scope.module.is_terragrunt() {
            return None;
        }
        let path: Rc<Path> = files.real_path(&self.plan.root.join(path.as_text()?))?.into();
        let tree = self.plan.documents.load(files, &path, variables.is_some())?;
        let mut inside = Env { path, bindings: Vec::new(), holes: &[], is_in_resource: false, ..env.clone() };
        match variables {
            Some(Shape::Map(members)) => inside
                .bindings
                .extend(members.iter().map(|(name, member)| (name.clone(), member.shape.clone()))),
            _ => drop(self.consume(variables, &|| env.describe("`templatefile()`"))),
        }
        self.recording.borrow_mut().followed_calls.insert((env.path.clone(), call.span()));
        let content = self.evaluate(&inside, tree.root());
        Some(if variables.is_some() { content } else { Shape::Encoded(Rc::new(content)) })
    }
}

/// The value of a `<<-` heredoc. Terraform neither measures nor trims its blank lines.
fn unindented(text: &str) -> String {
    let indentation = |line: &str| line.chars().position(|c| !c.is_whitespace());
    let shared = text.lines().filter_map(indentation).min().unwrap_or(0);
    let trimmed = |line| str::chars(line).skip(if indentation(line).is_some() { shared } else { 0 });
    text.split_inclusive('\n').flat_map(trimmed).collect()
}
