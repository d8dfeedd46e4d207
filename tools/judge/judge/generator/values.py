"""What the generator knows of an expression: enough to choose a next step that is likely to be valid."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Kind(Enum):
    # Strings and lists of strings side by side, as `flatten` takes them.
    MIXED = auto()
    STRINGS = auto()
    STATEMENT = auto()
    STATEMENTS = auto()
    DOCUMENT = auto()
    # A policy as JSON.
    TEXT = auto()
    # The path of a file that holds a policy.
    PATH = auto()
    # A map, a list or `{ name = "a", items = ... }` that carries another value for a while.
    MAP = auto()
    LIST = auto()
    RECORD = auto()


# The kinds that a route takes.
ANY = frozenset(Kind)
MIXED = frozenset({Kind.MIXED})
STRINGS = frozenset({Kind.STRINGS})
STATEMENT = frozenset({Kind.STATEMENT})
STATEMENTS = frozenset({Kind.STATEMENTS})
DOCUMENT = frozenset({Kind.DOCUMENT})
TEXT = frozenset({Kind.TEXT})
PATH = frozenset({Kind.PATH})
MAP = frozenset({Kind.MAP})
LIST = frozenset({Kind.LIST})
LISTS = frozenset({Kind.MIXED, Kind.STRINGS, Kind.STATEMENTS, Kind.LIST})
OBJECTS = frozenset({Kind.STATEMENT, Kind.DOCUMENT, Kind.MAP, Kind.RECORD})


@dataclass(frozen=True)
class Value:
    # One line, which can be followed by an index.
    expression: str
    kind: Kind
    # For a map, a list or a record: what it carries, and the key or index that gives it back.
    carried: "Value | None" = None
    key: str = ""

    def written(self, expression: str) -> "Value":
        return replace(self, expression=expression)


def bare(expression: str) -> str:
    """The expression without parentheses around the whole of it."""
    depth = 0
    for index, character in enumerate(expression):
        depth += (character == "(") - (character == ")")
        if depth == 0:
            return expression[1:-1] if 0 < index == len(expression) - 1 else expression
    return expression
