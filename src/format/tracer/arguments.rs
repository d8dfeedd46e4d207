//! What a value's arrival in a resource argument means, by the catalogue.

use std::rc::Rc;

use super::{Frontier, Route, Tracer, position_in_policy};
use crate::catalog::{Holds, Rewrite, Row, Traits, Version, organizations_type_is_iam, provider_of};
use crate::format::readers::{Change, Effect, Role};
use crate::module::{Argument, Module, Step, has_instances};

impl<'a> Tracer<'a> {
    pub(super) fn arrive_at_argument(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        argument: &Argument<'_>,
        mut route: Route,
    ) {
        let is_invisible = route.flow.became_set && route.change == Change::Order;
        let stored_steps = route.flow.steps.clone();
        let row = self.row(argument, &mut route.flow.steps);
        let name = || format!("{}.{}", argument.resource, argument.path);
        let steps = &mut route.flow.steps;
        let role = match row.map(|row| row.holds) {
            Some(Holds::OrganizationsPolicy) if !may_be_iam_organizations_policy(argument) => None,
            Some(Holds::Policy | Holds::OrganizationsPolicy) => position_in_policy(steps).map(Role::Policy),
            Some(Holds::DocumentSet) => steps.is_empty().then_some(Role::DocumentSet),
            Some(Holds::Sorted | Holds::Acl) => steps.is_empty().then_some(Role::List),
            Some(Holds::AzureParameterValues | Holds::BackupSchedule) => {
                (steps.is_empty() && route.change == Change::Content).then_some(Role::Setting)
            }
            Some(holds @ (Holds::DocumentValues | Holds::DocumentStatements)) => {
                if holds == Holds::DocumentValues {
                    frontier.readers.is_rendered = true;
                    steps.extend([Step::AnyKey, Step::AnyKey, key("Condition"), Step::Item]);
                }
                steps.extend([key("Statement"), Step::Encoded]);
                return follow_rendered(frontier, module, argument, route);
            }
            Some(Holds::MergedDocuments) if steps.ends_with(&[Step::Encoded, Step::Item]) => {
                steps.pop();
                return follow_merged(frontier, module, argument, route);
            }
            Some(Holds::MergedDocument) if steps.ends_with(&[Step::Encoded]) => {
                return follow_merged(frontier, module, argument, route);
            }
            _ => None,
        };
        let (Some(row), Some(role)) = (row, role) else {
            if !is_invisible {
                frontier.readers.forbid(|| format!("{} is not known to ignore such a change", name()));
            }
            return;
        };
        if !route.only_vetoes {
            frontier.readers.add_role(role, row.traits);
        }
        if route.change == Change::Spelling && row.traits == Traits::NONE {
            // No respelling can follow, so the provider's version need not be looked up.
            return frontier.readers.forbid(|| format!("{} keeps what it is sent", name()));
        }
        if row.holds == Holds::Acl
            && let Some(entity) = self.repeated_entity(module, &argument.resource, argument.member)
        {
            frontier.readers.forbid(|| format!("{} names `{entity}` twice", name()));
        }
        let provider = provider_of(&argument.resource.scope);
        let version = row.older.and_then(|_| self.workspace.newest_version(module, provider));
        frontier.uses_module |= row.older.is_some() || row.holds == Holds::Acl;
        if version == Some(Version::UNREADABLE) {
            return frontier
                .readers
                .forbid(|| format!("a file that may pin the {provider} provider cannot be read"));
        }
        let rewrite = row.rewrite_on(version);
        let on_version = || {
            version.filter(|_| rewrite != row.rewrite).map(|version| format!(" with {provider} {version}"))
        };
        let reason = |what: &str| format!("{} would plan {what}{}", name(), on_version().unwrap_or_default());
        match (rewrite, route.change) {
            _ if role == Role::DocumentSet => {}
            (Rewrite::None | Rewrite::NoneOrReplace, Change::Order | Change::Spelling) => {}
            (Rewrite::None | Rewrite::Update, _) => {
                frontier.readers.raise(Effect::Update, || reason("an update"));
                // The update stores the new text, so whoever reads the attribute or a revision sees it too.
                for revision in self
                    .catalog
                    .rows_of(&argument.resource.resource_type())
                    .filter(|row| row.holds == Holds::Computed)
                {
                    let mut route = Route { only_vetoes: true, ..route.clone() };
                    route.flow.steps = vec![Step::Derived, key(&revision.attribute)];
                    follow_resource(frontier, module, argument, route);
                }
                route.flow.steps = stored_steps;
                for (depth, segment) in argument.path.rsplit('.').enumerate() {
                    route
                        .flow
                        .steps
                        .extend((depth > 0).then_some(Step::Item).into_iter().chain([key(segment)]));
                }
                follow_resource(frontier, module, argument, Route { only_vetoes: true, ..route });
            }
            _ => frontier.readers.forbid(|| reason("a replacement")),
        }
    }

    /// The argument's row. Where nested blocks are written as a list of objects, the outer steps are part of its path.
    fn row(&self, argument: &Argument<'_>, steps: &mut Vec<Step>) -> Option<&'a Row> {
        let resource_type = argument.resource.resource_type();
        let mut path = argument.path.clone();
        loop {
            let row = self.catalog.row(&resource_type, &path);
            if row.is_some() {
                return row;
            }
            match steps.pop()? {
                Step::Item => {
                    let Step::Key(key) = steps.pop()? else { return None };
                    path = format!("{path}.{key}");
                }
                Step::Key(key) => path = format!("{path}.{key}"),
                _ => return None,
            }
        }
    }
}

fn key(name: &str) -> Step {
    Step::Key(name.into())
}

fn may_be_iam_organizations_policy(argument: &Argument<'_>) -> bool {
    let policy_type = argument.block.attribute("type").and_then(|value| value.constant_string());
    policy_type.is_none_or(|policy_type| organizations_type_is_iam(&policy_type))
}

fn follow_resource<'a>(
    frontier: &mut Frontier<'a>,
    module: &Rc<Module<'a>>,
    argument: &Argument<'_>,
    mut route: Route,
) {
    route.flow.steps.extend(has_instances(argument.block).then_some(Step::AnyKey));
    frontier.follow(module, argument.resource.clone(), route);
}

/// The data source reads and prints a merged document again, and treats some spellings differently.
fn follow_merged<'a>(
    frontier: &mut Frontier<'a>,
    module: &Rc<Module<'a>>,
    argument: &Argument<'_>,
    route: Route,
) {
    if !route.only_vetoes {
        frontier.readers.merged_at = frontier.readers.merged_at.or(position_in_policy(&route.flow.steps));
    }
    if route.change == Change::Spelling {
        frontier
            .readers
            .forbid(|| format!("{} merges it, where its spelling can change access", argument.resource));
    }
    follow_rendered(frontier, module, argument, route);
}

/// Follows the JSON that an `aws_iam_policy_document` makes of the value.
fn follow_rendered<'a>(
    frontier: &mut Frontier<'a>,
    module: &Rc<Module<'a>>,
    argument: &Argument<'_>,
    mut route: Route,
) {
    route.flow.has_effect = true;
    for output in ["json", "minified_json"] {
        let mut route = route.clone();
        route.flow.steps.push(key(output));
        follow_resource(frontier, module, argument, route);
    }
    // The id is a hash of the JSON, and the argument itself can be read back.
    for output in ["id", argument.path.split('.').next().unwrap_or_default()] {
        let mut route = route.clone();
        route.flow.steps = vec![Step::Derived, key(output)];
        follow_resource(frontier, module, argument, route);
    }
}
