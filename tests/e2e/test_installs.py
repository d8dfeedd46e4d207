"""Each way to install gives a binary that does its job away from the checkout."""

import platform
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import mock_forge
from support.commands import ENVIRONMENT, LAB, run
from support.files import SORTED, UNSORTED, read_files, write_files
from support.runner import Runner
from support.source import BUILD_FOLDER, QUICK_BUILD, Source

QUICK_DIST = QUICK_BUILD | {name.replace("_RELEASE_", "_DIST_"): value for name, value in QUICK_BUILD.items()}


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


def test_from_the_wheel_and_the_archive_of_a_release(tmp_path: Path, source: Source) -> None:
    target = f"{platform.machine()}-unknown-linux-gnu"
    # Cargo goes by file times, so it could take an earlier run's binary for this source's.
    run("cargo", "clean", "--profile=dist", "--target", target, "--package=tfnorm", cwd=source.folder, env=QUICK_DIST)
    with_zig = QUICK_DIST | {"PATH": f"{LAB}/zig/bin:{ENVIRONMENT['PATH']}"}
    run(source.folder / "tools/release/build", target, "release", cwd=tmp_path, env=with_zig)
    (wheel,) = tmp_path.glob("release/tfnorm-*-py3-none-*manylinux2014*.whl")
    (archive,) = tmp_path.glob(f"release/tfnorm-*-{target}.tar.gz")
    run("tar", "-xzf", archive, "--strip-components=1", cwd=tmp_path)
    # It takes glibc from the system, and nothing that version 2.17 lacks.
    needed = run("readelf", "--version-info", "tfnorm", cwd=tmp_path).stdout
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needed)) <= 17

    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run(tmp_path / "venv/bin/pip", "install", "--no-index", wheel, cwd=tmp_path)
    assert (tmp_path / "venv/bin/tfnorm").read_bytes() == (tmp_path / "tfnorm").read_bytes()
    assert_formats_without_its_source(tmp_path / "venv/bin/tfnorm", source, tmp_path)


def test_the_action_builds_itself_once_where_there_is_no_release(tmp_path: Path, source: Source) -> None:
    with mock_forge.serve() as github:
        runner = Runner(tmp_path, github, action=source.folder, env=QUICK_BUILD)
        write_files(runner.workspace, {"main.tf": UNSORTED})
        first = runner.run_action({})
        second = runner.run_action({})

    assert first.exit_codes["Build tfnorm"] == 0
    assert "Build tfnorm" not in second.exit_codes
    assert first.exit_codes["Review"] == second.exit_codes["Review"] == 1
