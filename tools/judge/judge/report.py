"""Counting outcomes, and printing findings."""

import difflib
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from judge.chain import Chain, Job, Outcome
from judge.drift import api_habit

# A tool that edits nothing breaks nothing, so at least this share of the chains must be valid and edited.
FLOORS = {Job.FORMAT: 0.3, Job.ALIGN: 0.25, Job.VALUES: 0.15}
# In fewer chains, the share is left to chance.
FLOOR_APPLIES_FROM = 200


@dataclass
class Counts:
    generated: int = 0
    edited: int = 0
    invalid: int = 0
    faulty: int = 0

    def add(self, outcome: Outcome | None) -> None:
        self.generated += 1
        if outcome is not None:
            self.edited += outcome.was_valid and outcome.after != outcome.chain.files
            self.invalid += not outcome.was_valid
            self.faulty += bool(outcome.faults)


@dataclass
class Tally:
    jobs: dict[Job, Counts] = field(default_factory=dict)
    routes: dict[str, Counts] = field(default_factory=dict)
    findings: list[Outcome] = field(default_factory=list)

    def add(self, chains: Sequence[Chain], outcomes: Sequence[Outcome]) -> None:
        by_name = {outcome.chain.name: outcome for outcome in outcomes}
        for chain in chains:
            self.jobs.setdefault(chain.job, Counts()).add(by_name.get(chain.name))
            for route in set(chain.routes):
                self.routes.setdefault(route, Counts()).add(by_name.get(chain.name))
        self.findings += [outcome for outcome in outcomes if outcome.faults]

    def jobs_below_floor(self) -> list[Job]:
        return [
            job
            for job, counts in self.jobs.items()
            if counts.generated >= FLOOR_APPLIES_FROM and counts.edited < FLOORS[job] * counts.generated
        ]

    def summary(self) -> str:
        lines = [
            f"{job}: {counts.generated} chains, {counts.edited} valid and edited"
            f" ({counts.edited / counts.generated:.0%}), {counts.invalid} found invalid beforehand,"
            f" {counts.faulty} findings"
            for job, counts in self.jobs.items()
        ]
        lines += [f"{job}: fewer than {FLOORS[job]:.0%} of the chains were edited" for job in self.jobs_below_floor()]
        return "\n".join(lines)

    def route_table(self) -> str:
        rows = [
            f"{counts.generated:7} {counts.edited:7} {counts.invalid:7} {counts.faulty:8}  {route}"
            for route, counts in sorted(self.routes.items())
        ]
        return "\n".join([" chains  edited invalid findings  route", *rows])


def size(outcome: Outcome) -> int:
    return sum(map(len, outcome.chain.files.values()))


def describe(finding: Outcome, seed: int) -> str:
    """The fault, the files that show it, and what tfnorm did to them."""
    chain = finding.chain
    number = chain.name.removeprefix("chain")
    again = f"--seed {seed} --first {number} --chains 1 --only {chain.job}"
    parts = [f"==== {chain.job}: {chain.name} (again: {again})"]
    parts += [textwrap.indent(fault, "  ") for fault in finding.faults]
    if chain.job is Job.ALIGN:
        parts.append(f"  the API returns {chain.target_address} in the order {chain.api_order}")
    if chain.job is Job.VALUES:
        parts.append(f"  the API {api_habit(chain)} {chain.api_order[0]} in {chain.target_address}")
    parts += [f"---- {name}\n{text.rstrip()}" for name, text in chain.files.items()]
    for name, text in finding.after.items():
        before = chain.files.get(name, "").splitlines()
        parts += difflib.unified_diff(before, text.splitlines(), name, f"{name} after tfnorm", n=0, lineterm="")
    return "\n".join(parts) + "\n"
