"""The cost of a command: CPU time, wall time and peak memory."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


class CommandFailed(Exception):
    """A command ended in an error, so its cost means nothing."""


@dataclass(frozen=True)
class Command:
    label: str
    arguments: Sequence[str | Path]
    folder: Path
    # Formatters and grep report what they found through their exit code.
    exit_codes: tuple[int, ...] = (0,)
    # Runs before each measurement, to undo what the last one wrote.
    prepare: Callable[[], object] | None = None


@dataclass(frozen=True)
class Cost:
    # With that of the programs that the command starts and waits for, such as Git.
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def measure(commands: Sequence[Command], runs: int) -> list[Cost]:
    """The median cost of each command. They take turns, so that other load on the machine hits all alike."""
    # The run that measures memory also warms the page cache.
    peaks = [_peak_megabytes(command) for command in commands]
    rounds = [[_times(command) for command in commands] for _ in range(runs)]
    return [
        Cost(statistics.median(cpu for cpu, _ in times), statistics.median(wall for _, wall in times), peak)
        for peak, times in zip(peaks, zip(*rounds, strict=True), strict=True)
    ]


def _peak_megabytes(command: Command) -> float:
    # A direct child would inherit this interpreter's own peak, which is larger than tfnorm's.
    with tempfile.NamedTemporaryFile("r") as report:
        _times(command, wrapper=["time", "--quiet", "--format=%M", f"--output={report.name}"])
        return int(report.read()) * 1024 / 1e6


def _times(command: Command, wrapper: Sequence[str] = ()) -> tuple[float, float]:
    if command.prepare:
        command.prepare()
    # Output goes to a file because grep stops at the first match when it writes to /dev/null.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*wrapper, *command.arguments],
            cwd=command.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in command.exit_codes:
            errors.seek(0)
            message = errors.read(2000).decode(errors="replace")
            raise CommandFailed(f"`{command.label}` exited with {process.returncode}\n{message}")
    return usage.ru_utime + usage.ru_stime, wall_seconds
