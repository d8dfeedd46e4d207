"""As much of GitHub's runner as action.yml needs. What it does not know is an error."""

import json
import re
import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from support.commands import REPOSITORY, TFNORM, run
from support.mock_forge import ACTION_REPOSITORY, GITHUB_REPOSITORY, PULL_REQUEST, TOKEN, MockForge

VERSION = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["package"]["version"]
TARGET = "x86_64-unknown-linux-gnu"
COMMIT = "c0ffee" * 6 + "c0de"
ANY_EXIT_CODE = tuple(range(256))
# Keeps the requests on loopback where a proxy is configured.
NO_PROXY = {"no_proxy": "127.0.0.1"}


@cache
def release_files() -> dict[str, bytes]:
    """What the release scripts make of the binary under test. They run once, because packing takes seconds."""
    with TemporaryDirectory() as folder:
        run(REPOSITORY / "tools/release/archive", TFNORM, TARGET, folder, cwd=REPOSITORY)
        run(REPOSITORY / "tools/release/checksums", folder, cwd=REPOSITORY)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def publish_release(github: MockForge, folder: Path) -> None:
    folder.mkdir()
    for name, content in release_files().items():
        (folder / name).write_bytes(content)
    github.release_files = {f"v{VERSION}/{path.name}": path for path in folder.iterdir()}


def evaluate(expression: str, context: Mapping[str, str]) -> str | bool:
    if " || " in expression:
        return next(filter(None, (evaluate(part, context) for part in expression.split(" || "))), "")
    if " && " in expression:
        return all(evaluate(part, context) for part in expression.split(" && "))
    if comparison := re.fullmatch(r"(\S+) (==|!=) '(.*)'", expression):
        name, operator, text = comparison.groups()
        return (evaluate(name, context) == text) == (operator == "==")
    if expression == "!cancelled()":
        return True
    return context.get(expression, "") if expression.startswith("steps.") else context[expression]


def expand(settings: Mapping[str, str], context: Mapping[str, str]) -> dict[str, str]:
    return {
        name: re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(evaluate(match[1], context)), text)
        for name, text in settings.items()
    }


@dataclass
class Job:
    # Of the shell steps that ran, by name.
    exit_codes: dict[str, int] = field(default_factory=dict)
    log: str = ""
    summary: str = ""

    @property
    def failures(self) -> dict[str, int]:
        return {name: code for name, code in self.exit_codes.items() if code}


class Runner:
    def __init__(
        self, folder: Path, github: MockForge, action: Path = REPOSITORY, env: Mapping[str, str] | None = None
    ) -> None:
        self.action = action
        self.action_repository = ACTION_REPOSITORY
        self.workspace = folder / "workspace"
        self.temp = folder / "runner temp"
        self.cache = folder / "cache"
        self.event: dict[str, Any] = {"pull_request": {"number": PULL_REQUEST, "head": {"sha": COMMIT}}}
        self.env = NO_PROXY | {
            "GITHUB_API_URL": f"{github.url}/github",
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_REPOSITORY": GITHUB_REPOSITORY,
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_ARCH": "X64",
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
            **(env or {}),
        }
        self.workspace.mkdir(exist_ok=True)
        self.temp.mkdir()

    def run_action(self, inputs: Mapping[str, str]) -> Job:
        """Runs the action as the end of a job, after which the temporary folder is emptied."""
        action = yaml.safe_load((self.action / "action.yml").read_text())
        assert inputs.keys() <= action["inputs"].keys()
        context = {f"inputs.{name}": inputs.get(name, about["default"]) for name, about in action["inputs"].items()}
        context |= {"github.token": TOKEN, "github.action_repository": self.action_repository}
        (self.temp / "event.json").write_text(json.dumps(self.event))
        (self.temp / "summary").touch()

        job = Job()
        for step in action["runs"]["steps"]:
            condition = step.get("if", "").removeprefix("${{ ").removesuffix(" }}")
            stopped_by_failure = job.failures and "!cancelled()" not in condition
            if stopped_by_failure or (condition and not evaluate(condition, context)):
                continue
            results = self.run_shell(step, context, job) if "run" in step else self.use_cache(step, context)
            context |= {f"steps.{step.get('id')}.{name}": value for name, value in results.items()}

        job.summary = (self.temp / "summary").read_text()
        shutil.rmtree(self.temp)
        self.temp.mkdir()
        return job

    def run_shell(self, step: Mapping[str, Any], context: Mapping[str, str], job: Job) -> dict[str, str]:
        assert "${{" not in step["run"], "values must reach the shell through the environment"
        output = self.temp / "output"
        output.write_text("")
        env = self.env | {"GITHUB_ACTION_PATH": str(self.action)} | expand(step["env"], context)
        result = run("bash", "-eo", "pipefail", "-c", step["run"], cwd=self.workspace, env=env, exits=ANY_EXIT_CODE)
        job.exit_codes[step["name"]] = result.returncode
        job.log += result.stdout + result.stderr
        outputs = dict(f"outputs.{line}".split("=", 1) for line in output.read_text().splitlines())
        return outputs | {"outcome": "failure" if result.returncode else "success"}

    def use_cache(self, step: Mapping[str, Any], context: Mapping[str, str]) -> dict[str, str]:
        settings = expand(step["with"], context)
        entry = self.cache / settings["key"]
        if step["uses"].startswith("actions/cache/save@"):
            shutil.copytree(settings["path"], entry)
            return {}
        assert step["uses"].startswith("actions/cache/restore@")
        if not entry.exists():
            return {}
        shutil.copytree(entry, settings["path"], dirs_exist_ok=True)
        return {"outputs.cache-hit": "true"}
