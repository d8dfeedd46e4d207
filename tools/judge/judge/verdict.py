"""Holding the files that tfnorm wrote against what was expected of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from judge.chain import Chain, Files, Outcome
from judge.meaning import differences
from judge.terraform import Invalid, Terraform, Values


@dataclass(frozen=True)
class Run:
    """What tfnorm did to a chain."""

    chain: Chain
    after: Files
    error: str = ""
    inputs: Files = field(default_factory=dict)

    @property
    def did_nothing(self) -> bool:
        return self.after == self.chain.files and not self.error


def judge_runs(terraform: Terraform, runs: Sequence[Run], expected: Mapping[str, Values]) -> list[Outcome]:
    """The outcome of each run. All of the chains were valid before."""
    results = terraform.evaluate([(run.chain, run.after) for run in runs])
    outcomes = []
    for run in runs:
        chain, result = run.chain, results[run.chain.name]
        if run.error:
            faults = [f"tfnorm failed: {run.error}"]
        elif isinstance(result, Invalid):
            faults = [f"it is no longer valid:\n{result.message}"]
        else:
            faults = differences(chain, expected[chain.name], result)
        for reader in chain.repeated_readers:
            if not any(reader in text for text in run.after.values()):
                faults.append(f"a reader was rewritten: {reader}")
        outcomes.append(Outcome(chain, run.after, was_valid=True, faults=faults, inputs=run.inputs))
    return outcomes
