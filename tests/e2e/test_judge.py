"""The judge can fail: it catches stand-ins for tfnorm that are wrong on purpose, and passes a harmless one."""

import re
import sys

import pytest

from support.commands import REPOSITORY, run

STAND_IN = r"""
import pathlib, re, sys

def change(list_):
    items = list_[1].split(", ")
    return {change}

if "--check" in sys.argv:
    sys.exit("chain1/chain1.tf" if {failing_check!r} in sys.argv else 0)
for path in pathlib.Path().rglob({files!r}):
    text = re.sub(r'(?<=[=:] )\[("\w+:\w+"(, "\w+:\w+")*)\]', change, path.read_text())
    path.write_text(text + {suffix!r})
"""


def judge(folder, *arguments, exits, change="list_[0]", suffix="", files="*.tf", failing_check=""):
    """Judges a program that puts `change` in the place of each list of strings, and appends `suffix` to each file.

    Its `--check` passes, unless it comes with the flag `failing_check`.
    """
    stand_in = folder / "stand-in"
    program = STAND_IN.format(change=change, suffix=suffix, files=files, failing_check=failing_check)
    stand_in.write_text(f"#!{sys.executable} -S{program}")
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
    assert "0 findings\nformat: fewer than 15% of the chains were edited" in report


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


@pytest.mark.parametrize("files", ["*.hcl", "read.json", "*.tfvars"])
def test_sorting_every_input_or_policy_file_is_caught(tmp_path, files):
    change = '"[" + ", ".join(sorted(items)) + "]"'
    report = judge(tmp_path, "--only=format", "--chains=600", "--show=600", change=change, files=files, exits=1)
    assert re.search(r"_reader\d+ should be", report)


@pytest.mark.parametrize("flag", ["--edition=1", "--edition=2"])
def test_what_edition_2_wrote_must_pass_both_checks(tmp_path, flag):
    report = judge(tmp_path, "--only=format", "--edition=2", "--chains=2", failing_check=flag, exits=1)
    assert f"`{flag} --check` afterwards: chain1/chain1.tf" in report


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
