"""The audit of one release, as text."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from audit.access import unmatched_access_rows
from audit.check import Finding, Verdict, check_rows
from audit.generate import table
from audit.options import Options
from audit.provider import started
from audit.releases import Release
from audit.rows import Row


@dataclass
class Report:
    lines: list[str] = field(default_factory=list)
    has_failed: bool = False

    def add_findings(self, release: Release, findings: Sequence[Finding], verbose: bool) -> None:
        counts = Counter(finding.verdict for finding in findings)
        summary = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
        self.lines.append(f"{release}: {summary or 'no row to audit'}")
        for finding in findings:
            if verbose or finding.verdict in (Verdict.CONTRADICTED, Verdict.NOT_PROBED):
                self.lines.append(f"  {finding.verdict}: {finding.argument}: {finding.detail}".removesuffix(": "))
        self.has_failed |= counts[Verdict.CONTRADICTED] > 0

    def add_access(self, release: Release, unmatched: Sequence[str]) -> None:
        self.lines.append(f"{release}: {len(unmatched) or 'no'} entries of access.tsv are missing from the schema")
        self.lines += [f"  {entry}" for entry in unmatched]
        self.has_failed |= bool(unmatched)

    def add_table(self, name: str, stored: str, fresh: str) -> None:
        if stored == fresh:
            self.lines.append(f"{name}: current")
            return
        self.has_failed = True
        self.lines.append(f"{name}: stale; run `tools/audit/run --write`")
        changes = list(difflib.unified_diff(stored.splitlines(), fresh.splitlines(), n=0))[2:]
        self.lines += [f"  {line}" for line in changes if not line.startswith("@@")]


def audit(options: Options, rows: Sequence[Row], release: Release) -> Report:
    report = Report()
    with started(release) as provider:
        for part in options.parts:
            if part == "rows":
                report.add_findings(release, list(check_rows(provider, rows)), options.verbose)
            elif release.is_newest and part == "access":
                report.add_access(release, list(unmatched_access_rows(provider, options.access)))
            elif release.is_newest:
                path, fresh = options.generated / f"{release.provider}-{part}.tsv", table(provider, part)
                if options.write:
                    path.write_text(fresh)
                report.add_table(path.name, path.read_text() if path.exists() else "", fresh)
    return report
