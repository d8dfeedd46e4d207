"""Old providers store whatever the service returns, so a policy written in another form drifts.

moto returns what it was sent, so these tests play the service's part between apply and plan.
"""

import json
from pathlib import Path

import pytest

from support.commands import tfnorm, tfnorm_report
from support.mock_aws import MockAws
from support.terraform import RootModule, changed_addresses

NAMES = ["formatted", "unformatted"]


def document(**statement: object) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]}, separators=(",", ":"))


def structural_drift(module: RootModule, argument: str, has_changes: bool = False) -> list[str]:
    """The names whose policy drifts in more than the order of its keys. tfnorm must call all drift noise."""
    plan = module.plan(has_changes)
    drift = {entry["name"]: entry["change"] for entry in json.loads(plan).get("resource_drift", [])}
    entries = tfnorm_report("plan", cwd=module.folder, stdin=plan)["resources"]
    assert [entry["verdict"] for entry in entries if entry["section"] == "drift"] == ["noise"] * len(drift)
    return [
        name for name, it in drift.items() if json.loads(it["before"][argument]) != json.loads(it["after"][argument])
    ]


def bucket_policies(folder: Path, aws: MockAws, provider: str) -> RootModule:
    for name in NAMES:
        aws.client("s3").create_bucket(Bucket=name)
    return RootModule.initialise("service-form", folder / "module", aws, provider=provider)


def format_whatever_the_provider(module: RootModule) -> None:
    """Away from its folder tfnorm sees no version that would hold a rewrite back."""
    main = module.folder / "main.tf"
    main.write_text(tfnorm("-", cwd=module.folder.parent, stdin=main.read_text()).stdout)


# 3.69.0 is the first release to keep its own copy of an equivalent bucket policy.
@pytest.mark.parametrize(("provider", "drifting"), [("3.68.0", ["unformatted"]), ("3.69.0", [])], ids=["3.68", "3.69"])
def test_a_formatted_bucket_policy_does_not_drift(
    provider: str, drifting: list[str], tmp_path: Path, aws: MockAws
) -> None:
    module = bucket_policies(tmp_path, aws, provider)
    format_whatever_the_provider(module)
    module.apply()
    for name in NAMES:
        returned = document(
            Effect="Deny",
            Principal={"AWS": "arn:aws:iam::123456789012:root"},
            Action="s3:GetObject",
            Resource=f"arn:aws:s3:::{name}/*",
            Condition={"Bool": {"aws:SecureTransport": "false"}},
        )
        aws.client("s3").put_bucket_policy(Bucket=name, Policy=returned)

    # On 3.68.0 the drift also plans an update, every time.
    assert structural_drift(module, "policy", has_changes=bool(drifting)) == drifting


def test_on_3_69_a_formatted_trust_policy_that_returns_sorted_does_not_drift(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("trust-order", tmp_path, aws, provider="3.69.0")
    tfnorm(cwd=tmp_path)
    module.apply()
    services = ["ec2.amazonaws.com", "lambda.amazonaws.com"]
    returned = document(Effect="Allow", Principal={"Service": services}, Action="sts:AssumeRole")
    for name in NAMES:
        aws.client("iam").update_assume_role_policy(RoleName=name, PolicyDocument=returned)

    assert structural_drift(module, "assume_role_policy") == ["unformatted"]


def test_on_3_68_a_rewrite_that_would_plan_an_update_is_held_back(tmp_path: Path, aws: MockAws) -> None:
    module = bucket_policies(tmp_path, aws, "3.68.0")
    module.apply()

    tfnorm(cwd=module.folder)

    module.assert_plan_is_empty()
    # The control: this provider does notice the rewrite.
    format_whatever_the_provider(module)
    assert changed_addresses(module.plan()) == {"aws_s3_bucket_policy.formatted"}
