//! A plan as `terraform show -json` writes it. Values are decoded only on request.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::input::{Envelope, FileContent};
use super::json::{or_default, or_empty};
use super::masks::{mark_unknown, marks_anything, string_mask};
use super::state::sensitive_outputs;
use super::{ReadError, decode, decode_value, is_marked, schema_mask};
use crate::catalog::{Version, has_known_secrets};
use crate::lang::address_in;
use crate::value::Value;

/// From this release, a plan marks what is sensitive.
const WRITES_MASKS: Version = Version([0, 15, 0]);

pub struct Plan<'a> {
    /// Every resource instance, those without a change too.
    pub changes: Vec<ResourceChange<'a>>,
    pub drift: Vec<ResourceChange<'a>>,
    pub deferred: Vec<Deferred<'a>>,
    pub outputs: BTreeMap<String, RawChange<'a>>,
    invocations: Vec<Invocation<'a>>,
    deferred_invocations: Vec<DeferredInvocation<'a>>,
    pub variables: BTreeMap<String, Variable<'a>>,
    pub prior_state: Option<&'a RawValue>,
    pub configuration: Option<&'a RawValue>,
    checks: Option<&'a RawValue>,
    /// When planning began, in RFC 3339.
    pub timestamp: Option<String>,
    /// Planning failed part of the way.
    pub errored: bool,
    /// False when targeting or deferral leaves work for another plan. OpenTofu and older Terraform do not say.
    pub complete: Option<bool>,
}

impl<'a> Plan<'a> {
    /// Reads text that came from [`decode_text`](super::decode_text).
    pub fn parse(text: &'a str) -> Result<Self, ReadError> {
        let (envelope, FileContent::Plan) = Envelope::parse(text)? else {
            return Err(ReadError::StateAsPlan);
        };
        let mut outputs = envelope.output_changes.unwrap_or_default().0;
        if outputs.values().any(RawChange::lacks_masks) {
            let planned_outputs = envelope.planned_values.and_then(|planned| planned.outputs);
            for name in sensitive_outputs(envelope.prior_state, planned_outputs)? {
                if let Some(output) = outputs.get_mut(&name) {
                    output.is_sensitive_output = true;
                }
            }
        }
        let mut deferred = envelope.deferred_changes.unwrap_or_default();
        deferred.iter_mut().for_each(|deferred| deferred.resource_change.is_deferred = true);
        let version = decode(envelope.terraform_version).as_str().and_then(Version::parse);
        let mut changes = envelope.resource_changes.unwrap_or_default();
        if version.is_some_and(|version| version < WRITES_MASKS) {
            changes.iter_mut().for_each(|change| change.predates_masks = true);
        }
        Ok(Self {
            changes,
            drift: envelope.resource_drift.unwrap_or_default(),
            deferred,
            outputs,
            invocations: envelope.action_invocations.unwrap_or_default(),
            deferred_invocations: envelope.deferred_action_invocations.unwrap_or_default(),
            variables: envelope.variables.unwrap_or_default().0,
            prior_state: envelope.prior_state,
            configuration: envelope.configuration,
            checks: envelope.checks,
            timestamp: envelope.timestamp,
            errored: envelope.errored.unwrap_or(false),
            complete: envelope.complete,
        })
    }

    /// The address and the message of each `check`, condition or validation that does not hold.
    pub fn failed_checks(&self) -> Vec<(String, Value)> {
        let has_failed = |it: &&Value| matches!(it.at("status").as_str(), Some("fail" | "error"));
        let mut failed = Vec::new();
        for check in decode(self.checks).items().iter().filter(has_failed) {
            let mut instances: Vec<_> = check.at("instances").items().iter().filter(has_failed).collect();
            if instances.is_empty() {
                instances.push(check);
            }
            for instance in instances {
                let address = instance.at("address").at("to_display").as_str().unwrap_or_default();
                let problems = instance.at("problems").items();
                let problems = if problems.is_empty() { &[Value::Null] } else { problems };
                failed.extend(
                    problems.iter().map(|problem| (address.to_owned(), problem.at("message").clone())),
                );
            }
        }
        failed
    }

