//! The one answer to "is this access?", for `plan` and `align`.
//!
//! Rows make it certain: those of `access.tsv`, and the policies and rules of the catalogue. Words only suggest it,
//! since `allow_major_version_upgrade` lets nobody in. A report lists what is certain, and `align` holds back from both.

use std::cell::RefCell;

use foldhash::HashMap;

use super::access_words::{is_access_type, is_policy_text, suggested_kind};
use super::review::rows_of;
use super::{Holds, Property, ProviderFacts, Row, overlap, type_matches};

const TABLE: &str = include_str!("access.tsv");

/// Attributes that say nothing about access, even in a resource that is all about it.
const DESCRIPTIVE: &[&str] = &["arn", "description", "etag", "id", "labels", "tags", "tags_all", "timeouts"];
/// The endings of the names of maps whose keys are the user's: a variable called `role_arn` grants nothing.
const USER_MAPS: &[&str] = &["annotations", "app_settings", "env", "labels", "tags", "tags_all", "variables"];

/// From the gravest to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessKind {
    /// A policy, a binding or an attachment.
    Grant,
    /// A rule or a list that decides which traffic passes.
    Firewall,
    /// A switch that may let someone in, such as `publicly_accessible`.
    Setting,
    /// The role or the service account that a workload runs as.
    RunsAs,
    /// The security groups that a workload belongs to.
    SecurityGroups,
}

impl AccessKind {
    /// Whether it decides who may do what, and not which traffic passes.
    pub fn grants(self) -> bool {
        matches!(self, Self::Grant | Self::RunsAs)
    }

    /// Whether it only names policies and rules that stand elsewhere.
    pub fn is_of_workload(self) -> bool {
        matches!(self, Self::RunsAs | Self::SecurityGroups)
    }

    /// What to call it in a warning.
    pub fn name(self) -> &'static str {
        match self {
            Self::Firewall | Self::SecurityGroups => "a firewall setting",
            Self::Grant | Self::Setting | Self::RunsAs => "an access setting",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    /// False if only the words in a name suggest it.
    pub is_certain: bool,
}

/// The attributes that a row names.
enum Listed {
    All,
    /// A dotted path from the top of the resource.
    Path(String),
    /// A name at any depth, in which `*` stands for any text.
    Anywhere(&'static str),
}

impl Listed {
    fn covers(&self, path: &str) -> bool {
        match self {
            Self::All => !DESCRIPTIVE.iter().any(|name| overlap(name, path)),
            Self::Path(listed) => overlap(listed, path),
            Self::Anywhere(pattern) => {
                path.split('.').take_while(|name| !is_user_map(name)).any(|name| type_matches(pattern, name))
            }
        }
    }
}

fn is_user_map(name: &str) -> bool {
    USER_MAPS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a dotted path leads into a map whose keys are the user's, such as a function's environment.
pub fn is_in_user_map(path: &str) -> bool {
    path.split('.').any(is_user_map)
}

/// What is known about access in one resource type.
pub struct AccessRows {
    resource_type: String,
    /// Each with its kind, unless the words are to tell.
    listed: Vec<(Listed, Option<AccessKind>)>,
    /// A large plan asks about the same few paths many times.
    answers: RefCell<HashMap<String, Option<Access>>>,
}

impl AccessRows {
    /// `rows` are those that the catalogue has for the type.
    pub fn of(resource_type: &str, rows: &[&Row]) -> Self {
        let mut listed = Vec::new();
        for row in rows {
            let kind = match row.holds {
                Holds::SecurityGroupRules => AccessKind::Firewall,
                holds if holds.is(Property::Policy) || holds == Holds::Acl => AccessKind::Grant,
                _ => continue,
            };
            listed.push((Listed::Path(row.attribute.to_string()), Some(kind)));
        }
        for (meaning, attributes) in rows_of(TABLE, resource_type) {
            let kind = match meaning {
                "attached-to" => Some(AccessKind::Grant),
                "runs-as" => Some(AccessKind::RunsAs),
                "security-groups" => Some(AccessKind::SecurityGroups),
                "allow-list" => Some(AccessKind::Firewall),
                _ => None,
            };
            let read = |attribute: &'static str| match attribute.strip_prefix("..") {
                Some(name) => Listed::Anywhere(name),
                None if attribute == "*" => Listed::All,
                None => Listed::Path(attribute.to_owned()),
            };
            listed.extend(attributes.split(' ').map(|attribute| (read(attribute), kind)));
        }
        // No rows can cover every provider, and `acme_firewall_rule` says what it is.
        let is_covered = ProviderFacts::of(resource_type).is_scanned
            || listed.iter().any(|(attributes, _)| !matches!(attributes, Listed::Anywhere(_)));
        if !is_covered && is_access_type(resource_type) {
            listed.push((Listed::All, None));
        }
        // In a resource that is all about access, `role` is what is granted, and not what something runs as.
        listed.sort_by_key(|(attributes, _)| matches!(attributes, Listed::Anywhere(_)));
        Self { resource_type: resource_type.to_owned(), listed, answers: RefCell::default() }
    }

    /// What the attribute at a dotted path without indices has to do with access.
    pub fn at(&self, path: &str) -> Option<Access> {
        if let Some(known) = self.answers.borrow().get(path) {
            return *known;
        }
        let suggested = suggested_kind(&self.resource_type, path);
        let answer = match self.listed.iter().find(|(listed, _)| listed.covers(path)) {
            Some((_, kind)) => {
                Some(Access { kind: kind.or(suggested).unwrap_or(AccessKind::Setting), is_certain: true })
            }
            None => suggested.map(|kind| Access { kind, is_certain: false }),
        };
        self.answers.borrow_mut().insert(path.to_owned(), answer);
        answer
    }

    /// The same, where it is certain.
    pub fn certain_at(&self, path: &str) -> Option<AccessKind> {
        self.at(path).filter(|access| access.is_certain).map(|access| access.kind)
    }

    /// Whether the resource exists to grant or deny access, as an attachment or a firewall rule does.
    pub fn is_all_access(&self) -> bool {
        self.listed.iter().any(|(listed, _)| matches!(listed, Listed::All))
    }

    /// Whether the resource is there for its policies or rules, as a role or a security group is.
    pub fn is_mainly_access(&self) -> bool {
        self.is_all_access() || is_access_type(&self.resource_type)
    }

    /// Whether the attribute holds a policy in a language of its own, such as Cedar or a Redis ACL.
    pub fn is_policy_text(&self, path: &str) -> bool {
        is_policy_text(&self.resource_type, path)
    }
}

#[cfg(test)]
mod tests {
    use super::AccessKind::*;
    use super::{AccessRows, TABLE};

