"""Each way to install gives a binary that does its job away from the checkout."""

import shutil
import sys
from pathlib import Path

import pytest

from support.commands import run
from support.files import SORTED, UNSORTED, read_files, write_files
from support.source import BUILD_FOLDER, QUICK_BUILD, Source


def assert_formats_without_its_source(binary: Path, source: Source, scratch: Path) -> None:
    shutil.rmtree(source.folder)
    project = scratch / "project"
    write_files(project, {"main.tf": UNSORTED})
    run(binary, "--check", cwd=project, exits=1)
    run(binary, cwd=project)
    assert read_files(project) == {"main.tf": SORTED}


def cargo_install(*arguments: str | Path, scratch: Path) -> Path:
    run("cargo", "install", "--root", scratch / "installed", *arguments, cwd=scratch, env=QUICK_BUILD)
    # pre-commit installs every binary of a package, so there must be only one.
    (binary,) = (scratch / "installed" / "bin").iterdir()
    return binary


def test_from_the_packaged_crate(tmp_path: Path, source: Source) -> None:
    shutil.rmtree(BUILD_FOLDER / "package", ignore_errors=True)
    # The install below is the verification.
    run("cargo", "package", "--locked", "--no-verify", cwd=source.folder, env=QUICK_BUILD)
    (crate,) = (BUILD_FOLDER / "package").glob("*.crate")
    run("tar", "-xzf", crate, cwd=tmp_path)
    unpacked = tmp_path / crate.stem
    assert {"README.md", "LICENSE-APACHE", "LICENSE-MIT"} <= {path.name for path in unpacked.iterdir()}

    binary = cargo_install("--locked", "--path", unpacked, scratch=tmp_path)

    shutil.rmtree(unpacked)
    assert_formats_without_its_source(binary, source, tmp_path)


@pytest.mark.parametrize("options", [["--locked"], []], ids=["locked", "newest-dependencies"])
def test_from_a_git_url(options: list[str], tmp_path: Path, source: Source) -> None:
    binary = cargo_install("--git", source.git_url, *options, scratch=tmp_path)
    assert_formats_without_its_source(binary, source, tmp_path)


def test_from_a_wheel(tmp_path: Path, source: Source) -> None:
    run("maturin", "build", "--release", "--locked", "--out", tmp_path, cwd=source.folder, env=QUICK_BUILD)
    (wheel,) = tmp_path.glob("tfnorm-*-py3-none-*.whl")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run(tmp_path / "venv/bin/pip", "install", "--no-index", wheel, cwd=tmp_path)
    assert_formats_without_its_source(tmp_path / "venv/bin/tfnorm", source, tmp_path)