    /// Each action, with the reason if it is deferred.
    pub fn all_invocations(&self) -> impl Iterator<Item = (&Invocation<'a>, Option<&str>)> {
        let deferred =
            self.deferred_invocations.iter().map(|it| (&it.action_invocation, Some(it.reason.as_str())));
        self.invocations.iter().map(|invocation| (invocation, None)).chain(deferred)
    }

    /// A plan does not record its mode, but any other lists each resource, even one that does not change.
    pub fn is_refresh_only(&self) -> bool {
        self.changes.is_empty() && self.deferred.is_empty() && !self.errored
    }

    /// Whether apply would do nothing.
    pub fn is_idle(&self) -> bool {
        self.changes.iter().all(ResourceChange::is_idle)
            && self.outputs.values().all(|output| output.action() == Action::NoOp)
            && self.invocations.is_empty()
    }

    /// Planned, deferred and drifted resources alike.
    pub fn all_resources(&self) -> impl Iterator<Item = &ResourceChange<'a>> {
        let deferred = self.deferred.iter().map(|deferred| &deferred.resource_change);
        self.changes.iter().chain(deferred).chain(&self.drift)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a variable")]
pub struct Variable<'a> {
    #[serde(borrow)]
    pub value: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a deferred change")]
pub struct Deferred<'a> {
    #[serde(default, deserialize_with = "or_default")]
    pub reason: String,
    #[serde(borrow)]
    pub resource_change: ResourceChange<'a>,
}

/// A provider action that apply will run.
#[derive(Deserialize)]
#[serde(expecting = "an action invocation")]
pub struct Invocation<'a> {
    pub address: String,
    #[serde(borrow)]
    config_values: Option<&'a RawValue>,
    config_sensitive: Option<&'a RawValue>,
    config_unknown: Option<&'a RawValue>,
    /// `None` for an action that `-invoke` names.
    pub lifecycle_action_trigger: Option<Trigger>,
}

impl Invocation<'_> {
    /// Its arguments, as the planned side of a change.
    pub fn arguments(&self) -> Result<Change, ReadError> {
        let mut after = decode_value(self.config_values, &self.address)?;
        mark_unknown(&mut after, &decode_value(self.config_unknown, &self.address)?);
        let masks = [Value::Null, decode_value(self.config_sensitive, &self.address)?];
        Ok(Change { before: Value::Null, after, masks })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, expecting = "the trigger of an action")]
pub struct Trigger {
    #[serde(rename = "triggering_resource_address", deserialize_with = "or_default")]
    pub address: String,
    /// Such as `AfterCreate`.
    #[serde(rename = "action_trigger_event", deserialize_with = "or_default")]
    pub event: String,
}

/// A provider action that is put off to a later plan.
#[derive(Deserialize)]
#[serde(expecting = "a deferred action invocation")]
pub struct DeferredInvocation<'a> {
    #[serde(default, deserialize_with = "or_default")]
    pub reason: String,
    #[serde(borrow)]
    pub action_invocation: Invocation<'a>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Managed,
    Data,
    #[serde(other)]
    Ephemeral,
}

impl Mode {
    /// What stands before the type in an address.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Managed => "",
            Self::Data => "data.",
            Self::Ephemeral => "ephemeral.",
        }
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a resource change")]
pub struct ResourceChange<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub previous_address: Option<String>,
    /// Such as `module.app["eu"].module.db`; empty in the root module.
    #[serde(default, borrow, deserialize_with = "or_empty")]
    pub module_address: Cow<'a, str>,
    #[serde(default, deserialize_with = "or_default")]
    pub mode: Mode,
    #[serde(rename = "type", borrow)]
    pub resource_type: Cow<'a, str>,
    #[serde(default, borrow, deserialize_with = "or_empty")]
    pub name: Cow<'a, str>,
    /// The `count` index or `for_each` key, as JSON.
    pub index: Option<&'a RawValue>,
    pub deposed: Option<String>,
    pub action_reason: Option<String>,
    pub change: RawChange<'a>,
    #[serde(skip)]
    pub is_deferred: bool,
    /// Whether the release that made the plan knew of secrets and did not write them down.
    #[serde(skip)]
    predates_masks: bool,
}

