"""For each kind of row, a value, the rewrites that tfnorm may make of it, and a real change."""

import json
from typing import Any

from audit.probe import Edit, Effect
from audit.rows import Row
from audit.schema import AttributePath

_ROLE = "arn:aws:iam::123456789012:role/"

# Values without which a provider refuses the resource, or ignores the argument.
OTHER_ARGUMENTS: dict[str, dict[AttributePath, object]] = {
    "aws_batch_job_definition": {("type",): "container"},
    "aws_fsx_s3_access_point_attachment": {("type",): "OPENZFS"},
    "aws_mq_configuration": {("engine_type",): "ActiveMQ"},
    "aws_odb_network": {(f"{name}_access",): "ENABLED" for name in ("kms", "s3", "sts", "zero_etl")},
    "aws_sns_topic": {("name",): "example.fifo", ("fifo_topic",): True},
    "data.aws_iam_policy_document": {("version",): "2012-10-17", ("statement", "effect"): "Allow"},
}

# Items that a provider parses, by the end of the argument's name.
_ITEMS = {
    "role_entity": ["READER:user-a@example.com", "OWNER:user-b@example.com", "WRITER:user-c@example.com"],
    "members": [f"user:{name}@example.com" for name in "abc"],
    "arns": [_ROLE + name for name in "abc"],
    "matching_event_types": ["BOUNCE", "CLICK", "SEND"],
}


def edit_for(row: Row) -> Edit | None:
    """`None` for a kind of content that tfnorm never rewrites."""
    match row.holds:
        case "policy" | "organizations-policy":
            return _policy_edit(row.traits)
        case "acl" | "sorted" | "document-set" | "unordered":
            a, b, c = next((it for suffix, it in _ITEMS.items() if row.path[-1].endswith(suffix)), ["a", "b", "c"])
            return Edit([b, a], [[a, b]], [b, a, c])
        case "azure-parameter-values":
            return Edit("{}", [None], '{"size":{"value":1}}')
        case "backup-schedule":
            return Edit(None, ["cron(0 5 ? * * *)"], "cron(0 6 ? * * *)")
        case "xml":
            return Edit('<a><b c="1"></b></a>', ['<a>\n  <b c="1"/>\n</a>'], '<a><b c="2"></b></a>')
        case "ecs-containers" | "batch-container" | "ecr-lifecycle":
            return Edit(_document(row.holds, "ba"), [_document(row.holds, "ab")], _document(row.holds, "bc"))
        case "json" if row.rewrite is Effect.NONE:
            return Edit(_policy(items="ba"), [_policy(items="ab")], _policy(items="bc"))
    return None


def _policy_edit(traits: list[str]) -> Edit:
    rewrites = [_policy(items="ab"), _policy(sids=("First", "Second"))]
    if "single-value" in traits:
        rewrites.append(_policy(single="s3:ListBucket"))
    if "quoted-value" in traits:
        rewrites.append(_policy(flag="true"))
    return Edit(_policy(), rewrites, _policy(items="bc"))


def _policy(
    items: str = "ba",
    sids: tuple[str, str] = ("Second", "First"),
    single: object = ("s3:ListBucket",),
    flag: object = True,
) -> str:
    """A policy with the `items` in every kind of list, a one-item list and a Boolean."""
    statements: dict[str, dict[str, Any]] = {
        "First": {
            "Action": [f"s3:Get{item}" for item in items],
            "Resource": [f"arn:aws:s3:::{item}" for item in items],
            "Principal": {"AWS": [_ROLE + item for item in items]},
            "Condition": {"StringEquals": {"aws:SourceVpc": [f"vpc-{item}" for item in items]}},
        },
        "Second": {
            "Action": single,
            "NotResource": [f"arn:aws:s3:::{item}" for item in items],
            "Principal": {"Service": [f"{item}.amazonaws.com" for item in items]},
            "Condition": {"Bool": {"aws:SecureTransport": flag}},
        },
    }
    ordered = [{"Sid": sid, "Effect": "Allow"} | statements[sid] for sid in sids]
    return json.dumps({"Version": "2012-10-17", "Statement": ordered})


def _document(holds: str, items: str) -> str:
    container = {"image": "example", "environment": [{"name": item, "value": "1"} for item in items]}
    rule = {"selection": {"tagStatus": "any"}, "action": {"type": "expire"}}
    documents = {
        "ecs-containers": [{"name": "example"} | container],
        "batch-container": container,
        "ecr-lifecycle": {"rules": [{"rulePriority": ord(item)} | rule for item in items]},
    }
    return json.dumps(documents[holds])
