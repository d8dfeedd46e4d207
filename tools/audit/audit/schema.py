"""The schema of a resource type."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from audit.wire import Message

# As Terraform writes types in JSON: "string", ["set", "string"], ["object", {"name": "string"}].
Type = str | list[Any]
AttributePath = tuple[str, ...]

_NESTINGS = {1: "single", 2: "list", 3: "set", 4: "map", 5: "single"}


@dataclass(frozen=True)
class Attribute:
    type: Type
    is_required: bool = False
    is_optional: bool = False
    is_computed: bool = False
    is_sensitive: bool = False
    is_write_only: bool = False

    @property
    def is_set(self) -> bool:
        return self.type[0] == "set"

    @property
    def is_settable(self) -> bool:
        return (self.is_required or self.is_optional) and not self.is_write_only


@dataclass(frozen=True)
class NestedBlock:
    block: "Block"
    nesting: str
    is_required: bool


@dataclass(frozen=True)
class Block:
    attributes: dict[str, Attribute]
    blocks: dict[str, NestedBlock]

    @classmethod
    def read(cls, message: Message) -> "Block":
        attributes = {
            it.text(1): Attribute(json.loads(it.data(2)), *(bool(it.integer(flag)) for flag in (4, 5, 6, 7, 10)))
            for it in message.messages(2)
        }
        blocks = {
            it.text(1): NestedBlock(cls.read(it.message(2)), _NESTINGS[it.integer(3)], it.integer(4) > 0)
            for it in message.messages(3)
        }
        return cls(attributes, blocks)

    def find(self, path: AttributePath) -> Attribute | None:
        """The attribute at a path, which may lead through blocks, and through attributes that hold objects."""
        name, rest = path[0], path[1:]
        if name in self.blocks:
            return self.blocks[name].block.find(rest) if rest else None
        attribute = self.attributes.get(name)
        for name in rest:
            member = members_of(attribute.type).get(name) if attribute else None
            attribute = Attribute(member, is_optional=True) if member else None
        return attribute

    def walk(self, prefix: AttributePath = ()) -> Iterator[tuple[AttributePath, Attribute]]:
        for name, attribute in self.attributes.items():
            yield (*prefix, name), attribute
        for name, nested in self.blocks.items():
            yield from nested.block.walk((*prefix, name))

    def outermost_sets(self) -> Iterator[AttributePath]:
        """The sets of blocks or objects that are in no other set."""
        for name, attribute in self.attributes.items():
            if attribute.is_settable:
                yield from ((name, *path) for path in _outermost_sets(attribute.type))
        for name, nested in self.blocks.items():
            inner = [()] if nested.nesting == "set" else nested.block.outermost_sets()
            yield from ((name, *path) for path in inner)


def _outermost_sets(value_type: Type) -> Iterator[AttributePath]:
    members = members_of(value_type)
    if members and value_type[0] == "set":
        yield ()
    else:
        yield from ((name, *path) for name, member in members.items() for path in _outermost_sets(member))


def members_of(value_type: Type) -> dict[str, Type]:
    """The members of an object, or of the objects in a list or set."""
    if value_type[0] in ("list", "set"):
        return members_of(value_type[1])
    return dict(value_type[1]) if isinstance(value_type, list) and value_type[0] == "object" else {}
