"""A pull request on a stack whose plan is never empty, reviewed against a plan of the base branch."""

import re
from pathlib import Path

import pytest

from support.commands import tfnorm
from support.mock_aws import MockAws
from support.terraform import RootModule

SET_ASIDE = "Also planned without this change"


def stack_with_two_lasting_diffs(folder: Path, aws: MockAws, program: str) -> RootModule:
    module = RootModule.initialise("lasting-diffs", folder, aws, program)
    module.apply()
    aws.client("iam").tag_role(RoleName="jobs", Tags=[{"Key": "Scan", "Value": "on"}])
    (folder / "base.json").write_text(module.plan())
    return module


def review(module: RootModule, *flags: str, exits: int) -> str:
    (module.folder / "plan.json").write_text(module.plan())
    return tfnorm("plan", "plan.json", "--baseline=base.json", "--check", *flags, cwd=module.folder, exits=exits).stdout


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_the_report_opens_with_the_edit_of_the_author_alone(tmp_path: Path, aws: MockAws, program: str) -> None:
    module = stack_with_two_lasting_diffs(tmp_path, aws, program)
    source = tmp_path / "main.tf"
    source.write_text(source.read_text().replace('"payments"', '"ledger"'))

    report = review(module, exits=1)

    own, old = report.split(SET_ASIDE)
    assert own.startswith("This change: 1 to update."), report
    assert re.findall(r"^ +[-+~] (.*)", own, re.MULTILINE) == ['tags.Team: "payments" -> "ledger"'], report
    assert "aws_vpc" not in own.split("\nNoise")[0], report
    assert "update aws_iam_role.jobs: tags.Scan" in old, report
    assert "update aws_vpc.main: tags.cluster (second-owner). Cure: aws_ec2_tag.cluster manages it too" in old, report


def test_a_reformat_leaves_the_plan_the_same(tmp_path: Path, aws: MockAws) -> None:
    module = stack_with_two_lasting_diffs(tmp_path, aws, "terraform")
    tfnorm("--check", cwd=tmp_path, exits=1)
    tfnorm(cwd=tmp_path)

    assert review(module, exits=0).startswith("The same as the baseline")
