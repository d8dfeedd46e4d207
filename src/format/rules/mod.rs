//! The rules, their texts, and the walk that offers each node to them.

mod changes_every_plan;
mod default_schedule;
mod dropped_condition;
mod duplicate_item;
mod empty_parameters;
mod execute_api;
mod google_owners;
mod lifecycle;
mod missing_version;
mod order;
mod quoted_value;
mod repeated_key;
mod second_owner;
mod single_value;
mod statement_order;

use std::fmt;

use super::context::{Context, is_list_of_values};
use super::obstacle::Obstacle;
use super::relevance::is_known_resource;
use crate::catalog::Holds;
use crate::iam::Position;
use crate::lang::Argument;
use crate::readers::{Change, Flow, Step};
use crate::syntax::{Dialect, Kind, Node, Tree};
use crate::text::{Span, uses_shortcuts};

/// Each rule with its name and the kinds of argument that it looks at. A file with none of those is not parsed.
macro_rules! rules {
    ($($rule:ident $name:literal [$($holds:ident),*],)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum Rule {
            $(#[serde(rename = $name)] $rule,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$rule => $name,)* }
            }

            pub(super) fn any_looks_at(holds: Holds) -> bool {
                [$($(Holds::$holds,)*)*].contains(&holds)
            }

            /// The rule's documentation in Markdown, which starts with a one-line summary.
            pub fn text(self) -> &'static str {
                match self { $(Self::$rule => include_str!(concat!("text/", $name, ".md")),)* }
            }
        }
    };
}

rules! {
    PolicyOrder "policy-order" [Policy, OrganizationsPolicy, MergedDocuments, MergedDocument, Template],
    DocumentOrder "document-order" [DocumentSet, DocumentValues],
    ListOrder "list-order" [Acl, Sorted],
    SingleValue "single-value" [Policy],
    QuotedValue "quoted-value" [Policy],
    StatementOrder "statement-order" [Policy, OrganizationsPolicy, DocumentStatements],
    DuplicateItem "duplicate-item" [Policy, OrganizationsPolicy, DocumentValues],
    EmptyParameters "empty-parameters" [AzureParameterValues],
    MissingVersion "missing-version" [Policy],
    DefaultSchedule "default-schedule" [BackupSchedule],
    DroppedCondition "dropped-condition" [MergedDocuments, MergedDocument],
    RepeatedKey "repeated-key" [Policy, OrganizationsPolicy, MergedDocuments, MergedDocument],
    ExecuteApiShorthand "execute-api-shorthand" [Policy, DocumentSet],
    ChangesEveryPlan "changes-every-plan" [],
    SecondOwner "second-owner" [],
}

impl Rule {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }

    pub fn is_default(self) -> bool {
        self != Self::StatementOrder
    }

    pub fn sorts_values(self) -> bool {
        matches!(self, Self::PolicyOrder | Self::DocumentOrder | Self::ListOrder)
    }

    pub fn moves_items(self) -> bool {
        self.sorts_values() || self == Self::StatementOrder
    }

    pub fn summary(self) -> &'static str {
        self.text().lines().next().unwrap_or_default()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

pub(super) use changes_every_plan::may_apply_to as may_call_varying_function;

/// Whether a resource of this type may manage what another does.
pub(super) fn may_be_second_owner(resource_type: &str) -> bool {
    second_owner::looks_at(resource_type) || google_owners::looks_at(resource_type)
}

pub(super) fn check_file(cx: &mut Context<'_, '_>, root: Node<'_>) {
    if root.kind() != Kind::Body {
        return check_values(cx, root);
    }
    if cx.enables(Rule::ChangesEveryPlan) && may_call_varying_function(root.source()) {
        root.subtree()
            .filter(|node| node.kind() == Kind::Call)
            .for_each(|call| changes_every_plan::check(cx, call));
    }
    if cx.enables(Rule::SecondOwner) {
        root.blocks("resource").for_each(|block| second_owner::check(cx, block));
        google_owners::check_file(cx, root);
    }
    check_blocks(cx, root);
}

fn check_blocks(cx: &mut Context<'_, '_>, root: Node<'_>) {
    if !uses_shortcuts() {
        root.subtree().for_each(|node| check_argument(cx, node));
        return check_values(cx, root);
    }
    for member in root.members() {
        if member.name() == "check" {
            member.children().last().into_iter().for_each(|body| check_blocks(cx, body));
        } else if is_known_resource(member, cx.catalog()) {
            member.subtree().for_each(|node| check_argument(cx, node));
            check_values(cx, member);
        } else if member.name() == "locals" || cx.has_policy() {
            check_values(cx, member);
        } else {
            check_lists_of_values(cx, member);
        }
    }
}

