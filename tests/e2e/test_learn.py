"""`tfnorm learn` on the real AWS provider's schema."""

import tomllib
from pathlib import Path

from support.commands import tfnorm
from support.mock_aws import MockAws
from support.terraform import RootModule


def test_learnt_rows_sort_sets_and_plan_nothing(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("set-typed", tmp_path, aws)
    module.apply()
    tfnorm("--check", cwd=tmp_path)

    rows = tfnorm("learn", cwd=tmp_path, stdin=module.run("providers", "schema", "-json").stdout).stdout

    assert tomllib.loads(rows)["list"] == [
        {"type": "aws_organizations_organization", "attribute": "enabled_policy_types"},
        {"type": "aws_security_group", "attribute": "ingress.security_groups"},
    ]
    (tmp_path / "tfnorm.toml").write_text(rows)
    tfnorm(cwd=tmp_path)
    text = (tmp_path / "main.tf").read_text()
    assert '["BACKUP_POLICY", "TAG_POLICY"]' in text
    assert "[aws_security_group.admin.id, aws_security_group.web.id]" in text
    assert '["10.2.0.0/16", "10.1.0.0/16"]' in text
    module.assert_plan_is_empty()
