"""A chain: one small root module, and what Terraform is to report about it."""

import re
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any

Json = Any
Files = dict[str, str]

# Every name and file of a chain starts with the chain's name, so that many chains can share one root module.
CHAIN_NAME = re.compile(r"(?<![A-Za-z0-9])chain\d+")


class Job(StrEnum):
    FORMAT = auto()
    ALIGN = auto()
    # `align --values`, on a chain that is written as for `align`.
    VALUES = auto()


class Comparison(Enum):
    """What a value has to keep."""

    EXACT = auto()
    UNORDERED = auto()
    # The same items, however often each stands.
    SET = auto()
    POLICY = auto()
    # The same JSON, in whatever layout.
    DECODED = auto()


@dataclass(frozen=True)
class Workspace:
    """One of the states that a chain for `align` is applied to."""

    # What `-var` and `-var-file` set, as the text of a `.tfvars` file.
    variables: str = ""
    # Whether the API has changed the target there.
    drifts: bool = True
    # Whether `align` gets its plan.
    is_given: bool = True


@dataclass
class Chain:
    name: str
    job: Job
    # What tfnorm sees.
    files: Files = field(default_factory=dict)
    # What only Terraform sees: an expression for the values to compare, called probes, and the outputs that it needs.
    report: str = ""
    probe_files: Files = field(default_factory=dict)
    # By probe name. The value of a probe in a called module is reported as `CALL/NAME`.
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    # Replacements that turn a provider's resource into `terraform_data`, made alike before and after tfnorm.
    stand_ins: dict[str, str] = field(default_factory=dict)
    # Readers that a probe repeats because a plan does not show their value, as in a test. Their text must stay.
    repeated_readers: list[str] = field(default_factory=list)
    # The folder of each module call, by its dotted path.
    module_folders: dict[str, str] = field(default_factory=dict)
    # The `terragrunt.hcl` whose inputs the chain gets, if any.
    unit: str = ""
    target_address: str = ""
    target_probe: str = ""
    # The items of the literal that the chain starts from, in the order in which an API is to return them.
    api_order: list[str] = field(default_factory=list)
    workspaces: list[Workspace] = field(default_factory=lambda: [Workspace()])
    routes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """What became of a chain. One that tfnorm did not touch has none."""

    chain: Chain
    after: Files
    was_valid: bool
    faults: list[str] = field(default_factory=list)
    # Further files that it takes to reproduce the run.
    inputs: Files = field(default_factory=dict)
