"""The formatter's promise: a default run leaves the plan as it was."""

from pathlib import Path

from support.commands import rules_at, tfnorm, tfnorm_report
from support.files import replace_once
from support.mock_aws import MockAws
from support.terraform import CONFIGURATIONS, RootModule, changed_addresses

REWRITING_RULES = {"policy-order", "document-order", "list-order", "single-value", "quoted-value"}
WARNING_RULES = {"dropped-condition", "duplicate-item", "missing-version", "repeated-key"}
# Both only warn. azurerm cannot plan without a login, and the provider cannot read moto's API Gateway policies.
RULES_WITHOUT_A_MOCK = {"empty-parameters", "execute-api-shorthand"}
# They only warn, and `every-rule` cannot hold what they warn of, because its plan must be empty.
LASTING_DIFF_RULES = {"changes-every-plan", "second-owner"}


def test_every_default_rule_is_accounted_for(tmp_path: Path) -> None:
    rows = [line.split() for line in tfnorm("rules", cwd=tmp_path).stdout.splitlines()]
    default_rules = {row[0] for row in rows if row[1:2] == ["on"]}
    planned_rules = REWRITING_RULES | WARNING_RULES | {"default-schedule"}
    assert default_rules == planned_rules | RULES_WITHOUT_A_MOCK | LASTING_DIFF_RULES


def test_reformatting_an_applied_configuration_plans_nothing(tmp_path: Path, aws: MockAws) -> None:
    aws.client("s3").create_bucket(Bucket="reports")
    module = RootModule.initialise("every-rule", tmp_path, aws)
    module.apply()

    report = tfnorm_report(cwd=tmp_path)

    assert rules_at("change", report) == REWRITING_RULES
    assert rules_at("warning", report) == WARNING_RULES
    original = CONFIGURATIONS / "every-rule"
    names = [path.relative_to(original) for path in original.rglob("*") if path.is_file()]
    rewritten = {str(name) for name in names if (tmp_path / name).read_bytes() != (original / name).read_bytes()}
    assert rewritten == {"main.tf", "policies/read.json.tftpl"}
    tfnorm("--check", cwd=tmp_path)
    module.assert_plan_is_empty()

    # The control: the two lists that tfnorm left are ones that the plan does notice.
    tfnorm("--unsafe", "hashed.tf", "organizations.tf", cwd=tmp_path)
    replace_once(tmp_path / "hashed.tf", '"s3:PutObject", "s3:GetObject"', '"s3:GetObject", "s3:PutObject"')
    assert changed_addresses(module.plan()) == {"aws_organizations_policy.strict", "terraform_data.redeploy"}


def test_the_default_schedule_ends_a_lasting_diff(tmp_path: Path, aws: MockAws) -> None:
    """Apart from the other rules, because this plan is not empty to begin with."""
    module = RootModule.initialise("no-schedule", tmp_path, aws)
    module.apply()
    assert rules_at("warning", tfnorm_report(cwd=tmp_path)) == {"default-schedule"}
    module.run("plan", "-detailed-exitcode", exits=2)

    assert rules_at("change", tfnorm_report("--unsafe", cwd=tmp_path)) == {"default-schedule"}

    module.assert_plan_is_empty()
