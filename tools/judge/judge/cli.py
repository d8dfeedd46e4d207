"""The command line."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from judge.align import judge_align
from judge.chain import Job, Outcome
from judge.files import write_files
from judge.formatter import judge_formatter
from judge.generator import generate
from judge.report import Tally, describe, size
from judge.terraform import Terraform, TerraformError

CHAINS_PER_BATCH = 2000
REPOSITORY = Path(__file__).resolve().parents[3]


def main() -> int:
    options, format_flags = _parser().parse_known_args()
    try:
        tally = _judge(options, format_flags)
    except (OSError, subprocess.SubprocessError, TerraformError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2

    findings = sorted(tally.findings, key=size)
    for finding in findings[: options.show]:
        print(describe(finding, options.seed))
    if findings[options.show :]:
        print("Larger findings:", *(finding.chain.name for finding in findings[options.show :]))
    if options.keep:
        _keep(options.keep, findings, options.seed)
    if options.routes:
        print(tally.route_table())
    print(tally.summary())
    return 1 if findings or tally.jobs_below_floor() else 0


def _parser() -> argparse.ArgumentParser:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    lab = Path(os.environ.get("TFNORM_LAB", cache / "tfnorm-lab"))
    parser = argparse.ArgumentParser(
        prog="tools/judge/run",
        description="Has Terraform evaluate generated modules before and after tfnorm.",
        epilog="Other flags go to the formatter. Exit codes: 0 no finding, 1 a finding or too few edits, 2 error.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--chains", type=int, default=2000, metavar="N", help="how many chains to judge (2000)")
    add("--seed", type=int, default=0, metavar="S", help="another seed gives other chains (0)")
    add("--first", type=int, default=0, metavar="N", help="the number of the first chain (0)")
    add("--only", type=Job, choices=list(Job), help="make every chain one for this command")
    add(
        "--binary",
        default=os.environ.get("TFNORM", REPOSITORY / "target/release/tfnorm"),
        metavar="PATH",
        help="the tfnorm to judge ($TFNORM, or the release build)",
    )
    add(
        "--terraform",
        default=lab / "terraform/bin/terraform",
        metavar="PATH",
        help="the Terraform that judges (the one from tests/e2e/install-tools)",
    )
    add(
        "--terragrunt",
        default=lab / "terragrunt/bin/terragrunt",
        metavar="PATH",
        help="the Terragrunt that evaluates inputs (the one from tests/e2e/install-tools)",
    )
    add("--align-flags", type=shlex.split, default=[], metavar="FLAGS", help="as in --align-flags='--isolated'")
    add("--show", type=int, default=5, metavar="N", help="print the N smallest findings in full (5)")
    add("--keep", type=Path, metavar="DIR", help="write the files of every finding there")
    add("--routes", action="store_true", help="print the counts for each route")
    return parser


def _judge(options: argparse.Namespace, format_flags: Sequence[str]) -> Tally:
    tfnorm = _program(options.binary)
    terraform = Terraform(Path(_program(options.terraform)), Path(_program(options.terragrunt)))
    numbers = range(options.first, options.first + options.chains)
    tally = Tally()
    for start in range(0, len(numbers), CHAINS_PER_BATCH):
        chains = [generate(options.seed, number, options.only) for number in numbers[start : start + CHAINS_PER_BATCH]]
        if to_format := [chain for chain in chains if chain.job is Job.FORMAT]:
            tally.add(to_format, judge_formatter(terraform, [tfnorm, *format_flags], to_format))
        if to_align := [chain for chain in chains if chain.job is not Job.FORMAT]:
            tally.add(to_align, judge_align(terraform, [tfnorm, "align", *options.align_flags], to_align))
        print(f"{start + len(chains)} of {len(numbers)} chains, {len(tally.findings)} findings", file=sys.stderr)
    return tally


def _program(name: str | Path) -> str:
    found = shutil.which(name)
    if found is None:
        raise FileNotFoundError(f"{name} is not a program; see docs/testing.md")
    return os.path.abspath(found)


def _keep(folder: Path, findings: Sequence[Outcome], seed: int) -> None:
    for finding in findings:
        own = folder / finding.chain.name
        write_files(own, finding.inputs | {"finding.txt": describe(finding, seed)})
        write_files(own / "before", finding.chain.files)
        write_files(own / "after", finding.after)
