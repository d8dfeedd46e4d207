"""A `.tf` file whose bytes are hashed keeps them, since any rewrite would replace a resource."""

import shutil
from pathlib import Path

import pytest

from support.commands import tfnorm
from support.files import replace_once
from support.git import commit_all
from support.mock_aws import MockAws
from support.terraform import CONFIGURATIONS, RootModule, changed_addresses

UNSORTED = '["s3:PutObject", "s3:GetObject"]'
SORTED = '["s3:GetObject", "s3:PutObject"]'


@pytest.mark.parametrize("trigger", ['filesha1("${path.module}/api.tf")', 'sha1(file("api.tf"))'])
def test_a_hashed_file_keeps_its_bytes_and_its_neighbour_is_sorted(tmp_path: Path, aws: MockAws, trigger: str) -> None:
    original = CONFIGURATIONS / "hashed-source"
    (tmp_path / "deploy.tf").write_text(
        f'resource "terraform_data" "redeploy" {{\n  triggers_replace = {trigger}\n}}\n'
    )
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    commit_all(tmp_path)
    module = RootModule.initialise("hashed-source", tmp_path, aws)
    module.apply()

    tfnorm(cwd=tmp_path)
    tfnorm("--force-exclude", "api.tf", cwd=tmp_path)

    assert (tmp_path / "api.tf").read_bytes() == (original / "api.tf").read_bytes()
    assert SORTED in (tmp_path / "worker.tf").read_text()
    tfnorm("--check", cwd=tmp_path)
    module.assert_plan_is_empty()

    # The control: the same edit in the hashed file is one that the plan does notice.
    replace_once(tmp_path / "api.tf", UNSORTED, SORTED)
    assert changed_addresses(module.plan()) == {"terraform_data.redeploy"}
