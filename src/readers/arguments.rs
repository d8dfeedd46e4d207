//! What a value's arrival in a resource argument means, by the catalogue.

use std::path::Path;
use std::rc::Rc;

use super::tracer::Frontier;
use super::{
    Change, Effect, Passage, Pin, Reason, Role, Route, Source, Step, Tracer, position_in_policy, uses_of,
};
use crate::catalog::{Holds, Rewrite, Row, Traits, Version, organizations_type_is_iam, provider_of};
use crate::lang::Argument;
use crate::syntax::Node;
use crate::workspace::{Module, Site};

/// What an existing resource holds after the change is applied.
pub(super) enum Stored {
    AsBefore,
    Anew,
}

/// An argument, with the module and the file that it is written in.
pub(super) struct Target<'r, 'a> {
    pub module: &'r Rc<Module<'a>>,
    pub file: &'r Path,
    pub argument: &'r Argument<'r>,
}

impl Target<'_, '_> {
    fn name(&self) -> String {
        format!("{}.{}", self.argument.resource, self.argument.path)
    }

    /// The steps from the resource to a value that has these steps within the argument.
    fn within_resource(&self, mut steps: Vec<Step>) -> Vec<Step> {
        for (depth, segment) in self.argument.path.rsplit('.').enumerate() {
            if depth > 0 {
                steps.push(Step::Item);
            }
            steps.push(key(segment));
        }
        steps
    }

    fn may_be_iam_organizations_policy(&self) -> bool {
        let merged = self.module.merged_blocks(&self.argument.resource);
        let types =
            merged.iter().map(Site::node).chain([self.argument.block]).filter_map(|it| it.attribute("type"));
        types.filter_map(Node::constant_string).all(|policy_type| organizations_type_is_iam(&policy_type))
    }
}

impl<'a> Tracer<'a> {
    pub(super) fn arrive_at_argument(
        &self,
        frontier: &mut Frontier<'a>,
        target: &Target<'_, 'a>,
        mut route: Route,
    ) {
        let as_given = route.clone();
        let row = self.row(target.argument, &mut route.flow.steps);
        let steps = &mut route.flow.steps;
        let role = match row.map(|row| row.holds) {
            Some(Holds::OrganizationsPolicy) if !target.may_be_iam_organizations_policy() => None,
            Some(Holds::Policy | Holds::OrganizationsPolicy) => position_in_policy(steps).map(Role::Policy),
            Some(Holds::DocumentSet) => steps.is_empty().then_some(Role::DocumentSet),
            Some(Holds::Sorted | Holds::Acl) => steps.is_empty().then_some(Role::List),
            Some(Holds::AzureParameterValues | Holds::BackupSchedule) => {
                (steps.is_empty() && route.change == Change::Content).then_some(Role::Setting)
            }
            Some(holds @ (Holds::DocumentValues | Holds::DocumentStatements)) => {
                if holds == Holds::DocumentValues {
                    frontier.readers.is_rendered |= !as_given.flow.is_read_back();
                    steps.extend([Step::AnyKey, Step::AnyKey, key("Condition"), Step::Item]);
                }
                steps.extend([key("Statement"), Step::Encoded]);
                return self.follow_rendered(frontier, target, route);
            }
            Some(Holds::Template) if steps.ends_with(&[Step::Encoded]) => {
                route.flow.passage |= Passage::FAR;
                frontier.readers.is_in_template = true;
                return self.follow_results(frontier, target, &["rendered"], route);
            }
            Some(Holds::MergedDocuments) if steps.ends_with(&[Step::Encoded, Step::Item]) => {
                steps.pop();
                return self.follow_merged(frontier, target, route);
            }
            Some(Holds::MergedDocument) if steps.ends_with(&[Step::Encoded]) => {
                return self.follow_merged(frontier, target, route);
            }
            _ => None,
        };
        match (row, role) {
            _ if as_given.flow.is_read_back() && target.argument.is_meta() => {}
            _ if as_given.flow.source == Source::StoredText => self.read_back(frontier, target, as_given),
            (Some(row), Some(role)) => self.arrive_at_row(frontier, target, row, role, as_given),
            _ if as_given.is_invisible() => {}
            (Some(row), None) if matches!(row.holds, Holds::Policy | Holds::DocumentSet) => {
                frontier.readers.forbid(|| Reason::UnknownPlace(target.name()));
            }
            _ => frontier.readers.forbid(|| Reason::UnknownArgument(target.name())),
        }
    }

    fn arrive_at_row(
        &self,
        frontier: &mut Frontier<'a>,
        target: &Target<'_, 'a>,
        row: &Row,
        role: Role,
        route: Route,
    ) {
        let Target { module, argument, .. } = target;
        if row.holds == Holds::Acl
            && let Some(entity) = self.repeated_entity(module, &argument.resource, argument.member)
        {
            frontier.readers.forbid(|| Reason::RepeatedEntity { acl: target.name(), entity });
        }
        if row.holds == Holds::Acl && route.flow.is_mapped {
            frontier.readers.forbid(|| Reason::MappedAcl(target.name()));
        }
        frontier.readers.is_acl |= row.holds == Holds::Acl;
        match self.weigh(frontier, module, &|| target.name(), row, role, route) {
            Some((Stored::AsBefore, route)) => self.read_back(frontier, target, route),
            Some((Stored::Anew, route)) => self.follow_update(frontier, target, route),
            None => {}
        }
    }

