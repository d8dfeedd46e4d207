"""The API returns another value; the cure that `tfnorm plan` names makes the plan empty."""

import json
import re
import shlex
from pathlib import Path

from support.commands import run, tfnorm
from support.mock_aws import MockAws
from support.terraform import RootModule


def named_commands(module: RootModule, plan: str, *flags: str) -> list[list[str]]:
    """The arguments of each command that the hints name."""
    report = json.loads(tfnorm("plan", "--output-format=json", *flags, cwd=module.folder, stdin=plan).stdout)
    changes = (entry for entry in report["resources"] if entry["section"] == "change")
    cures = {hint["cure"] for entry in changes for attribute in entry["attributes"] for hint in attribute["hints"]}
    (cure,) = cures
    return [shlex.split(command) for command in re.findall(r"`tfnorm (.*?)`", cure)]


def assert_cures(module: RootModule, plan: str, command: list[str]) -> str:
    tfnorm(*command, cwd=module.folder, stdin=plan)

    module.assert_plan_is_empty()
    tfnorm(*command, "--check", cwd=module.folder, stdin=plan)
    tfnorm("--check", cwd=module.folder)
    run("terraform", "fmt", "-check", "-diff", "main.tf", cwd=module.folder)
    return (module.folder / "main.tf").read_text()


def plan_that_survives_an_apply(module: RootModule, change_through_api) -> str:
    change_through_api()
    (module.folder / "previous.json").write_text(module.plan())
    module.apply()
    change_through_api()
    return module.plan()


def tag(aws: MockAws, key: str, value: str) -> None:
    aws.client("iam").tag_role(RoleName="jobs", Tags=[{"Key": key, "Value": value}])


def test_a_respelled_value_takes_the_spelling_of_the_api(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("cure-values", tmp_path, aws)
    module.apply()
    tag(aws, "Team", "payments")
    plan = module.plan()

    (command,) = named_commands(module, plan)

    assert command == ["align", "--values"]
    assert 'team = "payments"' in assert_cures(module, plan, command)


def test_a_default_that_the_api_adds_is_written_down(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("cure-values", tmp_path, aws)
    module.apply()
    plan = plan_that_survives_an_apply(
        module, lambda: aws.client("iam").update_role(RoleName="jobs", MaxSessionDuration=7200)
    )

    adopt, _ = named_commands(module, plan, "--previous=previous.json")

    assert "max_session_duration = 7200" in assert_cures(module, plan, adopt)
    module.apply()
    module.assert_plan_is_empty()


def test_an_edit_made_once_by_hand_is_not_written_down(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("cure-values", tmp_path, aws)
    source = (tmp_path / "main.tf").read_text()
    (tmp_path / "previous.json").write_text(module.plan())
    module.apply()
    aws.client("iam").update_role(RoleName="jobs", MaxSessionDuration=7200)
    plan = module.plan()

    for proof in ([], ["--previous=previous.json"]):
        result = tfnorm("align", "--values", "--target=aws_iam_role.jobs", *proof, cwd=tmp_path, stdin=plan)

        assert "add `max_session_duration = 7200`" in result.stdout
        assert (tmp_path / "main.tf").read_text() == source
    module.apply()
    module.assert_plan_is_empty()


def test_what_a_second_owner_sets_is_ignored(tmp_path: Path, aws: MockAws) -> None:
    module = RootModule.initialise("cure-values", tmp_path, aws)
    module.apply()
    plan = plan_that_survives_an_apply(module, lambda: tag(aws, "Scan", "1"))

    _, ignore = named_commands(module, plan, "--previous=previous.json")

    assert 'ignore_changes = [tags["Scan"]]' in assert_cures(module, plan, ignore)
    tag(aws, "Scan", "2")
    module.assert_plan_is_empty()
