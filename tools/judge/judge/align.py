"""Judging `tfnorm align`: if it edits a chain, the target has the API's order or values, and all else is identical."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from judge.chain import Chain, Job, Json, Outcome
from judge.drift import api_answer, plan_with_drift
from judge.files import read_files, write_files
from judge.terraform import CHAINS_PER_RUN, Invalid, Terraform, Values
from judge.verdict import Run, judge_runs


def judge_align(terraform: Terraform, command: Sequence[str], chains: Sequence[Chain]) -> list[Outcome]:
    before = terraform.evaluate([(chain, chain.files) for chain in chains])
    outcomes = []
    drifted = []
    expected: dict[str, Values] = {}
    for chain in chains:
        values = before[chain.name]
        if isinstance(values, Invalid):
            outcomes.append(Outcome(chain, chain.files, was_valid=False))
            continue
        answer = api_answer(chain, values[chain.target_probe])
        if answer != values[chain.target_probe]:
            drifted.append(chain)
            expected[chain.name] = values | {chain.target_probe: answer}

    runs = []
    for start in range(0, len(drifted), CHAINS_PER_RUN):
        group = drifted[start : start + CHAINS_PER_RUN]
        creation, refused = terraform.plan([(chain, chain.files) for chain in group])
        for chain in group:
            if chain.name in refused:
                outcomes.append(Outcome(chain, chain.files, was_valid=False))
            else:
                answer = expected[chain.name][chain.target_probe]
                runs.append(_align(command, chain, plan_with_drift(creation, chain, answer)))
    return outcomes + judge_runs(terraform, [run for run in runs if not run.did_nothing], expected)


def _align(command: Sequence[str], chain: Chain, plan: Json) -> Run:
    if chain.job is Job.VALUES:
        # The input of a `terraform_data` is free-form, so its values are taken only when it is named.
        command = [*command, "--values", "--target", chain.target_address]
    inputs = {"plan.json": json.dumps(plan)}
    with tempfile.TemporaryDirectory(prefix="judge-") as name:
        folder = Path(name)
        write_files(folder, chain.files)
        result = subprocess.run(
            command, cwd=folder, input=inputs["plan.json"], capture_output=True, encoding="utf-8", check=False
        )
        error = f"exit code {result.returncode}: {result.stderr.strip()}" if result.returncode != 0 else ""
        return Run(chain, read_files(folder), error, inputs)
