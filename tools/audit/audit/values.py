"""Made-up configurations and states, and what Terraform does with them around a plan."""

from typing import Any

from audit.schema import AttributePath, Block, NestedBlock, Type, members_of
from audit.wire import UNKNOWN

Object = dict[str, Any]

# Newer resources parse these while they plan, and refuse anything else.
_STRINGS_BY_SUFFIX = {
    "arn": "arn:aws:iam::123456789012:role/example",
    "arns": "arn:aws:iam::123456789012:role/example",
    "account_id": "123456789012",
    "policy": "{}",
    "status": "AVAILABLE",
    "_at": "2020-01-01T00:00:00Z",
    "_time": "2020-01-01T00:00:00Z",
}


def made_up(name: str, value_type: Type) -> object:
    match value_type:
        case "string":
            return next((text for suffix, text in _STRINGS_BY_SUFFIX.items() if name.endswith(suffix)), "example")
        case "number":
            return 1
        case "bool":
            return False
        case ["list" | "set", item]:
            return [made_up(name, item)]
        case ["map", item]:
            return {"example": made_up(name, item)}
        case ["object", members]:
            return {member: made_up(member, member_type) for member, member_type in members.items()}
    return None


def configuration(block: Block, settings: dict[AttributePath, Any]) -> Object:
    """The settings, one of each block on the way to them, and whatever else is required."""
    result: Object = {}
    for name, attribute in block.attributes.items():
        if inner := _below(settings, name):
            result[name] = _attribute_with(attribute.type, inner)
        else:
            result[name] = made_up(name, attribute.type) if attribute.is_required else None
    for name, nested in block.blocks.items():
        inner = _below(settings, name)
        result[name] = _wrap(nested, [configuration(nested.block, inner)] if inner or nested.is_required else [])
    return result


def _below(settings: dict[AttributePath, Any], name: str) -> dict[AttributePath, Any]:
    return {path[1:]: value for path, value in settings.items() if path[0] == name}


def _attribute_with(value_type: Type, settings: dict[AttributePath, Any]) -> object:
    if () in settings:
        return settings[()]
    if value_type[0] != "object":
        return [_attribute_with(value_type[1], settings)]
    result: Object = {}
    for name, member_type in members_of(value_type).items():
        inner = _below(settings, name)
        result[name] = _attribute_with(member_type, inner) if inner else None
    return result


def _wrap(nested: NestedBlock, instances: list[Object]) -> object:
    if nested.nesting == "single":
        return instances[0] if instances else None
    return {str(index): it for index, it in enumerate(instances)} if nested.nesting == "map" else instances


def instances_of(nested: NestedBlock, value: object) -> list[Object]:
    if isinstance(value, dict):
        return [value] if nested.nesting == "single" else list(value.values())
    return value if isinstance(value, list) else []


def proposed(block: Block, prior: Object | None, config: Object) -> Object:
    """The configuration, with the prior value of each computed attribute that it leaves unset."""
    if prior is None:
        return config
    result = dict(config)
    for name, attribute in block.attributes.items():
        if attribute.is_computed and config[name] is None:
            result[name] = prior[name]
    for name, nested in block.blocks.items():
        # By position, even in a set: a made-up configuration has at most one block of a kind.
        earlier = iter(instances_of(nested, prior[name]))
        later = instances_of(nested, config[name])
        result[name] = _wrap(nested, [proposed(nested.block, next(earlier, None), it) for it in later])
    return result


def applied(block: Block, planned: Object) -> Object:
    """A state that an apply could give: the plan with a value for each unknown."""
    result = {name: _known(name, it.type, planned[name]) for name, it in block.attributes.items()}
    for name, nested in block.blocks.items():
        result[name] = _wrap(nested, [applied(nested.block, it) for it in instances_of(nested, planned[name])])
    return result


def _known(name: str, value_type: Type, value: object) -> object:
    match value_type, value:
        case ["list" | "set", item], list():
            return [_known(name, item, it) for it in value]
        case ["map", item], dict():
            return {key: _known(name, item, it) for key, it in value.items()}
        case ["object", members], dict():
            return {key: _known(key, members[key], it) for key, it in value.items()}
        case ["list" | "set", _], _ if value is UNKNOWN:
            return []
        case ["map", _], _ if value is UNKNOWN:
            return {}
    return made_up(name, value_type) if value is UNKNOWN else value


def comparable(block: Block, state: Object) -> Object:
    """The state with every set in one order."""
    result = {name: _sorted_sets(it.type, state[name]) for name, it in block.attributes.items()}
    for name, nested in block.blocks.items():
        instances = [comparable(nested.block, it) for it in instances_of(nested, state[name])]
        result[name] = _wrap(nested, sorted(instances, key=repr) if nested.nesting == "set" else instances)
    return result


def _sorted_sets(value_type: Type, value: object) -> object:
    match value_type, value:
        case ["list" | "set" as kind, item], list():
            items = [_sorted_sets(item, it) for it in value]
            return sorted(items, key=repr) if kind == "set" else items
        case ["object", members], dict():
            return {key: _sorted_sets(member, value[key]) for key, member in members.items()}
    return value


def value_at(value: object, path: AttributePath) -> object:
    """The value at a path, in the first block of each kind."""
    for name in path:
        if isinstance(value, list):
            value = value[0] if value else None
        value = value.get(name) if isinstance(value, dict) else None
    return value


def with_value(holder: Object, path: AttributePath, value: object) -> Object:
    """A copy with another value at a path, in the first block of each kind."""
    name, rest = path[0], path[1:]
    if not rest:
        return holder | {name: value}
    inner = holder[name]
    if isinstance(inner, list):
        return holder | {name: [with_value(it, rest, value) for it in inner[:1]]}
    return holder | {name: with_value(inner, rest, value) if isinstance(inner, dict) else inner}
