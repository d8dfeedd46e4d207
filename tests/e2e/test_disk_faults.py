"""Disks that refuse a write: the file stays as it was, nothing is left behind, and the cause is named."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.commands import TFNORM, Result, run
from support.files import SORTED, UNSORTED, read_files, write_files

NOBODY = 65534
IS_ROOT = os.geteuid() == 0

# The mount exists only inside the namespace, so the result is copied out before it ends.
ON_A_FULL_DISK = """
set -e
mount -t tmpfs -o size=256k tmpfs disk
cp before/main.tf disk
cat /dev/zero > disk/ballast 2> /dev/null || true
truncate --size="-$2" disk/ballast
"$1" disk || status=$?
rm disk/ballast
cp -R disk after
exit "${status:-0}"
"""


@pytest.mark.parametrize("free_bytes", [0, 8192], ids=["no-room", "room-for-a-part"])
def test_a_full_disk(free_bytes: int, tmp_path: Path) -> None:
    files = {"main.tf": UNSORTED + "# ballast\n" * 10_000}
    write_files(tmp_path / "before", files)
    (tmp_path / "disk").mkdir()
    namespace = ["unshare", "--mount", *([] if IS_ROOT else ["--map-root-user"])]

    result = run(*namespace, "sh", "-c", ON_A_FULL_DISK, "sh", TFNORM, str(free_bytes), cwd=tmp_path, exits=2)

    assert "main.tf: not written: No space left on device" in result.stderr
    assert read_files(tmp_path / "after") == files


def test_a_full_disk_under_standard_output(tmp_path: Path) -> None:
    result = run("sh", "-c", '"$0" - > /dev/full', TFNORM, cwd=tmp_path, stdin=UNSORTED, exits=2)
    assert "No space left on device" in result.stderr


@pytest.fixture
def project() -> Iterator[Path]:
    """Two modules of a user who is not root, with the binary where that user can run it."""
    # Only its owner may enter pytest's own temporary folder.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(TFNORM, folder / "tfnorm")
        write_files(folder / "project", {"locked/main.tf": UNSORTED, "open/main.tf": UNSORTED})
        if IS_ROOT:
            for path in (folder, *folder.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
        yield folder / "project"


def format_unprivileged(project: Path) -> Result:
    as_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] if IS_ROOT else []
    return run(*as_nobody, project.parent / "tfnorm", cwd=project, exits=2)


@pytest.mark.parametrize(
    ("name", "mode", "cause"),
    [
        pytest.param("locked", 0o555, "permission denied", id="read-only-folder"),
        pytest.param("locked", 0o000, "permission denied", id="unreadable-folder"),
        pytest.param("locked/main.tf", 0o444, "read-only", id="read-only-file"),
        pytest.param("locked/main.tf", 0o000, "permission denied", id="unreadable-file"),
    ],
)
def test_a_missing_permission_spares_the_other_files(name: str, mode: int, cause: str, project: Path) -> None:
    (project / name).chmod(mode)

    errors = format_unprivileged(project).stderr.lower()

    (project / name).chmod(0o755)
    assert any(name in line and cause in line for line in errors.splitlines()), errors
    assert read_files(project) == {"locked/main.tf": UNSORTED, "open/main.tf": SORTED}
