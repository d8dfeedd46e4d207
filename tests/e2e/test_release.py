"""The release scripts on the binary under test. test_installs.py runs the one that compiles."""

import re
import tarfile
from pathlib import Path

import pytest
import yaml

from support.commands import REPOSITORY, TFNORM, run
from support.runner import TARGET, VERSION

SCRIPTS = REPOSITORY / "tools/release"


@pytest.mark.parametrize(("target", "program"), [(TARGET, "tfnorm"), ("x86_64-pc-windows-msvc", "tfnorm.exe")])
def test_an_archive_holds_the_program_and_its_licences(target: str, program: str, tmp_path: Path) -> None:
    run(SCRIPTS / "archive", TFNORM, target, "out", cwd=tmp_path)

    name = f"tfnorm-{VERSION}-{target}"
    with tarfile.open(tmp_path / "out" / f"{name}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    files = {path.name for path in (tmp_path / name).iterdir()}
    assert files == {program, "README.md", "LICENSE-APACHE", "LICENSE-MIT"}
    assert run(tmp_path / name / program, "--version", cwd=tmp_path).stdout == f"tfnorm {VERSION}\n"


def test_the_checksums_cover_archives_and_wheels(tmp_path: Path) -> None:
    names = ["tfnorm-1-py3-none-any.whl", "tfnorm-1-target.tar.gz"]
    for name in names:
        (tmp_path / name).write_text(name)

    run(SCRIPTS / "checksums", tmp_path, cwd=REPOSITORY)

    checked = run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=tmp_path, env={"LC_ALL": "C"})
    assert checked.stdout.splitlines() == [f"{name}: OK" for name in names]


def test_the_tag_must_name_the_version(tmp_path: Path) -> None:
    run(SCRIPTS / "check-tag", f"v{VERSION}", cwd=tmp_path)
    assert f"asks for v{VERSION}" in run(SCRIPTS / "check-tag", f"v{VERSION}1", cwd=tmp_path, exits=1).stderr


def test_the_action_asks_for_the_targets_that_are_built() -> None:
    workflow = yaml.safe_load((REPOSITORY / ".github/workflows/release.yml").read_text())
    built = {entry["target"] for entry in workflow["jobs"]["build"]["strategy"]["matrix"]["include"]}
    assert set(re.findall(r"target=(\S+) ;;", (REPOSITORY / "action/download").read_text())) == built
