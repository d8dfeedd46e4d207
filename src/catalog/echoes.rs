//! The attributes in which a resource lists what other resources manage.

/// An attribute of a `parent` resource that reflects resources of the type `owner`.
pub struct Mirror {
    pub parent: &'static str,
    pub attribute: &'static str,
    pub owner: &'static str,
    pub link: Link,
    pub part: Part,
}

/// How an owner names its parent.
#[derive(Clone, Copy)]
pub enum Link {
    /// This attribute of the owner is, or lists, the parent's `id`.
    Id(&'static str),
    Arn(&'static str),
    /// The same for its `name`, which is unique only within one account.
    Name(&'static str),
    /// The owner's `id` is the parent's with `/KIND/NAME` after it.
    AzureChild,
}

/// What one owner is in the attribute.
#[derive(Clone, Copy)]
pub enum Part {
    /// All of it is this document of the owner.
    Document(&'static str),
    /// All of it follows from the owner.
    Derived(Derived),
    /// One of its items is this attribute of the owner.
    Item(&'static str),
    /// One of its blocks has the owner's arguments. The pairs are the names that differ: the block's, then the owner's.
    Block(&'static [(&'static str, &'static str)]),
    /// As `Block`, for a rule of a network ACL that goes in the attribute's direction.
    AclRule,
    /// Some of the sources of its security group rules.
    Permission,
    /// It counts the roles, users or groups that the owners name.
    Count,
}

#[derive(Clone, Copy)]
pub enum Derived {
    BucketVersioning,
    BucketEncryption,
}

use Link::{Arn, AzureChild, Id, Name};
use Part::{AclRule, Block, Count, Document, Item, Permission};

const ROUTE: Part =
    Block(&[("cidr_block", "destination_cidr_block"), ("ipv6_cidr_block", "destination_ipv6_cidr_block")]);
const VERSIONING: Part = Part::Derived(Derived::BucketVersioning);
const ENCRYPTION: Part = Part::Derived(Derived::BucketEncryption);
const GROUP: Link = Id("security_group_id");

const fn mirror(
    parent: &'static str,
    attribute: &'static str,
    owner: &'static str,
    link: Link,
    part: Part,
) -> Mirror {
    Mirror { parent, attribute, owner, link, part }
}

#[rustfmt::skip]
pub const MIRRORS: &[Mirror] = &[
    mirror("aws_iam_role", "inline_policy", "aws_iam_role_policy", Name("role"), Block(&[])),
    mirror("aws_iam_role", "managed_policy_arns", "aws_iam_role_policy_attachment", Name("role"), Item("policy_arn")),
    mirror("aws_iam_role", "managed_policy_arns", "aws_iam_policy_attachment", Name("roles"), Item("policy_arn")),
    mirror("aws_iam_policy", "attachment_count", "aws_iam_role_policy_attachment", Arn("policy_arn"), Count),
    mirror("aws_iam_policy", "attachment_count", "aws_iam_user_policy_attachment", Arn("policy_arn"), Count),
    mirror("aws_iam_policy", "attachment_count", "aws_iam_group_policy_attachment", Arn("policy_arn"), Count),
    mirror("aws_iam_policy", "attachment_count", "aws_iam_policy_attachment", Arn("policy_arn"), Count),

    mirror("aws_kms_key", "policy", "aws_kms_key_policy", Id("key_id"), Document("policy")),
    mirror("aws_kms_key", "policy", "aws_kms_key_policy", Arn("key_id"), Document("policy")),
    mirror("aws_s3_bucket", "policy", "aws_s3_bucket_policy", Id("bucket"), Document("policy")),
    mirror("aws_s3_bucket", "versioning", "aws_s3_bucket_versioning", Id("bucket"), VERSIONING),
    mirror("aws_s3_bucket", "server_side_encryption_configuration", "aws_s3_bucket_server_side_encryption_configuration", Id("bucket"), ENCRYPTION),
    mirror("aws_s3_bucket", "logging", "aws_s3_bucket_logging", Id("bucket"), Block(&[])),
    mirror("aws_secretsmanager_secret", "policy", "aws_secretsmanager_secret_policy", Arn("secret_arn"), Document("policy")),
    mirror("aws_sns_topic", "policy", "aws_sns_topic_policy", Arn("arn"), Document("policy")),
    mirror("aws_sqs_queue", "policy", "aws_sqs_queue_policy", Id("queue_url"), Document("policy")),
    mirror("aws_sqs_queue", "redrive_policy", "aws_sqs_queue_redrive_policy", Id("queue_url"), Document("redrive_policy")),
    mirror("aws_sqs_queue", "redrive_allow_policy", "aws_sqs_queue_redrive_allow_policy", Id("queue_url"), Document("redrive_allow_policy")),
    mirror("aws_vpc_endpoint", "policy", "aws_vpc_endpoint_policy", Id("vpc_endpoint_id"), Document("policy")),

    mirror("aws_security_group", "ingress", "aws_security_group_rule", GROUP, Permission),
    mirror("aws_security_group", "egress", "aws_security_group_rule", GROUP, Permission),
    mirror("aws_security_group", "ingress", "aws_vpc_security_group_ingress_rule", GROUP, Permission),
    mirror("aws_security_group", "egress", "aws_vpc_security_group_egress_rule", GROUP, Permission),
    mirror("aws_network_acl", "ingress", "aws_network_acl_rule", Id("network_acl_id"), AclRule),
    mirror("aws_network_acl", "egress", "aws_network_acl_rule", Id("network_acl_id"), AclRule),
    mirror("aws_network_acl", "subnet_ids", "aws_network_acl_association", Id("network_acl_id"), Item("subnet_id")),
    mirror("aws_route_table", "route", "aws_route", Id("route_table_id"), ROUTE),
    mirror("aws_vpc_endpoint", "route_table_ids", "aws_vpc_endpoint_route_table_association", Id("vpc_endpoint_id"), Item("route_table_id")),
    mirror("aws_autoscaling_group", "target_group_arns", "aws_autoscaling_attachment", Name("autoscaling_group_name"), Item("lb_target_group_arn")),

    mirror("azurerm_network_security_group", "security_rule", "azurerm_network_security_rule", AzureChild, Block(&[])),
    mirror("azurerm_route_table", "route", "azurerm_route", AzureChild, Block(&[])),
    mirror("azurerm_key_vault", "access_policy", "azurerm_key_vault_access_policy", Id("key_vault_id"), Block(&[])),
];

/// The attributes of a resource type that mirror other resources.
pub fn mirroring_attributes(resource_type: &str) -> Vec<&'static str> {
    let of_type = MIRRORS.iter().filter(|mirror| mirror.parent == resource_type);
    let mut attributes: Vec<_> = of_type.map(|mirror| mirror.attribute).collect();
    attributes.sort_unstable();
    attributes.dedup();
    attributes
}
