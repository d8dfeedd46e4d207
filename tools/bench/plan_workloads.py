"""Generated plans and states of any size. The same arguments always give the same bytes."""

import json
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from workloads import Statement, random_statement

# In a large plan most resources do not change.
RESOURCES_PER_UPDATE = 20


def plan_of_resources(folder: Path, resources: int, resources_per_update: int = RESOURCES_PER_UPDATE) -> None:
    """About 3 KB a resource. Half of the updates only shuffle a policy; the others also add an action."""
    chance = random.Random(0)
    pairs = []
    for number in range(resources):
        before = [random_statement(f"S{number}x{index}", chance) for index in range(3)]
        after = before
        if number % resources_per_update == 0:
            after = _shuffled(before, chance, adds_action=number // resources_per_update % 2 == 1)
        pairs.append((before, after))
    _write_plan(folder, pairs)


def plan_of_updates(folder: Path, resources: int) -> None:
    """As plan_of_resources, but every resource changes."""
    plan_of_resources(folder, resources, resources_per_update=1)


def plan_of_creates(folder: Path, resources: int) -> None:
    """About 1.7 KB a resource, each a new policy whose statements the report shows."""
    chance = random.Random(0)
    policies = ([random_statement(f"S{number}x{index}", chance) for index in range(3)] for number in range(resources))
    _write_plan(folder, ((None, policy) for policy in policies))


def plan_in_a_module(folder: Path, resources: int) -> None:
    """As plan_of_updates, with both snapshots below `child_modules`."""
    plan_of_updates(folder, resources)
    plan = json.loads((folder / "plan.json").read_text())
    for snapshot in (plan["planned_values"], plan["prior_state"]["values"]):
        snapshot["root_module"] = {"child_modules": [snapshot["root_module"]]}
    (folder / "plan.json").write_text(json.dumps(plan, separators=(",", ":")))


def unknown_set_items(folder: Path, items: int) -> None:
    """A shuffled set in a free-form value, each item of which has an unknown member."""
    before = [{"id": f"id-{number}", "port": number} for number in range(items)]
    after = [{"port": number} for number in random.Random(0).sample(range(items), items)]
    change = {
        "before": {"input": before},
        "after": {"input": after},
        "after_unknown": {"input": [{"id": True}] * items},
    }
    _write_change(folder, "terraform_data", {"actions": ["update"], **change})


def changed_keys(folder: Path, keys: int) -> None:
    """One map in which the value of every key changes."""
    before, after = ({"input": {f"key{number}": value for number in range(keys)}} for value in ("old", "new"))
    _write_change(folder, "terraform_data", {"actions": ["update"], "before": before, "after": after})


def replace_paths(folder: Path, blocks: int) -> None:
    """A replacement that an argument of each of many blocks forces."""
    before, after = ({"disk": [{"name": f"d{at}", "size": size} for at in range(blocks)]} for size in (1, 2))
    paths = [["disk", at, "size"] for at in range(blocks)]
    change = {"actions": ["delete", "create"], "before": before, "after": after, "replace_paths": paths}
    _write_change(folder, "example_machine", change)


def sensitive_paths(folder: Path, keys: int) -> None:
    """A raw state in which each key of one map is marked on its own."""
    values = {f"key{number}": f"placeholder-{number}" for number in range(keys)}
    steps = ({"type": "index", "value": {"value": key, "type": "string"}} for key in values)
    paths = [[{"type": "get_attr", "value": "data"}, step] for step in steps]
    instance = {"attributes": {"data": values}, "sensitive_attributes": paths}
    resource = {"mode": "managed", "type": "example_map", "name": "main", "instances": [instance]}
    (folder / "state.json").write_text(json.dumps({"version": 4, "lineage": "", "resources": [resource]}))


def distinct_statements(folder: Path, statements: int) -> None:
    """A policy whose statements pass through `distinct`, and a plan in which each has its actions reversed."""
    chance = random.Random(0)
    after = [random_statement(f"S{number}", chance) for number in range(statements)]
    _write_plan(folder, [([{**statement, "Action": statement["Action"][::-1]} for statement in after], after)])
    listed = "".join(f"    {json.dumps(statement)},\n" for statement in after)
    policy = f'jsonencode({{ Version = "2012-10-17", Statement = distinct([\n{listed}  ]) }})'
    (folder / "main.tf").write_text(f'resource "aws_iam_policy" "policy_0" {{\n  policy = {policy}\n}}\n')


def plan_of_statements(folder: Path, statements: int) -> None:
    """One shuffled policy with no Sids to pair by, in which one statement in ten gains an action."""
    chance = random.Random(0)
    before = [random_statement(f"S{number}", chance) for number in range(statements)]
    for statement in before:
        del statement["Sid"]
    after = [changed for at in range(0, statements, 10) for changed in _shuffled(before[at : at + 10], chance, True)]
    chance.shuffle(after)
    _write_plan(folder, [(before, after)])


def widened_statements(folder: Path, statements: int) -> None:
    """One policy in which every statement turns its actions into a wildcard, so that each needs a direction."""
    chance = random.Random(0)
    before = [random_statement(f"S{number}", chance) for number in range(statements)]
    after = [{**statement, "Action": [statement["Action"][0][:-1] + "*"]} for statement in before]
    _write_plan(folder, [(before, after)])


def folder_of_plans(folder: Path, plans: int) -> None:
    """Plans of twenty policies below `plans`. All share one widening, and each has one of its own."""
    chance = random.Random(0)
    policies = [[random_statement(f"S{number}x{index}", chance) for index in range(3)] for number in range(20)]
    for number in range(plans):
        shared, own, *unchanged = policies
        pairs = [
            (shared, _shuffled(shared, chance, adds_action=True)),
            (own, [*own, random_statement(f"P{number}", chance)]),
            *((policy, policy) for policy in unchanged),
        ]
        unit = folder / "plans" / f"unit{number}"
        unit.mkdir(parents=True)
        _write_plan(unit, pairs)


def renamed_resources(folder: Path, resources: int) -> None:
    """Queues that are each deleted at one address and created at another."""
    changes = []
    for number in range(resources):
        values = {"name": f"q{number}"}
        delete = {"actions": ["delete"], "before": {**values, "id": f"id{number}"}}
        create = {"actions": ["create"], "after": values, "after_unknown": {"id": True}}
        changes.append({**_resource("aws_sqs_queue", f"old{number}"), "change": delete})
        changes.append({**_resource("aws_sqs_queue", f"new{number}"), "change": create})
    _write(folder, resource_changes=changes)


def hints_with_source(folder: Path, resources: int) -> None:
    """Resources whose hints each need a dry run of align, with and without --target."""
    blocks, changes, configured = [], [], []
    for number in range(resources):
        blocks.append(f'resource "acme_thing" "p{number}" {{\n  zone = "West{number}"\n  on   = false\n}}\n')
        before = {"zone": f"west{number}", "on": None}
        after = {"zone": f"West{number}", "on": False}
        resource = _resource("acme_thing", f"p{number}")
        changes.append({**resource, "change": {"actions": ["update"], "before": before, "after": after}})
        configured.append({**resource, "expressions": {key: {"constant_value": after[key]} for key in after}})
    (folder / "main.tf").write_text("".join(blocks))
    _write(folder, resource_changes=changes, configuration={"root_module": {"resources": configured}})


def unknown_statements(folder: Path, statements: int) -> None:
    """A deferred document whose statements all look alike: each names a queue that is replaced."""
    queues = [_resource("aws_sqs_queue", f"q{number}") for number in range(statements)]
    arns = [f"arn:aws:sqs:eu-west-1:111122223333:q{number}" for number in range(statements)]
    changes = []
    for queue, arn in zip(queues, arns, strict=True):
        sides = {"before": {"name": queue["name"], "arn": arn}, "after": {"name": queue["name"]}}
        changes.append({**queue, "change": {"actions": ["delete", "create"], **sides, "after_unknown": {"arn": True}}})
    document = {**_resource("aws_iam_policy_document", "all"), "mode": "data"}
    document["address"] = f"data.{document['address']}"
    read = {
        "actions": ["read"],
        "after": {"statement": [{"actions": ["sqs:SendMessage"], "resources": [None]}] * statements},
        "after_unknown": {"json": True, "statement": [{"resources": [True]}] * statements},
    }
    old = [{"Effect": "Allow", "Action": "sqs:SendMessage", "Resource": arn} for arn in arns]
    policy = _resource("aws_iam_policy", "all")
    before = {"policy": json.dumps({"Version": "2012-10-17", "Statement": old})}
    update = {"actions": ["update"], "before": before, "after": {}, "after_unknown": {"policy": True}}
    changes += [{**document, "change": read}, {**policy, "change": update}]
    written = [{"resources": {"references": [f"{queue['address']}.arn", queue["address"]]}} for queue in queues]
    references = [f"{document['address']}.json", document["address"]]
    configured = [
        {**document, "expressions": {"statement": written}},
        {**policy, "expressions": {"policy": {"references": references}}},
    ]
    _write(folder, resource_changes=changes, configuration={"root_module": {"resources": [*queues, *configured]}})


def route_echoes(folder: Path, routes: int) -> None:
    """One route table that drifts by each of the routes that other resources manage."""
    ranges = [f"10.{number // 256}.{number % 256}.0/24" for number in range(routes)]
    owners = [
        {
            **_resource("aws_route", f"r{number}"),
            "values": {"route_table_id": "rtb-1", "destination_cidr_block": cidr, "gateway_id": "igw-1"},
        }
        for number, cidr in enumerate(ranges)
    ]
    after = {"id": "rtb-1", "route": [{"cidr_block": cidr, "gateway_id": "igw-1"} for cidr in ranges]}
    change = {"actions": ["update"], "before": {"id": "rtb-1", "route": []}, "after": after}
    drift = [{**_resource("aws_route_table", "main"), "change": change}]
    _write(folder, resource_drift=drift, prior_state={"values": {"root_module": {"resources": owners}}})


def _resource(resource_type: str, name: str) -> dict[str, object]:
    return {"address": f"{resource_type}.{name}", "mode": "managed", "type": resource_type, "name": name}


def _write(folder: Path, **members: object) -> None:
    (folder / "plan.json").write_text(json.dumps({"format_version": "1.2", **members}))


def _shuffled(statements: Sequence[Statement], chance: random.Random, adds_action: bool) -> list[Statement]:
    result = [{**statement, "Action": statement["Action"][::-1]} for statement in statements]
    if adds_action:
        result[0]["Action"] = [*result[0]["Action"], "iam:PassRole"]
    chance.shuffle(result)
    return result


def _write_change(folder: Path, resource_type: str, change: Mapping[str, object]) -> None:
    _write(folder, resource_changes=[{**_resource(resource_type, "main"), "change": change}])


def _write_plan(folder: Path, pairs: Iterable[tuple[list[Statement] | None, list[Statement]]]) -> None:
    changes, prior, planned = [], [], []
    for number, sides in enumerate(pairs):
        name = f"policy_{number}"
        before, after = (
            {"id": name, "name": name, "policy": json.dumps({"Statement": side, "Version": "2012-10-17"})}
            if side
            else None
            for side in sides
        )
        identity = {
            "address": f"aws_iam_policy.{name}",
            "mode": "managed",
            "type": "aws_iam_policy",
            "name": name,
            "provider_name": "registry.terraform.io/hashicorp/aws",
        }
        change = {
            "actions": ["no-op" if before == after else "update" if before else "create"],
            "before": before,
            "after": after,
            "after_unknown": {},
            "before_sensitive": {},
            "after_sensitive": {},
        }
        changes.append({**identity, "change": change})
        if before:
            prior.append({**identity, "schema_version": 0, "values": before, "sensitive_values": {}})
        planned.append({**identity, "schema_version": 0, "values": after, "sensitive_values": {}})
    plan = {
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "planned_values": {"root_module": {"resources": planned}},
        "resource_changes": changes,
        "prior_state": {"format_version": "1.0", "values": {"root_module": {"resources": prior}}},
        "configuration": {"root_module": {}},
    }
    (folder / "plan.json").write_text(json.dumps(plan, separators=(",", ":")))
