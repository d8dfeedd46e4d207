"""Judging `tfnorm align`: if it edits a chain, the target has the API's order or values, and all else is identical.

That holds in each of a chain's workspaces, also in one whose plan `align` is not given.
"""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from judge.chain import Chain, Files, Job, Json, Outcome
from judge.drift import api_answer, may_be_taken, plan_with_drift
from judge.files import read_files, write_files
from judge.terraform import CHAINS_PER_RUN, Invalid, Terraform, Values
from judge.verdict import Run, judge_runs

MAX_WORKSPACES = 2
# Both lie before the files are written, so `align` cannot take those to be unedited.
APPLIED_AT = "2020-01-01T00:00:00Z"
PLANNED_AT = "2020-01-02T00:00:00Z"


@dataclass
class Case:
    """A chain, with what Terraform says of it so far."""

    chain: Chain
    # For each workspace, what it must give if `align` edits anything.
    expected: list[Values] = field(default_factory=list)
    plans: list[Json] = field(default_factory=list)
    has_drift: bool = False
    is_valid: bool = True


def judge_align(terraform: Terraform, command: Sequence[str], chains: Sequence[Chain]) -> list[Outcome]:
    cases = [Case(chain) for chain in chains]
    for number in range(MAX_WORKSPACES):
        own = [case for case in cases if case.is_valid and number < len(case.chain.workspaces)]
        for start in range(0, len(own), CHAINS_PER_RUN):
            _plan_workspace(terraform, own[start : start + CHAINS_PER_RUN], number)

    outcomes = {it.chain.name: Outcome(it.chain, it.chain.files, was_valid=False) for it in cases if not it.is_valid}
    runs = [(case, _align(command, case)) for case in cases if case.is_valid and case.has_drift]
    for number in range(MAX_WORKSPACES):
        edited = [(case, run) for case, run in runs if not run.did_nothing and number < len(case.expected)]
        expected = {case.chain.name: case.expected[number] for case, _ in edited}
        in_workspace = [replace(run, after=_in_workspace(run.chain, run.after, number)) for _, run in edited]
        for (_, run), outcome in zip(edited, judge_runs(terraform, in_workspace, expected), strict=True):
            earlier = outcomes[run.chain.name].faults if number else []
            faults = [f"in the second workspace, {fault}" if number else fault for fault in outcome.faults]
            outcomes[run.chain.name] = replace(outcome, after=run.after, faults=earlier + faults)
    return list(outcomes.values())


def _in_workspace(chain: Chain, files: Files, number: int) -> Files:
    return files | {f"{chain.name}_workspace.auto.tfvars": chain.workspaces[number].variables}


def _plan_workspace(terraform: Terraform, cases: Sequence[Case], number: int) -> None:
    """Adds what one workspace gives, and its plan, to each case."""
    versions = {case.chain.name: (case.chain, _in_workspace(case.chain, case.chain.files, number)) for case in cases}
    before = terraform.evaluate(list(versions.values()))
    valid = [version for name, version in versions.items() if not isinstance(before[name], Invalid)]
    creation, refused = terraform.plan(valid) if valid else (None, {})
    for case in cases:
        chain, values = case.chain, before[case.chain.name]
        if isinstance(values, Invalid) or chain.name in refused:
            case.is_valid = False
            continue
        workspace = chain.workspaces[number]
        planned = values[chain.target_probe]
        answer = api_answer(chain, planned) if workspace.drifts else planned
        case.has_drift |= answer != planned
        case.expected.append(values | {chain.target_probe: answer} if may_be_taken(chain) else values)
        if workspace.is_given:
            case.plans.append(plan_with_drift(creation, chain, answer if answer != planned else None))


def _align(command: Sequence[str], case: Case) -> Run:
    chain = case.chain
    inputs: Files = {}
    arguments = ["--values", "--target", chain.target_address] if chain.job is Job.VALUES else []
    for number, plan in enumerate(case.plans, 1):
        inputs[f"plan{number}.json"] = json.dumps(plan | {"timestamp": PLANNED_AT})
        arguments.append(f"../plan{number}.json")
        # The input of a `terraform_data` is free-form, so every new value takes proof.
        if chain.job is Job.VALUES:
            inputs[f"previous{number}.json"] = json.dumps(plan | {"timestamp": APPLIED_AT})
            arguments.append(f"--previous=../previous{number}.json")
    with tempfile.TemporaryDirectory(prefix="judge-") as name:
        folder = Path(name, "before")
        write_files(Path(name), inputs)
        write_files(folder, chain.files)
        result = subprocess.run([*command, *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False)
        error = f"exit code {result.returncode}: {result.stderr.strip()}" if result.returncode != 0 else ""
        return Run(chain, read_files(folder), error, inputs)
