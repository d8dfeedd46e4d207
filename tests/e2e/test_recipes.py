"""The shell of docs/recipes on a real pull request, with real Terraform and mocks of GitHub and GitLab."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
import yaml

from support import mock_forge
from support.commands import ENVIRONMENT, LAB, REPOSITORY, TFNORM, Result, run, tfnorm_report
from support.files import UNSORTED, replace_once, write_files
from support.git import NO_USER_SETTINGS, commit_all
from support.mock_forge import GITLAB_PROJECT, PULL_REQUEST, TOKEN, Comment, MockForge
from support.runner import ANY_EXIT_CODE, COMMIT, NO_PROXY, Runner, expand, publish_release
from support.terraform import changed_addresses

RECIPES = REPOSITORY / "docs/recipes"
OLD_HEADING = "Also planned without this change"
ROOT_MODULE = """\
terraform {
  backend "local" {
    path = "%s"
  }
}

resource "terraform_data" "old_difference" {
  input = "applied"
}

resource "terraform_data" "edited" {
  input = "small"
}
"""


def recipe(name: str) -> dict[str, Any]:
    return yaml.safe_load((RECIPES / name).read_text())


def git(*arguments: str | Path, cwd: Path) -> str:
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return run("git", *identity, *arguments, cwd=cwd, env=NO_USER_SETTINGS).stdout


@pytest.fixture(scope="module")
def origin(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Two applied roots. `main` plans a difference in both, `edit` adds one in prod, and `merged` is their merge."""
    states = tmp_path_factory.mktemp("states")
    folder = tmp_path_factory.mktemp("origin")
    shutil.copytree(RECIPES, folder / "ci")
    for name in ("dev", "prod"):
        root = folder / "live" / name
        write_files(root, {"main.tf": ROOT_MODULE % (states / name)})
        run("terraform", "init", cwd=root)
        run("terraform", "apply", "-auto-approve", cwd=root)
        shutil.rmtree(root / ".terraform")
        replace_once(root / "main.tf", '"applied"', '"never applied"')
    git("init", "--initial-branch=main", cwd=folder)
    commit_all(folder)

    git("switch", "--create", "edit", cwd=folder)
    replace_once(folder / "live/prod/main.tf", '"small"', '"large"')
    commit_all(folder)
    git("switch", "--create", "merged", "main", cwd=folder)
    git("merge", "--no-ff", "--message=Merge", "edit", cwd=folder)
    return folder


@pytest.fixture
def forge() -> Iterator[MockForge]:
    with mock_forge.serve() as server:
        yield server