impl ResourceChange<'_> {
    /// The type as the catalogue spells it.
    pub fn catalog_type(&self) -> Cow<'_, str> {
        match self.mode {
            Mode::Managed => Cow::Borrowed(&self.resource_type),
            mode => format!("{}{}", mode.prefix(), self.resource_type).into(),
        }
    }

    /// The address that all instances of a resource share within one module instance.
    pub fn address_without_key(&self) -> String {
        address_in(&self.module_address, format_args!("{}.{}", self.catalog_type(), self.name))
    }

    /// Whether the planned values come from a block in the source.
    pub fn is_configured(&self) -> bool {
        !self.is_deferred
            && self.deposed.is_none()
            && !matches!(self.change.action(), Action::Delete | Action::Forget)
    }

    /// Whether apply does nothing to it. A data source in a `check` block is read on every apply, and feeds nothing.
    pub fn is_idle(&self) -> bool {
        match self.change.action() {
            Action::NoOp => self.change.importing.is_none() && self.moved_from().is_none(),
            Action::Read => self.action_reason.as_deref() == Some("read_because_check_nested"),
            _ => false,
        }
    }

    pub fn moved_from(&self) -> Option<&str> {
        self.previous_address.as_deref().filter(|previous| !previous.is_empty() && *previous != self.address)
    }

    /// Where the plan has no masks, the catalogue gives them. If that cannot either, any string may be a secret.
    pub fn values(&self) -> Result<Change, ReadError> {
        let mut change = self.change.values(&self.address)?;
        if self.change.lacks_masks() {
            let resource_type = self.catalog_type();
            let has_unknown_secrets = self.predates_masks && !has_known_secrets(&resource_type);
            let mask = |side| {
                if has_unknown_secrets { string_mask(side) } else { schema_mask(&resource_type, side) }
            };
            change.masks = [&change.before, &change.after].map(mask);
        }
        Ok(change)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ActionStep {
    NoOp,
    Create,
    Read,
    Update,
    Delete,
    Forget,
    Open,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Action {
    #[default]
    NoOp,
    Create,
    Read,
    Update,
    Delete,
    Replace,
    Forget,
    /// Plans write these two as `no-op`.
    Import,
    Move,
    /// A provider action.
    Invoke,
    /// An action from a later Terraform.
    Other,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoOp => "no-op",
            Self::Create => "create",
            Self::Read => "read",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Replace => "replace",
            Self::Forget => "forget",
            Self::Import => "import",
            Self::Move => "move",
            Self::Invoke => "invoke",
            Self::Other => "other",
        }
    }
}

/// What a replacement does with the old object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldObject {
    DeletedFirst,
    /// By `create_before_destroy`.
    DeletedLast,
    Forgotten,
}

#[derive(Deserialize)]
#[serde(from = "Vec<ActionStep>")]
struct Steps(Action, Option<OldObject>);