    #[test]
    fn every_line_is_a_row() {
        let meanings = ["access", "attached-to", "allow-list", "runs-as", "security-groups"];
        crate::catalog::review::assert_every_line_is_a_row(TABLE, &meanings);
    }

    #[test]
    fn rows_are_certain_and_words_only_suggest() {
        for (resource_type, path, expected) in [
            ("aws_iam_role", "managed_policy_arns", Some((Grant, true))),
            ("aws_iam_role", "tags.Owner", None),
            ("aws_iam_role_policy_attachment", "role", Some((Grant, true))),
            ("aws_s3_bucket_policy", "bucket", Some((Grant, true))),
            ("aws_lambda_function", "role", Some((RunsAs, true))),
            ("aws_lambda_function", "environment.variables.role_arn", Some((Grant, false))),
            ("aws_ecs_service", "network_configuration.security_groups", Some((SecurityGroups, true))),
            ("aws_ecs_service", "network_configuration.subnets", None),
            ("aws_db_instance", "allow_major_version_upgrade", Some((Firewall, false))),
            ("aws_network_acl", "ingress", Some((Firewall, true))),
            ("aws_security_group", "description", None),
            ("google_project_iam_member", "condition.expression", Some((Grant, true))),
            ("azurerm_key_vault", "access_policy.object_id", Some((Grant, true))),
            ("azurerm_storage_account", "access_tier", None),
            ("acme_firewall_rule", "port", Some((Firewall, true))),
            ("acme_queue", "policy", Some((Grant, false))),
            ("acme_queue", "tags.role", None),
            ("cloudflare_notification_policy", "mechanisms.pagerduty", None),
        ] {
            let found = AccessRows::of(resource_type, &[]).at(path).map(|it| (it.kind, it.is_certain));
            assert_eq!(found, expected, "{resource_type}.{path}");
        }
    }
}
