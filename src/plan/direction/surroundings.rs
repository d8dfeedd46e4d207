//! What the rest of a plan tells about one change of access: whose account this is, and what an attached policy says.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use crate::access::{Side, account_in};
use crate::tfjson::{Action, Mode, Plan, ResourceChange, data_sources};
use crate::value::Value;

/// The types that are policies to attach, with the attribute that holds the text.
const POLICY_TYPES: [(&str, &str); 2] =
    [("aws_iam_policy", "policy"), ("aws_organizations_policy", "content")];
/// So many resources are asked for their account. It decides no direction, so a large plan need not be decoded whole.
const ASKED_FOR_ACCOUNT: usize = 100;

pub struct Surroundings<'a> {
    plan: &'a Plan<'a>,
    data_sources: OnceCell<DataSources>,
    account: OnceCell<Option<String>>,
    /// By ARN and by id.
    policies: OnceCell<HashMap<String, &'a ResourceChange<'a>>>,
}

#[derive(Default)]
struct DataSources {
    accounts: HashSet<String>,
    /// By ARN.
    policies: HashMap<String, Value>,
}

impl<'a> Surroundings<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, data_sources: OnceCell::new(), account: OnceCell::new(), policies: OnceCell::new() }
    }

    /// The AWS account that the plan changes, if all that tells of one agrees.
    pub fn account(&self) -> Option<&str> {
        let find = || {
            let is_existing = |it: &&ResourceChange<'_>| {
                it.mode == Mode::Managed
                    && it.resource_type.starts_with("aws_")
                    && it.change.action() != Action::Create
            };
            let mut accounts = HashSet::default();
            for resource in self.plan.changes.iter().filter(is_existing).take(ASKED_FOR_ACCOUNT) {
                let before = resource.values().ok()?.before;
                accounts.extend(before.at("arn").as_str().and_then(account_in).map(str::to_owned));
            }
            if accounts.is_empty() {
                accounts.clone_from(&self.data_sources().accounts);
            }
            if accounts.len() == 1 { accounts.into_iter().next() } else { None }
        };
        self.account.get_or_init(find).as_deref()
    }

    pub fn policy_text(&self, side: Side, name: &str) -> Option<Value> {
        match self.policies().get(name) {
            Some(policy) => text_of(policy, side),
            None => self.data_sources().policies.get(name).cloned(),
        }
    }

    fn policies(&self) -> &HashMap<String, &'a ResourceChange<'a>> {
        self.policies.get_or_init(|| {
            let mut policies = HashMap::default();
            for resource in self.plan.changes.iter().filter(|it| text_attribute(it).is_some()) {
                let Ok(change) = resource.values() else { continue };
                let names =
                    [&change.before, &change.after].into_iter().flat_map(|it| [it.at("arn"), it.at("id")]);
                policies.extend(names.filter_map(Value::as_str).map(|name| (name.to_owned(), resource)));
            }
            policies
        })
    }

    fn data_sources(&self) -> &DataSources {
        self.data_sources.get_or_init(|| {
            let mut found = DataSources::default();
            for (address, instances) in data_sources(self.plan.prior_state) {
                let resource_type = address.rsplit('.').nth(1).unwrap_or_default();
                for (_, values) in instances {
                    let text = |name| values.at(name).as_str().map(str::to_owned);
                    match resource_type {
                        "aws_caller_identity" => found.accounts.extend(text("account_id")),
                        "aws_iam_policy" => {
                            found.policies.extend(text("arn").zip(values.get("policy").cloned()))
                        }
                        _ => {}
                    }
                }
            }
            found
        })
    }
}

fn text_attribute(resource: &ResourceChange<'_>) -> Option<&'static str> {
    let listed = POLICY_TYPES.iter().find(|(name, _)| *name == resource.resource_type);
    listed.filter(|_| resource.deposed.is_none()).map(|(_, attribute)| *attribute)
}

/// The text that a policy has on one side, if it is known.
pub fn text_of(policy: &ResourceChange<'_>, side: Side) -> Option<Value> {
    let attribute = text_attribute(policy)?;
    let change = policy.values().ok()?;
    let values = if side == Side::Before { &change.before } else { &change.after };
    let text = Value::from(values.at(attribute).as_str()?);
    Some(if change.marks(attribute) { Value::Secret(Box::new(text)) } else { text })
}