    /// Records what the change plans in an argument with this row. Returns the route to its own readers, if they matter.
    pub(super) fn weigh(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Module<'a>,
        name: &dyn Fn() -> String,
        row: &Row,
        role: Role,
        route: Route,
    ) -> Option<(Stored, Route)> {
        let readers = &mut frontier.readers;
        if !route.only_vetoes {
            readers.add_role(role, row.traits);
        }
        if route.change == Change::Spelling && row.traits == Traits::empty() {
            readers.forbid(|| Reason::KeepsSpelling(name()));
            return None;
        }
        if role == Role::DocumentSet {
            return None;
        }
        frontier.uses_module = true;
        if route.is_invisible() {
            return None;
        }
        let provider = provider_of(&row.resource_type);
        let depends_on_version =
            route.searches_repository && row.older.is_some() && !route.flow.is_read_back();
        let version = if depends_on_version { self.workspace.newest_version(module, provider) } else { None };
        let rewrite = row.rewrite_on(version);
        let pin = || {
            version
                .filter(|_| rewrite != row.rewrite)
                .map(|version| Pin { provider: provider.into(), version })
        };
        match (rewrite, route.change) {
            _ if version == Some(Version::UNREADABLE) => {
                readers.forbid(|| Reason::UnreadablePin { provider: provider.into() });
            }
            (Rewrite::None | Rewrite::NoneOrReplace, Change::Order | Change::Spelling) => {
                if route.searches_repository && !row.is_set {
                    return Some((Stored::AsBefore, route));
                }
            }
            (Rewrite::None | Rewrite::Update, _) => {
                readers.raise(Effect::Update, || Reason::PlansUpdate(name(), pin()));
                return Some((Stored::Anew, Route { only_vetoes: true, ..route }));
            }
            _ => readers.forbid(|| Reason::PlansReplacement(name(), pin())),
        }
        None
    }

    /// An update stores the new text, so whoever reads the attribute or a revision sees it too.
    fn follow_update(&self, frontier: &mut Frontier<'a>, target: &Target<'_, 'a>, mut route: Route) {
        let resource_type = target.argument.resource.resource_type();
        for revision in self.catalog.rows_of(&resource_type).filter(|row| row.holds == Holds::Computed) {
            let mut route = route.clone();
            route.flow.steps = vec![Step::Derived, key(&revision.attribute)];
            self.follow_resource(frontier, target, route);
        }
        route.flow.steps = target.within_resource(route.flow.steps);
        self.follow_resource(frontier, target, route);
    }

    /// An existing resource keeps its old text, but a new one has the source's: `jsondecode(self.policy)` sees it.
    fn read_back(&self, frontier: &mut Frontier<'a>, target: &Target<'_, 'a>, route: Route) {
        let mut route = route.read_back();
        route.flow.steps = target.within_resource(route.flow.steps);
        self.follow_resource(frontier, target, route.clone());
        if target.argument.resource.scope == "terraform_data" && target.argument.path == "input" {
            route.flow.steps.pop();
            route.flow.steps.push(key("output"));
            self.follow_resource(frontier, target, route);
        }
    }

    /// Follows an attribute of the target's resource, both through its name and through `self`.
    fn follow_resource(&self, frontier: &mut Frontier<'a>, target: &Target<'_, 'a>, mut route: Route) {
        let Target { module, file, argument } = target;
        let merged = module.merged_blocks(&argument.resource);
        let blocks = || merged.iter().map(Site::node).chain([argument.block]);
        for own in blocks().flat_map(|block| uses_of("self", block)) {
            let mut route = route.clone();
            route.flow.was_referenced = true;
            let exit = route.flow.climb(own, None);
            self.arrive(frontier, module, file, &exit, route);
        }
        route.flow.steps.extend(blocks().find_map(instance_step));
        frontier.follow(module, argument.resource.clone(), route);
    }

    /// The data source reads and prints a merged document again, and treats some spellings differently.
    fn follow_merged(&self, frontier: &mut Frontier<'a>, target: &Target<'_, 'a>, route: Route) {
        if !route.only_vetoes {
            frontier.readers.merged_at = frontier.readers.merged_at.or(position_in_policy(&route.flow.steps));
        }
        if route.change == Change::Spelling {
            frontier
                .readers
                .forbid(|| Reason::MergedByDocument(target.argument.resource.clone().into_owned()));
        }
        self.follow_rendered(frontier, target, route);
    }

    /// Follows the JSON that an `aws_iam_policy_document` makes of the value.
    fn follow_rendered(&self, frontier: &mut Frontier<'a>, target: &Target<'_, 'a>, mut route: Route) {
        route.flow.has_effect = true;
        self.follow_results(frontier, target, &["json", "minified_json"], route);
    }

    /// Follows the attributes in which a data source hands the text on.
    fn follow_results(
        &self,
        frontier: &mut Frontier<'a>,
        target: &Target<'_, 'a>,
        results: &[&str],
        route: Route,
    ) {
        for output in results {
            let mut route = route.clone();
            route.flow.steps.push(key(output));
            self.follow_resource(frontier, target, route);
        }
        // The id is a hash of the JSON, and the argument itself can be read back.
        for output in ["id", target.argument.path.split('.').next().unwrap_or_default()] {
            let mut route = route.clone();
            route.flow.steps = vec![Step::Derived, key(output)];
            self.follow_resource(frontier, target, route);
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

/// The step from a block with `count` or `for_each` to one of its instances.
pub(super) fn instance_step(block: Node<'_>) -> Option<Step> {
    let step = |name, step| block.attribute(name).map(|_| step);
    step("count", Step::Instance).or_else(|| step("for_each", Step::AnyKey))
}
