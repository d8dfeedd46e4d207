"""actionlint, zizmor and ShellCheck on the workflows, the action, the recipes and their scripts."""

import re
import shutil
from pathlib import Path

import pytest

from support.commands import LAB, REPOSITORY, Result, run
from support.files import replace_once
from support.git import commit_all

ACTIONLINT = LAB / "actionlint/bin/actionlint"
SHELLCHECK = LAB / "actionlint/bin/shellcheck"
ZIZMOR = LAB / "zizmor/bin/zizmor"
RECIPE = ".github/workflows/recipe.yml"


@pytest.fixture
def repository(tmp_path: Path) -> Path:
    """The workflows and the action, with the recipe where its user puts it."""
    shutil.copytree(REPOSITORY / ".github", tmp_path / ".github")
    shutil.copy(REPOSITORY / "action.yml", tmp_path)
    shutil.copy(REPOSITORY / "docs/recipes/github.yml", tmp_path / RECIPE)
    commit_all(tmp_path)
    return tmp_path


def actionlint(repository: Path, exits: int = 0) -> Result:
    # It reads an action, and checks the inputs given to it, only if the action is local.
    recipe = repository / RECIPE
    recipe.write_text(re.sub(r"OWNER/tfnorm@0+", "./", recipe.read_text()))
    return run(ACTIONLINT, "-shellcheck", SHELLCHECK, cwd=repository, exits=exits)


def zizmor(repository: Path, exits: int = 0) -> Result:
    return run(ZIZMOR, "--offline", "--strict-collection", "--persona=pedantic", ".", cwd=repository, exits=exits)


def test_actionlint_passes_and_knows_the_inputs(repository: Path) -> None:
    actionlint(repository)

    replace_once(repository / RECIPE, "fail-on:", "fails-on:")
    assert 'input "fails-on" is not defined' in actionlint(repository, exits=1).stdout


def test_zizmor_passes_and_reads_the_action(repository: Path) -> None:
    zizmor(repository)

    replace_once(repository / "action.yml", '--root "$FOLDER"', '--root "${{ inputs.name }}"')
    assert "template-injection" in zizmor(repository, exits=14).stdout


@pytest.mark.parametrize("folder", [".ci", "action", "docs/recipes", "tests/e2e", "tools/fuzz", "tools/release"])
def test_shellcheck_passes(folder: str) -> None:
    scripts = [path for path in (REPOSITORY / folder).iterdir() if path.is_file() and "." not in path.name]
    run(SHELLCHECK, *scripts, cwd=REPOSITORY)
