"""The steps of action.yml, with a release of the binary under test and a mock of GitHub."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import mock_forge
from support.commands import ENVIRONMENT, REPOSITORY, TFNORM
from support.files import SORTED, UNSORTED, read_files, write_files
from support.mock_forge import MAX_COMMENT_CHARACTERS, TOKEN, TOKEN_OWNER, Comment, MockForge
from support.runner import COMMIT, VERSION, Runner, publish_release

MAX_REPORT_BYTES = 64_900
PLAN = {"plan": "plan.json"}
GATED_PLAN = PLAN | {"fail-on": "replace, delete"}


def deletes(*names: str, value: str = "old") -> str:
    change = {"actions": ["delete"], "before": {"id": value}, "after": None}
    resource = {"mode": "managed", "type": "terraform_data", "change": change}
    changes = [resource | {"address": f"terraform_data.{name}", "name": name} for name in names]
    return json.dumps({"format_version": "1.2", "planned_values": {}, "resource_changes": changes})


@pytest.fixture
def github(tmp_path: Path) -> Iterator[MockForge]:
    with mock_forge.serve() as server:
        publish_release(server, tmp_path / "release")
        yield server


@pytest.fixture
def runner(tmp_path: Path, github: MockForge) -> Runner:
    runner = Runner(tmp_path, github, env={"PATH": f"{fake_cargo(tmp_path)}:{ENVIRONMENT['PATH']}"})
    write_files(runner.workspace, {"main.tf": SORTED, "plan.json": deletes("first")})
    return runner


def fake_cargo(folder: Path) -> Path:
    """A `cargo install` that copies the binary under test. test_installs.py has the action run the real one."""
    write_files(folder, {"bin/cargo": f'#!/bin/bash\ninstall -D "{TFNORM}" "${{@: -1}}/bin/tfnorm"\n'})
    (folder / "bin/cargo").chmod(0o755)
    return folder / "bin"


def test_the_first_run_comments_and_the_next_updates(runner: Runner, github: MockForge) -> None:
    first = runner.run_action(PLAN)

    assert first.exit_codes == {"Download tfnorm": 0, "Review": 0, "Comment": 0}
    assert "terraform_data.first" in first.summary
    assert first.summary in github.comments[0].body
    assert COMMIT in github.comments[0].body
    assert TOKEN not in first.log

    write_files(runner.workspace, {"plan.json": deletes("second")})
    runner.run_action(PLAN)

    (comment,) = github.comments
    assert "terraform_data.second" in comment.body
    assert "terraform_data.first" not in comment.body


@pytest.mark.parametrize("earlier", [99, 100, 250])
def test_the_comment_is_found_on_any_page(earlier: int, runner: Runner, github: MockForge) -> None:
    github.comments = [Comment("reviewer", "Why?") for _ in range(earlier)]
    runner.run_action(PLAN)
    github.comments += [Comment("reviewer", "Thanks") for _ in range(120)]
    write_files(runner.workspace, {"plan.json": deletes("second")})

    runner.run_action(PLAN)

    assert len(github.comments) == earlier + 1 + 120
    assert "terraform_data.second" in github.comments[earlier].body


def test_a_copied_marker_does_not_attract_the_update(runner: Runner, github: MockForge) -> None:
    runner.run_action(PLAN | {"name": "prod"})
    marker = github.comments.pop().body.splitlines()[0]
    github.comments.append(Comment("reviewer", f"{marker}\nA copy"))
    write_files(runner.workspace, {"plan.json": deletes("first", value=f"\n{marker}\n")})
    runner.run_action(PLAN | {"name": "dev"})
    others = [comment.body for comment in github.comments]
    assert marker in others[1]

    runner.run_action(PLAN | {"name": "prod"})

    assert [comment.body for comment in github.comments[:2]] == others
    assert github.comments[2].body.startswith(marker)


def test_each_working_directory_has_its_own_comment(runner: Runner, github: MockForge) -> None:
    write_files(runner.workspace, {"dev/plan.json": deletes("in_dev"), "prod/plan.json": deletes("in_prod")})

    for folder in ("dev", "prod", "dev"):
        runner.run_action(PLAN | {"working-directory": folder})

    dev, prod = github.comments
    assert "<code>dev</code>" in dev.body and "terraform_data.in_dev" in dev.body
    assert "<code>prod</code>" in prod.body and "terraform_data.in_prod" in prod.body


@pytest.mark.parametrize("value", ["plain", "é🌈"])
def test_a_report_at_the_size_limit_is_posted_whole(value: str, runner: Runner, github: MockForge) -> None:
    write_files(runner.workspace, {"plan.json": deletes(*(f"{value}_{n}" for n in range(5000)), value=value)})

    # The longest heading, since each quote is escaped.
    job = runner.run_action(PLAN | {"name": '"' * 1000})

    assert job.failures == {}
    assert len(job.summary.encode()) > 60_000
    (comment,) = github.comments
    assert job.summary in comment.body
    assert len(comment.body) - len(job.summary) <= MAX_COMMENT_CHARACTERS - MAX_REPORT_BYTES


def test_a_failed_gate_still_comments(runner: Runner, github: MockForge) -> None:
    assert runner.run_action(GATED_PLAN).failures == {"Review": 1}
    assert "terraform_data.first" in github.comments[0].body


@pytest.mark.parametrize("refused", ["GET", "POST"])
@pytest.mark.parametrize(("inputs", "failures"), [(PLAN, {}), (GATED_PLAN, {"Review": 1})], ids=["passes", "fails"])
def test_a_fork_gets_its_summary_and_its_gate(refused, inputs, failures, runner: Runner, github: MockForge) -> None:
    github.failures[refused] = 403

    job = runner.run_action(inputs)

    assert job.failures == failures
    assert "terraform_data.first" in job.summary
    assert "::warning title=tfnorm::GitHub refused the comment" in job.log
    assert github.comments == []


@pytest.mark.parametrize("method", ["GET", "PATCH"])
def test_a_broken_api_fails_the_job_and_adds_no_comment(method: str, runner: Runner, github: MockForge) -> None:
    runner.run_action(PLAN)
    github.failures[method] = 502

    job = runner.run_action(PLAN)

    assert job.failures == {"Comment": 1}
    assert "HTTP 502" in job.log
    assert len(github.comments) == 1


def test_an_unreadable_plan_replaces_the_older_review(runner: Runner, github: MockForge) -> None:
    runner.run_action(PLAN)
    (runner.workspace / "plan.json").unlink()

    job = runner.run_action(PLAN)

    assert job.failures == {"Review": 2}
    assert "plan.json" in job.log
    (comment,) = github.comments
    assert "could not review the plan" in comment.body


def test_no_comment_if_none_is_wanted_or_outside_a_pull_request(runner: Runner, github: MockForge) -> None:
    unwanted = runner.run_action(PLAN | {"comment": "false"})
    runner.event = {"ref": "refs/heads/main"}
    pushed = runner.run_action(PLAN)

    assert unwanted.failures == pushed.failures == {}
    assert "terraform_data.first" in unwanted.summary and "terraform_data.first" in pushed.summary
    assert github.comments == []


def test_the_format_is_annotated_and_the_plan_still_reviewed(runner: Runner, github: MockForge) -> None:
    write_files(runner.workspace, {"live/main.tf": UNSORTED})
    inputs = {"working-directory": "live", "plan": "../plan.json"}

    job = runner.run_action(inputs)

    assert job.failures == {"Review": 1}
    assert "file=live/main.tf,line=4" in job.log
    assert [comment.author for comment in github.comments] == [TOKEN_OWNER]
    assert runner.run_action(inputs | {"check-format": "false"}).failures == {}


def test_inputs_stay_text(runner: Runner, github: MockForge) -> None:
    odd = "-a b'\"$(touch ran)<i>"
    write_files(runner.workspace, {f"{odd}/{odd}.json": deletes("odd")})
    before = read_files(runner.workspace)

    job = runner.run_action({"working-directory": odd, "plan": f"{odd}.json", "name": f"{odd}\n\n# big"})

    assert job.failures == {}
    assert read_files(runner.workspace) == before
    assert "terraform_data.odd" in github.comments[0].body
    assert "&lt;i&gt;  # big</code>" in github.comments[0].body


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"check-format": "yes"}, "check-format must be true or false"),
        ({"comment": "no"}, "comment must be true or false"),
        ({"fail-on": "delete"}, "need the input plan"),
        ({"baseline": "plan.json"}, "need the input plan"),
        ({"check-format": "false"}, "nothing to do"),
        ({"working-directory": "missing"}, "must name a folder"),
        (PLAN | {"fail-on": "deletes"}, "deletes"),
    ],
)
def test_a_wrong_input_fails_the_job(inputs: dict[str, str], message: str, runner: Runner) -> None:
    job = runner.run_action(inputs)
    assert job.failures == {"Review": 2}
    assert message in job.log


@pytest.mark.parametrize("sums", ["0" * 64 + "  {name}\n", "{sum}  another.tar.gz\n", ""])
def test_an_archive_without_its_checksum_is_not_run(sums: str, runner: Runner, github: MockForge) -> None:
    listing = github.release_files[f"v{VERSION}/SHA256SUMS"]
    checksum, name = listing.read_text().split()
    listing.write_text(sums.format(sum=checksum, name=name))

    job = runner.run_action(PLAN)

    assert job.exit_codes == {"Download tfnorm": 1}
    assert "does not have the checksum" in job.log


@pytest.mark.parametrize("lack", ["release", "checksums", "target", "glibc", "repository"])
def test_without_a_release_it_is_built_once(lack: str, runner: Runner, github: MockForge, tmp_path: Path) -> None:
    match lack:
        case "release":
            github.release_files.clear()
        case "checksums":
            del github.release_files[f"v{VERSION}/SHA256SUMS"]
        case "target":
            runner.env["RUNNER_ARCH"] = "ARM"
        case "glibc":
            write_files(tmp_path, {"bin/getconf": "#!/bin/sh\nexit 1\n"})
            (tmp_path / "bin/getconf").chmod(0o755)
        case "repository":
            runner.action_repository = ""

    first = runner.run_action(GATED_PLAN)
    second = runner.run_action(GATED_PLAN)

    assert first.exit_codes == {"Download tfnorm": 0, "Build tfnorm": 0, "Review": 1, "Comment": 0}
    assert second.exit_codes == {"Download tfnorm": 0, "Review": 1, "Comment": 0}


def test_a_changed_source_is_built_again(runner: Runner, tmp_path: Path) -> None:
    copy = tmp_path / "action"
    shutil.copytree(REPOSITORY / "action", copy / "action")
    for name in ("action.yml", "Cargo.toml", "Cargo.lock"):
        shutil.copy(REPOSITORY / name, copy)
    runner.action = copy
    runner.action_repository = ""

    for text in ("// one", "// two"):
        write_files(copy, {"src/main.rs": text})
        assert runner.run_action({}).exit_codes["Build tfnorm"] == 0
