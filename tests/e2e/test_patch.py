"""The real `patch` applies what `tfnorm --diff` prints."""

from pathlib import Path

import pytest

from support.commands import run, tfnorm
from support.files import SORTED, UNSORTED, write_files


@pytest.mark.parametrize("name", ["a.tf", "my env/é.tf", 'a"b\\c.tf', "tab\there \x1b[2J.tf", "line\nbreak.tf"])
def test_any_name_is_patched(tmp_path: Path, name: str) -> None:
    write_files(tmp_path, {name: UNSORTED})
    diff = tfnorm("--diff", cwd=tmp_path, exits=1).stdout
    assert "\x1b" not in diff
    run("patch", "-p0", "--batch", cwd=tmp_path, stdin=diff)
    assert (tmp_path / name).read_text() == SORTED


def test_files_outside_the_working_folder_are_patched_from_where_the_hint_says(tmp_path: Path) -> None:
    names = ["live/prod/a.tf", "modules/b.tf", "common/c.tf"]
    write_files(tmp_path, dict.fromkeys(names, UNSORTED))
    (tmp_path / "live/link.tf").symlink_to("../common/c.tf")
    result = tfnorm("--diff", ".", "../../modules", "../link.tf", cwd=tmp_path / "live/prod", exits=1)
    assert f"start at {tmp_path.resolve()};" in result.stderr
    run("patch", "-p0", "--batch", cwd=tmp_path, stdin=result.stdout)
    assert [(tmp_path / name).read_text() for name in names] == [SORTED] * 3
