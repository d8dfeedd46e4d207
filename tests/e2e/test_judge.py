"""The judge can fail: it catches stand-ins for tfnorm that are wrong on purpose, and passes a harmless one."""

import re
import sys

import pytest

from support.commands import REPOSITORY, run

STAND_IN = r"""
import pathlib, re

def change(list_):
    items = list_[1].split(", ")
    return {change}

for path in pathlib.Path().rglob("*.tf"):
    text = re.sub(r'(?<== )\[("\w+:\w+"(, "\w+:\w+")*)\]', change, path.read_text())
    path.write_text(text + {suffix!r})
"""


def judge(folder, *arguments, exits, change="list_[0]", suffix=""):
    """Judges a program that puts `change` in the place of each list of strings, and appends `suffix` to each file."""
    stand_in = folder / "stand-in"
    stand_in.write_text(f"#!{sys.executable} -S" + STAND_IN.format(change=change, suffix=suffix))
    stand_in.chmod(0o755)
    return run(REPOSITORY / "tools/judge/run", "--binary", stand_in, *arguments, cwd=folder, exits=exits).stdout


def test_a_harmless_edit_passes_although_some_chains_are_invalid(tmp_path):
    report = judge(tmp_path, "--only=format", "--chains=200", suffix="# Harmless.\n", exits=0)
    counts = re.fullmatch(
        r"format: 200 chains, (\d+) valid and edited .*, (\d+) found invalid .*, 0 findings\n", report
    )
    valid, invalid = map(int, counts.groups())
    assert valid + invalid == 200
    assert 0 < invalid < 40


def test_a_formatter_that_edits_nothing_fails(tmp_path):
    report = judge(tmp_path, "--only=format", "--chains=200", exits=1)
    assert "0 findings\nformat: fewer than 25% of the chains were edited" in report


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        pytest.param('"[" + ", ".join(sorted(items)) + "]"', r"_reader\d+ should be", id="sorts-every-list"),
        pytest.param('"[" + items[0] + "]"', r"  target should be", id="loses-items"),
        pytest.param("items[0] if len(items) == 1 else list_[0]", r"no longer valid:\n  Error", id="drops-brackets"),
    ],
)
def test_a_wrong_formatter_is_caught(tmp_path, change, fault):
    report = judge(tmp_path, "--only=format", "--chains=200", "--show=200", change=change, exits=1)
    assert re.search(fault, report)


def test_a_wrong_order_from_align_is_caught(tmp_path):
    report = judge(tmp_path, "--only=align", "--chains=30", change='"[" + ", ".join(items[::-1]) + "]"', exits=1)
    assert "target should be" in report


def test_a_value_that_reaches_another_reader_is_caught(tmp_path):
    change = '"[" + ", ".join(item[:-2] + item[-2:].upper() for item in items) + "]"'
    report = judge(tmp_path, "--only=values", "--chains=60", "--show=60", change=change, exits=1)
    assert re.search(r"_reader\d+ should be", report)


def test_a_finding_says_how_to_get_it_again(tmp_path):
    change = '"[" + items[0] + "]"'
    report = judge(
        tmp_path, "--only=format", "--seed=7", "--chains=30", "--show=1", "--keep=kept", change=change, exits=1
    )
    name, flags = re.match(r"==== format: (\w+) \(again: (.*)\)", report).groups()
    finding = (tmp_path / "kept" / name / "finding.txt").read_text()
    assert report.startswith(finding)
    assert judge(tmp_path, *flags.split(), change=change, exits=1).startswith(finding)
