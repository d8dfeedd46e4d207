//! Firewall rules, as tests of a packet's direction, protocol, addresses and ports.

mod aws;
mod azure;
mod google;
mod packet;

use packet::{FLOW, Flow, SOURCE};

use super::rows::Row;
use super::{Assessment, Direction, RemarkKind, Sides, grant};
use crate::region::{Effect, Gain, Member, Rule, Test};
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    SecurityGroup,
    SecurityGroupRule,
    VpcRule(Flow),
    NetworkAcl,
    NetworkAclRule,
    GoogleFirewall,
    GooglePolicyRule,
    AzureGroup,
    AzureRule,
    AzureCollection,
    AzureRange,
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "security-group" => Self::SecurityGroup,
            "security-group-rule" => Self::SecurityGroupRule,
            "vpc-ingress-rule" => Self::VpcRule(Flow::In),
            "vpc-egress-rule" => Self::VpcRule(Flow::Out),
            "network-acl" => Self::NetworkAcl,
            "network-acl-rule" => Self::NetworkAclRule,
            "google-firewall" => Self::GoogleFirewall,
            "google-policy-rule" => Self::GooglePolicyRule,
            "azure-group" => Self::AzureGroup,
            "azure-rule" => Self::AzureRule,
            "azure-collection" => Self::AzureCollection,
            "azure-range" => Self::AzureRange,
            _ => return None,
        })
    }

    /// `None` if it is not known how many rules there are, what one does, or in which order they come.
    fn rules(self, row: &Row, resource: &Value) -> Option<Vec<Rule>> {
        match self {
            Self::SecurityGroup => aws::security_group(resource, row.attribute()),
            Self::SecurityGroupRule => Some(vec![aws::security_group_rule(resource)?]),
            Self::VpcRule(flow) => Some(vec![aws::vpc_rule(resource, flow)]),
            Self::NetworkAcl => aws::network_acl(resource, row.attribute()),
            Self::NetworkAclRule => Some(vec![aws::network_acl_rule(resource)?]),
            Self::GoogleFirewall => google::firewall(resource),
            Self::GooglePolicyRule => google::policy_rule(resource),
            Self::AzureGroup => azure::group(resource),
            Self::AzureRule => Some(vec![azure::rule(resource)?]),
            Self::AzureCollection => azure::collection(resource),
            Self::AzureRange => Some(vec![azure::range(resource, &row.attributes)]),
        }
    }

    /// Whether the resource is one rule among others that it does not show.
    fn is_one_of_many(self) -> bool {
        matches!(
            self,
            Self::NetworkAclRule
                | Self::GoogleFirewall
                | Self::GooglePolicyRule
                | Self::AzureRule
                | Self::AzureCollection
        )
    }
}

pub fn assess(kind: Kind, row: &Row, sides: Sides) -> Assessment {
    let found = grant::compare(sides, |resource| kind.rules(row, resource), remark_on_internet);
    if !kind.is_one_of_many() {
        return found;
    }
    let first_rule = |side: Option<&Value>| kind.rules(row, side?)?.into_iter().next();
    match (first_rule(sides.before), first_rule(sides.after)) {
        (Some(old), Some(new)) if old.effect == new.effect && old.priority != new.priority => {
            let comes_earlier = new.priority < old.priority;
            if comes_earlier == (new.effect == Effect::Allow) {
                found.at_least(Direction::Unknown).with(RemarkKind::PassesOtherRules, None)
            } else {
                found.at_least(Direction::Narrower)
            }
        }
        _ => found,
    }
}

/// Only traffic that comes in counts: nearly every group lets all traffic out.
fn remark_on_internet(gain: &Gain, assessment: &mut Assessment) {
    let inward = Test::of(FLOW, Flow::In.member());
    let is_open = match gain.region().test(SOURCE) {
        None => gain.includes(&[inward]),
        Some(sources) => {
            let is_internet = |it: &&Member| it.is_whole_internet() || it.head() == azure::INTERNET;
            let mut open = sources.set.members().iter().filter(is_internet);
            open.any(|member| gain.includes(&[inward.clone(), sources.only(member)]))
        }
    };
    if is_open {
        assessment.remark(RemarkKind::WholeInternet, None);
    }
}
