"""The rows of `arguments.tsv`."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from audit.probe import Effect
from audit.releases import Version, parse_version
from audit.schema import AttributePath


@dataclass(frozen=True)
class Row:
    resource_type: str
    path: AttributePath
    holds: str
    rewrite: Effect | None
    older: tuple[Version, Effect] | None
    traits: list[str]
    evidence: str

    @classmethod
    def parse(cls, line: str) -> "Row":
        resource_type, attribute, holds, rewrite, older, traits, evidence = line.split("\t")
        bound, _, older_rewrite = older.removeprefix("<").partition(":")
        return cls(
            resource_type,
            tuple(attribute.split(".")),
            holds,
            None if rewrite == "-" else Effect.named(rewrite),
            None if older == "-" else (parse_version(bound), Effect.named(older_rewrite)),
            traits.split(","),
            evidence,
        )

    @property
    def provider(self) -> str:
        return self.resource_type.removeprefix("data.").partition("_")[0]

    @property
    def fixed_in(self) -> Version | None:
        versions = [trait.removeprefix("fixed-in:") for trait in self.traits if trait.startswith("fixed-in:")]
        return parse_version(versions[0]) if versions else None

    def covers(self, resource_type: str) -> bool:
        return fnmatchcase(resource_type, self.resource_type)

    def rewrite_on(self, version: Version) -> Effect | None:
        return self.older[1] if self.older and version < self.older[0] else self.rewrite


def read_rows(path: Path) -> list[Row]:
    rows = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if line and not line.startswith("#"):
            try:
                rows.append(Row.parse(line))
            except (KeyError, ValueError) as error:
                raise ValueError(f"{path}:{number}: not a row of the catalogue ({error})") from error
    return rows
