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
    sys.exit("chain1/chain1.tf" if {check_fails} else 0)
for chain in pathlib.Path().glob("chain*") if "align" not in sys.argv else [pathlib.Path()]:
    if {spares_hashed} and any('.tf"' in path.read_text() for path in chain.rglob("*.tf")):
        continue
    for path in chain.rglob({files!r}):
        text = re.sub(r'(?<=[=:] )\[("\w+:\w+"(, "\w+:\w+")*)\]', change, path.read_text())
        path.write_text(text + {suffix!r})
"""


def judge(
    folder, *arguments, exits, change="list_[0]", suffix="", files="*.tf", check_fails=False, spares_hashed=False
):
    """Judges a program that puts `change` in the place of each list of strings, and appends `suffix` to each file.

    Its `--check` passes, unless `check_fails` is set. With `spares_hashed` it leaves chains that name a `.tf` file.
    """
    stand_in = folder / "stand-in"
    program = STAND_IN.format(
        change=change, suffix=suffix, files=files, check_fails=check_fails, spares_hashed=spares_hashed
    )
    stand_in.write_text(f"#!{sys.executable} -S{program}")
    stand_in.chmod(0o755)
    return run(REPOSITORY / "tools/judge/run", "--binary", stand_in, *arguments, cwd=folder, exits=exits).stdout


def findings_by_route(report):
    rows = re.findall(r"^ +\d+ +\d+ +\d+ +(\d+)  (.*)$", report, flags=re.MULTILINE)
    return {route: int(findings) for findings, route in rows}


def test_a_harmless_edit_passes_although_some_chains_are_invalid(tmp_path):
    report = judge(tmp_path, "--only=format", "--chains=200", suffix="# Harmless.\n", spares_hashed=True, exits=0)
    counts = re.fullmatch(
        r"format: 200 chains, (\d+) valid and edited .*, (\d+) found invalid .*, 0 findings\n", report
    )
    valid, invalid = map(int, counts.groups())
    assert 160 < valid + invalid < 200
    assert 0 < invalid < 40


def test_a_comment_in_a_hashed_source_is_caught(tmp_path):
    report = judge(tmp_path, "--only=format", "--chains=200", "--routes", suffix="# Not harmless.\n", exits=1)
    assert findings_by_route(report)["hashed source: own_file"] > 0


def test_a_line_end_in_a_policy_with_a_hidden_hash_is_caught(tmp_path):
    report = judge(tmp_path, "--only=format", "--chains=400", "--routes", files="[rv]*.json", suffix="\n", exits=1)
    findings = findings_by_route(report)
    assert findings["origin: policy_file_with_unknown_start"] > 0
    assert findings["origin: policy_file_with_converted_name"] > 0


def test_dropping_brackets_that_a_typed_output_needs_is_caught(tmp_path):
    change = "items[0] if len(items) == 1 else list_[0]"
    report = judge(tmp_path, "--only=format", "--chains=200", "--show=200", change=change, exits=1)
    assert "Invalid output value" in report


def test_a_formatter_that_edits_nothing_fails(tmp_path):
    report = judge(tmp_path, "--only=format", "--chains=200", exits=1)
    assert "0 findings\nformat: fewer than 30% of the chains were edited" in report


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


def test_what_the_formatter_wrote_must_pass_its_check(tmp_path):
    report = judge(tmp_path, "--only=format", "--chains=2", check_fails=True, exits=1)
    assert "`--check` afterwards: chain1/chain1.tf" in report


def test_a_wrong_order_from_align_is_caught(tmp_path):
    report = judge(tmp_path, "--only=align", "--chains=30", change='"[" + ", ".join(items[::-1]) + "]"', exits=1)
    assert "target should be" in report


def test_an_order_that_another_root_or_workspace_does_not_want_is_caught(tmp_path):
    change = '"[" + ", ".join(items[::-1]) + "]"'
    report = judge(tmp_path, "--only=align", "--chains=150", "--show=150", change=change, exits=1)
    assert "in the second workspace, target should be" in report
    assert re.search(r"_audit\d+/\w+ should be", report)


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
