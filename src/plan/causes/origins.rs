//! Whether the unknown parts of a statement will come back as the values that they replace.

use super::reads::Template;
use super::resolver::Resolver;
use crate::tfjson::{Action, Instance, ReadError};
use crate::value::Value;

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outlook {
    Differs,
    Open,
    Returns,
}

/// What a search found out about the unknown parts of an argument.
#[derive(Default)]
pub struct Traced<'a> {
    /// The attributes of managed resources that they come from.
    pub attributes: Vec<(Instance<'a>, String)>,
    /// The templates that were passed on the way.
    pub templates: Vec<Template>,
    /// They may also come from something else: a data source, a function, or what the plan leaves out.
    pub is_partial: bool,
    /// A function on the way, such as `format`, may have made other text of them, or they only choose a value.
    pub is_transformed: bool,
    /// An expression on the way is known only from the plan, which leaves out the text around a reference.
    pub lacks_source: bool,
}

/// An old value that an unknown part stands in for.
pub struct Replaced<'v> {
    pub value: &'v Value,
    /// A whole list is unknown, which may hide known values as well.
    pub is_in_unknown_list: bool,
}

/// Where the unknown parts of one statement come from.
pub struct UnknownParts {
    origins: Vec<UnknownSource>,
    templates: Vec<Template>,
    is_partial: bool,
    is_transformed: bool,
    pub lacks_source: bool,
    /// They were traced for all statements at once, as for a `dynamic` block, so some may feed only others.
    is_shared: bool,
}

impl UnknownParts {
    pub fn new<'a>(resolver: &Resolver<'a>, traced: Traced<'a>, is_shared: bool) -> Result<Self, ReadError> {
        let origins =
            traced.attributes.iter().map(|(instance, name)| UnknownSource::new(resolver, instance, name));
        let origins = origins.collect::<Result<Vec<_>, _>>()?;
        let Traced { templates, is_partial, is_transformed, lacks_source, .. } = traced;
        Ok(Self {
            is_partial: is_partial || origins.is_empty(),
            origins,
            templates,
            is_transformed,
            lacks_source,
            is_shared,
        })
    }

    pub fn outlook(&self, replaced: &[Replaced<'_>]) -> Outlook {
        let mut worst = if self.is_partial || self.is_transformed { Outlook::Open } else { Outlook::Returns };
        let mut best_of_origin = vec![Outlook::Differs; self.origins.len()];
        for Replaced { value, is_in_unknown_list } in replaced {
            let mut best = if self.is_partial { Outlook::Open } else { Outlook::Differs };
            for (origin, best_of_origin) in self.origins.iter().zip(&mut best_of_origin) {
                let outlook =
                    value.as_str().map_or(Outlook::Open, |old| origin.outlook(old, &self.templates));
                best = best.max(outlook);
                *best_of_origin = outlook.max(*best_of_origin);
            }
            // `compact([aws_iam_role.app.arn, "*"])` is unknown as a whole, and gives more than the ARN back.
            worst = worst.min(if *is_in_unknown_list { Outlook::Open } else { best });
        }
        for best in best_of_origin {
            worst = worst.min(if self.is_shared { best.max(Outlook::Open) } else { best });
        }
        // `"${aws_s3_bucket.b.arn}/*"` does not come back as the bare ARN, and nor does `"${var.arn}/*"`.
        let gives_old_value = |template: &Template| {
            replaced.iter().filter_map(|old| old.value.as_str()).any(|old| template.filling(old).is_some())
        };
        if !self.templates.iter().all(gives_old_value) {
            worst = worst.min(Outlook::Open);
        }
        worst
    }
}

/// An unknown attribute of a managed resource.
struct UnknownSource {
    resource_type: String,
    action: Action,
    planned: Value,
    /// What the attribute was, here or in a resource of this type that goes away, and whether it returns.
    predecessors: Vec<(String, bool)>,
    /// What the attribute is in the resources of this type that live on.
    taken: Vec<String>,
}

impl UnknownSource {
    fn new<'a>(resolver: &Resolver<'a>, instance: Instance<'a>, attribute: &str) -> Result<Self, ReadError> {
        let (planned, action) = (instance.values()?.after, instance.change.action());
        let (mut predecessors, mut taken) = (Vec::new(), Vec::new());
        for (other, before) in resolver.existing_of_type(&instance.resource_type)?.iter() {
            let Some(old) = before.at(attribute).as_str().filter(|old| !old.is_empty()) else { continue };
            if other.address == instance.address || other.change.action() == Action::Delete {
                let is_kept = other.address == instance.address && action == Action::Update;
                let is_identifier = is_kept && matches!(attribute, "arn" | "id");
                let returns = (is_identifier || ends_with_argument(old, &planned))
                    && !holds_changed_argument(old, before, &planned);
                predecessors.push((old.to_owned(), returns));
            } else {
                taken.push(old.to_owned());
            }
        }
        let resource_type = instance.resource_type.to_string();
        Ok(Self { resource_type, action, planned, predecessors, taken })
    }

    fn outlook(&self, old: &str, templates: &[Template]) -> Outlook {
        let is_rebuilt_from = |value: &str| {
            old == value || templates.iter().any(|template| template.filling(old) == Some(value))
        };
        let is_taken = self.taken.iter().any(|value| value == old);
        let mut predecessors = self.predecessors.iter();
        if predecessors.clone().any(|(value, returns)| *returns && is_rebuilt_from(value)) {
            Outlook::Returns
        } else if predecessors.any(|(value, _)| value == old || (!is_taken && has_part(old, value))) {
            Outlook::Open
        } else if is_taken {
            Outlook::Differs
        } else if self.action == Action::Update || self.may_be_named_by(old) {
            Outlook::Open
        } else {
            Outlook::Differs
        }
    }

    /// Whether a value that the plan has no owner for may have named this resource ahead of its creation.
    fn may_be_named_by(&self, old: &str) -> bool {
        let old = old.trim_end_matches(['*', '/', ':']);
        let is_of_this_kind = match old.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", _, "iam", _, _, resource] => {
                self.resource_type.strip_prefix("aws_iam_") == resource.split('/').next()
            }
            ["arn", _, service, ..] => self.resource_type.split('_').any(|word| word == service),
            _ => true,
        };
        is_of_this_kind
            && ends_with_argument(old, &self.planned)
            && !self.taken.iter().any(|taken| taken == old)
    }
}

/// Whether `part` stands in `text` other than as a piece of a longer name.
fn has_part(text: &str, part: &str) -> bool {
    let continues_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    text.match_indices(part).any(|(at, _)| {
        let runs_in = text[..at].ends_with(char::is_alphanumeric) && part.starts_with(continues_name);
        let runs_on = text[at + part.len()..].starts_with(continues_name) && part.ends_with(continues_name);
        !runs_in && !runs_on
    })
}

/// An ARN that ends with the resource's name can be foreseen. One that ends with a generated id cannot.
fn ends_with_argument(value: &str, planned: &Value) -> bool {
    planned.children().filter_map(Value::as_str).filter(|argument| !argument.is_empty()).any(|argument| {
        let head = value.strip_suffix(argument);
        head.is_some_and(|head| head.is_empty() || head.ends_with([':', '/']) || argument.starts_with('/'))
    })
}

/// Whether `value` was built from an argument that changes, such as a name, a path or a region.
fn holds_changed_argument(value: &str, before: &Value, planned: &Value) -> bool {
    before.members().iter().any(|(name, old)| match (old.as_str(), planned.at(name).as_str()) {
        (Some(old), Some(new)) => !old.is_empty() && old != new && has_part(value, old),
        _ => false,
    })
}
