//! What an evaluation saw, so that two evaluations, before and after an edit, can be compared.
//!
//! A changed value flows on until it reaches a resource, or something whose result is not computed here, such as
//! the `md5` in `md5(local.name)`. Each value that goes into such a thing is recorded.

use std::path::Path;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::overrides::Agreement;
use super::{Env, Evaluator, Reader, Shape, Spot};
use crate::lang::ValuePath;
use crate::syntax::Node;
use crate::text::Span;

/// What a reader needs of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dependence {
    /// All of it, as `md5()` does.
    Value,
    /// All but the order of its lists, as `sort()` does.
    Content,
    /// Which item of a list stands where, as an index does. The item itself flows on.
    Positions,
    /// The type at each place, as a conditional does: beside `[2, 3]`, `["a", 1]` makes a string of the 2.
    Types,
    /// The types and lengths in it, wherever they stand, as `merge()` does.
    TypesInAnyOrder,
}

pub struct Input {
    pub reader: String,
    pub dependence: Dependence,
    pub shape: Shape,
}

/// Where a plan shows what the source says. After an edit it no longer does, so the first evaluation's findings
/// hold for the later ones.
#[derive(Clone, Default)]
pub struct Agreements {
    /// By the name of a root variable.
    pub(super) variables: HashMap<String, Agreement>,
    /// By resource instance, the arguments that are planned otherwise than written, as under `ignore_changes`.
    pub(super) overruled: HashMap<String, Vec<ValuePath>>,
}

#[derive(Default)]
pub struct Recording {
    pub inputs: Vec<Input>,
    /// The interpolations of each string template, by the template and the text that it gave.
    pub templates: HashMap<(Spot, String), Vec<(Span, Shape)>>,
    /// The `file()` and `templatefile()` calls whose file was evaluated, each with the real path of the file that it
    /// stands in.
    pub followed_calls: HashSet<(Rc<Path>, Span)>,
    pub agreements: Agreements,
}

impl<'a> Evaluator<'a> {
    pub fn take_recording(&self) -> Recording {
        self.recording.take()
    }

    pub fn record<'s>(
        &self,
        dependence: Dependence,
        shapes: impl IntoIterator<Item = &'s Shape>,
        reader: Reader<'_>,
    ) {
        let input = |shape: &Shape| Input { reader: reader(), dependence, shape: shape.clone() };
        self.recording.borrow_mut().inputs.extend(shapes.into_iter().map(input));
    }

    /// Makes the string at `node` the origin of the `text` that it gave with these `holes`.
    pub(super) fn record_template(
        &self,
        env: &Env<'a, '_>,
        node: Node<'_>,
        holes: &[(Span, Shape)],
        text: Shape,
    ) -> Shape {
        let Some(value) = text.as_text().filter(|_| !holes.is_empty()) else { return text };
        let spot = Spot::new(&env.path, node);
        self.recording.borrow_mut().templates.insert((spot.clone(), value.to_owned()), holes.to_vec());
        Shape::Scalar(value.into(), spot.into())
    }
}
