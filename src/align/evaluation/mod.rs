//! The whole configuration, evaluated beside each plan.

mod calls;
mod instance;
mod other_files;
mod secrets;
mod survey;

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::PlanError;
use super::disclosure::SensitiveText;
use super::editor::Editor;
use super::evidence::Evidence;
use crate::eval::{List, Recording, Shape, Spot};
use crate::tfjson::{Action, RawChange, ResourceChange, decode};
use crate::value::Value;
use crate::workspace::FileError;
pub use calls::RemoteCall;
pub use instance::Instance;

/// The source as it stands, with the plans.
pub struct Source<'a> {
    pub editor: &'a Editor<'a>,
    pub evidence: &'a [Evidence<'a>],
    pub evaluation: Evaluation<'a>,
}

#[derive(Default)]
pub struct Evaluation<'p> {
    pub plans: Vec<EvaluatedPlan<'p>>,
    /// The real paths of the modules that were evaluated.
    pub folders: HashSet<PathBuf>,
    /// The real paths of the files of modules that an unfollowed call may use, each with that call.
    pub shared_files: HashMap<PathBuf, String>,
    pub sensitive: SensitiveText,
    pub unreadable: Vec<FileError>,
    /// Whether the evaluator gave up, so that a reader may have been missed.
    pub is_incomplete: bool,
}

pub struct EvaluatedPlan<'p> {
    pub objects: Vec<SourceObject<'p>>,
    pub recording: Recording,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectId {
    pub plan: usize,
    pub index: usize,
}

/// A resource instance or an output, as the source gives it.
pub struct SourceObject<'p> {
    pub address: String,
    /// `None` for an output.
    pub resource: Option<&'p ResourceChange<'p>>,
    pub change: &'p RawChange<'p>,
    pub shape: Shape,
    /// The resource's block, or the call of the remote module that it is in.
    pub block: Option<Spot>,
    pub remote_call: Option<RemoteCall>,
    pub is_overridden: bool,
    /// Whether it may ask for a change. Others only agree or object.
    pub is_selected: bool,
    /// Whether `--target` names the resource itself.
    pub is_named: bool,
}

impl<'p> Evaluation<'p> {
    /// `earlier` is the evaluation of the source that was planned, if the editor's files have been edited since.
    pub fn of(
        editor: &'p Editor<'p>,
        evidence: &'p [Evidence<'p>],
        earlier: Option<&Evaluation<'_>>,
    ) -> Result<Self, PlanError> {
        let mut evaluation = Self::default();
        for (number, Evidence { index, .. }) in evidence.iter().enumerate() {
            let agreements = earlier.map(|it| it.plans[number].recording.agreements.clone());
            let evaluator = editor.evaluator(index, agreements.unwrap_or_default());
            let objects = survey::survey(&evaluator, index, editor.options, &mut evaluation)
                .map_err(|error| (number, error))?;
            evaluation.plans.push(EvaluatedPlan { objects, recording: evaluator.take_recording() });
        }
        Ok(evaluation)
    }
}

impl Source<'_> {
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        let plans = self.evaluation.plans.iter().enumerate();
        plans.flat_map(|(plan, it)| (0..it.objects.len()).map(move |index| ObjectId { plan, index }))
    }

    /// The updates and replacements that `--target` selects.
    pub fn selected_changes(&self) -> impl Iterator<Item = ObjectId> {
        self.ids().filter(|id| self.object(*id).is_selected && self.object(*id).is_changed())
    }

    pub fn object(&self, id: ObjectId) -> &SourceObject<'_> {
        &self.evaluation.plans[id.plan].objects[id.index]
    }

    /// `name`, with its plan if there are several.
    pub fn in_plan(&self, name: &str, id: ObjectId) -> String {
        if self.evidence.len() > 1 { format!("{name} in plan {}", id.plan + 1) } else { name.to_owned() }
    }

    /// Whether the files that hold a list's items were last written before the plan was made.
    pub fn is_unedited(&self, list: &List, id: ObjectId) -> bool {
        let mut paths: Vec<_> =
            list.items.iter().flat_map(|item| &item.origin).map(|(it, _)| &it.path).collect();
        paths.dedup();
        paths.iter().all(|path| (self.editor.options.predates_plan)(path, id.plan))
    }
}

impl SourceObject<'_> {
    pub fn is_changed(&self) -> bool {
        matches!(self.change.action(), Action::Update | Action::Replace)
    }

    pub fn resource_type(&self) -> &str {
        self.resource.map_or("", |resource| &resource.resource_type)
    }

    /// A replacement is planned from scratch, so every argument that is not set differs from its stored value.
    /// Of those, only one that forces the replacement is a difference that lasts.
    pub fn unset_may_differ(&self, argument: &str) -> bool {
        let forces = |path: &Value| path.items().first().and_then(Value::as_str) == Some(argument);
        self.change.action() != Action::Replace
            || decode(self.change.replace_paths).items().iter().any(forces)
    }
}
