"""`tfnorm plan` and `tfnorm state` on what Terraform and OpenTofu print today."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.commands import tfnorm, tfnorm_report
from support.mock_aws import MockAws
from support.terraform import RootModule

SECRET = "placeholder-"


@dataclass(frozen=True)
class Outputs:
    folder: Path
    plan: str
    state: str


@pytest.fixture(scope="module", params=["terraform", "tofu"])
def fresh(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory, aws_server: MockAws) -> Outputs:
    aws_server.reset()
    module = RootModule.initialise("reviewed", tmp_path_factory.mktemp(request.param), aws_server, request.param)
    module.apply()
    (module.folder / "terraform.tfvars").write_text("edited = true\n")
    return Outputs(module.folder, module.plan(), module.run("show", "-json").stdout)


def test_each_change_gets_its_verdict(fresh: Outputs) -> None:
    entries = tfnorm_report("plan", cwd=fresh.folder, stdin=fresh.plan)["resources"]
    assert {entry["address"]: entry["verdict"] for entry in entries if entry["section"] == "change"} == {
        "aws_organizations_policy.shuffled": "noise",
        "terraform_data.uncatalogued": "reordered",
        "aws_iam_policy.unknown": "unknown",
        "aws_iam_policy.secret": "real",
        "aws_iam_policy.widened": "real",
        "aws_vpc_dhcp_options.resolvers": "real",
        "terraform_data.bucket": "real",
    }


def test_only_the_added_action_is_shown_and_fails_the_check(fresh: Outputs) -> None:
    text = tfnorm("plan", "--check", cwd=fresh.folder, stdin=fresh.plan, exits=1).stdout
    assert "+ s3:DeleteObject" in text
    assert "kms:DisableKey" not in text


def test_an_unknown_policy_is_traced_through_its_local(fresh: Outputs) -> None:
    entries = tfnorm_report("plan", cwd=fresh.folder, stdin=fresh.plan)["resources"]
    (entry,) = (it for it in entries if (it["section"], it["address"]) == ("change", "aws_iam_policy.unknown"))
    assert [(it["path"], it["causes"]) for it in entry["attributes"]] == [("policy", ["terraform_data.bucket.output"])]


@pytest.mark.parametrize("output_format", ["text", "markdown", "json"])
def test_no_report_prints_a_sensitive_value(fresh: Outputs, output_format: str) -> None:
    report = tfnorm("plan", f"--output-format={output_format}", cwd=fresh.folder, stdin=fresh.plan).stdout
    assert SECRET in fresh.plan
    assert "aws_iam_policy.secret" in report
    assert SECRET not in report


def test_the_normalized_plan_keeps_only_the_real_difference(fresh: Outputs) -> None:
    plan = json.loads(tfnorm("plan", "--normalized", cwd=fresh.folder, stdin=fresh.plan).stdout)
    changes = {entry["name"]: entry["change"] for entry in plan["resource_changes"]}
    assert changes["shuffled"]["actions"] == ["update"]
    assert changes["shuffled"]["before"]["content"] == changes["shuffled"]["after"]["content"]
    assert changes["widened"]["before"]["policy"] != changes["widened"]["after"]["policy"]


def test_both_forms_of_a_state_give_one_masked_view(fresh: Outputs) -> None:
    view = tfnorm("state", cwd=fresh.folder, stdin=fresh.state).stdout
    assert view == tfnorm("state", "terraform.tfstate", cwd=fresh.folder).stdout
    assert "kms:disablekey" in view.lower()
    assert SECRET not in view
    assert SECRET in tfnorm("state", "--show-sensitive", cwd=fresh.folder, stdin=fresh.state).stdout


def test_a_binary_plan_gives_the_report_of_its_json(fresh: Outputs) -> None:
    converted = tfnorm("plan", "plan.bin", cwd=fresh.folder).stdout
    piped = tfnorm("plan", cwd=fresh.folder, stdin=fresh.plan).stdout
    # A cure names the file, if there is one.
    assert converted == piped.replace("`tfnorm align` on this plan", "`tfnorm align plan.bin`")


def test_a_binary_plan_without_its_providers_gets_the_programs_message(fresh: Outputs, tmp_path: Path) -> None:
    shutil.copy(fresh.folder / "plan.bin", tmp_path)
    assert "Failed to load plugin schemas" in tfnorm("plan", "plan.bin", cwd=tmp_path, exits=2).stderr
    tfnorm("plan", "plan.bin", "--source", fresh.folder, cwd=tmp_path)