impl From<Vec<ActionStep>> for Steps {
    fn from(steps: Vec<ActionStep>) -> Self {
        use ActionStep::{Create, Delete, Forget, NoOp, Open, Read, Update};
        match steps[..] {
            // Opening an ephemeral resource changes nothing.
            [NoOp | Open] => Self(Action::NoOp, None),
            [Create] => Self(Action::Create, None),
            [Read] => Self(Action::Read, None),
            [Update] => Self(Action::Update, None),
            [Delete] => Self(Action::Delete, None),
            [Forget] => Self(Action::Forget, None),
            [Delete, Create] => Self(Action::Replace, Some(OldObject::DeletedFirst)),
            [Create, Delete] => Self(Action::Replace, Some(OldObject::DeletedLast)),
            [Forget, Create] | [Create, Forget] => Self(Action::Replace, Some(OldObject::Forgotten)),
            _ => Self(Action::Other, None),
        }
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a change")]
pub struct RawChange<'a> {
    actions: Steps,
    #[serde(borrow)]
    before: Option<&'a RawValue>,
    after: Option<&'a RawValue>,
    after_unknown: Option<&'a RawValue>,
    before_sensitive: Option<&'a RawValue>,
    after_sensitive: Option<&'a RawValue>,
    pub replace_paths: Option<&'a RawValue>,
    pub importing: Option<&'a RawValue>,
    pub before_identity: Option<&'a RawValue>,
    pub after_identity: Option<&'a RawValue>,
    /// What the rest of a plan without masks says about an output.
    #[serde(skip)]
    is_sensitive_output: bool,
}

/// Both sides of a change in the clear, with sorted keys. Print them only through a [`Redactor`](super::Redactor).
pub struct Change {
    pub before: Value,
    /// Holds [`Value::Unknown`] wherever the plan says so.
    pub after: Value,
    /// The sensitivity masks of the two sides: `true` covers all below it.
    pub masks: [Value; 2],
}

impl Change {
    /// Whether a mask covers the attribute at a dotted path, in any of the blocks on the way.
    pub fn marks(&self, pattern: &str) -> bool {
        fn covers(mask: &Value, path: &[&str]) -> bool {
            match (mask, path) {
                (Value::List(flags), _) => flags.iter().any(|flag| covers(flag, path)),
                (Value::Map(_), [first, below @ ..]) => covers(mask.at(first), below),
                _ => is_marked(mask),
            }
        }
        self.masks.iter().any(|mask| covers(mask, &pattern.split('.').collect::<Vec<_>>()))
    }
}

impl RawChange<'_> {
    pub fn action(&self) -> Action {
        self.actions.0
    }

    /// `None` unless this is a replacement.
    pub fn old_object(&self) -> Option<OldObject> {
        self.actions.1
    }

    /// `place` names the change in an error.
    pub fn values(&self, place: &str) -> Result<Change, ReadError> {
        let mask = |raw| if marks_anything(raw) { decode_value(raw, place) } else { Ok(Value::Null) };
        let mut after = decode_value(self.after, place)?;
        mark_unknown(&mut after, &mask(self.after_unknown)?);
        let masks = if self.is_sensitive_output {
            [true.into(), true.into()]
        } else {
            [mask(self.before_sensitive)?, mask(self.after_sensitive)?]
        };
        Ok(Change { before: decode_value(self.before, place)?, after, masks })
    }

    /// True if the two are written alike, as most are in two plans of one state. It decodes nothing.
    pub fn has_same_text(&self, other: &RawChange<'_>) -> bool {
        let own = [self.before, self.after, self.after_unknown, self.before_sensitive, self.after_sensitive];
        let other =
            [other.before, other.after, other.after_unknown, other.before_sensitive, other.after_sensitive];
        own.map(|raw| raw.map(RawValue::get)) == other.map(|raw| raw.map(RawValue::get))
    }

    /// The stored side alone; null if it cannot be read.
    pub fn stored(&self) -> Value {
        decode(self.before)
    }

    /// The planned value with all that is known left out, or null in a list.
    pub fn unknown_parts(&self, place: &str) -> Result<Value, ReadError> {
        let mut parts = Value::Null;
        mark_unknown(&mut parts, &decode_value(self.after_unknown, place)?);
        Ok(parts)
    }

    /// False when nothing here is sensitive. It decodes nothing.
    pub fn may_be_sensitive(&self) -> bool {
        self.has_marks() || self.lacks_masks()
    }

    /// Whether the plan itself marks anything here as sensitive.
    pub fn has_marks(&self) -> bool {
        marks_anything(self.before_sensitive) || marks_anything(self.after_sensitive)
    }

    fn lacks_masks(&self) -> bool {
        self.before_sensitive.is_none() && self.after_sensitive.is_none()
    }

    /// Whether both sides say what is sensitive, and something is.
    pub fn may_change_marks(&self) -> bool {
        self.before_sensitive.is_some() && self.after_sensitive.is_some() && self.has_marks()
    }

    /// False when every planned value is known. It decodes nothing.
    pub fn may_be_unknown(&self) -> bool {
        marks_anything(self.after_unknown)
    }
}
