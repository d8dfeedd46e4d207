"""The plan that Terraform would show if an API had reordered or respelled a chain's target."""

import json
import re
from enum import StrEnum

from judge.chain import CHAIN_NAME, Chain, Job, Json


class Habit(StrEnum):
    """What an API does to the first of a chain's own items."""

    CAPITALISES = "capitalises"
    DROPS = "drops"
    ADDS = "adds an item after"


def api_habit(chain: Chain) -> Habit:
    habits = [Habit.CAPITALISES, Habit.DROPS, Habit.CAPITALISES, Habit.ADDS, Habit.CAPITALISES]
    return habits[int(chain.name.removeprefix("chain")) % len(habits)]


def may_be_taken(chain: Chain) -> bool:
    """`align` must never remove an item that the author wrote."""
    return chain.job is not Job.VALUES or api_habit(chain) is not Habit.DROPS


def api_answer(chain: Chain, value: Json) -> Json:
    """`value` as the API returns it, in every list."""
    if isinstance(value, dict):
        return {key: api_answer(chain, member) for key, member in value.items()}
    if isinstance(value, list):
        items = [api_answer(chain, item) for item in value]
        return _respelled(chain, items) if chain.job is Job.VALUES else _reordered(chain, items)
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            document = json.loads(value)
        except json.JSONDecodeError:
            return value
        answer = api_answer(chain, document)
        return value if answer == document else json.dumps(answer, separators=(",", ":"))
    return value


def _reordered(chain: Chain, items: list[Json]) -> list[Json]:
    """The chain's own items in the API's order. Other items keep their places."""
    ranks = {index: rank for index, item in enumerate(items) if (rank := _rank(chain, item)) is not None}
    source_of = dict(zip(ranks, sorted(ranks, key=ranks.__getitem__), strict=True))
    return [items[source_of.get(index, index)] for index in range(len(items))]


def _respelled(chain: Chain, items: list[Json]) -> list[Json]:
    own, answer = chain.api_order[0], []
    # `ec2:Run2` is another item than `ec2:Run`, and `align` may take the one and leave the other.
    pattern = re.compile(re.escape(own) + r"(?!\d)")
    for item in items:
        if not (isinstance(item, str) and pattern.search(item) and not item.lstrip().startswith("{")):
            answer.append(item)
        elif api_habit(chain) is Habit.CAPITALISES:
            # Only the end of the item, so that it keeps its place in a set.
            answer.append(item.replace(own, own[:-1] + own[-1].upper()))
        elif api_habit(chain) is Habit.ADDS:
            answer += [item, item + '${a} "%{b}" \\']
    return answer


def _rank(chain: Chain, item: Json) -> int | None:
    name = item.get("Sid", item.get("name")) if isinstance(item, dict) else item
    if not isinstance(name, str):
        return None
    return next((rank for rank, own in enumerate(chain.api_order) if own in name), None)


def plan_with_drift(creation: Json, chain: Chain, answer: Json) -> Json:
    """The chain's part of a real plan that creates many, as if it had been applied.

    The API holds `answer` in the target, or with `None`, what is planned.
    """

    def is_own(name: str) -> bool:
        found = CHAIN_NAME.search(name)
        return found is not None and found[0] == chain.name

    def own_members(members: dict[str, Json]) -> dict[str, Json]:
        return {name: member for name, member in members.items() if is_own(name)}

    def own_resources(resources: list[Json]) -> list[Json]:
        return [resource for resource in resources if is_own(resource["address"])]

    root = creation["configuration"]["root_module"]
    configuration: Json = {key: own_members(root.get(key, {})) for key in ("module_calls", "outputs", "variables")}
    configuration["resources"] = own_resources(root.get("resources", []))
    outputs = own_members(creation.get("output_changes", {}))
    return {
        "format_version": creation["format_version"],
        "terraform_version": creation["terraform_version"],
        "variables": own_members(creation.get("variables", {})),
        "resource_changes": [
            resource | {"change": _applied(resource, chain, answer)}
            for resource in own_resources(creation["resource_changes"])
        ],
        "output_changes": {name: _unchanged(change, change.get("after")) for name, change in outputs.items()},
        "configuration": {"root_module": configuration},
    }


def _applied(resource: Json, chain: Chain, answer: Json) -> Json:
    """The change of a `terraform_data` that exists already."""
    planned = resource["change"]["after"] | {"id": "id"}
    change = _unchanged(resource["change"], planned | {"output": planned["input"]})
    if resource["address"] == chain.target_address and answer is not None:
        before = planned | {"input": answer, "output": answer}
        change |= {"actions": ["update"], "before": before, "after": planned, "after_unknown": {"output": True}}
    return change


def _unchanged(creation: Json, value: Json) -> Json:
    marks = creation["after_sensitive"]
    return {
        "actions": ["no-op"],
        "before": value,
        "after": value,
        "after_unknown": {} if isinstance(value, dict) else False,
        "before_sensitive": marks,
        "after_sensitive": marks,
    }
