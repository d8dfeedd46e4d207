"""Running tfnorm and the installed tools."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

if not {"TFNORM", "TFNORM_LAB"} <= os.environ.keys():
    raise RuntimeError("start this suite with tests/e2e/run, which installs its tools")

REPOSITORY = Path(__file__).resolve().parents[3]
TFNORM = Path(os.environ["TFNORM"])
LAB = Path(os.environ["TFNORM_LAB"])

# The user's own cloud accounts, Terraform settings and Git state must not reach a test.
PRIVATE_PREFIXES = ("AWS_", "TF_", "TG_", "TERRAGRUNT_", "GIT_")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(PRIVATE_PREFIXES)} | {
    "PATH": f"{LAB}/terraform/bin:{LAB}/terragrunt/bin:{LAB}/python/bin:{os.environ['PATH']}",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "CHECKPOINT_DISABLE": "1",
    "TF_CLI_CONFIG_FILE": str(LAB / "terraformrc"),
    "TF_IN_AUTOMATION": "1",
    "TG_NON_INTERACTIVE": "true",
    "TG_TF_PATH": "terraform",
    "NO_COLOR": "1",
}

# Only ends a process that hangs; no test depends on how long anything takes.
HANG_SECONDS = 900

Result = subprocess.CompletedProcess[str]


def run(
    *arguments: str | Path,
    cwd: Path,
    exits: int | tuple[int, ...] = 0,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    timeout: float = HANG_SECONDS,
) -> Result:
    """Runs a program, and fails the test with its output unless it ends with one of `exits`."""
    result = subprocess.run(
        arguments,
        cwd=cwd,
        env={**ENVIRONMENT, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        check=False,
    )
    if result.returncode not in (exits if isinstance(exits, tuple) else (exits,)):
        command = " ".join(map(str, arguments))
        output = result.stdout[-6000:] + result.stderr[-6000:]
        raise AssertionError(f"`{command}` exited with {result.returncode}, not {exits}\n{output}")
    return result


def tfnorm(*arguments: str | Path, cwd: Path, exits: int = 0, stdin: str = "") -> Result:
    return run(TFNORM, *arguments, cwd=cwd, exits=exits, stdin=stdin)


def tfnorm_report(*arguments: str | Path, cwd: Path, exits: int = 0, stdin: str = "") -> dict[str, Any]:
    result = tfnorm(*arguments, "--output-format=json", cwd=cwd, exits=exits, stdin=stdin)
    return dict(json.loads(result.stdout))


def rules_at(level: str, report: dict[str, Any]) -> set[str]:
    return {finding["rule"] for finding in report["findings"] if finding["level"] == level}
