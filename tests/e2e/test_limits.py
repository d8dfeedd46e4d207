"""Huge and hostile input under a cap on memory. The time-out only ends a run that has blown up."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import pytest

from support.commands import TFNORM, Result, run
from support.files import SORTED, UNSORTED, policy

ADDRESS_SPACE_BYTES = 2 << 30
KILL_AFTER_SECONDS = 10
DEPTH = 100_000


def capped(*arguments: str, cwd: Path, exits: int | tuple[int, ...]) -> Result:
    command = ["prlimit", f"--as={ADDRESS_SPACE_BYTES}", str(TFNORM), *arguments]
    return run(*command, cwd=cwd, exits=exits, timeout=KILL_AFTER_SECONDS)


def beside_a_policy(text: str, expression: str) -> str:
    return f"{text}\nlocals {{\n  other = {expression}\n}}\n"


def long_list(numbers: Iterable[int]) -> str:
    return policy("[\n" + "".join(f'      "s3:Action{number:05}",\n' for number in numbers) + "    ]")


def many_policies(text: str) -> str:
    return "".join(text.replace("example", f"policy_{number}") for number in range(20_000))


def large_map(text: str) -> str:
    return beside_a_policy(text, "{\n" + "".join(f"    key_{number:05} = 1\n" for number in range(80_000)) + "  }")


def many_heredocs(text: str) -> str:
    return beside_a_policy(text, "[" + "".join(f"<<E{number}\nE{number}\n," for number in range(20_000)) + "]")


def doubling_locals(text: str) -> str:
    """2^200 paths lead from the policy to the first list."""
    steps = "".join(f"  l{n + 1} = concat(local.l{n}, local.l{n})\n" for n in range(200))
    return f"locals {{\n  l0 = {text}\n{steps}}}\n" + policy("local.l200")


LARGE: dict[str, Callable[[], tuple[str, str]]] = {
    "50000-items": lambda: (long_list(number * 7919 % 50_000 for number in range(50_000)), long_list(range(50_000))),
    "20000-policies": lambda: (many_policies(UNSORTED), many_policies(SORTED)),
    "80000-keys": lambda: (large_map(UNSORTED), large_map(SORTED)),
    "20000-heredocs": lambda: (many_heredocs(UNSORTED), many_heredocs(SORTED)),
    "doubling-locals": lambda: (doubling_locals('["b", "a"]'), doubling_locals('["a", "b"]')),
}
NESTED = {
    "lists": "[" * DEPTH + "]" * DEPTH,
    "parentheses": "(" * DEPTH + "1" + ")" * DEPTH,
    "objects": "{a=" * DEPTH + "1" + "}" * DEPTH,
    "calls": "f(" * DEPTH + ")" * DEPTH,
    "templates": '"${' * DEPTH + "1" + '}"' * DEPTH,
}
# Shapes on which parsers backtrack without end, or recurse with no bracket to count.
HOSTILE = {
    "unclosed-sums": "1+1+(" * 60 + '"',
    "heredocs-in-templates": "".join(f'[<<E{n}\nE{n}\n,"${{' for n in range(40)) + "1" + '}"]' * 40,
    "negations": "!" * DEPTH + "true",
    "sums": "1+" * DEPTH + "1",
    "conditionals": "a?b:" * DEPTH + "c",
    "indexes": "a" + "[0]" * DEPTH,
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_file_is_formatted(name: str, tmp_path: Path) -> None:
    before, after = LARGE[name]()
    (tmp_path / "main.tf").write_text(before)
    capped(cwd=tmp_path, exits=0)
    # As lines, so that a failure does not diff megabytes.
    assert (tmp_path / "main.tf").read_text().split("\n") == after.split("\n")


@pytest.mark.parametrize("name", NESTED)
def test_deep_nesting_is_refused_by_name(name: str, tmp_path: Path) -> None:
    (tmp_path / "main.tf").write_text(policy(NESTED[name]))
    assert "nesting is deeper than the limit" in capped(cwd=tmp_path, exits=2).stderr


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_shape_gets_a_result_or_an_error(name: str, tmp_path: Path) -> None:
    before, after = (beside_a_policy(text, HOSTILE[name]) for text in (UNSORTED, SORTED))
    (tmp_path / "main.tf").write_text(before)

    result = capped(cwd=tmp_path, exits=(0, 2))

    is_refused = result.returncode == 2
    assert (tmp_path / "main.tf").read_text().split("\n") == (before if is_refused else after).split("\n")
    assert ("main.tf:" in result.stderr) == is_refused


def test_a_file_larger_than_memory_is_refused_by_name(tmp_path: Path) -> None:
    with (tmp_path / "main.tf").open("w") as sparse:
        sparse.write(UNSORTED)
        sparse.truncate(2 * ADDRESS_SPACE_BYTES)
    assert "size limit" in capped(cwd=tmp_path, exits=2).stderr


def test_deep_nesting_in_a_plan_is_refused_by_name(tmp_path: Path) -> None:
    change = {"actions": ["update"], "before": {"input": "DEEP"}, "after": {"input": []}}
    resource = {"address": "terraform_data.a", "mode": "managed", "type": "terraform_data", "name": "a"}
    plan = {"format_version": "1.2", "planned_values": {}, "resource_changes": [resource | {"change": change}]}
    (tmp_path / "plan.json").write_text(json.dumps(plan).replace('"DEEP"', NESTED["lists"]))
    assert "nest" in capped("plan", "plan.json", cwd=tmp_path, exits=2).stderr
