//! The answer for one resource: a direction, and the remarks that its risks follow from.

use std::collections::BTreeSet;
use std::fmt;

use crate::region::{Direction, Outcome};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Risk {
    Public,
    OtherAccount,
    Admin,
}

impl Risk {
    pub const ALL: [Self; 3] = [Self::Public, Self::OtherAccount, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::OtherAccount => "other-account",
            Self::Admin => "admin",
        }
    }
}

/// The kinds with a risk come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RemarkKind {
    Anyone,
    WholeInternet,
    /// The text is the account's id.
    OtherAccount,
    EveryAction,
    /// The text is a role or a managed policy.
    AdminRole,
    /// The text is the action.
    AdminAction,
    /// The text is a wildcard, which includes this action.
    WildcardReaches(&'static str),
    LiftsDeny,
    LiftsLimit,
    RemovesEveryoneElse,
    /// The text is the policy or the group that goes.
    MayHoldDeny,
    PassesOtherRules,
    UnseenDefault,
    UnseenExpression,
    /// The text is the attribute.
    NotUnderstood,
    OverBudget,
}

impl RemarkKind {
    /// Whether its text may be cut out of a longer value.
    pub fn quotes_a_part(self) -> bool {
        self == Self::OtherAccount
    }

    pub fn risk(self) -> Option<Risk> {
        match self {
            Self::Anyone | Self::WholeInternet => Some(Risk::Public),
            Self::OtherAccount => Some(Risk::OtherAccount),
            Self::EveryAction | Self::AdminRole | Self::AdminAction | Self::WildcardReaches(_) => {
                Some(Risk::Admin)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Remark {
    pub kind: RemarkKind,
    /// The only users' text in a remark: a string, a secret if it comes from one, or null.
    pub text: Value,
}

/// Plain text, with the users' part quoted and escaped as in JSON.
impl fmt::Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = &self.text;
        match self.kind {
            RemarkKind::Anyone => write!(out, "lets anyone in"),
            RemarkKind::WholeInternet => write!(out, "is open to the whole internet"),
            RemarkKind::OtherAccount => write!(out, "lets in the account {text}"),
            RemarkKind::EveryAction => write!(out, "allows every action"),
            RemarkKind::AdminRole => write!(out, "grants {text}, which is for administrators"),
            RemarkKind::WildcardReaches(action) if !text.is_secret() => {
                write!(out, "{text} includes {action}, which can hand out access")
            }
            RemarkKind::AdminAction | RemarkKind::WildcardReaches(_) => {
                write!(out, "allows {text}, which can hand out access")
            }
            RemarkKind::LiftsDeny => write!(out, "no longer denies what it did"),
            RemarkKind::LiftsLimit => write!(out, "removes a limit on what other policies allow"),
            RemarkKind::RemovesEveryoneElse => write!(out, "is authoritative, so it removes everyone else"),
            RemarkKind::MayHoldDeny => {
                write!(out, "{text} may hold a Deny, and the plan does not show its text")
            }
            RemarkKind::PassesOtherRules => write!(out, "its new priority may let it pass other rules"),
            RemarkKind::UnseenDefault => write!(out, "the plan does not show what applies without it"),
            RemarkKind::UnseenExpression => write!(out, "only the source shows what is done to the document"),
            RemarkKind::NotUnderstood => write!(out, "tfnorm cannot tell which way {text} moves access"),
            RemarkKind::OverBudget => write!(out, "is too intricate to compare"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Assessment {
    pub direction: Direction,
    pub remarks: BTreeSet<Remark>,
}

impl From<Outcome> for Assessment {
    fn from(outcome: Outcome) -> Self {
        let mut assessment = Self::of(outcome.direction);
        if outcome.lifts_deny {
            assessment.remark(RemarkKind::LiftsDeny, None);
        }
        if outcome.is_over_budget {
            assessment.remark(RemarkKind::OverBudget, None);
        }
        assessment
    }
}

impl Assessment {
    /// Empty unless the direction is wider or unknown.
    pub fn risks(&self) -> BTreeSet<Risk> {
        self.remarks.iter().filter_map(|remark| remark.kind.risk()).collect()
    }

    /// Hides the users' text in every remark.
    pub(super) fn mask(&mut self) {
        self.mask_where(|_, _| true);
    }

    pub fn mask_where(&mut self, is_secret: impl Fn(RemarkKind, &str) -> bool) {
        self.edit_texts(|kind, text| {
            if text.as_str().is_some_and(|text| is_secret(kind, text)) {
                *text = Value::Secret(Box::default());
            }
        });
    }

    pub fn edit_texts(&mut self, edit: impl Fn(RemarkKind, &mut Value)) {
        let edited = |mut remark: Remark| {
            edit(remark.kind, &mut remark.text);
            remark
        };
        self.remarks = std::mem::take(&mut self.remarks).into_iter().map(edited).collect();
    }

    pub(super) fn of(direction: Direction) -> Self {
        Self { direction, remarks: BTreeSet::new() }
    }

    /// Whether it is wider or unknown.
    pub fn may_widen(&self) -> bool {
        self.direction > Direction::Narrower
    }

    pub(super) fn remark(&mut self, kind: RemarkKind, text: Option<&str>) {
        self.remarks.insert(Remark { kind, text: text.into() });
    }

    pub fn with(mut self, kind: RemarkKind, text: Option<&str>) -> Self {
        self.remark(kind, text);
        self
    }

    pub fn at_least(self, direction: Direction) -> Self {
        Self { direction: self.direction.max(direction), ..self }
    }

    pub(super) fn add(&mut self, part: Self) {
        self.direction = self.direction.max(part.direction);
        self.remarks.extend(part.remarks);
    }
}
