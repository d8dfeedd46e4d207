"""Writing a chain: a literal, the hops that it takes, the target that it ends in, and other readers on the way.

To add a route, add a line or a function to a table in one of this package's modules.
"""

from dataclasses import replace
from random import Random

from judge.chain import Chain, Job
from judge.generator.builder import Builder
from judge.generator.hashed_sources import hash_source
from judge.generator.hops import travel
from judge.generator.looped_targets import end_in_loop
from judge.generator.origins import start, widen
from judge.generator.targets import end
from judge.generator.values import Kind

ALIGN_SHARE = 0.5
# Of the formatter's chains.
LOOP_SHARE = 0.25
HASHED_SOURCE_SHARE = 0.1
# `align` takes no new value in a policy, so most chains for `--values` end before they become one.
PLAIN_VALUES_SHARE = 0.85


def generate(seed: int, number: int, job: Job | None = None) -> Chain:
    """The same arguments always give the same chain."""
    random = Random(f"{seed}/{number}")
    drawn_job = Job.ALIGN if random.random() < ALIGN_SHARE else Job.FORMAT
    if drawn_job is Job.ALIGN and number % 2:
        drawn_job = Job.VALUES
    job = job or drawn_job
    builder = Builder(Chain(f"chain{number}", Job.ALIGN if job is Job.VALUES else job), random)
    if job is Job.VALUES:
        builder.final_share = PLAIN_VALUES_SHARE
    value = travel(builder, start(builder))
    while value.kind is not Kind.TEXT and not (
        value.kind in builder.final_kinds and builder.chance(builder.final_share)
    ):
        value = travel(builder, widen(builder, value))
    if value.kind is Kind.PATH or (builder.is_for_formatter and builder.chance(LOOP_SHARE)):
        end_in_loop(builder, value)
    else:
        end(builder, value)
    if builder.chance(HASHED_SOURCE_SHARE):
        hash_source(builder)
    return replace(builder.finish(), job=job)
