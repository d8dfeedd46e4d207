//! What makes `tfnorm plan` exit with 1.

use clap::ValueEnum;

use crate::plan::PlanReport;
use crate::tfjson::Action;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    /// A planned change or output that is not noise, accepted or in the baseline
    Change,
    /// A resource is deleted, other than to replace it
    Delete,
    /// A resource is replaced, unless an `[[accept]]` row allows that
    Replace,
    /// A planned change of access is wider, or its direction is unknown
    Access,
    /// A change outside Terraform that is not noise, accepted or an echo of the configuration
    Drift,
    /// A `check` block or a condition does not hold
    FailedCheck,
}

impl FailOn {
    /// An errored plan does not list all that it would do, so it passes no gate.
    pub fn is_met_by(self, report: &PlanReport) -> bool {
        report.errored
            || match self {
                Self::Change => report.has_own_change(),
                Self::Delete => report.plans_to(Action::Delete),
                Self::Replace => report.has_unaccepted_replacement(),
                Self::Access => report.may_widen_access(),
                Self::Drift => report.has_outside_change(),
                Self::FailedCheck => report.has_failed_check(),
            }
    }
}
