"""What one edit of one argument plans, beside a real change as a control."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from audit.provider import NoAnswer, Provider
from audit.schema import AttributePath, Block
from audit.values import Object, applied, comparable, configuration

_MAX_APPLIES = 4


class Effect(IntEnum):
    """As in the catalogue's `rewrite` column, from best to worst."""

    NONE = 0
    NONE_OR_REPLACE = 1
    UPDATE = 2
    REPLACE = 3

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")

    @classmethod
    def named(cls, name: str) -> "Effect":
        return cls[name.upper().replace("-", "_")]


@dataclass(frozen=True)
class Edit:
    before: object
    rewrites: Sequence[object]
    control: object


@dataclass(frozen=True)
class Argument:
    provider: Provider
    resource_type: str
    path: AttributePath
    # Other arguments, without which the provider gives no answer.
    others: dict[AttributePath, object] = field(default_factory=dict)

    @property
    def schema(self) -> Block:
        return self.provider.schema(self.resource_type)

    def configuration(self, value: object) -> Object:
        return configuration(self.schema, self.others | {self.path: value})

    def measure(self, edit: Edit) -> Effect:
        """The worst that any of the rewrites plans."""
        if self.resource_type.startswith("data."):
            before = self._results(edit.before)
            values = [edit.control, *edit.rewrites]
            control, *effects = (Effect.NONE if self._results(it) == before else Effect.UPDATE for it in values)
        else:
            state = self.settled_state(edit.before)
            control, *effects = (self._effect(state, it) for it in [edit.control, *edit.rewrites])
        if control is Effect.NONE:
            raise NoAnswer("a real change plans nothing either")
        worst = max(effects)
        return Effect.NONE_OR_REPLACE if worst is Effect.NONE and control is Effect.REPLACE else worst

    def settled_state(self, value: object) -> Object:
        """Plans and pretends to apply, until the plan is empty."""
        config, state = self.configuration(value), None
        for _ in range(_MAX_APPLIES):
            planned = self.provider.plan(self.resource_type, state, config).state
            if state and comparable(self.schema, planned) == comparable(self.schema, state):
                return state
            state = applied(self.schema, planned)
            if "id" in state and state["id"] is None:
                state["id"] = "example"
        raise NoAnswer("the plan never goes empty")

    def _effect(self, state: Object, value: object) -> Effect:
        plan = self.provider.plan(self.resource_type, state, self.configuration(value))
        before, after = comparable(self.schema, state), comparable(self.schema, plan.state)
        if before == after:
            return Effect.NONE
        # Terraform ignores a replace path whose value stays the same.
        is_replaced = any(_follow(before, path) != _follow(after, path) for path in plan.replace_paths)
        return Effect.REPLACE if is_replaced else Effect.UPDATE

    def _results(self, value: object) -> Object:
        """What a data source computes, without its copy of the argument."""
        state = comparable(self.schema, self.provider.read(self.resource_type, self.configuration(value)))
        return state | {self.path[0]: None}


def _follow(value: object, path: Sequence[str | int]) -> object:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int):
            value = value[step] if step < len(value) else None
        else:
            break
    return value
