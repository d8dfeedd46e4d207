"""Drift as the real AWS provider reports it: echoes of the configuration, and edits made behind Terraform's back."""

import json
from pathlib import Path
from typing import Any

from support.commands import tfnorm_report
from support.mock_aws import MockAws
from support.terraform import RootModule

ADMIN = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "iam:*", "Resource": "*"}]}


def review(module: RootModule, *flags: str, exits: int) -> dict[str, Any]:
    module.run("plan", "-out=plan.bin", *flags)
    return tfnorm_report("plan", "plan.bin", "--fail-on=drift", cwd=module.folder, exits=exits)


def drifted(report: dict[str, Any], are_echoes: bool) -> dict[str, list[Any]]:
    """The changes of each drifted attribute that is not noise."""
    return {
        f"{entry['address']}.{attribute['path'].split('[')[0]}": attribute["changes"]
        for entry in report["resources"]
        for attribute in entry["attributes"]
        if entry["section"] == "drift" and attribute["verdict"] != "noise" and bool(attribute["echo_of"]) == are_echoes
    }


def test_only_manual_edits_fail_a_nightly_job(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("echoes", tmp_path, aws)
    module.apply()
    assert drifted(review(module, "-refresh-only", exits=0), are_echoes=True).keys() == {
        "aws_iam_policy.jobs.attachment_count",
        "aws_iam_role.app.inline_policy",
        "aws_iam_role.app.managed_policy_arns",
        "aws_network_acl.main.ingress",
        "aws_route_table.public.route",
        "aws_s3_bucket.logs.policy",
        "aws_s3_bucket.logs.server_side_encryption_configuration",
        "aws_s3_bucket.logs.versioning",
        "aws_security_group.app.egress",
        "aws_security_group.app.ingress",
    }

    aws.client("iam").put_role_policy(RoleName="app", PolicyName="backdoor", PolicyDocument=json.dumps(ADMIN))
    ec2, group = aws.client("ec2"), module.attributes("aws_security_group")["id"]
    ec2.authorize_security_group_ingress(GroupId=group, IpProtocol="tcp", FromPort=443, ToPort=443, CidrIp="0.0.0.0/0")
    ec2.create_tags(Resources=[module.attributes("aws_vpc")["id"]], Tags=[{"Key": "Team", "Value": "other"}])

    report = review(module, exits=1)
    edits = {name: json.dumps(changes) for name, changes in drifted(report, are_echoes=False).items()}
    role, ingress = edits.pop("aws_iam_role.app.inline_policy"), edits.pop("aws_security_group.app.ingress")
    assert "iam:*" in role and "sqs:" not in role
    assert "0.0.0.0/0" in ingress and "10.0.0.0/16" not in ingress
    assert edits.keys() == {"aws_vpc.main.tags", "aws_vpc.main.tags_all"}
    (update,) = (entry for entry in report["resources"] if entry["section"] == "change")
    assert [it["reverts_drift"] for it in update["attributes"]] == ["only", "only"]
