"""Generated inputs of any size. The same arguments always give the same bytes."""

import json
import os
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

FILES_PER_MODULE = 20
# In public repositories about one file in eight mentions a policy.
FILES_PER_POLICY_FILE = 8
# In a large plan most resources do not change.
RESOURCES_PER_UPDATE = 20
ACTIONS = [
    f"{service}:{verb}{noun}"
    for service in ("ec2", "kms", "logs", "s3", "sqs")
    for verb in ("Delete", "Get", "List", "Put")
    for noun in ("Object", "Policy", "Tags")
]


def monorepo(folder: Path, files: int) -> None:
    for first in range(0, files, FILES_PER_MODULE):
        number = first // FILES_PER_MODULE
        module(folder / f"team-{number // 10}" / f"service-{number}", min(FILES_PER_MODULE, files - first), number)


def module(folder: Path, files: int, seed: int = 0) -> None:
    """`file-0.tf` builds a policy in a local, so formatting it means reading its siblings."""
    folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(seed)
    for number in range(files):
        blocks = [_instance(f"host_{number}_{index}") for index in range(6)]
        if number % FILES_PER_POLICY_FILE == 0:
            blocks[:2] = [_policies(f"access_{number}", chance)]
        (folder / f"file-{number}.tf").write_text("\n".join(blocks))


def long_list(folder: Path, items: int) -> None:
    lines = [f'        "arn:aws:s3:::bucket-{number}",\n' for number in range(items)]
    random.Random(0).shuffle(lines)
    (folder / "main.tf").write_text(_policy("long", f"[\n{''.join(lines)}      ]"))


def chained_locals(folder: Path, count: int) -> None:
    """Each local adds a list of its own to the one before, and a policy reads the last."""
    values = ["[]"] + [f'concat(local.value_{number}, ["b{number}", "a{number}"])' for number in range(count)]
    (folder / "main.tf").write_text(_locals(values) + _policy("last", f"local.value_{count}"))


def independent_locals(folder: Path, count: int) -> None:
    """Each local is a list with one policy that reads it."""
    policies = (_policy(f"reader_{number}", f"local.value_{number}") for number in range(count))
    values = (f'["b{number}", "a{number}"]' for number in range(count))
    (folder / "main.tf").write_text(_locals(values) + "".join(policies))


def computed_keys(folder: Path, entries: int) -> None:
    """One map of lists, and as many policies, each of which could read any entry."""
    lists = "".join(f'    key_{number} = ["b{number}", "a{number}"]\n' for number in range(entries))
    policies = (_policy(f"reader_{number}", f"local.lists[var.keys[{number}]]") for number in range(entries))
    (folder / "main.tf").write_text(f"locals {{\n  lists = {{\n{lists}  }}\n}}\n" + "".join(policies))


def nested_modules(folder: Path, depth: int) -> None:
    _module_ladder([folder.joinpath(*["m"] * level) for level in range(depth)])


def sibling_modules(folder: Path, depth: int) -> None:
    _module_ladder([folder / f"level-{level}" for level in range(depth)])


def _module_ladder(folders: Sequence[Path]) -> None:
    """Each module calls its child and its grandchild, so the ways from the first to the last multiply.

    A list goes down as an input and comes back as an output, and the last module reads a policy file by a path that
    depends on the root module and on an input.
    """
    for level, folder in enumerate(folders):
        below = {number: os.path.relpath(folders[number], folder) for number in range(len(folders))[level + 1 :][:2]}
        given, name = ("var.given", "var.name") if level else ('["b", "a"]', '"read"')
        inputs = f"  given  = {given}\n  name   = {name}\n"
        calls = [f'module "m{number}" {{\n  source = "./{path}"\n{inputs}}}\n' for number, path in below.items()]
        returned = f"concat({', '.join(['var.given', *(f'module.m{number}.result' for number in below)])})"
        blocks = [
            'variable "given" {\n  type = list(string)\n}\nvariable "name" {}\n',
            *calls,
            _policy("given", "var.given"),
            _policy("own", '["d", "c"]'),
            f'output "result" {{\n  value = {returned}\n}}\n',
        ]
        if not below:
            blocks.append('resource "aws_iam_policy" "file" {\n  policy = file("${path.root}/${var.name}.json")\n}\n')
        folder.mkdir(exist_ok=True)
        (folder / "main.tf").write_text("".join(blocks))
    statement = {"Effect": "Allow", "Action": ["s3:PutObject", "s3:GetObject"], "Resource": "*"}
    (folders[0] / "read.json").write_text(json.dumps({"Version": "2012-10-17", "Statement": [statement]}))


