"""Holds each row of the catalogue against what one release plans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from audit.edits import OTHER_ARGUMENTS, edit_for
from audit.probe import Argument, Edit, Effect
from audit.provider import NoAnswer, Provider
from audit.rows import Row

NOT_PROBED = "not probed"


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    # No plan was had, but Terraform drops the order of a set before any provider sees it.
    SET = "a set in the schema"
    CAUTIOUS = "better than the row says"
    NOT_PROBED = NOT_PROBED
    ABSENT = "not in this release"
    CONTRADICTED = "contradicted"


@dataclass(frozen=True)
class Finding:
    argument: str
    verdict: Verdict
    detail: str = ""


def check_rows(provider: Provider, rows: Sequence[Row]) -> Iterator[Finding]:
    types = provider.types
    for row in rows:
        edit = edit_for(row)
        if row.provider != provider.release.provider or edit is None or (row.rewrite is None and not row.fixed_in):
            continue
        name = ".".join(row.path)
        present = [it for it in types if row.covers(it) and provider.schema(it).find(row.path)]
        findings = [_check(row, Argument(provider, it, row.path, OTHER_ARGUMENTS.get(it, {})), edit) for it in present]
        for finding in findings or [Finding(f"{row.resource_type}.{name}", Verdict.ABSENT)]:
            yield _with_evidence_checked(finding, row) if provider.release.is_newest else finding


def _with_evidence_checked(finding: Finding, row: Row) -> Finding:
    """A row that allows a rewrite which the newest release did not confirm must say so."""
    is_open = finding.verdict in (Verdict.NOT_PROBED, Verdict.ABSENT)
    if is_open and row.rewrite is not None and NOT_PROBED not in row.evidence:
        detail = f"{finding.detail or finding.verdict}, and the row's evidence does not say `{NOT_PROBED}`"
        return Finding(finding.argument, Verdict.CONTRADICTED, detail)
    return finding


def _check(row: Row, argument: Argument, edit: Edit) -> Finding:
    attribute = argument.schema.find(row.path)
    is_set = attribute is not None and attribute.is_set
    name = ".".join([argument.resource_type, *row.path])
    version = argument.provider.release.version
    claimed = row.rewrite_on(version)
    if "set" in row.traits and claimed is not None and claimed < Effect.UPDATE and not is_set:
        return Finding(name, Verdict.CONTRADICTED, "the row says a set, but the schema has a list")
    try:
        measured, is_planned = argument.measure(edit), True
    except NoAnswer as error:
        if not is_set:
            return Finding(name, Verdict.NOT_PROBED, str(error))
        measured, is_planned = Effect.NONE, False
    plans = f"a rewrite plans `{measured}`"
    if row.fixed_in and version < row.fixed_in and measured < Effect.UPDATE:
        return Finding(name, Verdict.CONTRADICTED, f"{plans} before the row's `fixed-in` release")
    if claimed is None:
        if row.fixed_in and version >= row.fixed_in and measured >= Effect.UPDATE:
            return Finding(name, Verdict.NOT_PROBED, f"{plans}; a fix in how the API is read would not show")
    elif _is_worse(measured, claimed):
        return Finding(name, Verdict.CONTRADICTED, f"the row says `{claimed}`, but {plans}")
    elif is_planned and measured < claimed:
        return Finding(name, Verdict.CAUTIOUS, f"the row says `{claimed}`, and {plans}")
    return Finding(name, Verdict.CONFIRMED if is_planned else Verdict.SET)


def _is_worse(measured: Effect, claimed: Effect) -> bool:
    # `update` also promises that a change of content replaces nothing.
    return measured > claimed or (measured is Effect.NONE_OR_REPLACE and claimed is Effect.UPDATE)
