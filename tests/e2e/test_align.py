"""An API returns another order; `tfnorm align` copies it into the source, and the plan goes empty."""

import json
from pathlib import Path

import pytest

from support.commands import run, tfnorm
from support.mock_aws import MockAws
from support.terraform import RootModule


def assert_align_empties_the_plan(module: RootModule) -> None:
    plan = module.plan()
    tfnorm("align", "-", "--check", cwd=module.folder, stdin=plan, exits=1)

    tfnorm("align", "-", cwd=module.folder, stdin=plan)

    module.assert_plan_is_empty()
    tfnorm("align", "-", "--check", cwd=module.folder, stdin=plan)
    tfnorm("--check", cwd=module.folder)
    run("terraform", "fmt", "-check", "-diff", "main.tf", cwd=module.folder)


@pytest.mark.parametrize("configuration", ["align-list", "align-module"])
def test_a_list_takes_the_order_of_the_api(configuration: str, tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise(configuration, tmp_path, aws)
    module.apply()
    aws.client("iam").update_open_id_connect_provider_thumbprint(
        OpenIDConnectProviderArn=module.attributes("aws_iam_openid_connect_provider")["arn"],
        ThumbprintList=[letter * 40 for letter in "cab"],
    )

    assert_align_empties_the_plan(module)

    assert f'"{"c" * 40}", # current\n    "{"a" * 40}", # expiring\n' in (tmp_path / "main.tf").read_text()


def test_an_organizations_policy_takes_the_order_of_the_api(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("align-policy", tmp_path, aws)
    module.apply()
    stored = module.attributes("aws_organizations_policy")
    policy = json.loads(stored["content"])
    policy["Statement"].reverse()
    policy["Statement"][0]["Action"].reverse()
    aws.client("organizations").update_policy(PolicyId=stored["id"], Content=json.dumps(policy))

    assert_align_empties_the_plan(module)