def statements_in_distinct(folder: Path, statements: int) -> None:
    """Sorting a list must not make its statement equal to any other, or `distinct` would drop one."""
    lines = "".join(
        f'      {{ Effect = "Allow", Action = ["s3:PutObject", "s3:GetObject"], Resource = "bucket-{number}" }},\n'
        for number in range(statements)
    )
    document = f'{{\n    Version = "2012-10-17"\n    Statement = distinct([\n{lines}    ])\n  }}'
    (folder / "main.tf").write_text(f'resource "aws_iam_policy" "all" {{\n  policy = jsonencode({document})\n}}\n')


def plan_of_resources(folder: Path, resources: int, resources_per_update: int = RESOURCES_PER_UPDATE) -> None:
    """About 3 KB a resource. Half of the updates only shuffle a policy; the others also add an action."""
    chance = random.Random(0)
    pairs = []
    for number in range(resources):
        before = [_statement(f"S{number}x{index}", chance) for index in range(3)]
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
    policies = ([_statement(f"S{number}x{index}", chance) for index in range(3)] for number in range(resources))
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
    after = [_statement(f"S{number}", chance) for number in range(statements)]
    _write_plan(folder, [([{**statement, "Action": statement["Action"][::-1]} for statement in after], after)])
    listed = "".join(f"    {json.dumps(statement)},\n" for statement in after)
    policy = f'jsonencode({{ Version = "2012-10-17", Statement = distinct([\n{listed}  ]) }})'
    (folder / "main.tf").write_text(f'resource "aws_iam_policy" "policy_0" {{\n  policy = {policy}\n}}\n')


def plan_of_statements(folder: Path, statements: int) -> None:
    """One shuffled policy with no Sids to pair by, in which one statement in ten gains an action."""
    chance = random.Random(0)
    before = [_statement(f"S{number}", chance) for number in range(statements)]
    for statement in before:
        del statement["Sid"]
    after = [changed for at in range(0, statements, 10) for changed in _shuffled(before[at : at + 10], chance, True)]
    chance.shuffle(after)
    _write_plan(folder, [(before, after)])


Statement = dict[str, Sequence[str]]


def _statement(sid: str, chance: random.Random) -> Statement:
    resources = [f"arn:aws:s3:::{sid.lower()}"]
    return {"Sid": sid, "Effect": "Allow", "Action": chance.sample(ACTIONS, 3), "Resource": resources}


def _shuffled(statements: Sequence[Statement], chance: random.Random, adds_action: bool) -> list[Statement]:
    result = [{**statement, "Action": statement["Action"][::-1]} for statement in statements]
    if adds_action:
        result[0]["Action"] = [*result[0]["Action"], "iam:PassRole"]
    chance.shuffle(result)
    return result


def _write_change(folder: Path, resource_type: str, change: Mapping[str, object]) -> None:
    resource = {"address": f"{resource_type}.main", "type": resource_type, "name": "main", "change": change}
    (folder / "plan.json").write_text(json.dumps({"format_version": "1.2", "resource_changes": [resource]}))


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


def _locals(values: Iterable[str]) -> str:
    return "locals {\n" + "".join(f"  value_{number} = {value}\n" for number, value in enumerate(values)) + "}\n"


def _policy(name: str, resources: str) -> str:
    return f"""\
resource "aws_iam_policy" "{name}" {{
  policy = jsonencode({{
    Version = "2012-10-17"
    Statement = [{{
      Effect   = "Allow"
      Action   = "s3:GetObject"
      Resource = {resources}
    }}]
  }})
}}
"""


def _policies(name: str, chance: random.Random) -> str:
    return f"""\
locals {{
  {name} = {json.dumps([f"arn:aws:s3:::bucket-{number}" for number in chance.sample(range(99), 3)])}
}}

{_policy(name, f"local.{name}")}
data "aws_iam_policy_document" "{name}" {{
  statement {{
    actions   = {json.dumps(chance.sample(ACTIONS, 6))}
    resources = ["*"]
  }}
}}

resource "aws_s3_bucket_policy" "{name}" {{
  bucket = var.bucket
  policy = <<EOT
{json.dumps({"Version": "2012-10-17", "Statement": [_statement("Read", chance)]}, indent=2)}
EOT
}}
"""


def _instance(name: str) -> str:
    return f"""\
# Serves the {name} pool.
resource "aws_instance" "{name}" {{
  count                  = var.enabled ? length(var.zones) : 0
  ami                    = data.aws_ami.base.id
  instance_type          = lookup(var.sizes, "{name}", "t3.micro")
  vpc_security_group_ids = [for group in var.groups : group.id]

  root_block_device {{
    encrypted   = true
    volume_size = 40
  }}

  tags = merge(var.tags, {{ Name = "${{var.prefix}}-{name}-${{count.index}}" }})
}}
"""
