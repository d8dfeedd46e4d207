"""Holds the rows of `access.tsv` to a provider's schema."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from audit.provider import Provider
from audit.schema import Block


def unmatched_access_rows(provider: Provider, table: Path) -> Iterator[str]:
    """Each type or attribute that a row names and the schema lacks. A misspelt one would hide a change of access."""
    for line in table.read_text(encoding="utf-8-sig").splitlines():
        if not line.startswith(f"{provider.release.provider}_"):
            continue
        pattern, _, attributes = line.split("\t")
        schemas = [provider.schema(name) for name in provider.types if fnmatchcase(name, pattern)]
        if not schemas:
            yield pattern
            continue
        for attribute in attributes.split():
            if attribute != "*" and not any(_has(schema, attribute) for schema in schemas):
                yield f"{pattern} {attribute}"


def _has(block: Block, attribute: str) -> bool:
    if attribute.startswith(".."):
        is_here = any(fnmatchcase(name, attribute.removeprefix("..")) for name in [*block.attributes, *block.blocks])
        return is_here or any(_has(nested.block, attribute) for nested in block.blocks.values())
    name, _, rest = attribute.partition(".")
    if name in block.blocks:
        return not rest or _has(block.blocks[name].block, rest)
    return block.find(tuple(attribute.split("."))) is not None