/// Anything else in this block either ends where no rule looks, or travels too far for its rule.
fn check_lists_of_values(cx: &mut Context<'_, '_>, block: Node<'_>) {
    let is_resource = block.kind() == Kind::Block && matches!(block.name(), "resource" | "data");
    for list in block.subtree().filter(|node| node.kind() == Kind::List) {
        // A list of actions is checked anyway, since `-v` must say why it is left.
        if (!is_resource && is_list_of_values(list)) || order::holds_action(list) {
            check_list(cx, list);
        }
    }
}

/// The rules that start from a resource's argument.
fn check_argument(cx: &mut Context<'_, '_>, node: Node<'_>) {
    match (node.kind(), node.name()) {
        (Kind::Attribute, "role_entity") if cx.enables(Rule::ListOrder) => order::check_acl(cx, node),
        (Kind::Attribute, "parameter_values") if cx.enables(Rule::EmptyParameters) => {
            empty_parameters::check(cx, node)
        }
        (Kind::Block, "rule" | "dynamic") if cx.enables(Rule::DefaultSchedule) => {
            default_schedule::check(cx, node)
        }
        (Kind::Block, "data") if cx.enables(Rule::StatementOrder) => statement_order::check_blocks(cx, node),
        _ => {}
    }
}

/// The rules that start from a literal and ask who reads it.
fn check_values(cx: &mut Context<'_, '_>, top: Node<'_>) {
    for node in top.subtree() {
        match node.kind() {
            Kind::List => check_list(cx, node),
            Kind::Map => {
                repeated_key::check(cx, node);
                missing_version::check(cx, node);
            }
            Kind::Entry => check_entry(cx, node),
            Kind::String | Kind::Heredoc | Kind::Template => {
                execute_api::check(cx, node);
                check_text(cx, node);
            }
            _ => {}
        }
    }
}

fn check_list(cx: &mut Context<'_, '_>, list: Node<'_>) {
    duplicate_item::check(cx, list);
    order::check(cx, list);
    statement_order::check_list(cx, list);
}

fn check_entry(cx: &mut Context<'_, '_>, entry: Node<'_>) {
    let Some(value) = entry.value() else { return };
    let is_candidate = matches!(value.kind(), Kind::List | Kind::Bool | Kind::Number | Kind::Conditional);
    // IAM's keys are capitalised or hold a colon, which spares most maps the tracing.
    let may_be_iam =
        |key: &str| key.starts_with(|first: char| first.is_ascii_uppercase()) || key.contains(':');
    if is_candidate && (entry.key().is_none_or(|key| may_be_iam(&key)) || is_under(entry, "Condition")) {
        quoted_value::check(cx, value);
        single_value::check(cx, value);
        dropped_condition::check(cx, value);
    }
}

/// Checks the JSON that a string spells.
fn check_text(cx: &mut Context<'_, '_>, text: Node<'_>) {
    let is_encoded_expression = || text.only_child().is_some_and(mentions_statement) && !text.may_hold_json();
    if text.tree().dialect() != Dialect::Hcl || !mentions_statement(text) || is_encoded_expression() {
        return;
    }
    match Tree::parse_embedded_json(text) {
        Ok(json) => cx.inside(text, |cx| check_values(cx, json.root())),
        Err(error) if cx.enables(Rule::PolicyOrder) => {
            let as_policy = Flow { steps: vec![Step::Encoded], ..Flow::default() };
            if cx
                .readers_in_module(text, as_policy, Change::Order)
                .any_at(|position| position == Position::Document)
            {
                let masked = if text.child(0).is_some() { " once interpolations are masked" } else { "" };
                let problem = format!("the policy is not JSON{masked} ({error})");
                let fault = Span::new(error.offset, text.span().end());
                if error.is_conflict() {
                    cx.warn(Rule::PolicyOrder, fault, problem);
                } else {
                    cx.leave(Rule::PolicyOrder, fault, &problem, &Obstacle::NotJson);
                }
            }
        }
        Err(_) => {}
    }
}

fn mentions_statement(node: Node<'_>) -> bool {
    crate::text::mentions_statement(node.source())
}

/// Whether `node` is written inside a map entry with this key.
fn is_under(node: Node<'_>, key: &str) -> bool {
    node.ancestors().any(|outer| outer.kind() == Kind::Entry && outer.key().is_some_and(|found| found == key))
}

/// The key or the argument that `node` is written under, for messages.
fn owner(node: Node<'_>) -> String {
    let member = node.ancestors().find(|outer| matches!(outer.kind(), Kind::Entry | Kind::Attribute));
    member.and_then(Node::key).map_or_else(|| "the list".to_owned(), |key| format!("`{key}`"))
}

/// The argument that `member` sets, if the catalogue says that it holds this.
fn argument_holding<'t>(cx: &Context<'_, '_>, member: Node<'t>, holds: Holds) -> Option<Argument<'t>> {
    let argument = Argument::of(member)?;
    (cx.catalog().row(&argument.resource.resource_type(), &argument.path)?.holds == holds).then_some(argument)
}
