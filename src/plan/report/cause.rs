//! The reasons for which a value is unknown, and their remedies. docs/known-after-apply.md lists them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CauseKind {
    UnknownAttribute,
    DependsOn,
    ModuleDependsOn,
    DirectReference,
    Condition,
    ImpureFunction,
    ProviderFunction,
    /// The provider fills in or recomputes the argument.
    Provider,
    /// The search ends: the plan does not hold the next step, and neither does the source.
    MissingSource,
    /// The search ends at an expression that refers to nothing unknown, as far as the plan shows.
    HiddenExpression,
    /// The search ends at a deferred data source with no pending dependency in sight.
    HiddenDependency,
}

#[derive(Clone, Debug)]
pub struct Cause {
    pub kind: CauseKind,
    /// Such as `aws_kms_key.data.arn`, `aws_kms_key.data` or `timestamp()`; else where the search ends.
    pub root: String,
    /// The steps between the value and the root.
    pub chain: Vec<String>,
    /// The root belongs to a resource that is replaced only because a value is unknown. The causes of that follow.
    pub is_intermediate: bool,
}

impl Cause {
    /// False where the search ends short of a root cause.
    pub fn is_root(&self) -> bool {
        use CauseKind::*;
        !matches!(self.kind, MissingSource | HiddenExpression | HiddenDependency)
    }

    /// A policy that the provider fills in is no fault of the configuration.
    pub fn needs_remedy(&self) -> bool {
        self.kind != CauseKind::Provider
    }

    pub fn name(&self) -> &'static str {
        match self.kind {
            CauseKind::UnknownAttribute => "unknown-attribute",
            CauseKind::DependsOn => "depends-on",
            CauseKind::ModuleDependsOn => "module-depends-on",
            CauseKind::DirectReference => "direct-reference",
            CauseKind::Condition => "condition",
            CauseKind::ImpureFunction => "impure-function",
            CauseKind::ProviderFunction | CauseKind::Provider => "provider",
            CauseKind::MissingSource | CauseKind::HiddenExpression | CauseKind::HiddenDependency => {
                "trail-ends"
            }
        }
    }

    pub fn explanation(&self) -> String {
        let root = &self.root;
        match self.kind {
            CauseKind::UnknownAttribute => format!("{root} is known only after apply"),
            CauseKind::DependsOn => format!("depends_on makes a data source wait for {root}, which changes"),
            CauseKind::ModuleDependsOn => {
                format!("depends_on of a module makes its data sources wait for {root}, which changes")
            }
            CauseKind::DirectReference => format!("a data source refers directly to {root}, which changes"),
            CauseKind::Condition => format!(
                "a data source with a precondition or postcondition waits for {root}, an indirect dependency that \
                 changes"
            ),
            CauseKind::ImpureFunction => format!("{root} gives another result on every run"),
            CauseKind::ProviderFunction => format!("the provider function {root} has no result yet"),
            CauseKind::Provider => "the provider computes it".to_owned(),
            CauseKind::MissingSource => format!("the trail ends at {root}, which plan JSON leaves out"),
            CauseKind::HiddenExpression => format!(
                "the trail ends at {root}: plan JSON leaves out functions, such as timestamp, and dynamic blocks"
            ),
            CauseKind::HiddenDependency => {
                format!("the trail ends at {root}, which waits for an unseen change")
            }
        }
    }

    pub fn remedy(&self) -> &'static str {
        match self.kind {
            CauseKind::UnknownAttribute => "build the value from known parts, or apply that resource first",
            CauseKind::DependsOn => "move depends_on from the data source to the resource that uses it",
            CauseKind::ModuleDependsOn => {
                "drop depends_on from the module, and pass it the values that it needs"
            }
            CauseKind::DirectReference => "pass the attribute through a local",
            CauseKind::Condition => "move the condition to the resource that uses the data source",
            CauseKind::ImpureFunction => "keep the value in a resource such as time_static or random_uuid",
            CauseKind::ProviderFunction => "compute the value without that function",
            CauseKind::Provider => "none needed; set the argument yourself to review it",
            CauseKind::MissingSource | CauseKind::HiddenExpression => {
                "point --source at the root module that was planned"
            }
            CauseKind::HiddenDependency => "look for depends_on around the data source and its modules",
        }
    }
}
