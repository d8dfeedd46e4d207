"""The command line. It needs no library, so it can be read before anything is installed."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from audit.releases import NEWEST, OLDER, Release

_CATALOG = Path(__file__).resolve().parents[3] / "src/catalog"
_PARTS = ["rows", "access", "sensitive", "set-blocks", "spellings"]


@dataclass(frozen=True)
class Options:
    releases: list[Release]
    rows: Path
    access: Path
    generated: Path
    parts: list[str]
    write: bool
    verbose: bool


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        prog="tools/audit/run",
        description="Asks provider binaries what each rewrite plans, and checks the catalogue against the answers.",
        epilog="Exit codes: 0 the catalogue holds, 1 a row is contradicted or a generated table is stale, 2 error.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("releases", nargs="*", type=Release.named, metavar="RELEASE", help="such as aws-4.67.0 (the three newest)")
    add("--all", action="store_true", help="every pinned release, old ones included")
    add("--only", choices=_PARTS, help="check only one kind of curated row, or of generated table")
    add("--write", action="store_true", help="write the generated tables instead of comparing them")
    add("--rows", type=Path, default=_CATALOG / "arguments.tsv", metavar="FILE", help="audit these rows instead")
    add("--generated", type=Path, default=_CATALOG / "generated", metavar="DIR", help="the generated tables")
    add("-v", "--verbose", action="store_true", help="print the verdict on every argument")
    found = parser.parse_args()
    pinned = [Release.named(name) for name in NEWEST + (OLDER if found.all else [])]
    releases = found.releases if found.releases and not found.all else pinned + found.releases
    parts = [found.only] if found.only else _PARTS
    distinct = list(dict.fromkeys(releases))
    return Options(distinct, found.rows, _CATALOG / "access.tsv", found.generated, parts, found.write, found.verbose)