@pytest.fixture
def tools(tmp_path: Path) -> dict[str, str]:
    """A PATH with tfnorm, the recipes' scripts, and Terraform under the name that Atlantis gives it."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "tfnorm").symlink_to(TFNORM)
    (folder / "terraform1.0.0").symlink_to(LAB / "terraform/bin/terraform")
    return NO_USER_SETTINGS | NO_PROXY | {"PATH": f"{folder}:{RECIPES}:{ENVIRONMENT['PATH']}"}


def clone(origin: Path, folder: Path, *options: str) -> Path:
    git("clone", *options, origin.as_uri(), folder, cwd=origin)
    return folder


def shell(lines: list[str], cwd: Path, env: dict[str, str], exits: int | tuple[int, ...] = 0) -> Result:
    return run("bash", "-eo", "pipefail", "-c", "\n".join(lines), cwd=cwd, env=env, exits=exits)


def planned(folder: Path) -> dict[str, set[str]]:
    return {plan.parent.name: changed_addresses(plan.read_text()) for plan in folder.rglob("tfplan.json")}


def assert_opens_with_the_edit(report: str) -> None:
    new, old = report.split(OLD_HEADING)
    assert "terraform_data.edited" in new and "terraform_data.old_difference" not in new
    assert "terraform_data.old_difference" in old


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_the_loop_plans_both_sides_and_leaves_the_clone_alone(program: str, origin: Path, tmp_path: Path) -> None:
    work = clone(origin, tmp_path / "work", "--branch=edit")

    run("ci/plan-roots", "origin/main", "../out", "live/dev", "live/prod", cwd=work, env={"TERRAFORM": program})

    old = {"terraform_data.old_difference"}
    assert planned(tmp_path / "out/baseline") == {"dev": old, "prod": old}
    assert planned(tmp_path / "out/plans") == {"dev": old, "prod": old | {"terraform_data.edited"}}
    assert git("diff", "HEAD", cwd=work) == ""
    assert len(git("worktree", "list", cwd=work).splitlines()) == 1


def test_the_loop_gives_no_plans_if_one_fails(origin: Path, tmp_path: Path) -> None:
    work = clone(origin, tmp_path / "work", "--branch=edit")
    write_files(work, {"live/prod/broken.tf": "resource {"})

    run("ci/plan-roots", "origin/main", "../out", "live/dev", "live/prod", cwd=work, exits=1)

    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize("roots", [["live/new"], ["live/new", "live/dev"]], ids=["alone", "beside-an-old-one"])
def test_all_of_a_new_root_counts_as_new(roots: list[str], origin: Path, tmp_path: Path) -> None:
    work = clone(origin, tmp_path / "work", "--branch=main")
    write_files(work, {"live/new/main.tf": 'resource "terraform_data" "added" {}\n'})

    loop = run("ci/plan-roots", "HEAD", "../out", *roots, cwd=work)

    assert "live/new could not be planned at HEAD" in loop.stderr
    report = tfnorm_report("plan", "../out/plans", "--baseline=../out/baseline", "--check", cwd=work, exits=1)
    resources = [resource for plan in report["plans"] for resource in plan["resources"]]
    assert [resource["address"] for resource in resources if not resource["in_baseline"]] == ["terraform_data.added"]


def test_the_loop_goes_on_without_a_submodule_that_it_cannot_fetch(origin: Path, tmp_path: Path) -> None:
    work = clone(origin, tmp_path / "work", "--branch=main")
    write_files(work, {".gitmodules": f'[submodule "private"]\npath = private\nurl = {tmp_path}/missing\n'})
    git("update-index", "--add", "--cacheinfo", f"160000,{COMMIT},private", cwd=work)
    git("add", ".gitmodules", cwd=work)
    git("commit", "--message=Add a submodule", cwd=work)

    loop = run("ci/plan-roots", "HEAD", "../out", "live/dev", cwd=work)

    assert "without some of its submodules" in loop.stderr
    assert planned(tmp_path / "out/baseline") == {"dev": {"terraform_data.old_difference"}}


def test_the_top_of_the_repository_can_be_the_root(origin: Path, tmp_path: Path) -> None:
    work = shutil.copytree(origin / "live/dev", tmp_path / "work")
    commit_all(work)

    run(RECIPES / "plan-roots", "HEAD", "../out", ".", cwd=work)

    run(TFNORM, "plan", "../out/plans", "--check", cwd=work, exits=1)
    run(TFNORM, "plan", "../out/plans", "--baseline=../out/baseline", "--check", cwd=work)


def test_github(origin: Path, forge: MockForge, tmp_path: Path) -> None:
    checkout, _, plan, review = recipe("github.yml")["jobs"]["plan"]["steps"]
    clone(origin, tmp_path / "workspace", "--branch=merged", f"--depth={checkout['with']['fetch-depth']}")
    publish_release(forge, tmp_path / "release")
    runner = Runner(tmp_path, forge)

    shell([plan["run"]], runner.workspace, runner.env)
    job = runner.run_action(expand(review["with"], {"runner.temp": str(runner.temp)}))

    assert job.failures == {}, job.log
    (comment,) = forge.comments
    assert_opens_with_the_edit(comment.body)


@dataclass
class GitLab:
    work: Path
    env: dict[str, str]

    def run_job(self, name: str, exits: int = 0) -> None:
        job = recipe("gitlab.yml")[name]
        git("clean", "-ffdx", cwd=self.work)
        shell(job["script"], self.work, self.env, exits)
        shell(job.get("after_script", []), self.work, self.env, ANY_EXIT_CODE)

    def note(self, report: str, exits: int = 0) -> Result:
        write_files(self.work, {"report.md": report})
        return run("gitlab-note", "report.md", cwd=self.work, env=self.env, exits=exits)


@pytest.fixture
def gitlab(origin: Path, forge: MockForge, tools: dict[str, str], tmp_path: Path) -> GitLab:
    variables = {
        "CI_API_V4_URL": f"{forge.url}/gitlab",
        "CI_COMMIT_SHA": COMMIT,
        "CI_JOB_NAME_SLUG": "tfnorm-plan",
        "CI_MERGE_REQUEST_IID": str(PULL_REQUEST),
        "CI_MERGE_REQUEST_PROJECT_ID": str(GITLAB_PROJECT),
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "",
        "NOTE_TOKEN": TOKEN,
    }
    return GitLab(clone(origin, tmp_path / "work", "--branch=edit", "--depth=1"), tools | variables)


def test_gitlab(gitlab: GitLab, forge: MockForge, origin: Path) -> None:
    gitlab.run_job("tfnorm-plan")
    assert_opens_with_the_edit(forge.comments[0].body)

    gitlab.env["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = git("rev-parse", "main", cwd=origin).strip()
    replace_once(gitlab.work / "live/dev/main.tf", 'input = "small"', 'triggers_replace = "now"')
    gitlab.run_job("tfnorm-plan", exits=1)

    (note,) = forge.comments
    assert "1 to replace" in note.body
    assert planned(gitlab.work) == {}


def test_gitlab_says_that_a_plan_failed(gitlab: GitLab, forge: MockForge) -> None:
    write_files(gitlab.work, {"live/dev/main.tf": "resource {"})
    gitlab.run_job("tfnorm-plan", exits=1)
    assert "could not review the plan" in forge.comments[0].body


def test_a_cancelled_gitlab_job_writes_no_note(gitlab: GitLab, forge: MockForge) -> None:
    gitlab.env["CI_JOB_STATUS"] = "canceled"
    shell(recipe("gitlab.yml")["tfnorm-plan"]["after_script"], gitlab.work, gitlab.env)
    assert forge.comments == []


def test_gitlab_checks_the_format(gitlab: GitLab) -> None:
    gitlab.run_job("tfnorm-format")
    write_files(gitlab.work, {"live/dev/main.tf": UNSORTED})
    gitlab.run_job("tfnorm-format", exits=1)
    assert "live/dev/main.tf" in (gitlab.work / "code-quality.json").read_text()


def test_the_gitlab_note_is_its_own_on_any_page(gitlab: GitLab, forge: MockForge) -> None:
    gitlab.note("first")
    own = forge.comments[0]
    copies = [Comment("reviewer", own.body), Comment(own.author, f"Another job quotes\n{own.body}")]
    forge.comments = [*copies * 75, own]

    gitlab.note("second\n/close")

    assert len(forge.comments) == 151
    assert "second\n /close" in own.body
    assert all("first" in copy.body for copy in copies)


def test_a_refused_gitlab_note_says_so(gitlab: GitLab, forge: MockForge) -> None:
    forge.failures["POST"] = 403
    assert "403" in gitlab.note("first", exits=22).stderr


def run_atlantis(work: Path, root: str, tools: dict[str, str]) -> str:
    """The output of the last step."""
    built_in = {
        "init": "terraform init",
        "plan": "terraform plan -out=default.tfplan",
        "show": 'terraform show -json default.tfplan > "$SHOWFILE"',
    }
    env = tools | {
        "ATLANTIS_TERRAFORM_DISTRIBUTION": "terraform",
        "ATLANTIS_TERRAFORM_VERSION": "1.0.0",
        "BASE_BRANCH_NAME": "main",
        "REPO_REL_DIR": root,
        "SHOWFILE": str(work / root / "default.json"),
        "WORKSPACE": "default",
    }
    for step in recipe("atlantis.yml")["workflows"]["default"]["plan"]["steps"]:
        result = run("sh", "-c", built_in[step] if isinstance(step, str) else step["run"], cwd=work / root, env=env)
    return result.stdout


def test_atlantis(origin: Path, tools: dict[str, str], tmp_path: Path) -> None:
    work = clone(origin, tmp_path / "work", "--branch=merged")
    assert_opens_with_the_edit(run_atlantis(work, "live/prod", tools))


def test_atlantis_reviews_a_new_project_without_a_baseline(origin: Path, tools: dict[str, str], tmp_path: Path) -> None:
    work = clone(origin, tmp_path / "work", "--branch=merged")
    write_files(work, {"live/new/main.tf": 'resource "terraform_data" "added" {}\n'})

    output = run_atlantis(work, "live/new", tools)

    assert "live/new could not be planned on main" in output
    assert "terraform_data.added" in output
