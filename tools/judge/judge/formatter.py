"""Judging the formatter: what was valid stays valid, the target means the same, and all else is identical.

What it wrote also passes `--check`.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from judge.chain import CHAIN_NAME, Chain, Outcome
from judge.files import read_files, write_files
from judge.terraform import Invalid, Terraform
from judge.verdict import Run, judge_runs


def judge_formatter(terraform: Terraform, command: Sequence[str], chains: Sequence[Chain]) -> list[Outcome]:
    # Files that are the same byte for byte need no evaluation.
    runs = [run for run in _format(command, chains) if not run.did_nothing]
    before = terraform.evaluate([(run.chain, run.chain.files) for run in runs])
    expected = {name: values for name, values in before.items() if not isinstance(values, Invalid)}
    invalid = [Outcome(run.chain, run.after, was_valid=False) for run in runs if run.chain.name not in expected]
    return invalid + judge_runs(terraform, [run for run in runs if run.chain.name in expected], expected)


def _format(command: Sequence[str], chains: Sequence[Chain]) -> list[Run]:
    """Each chain is a repository of its own, so that a reader in one cannot hold back another."""
    with tempfile.TemporaryDirectory(prefix="judge-") as name:
        folder = Path(name)
        _write_repositories(folder, chains)
        # Each is named, because a walk need not enter another repository.
        command = [*command, *(chain.name for chain in chains)]
        errors = _complaints(command, folder, exit_codes=(2,))
        written = {chain.name: read_files(folder / chain.name) for chain in chains}
        for chain_name, line in _complaints([*command, "--check"], folder, exit_codes=(1, 2)).items():
            errors.setdefault(chain_name, f"`--check` afterwards: {line}")
        return [Run(chain, written[chain.name], errors.get(chain.name, "")) for chain in chains]


def _write_repositories(folder: Path, chains: Sequence[Chain]) -> None:
    with tempfile.TemporaryDirectory(prefix="judge-") as empty:
        subprocess.run(["git", "init", "--quiet", "--template=", empty], env=_environment(), check=True)
        for chain in chains:
            shutil.copytree(empty, folder / chain.name)
            write_files(folder / chain.name, chain.files)


def _environment() -> dict[str, str]:
    """Inside a Git hook, `GIT_DIR` and its like would point at the user's repository."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


def _complaints(command: Sequence[str], folder: Path, exit_codes: tuple[int, ...]) -> dict[str, str]:
    """If the command fails with one of these codes, the first line that it prints about each chain."""
    result = subprocess.run(
        [*command, "--quiet"], cwd=folder, env=_environment(), capture_output=True, encoding="utf-8", check=False
    )
    lines: dict[str, str] = {}
    if result.returncode != 0:
        for line in (result.stdout + result.stderr).splitlines():
            if found := CHAIN_NAME.search(line):
                lines.setdefault(found[0], line)
        if result.returncode not in exit_codes or not lines:
            raise subprocess.SubprocessError(f"tfnorm exited with {result.returncode}: {result.stderr}")
    return lines
