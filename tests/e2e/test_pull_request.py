"""A fresh pull request, reviewed with `tfnorm plan` alone."""

from pathlib import Path

import pytest

from support.commands import tfnorm
from support.mock_aws import MockAws
from support.terraform import RootModule

IN_ORDER = [
    "Plan: 1 to delete, 1 to replace, 3 to create, 15 to update.",
    "The platform team owns this stack.",
    "delete aws_iam_role.legacy[0] (its index is beyond count)",
    "Allow sts:AssumeRole for Service ec2.amazonaws.com",
    'cidr_block (forces replacement): "10.0.1.0/24" -> "10.0.2.0/24"',
    "Changes of access",
    "+ policy: Allow * on *",
    "tcp port 5432, cidr_blocks 0.0.0.0/0",
    'ingress[rule_no = 102].action: "deny" -> "allow"',
    "Other changes",
    "+ apt-get install netcat",
    "update 13 resources",
    'tags.Team: "platform" -> "payments"',
]


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_the_report_has_what_matters_first_and_once(tmp_path: Path, aws: MockAws, program: str) -> None:
    module = RootModule.initialise("pull-request", tmp_path, aws, program)
    module.apply()
    (tmp_path / "terraform.tfvars").write_text("edited = true\n")
    plan = module.plan()

    for output_format in ("markdown", "text"):
        report = tfnorm("plan", f"--output-format={output_format}", cwd=tmp_path, stdin=plan).stdout
        assert [report.count(part) for part in IN_ORDER] == [1] * len(IN_ORDER), report
        assert sorted(IN_ORDER, key=report.index) == IN_ORDER, report
        assert "icmp_code" not in report
    assert 5 * report.count("\n") < module.run("show", "plan.bin").stdout.count("\n"), report

    verbose = tfnorm("plan", "-v", cwd=tmp_path, stdin=plan).stdout
    assert "tags_all.Team" in verbose
    assert "placeholder-" in plan
    assert "placeholder-" not in report + verbose
