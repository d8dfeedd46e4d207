"""A bulk run that is killed or held up while it writes."""

import os
import pty
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.commands import ENVIRONMENT, TFNORM, tfnorm
from support.files import SORTED, UNSORTED, read_files, write_files

NAMES = [f"module-{number // 20}/file-{number % 20}.tf" for number in range(3000)]
BEFORE = {name: UNSORTED.replace("example", Path(name).stem) for name in NAMES}
AFTER = {name: SORTED.replace("example", Path(name).stem) for name in NAMES}
PROGRESS_DELAY_SECONDS = 1
CLEAR_LINE = "\r\x1b[K"


@contextmanager
def stopped_while_writing(folder: Path, stderr: int) -> Iterator[subprocess.Popen[bytes]]:
    """A run that is suspended with some files rewritten and at least half still to go."""
    for _attempt in range(5):
        write_files(folder, BEFORE)
        env = ENVIRONMENT | {"TERM": "xterm"}
        with subprocess.Popen([TFNORM], cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=stderr) as process:
            try:
                while process.poll() is None and all((folder / it).read_text() == BEFORE[it] for it in NAMES[::300]):
                    pass
                process.send_signal(signal.SIGSTOP)
                rewritten = sum((folder / name).read_text() != BEFORE[name] for name in NAMES)
                if 0 < rewritten <= len(NAMES) / 2:
                    yield process
                    return
            finally:
                process.kill()
    pytest.fail("no run could be stopped between its first write and its last")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda ending: ending.name)
def test_a_killed_run_leaves_each_file_old_or_new(ending: signal.Signals, tmp_path: Path) -> None:
    with stopped_while_writing(tmp_path, subprocess.DEVNULL) as process:
        process.send_signal(ending)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == -ending

    files = read_files(tmp_path)
    assert [name for name in NAMES if files[name] not in (BEFORE[name], AFTER[name])] == []
    # Terraform ignores hidden files, so a leftover cannot change a plan.
    assert [name for name in files.keys() - BEFORE.keys() if not Path(name).name.startswith(".")] == []
    tfnorm("--check", cwd=tmp_path, exits=1)
    tfnorm(cwd=tmp_path)
    assert read_files(tmp_path).items() >= AFTER.items()


def errors_of_a_slow_run(folder: Path, reader: int, writer: int) -> str:
    """Suspending the run makes it outlast the delay, however fast tfnorm is."""
    output = b""
    with stopped_while_writing(folder, writer) as process, open(reader, "rb", buffering=0) as stream:
        os.close(writer)
        time.sleep(1.5 * PROGRESS_DELAY_SECONDS)
        process.send_signal(signal.SIGCONT)
        # A pseudo-terminal signals its end with an error.
        with suppress(OSError):
            while chunk := stream.read(4096):
                output += chunk
        assert process.wait() == 0
    return output.decode()


def test_a_slow_run_shows_progress_on_a_terminal_and_clears_it(tmp_path: Path) -> None:
    *updates, last = errors_of_a_slow_run(tmp_path, *pty.openpty()).split(CLEAR_LINE)
    assert any(re.fullmatch(r"\d+ of \d+ files", update) for update in updates)
    assert not re.search(r"\d+ of \d+ files", last)


def test_a_slow_run_shows_no_progress_in_a_pipe(tmp_path: Path) -> None:
    assert not re.search(r"\r|\d+ of \d+ files", errors_of_a_slow_run(tmp_path, *os.pipe()))
    assert read_files(tmp_path) == AFTER
