//! What an evaluation saw, so that two evaluations, before and after an edit, can be compared.
//!
//! A changed value flows on until it reaches a resource, or something whose result is not computed here, such as
//! the `md5` in `md5(local.name)`. Each value that goes into such a thing is recorded.

use foldhash::{HashMap, HashSet};

use super::{Env, Evaluator, Reader, Shape, Spot};
use crate::syntax::Node;
use crate::text::Span;

#[derive(Default)]
pub struct Recording {
    /// Each value that went into something whose result is not known, with what that is.
    pub inputs: Vec<(String, Shape)>,
    /// The interpolations of each string template, by the template and the text that it gave.
    pub templates: HashMap<(Spot, String), Vec<(Span, Shape)>>,
    /// The root variables whose value is the one in the source. After an edit the plan no longer shows that.
    pub written_variables: HashSet<String>,
}

impl<'a> Evaluator<'a> {
    pub fn recording(self, written_variables: HashSet<String>) -> Self {
        Self { recording: Some(Recording { written_variables, ..Recording::default() }.into()), ..self }
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    pub fn take_recording(&self) -> Recording {
        self.recording.as_ref().map(|recording| recording.take()).unwrap_or_default()
    }

    /// Records that `reader` depends on these values, in whatever order their lists are.
    pub fn record<'s>(&self, shapes: impl IntoIterator<Item = &'s Shape>, reader: Reader<'_>) {
        if let Some(recording) = &self.recording {
            recording.borrow_mut().inputs.extend(shapes.into_iter().map(|shape| (reader(), shape.clone())));
        }
    }

    /// Makes the string at `node` the origin of the `text` that it gave with these `holes`.
    pub(super) fn record_template(
        &self,
        env: &Env<'a, '_>,
        node: Node<'_>,
        holes: &[(Span, Shape)],
        text: Shape,
    ) -> Shape {
        let (Some(recording), Some(value), false) = (&self.recording, text.as_text(), holes.is_empty())
        else {
            return text;
        };
        let spot = Spot::new(&env.path, node);
        recording.borrow_mut().templates.insert((spot.clone(), value.to_owned()), holes.to_vec());
        Shape::Scalar(value.into(), Some(spot))
    }

    /// Whether a root variable takes its value from the source. `fits_plan` says that the plan shows that value.
    pub(super) fn is_written(&self, name: &str, fits_plan: bool) -> bool {
        let Some(recording) = &self.recording else { return fits_plan };
        let written = &mut recording.borrow_mut().written_variables;
        if fits_plan {
            written.insert(name.to_owned());
        }
        written.contains(name)
    }
}
