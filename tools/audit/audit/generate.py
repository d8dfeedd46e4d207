"""The tables in `src/catalog/generated`, from a provider's schema and plans."""

import json
import re
from collections.abc import Iterator
from itertools import groupby

from audit.probe import Argument, Edit, Effect
from audit.provider import Crash, NoAnswer, Provider
from audit.schema import Attribute, AttributePath
from audit.values import Object, value_at, with_value

# Top-level arguments, and those of the blocks directly inside. Deeper ones would take most of the time.
_MAX_DEPTH = 2
# A few resources have recursive blocks, and take seconds for each plan.
_MAX_ATTRIBUTES = 400

_DOCUMENT = {"a": ["x y", "z"], "b": {"c": 1, "d": True}}
_COMPACT = json.dumps(_DOCUMENT, separators=(",", ":"))
_SPREAD = json.dumps({"b": {"d": True, "c": 1}, "a": _DOCUMENT["a"]}, indent=2)
# The second control keeps out a provider that drops all white space, even inside a string.
_LAYOUT_EDITS = [
    Edit(_COMPACT, [_SPREAD], _COMPACT.replace("z", "w")),
    Edit(_SPREAD, [_COMPACT], _SPREAD.replace("x y", "xy")),
]

# A provider may ignore case in one kind of value only: Google does in `user:`, but not in `principalSet:`.
_WORDS = [
    "example",
    "user:example@example.com",
    "principalSet://iam.googleapis.com/example",
    "arn:aws:iam::123456789012:role/example",
    "/subscriptions/1/resourceGroups/example",
    "https://example.com/example",
]
_CASE_EDITS = [
    *(Edit(word, [word.replace("example", "Example")], word + "s") for word in _WORDS),
    Edit("EXAMPLE", ["example"], "EXAMPLES"),
]

# A provider that ignores the case of a password has a bug, and a reviewer must still see the change.
_SECRET_NAME = re.compile("password|secret|token|connection_string|(^|_)key$")

_KINDS = {"json": _LAYOUT_EDITS, "caseless": _CASE_EDITS}


def table(provider: Provider, name: str) -> str:
    """The text of one generated table."""
    about, columns, lines = {
        "sensitive": ("The attributes that the schema marks sensitive.", "attributes", _sensitive_lines),
        "set-blocks": (
            "The outermost blocks that are sets, which `ignore_changes` cannot index.",
            "blocks",
            _set_block_lines,
        ),
        "spellings": (
            "The arguments whose JSON layout or letter case plans nothing.",
            "attribute\tholds",
            _spelling_lines,
        ),
    }[name]
    origin = f"Generated from {provider.release} by `tools/audit/run --write`. Do not edit."
    return f"# {origin}\n# {about}\n#\n# type\t{columns}\n" + "".join(lines(provider))


def _set_block_lines(provider: Provider) -> Iterator[str]:
    for resource_type in provider.types:
        paths = sorted(".".join(path) for path in provider.schema(resource_type).outermost_sets())
        if paths and not resource_type.startswith("data."):
            yield f"{resource_type}\t{' '.join(paths)}\n"


def _sensitive_lines(provider: Provider) -> Iterator[str]:
    for resource_type in provider.types:
        attributes = provider.schema(resource_type).walk()
        # A write-only attribute never reaches a state.
        if paths := sorted(".".join(path) for path, it in attributes if it.is_sensitive and not it.is_write_only):
            yield f"{resource_type}\t{' '.join(paths)}\n"


def _spelling_lines(provider: Provider) -> Iterator[str]:
    for resource_type in provider.types:
        if not resource_type.startswith("data."):
            for path, holds in _ignored_spellings(provider, resource_type):
                yield f"{resource_type}\t{'.'.join(path)}\t{holds}\n"


def _ignored_spellings(provider: Provider, resource_type: str) -> Iterator[tuple[AttributePath, str]]:
    attributes = list(provider.schema(resource_type).walk())
    if len(attributes) > _MAX_ATTRIBUTES:
        return
    paths = [path for path, attribute in attributes if _is_probed(path, attribute)]
    for block, group in groupby(sorted(paths, key=lambda path: (path[:-1], path)), key=lambda path: path[:-1]):
        arguments = [Argument(provider, resource_type, path) for path in group]
        config = arguments[0].configuration("example")
        try:
            state = arguments[0].settled_state("example")
        except NoAnswer as error:
            # It would crash again for every block, and each crash costs a restart.
            if isinstance(error, Crash) and not block:
                return
            continue
        for argument in arguments:
            for holds, edits in _KINDS.items():
                if _may_ignore(argument, config, state, edits[0]) and _ignores(argument, edits):
                    yield argument.path, holds


def _is_probed(path: AttributePath, attribute: Attribute) -> bool:
    is_secret = attribute.is_sensitive or _SECRET_NAME.search(path[-1])
    is_argument = attribute.is_settable and path[0] not in ("id", "timeouts")
    return is_argument and attribute.type == "string" and not is_secret and len(path) <= _MAX_DEPTH


def _may_ignore(argument: Argument, config: Object, state: Object, edit: Edit) -> bool:
    """One plan that rules most arguments out: the provider plans the rewrite just as it is written."""
    config = with_value(config, argument.path, edit.rewrites[0])
    try:
        plan = argument.provider.plan(argument.resource_type, with_value(state, argument.path, edit.before), config)
    except NoAnswer:
        return False
    return value_at(plan.state, argument.path) != edit.rewrites[0]


def _ignores(argument: Argument, edits: list[Edit]) -> bool:
    try:
        return all(argument.measure(edit) < Effect.UPDATE for edit in edits)
    except NoAnswer:
        return False
