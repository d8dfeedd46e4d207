"""The formatter sorts through modules, computed paths and Terragrunt, and still leaves the plan as it was."""

import shutil
from pathlib import Path

import pytest

from support.commands import tfnorm
from support.files import read_files, replace_once
from support.git import commit_all
from support.mock_aws import MockAws
from support.terraform import CONFIGURATIONS, RootModule, changed_addresses, write_provider

REWRITTEN = {
    "local-modules": {"main.tf", "policies/read.json", "policies/write.json", "policies/shared-keys.json"},
    "terragrunt-units": {"live/root.hcl", "live/dev/app/terragrunt.hcl", "live/dev/app/policy.json"},
}


def copy(name: str, folder: Path) -> Path:
    shutil.copytree(CONFIGURATIONS / name, folder, dirs_exist_ok=True)
    commit_all(folder)
    return folder


def rewritten(name: str, folder: Path) -> dict[str, str]:
    """The new text of each file of the configuration that has changed."""
    original = read_files(CONFIGURATIONS / name)
    now = {file: (folder / file).read_bytes().decode() for file in original}
    return {file: text for file, text in now.items() if text != original[file]}


def reformat(name: str, folder: Path) -> None:
    tfnorm(cwd=folder)
    assert rewritten(name, folder).keys() == REWRITTEN[name]
    tfnorm("--check", cwd=folder)


def test_a_stack_of_local_modules_plans_nothing(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("local-modules", copy("local-modules", tmp_path), aws)
    module.apply()

    reformat("local-modules", tmp_path)

    main = (tmp_path / "main.tf").read_text()
    # The repeat stays, because the list passes through a variable's type.
    assert '["s3:GetObject", "s3:ListBucket", "s3:ListBucket"]' in main
    assert '["sqs:GetQueueUrl", "sqs:SendMessage"]' in main
    assert '["s3:DeleteObject", "s3:PutObject"], resources = ["arn:aws:s3:::a/*", "arn:aws:s3:::b/*"]' in main
    module.assert_plan_is_empty()

    # The control: the two lists that tfnorm left are ones that the plan does notice.
    replace_once(tmp_path / "hashed.tf", '"sns:Subscribe", "sns:Publish"', '"sns:Publish", "sns:Subscribe"')
    stop, start = '"ec2:StopInstances"', '"ec2:StartInstances"'
    replace_once(tmp_path / "policies/hashed.json", f"{stop}, {start}", f"{start}, {stop}")
    replaced = {"terraform_data.redeploy", "terraform_data.numbered[0]", "terraform_data.numbered[1]"}
    assert changed_addresses(module.plan()) == replaced


def test_a_terragrunt_unit_plans_nothing(tmp_path: Path, aws: MockAws) -> None:
    write_provider(copy("terragrunt-units", tmp_path) / "modules/role", aws)
    unit = RootModule("terragrunt", tmp_path / "live/dev/app", aws)
    unit.apply()

    reformat("terragrunt-units", tmp_path)

    root = (tmp_path / "live/root.hcl").read_text()
    assert '["sqs:GetQueueUrl", "sqs:SendMessage"]' in root
    assert '["ec2.amazonaws.com", "lambda.amazonaws.com"]' in root
    unit.assert_plan_is_empty()

    # The control: the plan notices the list that tfnorm left, and reads the unit's file afresh.
    put, get = '"ssm:PutParameter"', '"ssm:GetParameter"'
    replace_once(unit.folder / "terragrunt.hcl", f"{put}, {get}", f"{get}, {put}")
    replace_once(unit.folder / "policy.json", "logs:PutLogEvents", "logs:PutRetentionPolicy")
    assert changed_addresses(unit.plan()) == {"terraform_data.boot", "aws_iam_role_policy.from_file"}


@pytest.mark.parametrize("name", REWRITTEN)
@pytest.mark.parametrize("backwards", [False, True])
def test_files_passed_one_at_a_time_get_the_result_of_a_walk(tmp_path: Path, name: str, backwards: bool) -> None:
    walked, hooked = copy(name, tmp_path / "walked"), copy(name, tmp_path / "hooked")
    reformat(name, walked)

    for file in sorted(read_files(CONFIGURATIONS / name), reverse=backwards):
        tfnorm("--force-exclude", file, cwd=hooked)

    assert rewritten(name, hooked) == rewritten(name, walked)
